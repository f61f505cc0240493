//! The commits on either side of two pins.

use super::{Component, components};
use crate::{Error, ObjectId, Repository, Result};
use serde::{Deserialize, Serialize};

/// A commit of a submodule.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Commit {
    /// Its name.
    pub sha: ObjectId,
    /// The day that it was committed.
    pub date: String,
    /// Who wrote it.
    pub author: String,
    /// The first line of its message.
    pub subject: String,
    /// The upstream pull request that the subject names.
    pub pull_request: Option<u32>,
    /// In a superrepo, the components that it touches.
    pub components: Vec<String>,
}

/// What moving a pin does. Commits are newest first.
#[derive(Default)]
pub(crate) struct Range {
    pub(crate) gained: Vec<Commit>,
    pub(crate) lost: Vec<Commit>,
    pub(crate) components: Vec<Component>,
}

pub(super) fn range(repository: &Repository, old: &ObjectId, new: &ObjectId) -> Result<Range> {
    // No field can hold a NUL or a newline.
    let log = repository.text(&[
        "rev-list",
        "--left-right",
        "--date-order",
        "--no-commit-header",
        "--encoding=UTF-8",
        "--format=%m%x00%H%x00%p%x00%cs%x00%an%x00%s",
        &format!("{old}...{new}"),
        "--",
    ])?;
    let mut range = Range::default();
    let mut reaches_a_root = false;
    for line in log.split_terminator('\n') {
        let [side, sha, parents, date, author, subject] = Vec::from_iter(line.split('\0'))[..]
        else {
            return Err(Error::input("git rev-list", format!("unexpected line {line:?}")));
        };
        reaches_a_root |= parents.is_empty();
        (if side == "<" { &mut range.lost } else { &mut range.gained }).push(Commit {
            sha: ObjectId::parse(sha)?,
            date: date.into(),
            author: author.into(),
            subject: subject.into(),
            pull_request: pull_request(subject),
            components: Vec::new(),
        });
    }
    // Where a shallow clone is cut, commits look parentless and a plain bump looks diverged.
    if reaches_a_root && repository.is_shallow() {
        return Err(Error::input("shallow clone", "it lacks the commits between the pins"));
    }
    // The commits are still worth having from a clone that lacks their trees.
    range.components = components::attribute(repository, old, new, &mut range).unwrap_or_default();
    Ok(range)
}

/// The number that GitHub puts in the subject of a merged or squashed pull request.
fn pull_request(subject: &str) -> Option<u32> {
    let number = match subject.strip_prefix("Merge pull request #") {
        Some(rest) => rest.split(' ').next()?,
        None => subject.strip_suffix(')')?.rsplit_once("(#")?.1,
    };
    number.parse().ok()
}
