use crate::{prim, refuses, rows, succeeds};

#[test]
fn every_row_runs_and_checks_its_result() {
    let listed = rows(&mut prim("bench --device cpu --size 4099 --list"));
    let rows = rows(&mut prim("bench --device cpu --size 4099"));
    assert!(rows.len() == listed.len() && rows.len() > 150, "{} rows", rows.len());
    let is_timed = |row: &serde_json::Value| row["seconds"].as_f64() > Some(0.0);
    assert!(rows.iter().all(|row| row["items"].as_u64() <= Some(4099) && is_timed(row)));
}

#[test]
fn a_seed_draws_its_own_cases_and_the_same_each_time() {
    let list = |options: &str| rows(&mut prim(&format!("bench --device cpu --list {options}")));
    let (standard, drawn) = (list(""), list("--seed 7"));
    assert_eq!(drawn, list("--seed 7"));
    let fresh = drawn.iter().filter(|case| !standard.contains(case)).count();
    assert!(fresh > drawn.len() * 3 / 4, "{fresh} of {}", drawn.len());
}

#[test]
fn filters_and_sizes_multiply() {
    let rows =
        rows(&mut prim("bench --device sim32 --size 2^4 --size 3 --filter ^copy|^scan.u32$"));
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
    refuses(&mut prim("bench --device cpu --filter shuffle"), "matches no case");
    refuses(&mut prim("bench --device cpu --size 2^64"), "from 1 to 2^32");
    refuses(&mut prim("bench --device sim32 --peer libcub_peer.so"), "needs an NVIDIA GPU");
    refuses(&mut prim("bench --device cpu --peer absent.so"), "cannot load the peer absent.so");
    refuses(&mut prim("bench --device cpu --time-limit 0"), "cases unmeasured");
    refuses(&mut prim("bench --device sim32 --cold"), "sim32 has none");
    refuses(&mut prim("bench --device abacus"), "abacus");
}
