//! A temporary folder to run the command in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_autotune");

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every file of a subfolder.
    pub(crate) fn contents(&self, name: &str) -> BTreeMap<PathBuf, String> {
        let files = fs::read_dir(self.path(name)).unwrap().map(Result::unwrap);
        files
            .map(|file| (file.file_name().into(), fs::read_to_string(file.path()).unwrap()))
            .collect()
    }

    pub(crate) fn output(&self, mut command: Command, arguments: &str) -> Output {
        command.current_dir(self.0.path()).args(arguments.split_whitespace()).output().unwrap()
    }

    /// What a command that must succeed prints, on both streams.
    #[track_caller]
    pub(crate) fn succeeds(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.output(Command::new(PROGRAM), arguments);
        let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert!(status.success(), "{arguments}: {printed}");
        printed
    }

    #[track_caller]
    pub(crate) fn refuses(&self, arguments: &str, parts: &[&str]) {
        is_refusal(self.output(Command::new(PROGRAM), arguments), parts);
    }

    /// Runs the command on seeded mutations of `text`, which it finds in the file `name`. Each
    /// gets a `fresh` folder, so that none is refused for what an earlier run wrote.
    pub(crate) fn survives_mutations(
        fresh: impl Fn() -> Self,
        name: &str,
        text: &str,
        arguments: &str,
    ) {
        let refused = mutants::check(text, mutants::TEXT, 40, |bytes| {
            let output = fresh().write(name, bytes).output(Command::new(PROGRAM), arguments);
            assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
            output.status.success()
        });
        assert!(refused > 10, "{refused}");
    }
}

/// Expects a refusal, and no panic, that has each of `parts`.
#[track_caller]
pub(crate) fn is_refusal(Output { status, stderr, .. }: Output, parts: &[&str]) {
    let stderr = String::from_utf8_lossy(&stderr);
    assert!(matches!(status.code(), Some(1 | 2)), "{status}: {stderr}");
    has_all(&stderr, parts);
}

#[track_caller]
pub(crate) fn has_all(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

pub(crate) fn fixture(name: &str) -> String {
    fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/autotune/fixtures").join(name),
    )
    .unwrap()
}
