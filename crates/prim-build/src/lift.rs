//! Which of a package's items a closure needs.
//!
//! Paths are resolved as rustc would. Methods cannot be, without types, so a type that is needed
//! brings each of its methods whose name is used anywhere in what is needed.

use crate::emit::for_gpu;
use crate::error::Error;
use crate::mentions::{Mentions, name_of};
use crate::package::{Entry, EntryId, Kind, Package, ScopeId, Site};
use quote::quote;
use std::collections::BTreeSet;
use syn::{ImplItem, Item, TraitItem};

/// The crates that a lifted closure can name, each of which stands for the part that a GPU has.
const PORTABLE_CRATES: [&str; 5] = ["core", "std", "prim", "prim_kernels", "half"];

/// The traits that syntax calls without naming their methods.
const OPERATOR_TRAITS: &[&str] = &[
    "Add",
    "BitAnd",
    "BitOr",
    "BitXor",
    "Clone",
    "Copy",
    "Deref",
    "Div",
    "Eq",
    "Index",
    "Mul",
    "Neg",
    "Not",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Rem",
    "Shl",
    "Shr",
    "Sub",
];
/// Other traits of `core`, and a method whose name shows that each is used.
const NAMED_TRAITS: [(&str, &str); 6] = [
    ("Default", "default"),
    ("Default", "unwrap_or_default"),
    ("From", "from"),
    ("From", "into"),
    ("Into", "into"),
    ("Sum", "sum"),
];

pub(crate) struct Lift<'a> {
    pub(crate) package: &'a Package,
    site: &'a Site,
    pub(crate) kept: BTreeSet<EntryId>,
    /// The member names that are used, and the scopes that use any.
    members: BTreeSet<String>,
    users: BTreeSet<ScopeId>,
    /// The items being read, outermost first.
    open: Vec<EntryId>,
    /// The imports being followed, since globs can lead in circles.
    following: Vec<EntryId>,
}

/// What a path leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Found {
    Here,
    /// This other crate, or perhaps a primitive, a generic parameter or a name from the prelude.
    Outside(String),
}

impl<'a> Lift<'a> {
    /// What the closures need. Errors are the first one's.
    pub(crate) fn new(package: &'a Package, sites: &[&'a Site]) -> Result<Self, Error> {
        let (kept, members, users, open, following) = Default::default();
        let mut lift = Self { package, site: sites[0], kept, members, users, open, following };
        for site in sites {
            // A body that does not parse is left for rustc to report.
            if let Ok(function) = syn::parse2(site.closure.function(&quote!(prim_kernels))) {
                lift.need(site.scope, &function, Some(site))?;
            }
        }
        while lift.add_members()? {}
        Ok(lift)
    }

    fn refuse(&self, scope: ScopeId, line: usize, reason: String) -> Error {
        let place = format!("{}:{line}", self.package.scopes[scope].file.display());
        Error::Refused { place, closure: self.site.place(), reason }
    }

    /// Keeps what `item` mentions. It is written in `scope`, and may be the body of a `closure`.
    fn need(&mut self, scope: ScopeId, item: &Item, closure: Option<&Site>) -> Result<(), Error> {
        let (package, mentions) = (self.package, Mentions::of(item));
        self.members.extend(mentions.members);
        self.users.insert(scope);
        for path in mentions.paths.iter().filter(|path| !path.words.is_empty()) {
            let Found::Outside(first) = self.resolve(scope, &path.words)? else { continue };
            let is_imported = first != path.words[0];
            let is_module = path.words.len() > 1 && first.starts_with(char::is_lowercase);
            let reason = if closure
                .is_some_and(|it| path.words.len() == 1 && it.function.variables.contains(&first))
            {
                format!("`{first}` is not captured: write `op!([{first}: TYPE] |..| ..)`")
            } else if (is_imported || is_module) && !is_portable(&first) {
                format!(
                    "`{}` comes from `{first}`, and only this package's own code is built for GPUs",
                    path.words.join("::")
                )
            } else {
                continue;
            };
            return Err(self.refuse(scope, path.line, reason));
        }
        for (id, entry) in package.entries.iter().enumerate() {
            let is_used =
                matches!(entry.item, Item::Macro(_)) && mentions.macros.contains(&entry.name);
            if is_used && package.root_of(entry.scope) == package.root_of(scope) {
                self.keep(id)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self, id: EntryId) -> Result<(), Error> {
        let entry = &self.package.entries[id];
        if let Item::Fn(function) = &entry.item
            && function.sig.constness.is_none()
            && self.open.contains(&id)
        {
            let reason =
                format!("`{}` is recursive, and a GPU has no call stack: use a loop", entry.name);
            return Err(self.refuse(entry.scope, function.sig.ident.span().start().line, reason));
        }
        if !self.kept.insert(id)
            || !matches!(entry.kind, Kind::Definition | Kind::Plain | Kind::Impl)
        {
            return Ok(());
        }
        prim_closure::refuse_host_code(for_gpu(&entry.item)).map_err(|error| {
            self.refuse(entry.scope, error.span().start().line, error.to_string())
        })?;
        let following = std::mem::take(&mut self.following);
        self.open.push(id);
        self.need(entry.scope, &entry.item, None)?;
        self.open.pop();
        self.following = following;
        Ok(())
    }

    /// Keeps all that the path `words` passes through, seen from `scope`.
    fn resolve(&mut self, scope: ScopeId, words: &[String]) -> Result<Found, Error> {
        let (package, first) = (self.package, words[0].as_str());
        let scopes = match first {
            "crate" => return self.inside(package.root_of(scope), &words[1..]),
            "self" | "super" => return self.inside(package.module_of(scope), words),
            _ => package.visible_from(scope),
        };
        for scope in scopes {
            if let Some(found) = self.look_in(scope, words)? {
                return Ok(found);
            }
        }
        match &package.library {
            Some((name, root)) if name == first => self.inside(*root, &words[1..]),
            _ if first == "std" || first == "core" => {
                let path: proc_macro2::TokenStream = words.join("::").parse().unwrap_or_default();
                match prim_closure::refuse_host_code(path) {
                    Ok(()) => Ok(Found::Outside(first.into())),
                    Err(error) => {
                        Err(self.refuse(self.site.scope, self.site.line, error.to_string()))
                    }
                }
            }
            _ => Ok(Found::Outside(first.into())),
        }
    }

    /// [`Self::resolve`] for the rest of a path, which has reached `module`.
    fn inside(&mut self, module: ScopeId, words: &[String]) -> Result<Found, Error> {
        let parent = self.package.scopes[module].parent.unwrap_or(module);
        match words.first().map(String::as_str) {
            None => Ok(Found::Here),
            Some("self") => self.inside(module, &words[1..]),
            Some("super") => self.inside(self.package.module_of(parent), &words[1..]),
            _ => Ok(self.look_in(module, words)?.unwrap_or(Found::Outside(String::new()))),
        }
    }

    /// Keeps what `scope` itself calls `words[0]`, if it has anything of that name.
    fn look_in(&mut self, scope: ScopeId, words: &[String]) -> Result<Option<Found>, Error> {
        let package = self.package;
        // Only a module or a type can begin a longer path.
        let fits = |entry: &Entry| match entry.item {
            Item::Fn(_) | Item::Const(_) | Item::Static(_) => words.len() == 1,
            Item::Macro(_) => false,
            _ => true,
        };
        let named = Vec::from_iter(
            package.entries_of(scope).filter(|(_, it)| it.name == words[0] && fits(it)),
        );
        let same_kind = |a: &Entry, b: &Entry| {
            std::mem::discriminant(&a.item) == std::mem::discriminant(&b.item)
        };
        if let [(_, first), (_, second), ..] = named[..]
            && same_kind(first, second)
        {
            let reason = format!(
                "`{}` has several definitions, and `cfg` could give the host and the GPU different ones",
                first.name
            );
            return Err(self.refuse(self.site.scope, self.site.line, reason));
        }
        let mut found = None;
        for (id, entry) in named {
            let here = match &entry.kind {
                Kind::Module(module) => Some(self.inside(*module, &words[1..])?),
                Kind::Use(path) => self.follow(id, &[path, &words[1..]].concat())?,
                _ => Some(Found::Here),
            };
            if here.is_some() {
                self.keep(id)?;
                found = here;
            }
        }
        for (id, entry) in package.entries_of(scope) {
            let (Kind::Glob(path), None) = (&entry.kind, &found) else { continue };
            match self.follow(id, &[path, words].concat()) {
                Ok(Some(Found::Here)) if self.is_enum_without(path, &words[0]) => {}
                Ok(Some(Found::Here)) => {
                    self.keep(id)?;
                    found = Some(Found::Here);
                }
                // Whether another crate has the name cannot be seen from here.
                Ok(Some(Found::Outside(first))) if is_portable(&first) => self.keep(id)?,
                Err(error) if !is_portable(&path[0]) => return Err(error),
                _ => {}
            }
        }
        Ok(found)
    }

    /// Resolves the path of an import, unless that is already being done.
    fn follow(&mut self, import: EntryId, words: &[String]) -> Result<Option<Found>, Error> {
        if self.following.contains(&import) {
            return Ok(None);
        }
        self.following.push(import);
        let found = self.resolve(self.package.entries[import].scope, words);
        self.following.pop();
        found.map(Some)
    }

    /// Whether `path` ends in the name of an enum that has no such `variant`.
    fn is_enum_without(&self, path: &[String], variant: &str) -> bool {
        self.kept.iter().any(|&id| match &self.package.entries[id].item {
            Item::Enum(it) if path.last() == Some(&name_of(&it.ident)) => {
                it.variants.iter().all(|it| it.ident != variant)
            }
            _ => false,
        })
    }

    /// Keeps the traits and the `impl`s that the used member names could mean, and says whether
    /// any were new.
    fn add_members(&mut self) -> Result<bool, Error> {
        let (package, before) = (self.package, self.kept.len());
        for (id, entry) in package.entries.iter().enumerate() {
            match &entry.item {
                Item::Trait(it) if it.items.iter().any(|item| self.uses_trait_item(item)) => {
                    for scope in self.users.clone() {
                        self.resolve(scope, std::slice::from_ref(&entry.name))?;
                    }
                }
                Item::Impl(block)
                    if !self.kept.contains(&id) && self.needs_impl(entry.scope, block) =>
                {
                    self.keep(id)?
                }
                _ => {}
            }
        }
        Ok(self.kept.len() != before)
    }

    fn uses_trait_item(&self, item: &TraitItem) -> bool {
        match item {
            TraitItem::Fn(it) => self.members.contains(&name_of(&it.sig.ident)),
            TraitItem::Const(it) => self.members.contains(&name_of(&it.ident)),
            _ => false,
        }
    }

    fn needs_impl(&self, scope: ScopeId, block: &syn::ItemImpl) -> bool {
        let last = |path: &syn::Path| {
            path.segments.last().map(|it| name_of(&it.ident)).unwrap_or_default()
        };
        let subject =
            if let syn::Type::Path(ty) = &*block.self_ty { last(&ty.path) } else { String::new() };
        let defined = |name: &str| {
            let (package, name) = (self.package, name.to_owned());
            let is_it = move |it: &Entry| {
                it.name == name
                    && matches!(it.kind, Kind::Definition | Kind::Plain)
                    && package.root_of(it.scope) == package.root_of(scope)
            };
            // Where several have the name, the one beside the `impl` is the one that it means.
            let all = Vec::from_iter(
                (0..package.entries.len()).filter(|&id| is_it(&package.entries[id])),
            );
            let beside = all.iter().find(|&&id| package.entries[id].scope == scope);
            beside.map_or(all.clone(), |&id| vec![id])
        };
        let is_kept = |name: &str| defined(name).iter().any(|id| self.kept.contains(id));
        let Some((path, _)) = &block.trait_ else {
            return is_kept(&subject)
                && block.items.iter().any(|member| match member {
                    ImplItem::Fn(it) => self.members.contains(&name_of(&it.sig.ident)),
                    ImplItem::Const(it) => self.members.contains(&name_of(&it.ident)),
                    _ => false,
                });
        };
        let name = last(path);
        if is_kept(&name) {
            return is_kept(&subject)
                || defined(&subject).is_empty() && !is_host_type(&block.self_ty);
        }
        // `impl Mul<Point> for f32` belongs to `Point`.
        let mut named = Vec::new();
        let self_ty = &block.self_ty;
        crate::mentions::for_each_word(quote!(#path #self_ty), &mut |word| named.push(word));
        named.retain(|word| !defined(word).is_empty());
        let is_called =
            NAMED_TRAITS.iter().any(|(it, method)| *it == name && self.members.contains(*method));
        (is_called
            || OPERATOR_TRAITS.contains(&name.trim_end_matches("Assign").trim_end_matches("Mut")))
            && !named.is_empty()
            && named.iter().all(|name| is_kept(name))
            && !is_host_type(&quote!(#path #self_ty))
    }
}

fn is_host_type(ty: &impl quote::ToTokens) -> bool {
    prim_closure::refuse_host_code(ty.to_token_stream()).is_err()
}

/// Whether a path can begin with this word, which the package does not define.
fn is_portable(first: &str) -> bool {
    let width = first.strip_prefix(['f', 'i', 'u']).unwrap_or("none");
    PORTABLE_CRATES.contains(&first)
        || ["8", "16", "32", "64", "128", "size"].contains(&width)
        || ["", "bool", "char"].contains(&first)
}
