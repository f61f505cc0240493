//! The files of `autotune`.

use crate::{Folder, Target, fixture};
use anyhow::Result;
use clap::Parser;

const GOOGLE_BENCHMARK: &str = r#"{"context":{"hdp_gcn_arch_name":"gfx90a:xnack-","hdp_name":"AMD Instinct MI210"},"benchmarks":[
{"name":"{\"algo\":\"reduce\",\"key_type\":\"double\",\"cfg\":{\"bs\":128,\"ipt\":2,\"method\":\"a::raking_reduce\"}}/manual_time","items_per_second":2e9},
{"name":"{\"algo\":\"reduce\",\"key_type\":\"double\",\"cfg\":\"default_config\"}","items_per_second":1e9},
{"name":"x_cv","aggregate_name":"cv","items_per_second": NaN}]}"#;
const PRIMBENCH: &str = r#"{"context":{"general":{"gpu_arch":"gfx1100","gpu_name":"RX 7900"}},"specializations":[
{"meta":{"algo":"device_transform","value_type":"i64","bytes":1,"cfg":{"bs":64,"ipt":2}},"items_per_second":9e9,"noise_percent":0.05},
{"meta":{"algo":"histogram","value_type":"int","channels":4,"active_channels":"3","cfg":{"bs":64,"ipt":5,"max_grid_size":9,
"shared_impl_max_bins":9,"shared_impl_histograms":3,"global_hist_bs":64,"global_hist_ipt":4}},"items_per_second":4e9}]}"#;

pub(crate) const TARGETS: &[Target] = &[
    Target { name: "space", seeds: space_seeds, run: space },
    Target { name: "plan", seeds: || vec![own_fixture("plan-v1.json")], run: plan },
    Target { name: "results", seeds: || vec![own_fixture("results-v1.json")], run: results },
    Target { name: "winners", seeds: || vec![own_fixture("winners-v1.json")], run: winners },
    Target {
        name: "rocprim",
        seeds: || vec![GOOGLE_BENCHMARK.into(), PRIMBENCH.into()],
        run: rocprim,
    },
];

fn own_fixture(name: &str) -> Vec<u8> {
    fixture(&format!("crates/autotune/tests/autotune/fixtures/{name}"))
}

fn autotune(folder: &Folder, line: &str) -> Result<()> {
    #[derive(Parser)]
    struct Arguments {
        #[command(subcommand)]
        command: autotune::Command,
    }
    Arguments::parse_from(folder.arguments(&format!("autotune {line}"))).command.run()
}

fn space_seeds() -> Vec<Vec<u8>> {
    vec![own_fixture("scan.toml"), fixture("tuning/spaces/histogram.toml")]
}

fn space(input: &[u8], folder: &Folder) -> Result<()> {
    folder.write("scan.toml", input);
    autotune(folder, "build --arch sm_90 --spaces @ --winners @ --limit 4 --list")
}

/// Only a GPU or a simulator goes on from a plan, and those are too slow or too far away.
fn plan(input: &[u8], folder: &Folder) -> Result<()> {
    folder.write("plan.json", input);
    let error = autotune(folder, "run @ --device cpu --out @/results.json").unwrap_err();
    if error.to_string().starts_with("the candidates are for") { Ok(()) } else { Err(error) }
}

fn results(input: &[u8], folder: &Folder) -> Result<()> {
    folder.write("demo.tera", own_fixture("demo.tera"));
    folder.write("in.json", input);
    autotune(folder, "generate @/in.json --templates @ --out @/out")?;
    autotune(folder, "generate --templates @ --out @/out --check").unwrap();
    autotune(folder, "report @/in.json --templates @ --winners @/out --out @/report.html")
}

fn winners(input: &[u8], folder: &Folder) -> Result<()> {
    folder.write("demo.tera", own_fixture("demo.tera"));
    folder.write("sm_90.json", input);
    autotune(folder, "generate --templates @ --winners @ --out @/out")?;
    autotune(folder, "explain --arch sm_100 --winners @").unwrap();
    Ok(())
}

fn rocprim(input: &[u8], folder: &Folder) -> Result<()> {
    folder.write("in.json", input);
    autotune(folder, "generate --format rocprim @/in.json --out @/out")?;
    autotune(folder, "report --format rocprim @/in.json --out @/report.html")
}
