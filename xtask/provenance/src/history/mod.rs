//! What a submodule gained and lost between two pins, from whichever repository has both.

mod components;
mod fetch;
mod log;

pub use components::Component;
pub use log::Commit;
pub(crate) use log::Range;

use crate::{ObjectId, Repository, Submodule};
use std::path::{self, Path, PathBuf};

/// The places where submodules' commits are looked for, in the order of these methods.
#[derive(Clone, Debug, Default)]
pub struct History {
    objects: Vec<Repository>,
    superproject: Option<Repository>,
    /// Where git keeps the superproject's submodules, even after `git submodule deinit`.
    module_folders: Vec<PathBuf>,
    cache: Option<PathBuf>,
}

impl History {
    /// No place at all: every moved pin is unknown.
    pub fn new() -> Self {
        Self::default()
    }

    /// Looks in a repository that may hold any submodule's commits.
    pub fn with_objects(mut self, repository: Repository) -> Self {
        self.objects.push(repository);
        self
    }

    /// Looks in the submodules that `superproject` has checked out, now or in the past.
    pub fn with_checkouts_of(self, superproject: &Repository) -> Self {
        // The two differ in a linked worktree.
        let found =
            superproject.text(&["rev-parse", "--git-dir", "--git-common-dir"]).unwrap_or_default();
        let module_folders =
            found.lines().map(|folder| superproject.root().join(folder).join("modules")).collect();
        Self { superproject: Some(superproject.clone()), module_folders, ..self }
    }

    /// Fetches what is found nowhere else, without file contents, and keeps it in `cache`.
    pub fn with_fetch_into(self, cache: PathBuf) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// The commits between two pins of a submodule, or the reason that they cannot be had.
    pub(crate) fn range(&self, old: Pinned, new: Pinned) -> Result<Range, String> {
        let mut reason = "no checkout or --objects repository holds both pins".to_owned();
        for repository in self.objects.iter().cloned().chain(self.checkouts(old, new)) {
            let repository = repository.offline();
            if repository.has(old.pin) && repository.has(new.pin) {
                match log::range(&repository, old.pin, new.pin) {
                    Ok(range) => return Ok(range),
                    Err(error) => reason = error.to_string(),
                }
            }
        }
        let Some(cache) = &self.cache else { return Err(reason) };
        fetch::pins(cache, self.superproject.as_ref(), old, new)
            .and_then(|repository| log::range(&repository, old.pin, new.pin))
            .map_err(|error| error.to_string())
    }

    fn checkouts(&self, old: Pinned, new: Pinned) -> Vec<Repository> {
        let Some(superproject) = &self.superproject else { return Vec::new() };
        let root = superproject.root();
        let paths = [new, old].into_iter().filter_map(|side| below(root, &side.submodule.path));
        let working_trees = paths.filter(|folder| folder.join(".git").exists());
        let git_folders = (self.module_folders.iter())
            .flat_map(|modules| [new, old].map(|side| below(modules, &side.submodule.name)))
            .filter_map(|folder| folder.filter(|folder| folder.join("HEAD").exists()));
        working_trees.map(Repository::at).chain(git_folders.map(Repository::at_module)).collect()
    }
}

/// A submodule that has a pin.
#[derive(Clone, Copy)]
pub(crate) struct Pinned<'a> {
    submodule: &'a Submodule,
    pin: &'a ObjectId,
}

impl<'a> Pinned<'a> {
    pub(crate) fn new(submodule: &'a Submodule) -> Option<Self> {
        Some(Self { submodule, pin: submodule.pin.as_ref()? })
    }
}

/// Joins a path from a manifest to `folder`, unless it would lead out of it.
fn below(folder: &Path, relative: &str) -> Option<PathBuf> {
    let inside = |part| matches!(part, path::Component::Normal(_));
    Path::new(relative).components().all(inside).then(|| folder.join(relative))
}
