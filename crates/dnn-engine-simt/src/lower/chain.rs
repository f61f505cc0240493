//! Elementwise nodes as the steps of a chain.

use dnn_kernels::RUN;
use dnn_kernels::chain::{self, Chain, MOST_OPERANDS, MOST_STEPS, PREVIOUS, Step};
use dnn_kernels::data::Kind;
use dnn_kernels::function::{Function, Mode};
use dnn_kernels::operand::Operand;
use dnn_plugin::{EngineError, Node, Op, Pointwise, PointwiseMode, Storage, Tensor, Uid};

use super::{Lowering, operands, require};
use crate::Result;
use crate::launch::Launch;

fn function(of: Pointwise) -> Result<Function> {
    macro_rules! namesake {
        ($($mode:ident)*) => {
            match of.mode {
                $(PointwiseMode::$mode => Mode::$mode,)*
                other => return Err(EngineError::Unsupported(format!("it has no {other}"))),
            }
        };
    }
    let mode = dnn_kernels::with_modes!(namesake);
    let factor = match mode {
        Mode::Relu | Mode::ReluBackward => of.lower_slope.or(Some(0.0)),
        Mode::Elu | Mode::EluBackward => of.elu_alpha,
        Mode::Swish | Mode::SwishBackward => of.swish_beta,
        _ => of.softplus_beta,
    };
    let clips = [of.lower_clip.unwrap_or(0.0), of.upper_clip.unwrap_or(f32::INFINITY)];
    Ok(Function { mode, factor: factor.unwrap_or(1.0), clips })
}

fn plain(mode: Mode) -> Function {
    Function { mode, factor: 0.0, clips: [0.0; 2] }
}

/// A tensor as a step reads it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Read {
    uid: Uid,
    /// Whether it is a batchnorm's parameter of a lower rank, which would not broadcast there.
    is_along_channels: bool,
}

impl Read {
    fn broadcast(uid: Uid) -> Self {
        Self { uid, is_along_channels: false }
    }
}

/// A step's function and arguments, of which `None` is the step before.
type Call = (Function, [Option<Read>; 3]);

/// The elements of `parameter` as `[1, C, 1, …]`.
fn along_channels(parameter: &Tensor, rank: usize) -> Tensor {
    let mut raised = parameter.clone();
    (raised.dims, raised.strides) = (vec![1; rank], vec![1; rank]);
    if let Some(axis) = parameter.dims.iter().position(|&dim| dim != 1) {
        (raised.dims[1], raised.strides[1]) = (parameter.dims[axis], parameter.strides[axis]);
    }
    raised
}

impl Lowering<'_> {
    /// `nodes` on their own, after a result that is `start` everywhere.
    pub(super) fn pointwise(&self, nodes: &[Node], out: &Tensor, start: f32) -> Result<Launch> {
        let chain = self.chain(nodes, out, &out.axis_order())?;
        let params = chain::Pointwise { elements: out.elements() as u32, start, chain };
        Ok(Launch::new("pointwise", out.elements().div_ceil(RUN), params))
    }

    /// `nodes`, for a kernel that counts the axes of `out` in `order`.
    pub(super) fn chain(&self, nodes: &[Node], out: &Tensor, order: &[usize]) -> Result<Chain> {
        let mut steps = Vec::new();
        for node in nodes {
            steps.extend(self.steps(node)?);
        }
        let mut reads = Vec::from_iter(steps.iter().flat_map(|(_, reads)| reads.iter().flatten()));
        reads.retain(|read| !self.is_link(read.uid));
        reads.sort();
        reads.dedup();
        require(steps.len() <= MOST_STEPS && reads.len() <= MOST_OPERANDS, || {
            format!("a chain has at most {MOST_STEPS} steps and {MOST_OPERANDS} operands")
        })?;

        // Integers are only ever copied, for which their bits will do.
        let operand = |tensor: &Tensor| -> Result<Operand> {
            let mut operand = operands::at(tensor, &out.dims, order)?;
            if operand.data.kind == Kind::I32 {
                operand.data.kind = Kind::F32;
            }
            Ok(operand)
        };
        let mut chain = Chain {
            len: steps.len() as u32,
            steps: [Step { function: plain(Mode::Identity), sources: [PREVIOUS; 3] }; MOST_STEPS],
            operands: [operands::missing(); MOST_OPERANDS],
            out: operand(out)?,
        };
        for (place, read) in chain.operands.iter_mut().zip(&reads) {
            let tensor = &self.graph[read.uid];
            *place = match read.is_along_channels {
                true => operand(&along_channels(tensor, out.dims.len()))?,
                false => operand(tensor)?,
            };
        }
        let source = |read: Option<Read>| reads.binary_search(&&read?).ok();
        for (step, &(function, arguments)) in chain.steps.iter_mut().zip(&steps) {
            let sources = arguments.map(|read| source(read).map_or(PREVIOUS, |place| place as u32));
            *step = Step { function, sources };
        }
        Ok(chain)
    }

    /// Whether it is the result of the node before, which never leaves registers.
    fn is_link(&self, uid: Uid) -> bool {
        self.graph[uid].storage == Storage::Virtual
    }

    fn steps(&self, node: &Node) -> Result<Vec<Call>> {
        let rank = self.graph[node.output].dims.len();
        let parameter =
            |uid| Some(Read { uid, is_along_channels: self.graph[uid].dims.len() < rank });
        let (x, mean, scale, bias, spread) = match node.op {
            Op::Pointwise { function: of, a, b, c } => {
                return Ok(vec![(
                    function(of)?,
                    [Some(a), b, c].map(|uid| uid.map(Read::broadcast)),
                )]);
            }
            Op::Batchnorm { x, mean, inv_variance, scale, bias } => {
                (x, mean, scale, bias, (Mode::Mul, [None, parameter(inv_variance), None]))
            }
            Op::BatchnormVariance { x, mean, variance, scale, bias, epsilon } => {
                let arguments = [None, parameter(variance), Some(Read::broadcast(epsilon))];
                (x, mean, scale, bias, (Mode::OverDeviation, arguments))
            }
            _ => return Err(EngineError::Unsupported(format!("{node} is not elementwise"))),
        };
        let is_apart = node.op.inputs()[1..].iter().all(|&uid| !self.is_link(uid));
        require(is_apart, || format!("{node} has a parameter from the same chain"))?;
        let steps = [
            (Mode::Sub, [Some(Read::broadcast(x)), parameter(mean), None]),
            spread,
            (Mode::Mul, [None, parameter(scale), None]),
            (Mode::Add, [None, parameter(bias), None]),
        ];
        Ok(steps.map(|(mode, arguments)| (plain(mode), arguments)).into())
    }
}
