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
        let mut uids = Vec::from_iter(steps.iter().flat_map(|(_, uids)| uids.iter().flatten()));
        uids.retain(|&&uid| !self.is_link(uid));
        uids.sort();
        uids.dedup();
        require(steps.len() <= MOST_STEPS && uids.len() <= MOST_OPERANDS, || {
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
        for (place, &&uid) in chain.operands.iter_mut().zip(&uids) {
            *place = operand(&self.graph[uid])?;
        }
        let source = |uid: Option<Uid>| uids.binary_search(&&uid?).ok();
        for (step, &(function, arguments)) in chain.steps.iter_mut().zip(&steps) {
            let sources = arguments.map(|uid| source(uid).map_or(PREVIOUS, |place| place as u32));
            *step = Step { function, sources };
        }
        Ok(chain)
    }

    /// Whether it is the result of the node before, which never leaves registers.
    fn is_link(&self, uid: Uid) -> bool {
        self.graph[uid].storage == Storage::Virtual
    }

    /// Each step's function and arguments, of which `None` is the step before.
    fn steps(&self, node: &Node) -> Result<Vec<(Function, [Option<Uid>; 3])>> {
        let (x, mean, scale, bias, spread) = match node.op {
            Op::Pointwise { function: of, a, b, c } => {
                return Ok(vec![(function(of)?, [Some(a), b, c])]);
            }
            Op::Batchnorm { x, mean, inv_variance, scale, bias } => {
                (x, mean, scale, bias, (Mode::Mul, [None, Some(inv_variance), None]))
            }
            Op::BatchnormVariance { x, mean, variance, scale, bias, epsilon } => {
                (x, mean, scale, bias, (Mode::OverDeviation, [None, Some(variance), Some(epsilon)]))
            }
            _ => return Err(EngineError::Unsupported(format!("{node} is not elementwise"))),
        };
        let is_apart = node.op.inputs()[1..].iter().all(|&uid| !self.is_link(uid));
        require(is_apart, || format!("{node} has a parameter from the same chain"))?;
        let steps = [
            (Mode::Sub, [Some(x), Some(mean), None]),
            spread,
            (Mode::Mul, [None, Some(scale), None]),
            (Mode::Add, [None, Some(bias), None]),
        ];
        Ok(steps.map(|(mode, arguments)| (plain(mode), arguments)).into())
    }
}
