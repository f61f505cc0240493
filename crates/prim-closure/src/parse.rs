//! `[captures] |parameters| -> result { body }`.

use crate::refuse_host_code;
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Result, Token, Type};

/// The most inputs that can be zipped.
pub(crate) const MAX_FIELDS: usize = 4;

/// The argument of `prim::op!`.
pub struct Closure {
    pub(crate) captures: Vec<Capture>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) result: Type,
    pub(crate) body: Group,
}

pub(crate) struct Capture {
    pub(crate) name: Ident,
    /// Of the items, if it is a slice.
    pub(crate) ty: Type,
    pub(crate) is_slice: bool,
    pub(crate) value: TokenStream,
}

pub(crate) struct Parameter {
    pub(crate) pattern: TokenStream,
    pub(crate) ty: Type,
}

impl Parse for Closure {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut captures = Vec::new();
        if input.peek(syn::token::Bracket) {
            let list;
            syn::bracketed!(list in input);
            captures.extend(Punctuated::<Capture, Token![,]>::parse_terminated(&list)?);
        }
        input.parse::<Option<Token![move]>>()?;
        let parameters = parameters(input)?;
        if input.parse::<Option<Token![->]>>()?.is_none() {
            return Err(input
                .error("write the result's type and braces, as in `|x: f32| -> f32 { x * x }`"));
        }
        let result = item_type(input)?;
        let body = match input.parse::<TokenTree>() {
            Ok(TokenTree::Group(body)) if body.delimiter() == Delimiter::Brace => body,
            _ => {
                return Err(Error::new_spanned(result, "write the body in braces after this type"));
            }
        };
        input.parse::<Option<Token![,]>>()?;
        refuse_host_code(body.stream())?;
        Ok(Self { captures, parameters, result, body })
    }
}

impl Parse for Capture {
    fn parse(input: ParseStream) -> Result<Self> {
        let name: Ident = input.parse()?;
        if input.parse::<Option<Token![:]>>()?.is_none() {
            let advice = format!(
                "write the capture's type: `{name}: f32` for a number, or `{name}: &[f32]` for a buffer"
            );
            return Err(Error::new(name.span(), advice));
        }
        let (ty, is_slice) = match input.fork().parse()? {
            Type::Reference(reference) => match *reference.elem {
                Type::Slice(slice) if reference.mutability.is_none() => {
                    input.parse::<Type>()?;
                    (*slice.elem, true)
                }
                _ => {
                    return Err(
                        input.error("a closure captures values, and slices to read (`&[T]`)")
                    );
                }
            },
            _ => (item_type(input)?, false),
        };
        let value = match input.parse::<Option<Token![=]>>()? {
            Some(_) => until(input, |input| input.peek(Token![,]))?,
            None => name.to_token_stream(),
        };
        Ok(Self { name, ty, is_slice, value })
    }
}

fn parameters(input: ParseStream) -> Result<Vec<Parameter>> {
    const FORM: &str =
        "write a closure of one to four parameters, as in `|x: f32| -> f32 { x * x }`";
    let open = input.parse::<Token![|]>().map_err(|error| Error::new(error.span(), FORM))?;
    let mut parameters = Vec::new();
    while input.parse::<Option<Token![|]>>()?.is_none() {
        let ends = |input: ParseStream| {
            input.peek(Token![:]) || input.peek(Token![,]) || input.peek(Token![|])
        };
        let pattern = until(input, ends)?;
        if input.parse::<Option<Token![:]>>()?.is_none() {
            let advice = format!("write the parameter's type, as in `{pattern}: f32`");
            return Err(Error::new_spanned(pattern, advice));
        }
        parameters.push(Parameter { pattern, ty: item_type(input)? });
        input.parse::<Option<Token![,]>>()?;
    }
    match parameters.len() {
        1..=MAX_FIELDS => Ok(parameters),
        _ => Err(Error::new_spanned(open, FORM)),
    }
}

fn item_type(input: ParseStream) -> Result<Type> {
    let ty = Type::without_plus(input)?;
    match &ty {
        Type::Reference(_) => {
            Err(Error::new_spanned(ty, "items are passed by value: drop the `&`"))
        }
        Type::Tuple(tuple) if !(2..=MAX_FIELDS).contains(&tuple.elems.len()) => {
            Err(Error::new_spanned(ty, "a tuple has two to four fields; use an array or a struct"))
        }
        _ => Ok(ty),
    }
}

fn until(input: ParseStream, ends: impl Fn(ParseStream) -> bool) -> Result<TokenStream> {
    let mut tokens = TokenStream::new();
    while !input.is_empty() && (input.peek(Token![::]) || !ends(input)) {
        match input.parse::<Option<Token![::]>>()? {
            Some(separator) => separator.to_tokens(&mut tokens),
            None => input.parse::<TokenTree>()?.to_tokens(&mut tokens),
        }
    }
    Ok(tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_told_what_to_write() {
        for (closure, advice) in [
            ("|x| -> f32 { x }", "as in `x: f32`"),
            ("|x: f32| x * x", "write the result's type"),
            ("[scale] |x: f32| -> f32 { x }", "`scale: f32` for a number"),
            ("[out: &mut [f32]] |x: f32| -> f32 { x }", "slices to read"),
            ("|x: &f32| -> f32 { *x }", "drop the `&`"),
            ("|| -> f32 { 1.0 }", "one to four parameters"),
            ("|x: u32| -> u32 { vec![x].len() as u32 }", "cannot allocate"),
            ("|x: u32| -> u32 { println!(\"{x}\"); x }", "`println!`"),
            ("|x: u32| -> u32 { std::process::id() }", "`std::process`"),
            ("|x: u32| -> u32 { unsafe { x.unchecked_add(1) } }", "`unsafe`"),
        ] {
            let error = syn::parse_str::<Closure>(closure).err().expect(closure).to_string();
            assert!(error.contains(advice), "{closure}: {error}");
        }
    }
}
