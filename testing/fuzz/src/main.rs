//! Fuzzes the parser that `FUZZ_TARGET` names; `docs/ci.md` has the command.
//!
//! Built without cargo-fuzz, it gives that parser the files in its arguments.

#![cfg_attr(fuzzing, no_main)]

mod arrays;
mod builds;
#[path = "../../../crates/dnn-host/src/bin/dnn-host/convert.rs"]
mod convert;
mod graphs;
mod kernels;
mod tuning;

use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

struct Target {
    name: &'static str,
    /// Inputs that it accepts.
    #[cfg_attr(not(any(fuzzing, test)), expect(dead_code, reason = "a replay needs none"))]
    seeds: fn() -> Vec<Vec<u8>>,
    /// Reads an input, and does what a user would next. An error is a refusal; a panic is a fault.
    run: fn(&[u8], &Folder) -> Result<()>,
}

const TARGETS: [&[Target]; 5] =
    [arrays::TARGETS, builds::TARGETS, graphs::TARGETS, kernels::TARGETS, tuning::TARGETS];

static CHOSEN: LazyLock<&Target> = LazyLock::new(|| {
    let (name, all) = (std::env::var("FUZZ_TARGET").unwrap_or_default(), TARGETS.into_iter());
    all.clone().flatten().find(|target| target.name == name).unwrap_or_else(|| {
        let names = Vec::from_iter(all.flatten().map(|target| target.name));
        eprintln!("error: set FUZZ_TARGET to one of {}", names.join(", "));
        std::process::exit(2)
    })
});

impl Target {
    fn read(&self, input: &[u8]) -> Result<()> {
        (self.run)(input, &Folder(tempfile::tempdir().unwrap()))
    }
}

/// The files of one run.
struct Folder(tempfile::TempDir);

impl Folder {
    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// A command's arguments, where `@` stands for this folder.
    fn arguments(&self, line: &str) -> Vec<String> {
        line.split(' ').map(|word| word.replace('@', self.path().to_str().unwrap())).collect()
    }
}

/// A file of the repository.
fn fixture(path: &str) -> Vec<u8> {
    fs::read(Path::new(ROOT).join(path)).expect(path)
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(
    init: {
        // The first folder in libFuzzer's arguments is its corpus.
        let corpus = std::env::args().skip(1).map(PathBuf::from).find(|path| path.is_dir());
        for (index, seed) in (CHOSEN.seeds)().into_iter().enumerate() {
            corpus.iter().for_each(|to| fs::write(to.join(format!("seed-{index}")), &seed).unwrap());
        }
    },
    |input: &[u8]| drop(CHOSEN.read(input).map_err(|refusal| format!("{refusal:#}")))
);

#[cfg(not(fuzzing))]
fn main() -> Result<()> {
    std::env::args_os().skip(1).try_for_each(|path| CHOSEN.read(&fs::read(path)?))
}

/// A target that refuses its seeds would fuzz little but its first check.
#[test]
fn every_seed_is_accepted() {
    for target in TARGETS.into_iter().flatten() {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty(), "{}", target.name);
        seeds.iter().for_each(|seed| target.read(seed).expect(target.name));
    }
}
