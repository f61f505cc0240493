//! `manifest generate`, and the inputs that both commands refuse.

use crate::fixture::{Repo, column};
use serde_json::json;

const PIN: &str = "1111111111111111111111111111111111111111";

#[test]
fn a_manifest_has_therocks_keys_and_ignores_the_working_tree() {
    let top = Repo::new();
    top.commit("Patch", &[("patches/amd-mainline/a.b/1.patch", "fix")]);
    let commit = top.pin(&[("a.b", "../a.git", PIN)]);
    top.commit("Later", &[("patches/amd-mainline/a.b/2.patch", "fix")]);
    top.write("flags.json", "\u{FEFF}{\"ASAN\": true}\r\n");
    let line = "manifest generate --commit HEAD~ --flag-settings flags.json --rocm-package-version";
    let manifest = top.xtask(line, &["7.12.0a20260101"]).json();
    assert_eq!(manifest["the_rock_commit"], commit);
    assert_eq!(manifest["rocm_version"], "7.12.0");
    assert_eq!(manifest["flags"], json!({"ASAN": true}));
    let submodule = json!({
        "submodule_name": "a.b", "submodule_path": "libs/a.b", "submodule_url": "../a.git",
        "pin_sha": PIN, "patches": ["patches/amd-mainline/a.b/1.patch"],
    });
    assert_eq!(manifest["submodules"], json!([submodule]));

    let bare = top.clone_with(&["--bare"]);
    let from_bare = top.xtask("manifest generate --commit main~ --repo", &[bare.dir()]).json();
    assert_eq!(from_bare["submodules"], manifest["submodules"]);
    let overridden = top.xtask("manifest generate --source a.b=.", &[]).json();
    assert_eq!(overridden["submodules"][0]["pin_sha"], top.git(&["rev-parse", "HEAD"]));
}

#[test]
fn therocks_own_manifest_shows_no_change_in_what_it_does_not_record() {
    let top = Repo::new();
    top.pin(&[("lib", "url", PIN)]);
    let settings = top.read(".gitmodules") + "branch = develop\n";
    let commit = top.commit("More", &[(".gitmodules", &settings), ("patches/other/1.patch", "")]);
    let upstream = json!({"the_rock_commit": commit, "submodules": [{
        "submodule_name": "lib", "submodule_path": "libs/lib", "submodule_url": "url",
        "pin_sha": PIN, "patches": [],
    }]});
    top.write("up.json", format!("\u{FEFF}{upstream:#}").replace('\n', "\r\n"));
    let line = "manifest diff --offline --format json --start up.json --end HEAD";
    let diff = top.xtask(line, &[]).json();
    assert_eq!(column(&diff["submodules"], "status"), json!(["unchanged"]));
    assert_eq!((&diff["patches"], &diff["crates"]), (&json!([]), &json!(null)));
    top.xtask(line, &["--deny", "downgrade"]).fails_with(&["crates: not recorded at the start"]);
}

#[test]
fn a_version_1_manifest_still_opens() {
    let top = Repo::new();
    top.write("v1.json", include_str!("manifest-v1.json"));
    let line = "manifest diff --offline --start v1.json --end v1.json --deny spill,downgrade";
    assert!(top.xtask(line, &[]).text().contains("Nothing that was compared differs."));
}

#[test]
fn a_missing_revision_fails_and_says_why() {
    let top = Repo::new();
    let first = top.commit("First", &[]);
    top.commit("Second", &[]);
    for typo in ["mian", "--output=stolen", "HEAD^{tree}", "HEAD~..HEAD", "^HEAD", PIN] {
        let outcome = top.xtask("manifest diff --start HEAD", &[&format!("--end={typo}")]);
        outcome.fails_with(&[&format!("`{typo}` is not a commit")]);
        assert!(outcome.stdout.is_empty() && !outcome.stderr.contains("shallow"));
    }
    assert!(!top.path("stolen").exists());
    let shallow = top.clone_with(&["--depth=1"]);
    shallow.xtask("manifest diff --end HEAD --start", &[&first]).fails_with(&[&first, "shallow"]);
    top.xtask("manifest diff --end HEAD --start", &[" "]).fails_with(&["--start"]);
}

#[test]
fn a_bad_manifest_file_is_named_with_its_fault() {
    let top = Repo::new();
    let pinned = |pin| json!({"submodule_name": "a", "submodule_path": "a", "pin_sha": pin});
    let listing = |all: &[_]| json!({"the_rock_commit": null, "submodules": all}).to_string();
    for (contents, fault) in [
        (listing(&[pinned("--all")]).as_bytes(), "not a git SHA"),
        (listing(&[pinned(PIN), pinned(PIN)]).as_bytes(), "two submodules are named `a`"),
        (br#"{"submodules": []}"#, "missing field `the_rock_commit`"),
        (br#"{"format_version": 2}"#, "format version 2"),
        (b"{\n\"caf\xE9", "not UTF-8 text, from line 2"),
        (b"", "EOF"),
    ] {
        top.write("bad.json", contents);
        top.xtask("manifest diff --start bad.json --end bad.json", &[])
            .fails_with(&["bad.json", fault]);
    }
    std::fs::File::create(top.path("bad.json")).unwrap().set_len(1 << 27).unwrap();
    top.xtask("manifest diff --start bad.json --end bad.json", &[]).fails_with(&["limit"]);
}

#[test]
fn a_failure_leaves_the_old_output() {
    let top = Repo::new();
    top.commit("First", &[("out.json", "old"), ("packs/prim-sm_90.pack", "junk")]);
    top.xtask("manifest generate -o out.json --kernels packs", &[])
        .fails_with(&["prim-sm_90.pack"]);
    top.xtask("manifest generate -o out.json --kernels .", &[]).fails_with(&["no kernel packs"]);
    assert_eq!(top.read("out.json"), "old");
}
