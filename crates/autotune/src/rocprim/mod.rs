//! From rocPRIM's benchmark results to its config headers.

mod class;
mod read;
mod target;

pub(crate) use class::Class;

use crate::config::Name;
use crate::contest::{Contests, Event, Standing, Standings};
use crate::file;
use crate::gpu::Gpu;
use crate::template::Templates;
use anyhow::{Context as _, Result, ensure};
use class::Selector;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tera::Context;

/// The algorithms that have a template.
pub(crate) struct Algorithms {
    templates: Templates,
    known: BTreeMap<Name, Algorithm>,
}

struct Algorithm {
    /// The selectors, in C++.
    parameters: String,
    selectors: Vec<Selector>,
    is_weighted: bool,
}

#[derive(Serialize)]
struct Picker {
    target: String,
    cases: Vec<Case>,
}

#[derive(Serialize)]
struct Case {
    based_on: String,
    condition: String,
    config: String,
}

impl Algorithms {
    pub(crate) fn load(added: Option<&Path>) -> Result<Self> {
        let templates = Templates::load("rocprim", added)?;
        let mut known = BTreeMap::new();
        for name in templates.algorithms() {
            let part = |part| templates.render(name, part, Context::new());
            let parameters = part("selectors")?;
            let selectors =
                class::selectors(&parameters, &part("by_size")?).context(name.clone())?;
            // A weight that depends on the config cannot be rendered without one.
            let is_weighted = part("weight").is_err();
            known.insert(name.clone(), Algorithm { parameters, selectors, is_weighted });
        }
        Ok(Self { templates, known })
    }

    fn selectors(&self, algorithm: &Name) -> Result<&[Selector]> {
        self.templates.expect(algorithm)?;
        Ok(&self.known[algorithm].selectors)
    }

    /// Merges result files.
    pub(crate) fn read(&self, paths: &[PathBuf]) -> Result<Contests<Class>> {
        let mut contests = Contests::new();
        for path in paths {
            file::parse(path, |text| read::read(text, self, &mut contests))?;
        }
        ensure!(!contests.is_empty(), "no result file has a successful run");
        Ok(contests)
    }

    /// The config with the greatest weighted speed. A run of `default_config` does not say what its
    /// values were, and so cannot win.
    pub(crate) fn winner<'a>(
        &self,
        algorithm: &Name,
        standings: &'a Standings<'a>,
    ) -> Result<Option<&'a Standing<'a>>> {
        let mut named = standings.0.iter().filter(|standing| !standing.config.is_empty());
        if !self.known[algorithm].is_weighted {
            return Ok(named.next());
        }
        let mut best = (0.0, None);
        for standing in named {
            let weight = self.templates.render_for(algorithm, "weight", standing.config)?;
            let weight: f64 =
                weight.parse().with_context(|| format!("{algorithm}: the weight `{weight}`"))?;
            if standing.speed * weight > best.0 {
                best = (standing.speed * weight, Some(standing));
            }
        }
        Ok(best.1)
    }

    /// The name and text of each algorithm's header.
    pub(crate) fn render(
        &self,
        contests: &Contests<Class>,
        fallback: Option<&str>,
    ) -> Result<Vec<(String, String)>> {
        let mut headers = BTreeMap::<&Name, BTreeMap<&Gpu, Vec<Case>>>::new();
        for (Event { algorithm, gpu, class }, contest) in contests {
            let pickers = headers.entry(algorithm).or_default();
            let Some(condition) = class.condition(self.selectors(algorithm)?) else { continue };
            if let Some(winner) = self.winner(algorithm, &contest.standings())? {
                let config = self.templates.render_for(algorithm, "config", winner.config)?;
                pickers.entry(gpu).or_default().push(Case {
                    based_on: class.to_string(),
                    condition,
                    config,
                });
            }
        }
        let header = |(algorithm, pickers): (&Name, _)| {
            let text = self.header(algorithm, pickers, fallback).context(algorithm.clone())?;
            Ok((format!("{algorithm}.hpp"), text + "\n"))
        };
        headers.into_iter().map(header).collect()
    }

    fn header(
        &self,
        algorithm: &Name,
        pickers: BTreeMap<&Gpu, Vec<Case>>,
        fallback: Option<&str>,
    ) -> Result<String> {
        let Algorithm { parameters, selectors, .. } = &self.known[algorithm];
        let fallback = target::fallback(&Vec::from_iter(pickers.keys().copied()), fallback)?;
        let pickers = pickers
            .into_iter()
            .map(|(gpu, cases)| Picker { target: target::comp_target(gpu), cases });
        let mut context = Context::new();
        context.insert("name", algorithm.strip_prefix("device_").unwrap_or(algorithm));
        context.insert("parameters", parameters);
        context.insert("arguments", &Vec::from_iter(selectors.iter().map(|s| &*s.name)).join(", "));
        for part in ["type", "default"] {
            context.insert(
                format!("{part}_code"),
                &self.templates.render(algorithm, part, context.clone())?,
            );
        }
        context.insert("fallback", &target::comp_target(fallback));
        context.insert("pickers", &Vec::from_iter(pickers));
        self.templates.render(algorithm, "file", context)
    }
}
