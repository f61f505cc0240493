//! The JSON of Google Benchmark and of primbench.

use super::record::Meta;
use super::{Algorithms, Class, target};
use crate::config::Name;
use crate::contest::{Contests, Event, Timing};
use crate::file;
use crate::gpu::Gpu;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::collections::BTreeSet;

/// What Google Benchmark writes for numbers that JSON lacks.
const NOT_FINITE: [&str; 4] = [": NaN", ": -NaN", ": Infinity", ": -Infinity"];
const AGGREGATES: [&str; 4] = ["_mean", "_median", "_stddev", "_cv"];

/// What the files read so far hold.
#[derive(Default)]
pub(super) struct Results {
    pub(super) contests: Contests<Class>,
    pub(super) without_template: BTreeSet<Name>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a `context`")]
struct File {
    context: Machine,
    #[serde(default, deserialize_with = "file::numbered")]
    benchmarks: Vec<Benchmark>,
    #[serde(default, deserialize_with = "file::numbered")]
    specializations: Vec<Specialization>,
}

#[derive(Deserialize)]
struct Machine {
    hdp_gcn_arch_name: Option<String>,
    hdp_name: Option<String>,
    general: Option<General>,
}

/// primbench's first layouts have `gpu_arch` and `gpu_name`, and its later ones `gpu`.
#[derive(Deserialize)]
struct General {
    gpu_arch: Option<String>,
    gpu_name: Option<String>,
    gpu: Option<Product>,
}

#[derive(Deserialize)]
struct Product {
    arch: String,
    name: String,
}

/// Google Benchmark's record.
#[derive(Deserialize)]
struct Benchmark {
    name: String,
    aggregate_name: Option<String>,
    #[serde(default)]
    error_occurred: bool,
    #[serde(default)]
    skipped: bool,
    items_per_second: Option<f64>,
}

/// primbench's record.
#[derive(Deserialize)]
struct Specialization {
    meta: Map<String, Value>,
    items_per_second: f64,
    noise_percent: Option<f64>,
}

pub(super) fn read(text: &str, algorithms: &Algorithms, results: &mut Results) -> Result<()> {
    let text = NOT_FINITE.iter().fold(Cow::Borrowed(text), |text, number| {
        if text.contains(number) { text.replace(number, ": null").into() } else { text }
    });
    let File { context, benchmarks, specializations } = serde_json::from_str(&text)?;
    drop(text);
    let gpu = context.gpu().context("`context`")?;
    ensure!(
        benchmarks.len() + specializations.len() > 0,
        "it has no `benchmarks` or `specializations`"
    );

    // Means count only where single runs were not reported.
    let has_runs = benchmarks.iter().any(|row| row.aggregate().is_none() && !row.error_occurred);
    let mut reader = Reader { algorithms, gpu, results };
    for (index, row) in benchmarks.into_iter().enumerate() {
        let counts = row.aggregate().is_none_or(|kind| kind == "mean" && !has_runs);
        if counts && !row.error_occurred && !row.skipped {
            let entered = row.meta().and_then(|meta| reader.enter(meta, row.items_per_second, 0.0));
            entered.with_context(|| file::record(index))?;
        }
    }
    for (index, row) in specializations.into_iter().enumerate() {
        let noise = row.noise_percent.unwrap_or(0.0) / 100.0;
        let entered = reader.enter(Meta(row.meta), Some(row.items_per_second), noise);
        entered.with_context(|| file::record(index))?;
    }
    Ok(())
}

impl Machine {
    fn gpu(&self) -> Result<Gpu> {
        let [(arch_key, arch), (name_key, name)] = match &self.general {
            Some(General { gpu: Some(gpu), .. }) => return target::identify(&gpu.arch, &gpu.name),
            Some(general) => [("gpu", &general.gpu_arch), ("gpu_name", &general.gpu_name)],
            None => [("hdp_gcn_arch_name", &self.hdp_gcn_arch_name), ("hdp_name", &self.hdp_name)],
        };
        match (arch, name) {
            (Some(arch), Some(name)) => target::identify(arch, name),
            (None, _) => bail!("missing field `{arch_key}`"),
            (_, None) => bail!("missing field `{name_key}`"),
        }
    }
}

impl Benchmark {
    fn aggregate(&self) -> Option<&str> {
        let by_suffix =
            || AGGREGATES.iter().find(|&end| self.name.ends_with(end)).map(|end| &end[1..]);
        self.aggregate_name.as_deref().or_else(by_suffix)
    }

    /// The object that the name begins with.
    fn meta(&self) -> Result<Meta> {
        Map::deserialize(&mut serde_json::Deserializer::from_str(&self.name))
            .map(Meta)
            .context("its name is not JSON; run the benchmark with --name_format json")
    }
}

struct Reader<'a> {
    algorithms: &'a Algorithms,
    gpu: Gpu,
    results: &'a mut Results,
}

impl Reader<'_> {
    fn enter(&mut self, mut meta: Meta, items_per_second: Option<f64>, noise: f64) -> Result<()> {
        // A run that failed without saying so.
        if items_per_second == Some(0.0) {
            return Ok(());
        }
        let algorithm = meta.take_algorithm()?;
        let Some(known) = self.algorithms.known.get(&algorithm) else {
            self.results.without_template.insert(algorithm);
            return Ok(());
        };
        let items_per_second = items_per_second.context("missing field `items_per_second`")?;
        let (class, config) = (meta.take_class(&known.selectors)?, meta.take_config()?);
        self.algorithms.templates.check(&algorithm, &config)?;

        let timing = Timing { workload: meta.into_workload(), items_per_second, noise };
        let event = Event { algorithm, gpu: self.gpu.clone(), class };
        let is_default = config.is_empty();
        self.results.contests.entry(event).or_default().add(config, is_default, vec![timing])
    }
}
