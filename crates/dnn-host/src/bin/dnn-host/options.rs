//! Options that several commands share, and how plans are shown.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use dnn_host::{EngineInfo, Graph, Host, KnobValue, LoadMode, PlanOptions, Session, Settings};
use offload::Device;

#[derive(Args)]
#[command(next_help_heading = "Plugins")]
pub(crate) struct HostOptions {
    /// A folder of plugins, or one plugin, to load after those in HIPDNN_PLUGIN_DIR
    #[arg(long, global = true, value_name = "PATH")]
    plugin_dir: Vec<PathBuf>,
    /// Load no plugin but those of --plugin-dir
    #[arg(long, global = true)]
    absolute: bool,
    /// Leave out Ironstone's own engines
    #[arg(long, global = true)]
    no_builtin: bool,
    /// Where tuning results are kept [default: IRONSTONE_DNN_CACHE, or the user's cache]
    #[arg(long, global = true, value_name = "FOLDER")]
    tuning_dir: Option<PathBuf>,
}

impl HostOptions {
    pub(crate) fn load(self) -> Host {
        let mut host = Host::empty();
        let mode = if self.absolute { LoadMode::Absolute } else { LoadMode::Additive };
        // SAFETY: the user has chosen to run these libraries.
        unsafe { host.discover(mode, &self.plugin_dir) };
        if !self.no_builtin {
            host.link_builtin();
        }
        if self.tuning_dir.is_some() {
            host.set_tuning_dir(self.tuning_dir);
        }
        host
    }

    pub(crate) fn load_and_warn(self) -> Host {
        let host = self.load();
        for report in host.reports() {
            if let (Some(path), Err(reason)) = (&report.path, &report.outcome) {
                eprintln!("warning: skipped {}: {reason}", path.display());
            }
        }
        host
    }
}

#[derive(Args)]
pub(crate) struct Target {
    /// cpu, cuda:N, hip:N, a device's UID, or auto: the first that can run the graph, GPUs first
    #[arg(long, default_value = "auto")]
    device: String,
    /// An engine to consider, by name or ID; repeat it to give an order
    #[arg(long, value_name = "ENGINE", allow_negative_numbers = true)]
    engine: Vec<String>,
    /// A knob to set
    #[arg(long, value_name = "ID=VALUE", value_parser = pair)]
    knob: Vec<(String, String)>,
    /// The most workspace to use
    #[arg(long, value_name = "BYTES")]
    workspace_budget: Option<usize>,
}

impl Target {
    pub(crate) fn session(&self, host: &Host, graph: &Graph) -> Result<Session> {
        let open = |device: &Device| anyhow::Ok(host.session(&device.queue()?));
        if !self.device.eq_ignore_ascii_case("auto") {
            return open(&Device::open(&self.device)?);
        }
        // The session keeps the plan that shows its device to be fit, so that is made only once.
        let (options, mut fit) = (self.options(host)?, None);
        let device = Device::best_for(|gpu| {
            let session = open(gpu)?;
            session.plan(graph, &options)?;
            fit = Some(session);
            anyhow::Ok(())
        })?;
        fit.map_or_else(|| open(&device), Ok)
    }

    pub(crate) fn options(&self, host: &Host) -> Result<PlanOptions> {
        let mut options = PlanOptions::default();
        for name in &self.engine {
            let id = EngineInfo::parse_id(name);
            let known =
                host.plugins().flat_map(|plugin| &plugin.engines).any(|engine| engine.id == id);
            anyhow::ensure!(known, "no loaded engine is `{name}`; `dnn-host plugins` lists them");
            options.engines.push(id);
        }
        for (id, text) in &self.knob {
            let number =
                text.parse().map(KnobValue::Int).or_else(|_| text.parse().map(KnobValue::Float));
            options.knobs.insert(id.clone(), number.unwrap_or_else(|_| text.as_str().into()));
        }
        options.workspace_budget = self.workspace_budget;
        Ok(options)
    }
}

pub(crate) fn pair(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').ok_or_else(|| anyhow!("it has no `=`"))?;
    Ok((name.into(), value.into()))
}

pub(crate) fn read_graph(path: &std::path::Path) -> Result<Graph> {
    const MAX_BYTES: u64 = 64 << 20;
    let read = || anyhow::Ok(Graph::from_json(&readers::file::read_text(path, MAX_BYTES)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Such as `3-5: convolution, add, relu_fwd`.
pub(crate) fn describe_nodes(graph: &Graph, nodes: &Range<usize>) -> String {
    const SHOWN: usize = 6;
    let names =
        Vec::from_iter(graph.nodes()[nodes.clone()].iter().take(SHOWN).map(|node| node.op.name()));
    let span = if nodes.len() == 1 {
        nodes.start.to_string()
    } else {
        format!("{}-{}", nodes.start, nodes.end - 1)
    };
    format!("{span}: {}{}", names.join(", "), if nodes.len() > SHOWN { ", …" } else { "" })
}

pub(crate) fn describe_knobs(knobs: &Settings) -> String {
    Vec::from_iter(knobs.iter().map(|(id, value)| format!("{id}={value}"))).join(" ")
}
