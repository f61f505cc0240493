//! From a graph to its kernel and that kernel's parameters, or to why there is none.

mod attention;
mod chain;
mod operands;
mod product;
mod rows;
mod window;

use dnn_kernels::config::Size;
use dnn_kernels::data::Kind;
use dnn_kernels::lookup::{Gather, Index, Rope};
use dnn_kernels::{RUN, layout::Divisor};
use dnn_plugin::schema::{self, Attributes};
use dnn_plugin::{EngineError, Graph, Node, PointwiseMode, Storage, Tensor};
use offload::{Backend, Queue};
use simt::{Global, KernelInfo};

use crate::launch::Launch;
use crate::{Result, load};

/// As many as the CUDA engine takes, so that a host gives it the parts that both can run.
const MOST_NODES: usize = 8;

/// Kernels count elements in 31 bits.
const MOST_ELEMENTS: usize = i32::MAX as usize;

pub(crate) struct Lowering<'a> {
    pub(crate) graph: &'a Graph,
    /// Without one, the launches are only good for showing that there are some.
    pub(crate) queue: Option<&'a Queue>,
    pub(crate) tile: Option<Size>,
}

fn require(holds: bool, reason: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(EngineError::Unsupported(reason())) }
}

/// Of a size that has been checked, and is not 0.
fn divisor(len: usize) -> Divisor {
    Divisor::new(len as u32)
}

impl Lowering<'_> {
    pub(crate) fn launches(&self) -> Result<Vec<Launch>> {
        self.check()?;
        let (nodes, out) = (self.graph.nodes(), self.out());
        let head = &nodes[0];
        if self.graph.vacuous_value(head, head.output).is_some() {
            return self.fill_results(head);
        }
        let launch = match head.attributes() {
            Attributes::Matmul(op) => self.matmul(op),
            Attributes::Convolution(op) => self.convolution(op),
            Attributes::Pooling(op) => self.pooling(op),
            Attributes::Reduction(op) => self.reduction(&self.graph[op.x], op.mode),
            Attributes::Softmax(op) => self.softmax(op),
            Attributes::Sdpa(op) => self.attention(op),
            Attributes::Gather(op) => self.gather(op),
            Attributes::Rope(op) => self.rope(op),
            Attributes::Layernorm(op) => {
                let saved = [op.mean, op.inv_variance];
                self.norm([op.x, op.scale, op.epsilon], Some(op.bias), true, saved)
            }
            Attributes::RmsNorm(op) => {
                self.norm([op.x, op.scale, op.epsilon], op.bias, false, [None, op.inv_rms])
            }
            Attributes::Pointwise(op) if op.mode == PointwiseMode::Index => {
                self.index(op.axis.unwrap_or_default() as usize)
            }
            _ if head.op.is_elementwise() => self.pointwise(nodes, out, 0.0),
            _ => Err(EngineError::Unsupported(format!("{head}: it has no training operations"))),
        };
        Ok(vec![launch?])
    }

    fn check(&self) -> Result<()> {
        let (graph, nodes) = (self.graph, self.graph.nodes());
        let takes_chain = nodes[0].op.is_elementwise()
            || matches!(nodes[0].attributes(), Attributes::Matmul(_) | Attributes::Convolution(_));
        let most = if takes_chain { MOST_NODES } else { 1 };
        require(
            nodes.len() <= most && (1..nodes.len()).all(|at| graph.continues_chain(at)),
            || {
                format!(
                    "it takes one operation, or a product and a chain of {MOST_NODES} nodes in all"
                )
            },
        )?;
        if let Some(reason) =
            nodes.iter().find_map(|node| dnn_plugin::builtin::refusal(graph, node))
        {
            return Err(EngineError::Unsupported(reason));
        }
        for tensor in graph.tensors() {
            let size = tensor.extent().max(tensor.elements());
            require(size <= MOST_ELEMENTS, || format!("{tensor} spans 2^31 elements or more"))?;
        }
        require(self.out().storage == Storage::Buffer, || format!("{} is no buffer", self.out()))
    }

    /// The last node's result.
    fn out(&self) -> &Tensor {
        let nodes = self.graph.nodes();
        &self.graph[nodes[nodes.len() - 1].output]
    }

    fn fault_word(&self) -> Global<u32> {
        self.queue.map_or(Global::EMPTY, Queue::fault_word)
    }

    /// A kernel's shape, if there is a device.
    fn info(&self, kernel: &str) -> Result<Option<KernelInfo>> {
        self.queue.map(|queue| Ok(load(queue, kernel)?.info())).transpose()
    }

    /// Whether matrix instructions multiply operands of these kinds. The simulator of 32 lanes takes
    /// them, and that of 64 does not, so that both ways are checked.
    fn are_narrow(&self, kinds: &[Kind]) -> Result<bool> {
        let are_all = |kind| kinds.iter().all(|&own| own == kind);
        let device =
            self.queue.map(Queue::device).filter(|_| are_all(Kind::F16) || are_all(Kind::Bf16));
        Ok(match device {
            None => false,
            Some(device) if device.backend() == Backend::Sim => device.uid() == "SIM-32",
            Some(_) => self.info("index")?.is_some_and(|info| info.config[0] != 0),
        })
    }

    /// For a node with an empty tensor, which has nothing to compute.
    fn fill_results(&self, head: &Node) -> Result<Vec<Launch>> {
        let mut launches = Vec::new();
        for result in head.outputs().iter().map(|&uid| &self.graph[uid]).filter(|it| !it.is_empty())
        {
            let value = self.graph.vacuous_value(head, result.uid).unwrap_or_default();
            require(!result.data_type.is_integer(), || format!("{result} would point at nothing"))?;
            if result.uid == head.output {
                launches.push(self.pointwise(&self.graph.nodes()[1..], self.out(), value)?);
            } else if result.storage == Storage::Buffer {
                launches.push(self.pointwise(&[], result, value)?);
            }
        }
        Ok(launches)
    }

    fn index(&self, axis: usize) -> Result<Launch> {
        let (out, order) = (self.out(), self.out().axis_order());
        let counter =
            operands::layout(order.iter().map(|&it| (out.dims[it], (it == axis).into())))?;
        let params = Index {
            elements: out.elements() as u32,
            counter,
            out: operands::at(out, &out.dims, &order)?,
        };
        Ok(Launch::new("index", out.elements(), params))
    }

    fn gather(&self, op: &schema::Gather) -> Result<Launch> {
        let (x, indices) = (&self.graph[op.x], &self.graph[op.indices]);
        let axis = op.axis_in(x.dims.len()).unwrap_or_default();
        let slice_len: usize = x.dims[axis + 1..].iter().product();
        let threads = self.out().elements() / slice_len * slice_len.div_ceil(RUN);
        let params = Gather {
            threads: threads as u32,
            slice_len: slice_len as u32,
            runs_per_slice: divisor(slice_len.div_ceil(RUN)),
            index_count: divisor(indices.elements()),
            axis_len: x.dims[axis] as u32,
            x: operands::row_major(x)?,
            indices: operands::row_major(indices)?,
            out: operands::row_major(self.out())?,
            fault_word: self.fault_word(),
        };
        Ok(Launch::new("gather", threads, params))
    }

    fn rope(&self, op: &schema::Rope) -> Result<Launch> {
        let x = &self.graph[op.x];
        let (leading, features) = (&x.dims[..x.dims.len() - 1], x.dims[x.dims.len() - 1]);
        let segment = op.segment(features);
        let turned = [leading, &[segment.len()]].concat();
        let params = Rope {
            elements: x.elements() as u32,
            features: divisor(features),
            start: segment.start as u32,
            half: segment.len() as u32 / 2,
            gain: op.output_scale,
            x: operands::row_major(x)?,
            angles: operands::at(&self.graph[op.freqs], &turned, &Vec::from_iter(0..turned.len()))?,
            out: operands::row_major(self.out())?,
        };
        Ok(Launch::new("rope", x.elements(), params))
    }
}
