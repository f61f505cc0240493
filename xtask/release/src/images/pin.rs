//! Pinning bases to the digests that their tags have today.

use super::runner::Runner;
use super::{Table, reference};
use crate::{Error, Result};
use std::collections::BTreeSet;
use std::process::Command;

/// The table with every base pinned.
#[derive(Debug)]
#[non_exhaustive]
pub struct PinnedTable {
    /// The table's new text, with its comments and layout kept.
    pub text: String,
    /// The old and the new reference of each base that was stale or not pinned.
    pub moved: Vec<(String, String)>,
}

/// Asks each base's registry, through skopeo, what its tag points at.
pub fn pin(table: &Table) -> Result<PinnedTable> {
    let runner = Runner::new(false)?;
    let mut pinned = PinnedTable { text: table.text.clone(), moved: Vec::new() };
    for old in BTreeSet::from_iter(table.rows.iter().filter_map(|row| row.base.as_deref())) {
        let tag = old.split('@').next().unwrap_or(old);
        let mut skopeo = Command::new("skopeo");
        skopeo.args(["inspect", "--no-tags", "--format={{.Digest}}"]);
        skopeo.args(reference::is_loopback(tag).then_some("--tls-verify=false"));
        let new = format!("{tag}@{}", runner.read(skopeo.arg(format!("docker://{tag}")))?);
        reference::check("skopeo's answer", &new)?;
        if new != old {
            let text = ['"', '\''].iter().fold(pinned.text.clone(), |text, quote| {
                text.replace(&format!("{quote}{old}{quote}"), &format!("{quote}{new}{quote}"))
            });
            if text == pinned.text {
                return Err(Error::at(&table.path)(format!("write `{old}` as a plain string")));
            }
            pinned.text = text;
            pinned.moved.push((old.into(), new));
        }
    }
    Ok(pinned)
}
