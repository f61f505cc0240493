//! From result files to prim's tables. Every figure here is made up.

use crate::folder::{Folder, fixture, has_all};

const GENERATE: &str = "generate --templates templates --out out";

pub(crate) fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("templates/demo.tera", fixture("demo.tera"));
    folder.write("a.json", fixture("results-v1.json"));
    folder
}

fn results_on(arch: &str, gpu: &str, threads: u32) -> String {
    let results = fixture("results-v1.json").replace("sm_90", arch).replace("Made-up GPU", gpu);
    results.replace("\"threads\":256", &format!("\"threads\":{threads}"))
}

#[test]
fn winners_are_kept_and_rendered() {
    let folder = folder();
    folder.succeeds(&format!("{GENERATE} a.json"));
    assert_eq!(folder.read("out/sm_90.json"), fixture("winners-v1.json"));
    let table = folder.read("out/demo.rs");
    has_all(
        &table,
        &[
            "DO NOT EDIT",
            "// Based on u32 on made_up_gpu (sm_90): 125.000 G items/s ± 0.10%, 1.250 times the default",
            "Some(DemoConfig {\n            threads: 256,\n            items: 8,\n        })",
            "float: Some(true),\n        channels: Some([4, 3]),\n        config: None,",
        ],
    );

    folder.write("kept/sm_90.json", fixture("winners-v1.json"));
    folder.succeeds("generate --templates templates --winners kept --out again");
    assert_eq!(folder.read("again/demo.rs"), table);
}

#[test]
fn a_stale_table_fails_the_check() {
    let folder = folder();
    folder.succeeds(&format!("{GENERATE} a.json"));
    folder.succeeds(&format!("{GENERATE} --check"));
    let edited = folder.read("out/demo.rs").replace("256", "512");
    folder
        .write("out/demo.rs", &edited)
        .refuses(&format!("{GENERATE} --check"), &["stale", "demo.rs"]);
    assert_eq!(folder.read("out/demo.rs"), edited);
}

#[test]
fn a_winner_stays_until_it_is_clearly_beaten() {
    let folder = folder();
    for (rival, items) in [("90e9", "items: 8,"), ("125.3e9", "items: 8,"), ("130e9", "items: 16,")]
    {
        folder.write("b.json", fixture("results-v1.json").replace("90e9", rival));
        folder.succeeds(&format!("{GENERATE} b.json"));
        has_all(&folder.read("out/demo.rs"), &[items]);
    }
}

#[test]
fn the_order_of_files_does_not_matter() {
    let folder = folder();
    folder.write("b.json", fixture("results-v1.json").replace("125e9", "124.1e9"));
    folder.write("c.json", results_on("sm_90", "Another", 64));
    folder.write("d.json", results_on("gfx90a:sramecc+:xnack-", "Third", 512));
    folder.succeeds("generate --templates templates --out one a.json b.json c.json d.json");
    folder.succeeds("generate --templates templates --out two d.json c.json b.json a.json");
    assert_eq!(folder.contents("one"), folder.contents("two"));
    has_all(
        &folder.read("one/demo.rs"),
        &["124.550 G items/s", "another (sm_90)", "third (gfx90a)"],
    );
}

#[test]
fn a_gpu_gets_the_config_of_its_nearest_relative_that_fits() {
    let folder = folder();
    folder.write("b.json", results_on("sm_90", "Another", 64));
    folder.write("c.json", results_on("sm_86", "Small", 32));
    folder.succeeds(&format!("{GENERATE} a.json b.json c.json"));
    has_all(
        &folder.read("out/demo.rs"),
        &[
            "\"another\"],\n        targets: &[],",
            "\"small\"],\n        targets: &[\"sm_80\", \"sm_86\", \"sm_87\"],",
            "\"made_up_gpu\"],\n        targets: &[\"sm_90\", \"sm_100\", \"sm_103\", \"sm_110\"],",
        ],
    );

    for (gpu, parts) in [
        ("sm_90 --gpu Another", ["threads:64", "this model"]),
        ("sm_90 --gpu unseen", ["threads:256", "this architecture"]),
        ("sm_80", ["threads:32", "same generation"]),
        ("sm_100", ["threads:256", "the fallback target"]),
        // It has less workgroup memory than the fallback.
        ("sm_120", ["demo\n  all types: the default", "unmeasured"]),
        ("gfx950", ["demo\n  all types: the default", "unmeasured"]),
    ] {
        has_all(&folder.succeeds(&format!("explain demo --winners out --arch {gpu}")), &parts);
    }
}

#[test]
fn a_bad_file_is_named_and_changes_nothing() {
    let (folder, good) = (folder(), fixture("results-v1.json"));
    folder.succeeds(&format!("{GENERATE} a.json"));
    let before = folder.contents("out");
    folder.write("a.json", good.replace("125e9", "150e9"));
    for (bad, parts) in [
        (good[..300].into(), ["record 2", "EOF"]),
        (good.replace("\"items\":16,", ""), ["record 3", "items"]),
        (good.replace("\"items_per_second\":90e9,", ""), ["record 3", "`items_per_second`"]),
        (good.replace("90e9", "-1"), ["record 3", "-1"]),
        (good.replace("sm_90", "sm_9"), ["\"sm_9\"", "unknown architecture"]),
        (good.replace("\"version\":1", "\"version\":2"), ["version 2", "version 1"]),
        (good.replace("demo", "other"), ["record 1", "no template"]),
        (good.replace("u32", "u32\\nfn evil() {}"), ["record 1", "not a name"]),
        (good.replace(":128", ":\"evil()\""), ["record 3", "invalid type"]),
    ] {
        folder.write("bad.json", bad);
        folder.refuses(&format!("{GENERATE} a.json bad.json"), &["bad.json", parts[0], parts[1]]);
    }
    assert_eq!(folder.contents("out"), before);
}

#[test]
fn a_gpus_name_cannot_become_code() {
    let folder = folder();
    folder.write("a.json", results_on("sm_90", "x\\\"\\n}; fn evil() {} //", 64));
    folder.succeeds(&format!("{GENERATE} a.json"));
    has_all(&folder.read("out/demo.rs"), &["gpu: [\"sm_90\", \"x_fn_evil\"]"]);
}

#[test]
fn files_are_read_as_people_save_them() {
    let (folder, text) = (folder(), fixture("results-v1.json"));
    let unknown_field = text.replace("\"algorithm\"", "\"note\":[null],\"algorithm\"");
    folder.write("a.json", format!("\u{feff}{}", unknown_field.replace('\n', "\r\n")));
    folder.succeeds(&format!("{GENERATE} a.json"));
    assert_eq!(folder.read("out/sm_90.json"), fixture("winners-v1.json"));

    folder.write(
        "a.json",
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes)),
    );
    folder.succeeds(&format!("{GENERATE} a.json"));
    assert_eq!(folder.read("out/sm_90.json"), fixture("winners-v1.json"));
    std::fs::File::create(folder.path("a.json")).unwrap().set_len(1 << 30).unwrap();
    folder.refuses(&format!("{GENERATE} a.json"), &["a.json", "limit of 268435456"]);
}

#[test]
fn mutated_files_never_panic() {
    Folder::survives_mutations(
        folder,
        "a.json",
        &fixture("results-v1.json"),
        &format!("{GENERATE} a.json"),
    );
    Folder::survives_mutations(folder, "out/sm_90.json", &fixture("winners-v1.json"), GENERATE);
}
