//! From files to scopes.

use super::{Entry, Function, Kind, Package, Scope, ScopeId, Site};
use crate::mentions::{for_each_word, name_of};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// Adds the crate that begins in `file`.
pub(super) fn crate_root(package: &mut Package, file: &Path) -> ScopeId {
    let mut reader = Reader { package, scope: None, folder: PathBuf::new(), function: None };
    reader.file_module(TokenStream::new(), file, true)
}

struct Reader<'a> {
    package: &'a mut Package,
    scope: Option<ScopeId>,
    /// Where the files of this module's submodules are.
    folder: PathBuf,
    function: Option<Rc<Function>>,
}

impl Reader<'_> {
    /// Runs `read` in a new scope.
    fn within(
        &mut self,
        header: Option<TokenStream>,
        file: PathBuf,
        read: impl FnOnce(&mut Self),
    ) -> ScopeId {
        let (id, parent) = (self.package.scopes.len(), self.scope);
        self.package.scopes.push(Scope { parent, header, file, entries: Vec::new() });
        self.scope = Some(id);
        read(self);
        self.scope = parent;
        id
    }

    fn file(&self) -> PathBuf {
        self.scope.map(|scope| self.package.scopes[scope].file.clone()).unwrap_or_default()
    }

    /// A file that `owns_folder` has its submodules beside it, as `mod.rs` does.
    fn file_module(&mut self, header: TokenStream, file: &Path, owns_folder: bool) -> ScopeId {
        let folder = if owns_folder { file.with_file_name("") } else { file.with_extension("") };
        let file = file.canonicalize().unwrap_or_else(|_| file.into());
        let mut outer = self.scope.into_iter().flat_map(|scope| self.package.outward(scope));
        let is_circular = outer.any(|scope| self.package.scopes[scope].file == file);
        drop(outer);
        let text = std::fs::read_to_string(&file).ok().filter(|_| !is_circular);
        if text.is_some() {
            self.package.watched.insert(file.clone());
        }
        let parsed = text.and_then(|text| syn::parse_file(&text).ok());
        self.module(header, file, folder, &parsed.map_or(Vec::new(), |file| file.items))
    }

    fn module(
        &mut self,
        header: TokenStream,
        file: PathBuf,
        folder: PathBuf,
        items: &[Item],
    ) -> ScopeId {
        let outer = std::mem::replace(&mut self.folder, folder);
        let read = |this: &mut Self| items.iter().for_each(|item| this.visit_item(item));
        let id = self.within(Some(header), file, read);
        self.folder = outer;
        id
    }

    fn submodule(&mut self, module: &syn::ItemMod) -> ScopeId {
        let syn::ItemMod { vis, ident, content, attrs, .. } = module;
        let (header, folder) = (quote!(#vis mod #ident), self.folder.join(name_of(ident)));
        let path = attrs.iter().filter(|it| it.path().is_ident("path")).find_map(|it| {
            let value = it.meta.require_name_value().ok()?.value.to_token_stream();
            Some(syn::parse2::<syn::LitStr>(value).ok()?.value())
        });
        match (content, path, folder.with_extension("rs")) {
            (Some((_, items)), ..) => self.module(header, self.file(), folder, items),
            (_, Some(path), _) => self.file_module(header, &self.file().with_file_name(path), true),
            (.., file) if file.is_file() => self.file_module(header, &file, false),
            _ => self.file_module(header, &folder.join("mod.rs"), true),
        }
    }

    fn add(&mut self, name: String, kind: Kind, item: Item) {
        let Some(scope) = self.scope else { return };
        self.package.scopes[scope].entries.push(self.package.entries.len());
        self.package.entries.push(Entry { scope, name, kind, item });
    }

    /// Adds an entry for each name that `tree` imports from the module `prefix`.
    fn import(&mut self, whole: &syn::ItemUse, prefix: &[syn::Ident], tree: &UseTree) {
        let (ident, alias) = match tree {
            UseTree::Path(path) => {
                let prefix = [prefix, std::slice::from_ref(&path.ident)].concat();
                return self.import(whole, &prefix, &path.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(whole, prefix, tree));
            }
            UseTree::Glob(_) => (None, None),
            UseTree::Name(name) => (Some(&name.ident), None),
            UseTree::Rename(rename) => (Some(&rename.ident), Some(&rename.rename)),
        };
        let path = Vec::from_iter(prefix.iter().chain(ident.filter(|it| *it != "self")));
        let (Some(last), syn::ItemUse { attrs, vis, .. }) = (path.last(), whole) else { return };
        let (alias, words) = (alias.unwrap_or(last), path.iter().map(|it| name_of(it)).collect());
        let (name, kind, tail) = match ident {
            Some(_) => (name_of(alias), Kind::Use(words), quote!(as #alias)),
            None => (String::new(), Kind::Glob(words), quote!(::*)),
        };
        if let Ok(item) = syn::parse2(quote!(#(#attrs)* #vis use #(#path)::* #tail;)) {
            self.add(name, kind, item);
        }
    }

    fn implementation(&mut self, block: &syn::ItemImpl) {
        if block.trait_.is_some() {
            return self.add(String::new(), Kind::Impl, Item::Impl(block.clone()));
        }
        let empty = syn::ItemImpl { items: Vec::new(), ..block.clone() };
        for member in &block.items {
            let one = syn::ItemImpl { items: vec![member.clone()], ..empty.clone() };
            self.add(String::new(), Kind::Impl, Item::Impl(one));
        }
    }

    /// The structs of a `plain!`, one by one.
    fn plain_structs(&mut self, body: TokenStream) {
        for item in syn::parse2::<syn::File>(body).map_or(Vec::new(), |file| file.items) {
            if let Item::Struct(it) = item {
                self.add(name_of(&it.ident), Kind::Plain, Item::Struct(it));
            }
        }
    }

    fn in_function(&mut self, signature: &syn::Signature, body: &syn::Block) {
        let outer = self.function.clone();
        if outer.is_none() {
            let mut function = Function::default();
            for_each_word(body.to_token_stream(), &mut |word| _ = function.words.insert(word));
            function.visit_signature(signature);
            function.visit_block(body);
            self.function = Some(Rc::new(function));
        }
        self.visit_block(body);
        self.function = outer;
    }

    /// Notes the closure of an `op!`. One that does not parse is left for the macro to report.
    fn closure(&mut self, tokens: TokenStream) {
        let (Some(first), Some(scope)) = (tokens.clone().into_iter().next(), self.scope) else {
            return;
        };
        if let Ok(closure) = syn::parse2(tokens) {
            let (start, function) =
                (first.span().start(), self.function.clone().unwrap_or_default());
            let (file, line, column) = (self.file(), start.line, start.column + 1);
            self.package.closures.push(Site { closure, scope, function, file, line, column });
        }
    }

    /// Finds the closures among another macro's arguments.
    fn closures_among(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for at in 0..tokens.len() {
            match &tokens[..=at] {
                [.., TokenTree::Ident(name), TokenTree::Punct(bang), TokenTree::Group(group)]
                    if name == "op" && bang.as_char() == '!' =>
                {
                    self.closure(group.stream());
                }
                [.., TokenTree::Group(group)] => self.closures_among(group.stream()),
                _ => {}
            }
        }
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Mod(module) => {
                let kind = Kind::Module(self.submodule(module));
                return self.add(name_of(&module.ident), kind, Item::Verbatim(TokenStream::new()));
            }
            Item::Use(whole) => return self.import(whole, &[], &whole.tree),
            Item::Macro(it) if is_named(&it.mac, "plain") => {
                return self.plain_structs(it.mac.tokens.clone());
            }
            Item::Impl(block) => {
                self.implementation(block);
                None
            }
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. })
            | Item::Macro(syn::ItemMacro { ident: Some(ident), .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }) => Some(ident),
            _ => None,
        };
        if let Some(name) = name {
            self.add(name_of(name), Kind::Definition, item.clone());
        }
        visit::visit_item(self, item);
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.in_function(&function.sig, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.in_function(&function.sig, &function.block);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let declares = |statement: &syn::Stmt| match statement {
            syn::Stmt::Macro(call) => is_named(&call.mac, "plain"),
            _ => matches!(statement, syn::Stmt::Item(_)),
        };
        if block.stmts.iter().any(declares) {
            self.within(None, self.file(), |this| visit::visit_block(this, block));
        } else {
            visit::visit_block(self, block);
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if is_named(call, "op") {
            self.closure(call.tokens.clone());
        } else if is_named(call, "plain") {
            self.plain_structs(call.tokens.clone());
        } else if !is_named(call, "macro_rules") {
            self.closures_among(call.tokens.clone());
        }
    }
}

impl Visit<'_> for Function {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.variables.insert(name_of(&pattern.ident));
    }
}

fn is_named(call: &syn::Macro, name: &str) -> bool {
    call.path.segments.last().is_some_and(|last| last.ident == name)
}
