//! The names that a piece of code takes from around it.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;
use syn::visit::{self, Visit};

#[derive(Default)]
pub(crate) struct Mentions {
    pub(crate) paths: Vec<Path>,
    /// Whatever could be the name of a method or of an associated item.
    pub(crate) members: BTreeSet<String>,
    pub(crate) macros: BTreeSet<String>,
    /// The variables that are in scope.
    bound: Vec<String>,
}

pub(crate) struct Path {
    pub(crate) words: Vec<String>,
    pub(crate) line: usize,
}

impl Mentions {
    pub(crate) fn of(item: &syn::Item) -> Self {
        let mut mentions = Self::default();
        mentions.visit_item(item);
        mentions
    }

    fn add<'a>(&mut self, idents: impl IntoIterator<Item = &'a syn::Ident>) {
        let mut idents = idents.into_iter().peekable();
        let line = idents.peek().map_or(0, |first| first.span().start().line);
        let words = Vec::from_iter(idents.map(name_of));
        self.members.extend(words.iter().skip(1).cloned());
        if !matches!(&words[..], [one] if self.bound.contains(one)) {
            self.paths.push(Path { words, line });
        }
    }

    /// Runs `visit`, and then forgets the variables that it bound.
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        visit(self);
        self.bound.truncate(outer);
    }

    /// A macro's arguments have no known grammar, so every path in them counts.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut punctuation) = (Vec::new(), String::new());
        for token in tokens {
            match token {
                TokenTree::Punct(mark) => {
                    punctuation.push(mark.as_char());
                    continue;
                }
                TokenTree::Ident(word) if punctuation == "::" => path.push(word),
                TokenTree::Ident(word) if punctuation == "." => {
                    _ = self.members.insert(name_of(&word))
                }
                TokenTree::Ident(word) if !punctuation.ends_with('$') => {
                    self.add(&std::mem::replace(&mut path, vec![word]));
                }
                TokenTree::Group(group) => {
                    self.macros.extend(path.last().filter(|_| punctuation == "!").map(name_of));
                    self.add_tokens(group.stream());
                }
                _ => {}
            }
            punctuation.clear();
        }
        self.add(&path);
    }
}

impl Visit<'_> for Mentions {
    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(path.segments.iter().map(|segment| &segment.ident));
        visit::visit_path(self, path);
    }

    fn visit_use_tree(&mut self, tree: &syn::UseTree) {
        fn leaves(prefix: &[&syn::Ident], tree: &syn::UseTree, mentions: &mut Mentions) {
            match tree {
                syn::UseTree::Path(it) => {
                    leaves(&[prefix, &[&it.ident]].concat(), &it.tree, mentions)
                }
                syn::UseTree::Group(it) => {
                    it.items.iter().for_each(|it| leaves(prefix, it, mentions))
                }
                syn::UseTree::Name(syn::UseName { ident })
                | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                    mentions.add(prefix.iter().copied().chain([ident]));
                }
                syn::UseTree::Glob(_) => mentions.add(prefix.iter().copied()),
            }
        }
        leaves(&[], tree, self);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.members.insert(name_of(&call.method));
        visit::visit_expr_method_call(self, call);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macros.extend(call.path.segments.last().map(|last| name_of(&last.ident)));
        self.add_tokens(call.tokens.clone());
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        // By Rust's naming rules, a capital makes it a constant or a variant.
        match name_of(&pattern.ident) {
            name if name.starts_with(char::is_uppercase) => self.add([&pattern.ident]),
            name => self.bound.push(name),
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.visit_pat(&local.pat);
    }

    fn visit_expr_let(&mut self, test: &syn::ExprLet) {
        self.visit_expr(&test.expr);
        self.visit_pat(&test.pat);
    }

    fn visit_expr(&mut self, expression: &syn::Expr) {
        use syn::Expr::{Closure, ForLoop, If, While};
        match expression {
            Closure(_) | ForLoop(_) | If(_) | While(_) => {
                self.scoped(|this| visit::visit_expr(this, expression))
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|this| visit::visit_arm(this, arm));
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|this| visit::visit_block(this, block));
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.scoped(|this| visit::visit_item_fn(this, function));
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.scoped(|this| visit::visit_impl_item_fn(this, function));
    }
}

pub(crate) fn for_each_word(tokens: TokenStream, visit: &mut impl FnMut(String)) {
    for token in tokens {
        match token {
            TokenTree::Ident(word) => visit(name_of(&word)),
            TokenTree::Group(group) => for_each_word(group.stream(), visit),
            _ => {}
        }
    }
}

pub(crate) fn name_of(ident: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(ident).to_string()
}
