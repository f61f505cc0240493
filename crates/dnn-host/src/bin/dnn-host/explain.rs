//! `dnn-host explain`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use dnn_host::{Host, Storage};

use crate::options::{Target, describe_knobs, describe_nodes, read_graph};
use crate::{print, table};

#[derive(Args)]
pub(crate) struct Explain {
    /// A graph, in hipDNN's JSON
    graph: PathBuf,
    #[command(flatten)]
    target: Target,
}

impl Explain {
    pub(crate) fn run(self, host: &Host) -> Result<()> {
        let (graph, options) = (read_graph(&self.graph)?, self.target.options(host)?);
        let session = self.target.session(host, &graph)?;
        let mut arguments = table(&["uid", "name", "role", "type", "dims", "strides"]);
        for tensor in graph.arguments() {
            let role = match graph.writer(tensor.uid) {
                Some(_) => "output",
                None if tensor.storage == Storage::Scalar => "scalar",
                None => "input",
            };
            let (uid, data_type) = (tensor.uid.0.to_string(), tensor.data_type.to_string());
            arguments.add_row([
                &uid,
                &tensor.name,
                role,
                &data_type,
                &format!("{:?}", tensor.dims),
                &format!("{:?}", tensor.strides),
            ]);
        }
        print(format_args!(
            "{}\n\nThe whole graph, on {}:",
            arguments.trim_fmt(),
            session.queue().device()
        ))?;
        if graph.nodes().iter().any(|node| node.attributes().is_view()) {
            print(
                "  It has views, which the host resolves, so engines are given the parts between them.",
            )?;
        }
        for verdict in session.verdicts(&graph, &options) {
            print(format_args!(
                "  {}: {}",
                verdict.engine,
                verdict.knobs.err().unwrap_or_else(|| "it can run it".into())
            ))?;
        }

        let plan = session.plan(&graph, &options)?;
        plan.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
        let mut parts = table(&["nodes", "engine", "tuned", "workspace", "knobs"]);
        for part in plan.parts() {
            let (nodes, tuned) =
                (describe_nodes(&graph, &part.nodes), if part.tuned { "yes" } else { "no" });
            parts.add_row([
                &nodes,
                &part.engine.name,
                tuned,
                &part.workspace.to_string(),
                &describe_knobs(&part.knobs),
            ]);
        }
        print(format_args!(
            "\nThe plan, with {} bytes of workspace:\n{}",
            plan.workspace(),
            parts.trim_fmt()
        ))
    }
}
