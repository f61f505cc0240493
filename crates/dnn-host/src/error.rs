//! What can go wrong in planning, tuning and executing.

use std::path::PathBuf;

use dnn_plugin::GraphError;
use dnn_plugin::abi::Status;

/// The result of a call to the host.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the host could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The graph, or the shapes that override its own, are invalid.
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// The device failed, or a buffer is not the queue's.
    #[error(transparent)]
    Device(#[from] offload::Error),
    /// Every engine declined part of the graph.
    #[error("no engine can run {part}{}", list(refusals))]
    #[non_exhaustive]
    NoEngine {
        /// The nodes that were declined.
        part: String,
        /// Each engine's reason.
        refusals: Vec<Refusal>,
    },
    /// A knob was given a value that it does not take.
    #[error("{engine}: {cause}")]
    #[non_exhaustive]
    Knob {
        /// The engine that has the knob.
        engine: String,
        /// The knob, the value and what is allowed.
        cause: String,
    },
    /// A plugin returned an error.
    #[error("plugin {plugin} failed to {action} ({status}): {message}")]
    #[non_exhaustive]
    Plugin {
        /// The plugin's name.
        plugin: String,
        /// What it was asked to do.
        action: &'static str,
        /// What it returned.
        status: Status,
        /// What it said.
        message: String,
    },
    /// An execution's buffer or scalar is missing, or does not fit the graph.
    #[error("{argument}: {cause}")]
    #[non_exhaustive]
    Argument {
        /// The tensor, or the workspace.
        argument: String,
        /// What is wrong.
        cause: String,
    },
    /// The intermediates between a graph's parts alone exceed the workspace budget.
    #[error(
        "the graph's intermediates need {needed} bytes of workspace, over the budget of {budget}"
    )]
    #[non_exhaustive]
    Budget {
        /// Bytes.
        needed: usize,
        /// Bytes.
        budget: usize,
    },
    /// A sweep has more combinations than tuning will try.
    #[error("the knobs of {engine} have over {limit} combinations; sweep fewer of them")]
    #[non_exhaustive]
    Sweep {
        /// The engine that has the knobs.
        engine: String,
        /// The most that are tried.
        limit: usize,
    },
    /// An engine failed while priming for exhaustive tuning.
    #[error("priming {engine} failed: {cause}")]
    #[non_exhaustive]
    Priming {
        /// The engine.
        engine: String,
        /// Its error.
        cause: Box<Error>,
    },
    /// A tuning result could not be saved.
    #[error("cannot save tuning results in {}: {cause}", directory.display())]
    #[non_exhaustive]
    Store {
        /// The folder of results.
        directory: PathBuf,
        /// The system's error.
        cause: std::io::Error,
    },
}

/// Why one engine cannot run a graph.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The engine's name.
    pub engine: String,
    /// Its reason, or the host's.
    pub reason: String,
}

fn list(refusals: &[Refusal]) -> String {
    match refusals {
        [] => ": none is loaded".into(),
        _ => refusals.iter().map(|each| format!("\n  {}: {}", each.engine, each.reason)).collect(),
    }
}
