//! From a closure to a struct, its traits and its kernels.

use crate::Closure;
use crate::stored::Shape;
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};

impl Closure {
    /// The expression that `op!` stands for. `built` is the build script's file for this closure.
    pub fn for_host(&self, prim: &TokenStream, built: Option<&str>) -> TokenStream {
        let kernels = quote!(#prim::__private::prim_kernels);
        let build = match built {
            Some(path) => quote!(::core::include!(#path)),
            None => quote!(("", &[], &[])),
        };
        let items = self.items(&kernels, build);
        let values = self.captures.iter().filter(|capture| !capture.is_slice).enumerate().map(
            |(at, capture)| {
                let (field, ty, value) = (format_ident!("value_{at}"), &capture.ty, &capture.value);
                let stored = Shape::of(ty).store(&kernels, quote!(__value));
                quote!(#field: { let __value: #ty = #value; #stored })
            },
        );
        let slices = Vec::from_iter(self.captures.iter().filter(|capture| capture.is_slice).map(
            |capture| {
                let (ty, value) = (&capture.ty, &capture.value);
                let slice = quote_spanned!(capture.name.span()=> (#value).__captured_slice());
                quote!(#prim::__private::bytes_of::<#ty>(#slice))
            },
        ));
        let (count, unbound) = (slices.len(), quote!(#kernels::closure::Captured::UNBOUND));
        quote!({
            #items
            #[allow(unused_imports)]
            use #prim::__private::Capture as _;
            #[allow(unused_parens)]
            let (__closure, __slices) = (
                __Closure { fault: #unbound, slices: [#unbound; #count], #(#values),* },
                [#(#slices),*],
            );
            // SAFETY: the slices have the captures' types, in order.
            unsafe { #prim::Op::new(__closure, __slices) }
        })
    }

    /// The items of a GPU build, among which the closure's type is `__Closure`. Its own kernels are
    /// left out unless it `has_kernels`.
    pub fn for_gpu(&self, has_kernels: bool) -> TokenStream {
        let (kernels, build) = (quote!(::prim_kernels), quote!(("", &[], &[])));
        if !has_kernels {
            return self.definitions(&kernels, build);
        }
        let items = self.items(&kernels, build);
        quote! {
            #items
            #kernels::simt::export_abi!(__ABI);
            #kernels::instance::fused!("op_store", #kernels::device::store::Results<__Closure>);
        }
    }

    /// The body as a function of the captures and the parameters: all the user's own code.
    pub fn function(&self, kernels: &TokenStream) -> TokenStream {
        let captures = self.captures.iter().map(|capture| {
            let (name, ty) = (&capture.name, &capture.ty);
            match capture.is_slice {
                true => quote!(#name: #kernels::closure::View<'_, #ty>),
                false => quote!(#name: #ty),
            }
        });
        let patterns = self.parameters.iter().map(|parameter| &parameter.pattern);
        let types = self.parameters.iter().map(|parameter| &parameter.ty);
        let slices = self.captures.iter().filter(|capture| capture.is_slice);
        let body = index_by_value(&self.body, &Vec::from_iter(slices.map(|slice| &slice.name)));
        let result = &self.result;
        quote! {
            #[inline(always)]
            fn __body(#(#captures,)* #(#patterns: #types),*) -> #result #body
        }
    }

    /// The result's type, as it is written.
    pub fn result_type(&self) -> String {
        self.result.to_token_stream().to_string()
    }

    /// Whether it has the signature of an operator: `|T, T| -> T`.
    pub fn is_operator(&self) -> bool {
        self.pair_type().is_some_and(|item| item == self.result_type())
    }

    /// Whether it has the signature of a condition: `|T| -> bool`.
    pub fn is_condition(&self) -> bool {
        self.parameters.len() == 1 && matches!(Shape::of(&self.result), Shape::Bool)
    }

    fn is_relation(&self) -> bool {
        self.pair_type().is_some() && matches!(Shape::of(&self.result), Shape::Bool)
    }

    /// The type of its two parameters, if they are written alike.
    fn pair_type(&self) -> Option<String> {
        let [a, b] = &self.parameters[..] else { return None };
        let [a, b] = [a, b].map(|parameter| parameter.ty.to_token_stream().to_string());
        (a == b).then_some(a)
    }

    /// The definitions, and the kernels of every trait that the signature fits.
    fn items(&self, kernels: &TokenStream, build: TokenStream) -> TokenStream {
        let kinds = [
            (self.parameters.len() == 2, &["transform"][..]),
            (self.is_condition(), &["select", "find_if"]),
            (self.is_operator(), &["reduce", "scan", "segmented"]),
            (self.is_relation(), &["order", "runs", "search"]),
        ];
        let instances =
            kinds.into_iter().filter(|kind| kind.0).flat_map(|kind| kind.1).map(|kind| {
                let (name, kind) = (format!("op_{kind}"), format_ident!("{kind}"));
                quote!(#kernels::instance::#kind!(Some(&__PACKS), #name, __Closure);)
            });
        let definitions = self.definitions(kernels, build);
        quote!(#definitions #(#instances)*)
    }

    fn definitions(&self, kernels: &TokenStream, build: TokenStream) -> TokenStream {
        let (mut values, mut arguments, mut slices) = (Vec::new(), Vec::new(), 0usize);
        for capture in &self.captures {
            let (ty, shape) = (&capture.ty, Shape::of(&capture.ty));
            if capture.is_slice {
                // SAFETY: `Op::new` is given a slice of this type for this place.
                arguments.push(quote!(unsafe { self.slices[#slices].view::<#ty>(__strayed) }));
                slices += 1;
            } else {
                let (field, stored) =
                    (format_ident!("value_{}", values.len()), shape.stored(kernels));
                arguments.push(shape.load(quote!(self.#field)));
                values.push((field, stored));
            }
        }
        let slice_types = self.captures.iter().filter(|it| it.is_slice).map(|it| &it.ty);
        let (value_fields, value_types): (Vec<_>, Vec<_>) = values.into_iter().unzip();

        let mut shapes = Vec::from_iter(self.parameters.iter().map(|it| Shape::of(&it.ty)));
        let is_one = shapes.len() == 1;
        let input = if is_one { shapes.remove(0) } else { Shape::Tuple(shapes) };
        let fields = match &input {
            Shape::Tuple(fields) => Vec::from_iter(fields.iter().map(|it| it.stored(kernels))),
            one => vec![one.stored(kernels)],
        };
        let given = input.load(quote!(__input));
        arguments.extend((0..self.parameters.len()).map(syn::Index::from).map(|at| match is_one {
            true => quote!(__given),
            false => quote!(__given.#at),
        }));

        let (value, result) = (&self.result, Shape::of(&self.result));
        let (input, output) = (input.stored(kernels), result.stored(kernels));
        let (store, load) = (result.store(kernels, quote!(__value)), result.load(quote!(__output)));
        let (closure, function) = (quote!(#kernels::closure), self.function(kernels));
        let roles = self.roles(kernels, &fields, &input);
        quote! {
            #function

            #[derive(Clone, Copy)]
            #[repr(C)]
            struct __Closure {
                fault: #closure::Captured,
                slices: [#closure::Captured; #slices],
                #(#value_fields: #value_types,)*
            }
            const _: () = { #(#closure::expect_plain::<#value_types>();)* };

            const __BUILT: #closure::Built = #build;
            const __ABI: u32 = #kernels::instance::abi_with(
                #kernels::__items!(#(#value_types,)* #(#slice_types,)* #(#fields,)* #output)
            );
            static __PACKS: #kernels::instance::Packs = {
                let library = #kernels::simt::Library::new(__BUILT.0, __BUILT.1);
                // SAFETY: the number covers every type, and `Closure::apply` confines the body.
                unsafe { #kernels::instance::Packs::new(library, __ABI) }
            };

            // SAFETY: the body is given only views that end with the call.
            #[allow(unused_parens)]
            unsafe impl #closure::Closure for __Closure {
                type Input = #input;
                type Output = #output;
                type Value = #value;
                type Fields = (#(#fields,)*);
                const BUILD: &'static #closure::Build = &#closure::Build {
                    place: ::core::concat!(::core::file!(), ":", ::core::line!()),
                    name: __BUILT.0,
                    library: &__PACKS,
                    fused: __BUILT.2,
                };

                #[inline(always)]
                fn call(&self, __input: #input, __strayed: &#kernels::source::Strayed) -> #output {
                    let __given = #given;
                    Self::store(__body(#(#arguments),*))
                }
                #[inline(always)]
                fn store(__value: #value) -> #output {
                    #store
                }
                fn value(__output: #output) -> #value {
                    #load
                }
                fn slices(&mut self) -> &mut [#closure::Captured] {
                    &mut self.slices
                }
                #[inline(always)]
                fn fault(&self) -> #closure::Captured {
                    self.fault
                }
                fn fault_mut(&mut self) -> &mut #closure::Captured {
                    &mut self.fault
                }
            }

            #roles
        }
    }

    /// The operator traits that the signature fits.
    fn roles(
        &self,
        kernels: &TokenStream,
        fields: &[TokenStream],
        input: &TokenStream,
    ) -> TokenStream {
        let once = quote!(#kernels::closure::Closure::once);
        let mut roles = TokenStream::new();
        if self.is_condition() {
            roles.extend(quote! {
                impl #kernels::Predicate for __Closure {
                    type Item = #input;

                    #[inline(always)]
                    fn test(self, __item: #input) -> bool {
                        #once(&self, __item) != 0
                    }
                }
            });
        }
        let ([left, right], 2) = (fields, self.parameters.len()) else { return roles };
        let (output, pair) =
            (Shape::of(&self.result).stored(kernels), quote!(__a: #left, __b: #right));
        let call = quote!(#once(&self, #kernels::source::Tuple2(__a, __b)));
        roles.extend(quote! {
            impl #kernels::Zip for __Closure {
                type Left = #left;
                type Right = #right;
                type Output = #output;

                #[inline(always)]
                fn zip(self, #pair, _: usize) -> #output {
                    #call
                }
            }
        });
        let (item, test) = (quote!(-> #left { #call }), quote!(-> bool { #call != 0 }));
        for (fits, role, method, rest) in [
            (self.is_operator(), quote!(Combine), quote!(combine), &item),
            (self.is_relation(), quote!(Comparator), quote!(less), &test),
            (self.is_relation(), quote!(Equality), quote!(equal), &test),
        ] {
            roles.extend(fits.then(|| {
                quote! {
                    impl #kernels::#role for __Closure {
                        type Item = #left;

                        #[inline(always)]
                        fn #method(self, #pair) #rest
                    }
                }
            }));
        }
        roles
    }
}

/// Turns `slice[index]` into `slice.at(index)`. `Index` would have to return a reference, and a bad
/// index has nothing to refer to.
fn index_by_value(code: &Group, slices: &[&Ident]) -> Group {
    let mut tokens: Vec<TokenTree> = Vec::new();
    for token in code.stream() {
        let TokenTree::Group(group) = token else {
            tokens.push(token);
            continue;
        };
        let group = index_by_value(&group, slices);
        let is_dot =
            |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == '.');
        let follows_slice = match &tokens[..] {
            // One dot makes it a field, and two a range.
            [.., first, second, _] if is_dot(second) && !is_dot(first) => false,
            [.., TokenTree::Ident(name)] => slices.contains(&name),
            _ => false,
        };
        if follows_slice && group.delimiter() == Delimiter::Bracket {
            let index = group.stream();
            tokens.extend(quote_spanned!(group.span()=> .at(#index)));
        } else {
            tokens.push(group.into());
        }
    }
    let mut group = Group::new(code.delimiter(), tokens.into_iter().collect());
    group.set_span(code.span());
    group
}
