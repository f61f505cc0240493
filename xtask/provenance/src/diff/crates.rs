//! Locked crates, of which a lock file may hold several versions at once.

use super::{Change, pair_by_key};
use crate::LockedCrate;
use std::collections::{BTreeMap, BTreeSet};

pub(super) fn compare(old: &[LockedCrate], new: &[LockedCrate]) -> Vec<Change> {
    let (old, new) = (BTreeSet::from_iter(old), BTreeSet::from_iter(new));
    let mut by_name = BTreeMap::<&str, [Vec<&LockedCrate>; 2]>::new();
    for (side, only) in [old.difference(&new), new.difference(&old)].into_iter().enumerate() {
        only.for_each(|&locked| by_name.entry(&locked.name).or_default()[side].push(locked));
    }
    let mut changes = Vec::new();
    for (name, [mut old, mut new]) in by_name {
        // A version most likely replaces the one that it is compatible with.
        let series = pair_by_key(old.clone(), new.clone(), series).into_values();
        let mut pairs = Vec::from_iter(series.filter(|(old, new)| old.is_some() && new.is_some()));
        old.retain(|&locked| !pairs.iter().any(|pair| pair.0 == Some(locked)));
        new.retain(|&locked| !pairs.iter().any(|pair| pair.1 == Some(locked)));
        // The rest pair off from the newest down.
        while !(old.is_empty() && new.is_empty()) {
            pairs.push((old.pop(), new.pop()));
        }
        changes.extend(pairs.into_iter().filter_map(|(old, new)| change(name, old, new)));
    }
    changes.sort_by_key(|change| change.status);
    changes
}

/// What Cargo takes as compatible versions share this.
fn series(locked: &LockedCrate) -> [u64; 3] {
    match (locked.version.major, locked.version.minor) {
        (0, 0) => [0, 0, locked.version.patch],
        (0, minor) => [0, minor, 0],
        (major, _) => [major, 0, 0],
    }
}

fn change(name: &str, old: Option<&LockedCrate>, new: Option<&LockedCrate>) -> Option<Change> {
    let both = old.zip(new);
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
