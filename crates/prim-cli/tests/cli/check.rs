use crate::{prim, refuses, rows};

fn passes(device: &str, types: &str) {
    let rows = rows(prim("check --device").args([device, "--filter", &format!(" ({types})")]));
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
    assert!(rows.iter().all(|row| row["cases"].as_u64() > Some(50)), "{rows:?}");
}

#[test]
fn passes_on_the_cpu() {
    passes("cpu", ".");
}

// Integers of one width share their kernels, so each of those runs at both wave widths.
#[test]
fn passes_on_sim32() {
    passes("sim32", "u8|i16|u32|i64|f16|f32");
}

#[test]
fn passes_on_sim64() {
    passes("sim64", "i8|u16|i32|u64|bf16|f64");
}

#[test]
fn a_filter_that_matches_nothing_is_no_pass() {
    refuses(&mut prim("check --device cpu --filter shuffle"), "matches no group");
}
