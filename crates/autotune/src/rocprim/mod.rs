//! From rocPRIM's benchmark results to its config headers.

mod class;
mod header;
mod read;
mod record;
mod target;

pub(crate) use class::Class;

use crate::config::Name;
use crate::contest::{Contests, Event, Standing, Standings};
use crate::file;
use crate::gpu::Gpu;
use crate::template::Templates;
use anyhow::{Context as _, Result, ensure};
use class::Selector;
use header::Header;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use tera::Context;

/// The algorithms that have a template.
pub(crate) struct Algorithms {
    templates: Templates,
    known: BTreeMap<Name, Algorithm>,
}

struct Algorithm {
    /// The pickers' template parameters in C++, and their names.
    parameters: String,
    arguments: String,
    selectors: Vec<Selector>,
    is_weighted: bool,
}

/// The cases of one header.
type Pickers<'a> = BTreeMap<&'a Gpu, Vec<Case>>;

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
            let (selectors, more) = (part("selectors")?, part("more_parameters")?);
            let parameters = [&*selectors, &more].join(", ").trim_end_matches(", ").to_owned();
            let parse = |list| class::selectors(list, &part("by_size")?).context(name.clone());
            let arguments =
                Vec::from_iter(parse(&parameters)?.iter().map(|each| each.name.to_string()));
            let algorithm = Algorithm {
                selectors: parse(&selectors)?,
                arguments: arguments.join(", "),
                parameters,
                // A weight that depends on the config cannot be rendered without one.
                is_weighted: part("weight").is_err(),
            };
            known.insert(name.clone(), algorithm);
        }
        Ok(Self { templates, known })
    }

    /// Merges result files, and names the algorithms that it has to leave out.
    pub(crate) fn read(&self, paths: &[PathBuf]) -> Result<Contests<Class>> {
        let mut results = read::Results::default();
        for path in paths {
            file::parse(path, |text| read::read(text, self, &mut results))?;
        }
        for algorithm in &results.without_template {
            eprintln!("warning: {}", Templates::lack_of(algorithm));
        }
        let has_runs = !results.contests.is_empty();
        ensure!(has_runs, "no result file has a successful run of an algorithm with a template");
        Ok(results.contests)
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

    /// The path and text of each header in `folder` that the contests have winners for.
    pub(crate) fn render(
        &self,
        contests: &Contests<Class>,
        folder: &Path,
        fallback: Option<&str>,
    ) -> Result<Vec<(PathBuf, String)>> {
        let header = |(algorithm, pickers)| {
            let path = folder.join(format!("{algorithm}.hpp"));
            let text = self.header(algorithm, pickers).context(Name::clone(algorithm))?;
            let text = update(&path, short_name(algorithm), text, fallback)
                .with_context(|| format!("cannot update {}", path.display()))?;
            Ok((path, text))
        };
        self.cases(contests)?.into_iter().map(header).collect()
    }

    /// Says on stderr what was measured and gives no case.
    fn cases<'a>(&self, contests: &'a Contests<Class>) -> Result<BTreeMap<&'a Name, Pickers<'a>>> {
        let mut headers = BTreeMap::<_, Pickers>::new();
        let mut left_out = BTreeMap::<_, BTreeSet<_>>::new();
        for (Event { algorithm, gpu, class }, contest) in contests {
            let mut leave_out = |why| left_out.entry((algorithm, why)).or_default().insert(class);
            let Some(condition) = class.condition(algorithm, &self.known[algorithm].selectors)
            else {
                leave_out("no class is based on");
                continue;
            };
            let standings = contest.standings();
            let Some(winner) = self.winner(algorithm, &standings)? else {
                leave_out("no config that can be chosen was run for");
                continue;
            };
            let cases = headers.entry(algorithm).or_default().entry(gpu).or_default();
            if cases.iter().any(|case| case.condition == condition) {
                leave_out("another type stands for the class of");
                continue;
            }
            let config = self.templates.render_for(algorithm, "config", winner.config)?;
            // Tera needs the spaces, to tell C++'s braces from its own.
            let config = config.replace("{ ", "{").replace(" }", "}");
            cases.push(Case { based_on: class.to_string(), condition, config });
        }
        for ((algorithm, why), classes) in left_out {
            let classes =
                classes.iter().map(|class| format!("({})", class.to_string().escape_debug()));
            eprintln!("warning: {algorithm}: {why} {}", Vec::from_iter(classes).join(", "));
        }
        ensure!(!headers.is_empty(), "the results have no winner to write");
        Ok(headers)
    }

    fn header(&self, algorithm: &Name, pickers: Pickers<'_>) -> Result<String> {
        let Algorithm { parameters, arguments, .. } = &self.known[algorithm];
        let mut context = Context::new();
        context.insert("name", short_name(algorithm));
        context.insert("parameters", parameters);
        context.insert("arguments", arguments);
        for part in ["type", "default"] {
            context.insert(
                format!("{part}_code"),
                &self.templates.render(algorithm, part, context.clone())?,
            );
        }
        let fallback = target::fallback(pickers.keys().copied());
        context.insert("fallback", &fallback.map(target::comp_target));
        let pickers = pickers
            .into_iter()
            .map(|(gpu, cases)| Picker { target: target::comp_target(gpu), cases });
        context.insert("pickers", &Vec::from_iter(pickers));
        Ok(self.templates.render(algorithm, "file", context)? + "\n")
    }
}

fn short_name(algorithm: &Name) -> &str {
    algorithm.strip_prefix("device_").unwrap_or(algorithm)
}

/// What the header at `path`, if there is one, becomes with the cases of the header `text`.
fn update(path: &Path, name: &str, mut text: String, fallback: Option<&str>) -> Result<String> {
    let old = path.try_exists()?.then(|| file::read_text(path)).transpose()?;
    if let Some(old) = &old {
        let old = old.replace("\r\n", "\n");
        text = Header::parse(&old, name)?.updated_with(&Header::parse(&text, name)?);
    }
    if let Some(fallback) = fallback {
        text = Header::parse(&text, name)?.with_fallback(fallback)?;
    }
    let has_crlf = old.is_some_and(|old| old.contains("\r\n"));
    Ok(if has_crlf { text.replace('\n', "\r\n") } else { text })
}
