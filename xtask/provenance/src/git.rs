//! A git repository, read through the `git` command.
//!
//! Text from users or from a repository reaches git only after `--end-of-options`, on standard
//! input or in the environment. Everything else is a constant or an [`ObjectId`].

use crate::{Error, Result, text, tool};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The full hexadecimal name of a commit, tree or blob.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct ObjectId(String);

impl ObjectId {
    /// All of its digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The digits that reports and tags show.
    pub fn short(&self) -> &str {
        &self.0[..12]
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        text.trim().to_owned().try_into()
    }
}

impl TryFrom<String> for ObjectId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        if matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err(Error::input(format!("{text:?}"), "not a git SHA of 40 or 64 hexadecimal digits"))
        }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One line of `git ls-tree`.
pub(crate) struct Entry {
    pub(crate) kind: EntryKind,
    pub(crate) id: ObjectId,
    pub(crate) path: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryKind {
    File,
    Symlink,
    Folder,
    Gitlink,
}

/// A repository: bare or not, whole, shallow or partial.
#[derive(Clone, Debug)]
pub struct Repository {
    /// The top of the working tree, or else the git folder.
    root: PathBuf,
    /// The `GIT_ALLOW_PROTOCOL` under which git may fetch; unset, the user's own rules.
    protocols: Option<&'static str>,
    /// Overrides the working tree that the repository names.
    work_tree: Option<&'static str>,
}

impl Repository {
    /// Opens the repository that holds `folder`.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let inner = Self::at(folder);
        let root = inner
            .text(&["rev-parse", "--show-toplevel"])
            .or_else(|_| inner.text(&["rev-parse", "--absolute-git-dir"]));
        Ok(Self::at(root.map_err(Error::at(folder))?))
    }

    /// Keeps a partial clone from fetching the objects that it lacks.
    pub fn offline(self) -> Self {
        self.with_protocols("")
    }

    /// The top of the working tree, or the git folder of a bare repository.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The commit that a revision names.
    pub fn commit(&self, revision: &str) -> Result<ObjectId> {
        let verify = |name: &str| self.text(&["rev-parse", "--verify", "--end-of-options", name]);
        // In two steps, since a suffix would become part of the pattern in `:/text`.
        match verify(revision).and_then(|id| verify(&format!("{id}^{{commit}}"))) {
            Ok(id) if !id.starts_with('^') => ObjectId::parse(&id),
            _ => Err(Error::UnknownRevision {
                revision: revision.into(),
                repository: self.root.display().to_string(),
                shallow: self.is_shallow(),
            }),
        }
    }

    /// Where `end` left the branch `base`, which may exist only as `origin/<base>`.
    pub fn merge_base(&self, base: &str, end: &str) -> Result<ObjectId> {
        let tip = self
            .commit(base)
            .or_else(|error| self.commit(&format!("refs/remotes/origin/{base}")).or(Err(error)))?;
        match self.text(&["merge-base", tip.as_str(), self.commit(end)?.as_str()]) {
            Ok(id) => ObjectId::parse(&id),
            Err(_) => Err(Error::NoMergeBase {
                base: base.into(),
                end: end.into(),
                shallow: self.is_shallow(),
            }),
        }
    }

    /// The paths that differ between two commits. A renamed file has both its names listed.
    pub fn changed_paths(&self, start: &ObjectId, end: &ObjectId) -> Result<Vec<String>> {
        let paths =
            self.text(&["diff-tree", "-r", "-z", "--name-only", start.as_str(), end.as_str()])?;
        Ok(paths.split_terminator('\0').map(String::from).collect())
    }

    /// The branch that is checked out, if any.
    pub fn branch(&self) -> Option<String> {
        self.text(&["branch", "--show-current"]).ok().filter(|name| !name.is_empty())
    }

    /// When a commit was made: in seconds since 1970, and as RFC 3339 text.
    pub fn commit_time(&self, commit: &ObjectId) -> Result<(u64, String)> {
        let args = ["rev-list", "-1", "--no-commit-header", "--format=%ct %cI", commit.as_str()];
        let line = self.text(&args)?;
        line.split_once(' ')
            .and_then(|(seconds, date)| Some((seconds.parse().ok()?, date.into())))
            .ok_or_else(|| Error::input(commit, "the commit has no date"))
    }

    /// The URL of the remote `origin`, credentials and all.
    pub fn origin(&self) -> Option<String> {
        self.text(&["config", "--get", "remote.origin.url"]).ok()
    }

    pub(crate) fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), protocols: None, work_tree: None }
    }

    /// A submodule's git folder, in which git would refuse to run once its checkout is deleted.
    pub(crate) fn at_module(folder: PathBuf) -> Self {
        Self { work_tree: Some("."), ..Self::at(folder) }
    }

    pub(crate) fn with_protocols(self, protocols: &'static str) -> Self {
        Self { protocols: Some(protocols), ..self }
    }

    pub(crate) fn is_shallow(&self) -> bool {
        self.text(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    pub(crate) fn has(&self, commit: &ObjectId) -> bool {
        self.text(&["cat-file", "-t", commit.as_str()]).is_ok_and(|kind| kind == "commit")
    }

    /// Runs `git ls-tree` from the top of the tree.
    pub(crate) fn tree(&self, args: &[&str]) -> Result<Vec<Entry>> {
        let listing = self.text(&[&["ls-tree", "-z", "--full-tree"], args].concat())?;
        let entry = |line: &str| {
            let (fields, path) = line.split_once('\t')?;
            let kind = match fields.split_once(' ')?.0 {
                "040000" => EntryKind::Folder,
                "120000" => EntryKind::Symlink,
                "160000" => EntryKind::Gitlink,
                _ => EntryKind::File,
            };
            let id = ObjectId(fields.rsplit_once(' ')?.1.into());
            Some(Entry { kind, id, path: path.into() })
        };
        Ok(listing.split('\0').filter_map(entry).collect())
    }

    /// The contents of tracked files, by path. Starting git costs more than reading them does.
    pub(crate) fn read(&self, files: &[&Entry]) -> Result<BTreeMap<String, Vec<u8>>> {
        let ids: String = files.iter().map(|file| format!("{}\n", file.id)).collect();
        let answers = self.pipe(&["cat-file", "--batch-check=%(objectsize)"], &ids)?;
        let mut sizes = Vec::new();
        for (file, answer) in files.iter().zip(answers.lines()) {
            let absent = |_| Error::input(&file.path, "the clone lacks this file's contents");
            let size: usize = answer.parse().map_err(absent)?;
            text::check_size(&file.path, size as u64)?;
            sizes.push(size);
        }
        // With an empty format, each file has a newline before it and another after it.
        let batch = self.run(&["cat-file", "--batch="], &ids)?;
        let mut start = 1;
        let cut = |(file, size): (&&Entry, usize)| {
            let bytes = batch.get(start..start + size);
            start += size + 2;
            let bytes = bytes.ok_or_else(|| Error::input(&file.path, "git cut it short"))?;
            Ok((file.path.clone(), bytes.into()))
        };
        files.iter().zip(sizes).map(cut).collect()
    }

    /// What a git command prints, less its last newline.
    pub(crate) fn text(&self, args: &[&str]) -> Result<String> {
        self.pipe(args, "")
    }

    /// Like [`Self::text`], with standard input.
    pub(crate) fn pipe(&self, args: &[&str], input: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args, input)?).trim_end_matches('\n').into())
    }

    fn run(&self, args: &[&str], input: &str) -> Result<Vec<u8>> {
        tool::run(&format!("git {}", args[0]), self.command().args(args), input.as_bytes())
    }

    pub(crate) fn command(&self) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.root).arg("--no-replace-objects");
        git.env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C");
        // Hooks set these, and they would override `-C`.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"] {
            git.env_remove(variable);
        }
        git.envs(self.protocols.map(|protocols| ("GIT_ALLOW_PROTOCOL", protocols)));
        git.envs(self.work_tree.map(|folder| ("GIT_WORK_TREE", folder)));
        git
    }
}
