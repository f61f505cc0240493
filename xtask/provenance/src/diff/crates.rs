//! Locked crates, of which a lock file may hold several versions at once.

use super::{Change, pair_by_key};
use crate::LockedCrate;
use std::collections::{BTreeMap, BTreeSet};
use std::slice;

/// A locked crate at the start, and the one that takes its place. At least one is there.
type Pair<'a> = (Option<&'a LockedCrate>, Option<&'a LockedCrate>);

pub(super) fn compare(old: &[LockedCrate], new: &[LockedCrate]) -> Vec<Change> {
    let mut changes = Vec::from_iter(pairs(old, new).into_iter().filter_map(change));
    changes.sort_by_key(|change| change.status);
    changes
}

/// The crates that come from another place than before, at whatever version, and the versions that
/// have other contents.
pub(super) fn new_sources(old: &[LockedCrate], new: &[LockedCrate]) -> Vec<Change> {
    let mut by_name = BTreeMap::<&str, Vec<&LockedCrate>>::new();
    old.iter().for_each(|locked| by_name.entry(&locked.name).or_default().push(locked));
    let suspects = pairs(old, new).into_iter().filter_map(|(replaced, new)| {
        let new = new?;
        // A copy may also join those that were there.
        let before = replaced.as_ref().map_or(by_name.get(&*new.name)?.as_slice(), slice::from_ref);
        let is_moved = before.iter().all(|old| origin(old) != origin(new));
        let is_edited =
            replaced.is_some_and(|old| old.version.cmp_precedence(&new.version).is_eq());
        (is_moved || is_edited).then_some((before.last().copied(), Some(new)))
    });
    suspects.filter_map(change).collect()
}

/// The registry or repository, less any branch or commit.
fn origin(locked: &LockedCrate) -> Option<&str> {
    locked.source.as_deref()?.split(['?', '#']).next()
}

/// The crates that differ, by name.
fn pairs<'a>(old: &'a [LockedCrate], new: &'a [LockedCrate]) -> Vec<Pair<'a>> {
    let (old, new) = (BTreeSet::from_iter(old), BTreeSet::from_iter(new));
    let mut by_name = BTreeMap::<&str, [Vec<&LockedCrate>; 2]>::new();
    for (side, only) in [old.difference(&new), new.difference(&old)].into_iter().enumerate() {
        only.for_each(|&locked| by_name.entry(&locked.name).or_default()[side].push(locked));
    }
    let mut pairs = Vec::new();
    for [mut old, mut new] in by_name.into_values() {
        // A version most likely replaces itself, or else one that it is compatible with.
        for key in [number, series] {
            for pair in pair_by_key(old.clone(), new.clone(), key).into_values() {
                if let (Some(replaced), Some(replacement)) = pair {
                    old.retain(|&locked| locked != replaced);
                    new.retain(|&locked| locked != replacement);
                    pairs.push(pair);
                }
            }
        }
        // The rest pair off from the newest down.
        while !(old.is_empty() && new.is_empty()) {
            pairs.push((old.pop(), new.pop()));
        }
    }
    pairs
}

fn number(locked: &LockedCrate) -> [u64; 3] {
    [locked.version.major, locked.version.minor, locked.version.patch]
}

/// What Cargo takes as compatible versions share this.
fn series(locked: &LockedCrate) -> [u64; 3] {
    match (locked.version.major, locked.version.minor) {
        (0, 0) => [0, 0, locked.version.patch],
        (0, minor) => [0, minor, 0],
        (major, _) => [major, 0, 0],
    }
}

fn change((old, new): Pair) -> Option<Change> {
    let (name, both) = (&new.or(old)?.name, old.zip(new));
    let describe = |locked: &LockedCrate| match both {
        Some((old, new)) if old.source != new.source => {
            format!("{} from {}", locked.version, locked.source.as_deref().unwrap_or("a path"))
        }
        Some((old, new)) if old.version == new.version => {
            format!(
                "{} with checksum {}",
                locked.version,
                locked.checksum.as_deref().unwrap_or("none")
            )
        }
        _ => locked.version.to_string(),
    };
    let order = both.map(|(old, new)| new.version.cmp_precedence(&old.version));
    Some(Change::of(name, old.map(describe), new.map(describe))?.directed(order))
}
