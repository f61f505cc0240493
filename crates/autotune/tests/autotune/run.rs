//! Building candidates and running them. A simulator runs its own kernels for every candidate.

use crate::folder::{Folder, PROGRAM, fixture, has_all, is_refusal};
use mock_driver::{Machine, image};
use serde_json::{Value, json};
use simt::KernelInfo;
use simt::pack::{self, Module, Usage};

const RUN: &str = "run plan --device sim32 --out results.json";

/// A plan of two classes, whose pack has a kernel with no code. Also gives the pack's path.
fn planned() -> (Folder, String) {
    use prim_kernels::{device::scan::Params, operator::WrappingSum};
    let info = KernelInfo::new(64).with_config([64]).with_params::<Params<WrappingSum<u32>>>();
    let module =
        Module::new("scan_sum_32", info, Usage::default(), &image::ptx("sm_90", "scan_sum_32"));
    let pack =
        pack::write("prim", "sm_90", prim_kernels::instance::ABI, &[module.unwrap()]).unwrap();
    let checksum = crc32fast::hash(&pack);
    let (folder, path) = (Folder::new(), format!("plan/{checksum:08x}.pack"));
    folder.write(&path, pack);
    folder.write("plan/plan.json", fixture("plan-v1.json").replace("12345", &checksum.to_string()));
    (folder, path)
}

fn results(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("results.json")).unwrap()
}

fn records(folder: &Folder) -> Vec<Value> {
    results(folder)["records"].as_array().unwrap().clone()
}

#[test]
fn a_run_keeps_to_its_budget_and_its_shard_and_can_be_resumed() {
    let (folder, _) = planned();
    has_all(&folder.succeeds(&format!("{RUN} --budget 0")), &["run again for the last 2 classes"]);
    assert!(records(&folder).is_empty());

    has_all(
        &folder.succeeds(&format!("{RUN} --budget 1 --shard 1/2")),
        &["scan a: 2 timed, 1 out"],
    );
    let first = records(&folder);
    assert_eq!(first[0]["failure"], "it spills");
    assert_eq!(first[1]["timings"][0]["workload"], "scan u32, 4 random bits, 256 items");

    assert!(!folder.succeeds(&format!("{RUN} --budget 1")).contains("scan a"));
    assert_eq!((records(&folder).len(), &records(&folder)[..3]), (4, &*first));

    folder.write("plan/plan.json", folder.read("plan/plan.json") + " ");
    folder.refuses(RUN, &["results.json", "other candidates"]);
}

#[test]
fn a_candidate_that_has_ended_two_runs_is_out() {
    for (strikes, outcome) in [(1, "2 timed"), (2, "1 timed")] {
        let (folder, _) = planned();
        folder.succeeds(&format!("{RUN} --budget 0"));
        let mut killed = results(&folder);
        killed["suspects"] = json!(vec!["scan a=threads:64"; strikes]);
        folder.write("results.json", killed.to_string());
        has_all(&folder.succeeds(&format!("{RUN} --budget 1 --shard 1/2")), &[outcome]);
    }
}

#[test]
fn a_kernel_that_computes_nothing_is_not_timed() {
    let (folder, _) = planned();
    let machine = Machine::new("target=sm_90", "");
    let output =
        folder.output(machine.command(PROGRAM), "run plan --device cuda:0 --out results.json");
    is_refusal(output, &["scan a: the default fails its check", "is wrong"]);
    assert!(records(&folder).is_empty());
}

#[test]
fn unsuitable_candidates_are_refused() {
    let (folder, pack) = planned();
    folder.refuses("run plan --device cpu --out results.json", &["for sm_90, and cpu is cpu"]);
    let plan = folder.read("plan/plan.json");
    Folder::survives_mutations(
        || planned().0,
        "plan/plan.json",
        &plan,
        &format!("{RUN} --budget 0"),
    );
    folder.write(&pack, "other").refuses(RUN, &[&pack, "damaged"]);
}

#[test]
#[ignore = "compiles prim's kernels four times"]
fn a_space_goes_all_the_way_to_a_table() {
    let folder = Folder::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../prim-kernels");
    std::os::unix::fs::symlink(source, folder.path("source")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_TARGET_TMPDIR"), folder.path("tmp")).unwrap();
    let places = "--spaces spaces --source source --cache tmp/../simt";
    folder.write("spaces/scan.toml", fixture("scan.toml"));
    folder.succeeds(&format!("build --arch gfx942 --out plan {places}"));
    has_all(&folder.read("plan/plan.json"), &["bytes of workgroup memory, of 65536"]);
    has_all(
        &folder.succeeds(&format!("{RUN} --budget 2")),
        &["u32: 2 timed, 1 out", "u64: 3 timed"],
    );

    // As if the candidate that does not fit had run, and won.
    let mut results = results(&folder);
    results["records"][0]["failure"].take();
    for (index, record) in results["records"].as_array_mut().unwrap().iter_mut().enumerate() {
        let speed = if record["is_default"] == true { 1.0 } else { 100.0 - 10.0 * index as f64 };
        record["timings"] = json!([{ "workload": "w", "items_per_second": speed, "noise": 0 }]);
    }
    folder.write("results.json", results.to_string());
    has_all(
        &folder.succeeds(&format!("vet results.json {places}")),
        &["201: scan_extreme_32 needs", "5: ok"],
    );
    folder.succeeds("generate results.json --out out");
    has_all(&folder.read("out/scan.rs"), &["(gfx942)", "threads: 128,\n            vectors: 5,"]);
}
