//! Turns a graph into library calls.
//!
//! Each operation asks for its operands in a type and layout that its library takes, and gets the
//! caller's own buffer when that fits, or a copy in the workspace when it does not.

mod attention;
mod convolution;
mod elementwise;
mod gradients;
mod matmul;
mod memory;
mod norm;
mod pooling;
mod program;
mod reduction;
mod scores;

use std::collections::BTreeMap;
use std::sync::Arc;

use dnn_plugin::abi::Opaque;
use dnn_plugin::schema::Attributes;
use dnn_plugin::{Arena, EngineError, Execution, Graph, Node, Op, Storage, Uid, normalized_axes};

use self::gradients::NormGradient;
use crate::cudnn::{Compiled, OperationGraph, TensorDescriptor};
use crate::device::Device;
use crate::view::{Number, Place, View};
use crate::{Result, cublaslt};

type Step = Box<dyn Fn(&Run<'_>) -> Result<()> + Send>;

/// A graph, prepared for the GPU. Its workspace holds temporaries, and then the libraries' scratch.
pub struct Plan {
    steps: Vec<Step>,
    temporaries: usize,
    scratch: usize,
}

/// One execution. Its places hold what was planned: the host has checked the buffers' extents, and
/// has lent the workspace that the plan asked for.
struct Run<'a> {
    device: &'a Device,
    execution: &'a Execution<'a>,
    scratch: Opaque,
}

impl Plan {
    pub(crate) fn workspace(&self) -> usize {
        self.temporaries + self.scratch
    }

    pub(crate) fn run(&self, device: &Device, execution: &Execution<'_>) -> Result<()> {
        let scratch = execution.workspace_address().wrapping_byte_add(self.temporaries);
        self.steps.iter().try_for_each(|step| step(&Run { device, execution, scratch }))
    }
}

impl Run<'_> {
    fn address(&self, place: Place) -> Result<Opaque> {
        match place {
            Place::Buffer { uid, offset, .. } => {
                Ok(self.execution.address(uid)?.wrapping_byte_add(offset))
            }
            Place::Workspace(offset) => {
                Ok(self.execution.workspace_address().wrapping_byte_add(offset))
            }
            Place::Number(number) => {
                Err(EngineError::Failed(format!("{number:?} is not on the device")))
            }
        }
    }

    fn value(&self, number: Number) -> Result<f32> {
        match number {
            Number::Of(uid) => self.execution.value(uid).map(|value| value as f32),
            Number::Literal(value) => Ok(value),
        }
    }
}

/// What the knobs ask for.
#[derive(Default)]
pub(crate) struct Choices {
    pub(crate) tf32: bool,
    pub(crate) algorithm: Option<String>,
    pub(crate) workspace_limit: Option<usize>,
}

pub(crate) struct Lowering<'a> {
    device: &'a mut Device,
    graph: &'a Graph,
    choices: Choices,
    steps: Vec<Step>,
    arena: Arena,
    scratch: usize,
    /// Temporaries for a node's results that are virtual, and so have no buffer.
    unused: BTreeMap<Uid, View>,
}

impl<'a> Lowering<'a> {
    pub(crate) fn new(device: &'a mut Device, graph: &'a Graph, choices: Choices) -> Self {
        Self {
            device,
            graph,
            choices,
            steps: Vec::new(),
            arena: Arena::default(),
            scratch: 0,
            unused: BTreeMap::new(),
        }
    }

    /// The values of the algorithm knob.
    pub(crate) fn algorithms(mut self) -> Result<Vec<String>> {
        let head = &self.graph.nodes()[0];
        match head.op {
            _ if self.graph.vacuous_value(head, head.output).is_some() => Ok(Vec::new()),
            Op::Convolution { .. } => self.convolution_algorithms(),
            Op::Matmul { .. } => {
                Ok((1..cublaslt::ALGORITHMS).map(|rank| format!("rank{rank}")).collect())
            }
            _ => Ok(Vec::new()),
        }
    }

    pub(crate) fn plan(mut self) -> Result<Plan> {
        let (head, chain) = self.graph.nodes().split_first().expect("a graph has nodes");
        for tensor in head.outputs().iter().map(|&uid| &self.graph[uid]) {
            if tensor.storage == Storage::Virtual && self.graph.readers(tensor.uid).is_empty() {
                let unused = self.floats(&tensor.dims)?;
                self.unused.insert(tensor.uid, unused);
            }
        }
        let vacuous = self.graph.vacuous_value(head, head.output);
        if head.outputs().iter().all(|&uid| self.graph[uid].is_empty()) {
            // Nor has the chain any elements.
        } else if head.op.is_elementwise() {
            self.chain(self.graph.nodes(), None)?;
        } else if matches!(head.op, Op::Convolution { .. }) && vacuous.is_none() {
            self.convolution()?;
        } else if chain.is_empty() {
            self.operation(head, &self.view(head.output))?;
        } else {
            let declared = self.view(head.output);
            let result =
                self.temporary(declared.float_type(), &declared.dims, &declared.order())?;
            self.operation(head, &result)?;
            self.chain(chain, Some((head.output, result)))?;
        }
        Ok(Plan { steps: self.steps, temporaries: self.arena.size(), scratch: self.scratch })
    }

    fn operation(&mut self, node: &Node, out: &View) -> Result<()> {
        if self.graph.vacuous_value(node, node.output).is_some() {
            return self.fill_results(node, out);
        }
        let graph = self.graph;
        let rms_axes = |x: Uid, scale: Uid| normalized_axes(&graph[x], &graph[scale]);
        match node.attributes() {
            Attributes::Matmul(op) => self.matmul(&self.view(op.a), &self.view(op.b), out),
            Attributes::Layernorm(op) => {
                let saved = [op.mean, op.inv_variance];
                self.norm(true, [op.x, op.scale, op.epsilon], Some(op.bias), op.axes, saved, out)
            }
            Attributes::RmsNorm(op) => {
                let (axes, saved) = (rms_axes(op.x, op.scale), [None, op.inv_rms]);
                self.norm(false, [op.x, op.scale, op.epsilon], op.bias, axes, saved, out)
            }
            Attributes::BatchnormTraining(op) => self.batchnorm_training(op, out),
            Attributes::Reduction(op) => self.reduce(op.mode, &self.view(op.x), out),
            Attributes::Pooling(op) => {
                self.pool(&self.view(op.x), &op.window, &op.movement(), (op.mode, op.padding), out)
            }
            Attributes::Sdpa(op) => self.attention(op, out),
            Attributes::Softmax(op) => self.softmax_with_stats(op, out),
            Attributes::Rope(op) => self.rope(op, out),
            Attributes::Pointwise(op) => self.index(op.axis.unwrap_or_default() as usize, out),
            Attributes::ConvolutionDataGradient(op) => self.data_gradient(op, out),
            Attributes::ConvolutionFilterGradient(op) => self.filter_gradient(op, out),
            Attributes::PoolingBackward(op) => self.mean_pooling_backward(op, out),
            Attributes::SdpaBackward(op) => self.attention_backward(op, out),
            other => match NormGradient::of(other, graph) {
                Some(gradient) => self.norm_backward(&gradient, out),
                None => Err(EngineError::Unsupported(format!("{node} is not supported"))),
            },
        }
    }

    /// Fills the results of a node that has an empty tensor. The main one goes to `out`.
    fn fill_results(&mut self, node: &Node, out: &View) -> Result<()> {
        for &uid in node.outputs().iter().filter(|&&uid| !self.graph[uid].is_empty()) {
            let out = if uid == node.output { out.clone() } else { self.view(uid) };
            let value = self.graph.vacuous_value(node, uid).unwrap_or_default();
            let filled = self.expand(&View::literal(value), &out.dims, &out.order())?;
            self.deliver(&filled, &out)?;
        }
        Ok(())
    }

    fn view(&self, uid: Uid) -> View {
        let tensor = &self.graph[uid];
        if let Some(unused) = self.unused.get(&uid) {
            return unused.clone();
        }
        let (dims, strides) = (tensor.dims.clone(), tensor.strides.clone());
        match tensor.storage {
            Storage::Constant(_) | Storage::Scalar => View::number(Number::Of(uid)).reshaped(&dims),
            _ => {
                let place = Place::Buffer { uid, offset: 0, alignment: tensor.alignment };
                View { place, data_type: tensor.data_type, dims, strides }
            }
        }
    }

    /// The scratch that a library may still ask for.
    fn scratch_allowance(&self) -> usize {
        self.choices.workspace_limit.unwrap_or(usize::MAX).saturating_sub(self.arena.size())
    }

    fn step(&mut self, scratch: usize, step: impl Fn(&Run<'_>) -> Result<()> + Send + 'static) {
        self.scratch = self.scratch.max(scratch);
        self.steps.push(Box::new(step));
    }

    /// Runs the cuDNN graph that `build` makes over `arguments`; `what` tells it from others on them.
    fn kernel(
        &mut self,
        what: impl std::fmt::Debug,
        arguments: &[View],
        build: impl FnOnce(&mut OperationGraph, &[TensorDescriptor]) -> Result<()>,
    ) -> Result<()> {
        let Device { kernels, cudnn, .. } = self.device;
        let compile = || operation_graph(arguments, build)?.compile(cudnn);
        let compiled = kernels.get_or_make(signature(what, arguments), compile)?;
        self.launch(compiled, arguments);
        Ok(())
    }

    fn launch(&mut self, compiled: Arc<Compiled>, arguments: &[View]) {
        let places = Vec::from_iter(arguments.iter().map(|view| view.place));
        self.step(compiled.workspace, move |run| {
            let mut numbers = vec![0.0f32; places.len()];
            let address = |(&place, slot): (&Place, &mut f32)| match place {
                Place::Number(number) => {
                    *slot = run.value(number)?;
                    Ok(std::ptr::from_mut(slot).cast())
                }
                _ => run.address(place),
            };
            let addresses =
                places.iter().zip(&mut numbers).map(address).collect::<Result<Vec<_>>>()?;
            // SAFETY: these are the views that it was compiled for (see `Run`), and cuDNN reads the
            // numbers before it returns.
            unsafe { compiled.launch(&run.device.cudnn, &addresses, run.scratch) }
        });
    }
}

fn operation_graph(
    arguments: &[View],
    build: impl FnOnce(&mut OperationGraph, &[TensorDescriptor]) -> Result<()>,
) -> Result<OperationGraph> {
    let mut graph = OperationGraph::default();
    let tensors = arguments.iter().map(|view| graph.argument(view)).collect::<Result<Vec<_>>>()?;
    build(&mut graph, &tensors).map(|()| graph)
}

/// All that distinguishes one cuDNN graph from another.
fn signature(what: impl std::fmt::Debug, arguments: &[View]) -> String {
    let shapes =
        arguments.iter().map(|view| (view.is_number(), view.data_type, &view.dims, &view.strides));
    format!("{what:?}{:?}", Vec::from_iter(shapes))
}
