//! The difference between two manifests, and what in it deserves a reviewer's attention.

mod crates;
mod findings;
mod kernels;
mod sections;
mod submodules;

pub use findings::{Finding, Gate, Kind, Verdict};
pub use kernels::KernelChange;
pub use sections::{Change, PatchChange};
pub use submodules::{FieldChange, SubmoduleChange};

use crate::{FORMAT_VERSION, History, Manifest, ObjectId, Result, text};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

/// What changed between two manifests.
///
/// `submodules` lists them all; the other sections list only what differs, and are `None` unless
/// both manifests record them.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// [`FORMAT_VERSION`].
    pub format_version: u32,
    /// The first manifest's commit.
    pub start: Option<ObjectId>,
    /// The second manifest's commit.
    pub end: Option<ObjectId>,
    /// What needs attention, worst first.
    pub findings: Vec<Finding>,
    /// Every submodule, worst first.
    pub submodules: Vec<SubmoduleChange>,
    /// Patches.
    pub patches: Vec<PatchChange>,
    /// Locked crates.
    pub crates: Option<Vec<Change>>,
    /// The Rust toolchain.
    pub toolchain: Option<Vec<Change>>,
    /// GPU targets.
    pub gpu_targets: Option<Vec<Change>>,
    /// Image bases.
    pub image_bases: Option<Vec<Change>>,
    /// Tuned tables.
    pub tuned_configs: Option<Vec<Change>>,
    /// Build flags.
    pub flags: Option<Vec<Change>>,
    /// The packages' version.
    pub package_version: Option<Vec<Change>>,
    /// Kernels, worst first.
    pub kernels: Option<Vec<KernelChange>>,
}

/// What became of one thing. The order is worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The new pin is an ancestor of the old one.
    Reverted,
    /// Each pin has commits that the other lacks.
    Diverged,
    /// The pin moved, and the history that would say how is not to be had.
    Unknown,
    /// The version went down.
    Downgraded,
    /// Only the start has it.
    Removed,
    /// Only the end has it.
    Added,
    /// It differs. For a submodule: the pin moved forward, or its patches or metadata differ.
    Changed,
    /// The version went up.
    Upgraded,
    /// It is the same.
    Unchanged,
}

impl Status {
    pub(crate) fn of<T: PartialEq>(old: Option<T>, new: Option<T>) -> Self {
        match (old, new) {
            (None, Some(_)) => Self::Added,
            (Some(_), None) => Self::Removed,
            (old, new) if old == new => Self::Unchanged,
            _ => Self::Changed,
        }
    }
}

impl Diff {
    /// Compares two manifests, and judges the findings by `gate`.
    pub fn between(start: &Manifest, end: &Manifest, history: &History, gate: &Gate) -> Self {
        let patches = sections::patches(start, end);
        let mut diff = Self {
            format_version: FORMAT_VERSION,
            start: start.commit.clone(),
            end: end.commit.clone(),
            findings: Vec::new(),
            submodules: submodules::compare(start, end, &patches, history),
            patches,
            crates: both(&start.crates, &end.crates, |old, new| crates::compare(old, new)),
            toolchain: both(&start.toolchain, &end.toolchain, sections::toolchain),
            gpu_targets: both(&start.gpu_targets, &end.gpu_targets, sections::values),
            image_bases: both(&start.image_bases, &end.image_bases, sections::texts),
            tuned_configs: both(&start.tuned_configs, &end.tuned_configs, sections::texts),
            flags: both(&start.flags, &end.flags, sections::values),
            package_version: both(
                &start.rocm_package_version,
                &end.rocm_package_version,
                |old, new| Vec::from_iter(Change::of("version", Some(old), Some(new))),
            ),
            kernels: both(&start.kernels, &end.kernels, |old, new| kernels::compare(old, new)),
        };
        diff.findings = findings::collect(&diff, start, end, gate);
        diff
    }

    /// Reads a diff that was rendered as JSON.
    pub fn read(path: &Path) -> Result<Self> {
        text::read_versioned_json(path)
    }

    /// The findings that fail the gate.
    pub fn denied(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.verdict == Some(Verdict::Denied))
    }
}

fn both<T, R>(old: &Option<T>, new: &Option<T>, compare: impl Fn(&T, &T) -> R) -> Option<R> {
    Some(compare(old.as_ref()?, new.as_ref()?))
}

/// Matches the items of two sides by key.
pub(crate) fn pair_by_key<T: Copy, K: Ord>(
    old: impl IntoIterator<Item = T>,
    new: impl IntoIterator<Item = T>,
    key: impl Fn(T) -> K,
) -> BTreeMap<K, (Option<T>, Option<T>)> {
    let mut pairs = BTreeMap::from_iter(old.into_iter().map(|old| (key(old), (Some(old), None))));
    for new in new {
        pairs.entry(key(new)).or_insert((None, None)).1 = Some(new);
    }
    pairs
}
