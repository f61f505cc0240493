//! `dnn-host plugins`.

use std::fmt::Write;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use dnn_host::{
    DataType, Graph, GraphBuilder, GraphError, Host, Knob, LoadReport, Op, Plugin, PointwiseMode,
    Uid, Window,
};
use serde_json::{Value, json};

use crate::print;

#[derive(Args)]
pub(crate) struct Plugins {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Plugins {
    pub(crate) fn run(self, host: &Host) -> Result<()> {
        let probes = probes()?;
        if self.json {
            let list = |are_files: bool| {
                let reports =
                    host.reports().iter().filter(|report| report.path.is_some() == are_files);
                Vec::from_iter(reports.map(|report| to_json(report, &probes)))
            };
            return print(json!({ "version": 1, "plugins": list(true), "builtin": list(false) }));
        }
        let mut text = String::new();
        for report in host.reports() {
            describe(&mut text, report, &probes)?;
        }
        print(if text.is_empty() { "no plugins" } else { text.trim_end() })
    }
}

/// The ABI gives knobs only for a graph, so engines are shown these until they take one.
fn probes() -> Result<Vec<Graph>, GraphError> {
    let graph = |shapes: [[usize; 4]; 2],
                 op: fn(&mut GraphBuilder, Uid, Uid) -> Result<Uid, GraphError>| {
        let mut builder = GraphBuilder::new("probe", DataType::F32);
        let [a, b] = shapes.map(|dims| builder.input("", &dims));
        let result = op(&mut builder, a, b)?;
        builder.output("", result);
        builder.build()
    };
    let images = [1, 16, 16, 16];
    [
        graph([images, [16, 16, 3, 3]], |builder, x, w| {
            builder.convolution(x, w, Window::new(&[1, 1], &[1, 1]))
        }),
        graph([images, images], GraphBuilder::matmul),
        graph([images, [1, 16, 1, 1]], |builder, x, each| {
            builder.push(Op::Batchnorm {
                x,
                mean: each,
                inv_variance: each,
                scale: each,
                bias: each,
            })
        }),
        graph([images, images], |builder, a, b| builder.pointwise(PointwiseMode::Add, &[a, b])),
    ]
    .into_iter()
    .collect()
}

fn knobs(plugin: &Arc<Plugin>, engine: i64, probes: &[Graph]) -> Result<Vec<Knob>, String> {
    let mut found = Err(String::new());
    for probe in probes {
        found = found.or_else(|_| plugin.knobs(engine, probe));
    }
    found
}

fn describe(text: &mut String, report: &LoadReport, probes: &[Graph]) -> std::fmt::Result {
    let source = report.path.as_ref().map_or("built in".into(), |path| path.to_string_lossy());
    let plugin = match &report.outcome {
        Ok(plugin) => plugin,
        Err(reason) => return writeln!(text, "{source}: skipped: {reason}"),
    };
    let Plugin { name, version, api_version, device, .. } = &**plugin;
    writeln!(text, "{source}: {name} {version}, API {api_version}, for {device}")?;
    for engine in &plugin.engines {
        writeln!(text, "  engine {engine} (ID {})", engine.id)?;
        match knobs(plugin, engine.id, probes) {
            Err(reason) => writeln!(text, "    knobs unknown: {reason}")?,
            Ok(knobs) => {
                for Knob { id, default, constraint, description, deprecated, .. } in knobs {
                    let note = if deprecated { "; deprecated" } else { "" };
                    writeln!(text, "    {id} = {default}: {description} ({constraint}{note})")?;
                }
            }
        }
    }
    Ok(())
}

fn to_json(report: &LoadReport, probes: &[Graph]) -> Value {
    let mut entry = json!({
        "path": report.path.as_ref().map(|path| path.to_string_lossy()),
        "loaded": report.outcome.is_ok(),
        "reason": report.outcome.as_ref().err(),
        "engines": [],
    });
    let Ok(plugin) = &report.outcome else { return entry };
    entry["name"] = plugin.name.as_str().into();
    entry["version"] = plugin.version.as_str().into();
    entry["api_version"] = plugin.api_version.to_string().into();
    entry["device"] = plugin.device.to_string().into();
    let knob = |knob: &Knob| {
        json!({
            "id": knob.id,
            "description": knob.description,
            "default": knob.default.to_json(),
            "allowed": knob.constraint.to_string(),
            "deprecated": knob.deprecated,
        })
    };
    let engines = plugin.engines.iter().map(|engine| {
        let knobs = knobs(plugin, engine.id, probes);
        let listed = Vec::from_iter(knobs.iter().flatten().map(knob));
        json!({ "id": engine.id, "name": engine.name, "knobs": listed, "reason": knobs.err() })
    });
    entry["engines"] = engines.collect();
    entry
}
