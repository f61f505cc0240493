//! The macro behind `prim::op!`. Use it through `prim`.

use prim_closure::{Closure, FOLDER_VARIABLE, build_file};
use proc_macro::TokenStream;
use quote::quote;

/// Takes the path of `prim`, and then the closure.
#[doc(hidden)]
#[proc_macro]
pub fn op(input: TokenStream) -> TokenStream {
    let mut tokens = input.into_iter();
    let prim = proc_macro2::TokenStream::from(TokenStream::from_iter(tokens.next()));
    let start =
        tokens.clone().next().map_or_else(proc_macro::Span::call_site, |token| token.span());
    let closure = match syn::parse::<Closure>(tokens.collect()) {
        Ok(closure) => closure,
        Err(error) => {
            let error = error.into_compile_error();
            return quote!({ #error }).into();
        }
    };

    // The build script leaves a file for each closure that it has found, named after its place.
    let built =
        std::env::var_os(FOLDER_VARIABLE).zip(start.local_file()).and_then(|(folder, file)| {
            let name = build_file(&file.canonicalize().ok()?, start.line(), start.column());
            let path = std::path::Path::new(&folder).join(name);
            path.to_str().filter(|_| path.is_file()).map(str::to_owned)
        });
    closure.for_host(&prim, built.as_deref()).into()
}
