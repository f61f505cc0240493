//! `images`, as far as it needs no real engine.

use crate::fixture::{Outcome, Repo, assert_contains, column};
use release::images::TABLE;
use serde_json::{Value, json};

const UBUNTU: &str = "no_rocm_image_ubuntu24_04";

fn names(repo: &Repo, line: &str) -> Value {
    column(&repo.xtask(&format!("images list --json {line}"), &[]).json(), "name")
}

#[test]
fn every_target_is_in_one_runtime_image() {
    let repo = Repo::with_images();
    let images = repo.xtask("images list --json runtime", &[]).json();
    let lists = column(&column(&images, "family"), "targets");
    let listed =
        lists.as_array().unwrap().iter().flat_map(|list| list.as_str().unwrap().split(','));
    let mut listed = Vec::from_iter(listed);
    let mut all = Vec::from_iter(simt_build::select("all").unwrap().iter().map(|t| &*t.name));
    listed.sort();
    all.sort();
    assert_eq!(listed, all);
    assert_eq!(names(&repo, "runtime --family gfx1101"), json!(["runtime_gfx110x"]));
    assert_eq!(names(&repo, "--family none").as_array().unwrap().len(), 7);
    repo.xtask("images list runtim", &[]).fails_with(&["runtim:", "runtime_hopper"]);
}

#[test]
fn the_build_image_has_the_pinned_toolchain() {
    let setting = format!("args.RUST_VERSION = {:?}", simt_build::RUST_VERSION);
    assert_contains(&Repo::with_images().read(TABLE), &[&setting]);
}

#[test]
fn a_change_rebuilds_an_image_with_its_parent_and_children() {
    let repo = Repo::with_images();
    let after = |file| {
        repo.commit("Edit", &[(file, "edited")]);
        names(&repo, "--changed-since HEAD~ --family hopper")
    };
    assert_eq!(after("docs/a.md"), json!([]));
    assert_eq!(after("crates/prim/src/lib.rs"), json!(["runtime_hopper"]));
    assert_eq!(after("dockerfiles/no_rocm_ubi.Dockerfile"), json!(["no_rocm_image_ubi10"]));
    let suffixes = ["", "_rocgdb", "_ocl_rt", "_media", "_openmpi"];
    let ubuntu = json!(suffixes.map(|suffix| format!("{UBUNTU}{suffix}")));
    assert_eq!(after("dockerfiles/no_rocm_ubuntu.Dockerfile"), ubuntu);
    assert_eq!(after("dockerfiles/no_rocm_ubuntu_child.Dockerfile"), ubuntu);
}

#[test]
fn a_table_saved_on_windows_reads_the_same() {
    let repo = Repo::with_images();
    let clean = repo.xtask("images list", &[]).text();
    repo.write(TABLE, format!("\u{FEFF}{}", repo.read(TABLE).replace('\n', "\r\n")));
    assert_eq!(repo.xtask("images list", &[]).text(), clean);
    repo.write(TABLE, Vec::from_iter(repo.read(TABLE).encode_utf16().flat_map(u16::to_le_bytes)));
    assert_eq!(repo.xtask("images list", &[]).text(), clean);
}

#[test]
fn credentials_are_refused_and_not_repeated() {
    let repo = Repo::with_images();
    let secret = "me:hunter=2@localhost/a";
    for line in ["--registry", "--registry localhost --base"] {
        let outcome =
            repo.xtask(&format!("images publish --dry-run --engine buildah {line}"), &[secret]);
        outcome.fails_with(&["must not hold credentials"]);
        assert!(!(outcome.stdout + &outcome.stderr).contains("hunter"));
    }
}

/// Logs each call, fails on the one that holds `$FAIL`, and gives each build a digest of its own.
const DOCKER: &str = r#"
echo "$*" >> calls
case "$*" in *"$FAIL"*) exit 1 ;; esac
while [ $# -gt 1 ] && [ "$1" != --metadata-file ]; do shift; done
[ $# -lt 2 ] || echo "{\"containerimage.digest\": \"sha256:$(wc -l < calls | tr -d ' ')\"}" > "$2""#;

fn publish_with_buildx(fail: &str, more: &[&str]) -> (Repo, Outcome) {
    let repo = Repo::with_images();
    let mut xtask = repo.xtask_command();
    repo.stand_in(&mut xtask, "docker", DOCKER);
    let line = "images publish --engine buildx --registry localhost/Org --digests digests.json";
    xtask.args(line.split(' ')).arg(format!("{UBUNTU}_media")).args(more).env("FAIL", fail);
    let outcome = Outcome::of(&mut xtask);
    (repo, outcome)
}

#[test]
fn buildx_builds_tests_and_pushes_everything_before_it_tags() {
    let (repo, outcome) = publish_with_buildx("nothing", &["--branch=stage/docker/x"]);
    let child = format!("localhost/org/{UBUNTU}_media");
    assert_contains(&outcome.text(), &[&format!("{child}@sha256:6")]);
    let calls = repo.read("calls");
    let [parent, test, built, _, push, _, .., last] = Vec::from_iter(calls.lines())[..] else {
        panic!("{calls}")
    };
    assert_contains(parent, &["--platform=linux/amd64,linux/arm64", "image.revision="]);
    assert_contains(test, &["type=cacheonly"]);
    assert_contains(built, &[&format!("/{UBUNTU}@sha256:1 "), "BASE=just-built"]);
    assert_contains(push, &["push-by-digest=true"]);
    assert_contains(last, &[&format!("--tag={child}:stage-x {child}@sha256:6")]);

    for step in ["type=cacheonly", "_media,push=true"] {
        let (repo, outcome) = publish_with_buildx(step, &[]);
        outcome.fails_with(&["no tag moved"]);
        assert!(!repo.read("calls").contains("imagetools") && !repo.path("digests.json").exists());
    }
}

#[test]
fn a_dry_run_prints_commands_and_runs_none() {
    let (repo, outcome) = publish_with_buildx("nothing", &["--dry-run"]);
    assert_contains(&outcome.text(), &["docker buildx build", "_media:latest"]);
    assert!(!repo.path("calls").exists() && !repo.path("digests.json").exists());
}
