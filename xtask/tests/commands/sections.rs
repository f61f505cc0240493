//! Crates, the toolchain, tables and kernels.

use crate::fixture::{Repo, assert_contains, column};
use serde_json::json;

fn lock(packages: &str) -> String {
    let package = |line: &str| {
        let [name, version, checksum] = Vec::from_iter(line.split(' '))[..] else { panic!() };
        format!("[[package]]\nname = {name:?}\nversion = {version:?}\nchecksum = {checksum:?}\n")
    };
    packages.split(", ").map(package).collect()
}

#[test]
fn crate_versions_pair_with_those_they_replace() {
    let top = Repo::new();
    let old = "down 1.10.0 a, pre 1.0.0 a, same 1.0.0 a, two 1.0.0 a, two 2.0.0 a, up 0.9.0 a";
    let new = "down 1.9.0 a, pre 1.0.0-rc.1 a, same 1.0.0 b, two 1.1.0 a, up 0.10.0 a";
    top.commit("Old", &[("Cargo.lock", &lock(old))]);
    top.commit("New", &[("Cargo.lock", &format!("\u{FEFF}{}", lock(new).replace('\n', "\r\n")))]);
    let crates = &top.diff(&[]).json()["crates"];
    assert_eq!(column(crates, "name"), json!(["down", "pre", "two", "same", "two", "up"]));
    let statuses = ["downgraded", "downgraded", "removed", "changed", "upgraded", "upgraded"];
    assert_eq!(column(crates, "status"), json!(statuses));
    let gate = ["--deny", "downgrade", "--allow", "pre", "--allow", "down"];
    top.diff(&gate[..4]).fails_with(&["downgrade down: 1.10.0 → 1.9.0"]);
    top.diff(&gate).text();
}

#[test]
fn the_toolchain_is_ordered_where_it_can_be() {
    let top = Repo::new();
    let verdicts = ["1.95.0", "1.100.0", "1.99.0", "stable"].map(|channel| {
        top.commit("Before", &[]);
        top.commit(
            "Pin",
            &[("rust-toolchain.toml", &format!("[toolchain]\nchannel = {channel:?}"))],
        );
        column(&top.diff(&[]).json()["findings"], "kind")
    });
    assert_eq!(verdicts, [json!([]), json!([]), json!(["downgrade"]), json!(["unknown"])]);
}

#[test]
fn deleting_the_toolchain_file_or_the_lock_fails_the_gate() {
    for (file, text, news) in [
        ("rust-toolchain.toml", "[toolchain]\nchannel = '1.95.0'", "toolchain: 1.95.0 → none"),
        ("Cargo.lock", &lock("serde 1.0.0 a"), "crates: no crate is locked"),
    ] {
        let top = Repo::new();
        top.commit("Pin", &[(file, text)]);
        top.git(&["rm", "--quiet", file]);
        top.commit("Unpin", &[]);
        top.diff(&["--deny", "downgrade"]).fails_with(&[news]);
    }
}

#[test]
fn a_crate_is_followed_to_another_source_across_versions() {
    let lock = |packages: &str| lock(packages).replace("checksum", "source");
    let top = Repo::new();
    let old = "bumped 1.0.0 git+a?tag=1#1, down 2.0.0 registry+r, forked 1.0.0 registry+r, \
        joined 1.0.0 registry+r, major 1.0.0 registry+r";
    let new = "bumped 1.1.0 git+a?tag=2#2, down 1.0.0 git+f#1, forked 1.2.0 git+f#1, \
        fresh 1.0.0 git+f#1, joined 1.0.0 registry+r, joined 2.0.0 git+f#1, major 3.0.0 registry+s";
    top.commit("Old", &[("Cargo.lock", &lock(old))]);
    top.commit("New", &[("Cargo.lock", &lock(new))]);
    let findings = &top.diff(&[]).json()["findings"];
    assert_eq!(column(findings, "name"), json!(["down", "down", "forked", "joined", "major"]));
    let news = "source forked: 1.0.0 from registry+r → 1.2.0 from git+f#1";
    top.diff(&["--deny", "source"]).fails_with(&[news, "source down"]);
}

#[test]
fn a_branch_shows_its_crates_tables_bases_and_kernels() {
    let top = Repo::new();
    for (side, n) in [("old", 1), ("new", 2)] {
        let files = [
            ("Cargo.lock", lock(&format!("serde 1.0.{n} a"))),
            ("crates/prim-kernels/src/config/sort.rs", format!("// {n}")),
            ("tuning/sm_90.toml", format!("items = {n}")),
            ("manifests/images.toml", format!("[[image]]\nname = 'runtime'\nbase = 'os:{n}'")),
            (
                "manifests/gpu-targets.toml",
                format!("targets = [{{name = 'g', wave = 32, ptx = {n}}}]"),
            ),
            ("ci/test.Dockerfile", format!("FROM other:{n}")),
        ];
        top.commit(side, &files.each_ref().map(|(path, text)| (*path, &**text)));
    }
    let some = |registers, stack| Some((registers, stack));
    let old =
        [("scan", some(32, 0)), ("sort", some(64, 0)), ("fill", some(8, 0)), ("idle", some(8, 4))];
    top.pack("old", "gfx942", &old);
    top.pack("new", "gfx942", &[("scan", some(40, 0)), ("sort", some(64, 16)), old[3]]);
    top.pack("old", "gfx900", &old[..1]);
    top.pack("old", "sm_90", &[("idle", None)]);
    top.pack("new", "sm_90", &[("idle", None), ("fresh", None)]);
    top.xtask("manifest generate --commit HEAD~ --kernels old -o old.json", &[]).text();
    top.xtask("manifest generate --kernels new -o new.json", &[]).text();

    let line = "manifest diff --start old.json --end new.json";
    assert_contains(
        &top.xtask(line, &[]).text(),
        &[
            "| serde | upgraded | 1.0.1 | 1.0.2 |",
            "| crates/prim-kernels/src/config/sort.rs | changed |",
            "| tuning/sm_90.toml | changed |",
            "| runtime | changed | os:1 | os:2 |",
            "| ci/test.Dockerfile | changed | other:1 | other:2 |",
            "| g | changed | ptx: 1 | ptx: 2 |",
            "| sort | gfx942 | changed | 64 | **0 → 16** | 0 | 4 |",
            "| scan | gfx942 | changed | **32 → 40** | 0 |",
            "| fill | gfx942 | **vanished** |",
        ],
    );
    let findings = &top.xtask(line, &["--format", "json"]).json()["findings"];
    assert_eq!(
        column(findings, "kind"),
        json!(["spill", "vanished", "vanished", "unknown", "registers"])
    );
    assert_eq!(column(findings, "name"), json!(["sort", "gfx900", "fill", "sm_90", "scan"]));

    let gated = top.xtask(line, &["--deny", "spill", "--output-dir", "report"]);
    gated.fails_with(&["sort: stack 0 → 16 bytes on gfx942", "sm_90: no stack or registers for 1"]);
    assert_contains(&top.read("report/manifest-diff.html"), &["worse\">0 → 16", "os:2", "1.0.2"]);
    top.diff(&["--deny", "spill"]).fails_with(&["kernels: not recorded in either manifest"]);
}
