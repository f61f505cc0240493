//! Damaged files are read or refused, and never cause a panic.

use crate::fixture::Repo;
use mutants::TEXT;
use provenance::{Diff, Format, Gate, History, Manifest, Repository};
use release::images::{Selection, TABLE, Table};

#[test]
fn manifests_and_diffs() {
    let repo = Repo::new();
    let (text, path) = (include_str!("manifest-v1.json"), &repo.path("file.json"));
    let compare = |old: &_, new: &_| Diff::between(old, new, &History::new(), &Gate::default());
    let renders = |diff: Diff| Format::ALL.map(|format| diff.render(format).unwrap());
    repo.write("file.json", text);
    let clean = &Manifest::read(path).unwrap();
    mutants::check(text, TEXT, 300, |bytes| {
        repo.write("file.json", bytes);
        Manifest::read(path).map(|mutant| renders(compare(clean, &mutant))).is_ok()
    });
    mutants::check(include_str!("diff-v1.json"), TEXT, 300, |bytes| {
        repo.write("file.json", bytes);
        Diff::read(path).map(renders).is_ok()
    });
}

#[test]
fn tracked_files() {
    const DOCKERFILE: &str = "ARG OS=é TAG=1\nFROM --platform=x \\\n ${OS}:$TAG AS a\nFROM a\n";
    let (repo, mut dockerfiles) = (Repo::new(), mutants::of(DOCKERFILE.as_bytes(), TEXT));
    let repository = Repository::open(repo.dir()).unwrap();
    for (file, text) in [
        (".gitmodules", "[submodule \"a\"]\n\tpath = a\n\turl = ../a\n"),
        ("Cargo.lock", "[[package]]\nname = \"a\"\nversion = \"1.0.0\"\n"),
    ] {
        mutants::check(text, TEXT, 40, |bytes| {
            repo.write(file, bytes);
            // No Dockerfile is refused, so its mutants ride along.
            repo.write("Dockerfile", dockerfiles.next().unwrap());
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
    mutants::check(repo.read(TABLE), TEXT, 300, |bytes| {
        repo.write(TABLE, bytes);
        Table::read(&repo.path("")).and_then(|table| table.select(&Selection::default())).is_ok()
    });
}
