//! Damaged files are read or refused, and never cause a panic.

use crate::fixture::Repo;
use fastrand::Rng;
use provenance::{Diff, Format, Gate, History, Manifest, Repository};
use release::images::{Selection, TABLE, Table};

fn mutant(text: &str, rng: &mut Rng) -> Vec<u8> {
    const SYNTAX: &[u8] = b"\"'{}[]=:,.$\\/@-019 \n\xC3";
    let mut bytes = text.as_bytes().to_vec();
    let (at, byte) = (rng.usize(..bytes.len()), SYNTAX[rng.usize(..SYNTAX.len())]);
    match rng.u8(..8) {
        0 => bytes.truncate(at),
        1 | 2 => drop(bytes.remove(at)),
        3 | 4 => bytes.insert(at, byte),
        _ => bytes[at] = byte,
    }
    bytes
}

/// Gives `accepts` seeded mutants of `text`, of which some must pass and some fail.
#[track_caller]
fn mutate(text: &str, rounds: usize, mut accepts: impl FnMut(&[u8]) -> bool) {
    let mut rng = Rng::with_seed(1);
    let accepted = (0..rounds).filter(|_| accepts(&mutant(text, &mut rng))).count();
    assert!(0 < accepted && accepted < rounds, "{accepted} of {rounds} were accepted");
}

#[test]
fn manifests_and_diffs() {
    let repo = Repo::new();
    let (text, path) = (include_str!("manifest-v1.json"), &repo.path("file.json"));
    let compare = |old: &_, new: &_| Diff::between(old, new, &History::new(), &Gate::default());
    let renders = |diff: Diff| Format::ALL.map(|format| diff.render(format).unwrap());
    repo.write("file.json", text);
    let clean = &Manifest::read(path).unwrap();
    mutate(text, 300, |bytes| {
        repo.write("file.json", bytes);
        Manifest::read(path).map(|mutant| renders(compare(clean, &mutant))).is_ok()
    });
    mutate(include_str!("diff-v1.json"), 300, |bytes| {
        repo.write("file.json", bytes);
        Diff::read(path).map(renders).is_ok()
    });
}

#[test]
fn tracked_files() {
    const DOCKERFILE: &str = "ARG OS=é TAG=1\nFROM --platform=x \\\n ${OS}:$TAG AS a\nFROM a\n";
    let (repo, mut rng) = (Repo::new(), Rng::with_seed(2));
    let repository = Repository::open(repo.dir()).unwrap();
    for (file, text) in [
        (".gitmodules", "[submodule \"a\"]\n\tpath = a\n\turl = ../a\n"),
        ("Cargo.lock", "[[package]]\nname = \"a\"\nversion = \"1.0.0\"\n"),
    ] {
        mutate(text, 40, |bytes| {
            repo.write(file, bytes);
            // No Dockerfile is refused, so its mutants ride along.
            repo.write("Dockerfile", mutant(DOCKERFILE, &mut rng));
            repo.git(&["add", "."]);
            repo.git(&["commit", "--quiet", "--allow-empty", "--message=Mutant"]);
            Manifest::generate(&repository, "HEAD").is_ok()
        });
        repo.git(&["rm", "--quiet", file]);
    }
}

#[test]
fn the_table_of_images() {
    let repo = Repo::with_images();
    mutate(&repo.read(TABLE), 300, |bytes| {
        repo.write(TABLE, bytes);
        Table::read(&repo.path("")).and_then(|table| table.select(&Selection::default())).is_ok()
    });
}
