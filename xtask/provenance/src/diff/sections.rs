//! The sections that map names to values.

use super::{Status, pair_by_key};
use crate::Manifest;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::Display;

/// One named value that differs.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Its name.
    pub name: String,
    /// What became of it.
    pub status: Status,
    /// Its value at the start.
    pub old: Option<String>,
    /// Its value at the end.
    pub new: Option<String>,
}

/// A patch that was added, removed or edited.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct PatchChange {
    /// Its path.
    pub path: String,
    /// What became of it.
    pub status: Status,
}

impl Change {
    pub(crate) fn bare(name: &str, status: Status) -> Self {
        Self { name: name.into(), status, old: None, new: None }
    }

    pub(super) fn of<T: Display>(name: &str, old: Option<T>, new: Option<T>) -> Option<Self> {
        let [old, new] = [old, new].map(|value| value.map(|value| value.to_string()));
        let status = Status::of(old.as_ref(), new.as_ref());
        (status != Status::Unchanged).then(|| Self { name: name.into(), status, old, new })
    }

    /// Says which way a version went, given how the new one compares with the old.
    pub(super) fn directed(self, order: Option<Ordering>) -> Self {
        match order {
            Some(Ordering::Less) => Self { status: Status::Downgraded, ..self },
            Some(Ordering::Greater) => Self { status: Status::Upgraded, ..self },
            _ => self,
        }
    }

    pub(super) fn arrow(&self) -> String {
        arrow(self.old.as_deref(), self.new.as_deref())
    }
}

pub(super) fn arrow(old: Option<&str>, new: Option<&str>) -> String {
    format!("{} → {}", old.unwrap_or("none"), new.unwrap_or("none"))
}

pub(super) fn texts<T: Display>(
    old: &BTreeMap<String, T>,
    new: &BTreeMap<String, T>,
) -> Vec<Change> {
    let names = pair_by_key(old.keys(), new.keys(), |name| name).into_keys();
    names.filter_map(|name| Change::of(name, old.get(name), new.get(name))).collect()
}

/// Of a row that both sides have, only the columns that differ are shown.
pub(super) fn values(old: &BTreeMap<String, Value>, new: &BTreeMap<String, Value>) -> Vec<Change> {
    let describe_all = |side: &BTreeMap<String, Value>, other: &BTreeMap<String, Value>| {
        let text = |(name, value): (&String, _)| (name.clone(), describe(value, other.get(name)));
        side.iter().map(text).collect()
    };
    texts::<String>(&describe_all(old, new), &describe_all(new, old))
}

fn describe(value: &Value, other: Option<&Value>) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(|v| describe(v, None))).join(" "),
        Value::Object(columns) => {
            let differs =
                |(key, value): &(&String, &Value)| other.and_then(|o| o.get(key)) != Some(value);
            let column = |(key, value)| format!("{key}: {}", describe(value, None));
            Vec::from_iter(columns.iter().filter(differs).map(column)).join(", ")
        }
        _ => value.to_string(),
    }
}

pub(super) fn toolchain(
    old: &BTreeMap<String, Value>,
    new: &BTreeMap<String, Value>,
) -> Vec<Change> {
    let order = |change: &Change| {
        let (old_series, old) = channel(change.old.as_deref()?)?;
        let (new_series, new) = channel(change.new.as_deref()?)?;
        (change.name == "channel" && old_series == new_series).then(|| new.cmp(&old))
    };
    values(old, new).into_iter().map(|change| change.clone().directed(order(&change))).collect()
}

/// Splits `1.95.0` or `nightly-2026-01-31` into a series and numbers that order it.
fn channel(name: &str) -> Option<(&str, Vec<u32>)> {
    let (series, numbers) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let mut numbers: Vec<u32> =
        numbers.split(['.', '-']).map(|number| number.parse().ok()).collect::<Option<_>>()?;
    // `1.95` means the newest `1.95.x`.
    numbers.resize(3, u32::MAX);
    Some((series, numbers))
}

pub(super) fn patches(start: &Manifest, end: &Manifest) -> Vec<PatchChange> {
    // TheRock's manifests hold only the paths, and only of the patches that are applied.
    let applied = |manifest: &Manifest| {
        let paths = manifest.submodules.iter().flat_map(|submodule| &submodule.patches);
        BTreeMap::from_iter(paths.map(|path| (path.clone(), "")))
    };
    let changes = super::both(&start.patches, &end.patches, texts)
        .unwrap_or_else(|| texts(&applied(start), &applied(end)));
    changes
        .into_iter()
        .map(|Change { name, status, .. }| PatchChange { path: name, status })
        .collect()
}
