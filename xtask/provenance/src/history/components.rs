//! Superrepos: submodules that hold many projects, one per folder of `projects/` and `shared/`.

use super::Range;
use crate::diff::{Status, pair_by_key};
use crate::git::EntryKind;
use crate::{Commit, ObjectId, Repository, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};

const FOLDERS: [&str; 2] = ["projects/", "shared/"];
/// Stands for the commits that touch no component.
const UNASSIGNED: &str = "Unassigned";

/// One project in a superrepo.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Component {
    /// Its folder, such as `projects/hip`.
    pub name: String,
    /// How its files differ between the pins.
    pub status: Status,
    /// How many of the commits gained touch it.
    pub gained: usize,
    /// How many of the commits lost touch it.
    pub lost: usize,
}

/// Lists the components of a superrepo, busiest first, and marks each commit with those it touches.
pub(super) fn attribute(
    repository: &Repository,
    old: &ObjectId,
    new: &ObjectId,
    range: &mut Range,
) -> Result<Vec<Component>> {
    let folders = |pin: &ObjectId| -> Result<Vec<_>> {
        let entries = repository.tree(&[&[pin.as_str(), "--"][..], &FOLDERS].concat())?;
        Ok(entries.into_iter().filter(|entry| entry.kind == EntryKind::Folder).collect())
    };
    let (old, new) = (folders(old)?, folders(new)?);
    let trees = pair_by_key(&old, &new, |folder| folder.path.as_str());
    if trees.is_empty() {
        return Ok(Vec::new());
    }

    let commits = range.gained.iter().chain(&range.lost);
    let shas: String = commits.map(|commit| format!("{}\n", commit.sha)).collect();
    // With `-c`, a merge touches only what differs from every parent.
    let args =
        ["diff-tree", "--stdin", "-r", "-z", "-c", "--root", "--no-renames", "--name-only", "--"];
    let listing = repository.pipe(&[&args[..], &FOLDERS].concat(), &shas)?;
    let mut touched = HashMap::<&str, BTreeSet<&str>>::new();
    let mut sha = "";
    for field in listing.split('\0') {
        match field.match_indices('/').nth(1) {
            Some((end, _)) if trees.contains_key(&field[..end]) => {
                touched.entry(sha).or_default().insert(&field[..end]);
            }
            None if !field.contains('/') => sha = field,
            _ => {}
        }
    }
    for commit in range.gained.iter_mut().chain(&mut range.lost) {
        let names = touched.remove(commit.sha.as_str()).unwrap_or_else(|| [UNASSIGNED].into());
        commit.components = names.into_iter().map(String::from).collect();
    }

    let component = |name: &str, status| {
        let touches = |commit: &&Commit| commit.components.iter().any(|own| own == name);
        let [gained, lost] = [&range.gained, &range.lost].map(|c| c.iter().filter(touches).count());
        Component { name: name.into(), status, gained, lost }
    };
    let mut components = Vec::from_iter(trees.into_iter().map(|(name, (old, new))| {
        component(name, Status::of(old.map(|old| &old.id), new.map(|new| &new.id)))
    }));
    components.sort_by_key(|component| std::cmp::Reverse(component.gained + component.lost));
    let rest = component(UNASSIGNED, Status::Changed);
    components.extend((rest.gained + rest.lost > 0).then_some(rest));
    Ok(components)
}
