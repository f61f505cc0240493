use crate::{prim, refuses, rows, succeeds};

#[test]
fn every_row_runs_and_checks_its_result() {
    let rows = rows(&mut prim("bench --device cpu --size 70001"));
    assert_eq!(rows.len(), 22);
    assert!(rows.iter().all(|row| row["items"] == 70_001 && row["seconds"].as_f64() > Some(0.0)));
}

#[test]
fn filters_and_sizes_multiply() {
    let rows = rows(&mut prim("bench --device sim32 --size 2^4 --size 3 --filter copy|^scan.u32$"));
    let rows: Vec<_> = rows.iter().map(|row| format!("{} {}", row["name"], row["items"])).collect();
    assert_eq!(rows, [r#""copy" 16"#, r#""scan u32" 16"#, r#""copy" 3"#, r#""scan u32" 3"#]);
}

#[test]
fn the_table_has_a_line_for_each_row() {
    let table = succeeds(&mut prim("bench --device cpu --size 2^10 --filter reduce"));
    assert!(
        table.lines().any(|line| line.contains("reduce u32") && line.contains("2^10")),
        "{table}"
    );
}

#[test]
fn a_row_says_whether_it_was_cold() {
    for (option, cold) in [("", false), (" --cold", true)] {
        let command = format!("bench --device cpu --size 1000 --filter ^copy{option}");
        assert_eq!(rows(&mut prim(&command))[0]["cold"], cold);
    }
}

#[test]
fn bad_options_are_refused() {
    refuses(&mut prim("bench --device cpu --filter shuffle"), "matches none of: copy, reduce u32");
    refuses(&mut prim("bench --device cpu --size 2^64"), "from 1 to 2^32");
    refuses(&mut prim("bench --device cpu --peer libcub_peer.so"), "needs an NVIDIA GPU");
    refuses(&mut prim("bench --device sim32 --cold"), "sim32 has none");
    refuses(&mut prim("bench --device abacus"), "abacus");
}
