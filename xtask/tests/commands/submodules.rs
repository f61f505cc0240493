//! Submodules' statuses, and the places that their history comes from.

use crate::fixture::{Repo, column};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// A library whose `merged` takes in a branch that began before `middle`.
struct Library {
    repo: Repo,
    side: String,
    middle: String,
    merged: String,
}

fn library() -> Library {
    let repo = Repo::new();
    repo.commit("Root", &[]);
    repo.git(&["switch", "--quiet", "--create", "side"]);
    let side = repo.commit("Side", &[("side", "")]);
    repo.git(&["switch", "--quiet", "main"]);
    let middle = repo.commit("Middle", &[]);
    repo.commit("Later (#12)", &[]);
    repo.git(&["merge", "--quiet", "--no-edit", "side"]);
    Library { side, middle, merged: repo.git(&["rev-parse", "HEAD"]), repo }
}

fn shas(commits: &Value) -> BTreeSet<String> {
    serde_json::from_value(column(commits, "sha")).unwrap()
}

#[test]
fn every_status_agrees_with_git() {
    let Library { repo, side, middle, merged } = &library();
    let absent = &"1".repeat(40);
    let moves = [
        ("reverted", merged, middle),
        ("diverged", middle, side),
        ("unknown", middle, absent),
        ("changed", middle, merged),
        ("unchanged", middle, middle),
    ];
    let top = Repo::new();
    top.pin(
        &[&moves.map(|(name, old, _)| (name, "u", &**old))[..], &[("removed", "u", side)]].concat(),
    );
    top.pin(
        &[&moves.map(|(name, _, new)| (name, "u", &**new))[..], &[("added", "u", side)]].concat(),
    );

    let diff = top.diff(&["--objects", top.dir(), "--objects", repo.dir()]).json();
    let worst_first =
        ["reverted", "diverged", "unknown", "removed", "added", "changed", "unchanged"];
    assert_eq!(column(&diff["submodules"], "name"), json!(worst_first));
    assert_eq!(column(&diff["submodules"], "status"), json!(worst_first));
    for (name, old, new) in moves {
        let entry = &diff["submodules"][worst_first.iter().position(|n| *n == name).unwrap()];
        for (key, range) in [("gained", format!("{old}..{new}")), ("lost", format!("{new}..{old}"))]
        {
            if name == "unknown" {
                assert!(entry[key].is_null());
            } else {
                let expected = repo.git(&["rev-list", &range]).lines().map(String::from).collect();
                assert_eq!(shas(&entry[key]), expected, "{name} {key}");
            }
        }
    }
    assert!(
        column(&diff["submodules"][0]["lost"], "pull_request")
            .as_array()
            .unwrap()
            .contains(&json!(12))
    );

    let gate = ["--objects", repo.dir(), "--deny", "reverted", "--allow", "reverted"];
    top.diff(&gate[..4]).fails_with(&["reverted reverted: moved back by 3 commits"]);
    top.diff(&gate).fails_with(&["unknown unknown: no checkout"]);
    let waived = top.diff(&[&gate[..], &["--allow", "unknown"]].concat()).json();
    assert_eq!(column(&waived["findings"], "verdict"), json!(["waived", null, "waived"]));
    top.diff(&["--deny", "revert"]).fails_with(&["`revert`", "`reverted`"]);
}

#[test]
fn a_change_of_patch_or_url_alone_is_a_change() {
    let (top, pin) = (Repo::new(), &"1".repeat(40));
    top.commit("Patch", &[("patches/amd-mainline/a/1.patch", "old")]);
    top.pin(&[("a", "url", pin), ("b", "old-url", pin)]);
    top.write("patches/amd-mainline/a/1.patch", "new");
    top.git(&["add", "patches"]);
    top.pin(&[("a", "url", pin), ("b", "new-url", pin)]);
    let diff = top.diff(&[]).json();
    assert_eq!(column(&diff["submodules"], "status"), json!(["changed", "changed"]));
    let url = json!({"field": "url", "old": "old-url", "new": "new-url"});
    assert_eq!(column(&diff["submodules"], "metadata"), json!([[], [url]]));
    let patch = json!({"path": "patches/amd-mainline/a/1.patch", "status": "changed"});
    assert_eq!(diff["patches"], json!([patch]));
}

#[test]
fn a_submodule_is_followed_through_a_new_name_or_path() {
    let Library { repo, middle, merged, .. } = &library();
    let top = Repo::new();
    let write = |file, submodules: &[[&str; 4]]| {
        let submodules = Value::from_iter(submodules.iter().map(|[name, path, url, pin]| {
            json!({"submodule_name": name, "submodule_path": path, "submodule_url": url, "pin_sha": pin})
        }));
        top.write(file, json!({"the_rock_commit": merged, "submodules": submodules}).to_string());
    };
    write("old.json", &[["a", "here", "u", merged]]);
    let line = "manifest diff --start old.json --end new.json --offline --deny reverted,source";
    let diff = |submodules: &[[&str; 4]]| {
        write("new.json", submodules);
        top.xtask(line, &["--objects", repo.dir()])
    };
    diff(&[["b", "here", "u", middle]]).fails_with(&["reverted b"]);
    diff(&[["b", "here", "v", merged]]).fails_with(&["source b: u → v"]);
    diff(&[["b", "there", "u", middle]]).fails_with(&["reverted b"]);
    diff(&[["a", "there", "u", merged], ["b", "here", "u", middle]]).fails_with(&["reverted b"]);
    diff(&[["a", "there", "u", middle], ["b", "here", "u", merged]]).fails_with(&["reverted a"]);
    assert!(diff(&[["b", "here", "u", merged]]).text().contains("name: a → b."));
}

#[test]
fn history_comes_from_a_checkout_but_not_from_a_shallow_one() {
    let Library { repo, middle, merged, .. } = &library();
    let top = repo.bumped(middle, merged);
    let status = || top.diff(&[]).json()["submodules"][0]["status"].clone();
    assert_eq!(status(), "unknown");
    top.git(&["clone", "--quiet", "--no-local", "--depth=1", repo.dir(), "libs/lib"]);
    top.git(&["-C", "libs/lib", "fetch", "--quiet", "--depth=1", "origin", middle]);
    assert_eq!(status(), "unknown", "with both pins but no link, it would look diverged");
    top.git(&["-C", "libs/lib", "fetch", "--quiet", "--unshallow"]);
    assert_eq!(status(), "changed");
    top.git(&["submodule", "--quiet", "absorbgitdirs"]);
    std::fs::remove_dir_all(top.path("libs/lib")).unwrap();
    assert_eq!(status(), "changed");
}

#[test]
fn fetched_history_is_partial_and_cached() {
    let Library { repo, middle, merged, .. } = library();
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let top = repo.bumped(&merged, &middle);
    let line = "manifest diff --start HEAD~ --end HEAD --format json --cache-dir cache";
    let status = |more| top.xtask(line, more).json()["submodules"][0]["status"].clone();
    assert_eq!(status(&["--offline"]), "unknown");
    assert!(!top.path("cache").exists());
    assert_eq!(status(&[]), "reverted");
    drop(repo);
    assert_eq!(status(&[]), "reverted");

    let mut cached = top.path("cache").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let clone = cached.find(|path| path.is_dir()).unwrap();
    let args = ["-C", clone.to_str().unwrap(), "cat-file", "--batch-all-objects", "--batch-check"];
    assert!(!top.git(&args).contains("blob"));
}

#[test]
fn a_url_is_never_an_option_or_a_command() {
    let top = Repo::new();
    let marker = top.path("ran");
    let urls =
        ["--upload-pack=touch", "ext::touch"].map(|url| format!("{url} {}", marker.display()));
    for pin in ["1", "2"].map(|digit| digit.repeat(40)) {
        top.pin(&[("-a", &urls[0], &pin), ("b", &urls[1], &pin)]);
    }
    let line = "manifest diff --start HEAD~ --end HEAD --format json --cache-dir cache";
    let diff = top.xtask(line, &[]).json();
    assert_eq!(column(&diff["submodules"], "status"), json!(["unknown", "unknown"]));
    assert!(!marker.exists());
}

#[test]
fn a_superrepo_breaks_down_by_component() {
    let repo = Repo::new();
    let old = repo.commit("Root", &[("projects/hip/a", ""), ("projects/idle/a", "")]);
    repo.commit("Both", &[("projects/hip/a", "1"), ("shared/new/a", "")]);
    repo.commit("One", &[("projects/hip/deep/b", "")]);
    let new = repo.commit("None", &[("projects/README", "")]);
    let diff = repo.bumped(&old, &new).diff(&["--objects", repo.dir()]).json();
    let lib = &diff["submodules"][0];
    let touched = json!([["Unassigned"], ["projects/hip"], ["projects/hip", "shared/new"]]);
    assert_eq!(column(&lib["gained"], "components"), touched);
    let names = json!(["projects/hip", "shared/new", "projects/idle", "Unassigned"]);
    assert_eq!(column(&lib["components"], "name"), names);
    assert_eq!(
        column(&lib["components"], "status"),
        json!(["changed", "added", "unchanged", "changed"])
    );
    assert_eq!(column(&lib["components"], "gained"), json!([2, 1, 0, 1]));
}

#[test]
fn a_pull_request_starts_at_its_merge_base() {
    let Library { repo, side, .. } = &library();
    let root = repo.git(&["rev-parse", "side~"]);
    let tip = repo.git(&["commit-tree", "-m", "Topic", "-p", &root, "HEAD^{tree}"]);
    repo.git(&["branch", "topic", &tip]);
    let clone = repo.clone_with(&["--branch=topic"]);
    let line = "manifest diff --format json --end HEAD --pr-base-ref main --start";
    assert_eq!(clone.xtask(line, &[side]).json()["start"], root);
    let shallow = repo.clone_with(&["--branch=topic", "--depth=1", "--no-single-branch"]);
    shallow.xtask(line, &[""]).fails_with(&["no common ancestor", "shallow"]);
}
