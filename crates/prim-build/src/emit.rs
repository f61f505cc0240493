//! The text of a lifted program: the package's own tree of scopes, with only what is needed in it.

use crate::lift::Lift;
use crate::package::{Kind, ScopeId, Site};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{ImplItem, Item, TraitItem, parse_quote};

const CORE_DERIVES: [&str; 8] =
    ["Clone", "Copy", "Debug", "Default", "Eq", "Ord", "PartialEq", "PartialOrd"];

/// Closures of one module, and the items that export the first one's fused kernels. To those items,
/// closure number `i` is `<() as Lifted<i>>::Closure`.
#[derive(Default)]
pub(crate) struct Closures<'a> {
    pub(crate) sites: Vec<&'a Site>,
    pub(crate) exports: TokenStream,
}

/// The crate that begins at `root`.
pub(crate) fn crate_text(lift: &Lift, root: ScopeId, closures: &Closures) -> TokenStream {
    // A macro is in scope from where it is written on, so they all go first.
    let kept = lift.kept.iter().map(|&id| &lift.package.entries[id]);
    let macros = kept
        .filter(|it| matches!(it.item, Item::Macro(_)) && lift.package.root_of(it.scope) == root)
        .map(|entry| for_gpu(&entry.item));
    let contents = scope_text(lift, root, closures);
    quote! {
        #![no_std]
        extern crate core as std;
        extern crate prim_kernels as half;
        extern crate prim_kernels as prim;
        use ::prim_kernels::closure::Math as _;

        #(#macros)*
        #contents
    }
}

/// Empty if nothing in the scope is needed.
fn scope_text(lift: &Lift, scope: ScopeId, closures: &Closures) -> TokenStream {
    let (package, mut text) = (lift.package, TokenStream::new());
    let kept = || package.entries_of(scope).filter(|(id, _)| lift.kept.contains(id));
    for (_, entry) in kept().filter(|(_, entry)| !matches!(entry.item, Item::Macro(_))) {
        let item = for_gpu(&entry.item);
        text.extend(match entry.kind {
            // The macro also describes the fields, which the host compares as a pack loads.
            Kind::Plain => quote!(::prim_kernels::plain! { #item }),
            _ => item,
        });
    }
    // The closures' types may be private to their module, so whatever names them goes there.
    if closures.sites.first().is_some_and(|site| package.module_of(site.scope) == scope) {
        let exports = &closures.exports;
        text.extend(quote!(trait Lifted<const NUMBER: usize> { type Closure; } #exports));
    }
    for (number, site) in closures.sites.iter().enumerate().filter(|(_, site)| site.scope == scope)
    {
        let items = site.closure.for_gpu(number == 0);
        text.extend(quote! {
            const _: () = {
                #items
                impl Lifted<#number> for () {
                    type Closure = __Closure;
                }
            };
        });
    }
    for (id, inner) in package.scopes.iter().enumerate().filter(|it| it.1.parent == Some(scope)) {
        let contents = scope_text(lift, id, closures);
        let is_named =
            kept().any(|(_, it)| matches!(it.kind, Kind::Module(module) if module == id));
        text.extend(match &inner.header {
            _ if contents.is_empty() && !is_named => continue,
            Some(header) => quote!(#header { use ::prim_kernels::closure::Math as _; #contents }),
            None => quote!(const _: () = { #contents };),
        });
    }
    text
}

/// An item without the attributes that serve the host, and with its functions always inlined, since
/// a kernel can make no calls.
pub(crate) fn for_gpu(item: &Item) -> TokenStream {
    let mut item = item.clone();
    let inline =
        |attributes: &mut Vec<syn::Attribute>| *attributes = vec![parse_quote!(#[inline(always)])];
    // The host has compiled the closure, so whatever `cfg` the item itself has is on.
    match &mut item {
        Item::Fn(function) => inline(&mut function.attrs),
        Item::Impl(block) => {
            block.attrs.clear();
            for member in &mut block.items {
                if let ImplItem::Fn(function) = member {
                    inline(&mut function.attrs);
                }
            }
        }
        Item::Trait(definition) => {
            for member in &mut definition.items {
                if let TraitItem::Fn(function @ syn::TraitItemFn { default: Some(_), .. }) = member
                {
                    inline(&mut function.attrs);
                }
            }
        }
        Item::Const(syn::ItemConst { attrs, .. })
        | Item::Enum(syn::ItemEnum { attrs, .. })
        | Item::Macro(syn::ItemMacro { attrs, .. })
        | Item::Struct(syn::ItemStruct { attrs, .. })
        | Item::Type(syn::ItemType { attrs, .. })
        | Item::Use(syn::ItemUse { attrs, .. }) => attrs.retain(|it| !it.path().is_ident("cfg")),
        _ => {}
    }
    without_host_attributes(item.into_token_stream())
}

fn without_host_attributes(tokens: TokenStream) -> TokenStream {
    let (mut kept, mut tokens) = (TokenStream::new(), tokens.into_iter().peekable());
    while let Some(token) = tokens.next() {
        match (&token, tokens.peek()) {
            (TokenTree::Punct(mark), Some(TokenTree::Group(attribute)))
                if mark.as_char() == '#' =>
            {
                kept.extend(portable_attribute(attribute.stream()));
                tokens.next();
            }
            (TokenTree::Group(group), _) => {
                Group::new(group.delimiter(), without_host_attributes(group.stream()))
                    .to_tokens(&mut kept);
            }
            _ => token.to_tokens(&mut kept),
        }
    }
    kept
}

fn portable_attribute(contents: TokenStream) -> Option<TokenStream> {
    let mut tokens = contents.clone().into_iter();
    let (name, arguments) = (tokens.next()?.to_string(), tokens.next());
    let words = match arguments {
        Some(TokenTree::Group(list)) => Vec::from_iter(list.stream()),
        _ => Vec::new(),
    };
    match &*name {
        "derive" => {
            let derives = words.iter().filter(|word| CORE_DERIVES.contains(&&*word.to_string()));
            Some(quote!(#[derive(#(#derives),*)]))
        }
        // A `cfg` within an item, or on a layout, is kept so that it is refused.
        "cfg_attr" if !words.iter().any(|word| word.to_string() == "repr") => None,
        "cfg" | "cfg_attr" | "default" | "inline" | "repr" => Some(quote!(#[#contents])),
        _ => None,
    }
}

/// The tokens as text with a line for each statement, since rustc quotes whole lines in its messages.
pub(crate) fn in_lines(tokens: TokenStream) -> String {
    let (mut text, mut line) = (String::new(), TokenStream::new());
    for token in tokens {
        let ending = match &token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                format!(" {{\n{}}}\n", in_lines(group.stream()))
            }
            TokenTree::Punct(mark) if mark.as_char() == ';' => ";\n".into(),
            _ => {
                token.to_tokens(&mut line);
                continue;
            }
        };
        text += &(std::mem::take(&mut line).to_string() + &ending);
    }
    text + &line.to_string() + "\n"
}
