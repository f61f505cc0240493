use crate::{prim, refuses, rows};

fn passes(device: &str) {
    let rows = rows(prim("check --device").arg(device));
    let names: Vec<_> = rows.iter().map(|row| &row["name"]).collect();
    assert_eq!(
        names,
        [
            "reduce",
            "scan",
            "histogram",
            "sort",
            "lexsort",
            "select",
            "runs",
            "transform",
            "gather",
            "accumulate",
            "expand",
            "merge",
            "merge sort",
            "bounds",
            "sets",
            "top-k",
            "find",
            "segmented reduce",
            "segmented scan",
            "axis",
            "segmented sort",
            "segmented ranks",
            "reduce by key",
            "batched copy"
        ]
    );
    assert!(rows.iter().all(|row| row["cases"].as_u64() > Some(100)), "{rows:?}");
}

#[test]
fn passes_on_the_cpu() {
    passes("cpu");
}

#[test]
fn passes_on_sim32() {
    passes("sim32");
}

#[test]
fn passes_on_sim64() {
    passes("sim64");
}

#[test]
fn a_filter_that_matches_nothing_is_no_pass() {
    refuses(&mut prim("check --device cpu --filter shuffle"), "matches no group");
}
