//! From rocPRIM's results to its headers. Every figure here is made up.

use crate::folder::{Folder, fixture, has_all};
use serde_json::{Value, json};
use std::process::Command;

const GENERATE: &str = "generate --format rocprim --out";
const OUT: &str = "rocprim/device/detail/config";

fn row(mut meta: Value, items_per_second: f64) -> Value {
    meta["lvl"] = "device".into();
    json!({ "name": format!("{meta}/manual_time"), "run_type": "iteration", "items_per_second": items_per_second })
}

fn histogram(value_type: &str, [channels, active]: [u32; 2], bs: u32) -> Value {
    json!({
        "algo": "histogram", "value_type": value_type, "channels": channels, "active_channels": active.to_string(),
        "cfg": {
            "bs": bs, "ipt": "5", "max_grid_size": 2048, "shared_impl_max_bins": 1000,
            "shared_impl_histograms": 3, "global_hist_bs": 1024, "global_hist_ipt": 4, "note": "not used",
        },
    })
}

fn google(arch: &str, name: &str, benchmarks: &[Value]) -> String {
    json!({ "context": { "hdp_gcn_arch_name": arch, "hdp_name": name }, "benchmarks": benchmarks })
        .to_string()
}

fn mi210() -> String {
    let int = |bs| histogram("int", [1, 1], bs);
    let aggregate = |kind| json!({ "name": format!("{}/manual_time_{kind}", int(64)), "items_per_second": 9e9 });
    let reduce = json!({ "bs": 128, "ipt": 2, "method": "raking_reduce" });
    let scan = json!({ "bs": 64, "ipt": 7, "method": "block_scan_algorithm::reduce_then_scan" });
    let rows = [
        row(int(64), 1e9),
        row(int(128), 2e9),
        aggregate("mean"),
        aggregate("stddev"),
        json!({ "name": "x_cv", "aggregate_name": "cv", "items_per_second": "NOT FINITE" }),
        json!({ "name": int(256).to_string(), "error_occurred": true, "items_per_second": 9e9 }),
        row(histogram("float", [4, 3], 256), 1e9),
        row(histogram("custom_type<*/ evil()>", [1, 1], 32), 1e9),
        row(json!({ "algo": "reduce", "key_type": "double", "cfg": reduce }), 1e9),
        row(json!({ "algo": "scan", "value_type": "int8_t", "cfg": scan }), 1e9),
        row(json!({ "algo": "scan", "value_type": "int8_t", "cfg": "default_config" }), 9e9),
        row(
            json!({ "algo": "transform_pointer", "value_type": "short", "cfg": { "bs": 32, "ipt": 1 } }),
            1e9,
        ),
    ];
    google("gfx90a:sramecc+:xnack-", "AMD Instinct MI210", &rows).replace("\"NOT FINITE\"", " NaN")
}

fn primbench() -> String {
    let transform = |bs, bytes, speed: f64| {
        let meta = json!({ "algo": "device_transform", "value_type": "i64", "bytes": bytes, "cfg": { "bs": bs, "ipt": 2 } });
        json!({ "meta": meta, "items_per_second": speed, "noise_percent": 0.05 })
    };
    json!({
        "context": { "general": { "gpu_arch": "gfx1100", "gpu_name": "AMD Radeon RX 7900 XTX" } },
        "specializations": [transform(64, 1, 9e9), transform(64, 2, 1e9), transform(512, 1, 4e9), transform(512, 2, 4e9)],
    })
    .to_string()
}

fn folder() -> Folder {
    let folder = Folder::new();
    let mi100 = google("gfx908", "AMD Instinct MI100", &[row(histogram("int", [1, 1], 192), 1e9)]);
    let older = google("gfx906", "Unlisted", &[row(histogram("int", [1, 1], 320), 1e9)]);
    folder
        .write("a.json", mi210())
        .write("b.json", mi100)
        .write("c.json", primbench())
        .write("d.json", older);
    folder
}

#[test]
fn headers_hold_the_winners_in_any_order_of_files() {
    let folder = folder();
    folder.succeeds(&format!("{GENERATE} one a.json b.json c.json d.json"));
    folder.succeeds(&format!("{GENERATE} two d.json c.json b.json a.json"));
    assert_eq!(folder.contents("one"), folder.contents("two"));
    let header = folder.read("one/device_histogram.hpp");
    has_all(
        &header,
        &[
            "// Based on value_type = int, channels = 1, active_channels = 1",
            "histogram_config_params{kernel_config_params{128, 5}, 2048, 1000, 3, kernel_config_params{1024, 4}}",
            "return histogram_config_params_base<value_type, channels, active_channels>();",
            "return histogram_config_picker<comp_target<gen::cdna1, target_arch::gfx908, gpu::mi100,",
        ],
    );
    assert!(!header.contains("evil"));

    folder.succeeds(&format!("{GENERATE} one b.json d.json --fallback gfx906"));
    has_all(
        &folder.read("one/device_histogram.hpp"),
        &["return histogram_config_picker<comp_target<gen::gcn5,"],
    );
    folder.refuses(
        &format!("{GENERATE} one b.json --fallback mi350x"),
        &["`mi350x` was not measured"],
    );
}

#[test]
#[ignore = "needs g++"]
fn a_compiler_picks_the_winners_and_the_fallback() {
    let folder = folder();
    folder.write("e.json", fixture("every-algorithm.json"));
    folder.write(&format!("{OUT}/device_reduce.hpp"), fixture("device_reduce.hpp.in"));
    folder.succeeds(&format!("{GENERATE} {OUT} a.json b.json c.json d.json e.json"));
    let headers = folder.contents(OUT).into_keys();
    let includes = headers.map(|name| format!("#include \"{OUT}/{}\"\n", name.display()));
    folder.write("all.hpp", String::from_iter(includes));
    for name in ["type_traits", "device/config_types", "device/detail/device_config_helper"] {
        folder.write(&format!("rocprim/{name}.hpp"), "");
    }
    folder
        .write("rocprim/config.hpp", fixture("stand_in.hpp"))
        .write("picks.cpp", fixture("picks.cpp.in"));
    let output = folder
        .output(Command::new("g++"), "-std=c++17 -Wall -Wextra -Werror -fsyntax-only picks.cpp");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn every_template_is_reached_and_the_rest_is_named() {
    let (folder, every) = (Folder::new(), fixture("every-algorithm.json"));
    let said = folder.write("a.json", &every).succeeds(&format!("{GENERATE} out a.json"));
    assert!(!said.contains("warning"), "{said}");
    assert_eq!(folder.contents("out").len(), 36);

    let fewer = (every.replace("device_search_n", "device_novel"))
        .replace(r#""input_type": "f32""#, r#""input_type": "u8""#)
        .replace(r#""mergepath_bs": 96"#, r#""mergepath_bs": 960"#);
    let said = folder.write("a.json", fewer).succeeds(&format!("{GENERATE} fewer a.json"));
    let parts = ["`device_novel`", "based on (input_type = u8)", "block_merge: no config"];
    has_all(&said, &parts);
    assert_eq!(folder.contents("fewer").len(), 33);
}

#[test]
fn one_gpu_at_a_time_gives_the_same_headers() {
    let folder = folder();
    folder.succeeds(&format!("{GENERATE} together a.json b.json c.json d.json"));
    for file in ["b", "a", "d", "c", "a"] {
        folder.succeeds(&format!("{GENERATE} apart {file}.json"));
    }
    assert_eq!(folder.contents("apart"), folder.contents("together"));
}

#[test]
fn an_existing_header_keeps_all_that_was_not_measured() {
    let (folder, old) = (folder(), fixture("device_reduce.hpp.in").replace("\r\n", "\n"));
    folder.write("e.json", fixture("every-algorithm.json"));
    folder.write("out/device_reduce.hpp", old.replace('\n', "\r\n"));
    folder.succeeds(&format!("{GENERATE} out a.json e.json"));
    folder.succeeds(&format!("{GENERATE} out e.json a.json --check"));

    let new = folder.read("out/device_reduce.hpp");
    assert_eq!(new.matches('\n').count(), new.matches("\r\n").count());
    has_all(&new, &["{128, 2}", "{96, 3}", "{512, 13}"]);
    assert!(!new.contains("{512, 11}") && !new.contains("CONFIG"), "{new}");
    let mut lines = new.lines();
    let replaced = old.find("    // CONFIG").unwrap()..old.find("    // Based").unwrap();
    for kept in old[..replaced.start].lines().chain(old[replaced.end..].lines()) {
        let kept = kept.trim_start_matches("    = comp_targets<");
        assert!(lines.any(|line| line.ends_with(kept)), "{kept} is not in:\n{new}");
    }
}

#[test]
fn a_damaged_header_is_named_and_changes_nothing() {
    let (folder, good) = (folder(), fixture("device_reduce.hpp.in"));
    for (bad, fault) in [
        (good[..good.find("{512, 13}").unwrap()].into(), "has an unclosed `{`"),
        (good.replace("#endif", ""), "cut short"),
        (good.replacen("    }", "", 2), "line"),
        (
            good.replace("using reduce", "<<<<<<< ours\nusing reduce"),
            "line 57 has a merge conflict",
        ),
        (good.replace("gfx906, gpu::mi50", "gfx90a, gpu::mi210"), "a second picker"),
        (good.replacen("gpu::mi50", "gpu::generic", 1), "a target with no picker"),
        (good.replace("reduce_config_picker", "default_reduce_config"), "older headers"),
    ] {
        let before = folder.write("out/device_reduce.hpp", bad).contents("out");
        folder.refuses(&format!("{GENERATE} out a.json"), &["device_reduce.hpp", fault]);
        assert_eq!(folder.contents("out"), before);
    }
}

#[test]
fn the_default_may_have_run_other_workloads() {
    let reduce = |cfg: Value, size| {
        row(json!({ "algo": "reduce", "key_type": "int", "size": size, "cfg": cfg }), 1e9)
    };
    let tuned = json!({ "bs": 64, "ipt": 2, "method": "raking_reduce" });
    let rows = [reduce("default".into(), 1), reduce("default".into(), 2), reduce(tuned, 3)];
    let folder = Folder::new();
    folder.write("a.json", google("gfx906", "AMD Instinct MI50/MI60", &rows));
    folder.succeeds(&format!("{GENERATE} out a.json"));
    has_all(&folder.read("out/device_reduce.hpp"), &["{64, 2}", "gpu::mi50"]);
}

#[test]
fn means_count_where_single_runs_are_not_reported() {
    let row = |bs, kind, speed: f64| json!({ "name": histogram("int", [1, 1], bs).to_string(), "aggregate_name": kind, "items_per_second": speed });
    let rows = [row(64, "mean", 1e9), row(64, "stddev", 9e9), row(96, "mean", 2e9)];
    let folder = Folder::new();
    folder
        .write("a.json", google("gfx942", "MI300X", &rows))
        .succeeds(&format!("{GENERATE} out a.json"));
    has_all(
        &folder.read("out/device_histogram.hpp"),
        &["{96, 5}", "gen::cdna3, target_arch::gfx942, gpu::mi300x"],
    );
}

#[test]
fn a_template_adds_an_algorithm() {
    let sort = |value_type: Option<&str>, bs, speed| {
        let mut meta =
            json!({ "algo": "sort", "subalgo": "block", "key_type": "float", "cfg": { "bs": bs } });
        value_type.into_iter().for_each(|name| meta["value_type"] = name.into());
        row(meta, speed)
    };
    let rows = [sort(None, 64, 1.5e9), sort(None, 1024, 1e9), sort(Some("int8_t"), 32, 1e9)];
    let folder = Folder::new();
    folder.write("a.json", google("gfx908", "MI100", &rows));
    folder.refuses(&format!("{GENERATE} out a.json"), &["device_sort_block.tera"]);
    folder.write(
        "more/device_sort_block.tera",
        r#"{% extends "base" %}
        {% block selectors %}class key_type, class value_type{% endblock %}
        {% block weight %}{{ cfg.bs ** 0.25 }}{% endblock %}
        {% block config %}params({{ cfg.bs }}){% endblock %}"#,
    );
    folder.succeeds(&format!("{GENERATE} out a.json --templates more"));
    has_all(
        &folder.read("out/device_sort_block.hpp"),
        &[
            "(!std::is_same<value_type, rocprim::empty_type>::value) && (sizeof(value_type) <= 1))\n    {\n        return params(32);",
            "&& (std::is_same<value_type, rocprim::empty_type>::value))\n    {\n        return params(1024);",
        ],
    );
}

#[test]
fn a_bad_file_is_named_and_changes_nothing() {
    let (folder, good) = (folder(), mi210());
    folder.succeeds(&format!("{GENERATE} out a.json"));
    let before = folder.contents("out");
    for (bad, parts) in [
        (good[..400].into(), ["record 2", "EOF"]),
        (good.replace("gfx90a", "gfx9999"), ["gfx9999", "unknown architecture"]),
        (good.replace("hdp_name", "other"), ["context", "`hdp_name`"]),
        (good.replacen("items_per_second", "other", 1), ["record 1", "`items_per_second`"]),
        (good.replacen("global_hist_ipt", "other", 1), ["record 1", "global_hist_ipt"]),
        (good.replacen("\\\"channels", "\\\"other", 1), ["record 1", "`channels`"]),
        (good.replace(":128", ":\\\"evil\\\""), ["record 2", "bs"]),
        (good.replace("raking_reduce", "x}; evil(); {"), ["record 9", "method"]),
        (good.replace("transform_pointer", "../x"), ["record 12", "not a name"]),
        (
            google("gfx908", "", &[json!({ "name": "a<b>", "items_per_second": 1 })]),
            ["record 1", "--name_format json"],
        ),
    ] {
        folder.write("bad.json", bad);
        folder
            .refuses(&format!("{GENERATE} out b.json bad.json"), &["bad.json", parts[0], parts[1]]);
    }
    assert_eq!(folder.contents("out"), before);
    folder.refuses("generate --out out b.json", &["--format rocprim"]);
}

#[test]
fn the_report_reads_these_files_too() {
    let folder = folder();
    folder.succeeds("report --format rocprim a.json --out page.html");
    has_all(&folder.read("page.html"), &["<th>bs</th>", ">50</td>", "custom_type&lt;", "-88.9%"]);
}

#[test]
fn mutated_files_never_panic() {
    for text in [mi210(), primbench()] {
        Folder::survives_mutations(Folder::new, "a.json", &text, &format!("{GENERATE} out a.json"));
    }
    let (header, arguments) = (fixture("device_reduce.hpp.in"), format!("{GENERATE} out a.json"));
    Folder::survives_mutations(folder, "out/device_reduce.hpp", &header, &arguments);
}
