//! `dnn-host tune`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use dnn_host::{Host, PrimingFailure, Strategy, Trial, TuneMode, TuneOptions};
use indicatif::ProgressBar;
use serde_json::{Map, Value, json};

use crate::options::{Target, describe_knobs, describe_nodes, read_graph};
use crate::{print, table};

#[derive(Args)]
pub(crate) struct Tune {
    /// A graph, in hipDNN's JSON
    graph: PathBuf,
    #[command(flatten)]
    target: Target,
    /// First let engines that can search for themselves do so
    #[arg(long)]
    exhaustive: bool,
    /// If that search fails, time the engine anyway
    #[arg(long, requires = "exhaustive")]
    benchmark_unprimed: bool,
    /// Time each candidate this often [default: until its times are stable]
    #[arg(long)]
    runs: Option<std::num::NonZeroUsize>,
    /// A knob to vary, besides those named tune.*
    #[arg(long, value_name = "ID")]
    sweep: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Tune {
    pub(crate) fn run(self, host: &Host) -> Result<()> {
        let (graph, mut options) = (read_graph(&self.graph)?, TuneOptions::default());
        options.plan = self.target.options(host)?;
        options.sweep = self.sweep;
        options.strategy =
            self.runs.map_or_else(Strategy::default, |runs| Strategy::Fixed(runs.get()));
        if self.exhaustive {
            options.mode = TuneMode::Exhaustive;
        }
        if self.benchmark_unprimed {
            options.priming_failure = PrimingFailure::BenchmarkUnprimed;
        }
        let bar = ProgressBar::new(1);
        let parts = self.target.session(host, &graph)?.tune_with_progress(
            &graph,
            &options,
            |done, total| {
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            },
        );
        bar.finish_and_clear();
        let parts = parts?;

        if self.json {
            let parts = parts.iter().map(|part| {
                json!({ "nodes": Vec::from_iter(part.nodes.clone()), "trials": Value::from_iter(part.trials.iter().map(to_json)) })
            });
            return print(json!({ "version": 1, "parts": Value::from_iter(parts) }));
        }
        parts.iter().try_for_each(|part| {
            let mut ranking = table(&[
                "rank",
                "engine",
                "knobs",
                "min µs",
                "mean µs",
                "runs",
                "workspace",
                "notes",
            ]);
            ranking.add_rows(part.trials.iter().map(to_row));
            print(format_args!(
                "Nodes {}\n{}",
                describe_nodes(&graph, &part.nodes),
                ranking.trim_fmt()
            ))
        })
    }
}

fn rank(trial: &Trial) -> i64 {
    trial.rank.map_or(-1, |rank| rank as i64)
}

fn to_row(trial: &Trial) -> [String; 8] {
    let micros = |time: std::time::Duration| format!("{:.1}", time.as_secs_f64() * 1e6);
    let times = trial
        .outcome
        .as_ref()
        .map(|timing| [micros(timing.min), micros(timing.mean), timing.runs.to_string()]);
    let [min, mean, runs] = times.unwrap_or_default();
    let notes = [
        trial.outcome.clone().err(),
        trial.outcome.as_ref().is_ok_and(|timing| !timing.converged).then(|| "not stable".into()),
        trial.ran_exhaustive.then(|| "primed".into()),
        trial.unprimed_reason.as_ref().map(|reason| format!("not primed: {reason}")),
    ];
    let notes = Vec::from_iter(notes.into_iter().flatten()).join("; ");
    [
        rank(trial).to_string(),
        trial.engine.name.clone(),
        describe_knobs(&trial.knobs),
        min,
        mean,
        runs,
        trial.workspace.to_string(),
        notes,
    ]
}

fn to_json(trial: &Trial) -> Value {
    let timing = trial.outcome.as_ref().ok();
    json!({
        "rank": rank(trial),
        "engine": trial.engine.name,
        "engine_id": trial.engine.id,
        "knobs": Map::from_iter(trial.knobs.iter().map(|(id, value)| (id.clone(), value.to_json()))),
        "min_seconds": timing.map(|timing| timing.min.as_secs_f64()),
        "mean_seconds": timing.map(|timing| timing.mean.as_secs_f64()),
        "runs": timing.map(|timing| timing.runs),
        "converged": timing.map(|timing| timing.converged),
        "workspace": trial.workspace,
        "supports_exhaustive": trial.supports_exhaustive,
        "ran_exhaustive": trial.ran_exhaustive,
        "unprimed_reason": trial.unprimed_reason,
        "error": trial.outcome.as_ref().err(),
    })
}
