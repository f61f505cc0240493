//! Turns a graph into steps over one workspace, and runs them.

use std::collections::BTreeMap;
use std::ops::Range;

use dnn_plugin::schema::Attributes;
use dnn_plugin::{Arena, DataType, Execution, Graph, Storage, Tensor, Uid};

use crate::layout::{self, Operand};
use crate::operands::{Further, Operands};
use crate::{Result, kernels};

/// A graph, prepared for the CPU.
#[derive(Debug)]
pub struct Plan {
    steps: Vec<Step>,
    /// Where in the workspace, in elements, each tensor that is not used in place has its f32 copy.
    places: BTreeMap<Uid, Range<usize>>,
    tile: usize,
    pub(crate) workspace: usize,
}

#[derive(Debug)]
enum Step {
    /// Copies an input into the workspace.
    Load(Uid),
    /// Computes one node, or a chain of elementwise nodes in one pass.
    Compute(Range<usize>),
    /// Copies a result from the workspace to its buffer.
    Store(Uid),
}

fn is_native(tensor: &Tensor) -> bool {
    tensor.storage == Storage::Buffer && tensor.data_type == DataType::F32
}

/// Whether every reader can take an input from its own buffer. Products take any strides.
fn is_read_in_place(graph: &Graph, tensor: &Tensor) -> bool {
    let is_product = |&node: &usize| {
        matches!(graph.nodes()[node].attributes(), Attributes::Matmul(_) | Attributes::Sdpa(_))
    };
    is_native(tensor) && (tensor.is_packed() || graph.readers(tensor.uid).iter().all(is_product))
}

impl Plan {
    pub(crate) fn new(graph: &Graph, tile: usize) -> Self {
        let (mut steps, mut places, mut arena) = (Vec::new(), BTreeMap::new(), Arena::default());
        let reserve = |arena: &mut Arena, tensor: &Tensor| {
            let start = arena.reserve(tensor.elements() * size_of::<f32>()) / size_of::<f32>();
            start..start + tensor.elements()
        };
        let (nodes, mut start) = (graph.nodes(), 0);
        while start < nodes.len() {
            let mut end = start + 1;
            while nodes[start].op.is_elementwise() && graph.continues_chain(end) {
                end += 1;
            }
            let mut used =
                Vec::from_iter(nodes[start..end].iter().flat_map(|node| node.op.inputs()));
            for &uid in &used {
                let is_input = graph.writer(uid).is_none() && !places.contains_key(&uid);
                if is_input && !is_read_in_place(graph, &graph[uid]) {
                    places.insert(uid, reserve(&mut arena, &graph[uid]));
                    steps.push(Step::Load(uid));
                }
            }
            steps.push(Step::Compute(start..end));
            for (position, &uid) in nodes[end - 1].outputs().iter().enumerate() {
                let output = &graph[uid];
                let is_direct = position == 0 && is_native(output) && output.is_packed();
                if !(is_direct && graph.readers(uid).is_empty()) {
                    places.insert(uid, reserve(&mut arena, output));
                    steps.extend((output.storage == Storage::Buffer).then_some(Step::Store(uid)));
                }
                used.push(uid);
            }
            used.retain(|&uid| graph.readers(uid).last().is_none_or(|&last| last < end));
            for place in used.iter().filter_map(|uid| places.get(uid)) {
                arena.release(place.start * size_of::<f32>());
            }
            start = end;
        }
        Self { steps, places, tile, workspace: arena.size() }
    }

    pub(crate) fn run(&self, mut execution: Execution<'_>) -> Result<()> {
        let graph = execution.graph();
        let workspace = execution.take_workspace::<f32>()?;
        for step in &self.steps {
            match step {
                Step::Load(uid) | Step::Store(uid) if graph[*uid].is_empty() => {}
                Step::Load(uid) => {
                    let (tensor, place) = (&graph[*uid], self.places[uid].clone());
                    layout::load(&execution, tensor, &mut workspace[place])?;
                }
                Step::Store(uid) => {
                    layout::store(
                        &mut execution,
                        &graph[*uid],
                        &workspace[self.places[uid].clone()],
                    )?;
                }
                Step::Compute(nodes) => {
                    for (uid, values) in self.compute(&mut execution, workspace, nodes.clone())?.0 {
                        workspace[self.places[&uid].clone()].copy_from_slice(&values);
                    }
                }
            }
        }
        Ok(())
    }

    fn compute(
        &self,
        execution: &mut Execution<'_>,
        workspace: &mut [f32],
        range: Range<usize>,
    ) -> Result<Further> {
        let graph = execution.graph();
        let nodes = &graph.nodes()[range.clone()];
        let result = &graph[nodes[nodes.len() - 1].output];
        let place = self.places.get(&result.uid);
        let hole = place.cloned().unwrap_or_default();
        let (before, rest) = workspace.split_at_mut(hole.start);
        let (scratch, after) = rest.split_at_mut(hole.len());

        if let Some(value) = graph.vacuous_value(&nodes[0], nodes[0].output) {
            (if place.is_some() { scratch } else { execution.output(result.uid)? }).fill(value);
            let filled = |&uid: &Uid| {
                let is_index = graph[uid].data_type.is_integer();
                let value = if is_index {
                    bytemuck::cast(-1)
                } else {
                    graph.vacuous_value(&nodes[0], uid).unwrap_or(value)
                };
                (uid, vec![value; graph[uid].elements()])
            };
            return Ok(Further(nodes[0].outputs()[1..].iter().map(filled).collect()));
        }
        let mut all = Operands { graph, tensors: BTreeMap::new(), values: BTreeMap::new() };
        let outside = |&uid: &Uid| graph.writer(uid).is_none_or(|writer| writer < range.start);
        for uid in nodes.iter().flat_map(|node| node.op.inputs()).filter(outside) {
            let Tensor { dims, strides, storage, .. } = &graph[uid];
            let operand = match self.places.get(&uid).cloned() {
                Some(place) if place.start < hole.start => Operand::packed(&before[place], dims),
                Some(place) => {
                    Operand::packed(&after[place.start - hole.end..][..place.len()], dims)
                }
                None => Operand { data: execution.input(uid)?, dims, strides: strides.clone() },
            };
            all.tensors.insert(uid, operand);
            if !matches!(storage, Storage::Buffer | Storage::Virtual) {
                all.values.insert(uid, execution.value(uid)?);
            }
        }
        let out = if place.is_some() { scratch } else { execution.output(result.uid)? };
        kernels::run(nodes, &all, self.tile, out)
    }
}
