//! `matrix` and `check-packs`: what CI builds, and the proof that it did.

use crate::fixture::Repo;
use serde_json::json;

#[test]
fn the_matrix_follows_what_a_branch_changed() {
    let repo = Repo::new();
    repo.commit("Root", &[]);
    repo.commit("Docs", &[("docs/a.md", "")]);
    let line = "matrix --event pull_request --families= --changed-since";
    assert_eq!(repo.xtask(line, &["HEAD~", "--labels="]).json()["jobs"], json!([]));
    let labelled = repo.xtask(line, &["HEAD~", "--labels=good first issue,gfx120x"]).json();
    assert_eq!(labelled["jobs"], json!([{"family": "gfx120x", "targets": "gfx1200,gfx1201"}]));
    // GitHub's name for the commit before a new branch.
    assert_ne!(repo.xtask(line, &[&"0".repeat(40)]).json()["targets"], "");
    repo.xtask(line, &["mian"]).fails_with(&["`mian` is not a commit"]);
}

#[test]
fn every_target_must_hold_every_kernel() {
    let repo = Repo::new();
    let kernels = [("scan", None), ("sort", None)];
    let check = || repo.xtask("check-packs --kernels packs --arch gfx120X-all", &[]);
    repo.pack("packs", "gfx1200", &kernels);
    check().fails_with(&["no kernels for gfx1201"]);
    repo.pack("packs", "gfx1201", &kernels[..1]);
    check().fails_with(&["gfx1201 lacks 1 of 2 kernels (prim/sort)"]);
    let [first, second] = ["gfx1200", "gfx1201"].map(|target| format!("packs/prim-{target}.pack"));
    std::fs::copy(repo.path(&first), repo.path(&second)).unwrap();
    check().fails_with(&["this pack is for gfx1200"]);
    repo.pack("packs", "gfx1201", &kernels);
    assert_eq!(check().text(), "2 targets hold 2 kernels each");
    repo.xtask("check-packs --kernels packs", &[]).fails_with(&["no kernels for gfx900"]);
}
