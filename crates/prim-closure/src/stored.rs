//! Types as a closure is written with them, and as memory holds them. They differ for `bool` and
//! for tuples.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Type;

pub(crate) enum Shape<'a> {
    Plain(&'a Type),
    Bool,
    Tuple(Vec<Shape<'a>>),
}

impl<'a> Shape<'a> {
    pub(crate) fn of(ty: &'a Type) -> Self {
        match ty {
            Type::Group(group) => Self::of(&group.elem),
            Type::Paren(inner) => Self::of(&inner.elem),
            Type::Tuple(tuple) => Self::Tuple(tuple.elems.iter().map(Self::of).collect()),
            Type::Path(path) if path.path.is_ident("bool") => Self::Bool,
            _ => Self::Plain(ty),
        }
    }

    /// The type in memory. `kernels` is the path of `prim_kernels`.
    pub(crate) fn stored(&self, kernels: &TokenStream) -> TokenStream {
        match self {
            Self::Plain(ty) => quote!(#ty),
            Self::Bool => quote!(u8),
            Self::Tuple(fields) => {
                let name = format_ident!("Tuple{}", fields.len());
                let fields = fields.iter().map(|field| field.stored(kernels));
                quote!(#kernels::source::#name<#(#fields),*>)
            }
        }
    }

    /// From the place `value` to its stored form.
    pub(crate) fn store(&self, kernels: &TokenStream, value: TokenStream) -> TokenStream {
        match self {
            Self::Plain(_) => value,
            Self::Bool => quote!(u8::from(#value)),
            Self::Tuple(fields) => {
                let name = format_ident!("Tuple{}", fields.len());
                let fields = places(fields, &value).map(|(field, at)| field.store(kernels, at));
                quote!(#kernels::source::#name(#(#fields),*))
            }
        }
    }

    /// From the place `stored` to the value as it is written.
    pub(crate) fn load(&self, stored: TokenStream) -> TokenStream {
        match self {
            Self::Plain(_) => stored,
            Self::Bool => quote!(#stored != 0),
            Self::Tuple(fields) => {
                let fields = places(fields, &stored).map(|(field, at)| field.load(at));
                quote!((#(#fields),*))
            }
        }
    }
}

fn places<'a, 'b>(
    fields: &'a [Shape<'b>],
    tuple: &'a TokenStream,
) -> impl Iterator<Item = (&'a Shape<'b>, TokenStream)> {
    let place = move |at| {
        let at = syn::Index::from(at);
        quote!((#tuple).#at)
    };
    fields.iter().enumerate().map(move |(at, field)| (field, place(at)))
}
