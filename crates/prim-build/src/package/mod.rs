//! A package's source, as scopes of named items, and the closures in it.

mod read;
mod roots;

use crate::error::Error;
use prim_closure::Closure;
use proc_macro2::TokenStream;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub(crate) type ScopeId = usize;
pub(crate) type EntryId = usize;

#[derive(Default)]
pub(crate) struct Package {
    pub(crate) scopes: Vec<Scope>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) closures: Vec<Site>,
    /// The library's name and root, which the other targets can use.
    pub(crate) library: Option<(String, ScopeId)>,
    watched: BTreeSet<PathBuf>,
}

/// A module, or a block that has items.
pub(crate) struct Scope {
    pub(crate) parent: Option<ScopeId>,
    /// A module's declaration without its body; empty for a crate's root. A block has none.
    pub(crate) header: Option<TokenStream>,
    pub(crate) file: PathBuf,
    pub(crate) entries: Vec<EntryId>,
}

/// The least that can be lifted: an item, one name of a `use`, or one member of an inherent `impl`.
pub(crate) struct Entry {
    pub(crate) scope: ScopeId,
    /// The name that it gives to its scope; empty if none.
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) item: syn::Item,
}

pub(crate) enum Kind {
    Definition,
    /// A struct of a `plain!`, without the macro.
    Plain,
    Module(ScopeId),
    /// The path that it imports.
    Use(Vec<String>),
    /// The path whose names it imports.
    Glob(Vec<String>),
    Impl,
}

/// One use of `op!`.
pub(crate) struct Site {
    pub(crate) closure: Closure,
    pub(crate) scope: ScopeId,
    pub(crate) function: Rc<Function>,
    /// Canonical.
    pub(crate) file: PathBuf,
    pub(crate) line: usize,
    pub(crate) column: usize,
}

/// The outermost function around a closure.
#[derive(Default)]
pub(crate) struct Function {
    /// Every identifier in it.
    pub(crate) words: BTreeSet<String>,
    /// Its parameters and variables.
    pub(crate) variables: BTreeSet<String>,
}

impl Site {
    pub(crate) fn place(&self) -> String {
        format!("{}:{}", self.file.display(), self.line)
    }
}

impl Package {
    /// Reads every target of the package in `folder`. A file that does not parse is left for rustc
    /// to report.
    pub(crate) fn read(folder: &Path) -> Result<Self, Error> {
        let roots = roots::Roots::find(folder)?;
        let mut package = Self { watched: roots.watched, ..Self::default() };
        if let Some((name, file)) = roots.library {
            package.library = Some((name, read::crate_root(&mut package, &file)));
        }
        for file in roots.others {
            read::crate_root(&mut package, &file);
        }
        Ok(package)
    }

    /// The files and folders whose changes could change a closure.
    pub(crate) fn watched(&self) -> impl Iterator<Item = &Path> {
        self.watched.iter().map(PathBuf::as_path)
    }

    /// `scope`, and then those around it.
    pub(crate) fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    pub(crate) fn module_of(&self, scope: ScopeId) -> ScopeId {
        self.outward(scope).find(|&scope| self.scopes[scope].header.is_some()).unwrap_or(scope)
    }

    pub(crate) fn root_of(&self, scope: ScopeId) -> ScopeId {
        self.outward(scope).last().unwrap_or(scope)
    }

    /// The scopes whose names `scope` can use bare: itself, and out to its module.
    pub(crate) fn visible_from(&self, scope: ScopeId) -> Vec<ScopeId> {
        let module = self.module_of(scope);
        self.outward(scope).take_while(|&scope| scope != module).chain([module]).collect()
    }

    pub(crate) fn entries_of(&self, scope: ScopeId) -> impl Iterator<Item = (EntryId, &Entry)> {
        self.scopes[scope].entries.iter().map(|&entry| (entry, &self.entries[entry]))
    }
}
