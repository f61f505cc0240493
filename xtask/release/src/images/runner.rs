//! Running an engine's commands, or in a dry run only showing them.

use crate::{Error, Result};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};
use tempfile::TempDir;

pub(super) struct Runner {
    dry_run: bool,
    scratch: TempDir,
}

impl Runner {
    pub(super) fn new(dry_run: bool) -> Result<Self> {
        let scratch = TempDir::with_prefix("ironstone-images-");
        Ok(Self { dry_run, scratch: scratch.map_err(Error::at(&std::env::temp_dir()))? })
    }

    /// A path that lasts as long as the runner.
    pub(super) fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Runs a command, with all its output among the diagnostics.
    pub(super) fn run(&self, command: &mut Command) -> Result<()> {
        self.read(command.stdout(io::stderr())).map(drop)
    }

    /// Runs a command for what it prints.
    pub(super) fn read(&self, command: &mut Command) -> Result<String> {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let line = Vec::from_iter(words.map(quoted)).join(" ");
        if self.dry_run {
            // A reader that has had enough is no fault.
            let _ = io::Write::write_all(&mut io::stdout(), format!("{line}\n").as_bytes());
            return Ok("OUTPUT".into());
        }
        eprintln!("+ {line}");
        let failed = |reason| Error::Command { command: line.clone(), reason };
        let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output();
        match output.map_err(|error| failed(error.to_string()))? {
            output if output.status.success() => {
                Ok(String::from_utf8_lossy(&output.stdout).trim().into())
            }
            output => Err(failed(output.status.to_string())),
        }
    }

    /// The digest that a command wrote to a file, somewhere in which `find` finds it.
    pub(super) fn digest(&self, file: &Path, find: fn(String) -> Option<String>) -> Result<String> {
        if self.dry_run {
            return Ok("sha256:DIGEST".into());
        }
        let digest = find(fs::read_to_string(file).map_err(Error::at(file))?);
        (digest.filter(|digest| digest.starts_with("sha256:")))
            .ok_or_else(|| Error::at(file)("the engine wrote no digest"))
    }
}

/// A word as a POSIX shell would need it.
fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:=@,+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
