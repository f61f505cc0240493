//! Plans: a graph's parts, each prepared by the engine chosen for it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use dnn_plugin::abi::Status;
use dnn_plugin::{EngineConfig, Graph, Knob, KnobValue, Settings};
use offload::Queue;

use crate::execute::Bindings;
use crate::handle::Context;
use crate::select::{Offer, Piece};
use crate::{EngineInfo, Error, Refusal, Result, Session};

/// What a plan may use.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PlanOptions {
    /// The IDs of the engines to consider, best first. If empty, those named in
    /// `HIPDNN_HEUR_FALLBACK_ENGINE_ORDER`, or else all.
    pub engines: Vec<i64>,
    /// Values for whichever engines have these knobs.
    pub knobs: Settings,
    /// The most workspace that the plan may need, in bytes.
    pub workspace_budget: Option<usize>,
    /// Passes every knob to every engine unchecked, leaving the engine to refuse it.
    pub raw_knobs: bool,
}

/// A run of nodes that one engine executes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// Positions in [`Graph::nodes`].
    pub nodes: Range<usize>,
    /// The engine.
    pub engine: EngineInfo,
    /// The knobs that were set for it.
    pub knobs: Settings,
    /// Whether a tuning result chose it.
    pub tuned: bool,
    /// The engine's own workspace, in bytes.
    pub workspace: usize,
}

/// A graph that is ready to execute on its session's queue. Clones share it.
#[derive(Clone, Debug)]
pub struct Plan(pub(crate) Arc<Prepared>);

#[derive(Debug)]
pub(crate) struct Prepared {
    pub(crate) graph: Graph,
    pub(crate) parts: Vec<Part>,
    pub(crate) contexts: Vec<Context>,
    /// The bytes at the start of the workspace that carry results between parts.
    pub(crate) intermediates: usize,
    pub(crate) workspace: usize,
    pub(crate) bindings: Mutex<Bindings>,
    warnings: Vec<String>,
    pub(crate) queue: Queue,
}

impl Plan {
    pub(crate) fn new(session: &Session, graph: &Graph, options: &PlanOptions) -> Result<Self> {
        let split = session.split(graph, options)?;
        let choose = |piece| session.choose(piece, options, split.allowance);
        let (parts, contexts): (Vec<Part>, _) =
            split.pieces.iter().map(choose).collect::<Result<_>>()?;
        let engines = parts.iter().map(|part| part.workspace).max().unwrap_or(0);
        Ok(Self(Arc::new(Prepared {
            graph: graph.clone(),
            warnings: warnings(&split.pieces, &parts, options),
            parts,
            contexts,
            intermediates: split.intermediates,
            workspace: split.intermediates.saturating_add(engines),
            bindings: Mutex::new(Bindings::new(graph, &split, &session.queue)),
            queue: session.queue.clone(),
        })))
    }

    /// The graph that it runs.
    pub fn graph(&self) -> &Graph {
        &self.0.graph
    }

    /// Its parts, in the order in which they run.
    pub fn parts(&self) -> &[Part] {
        &self.0.parts
    }

    /// The bytes of workspace that an execution uses, intermediates included.
    pub fn workspace(&self) -> usize {
        self.0.workspace
    }

    /// Knobs that were set but are deprecated, or unknown to the chosen engines.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }
}

impl Offer<'_> {
    pub(crate) fn knob(&self, id: &str) -> Option<&Knob> {
        self.knobs.iter().find(|knob| knob.id == id)
    }

    /// Those of `wanted` that the engine has, checked, and the workspace limit if it takes one.
    pub(crate) fn settings(
        &self,
        wanted: &Settings,
        raw: bool,
        allowance: Option<usize>,
    ) -> Result<Settings> {
        let mut settings = wanted.clone();
        if !raw {
            settings.retain(|id, _| self.knob(id).is_some());
            for (knob, value) in
                self.knobs.iter().filter_map(|knob| Some((knob, wanted.get(&knob.id)?)))
            {
                knob.check(value)
                    .map_err(|cause| Error::Knob { engine: self.engine.name.clone(), cause })?;
            }
        }
        let limit = allowance.map(|bytes| KnobValue::Int(bytes.try_into().unwrap_or(i64::MAX)));
        if let Some((knob, limit)) = self.knob(Knob::WORKSPACE_LIMIT).zip(limit)
            && knob.check(&limit).is_ok()
        {
            settings.entry(knob.id.clone()).or_insert(limit);
        }
        Ok(settings)
    }

    pub(crate) fn prepare(&self, piece: &Piece, settings: &Settings) -> Result<Context> {
        let config = EngineConfig { engine_id: self.engine.id, settings: settings.clone() };
        Context::new(self.handle, &config, &piece.wire)
    }
}

/// Says so if a context needs more workspace than is allowed.
pub(crate) fn over_budget(context: &Context, allowance: Option<usize>) -> Option<String> {
    let allowance = allowance.filter(|&allowance| context.workspace > allowance)?;
    Some(format!(
        "it needs {} bytes of workspace, and the budget leaves {allowance}",
        context.workspace
    ))
}

impl Session {
    fn choose(
        &self,
        piece: &Piece,
        options: &PlanOptions,
        allowance: Option<usize>,
    ) -> Result<(Part, Context)> {
        let part = |offer: &Offer, knobs, tuned, context: Context| {
            let (nodes, engine) = (piece.nodes.clone(), offer.engine.clone());
            (Part { nodes, engine, knobs, tuned, workspace: context.workspace }, context)
        };
        // A result that no longer applies, for whatever reason, is as good as none.
        let replay = || {
            let record = self.store.load(&piece.graph, &options.knobs)?;
            let find = |id| piece.offers().find(|offer| offer.engine.id == id);
            let offer =
                piece.graph.preferred_engine().and_then(find).or_else(|| find(record.engine_id))?;
            let mut wanted = record.knobs_for(&offer)?;
            wanted.extend(options.knobs.clone());
            let settings = offer.settings(&wanted, options.raw_knobs, allowance).ok()?;
            let context = offer.prepare(piece, &settings).ok()?;
            over_budget(&context, allowance)
                .is_none()
                .then(|| part(&offer, settings, true, context))
        };
        if let Some(tuned) = replay() {
            return Ok(tuned);
        }

        let mut refusals = Vec::new();
        for offer in piece.offers() {
            let settings = offer.settings(&options.knobs, options.raw_knobs, allowance)?;
            let reason = match offer.prepare(piece, &settings) {
                Ok(context) => match over_budget(&context, allowance) {
                    None => return Ok(part(&offer, settings, false, context)),
                    Some(reason) => reason,
                },
                Err(Error::Plugin { status: Status::NOT_APPLICABLE, message, .. }) => message,
                Err(error) => return Err(error),
            };
            refusals.push(Refusal { engine: offer.engine.name.clone(), reason });
        }
        Err(piece.no_engine(refusals))
    }
}

fn warnings(pieces: &[Piece], parts: &[Part], options: &PlanOptions) -> Vec<String> {
    let chosen = pieces
        .iter()
        .zip(parts)
        .filter_map(|(piece, part)| piece.offers().find(|offer| *offer.engine == part.engine));
    let chosen = Vec::from_iter(chosen);
    let mut warnings = BTreeSet::new();
    for id in options.knobs.keys() {
        if chosen.iter().all(|offer| offer.knob(id).is_none()) {
            warnings.insert(format!("knob `{id}` is ignored: no chosen engine has it"));
        }
        for offer in
            chosen.iter().filter(|offer| offer.knob(id).is_some_and(|knob| knob.deprecated))
        {
            warnings.insert(format!("knob `{id}` of {} is deprecated", offer.engine));
        }
    }
    warnings.into_iter().collect()
}
