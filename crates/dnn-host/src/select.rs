//! Which engines can run a graph, in what order, and where to split a graph that none can.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use dnn_plugin::abi::engine_id;
use dnn_plugin::{Arena, Graph, Knob, Storage, Uid};

use crate::handle::Handle;
use crate::{EngineInfo, Error, PlanOptions, Refusal, Result, Session};

/// The longest run of nodes tried at first; one that is accepted is then lengthened.
const FIRST_REACH: usize = 16;

/// An engine's answer to a graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// The engine.
    pub engine: EngineInfo,
    /// Its knobs for the graph, or why it will not run it.
    pub knobs: Result<Vec<Knob>, String>,
    handle: Option<Arc<Handle>>,
    is_linked: bool,
}

/// An engine that accepts a piece.
pub(crate) struct Offer<'a> {
    pub(crate) engine: &'a EngineInfo,
    pub(crate) knobs: &'a [Knob],
    pub(crate) handle: &'a Arc<Handle>,
}

/// A run of a graph's nodes, and what the engines say to it.
pub(crate) struct Piece {
    pub(crate) nodes: Range<usize>,
    pub(crate) graph: Graph,
    pub(crate) wire: Vec<u8>,
    pub(crate) verdicts: Vec<Verdict>,
}

impl Piece {
    pub(crate) fn offers(&self) -> impl Iterator<Item = Offer<'_>> {
        self.verdicts.iter().filter_map(|Verdict { engine, knobs, handle, .. }| {
            Some(Offer { engine, knobs: knobs.as_ref().ok()?, handle: handle.as_ref()? })
        })
    }

    /// The error for this piece, given why the engines that accepted it came to nothing.
    pub(crate) fn no_engine(&self, mut refusals: Vec<Refusal>) -> Error {
        refusals.extend(self.verdicts.iter().filter_map(|Verdict { engine, knobs, .. }| {
            Some(Refusal { engine: engine.name.clone(), reason: knobs.as_ref().err()?.clone() })
        }));
        let part = match self.graph.nodes() {
            [first, .., last] => format!("the nodes from {first} to {last}"),
            nodes => nodes.iter().map(ToString::to_string).collect(),
        };
        Error::NoEngine { part, refusals }
    }
}

/// A graph in pieces, and the part of the workspace that carries results between them.
pub(crate) struct Split {
    pub(crate) pieces: Vec<Piece>,
    /// Where each intermediate starts, views aside.
    pub(crate) offsets: BTreeMap<Uid, usize>,
    pub(crate) intermediates: usize,
    /// What the budget leaves for an engine.
    pub(crate) allowance: Option<usize>,
}

impl Session {
    /// Every engine's answer to a whole graph, in the order in which they would be chosen if
    /// nothing had been tuned.
    pub fn verdicts(&self, graph: &Graph, options: &PlanOptions) -> Vec<Verdict> {
        self.ask(graph, &graph.as_passed().to_wire(), options)
    }

    fn ask(&self, graph: &Graph, wire: &[u8], options: &PlanOptions) -> Vec<Verdict> {
        let listed = if options.engines.is_empty() {
            listed_in_environment()
        } else {
            options.engines.clone()
        };
        let mut verdicts = Vec::new();
        for attached in &self.plugins {
            let (handle, engines) = (attached.handle(&self.queue), &attached.plugin.engines);
            let answers = match &handle {
                Ok(handle) => handle.answers(graph, wire),
                Err(reason) => vec![Err(reason.clone()); engines.len()],
            };
            verdicts.extend(engines.iter().zip(answers).map(|(engine, knobs)| Verdict {
                engine: engine.clone(),
                knobs: match listed.is_empty() || listed.contains(&engine.id) {
                    true => knobs,
                    false => Err("it is not among the engines asked for".into()),
                },
                handle: handle.as_ref().ok().copied().cloned(),
                is_linked: attached.plugin.path.is_none(),
            }));
        }
        verdicts.sort_by_key(|Verdict { engine, is_linked, .. }| {
            let position = listed.iter().position(|&id| id == engine.id).unwrap_or(listed.len());
            (
                graph.preferred_engine() != Some(engine.id),
                position,
                static_rank(&engine.name),
                *is_linked,
            )
        });
        verdicts
    }

    pub(crate) fn split(&self, graph: &Graph, options: &PlanOptions) -> Result<Split> {
        // No engine sees a view: it is given the memory that the view shows, under the view's strides.
        let (mut pieces, mut start) = (Vec::new(), 0);
        for run in graph.nodes().split(|node| node.attributes().is_view()) {
            let end = start + run.len();
            while start < end {
                start = pieces.push_mut(self.longest_piece(graph, start..end, options)?).nodes.end;
            }
            start += 1;
        }

        let (views, mut last_uses) = (graph.views(), BTreeMap::new());
        let crossing = |piece: &Piece| {
            let base = |uid: Uid| views.get(&uid).map_or(uid, |&(base, _)| base);
            let bases = piece.graph.arguments().map(|tensor| &graph[base(tensor.uid)]);
            Vec::from_iter(bases.filter(|tensor| tensor.storage == Storage::Virtual))
        };
        for (position, piece) in pieces.iter().enumerate() {
            last_uses.extend(crossing(piece).into_iter().map(|tensor| (tensor.uid, position)));
        }
        let (mut arena, mut offsets) = (Arena::default(), BTreeMap::new());
        for (position, tensors) in pieces.iter().map(crossing).enumerate() {
            for tensor in &tensors {
                if tensor.alignment > Arena::ALIGNMENT {
                    return Err(Error::Argument {
                        argument: tensor.to_string(),
                        cause: format!(
                            "an intermediate is aligned to at most {}",
                            Arena::ALIGNMENT
                        ),
                    });
                }
                offsets.entry(tensor.uid).or_insert_with(|| arena.reserve(tensor.bytes()));
            }
            for tensor in tensors.iter().filter(|tensor| last_uses[&tensor.uid] == position) {
                arena.release(offsets[&tensor.uid]);
            }
        }
        let needed = arena.size();
        let allowance = options
            .workspace_budget
            .map(|budget| budget.checked_sub(needed).ok_or(Error::Budget { needed, budget }));
        Ok(Split { pieces, offsets, intermediates: needed, allowance: allowance.transpose()? })
    }

    /// The longest start of `run` that an engine takes.
    fn longest_piece(
        &self,
        graph: &Graph,
        run: Range<usize>,
        options: &PlanOptions,
    ) -> Result<Piece> {
        let (start, rest) = (run.start, run.len());
        let piece = |len: usize| -> Result<Piece> {
            let (nodes, graph) = (start..start + len, graph.part(start..start + len)?);
            let wire = graph.as_passed().to_wire();
            Ok(Piece { nodes, verdicts: self.ask(&graph, &wire, options), graph, wire })
        };
        let accepted = |len: usize| -> Result<Option<Piece>> {
            let is_whole = len == graph.nodes().len();
            let piece = (is_whole || is_connected(graph, start..start + len))
                .then(|| piece(len))
                .transpose()?;
            Ok(piece.filter(|piece| piece.offers().next().is_some()))
        };
        let whole = (start == 0 && rest > FIRST_REACH).then_some(rest);
        for len in whole.into_iter().chain((1..=rest.min(FIRST_REACH)).rev()) {
            let Some(mut best) = accepted(len)? else { continue };
            let mut stride = if len == FIRST_REACH { len } else { 0 };
            while stride > 0 && best.nodes.len() < rest {
                match accepted(rest.min(best.nodes.len() + stride))? {
                    Some(longer) => (best, stride) = (longer, stride * 2),
                    None => stride /= 2,
                }
            }
            return Ok(best);
        }
        Err(piece(1)?.no_engine(Vec::new()))
    }
}

/// Whether results join the nodes of a run into one graph, as hipDNN promises its engines.
fn is_connected(graph: &Graph, nodes: Range<usize>) -> bool {
    let mut reached = vec![false; nodes.len()];
    let mut pending = vec![nodes.start];
    while let Some(position) = pending.pop() {
        if nodes.contains(&position)
            && !std::mem::replace(&mut reached[position - nodes.start], true)
        {
            let node = &graph.nodes()[position];
            for readers in node.outputs().iter().map(|&uid| graph.readers(uid)) {
                pending.extend(readers.iter().take_while(|&&reader| reader < nodes.end));
            }
            pending.extend(node.op.inputs().into_iter().filter_map(|uid| graph.writer(uid)));
        }
    }
    !reached.contains(&false)
}

/// hipDNN's fixed order.
fn static_rank(name: &str) -> usize {
    match name {
        "MIOPEN_ENGINE" => 0,
        "ASM_SDPA_ENGINE" => 1,
        "ROCKE_ENGINE" => 2,
        "MIOPEN_ENGINE_DETERMINISTIC" => 4,
        _ => 3,
    }
}

fn listed_in_environment() -> Vec<i64> {
    let list = std::env::var("HIPDNN_HEUR_FALLBACK_ENGINE_ORDER").unwrap_or_default();
    list.split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(EngineInfo::parse_id)
        .collect()
}

impl EngineInfo {
    /// The ID that a user means by `text`: a number, or an engine's name as it is displayed.
    pub fn parse_id(text: &str) -> i64 {
        let number = text.rsplit(':').next().and_then(|last| last.parse().ok());
        number.unwrap_or_else(|| engine_id(text.as_bytes()))
    }
}
