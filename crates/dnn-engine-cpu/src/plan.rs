//! Turns a graph into steps over one workspace, and runs them.

use std::collections::BTreeMap;
use std::ops::Range;

use dnn_plugin::{
    Arena, DataType, EngineError, Execution, Graph, Op, PointwiseMode, Storage, Tensor, Uid,
};

use crate::convolution::Convolution;
use crate::elementwise::Chain;
use crate::layout::Operand;
use crate::{attention, layout, matmul, norm, pointwise, pooling, reduction};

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

/// Whether every reader can take an input from its own buffer. Matmul takes any strides.
fn is_read_in_place(graph: &Graph, tensor: &Tensor) -> bool {
    let is_matmul = |&node: &usize| matches!(graph.nodes()[node].op, Op::Matmul { .. });
    is_native(tensor) && (tensor.is_packed() || graph.readers(tensor.uid).iter().all(is_matmul))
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
            let output = &graph[nodes[end - 1].output];
            if !(is_native(output) && output.is_packed() && graph.readers(output.uid).is_empty()) {
                places.insert(output.uid, reserve(&mut arena, output));
                steps
                    .extend((output.storage == Storage::Buffer).then_some(Step::Store(output.uid)));
            }
            used.push(output.uid);
            used.retain(|&uid| graph.readers(uid).last().is_none_or(|&last| last < end));
            for place in used.iter().filter_map(|uid| places.get(uid)) {
                arena.release(place.start * size_of::<f32>());
            }
            start = end;
        }
        Self { steps, places, tile, workspace: arena.size() }
    }

    pub(crate) fn run(&self, mut execution: Execution<'_>) -> Result<(), EngineError> {
        let graph = execution.graph();
        let workspace = execution.take_workspace::<f32>()?;
        for step in &self.steps {
            match step {
                Step::Load(uid) => {
                    layout::load(
                        &execution,
                        &graph[*uid],
                        &mut workspace[self.places[uid].clone()],
                    )?;
                }
                Step::Store(uid) => {
                    layout::store(
                        &mut execution,
                        &graph[*uid],
                        &workspace[self.places[uid].clone()],
                    )?;
                }
                Step::Compute(nodes) => self.compute(&mut execution, workspace, nodes.clone())?,
            }
        }
        Ok(())
    }

    fn compute(
        &self,
        execution: &mut Execution<'_>,
        workspace: &mut [f32],
        range: Range<usize>,
    ) -> Result<(), EngineError> {
        let graph = execution.graph();
        let nodes = &graph.nodes()[range.clone()];
        let result = &graph[nodes[nodes.len() - 1].output];
        let place = self.places.get(&result.uid);
        let hole = place.cloned().unwrap_or_default();
        let (before, rest) = workspace.split_at_mut(hole.start);
        let (scratch, after) = rest.split_at_mut(hole.len());

        let mut operands = BTreeMap::new();
        let outside = |&uid: &Uid| graph.writer(uid).is_none_or(|writer| writer < range.start);
        for uid in nodes.iter().flat_map(|node| node.op.inputs()).filter(outside) {
            let Tensor { dims, strides, .. } = &graph[uid];
            let operand = match self.places.get(&uid).cloned() {
                Some(place) if place.start < hole.start => Operand::packed(&before[place], dims),
                Some(place) => {
                    Operand::packed(&after[place.start - hole.end..][..place.len()], dims)
                }
                None => Operand { data: execution.input(uid)?, dims, strides: strides.clone() },
            };
            operands.insert(uid, operand);
        }
        let out = if place.is_some() { scratch } else { execution.output(result.uid)? };
        let (get, dims) = (|uid: &Uid| &operands[uid], &result.dims[..]);
        match &nodes[0].op {
            Op::Matmul { a, b } => matmul::batched(get(a), get(b), out, dims),
            Op::Convolution { x, w, window, mode } => {
                Convolution::new(get(x), get(w), window, *mode, dims).run(out, self.tile);
            }
            Op::Layernorm { x, scale, bias, epsilon, .. } => {
                norm::rows(
                    get(x).data,
                    get(scale).data,
                    Some(get(bias).data),
                    get(epsilon).data[0],
                    true,
                    out,
                );
            }
            Op::RmsNorm { x, scale, bias, epsilon } => {
                let bias = bias.as_ref().map(|bias| get(bias).data);
                norm::rows(get(x).data, get(scale).data, bias, get(epsilon).data[0], false, out);
            }
            Op::Reduction { x, mode } => reduction::reduce(get(x), *mode, out, dims),
            Op::Pooling { x, size, window, mode, padding } => {
                pooling::pool(get(x), size, window, (*mode, *padding), out, dims);
            }
            Op::Attention { q, k, v, mask, scale, options } => {
                let mut options = *options;
                options.scale = scale.as_ref().map(|scale| get(scale).data[0]).or(options.scale);
                attention::attend([q, k, v].map(get), mask.as_ref().map(get), options, out);
            }
            Op::Pointwise { function, .. } if function.mode == PointwiseMode::Index => {
                pointwise::index(function.axis.unwrap_or_default(), out, dims);
            }
            op if op.is_elementwise() => Chain::new(nodes, &operands, dims).run(out),
            op => return Err(EngineError::Unsupported(format!("{} is not supported", op.name()))),
        }
        Ok(())
    }
}
