//! The JSON of Google Benchmark and of primbench.

use super::class::{Argument, Class, Kind, Selector};
use super::{Algorithms, target};
use crate::config::{Config, Name};
use crate::contest::{Contests, Event, Timing};
use crate::file;
use crate::gpu::Gpu;
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::borrow::Cow;

/// What Google Benchmark writes for numbers that JSON lacks.
const NOT_FINITE: [&str; 4] = [": NaN", ": -NaN", ": Infinity", ": -Infinity"];
const AGGREGATES: [&str; 4] = ["_mean", "_median", "_stddev", "_cv"];

/// A record's algorithm, selectors and config, and whatever describes its input.
type Meta = Map<String, Value>;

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

#[derive(Deserialize)]
struct General {
    gpu_arch: String,
    gpu_name: String,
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
    meta: Meta,
    items_per_second: f64,
    noise_percent: Option<f64>,
}

pub(super) fn read(
    text: &str,
    algorithms: &Algorithms,
    contests: &mut Contests<Class>,
) -> Result<()> {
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
    let mut reader = Reader { algorithms, gpu, contests };
    for (index, row) in benchmarks.into_iter().enumerate() {
        let counts = row.aggregate().is_none_or(|kind| kind == "mean" && !has_runs);
        if counts && !row.error_occurred && !row.skipped {
            let mut enter = || {
                let speed = row.items_per_second.context("missing field `items_per_second`")?;
                reader.enter(row.meta()?, speed, 0.0)
            };
            enter().with_context(|| file::record(index))?;
        }
    }
    for (index, row) in specializations.into_iter().enumerate() {
        let noise = row.noise_percent.unwrap_or(0.0) / 100.0;
        reader.enter(row.meta, row.items_per_second, noise).with_context(|| file::record(index))?;
    }
    Ok(())
}

impl Machine {
    fn gpu(&self) -> Result<Gpu> {
        match (&self.general, &self.hdp_gcn_arch_name, &self.hdp_name) {
            (Some(general), ..) => target::identify(&general.gpu_arch, &general.gpu_name),
            (_, Some(arch), Some(name)) => target::identify(arch, name),
            (_, None, _) => bail!("missing field `hdp_gcn_arch_name`"),
            (.., None) => bail!("missing field `hdp_name`"),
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
        Meta::deserialize(&mut serde_json::Deserializer::from_str(&self.name))
            .context("its name is not JSON; run the benchmark with --name_format json")
    }
}

struct Reader<'a> {
    algorithms: &'a Algorithms,
    gpu: Gpu,
    contests: &'a mut Contests<Class>,
}

impl Reader<'_> {
    fn enter(&mut self, mut meta: Meta, items_per_second: f64, noise: f64) -> Result<()> {
        // A run that failed without saying so.
        if items_per_second == 0.0 {
            return Ok(());
        }
        let algorithm = algorithm(&mut meta)?;
        let selectors = self.algorithms.selectors(&algorithm)?.iter().enumerate();
        let class = selectors.map(|(index, selector)| argument(&mut meta, selector, index > 0));
        let class = Class(class.collect::<Result<_>>()?);
        let config = config(meta.remove("cfg").context("missing field `cfg`")?)?;
        self.algorithms.templates.check(&algorithm, &config)?;

        let timing = Timing { workload: Value::Object(meta).to_string(), items_per_second, noise };
        let contest =
            self.contests.entry(Event { algorithm, gpu: self.gpu.clone(), class }).or_default();
        let is_default = config.is_empty();
        contest.add(config, is_default, vec![timing])
    }
}

/// As in `device_histogram`.
fn algorithm(meta: &mut Meta) -> Result<Name> {
    let mut take = |key| match meta.remove(key) {
        Some(Value::String(text)) => Ok(Some(text)),
        Some(_) => bail!("`{key}` is not a string"),
        None => Ok(None),
    };
    let level = take("lvl")?.unwrap_or_else(|| "device".into()) + "_";
    let name = take("algo")?.context("missing field `algo`")?;
    let variant = take("subalgo")?.map(|variant| format!("_{variant}")).unwrap_or_default();
    let name = format!("{level}{}{variant}", name.strip_prefix(&level).unwrap_or(&name));
    name.try_into().map_err(|error| anyhow!("{error}"))
}

fn argument(
    meta: &mut Meta,
    Selector { name, kind }: &Selector,
    is_optional: bool,
) -> Result<(Name, Argument)> {
    let argument = match (meta.remove(&**name), kind) {
        (Some(value), Kind::Constant) => {
            Argument::Constant(number(&value).with_context(|| format!("`{name}` is not a number"))?)
        }
        (Some(Value::String(text)), _) => Argument::of_type(&text),
        (Some(_), _) => bail!("`{name}` is not a string"),
        (None, Kind::Size) if is_optional => Argument::Empty,
        (None, _) => bail!("missing field `{name}`"),
    };
    Ok((name.clone(), argument))
}

fn number(value: &Value) -> Option<u32> {
    match value {
        Value::String(text) => text.parse().ok(),
        Value::Bool(flag) => Some((*flag).into()),
        _ => value.as_u64()?.try_into().ok(),
    }
}

/// Keeps the fields that are numbers or enumerators, so that nothing else can reach a header.
fn config(value: Value) -> Result<Config> {
    let mut config = Config::default();
    let fields = match value {
        Value::Object(fields) => fields,
        Value::String(text) if text.starts_with("default") => return Ok(config),
        _ => bail!("`cfg` is neither an object nor \"default_config\""),
    };
    for (name, value) in fields {
        let Ok(name) = Name::try_from(name) else { continue };
        if let Some(number) = number(&value) {
            config.numbers.insert(name, number);
        } else if let Some(word) = value.as_str().and_then(enumerator) {
            config.words.insert(name, word);
        }
    }
    ensure!(!config.is_empty(), "`cfg` has no number and no enumerator");
    Ok(config)
}

/// The last part of a path such as `::rocprim::block_scan_algorithm::using_warp_scan`.
fn enumerator(path: &str) -> Option<Name> {
    let mut parts = path.trim_start_matches("::").split("::").map(|part| part.parse().ok());
    parts.try_fold(None, |_, part| part.map(Some))?
}
