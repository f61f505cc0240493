//! The file that `autotune run` writes.

use crate::class::{Class, is_default};
use crate::config::{Config, Name};
use crate::contest::{Contests, Event, Timing};
use crate::file::{self, Version};
use crate::gpu::{self, Gpu};
use crate::template::Templates;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Deserialize, Serialize)]
pub(crate) struct Results {
    pub(crate) version: Version,
    pub(crate) arch: String,
    /// The name that the GPU is sold under.
    pub(crate) gpu: String,
    /// The checksum of the plan.
    #[serde(default)]
    pub(crate) plan: u32,
    /// A candidate for each time that a run ended while checking it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) suspects: Vec<String>,
    #[serde(deserialize_with = "file::numbered", skip_serializing)]
    pub(crate) records: Vec<Record>,
}

/// How one candidate did.
#[derive(Deserialize, Serialize)]
pub(crate) struct Record {
    pub(crate) algorithm: Name,
    pub(crate) class: Class,
    pub(crate) config: Config,
    /// Whether prim has this config where nothing is measured.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) is_default: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) timings: Vec<Timing>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) failure: Option<String>,
}

impl Results {
    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        Ok(output_file::write(path, file::to_json(self, "records", &self.records)?)?)
    }

    pub(crate) fn gpu(&self) -> Result<Gpu> {
        let arch = Name::from_text(&gpu::target(&self.arch)?.name);
        Ok(Gpu { arch, model: Name::from_text(&self.gpu) })
    }
}

impl Record {
    fn enter(self, gpu: &Gpu, templates: &Templates, contests: &mut Contests<Class>) -> Result<()> {
        let Self { algorithm, class, config, is_default, timings, failure } = self;
        ensure!(is_default || !config.is_empty(), "its config has no fields");
        ensure!(
            failure.is_some() || !timings.is_empty(),
            "it has neither `timings` nor a `failure`"
        );
        templates.check(&algorithm, &config)?;
        let contest = contests.entry(Event { algorithm, gpu: gpu.clone(), class }).or_default();
        if let Some(reason) = failure {
            contest.disqualify(config.clone(), reason);
        }
        contest.add(config, is_default, timings)
    }
}

/// Merges result files.
pub(crate) fn read(paths: &[PathBuf], templates: &Templates) -> Result<Contests<Class>> {
    let mut contests = Contests::new();
    for path in paths {
        file::parse(path, |text| {
            let results: Results = serde_json::from_str(text).map_err(|error| {
                let is_rocprims =
                    text.contains("\"benchmarks\"") || text.contains("\"specializations\"");
                let error = anyhow::Error::from(error);
                if is_rocprims { error.context("this needs --format rocprim") } else { error }
            })?;
            let gpu = results.gpu().context("`arch`")?;
            results.records.into_iter().enumerate().try_for_each(|(index, record)| {
                record.enter(&gpu, templates, &mut contests).with_context(|| file::record(index))
            })
        })?;
    }
    Ok(contests)
}
