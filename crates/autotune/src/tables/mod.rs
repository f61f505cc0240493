//! The kernels' `const` tables.

mod explain;
mod winners;

pub(crate) use explain::Explain;
pub(crate) use winners::Winners;

use crate::class::{Class, Kind};
use crate::config::{Config, Name};
use crate::template::Templates;
use anyhow::{Context as _, Result};
use manifests::gpu::Target;
use serde::Serialize;
use tera::Context;

/// A line of a table.
pub(crate) struct Entry<'a> {
    algorithm: &'a Name,
    class: &'a Class,
    config: &'a Config,
    based_on: String,
    /// The architecture and the model that it was measured on.
    gpu: [&'a str; 2],
    /// The targets that take it, whatever their model.
    targets: Vec<&'a str>,
}

impl<'a> Entry<'a> {
    /// An entry for a config that is yet to be measured.
    pub(crate) fn trial(
        target: &'a Target,
        algorithm: &'a Name,
        class: &'a Class,
        config: &'a Config,
    ) -> Self {
        let (gpu, targets) = ([&*target.name, ""], vec![&*target.name]);
        Self { algorithm, class, config, based_on: "nothing".into(), gpu, targets }
    }
}

/// An entry, as templates see it.
#[derive(Serialize)]
struct Case<'a> {
    based_on: &'a str,
    gpu: [&'a str; 2],
    targets: &'a [&'a str],
    bytes: [u32; 2],
    value_bytes: [u32; 2],
    float: &'static str,
    channels: Option<[u32; 2]>,
    config: Option<String>,
}

/// The name and text of a file for each template, and of their index.
pub(crate) fn render(
    templates: &Templates,
    mut entries: Vec<Entry<'_>>,
) -> Result<Vec<(String, String)>> {
    entries.sort_by_key(|entry| (entry.class.channels.is_none(), entry.class, entry.gpu));
    entries.iter().try_for_each(|entry| templates.expect(entry.algorithm))?;
    let mut files = Vec::new();
    for algorithm in templates.algorithms() {
        let own = entries.iter().filter(|entry| entry.algorithm == algorithm);
        let cases: Vec<_> = own.map(|entry| case(templates, entry)).collect::<Result<_>>()?;
        let mut context = Context::new();
        context.insert("type", &templates.render(algorithm, "type", Context::new())?);
        context.insert("cases", &cases);
        files.push((
            format!("{algorithm}.rs"),
            templates.render(algorithm, "file", context)? + "\n",
        ));
    }
    if let Some(any) = templates.algorithms().first() {
        let mut context = Context::new();
        context.insert("algorithms", templates.algorithms());
        files.push(("mod.rs".into(), templates.render(any, "index", context)? + "\n"));
    }
    Ok(files)
}

fn case<'a>(templates: &Templates, entry: &'a Entry<'_>) -> Result<Case<'a>> {
    let Entry { algorithm, class, config, ref based_on, gpu, ref targets } = *entry;
    let Class { kind, bytes, value_bytes, channels, .. } = *class;
    let code = (!config.is_empty()).then(|| templates.render_for(algorithm, "config", config));
    let config = code.transpose().with_context(|| format!("{algorithm} {class} on {}", gpu[0]))?;
    let float = match kind {
        Kind::Float => "Some(true)",
        Kind::NotFloat => "Some(false)",
        Kind::Any => "None",
    };
    Ok(Case { based_on, gpu, targets, bytes, value_bytes, float, channels, config })
}
