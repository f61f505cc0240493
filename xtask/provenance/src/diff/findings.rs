//! The bad news in a diff, and the gate that judges it.

use super::sections::arrow;
use super::{Change, Diff, KernelChange, Status, SubmoduleChange, crates};
use crate::{Commit, Error, Manifest};
use serde::de::value::{Error as NameError, StrDeserializer};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, str::FromStr};

/// A sort of bad news. The order is worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// A submodule moved back.
    Reverted,
    /// A submodule moved to another line of history, and lost commits.
    Diverged,
    /// A kernel uses more stack.
    Spill,
    /// A kernel is gone from a target, or a whole target is.
    Vanished,
    /// A crate or the toolchain went to a lower version.
    Downgrade,
    /// A submodule or a crate comes from another place, or one version of a crate has other contents.
    Source,
    /// Something could not be checked.
    Unknown,
    /// A kernel uses more registers.
    Registers,
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::deserialize(StrDeserializer::<NameError>::new(name))
            .map_err(|error| Error::input("kind of finding", error))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// One piece of bad news.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What sort it is.
    pub kind: Kind,
    /// The submodule, crate, kernel, target or section, as [`Gate::allow`] takes it.
    pub name: String,
    /// What happened.
    pub detail: String,
    /// For [`Kind::Unknown`], what it might really be.
    pub may_be: Vec<Kind>,
    /// What the gate made of it; `None` if the gate does not look at this kind.
    pub verdict: Option<Verdict>,
}

/// What a gate made of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It fails the gate.
    Denied,
    /// It would, but its name is allowed.
    Waived,
}

/// Which findings fail a diff. What cannot be ruled out fails too.
#[derive(Clone, Debug, Default)]
pub struct Gate {
    deny: BTreeSet<Kind>,
    allow: BTreeSet<String>,
}

impl Gate {
    /// A gate that fails on these kinds.
    pub fn deny(kinds: impl IntoIterator<Item = Kind>) -> Self {
        Self { deny: kinds.into_iter().collect(), allow: BTreeSet::new() }
    }

    /// Waives the findings of these names.
    pub fn allow(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allow.extend(names.into_iter().map(Into::into));
        self
    }

    fn verdict(&self, finding: &Finding) -> Option<Verdict> {
        let denied = finding.may_be.iter().chain([&finding.kind]).any(|k| self.deny.contains(k));
        let waived = self.allow.contains(&finding.name);
        denied.then_some(if waived { Verdict::Waived } else { Verdict::Denied })
    }
}

impl Finding {
    fn new(kind: Kind, name: &str, detail: String) -> Self {
        Self { kind, name: name.into(), detail, may_be: Vec::new(), verdict: None }
    }

    fn unknown(may_be: &[Kind], name: &str, detail: String) -> Self {
        Self { may_be: may_be.into(), ..Self::new(Kind::Unknown, name, detail) }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}: {}", self.kind, self.name.escape_debug(), self.detail)
    }
}

pub(super) fn collect(diff: &Diff, start: &Manifest, end: &Manifest, gate: &Gate) -> Vec<Finding> {
    let mut findings = Vec::from_iter(diff.submodules.iter().flat_map(submodule));
    findings.extend(locked_crates(diff, start, end));
    findings.extend(diff.toolchain.iter().flatten().filter_map(toolchain));
    findings.extend(kernels(diff.kernels.as_deref().unwrap_or_default(), end));

    let sections: [(_, _, &[_]); _] = [
        ("crates", [start.crates.is_some(), end.crates.is_some()], &[Kind::Downgrade]),
        ("toolchain", [start.toolchain.is_some(), end.toolchain.is_some()], &[Kind::Downgrade]),
        (
            "kernels",
            [start.kernels.is_some(), end.kernels.is_some()],
            &[Kind::Spill, Kind::Vanished, Kind::Registers],
        ),
    ];
    for (name, recorded, may_be) in sections {
        let detail = match recorded {
            [true, true] => continue,
            [false, true] => "not recorded at the start",
            [true, false] => "not recorded at the end",
            [false, false] => "not recorded in either manifest",
        };
        // The report lists what was not compared anyway; it is news only to a gate that needs it.
        let finding = Finding::unknown(may_be, name, detail.into());
        findings.extend(gate.verdict(&finding).map(|_| finding));
    }

    for finding in &mut findings {
        finding.verdict = gate.verdict(finding);
    }
    findings.sort_by_key(|finding| (finding.verdict != Some(Verdict::Denied), finding.kind));
    findings
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn submodule(change: &SubmoduleChange) -> Vec<Finding> {
    let commits = |list: &Option<Vec<Commit>>| count(list.as_ref().map_or(0, Vec::len), "commit");
    let SubmoduleChange { name, gained, lost, reason, .. } = change;
    let moved = match change.status {
        Status::Reverted => {
            Some(Finding::new(Kind::Reverted, name, format!("moved back by {}", commits(lost))))
        }
        Status::Diverged => {
            let detail = format!("lost {} and gained {}", commits(lost), commits(gained));
            Some(Finding::new(Kind::Diverged, name, detail))
        }
        _ => {
            reason.clone().map(|why| Finding::unknown(&[Kind::Reverted, Kind::Diverged], name, why))
        }
    };
    let url = change.metadata.iter().find(|setting| setting.field == "url");
    let url = url.map(|url| arrow(url.old.as_deref(), url.new.as_deref()));
    moved.into_iter().chain(url.map(|detail| Finding::new(Kind::Source, name, detail))).collect()
}

fn locked_crates(diff: &Diff, start: &Manifest, end: &Manifest) -> Vec<Finding> {
    let (Some(old), Some(new)) = (&start.crates, &end.crates) else { return Vec::new() };
    if new.is_empty() && !old.is_empty() {
        let detail = "no crate is locked any more".into();
        return vec![Finding::unknown(&[Kind::Downgrade, Kind::Source], "crates", detail)];
    }
    let finding = |kind, change: &Change| Finding::new(kind, &change.name, change.arrow());
    let downgrades = diff.crates.iter().flatten().filter(|each| each.status == Status::Downgraded);
    let downgrades = downgrades.map(|change| finding(Kind::Downgrade, change));
    let sources = crates::new_sources(old, new);
    downgrades.chain(sources.iter().map(|change| finding(Kind::Source, change))).collect()
}

fn toolchain(change: &Change) -> Option<Finding> {
    match change.status {
        Status::Downgraded => Some(Finding::new(Kind::Downgrade, "toolchain", change.arrow())),
        Status::Changed if change.name == "channel" => {
            let detail = format!("{}: these channels have no order", change.arrow());
            Some(Finding::unknown(&[Kind::Downgrade], "toolchain", detail))
        }
        Status::Removed if change.name == "channel" => {
            let detail = format!("{}: any toolchain may now be used", change.arrow());
            Some(Finding::unknown(&[Kind::Downgrade], "toolchain", detail))
        }
        _ => None,
    }
}

/// One finding per kernel, however many targets it concerns, and one per target that is affected
/// as a whole.
fn kernels(changes: &[KernelChange], end: &Manifest) -> Vec<Finding> {
    let built = BTreeSet::from_iter(end.kernels.iter().flatten().map(|kernel| &kernel.target));
    let mut by_kernel = BTreeMap::<(Kind, &str), Vec<String>>::new();
    let mut by_target = BTreeMap::<(Kind, &str), usize>::new();
    for change @ KernelChange { name, target, .. } in changes {
        let mut note = |kind, detail| by_kernel.entry((kind, name)).or_default().push(detail);
        if let Some((old, new)) = change.stack().filter(|_| change.gained_stack) {
            note(Kind::Spill, format!("stack {old} → {new} bytes on {target}"));
        }
        if let Some((old, new)) = change.registers().filter(|_| change.gained_registers) {
            note(Kind::Registers, format!("{old} → {new} on {target}"));
        }
        if !built.contains(target) {
            *by_target.entry((Kind::Vanished, target)).or_default() += 1;
        } else if change.new.is_none() {
            note(Kind::Vanished, format!("gone from {target}"));
        } else if change.may_have_gained_stack() {
            *by_target.entry((Kind::Unknown, target)).or_default() += 1;
        }
    }
    let by_target = by_target.into_iter().map(|((kind, target), kernels)| match kind {
        Kind::Vanished => Finding::new(kind, target, format!("{} gone", count(kernels, "kernel"))),
        _ => {
            let detail = format!("no stack or registers for {}", count(kernels, "changed kernel"));
            Finding::unknown(&[Kind::Spill, Kind::Registers], target, detail)
        }
    });
    let by_kernel = (by_kernel.into_iter())
        .map(|((kind, name), details)| Finding::new(kind, name, details.join(", ")));
    by_target.chain(by_kernel).collect()
}
