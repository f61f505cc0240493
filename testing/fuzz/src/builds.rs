//! Manifests, their diffs, Dockerfiles and the table of images.

#[path = "../../../xtask/provenance/src/manifest/dockerfile.rs"]
mod dockerfile;

use crate::{Folder, ROOT, Target, fixture};
use anyhow::{Result, ensure};
use provenance::{Diff, Format, Gate, History, Manifest};
use release::images::{Selection, TABLE, Table};
use std::fs;

const MANIFEST: &str = "xtask/tests/commands/manifest-v1.json";
const DIFF: &str = "xtask/tests/commands/diff-v1.json";

pub(crate) const TARGETS: &[Target] = &[
    Target { name: "manifest", seeds: || vec![fixture(MANIFEST)], run: manifest },
    Target { name: "diff", seeds: || vec![fixture(DIFF)], run: diff },
    Target { name: "dockerfile", seeds: dockerfile_seeds, run: bases },
    Target { name: "images", seeds: || vec![fixture(TABLE)], run: images },
];

fn render(diff: &Diff) {
    Format::ALL.into_iter().for_each(|format| drop(diff.render(format).unwrap()));
}

fn manifest(input: &[u8], folder: &Folder) -> Result<()> {
    let read = |bytes: &[u8]| Manifest::read(&folder.write("manifest.json", bytes));
    let new = read(input)?;
    let (old, again) = (read(&fixture(MANIFEST)).unwrap(), read(new.to_json().as_bytes()).unwrap());
    assert_eq!((&again.submodules, &again.kernels), (&new.submodules, &new.kernels));
    for [start, end] in [[&old, &new], [&new, &old]] {
        render(&Diff::between(start, end, &History::new(), &Gate::default()));
    }
    Ok(())
}

fn diff(input: &[u8], folder: &Folder) -> Result<()> {
    render(&Diff::read(&folder.write("diff.json", input))?);
    Ok(())
}

fn dockerfiles() -> impl Iterator<Item = String> {
    let entries = fs::read_dir(format!("{ROOT}/dockerfiles")).unwrap();
    let paths =
        entries.map(|entry| format!("dockerfiles/{}", entry.unwrap().file_name().display()));
    paths.filter(|path| dockerfile::is_dockerfile(path))
}

fn dockerfile_seeds() -> Vec<Vec<u8>> {
    let with_base =
        |path: String| [b"ARG BASE=os TAG=1\nFROM $BASE:${TAG}\n".into(), fixture(&path)];
    dockerfiles().map(|path| with_base(path).concat()).collect()
}

fn bases(input: &[u8], _: &Folder) -> Result<()> {
    ensure!(!dockerfile::bases(&String::from_utf8_lossy(input)).is_empty());
    Ok(())
}

fn images(input: &[u8], folder: &Folder) -> Result<()> {
    dockerfiles().for_each(|path| drop(folder.write(&path, "")));
    folder.write(TABLE, input);
    Table::read(folder.path())?.select(&Selection::default())?;
    Ok(())
}
