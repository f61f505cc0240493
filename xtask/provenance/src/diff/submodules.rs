//! Submodules, matched by name, by path and by URL.

use super::{PatchChange, Status, pair_by_key};
use crate::history::{Pinned, Range};
use crate::manifest::patch_folder;
use crate::{Commit, Component, History, Manifest, ObjectId, Submodule};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::{panic, ptr, thread};

/// How many submodules' histories are read, or fetched, at once.
const AT_ONCE: usize = 8;

/// What became of a submodule.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct SubmoduleChange {
    /// Its latest name.
    pub name: String,
    /// What became of it.
    pub status: Status,
    /// Its latest URL.
    pub url: Option<String>,
    /// Its pin at the start.
    pub old_pin: Option<ObjectId>,
    /// Its pin at the end.
    pub new_pin: Option<ObjectId>,
    /// The commits that only the new pin has; `None` without history, or without two pins.
    pub gained: Option<Vec<Commit>>,
    /// The commits that only the old pin has; `None` likewise.
    pub lost: Option<Vec<Commit>>,
    /// Why the status is unknown.
    pub reason: Option<String>,
    /// Changes of name, path, URL or branch.
    pub metadata: Vec<FieldChange>,
    /// How many of its patches differ.
    pub patches_changed: usize,
    /// If it is a superrepo whose pin moved, its components.
    pub components: Vec<Component>,
}

/// A submodule's setting that differs.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct FieldChange {
    /// `name`, `path`, `url` or `branch`.
    pub field: String,
    /// Its value at the start.
    pub old: Option<String>,
    /// Its value at the end.
    pub new: Option<String>,
}

/// A submodule at the start and at the end. At least one is there.
type Pair<'a> = (Option<&'a Submodule>, Option<&'a Submodule>);

pub(super) fn compare<'a>(
    start: &'a Manifest,
    end: &'a Manifest,
    patches: &[PatchChange],
    history: &History,
) -> Vec<SubmoduleChange> {
    let context = &Context {
        patches,
        history,
        branches_recorded: start.format_version.is_some() && end.format_version.is_some(),
        pins_recorded: start.commit.is_some() && end.commit.is_some(),
    };
    let pairs = pairs(&start.submodules, &end.submodules);
    let mut changes = Vec::new();
    for batch in pairs.chunks(AT_ONCE) {
        thread::scope(|scope| {
            let spawn = |&(old, new): &Pair<'a>| scope.spawn(move || context.compare(old, new));
            for worker in Vec::from_iter(batch.iter().map(spawn)) {
                changes.push(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
            }
        });
    }
    changes.sort_by_key(|change| change.status);
    changes
}

/// Git knows a submodule by its name and a build knows it by its path, so each makes a pair, even
/// where the two disagree. Those that are left pair by URL, if no other had that URL.
fn pairs<'a>(old: &'a [Submodule], new: &'a [Submodule]) -> Vec<Pair<'a>> {
    let is_whole = |(old, new): &Pair| old.is_some() && new.is_some();
    let by_name = pair_by_key(old, new, |each| &each.name).into_values();
    let by_path = pair_by_key(old, new, |each| &each.path).into_values();
    let is_renamed = |(old, new): &Pair| old.map(|old| &old.name) != new.map(|new| &new.name);
    let mut pairs = Vec::from_iter(by_name.chain(by_path.filter(is_renamed)).filter(is_whole));

    let paired: BTreeSet<_> =
        pairs.iter().flat_map(|&(old, new)| [old, new]).flatten().map(ptr::from_ref).collect();
    let is_single = |&each: &&Submodule| !paired.contains(&ptr::from_ref(each));
    let mut added = Vec::from_iter(new.iter().filter(is_single));
    for gone in old.iter().filter(is_single) {
        let is_unique =
            gone.url.is_some() && old.iter().filter(|old| old.url == gone.url).count() == 1;
        let moved = added.iter().position(|new| is_unique && new.url == gone.url);
        pairs.push((Some(gone), moved.map(|index| added.remove(index))));
    }
    pairs.extend(added.into_iter().map(|new| (None, Some(new))));
    pairs.sort_by_key(|&(old, new)| new.or(old).map(|each| &each.name));
    pairs
}

struct Context<'a> {
    patches: &'a [PatchChange],
    history: &'a History,
    branches_recorded: bool,
    /// Whether a missing pin means that there is no gitlink, rather than that there was no git.
    pins_recorded: bool,
}

impl Context<'_> {
    fn compare(&self, old: Option<&Submodule>, new: Option<&Submodule>) -> SubmoduleChange {
        let name = new.or(old).map(|each| each.name.clone()).unwrap_or_default();
        let folder = patch_folder(&name);
        let [old_pin, new_pin] = [old, new].map(|side| side?.pin.clone());
        let mut change = SubmoduleChange {
            name,
            status: Status::of(old, new),
            url: new.or(old).and_then(|submodule| submodule.url.clone()),
            old_pin,
            new_pin,
            gained: None,
            lost: None,
            reason: None,
            metadata: Vec::new(),
            patches_changed: self.patches.iter().filter(|p| p.path.starts_with(&folder)).count(),
            components: Vec::new(),
        };
        let Some((old, new)) = old.zip(new) else { return change };
        change.metadata = self.metadata(old, new);
        let range = match Pinned::new(old).zip(Pinned::new(new)) {
            None if !self.pins_recorded => Err("a manifest was made without git".into()),
            _ if old.pin == new.pin => Ok(Range::default()),
            Some((old, new)) => self.history.range(old, new),
            None => {
                change.status = Status::of(old.pin.as_ref(), new.pin.as_ref());
                return change;
            }
        };
        match range {
            Ok(Range { gained, lost, components }) => {
                let edited = !change.metadata.is_empty() || change.patches_changed > 0;
                change.status = match (gained.len(), lost.len()) {
                    (0, 0) if !edited => Status::Unchanged,
                    (_, 0) => Status::Changed,
                    (0, _) => Status::Reverted,
                    _ => Status::Diverged,
                };
                (change.gained, change.lost) = (Some(gained), Some(lost));
                change.components = components;
            }
            Err(reason) => (change.status, change.reason) = (Status::Unknown, Some(reason)),
        }
        change
    }

    fn metadata(&self, old: &Submodule, new: &Submodule) -> Vec<FieldChange> {
        let fields = |submodule: &Submodule| {
            let Submodule { name, path, url, branch, .. } = submodule.clone();
            [Some(name), Some(path), url, branch.filter(|_| self.branches_recorded)]
        };
        let values = fields(old).into_iter().zip(fields(new));
        (["name", "path", "url", "branch"].into_iter().zip(values))
            .filter(|(_, (old, new))| old != new)
            .map(|(field, (old, new))| FieldChange { field: field.into(), old, new })
            .collect()
    }
}
