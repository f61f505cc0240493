//! The norms, softmax and reductions.

use std::f32::consts::LOG2_E;

use dnn_kernels::data::Kind;
use dnn_kernels::rows::{Fold, Norm, Reduction, Rows, SHARE, Softmax};
use dnn_kernels::{RUN, THREADS};
use dnn_plugin::{EngineError, ReductionMode, Tensor, Uid, schema};

use super::{Lowering, operands};
use crate::Result;
use crate::launch::Launch;

/// Roughly the threads that keep a large GPU busy.
const ENOUGH_THREADS: usize = 1 << 16;

/// The rows of `len` among `x`'s elements, and the threads for all. If they `are_across` memory, it
/// is neighbouring rows that neighbouring threads should take.
fn rows(x: &Tensor, len: usize, are_across: bool) -> (Rows, usize) {
    let (count, runs) = (x.elements() / len, len.div_ceil(RUN));
    let least = if are_across { 1 } else { runs.div_ceil(SHARE) };
    let team = least.max(ENOUGH_THREADS / count).min(runs).min(THREADS).next_power_of_two();
    (Rows { count: count as u32, len: len as u32, team_bits: team.ilog2() }, count * team)
}

impl Lowering<'_> {
    /// `saved` is for the mean and the inverse deviation.
    pub(super) fn norm(
        &self,
        inputs: [Uid; 3],
        bias: Option<Uid>,
        is_centred: bool,
        saved: [Option<Uid>; 2],
    ) -> Result<Launch> {
        let [x, scale, epsilon] = inputs.map(|uid| &self.graph[uid]);
        let (rows, threads) = rows(x, scale.elements(), false);
        let params = Norm {
            rows,
            inverse_len: 1.0 / scale.elements() as f64,
            is_centred,
            x: operands::row_major(x)?,
            scale: operands::row_major(scale)?,
            bias: operands::optional(self.graph, bias)?,
            epsilon: operands::row_major(epsilon)?,
            out: operands::row_major(self.out())?,
            mean: operands::optional(self.graph, saved[0])?,
            inv_deviation: operands::optional(self.graph, saved[1])?,
        };
        let Norm { x, scale, bias, out, .. } = &params;
        let mut present = [x, scale, bias, out].into_iter().filter(|it| !it.data.is_missing());
        let are_alike = present.all(|it| it.data.kind == x.data.kind && it.layout.is_identity());
        let kernel = match x.data.kind {
            Kind::F32 if are_alike => "norm_f32",
            Kind::F16 if are_alike => "norm_f16",
            Kind::Bf16 if are_alike => "norm_bf16",
            _ => "norm",
        };
        Ok(Launch::new(kernel, threads, params))
    }

    pub(super) fn softmax(&self, op: &schema::Softmax) -> Result<Launch> {
        let x = &self.graph[op.x];
        let (rows, threads) = rows(x, x.dims[x.dims.len() - 1], false);
        let params = Softmax {
            rows,
            stats_gain: if op.stats_use_log2 { LOG2_E } else { 1.0 },
            x: operands::row_major(x)?,
            out: operands::row_major(self.out())?,
            stats: operands::optional(self.graph, op.stats)?,
        };
        Ok(Launch::new("softmax", threads, params))
    }

    pub(super) fn reduction(&self, x: &Tensor, mode: ReductionMode) -> Result<Launch> {
        macro_rules! namesake {
            ($($mode:ident)*) => {
                match mode {
                    $(ReductionMode::$mode => Fold::$mode,)*
                    other => return Err(EngineError::Unsupported(format!("it has no {other}"))),
                }
            };
        }
        let fold = namesake!(Sum Mean Norm1 Norm2 Product NonzeroProduct Min Max AbsMax);
        let (out, mut order) = (self.out(), x.axis_order());
        let innermost = order.iter().rfind(|&&axis| x.dims[axis] > 1);
        let are_across = innermost.is_some_and(|&axis| out.dims[axis] > 1);
        order.sort_by_key(|&axis| out.dims[axis] == 1);
        let (rows, threads) = rows(x, x.elements() / out.elements(), are_across);
        let (x, out) = (operands::at(x, &x.dims, &order)?, operands::at(out, &out.dims, &order)?);
        Ok(Launch::new("reduction", threads, Reduction { rows, fold, x, out }))
    }
}
