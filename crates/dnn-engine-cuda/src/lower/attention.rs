//! Attention: cuDNN's fused kernel where it applies, and otherwise products around a softmax.

use dnn_plugin::PointwiseMode::*;
use dnn_plugin::schema::{Sdpa, SdpaBackward};
use dnn_plugin::{DataType, ReductionMode};

use super::Lowering;
use super::program::{Program, Term, power_of_two};
use super::scores::Scoring;
use crate::Result;
use crate::view::View;

impl Lowering<'_> {
    pub(super) fn attention(&mut self, op: &Sdpa, out: &View) -> Result<()> {
        let [mut q, k, v] = [op.q, op.k, op.v].map(|uid| self.view(uid));
        let lengths = op.seq_len_q.zip(op.seq_len_kv);
        let scoring =
            Scoring { mask: op.attn_mask, scale: op.scale, lengths, options: op.options() };
        let statistics = [op.stats, op.max, op.sum_exp];
        // cuDNN declines some sizes, and before 9.13 it declines all.
        if !scoring.hides_keys()
            && statistics == [None; 3]
            && self.fused_attention([&q, &k, &v, out], &self.scale(&scoring)).is_some()
        {
            return Ok(());
        }

        let shrink = self.shrink_queries(&mut q, &k)?;
        let scores = self.scores(&q, &k, &scoring, shrink.as_ref())?;
        let weights = self.floats(&scores.dims)?;
        let [peaks, sums] = self.softmax(&scores, shrink.as_ref(), &weights)?;
        let peak = |program: &mut Program| {
            let sees_no_key = program.push(Equal, [(&sums).into(), 0.0.into()]);
            let peak = program.doubled_where((&peaks).into(), sees_no_key);
            shrink.iter().chain(&shrink).fold(peak, |peak, by| program.push(Div, [peak, by.into()]))
        };
        self.save(op.stats, &peaks.dims, |program| {
            let (peak, logarithm) = (peak(program), program.push(Log, [(&sums).into()]));
            program.push(Add, [peak, logarithm])
        })?;
        self.save(op.max, &peaks.dims, peak)?;
        self.save(op.sum_exp, &peaks.dims, |program| program.push(Identity, [(&sums).into()]))?;

        if !scoring.hides_keys() {
            return self.product_by_heads(&weights, &v, out);
        }
        let is_seen = self.compute(&scores.dims, |program| is_seen(program, &scores))?;
        self.weigh_seen_values(&weights, &is_seen, &v, out)
    }

    pub(super) fn attention_backward(&mut self, op: &SdpaBackward, dq: &View) -> Result<()> {
        let [q, k, v, o, d_o] = [op.q, op.k, op.v, op.o, op.d_o].map(|uid| self.view(uid));
        let lengths = op.seq_len_q.zip(op.seq_len_kv);
        let scoring =
            Scoring { mask: op.attn_mask, scale: op.scale, lengths, options: op.options() };
        let scores = self.scores(&q, &k, &scoring, None)?;
        let (dims, rows) = (&scores.dims, [q.dims[0], q.dims[1], q.dims[2], 1]);
        let where_seen = |program: &mut Program, value: Term| {
            let is_seen = is_seen(program, &scores);
            let zero = program.constant_like(is_seen.clone(), 0.0);
            program.push(Select, [value, zero, is_seen])
        };

        let stats = self.view(op.stats).with_ones(&rows);
        let weights = self.compute(dims, |program| {
            let gap = program.push(Sub, [(&scores).into(), stats.into()]);
            let weight = program.push(Exp, [gap]);
            where_seen(program, weight)
        })?;
        self.product_into_shared_heads(&weights.transposed(), &d_o, &self.view(op.dv))?;

        let terms =
            self.compute(&o.dims, |program| program.push(Mul, [(&o).into(), (&d_o).into()]))?;
        let (expected, gains) =
            (self.reduced(ReductionMode::Sum, &terms, &rows)?, self.floats(dims)?);
        self.product_by_heads(&d_o, &v.transposed(), &gains)?;
        let gradients = self.compute(dims, |program| {
            let excess = program.push(Sub, [(&gains).into(), expected.into()]);
            let gradient = program.push(Mul, [excess, (&weights).into()]);
            where_seen(program, gradient)
        })?;
        if let Some(dbias) = op.dbias {
            self.reduce_plainly(ReductionMode::Sum, &gradients, &self.view(dbias).raised(0, 4))?;
        }

        // A query or key that is not finite has already made NaN of the gradients that it reaches.
        let scale = self.scale(&scoring);
        let [q, k] = [&q, &k].map(|x| {
            self.compute(&x.dims, |program| {
                let finite = finite_part(program, x);
                program.push(Mul, [finite, (&scale).into()])
            })
        });
        self.product_by_heads(&gradients, &k?, dq)?;
        self.product_into_shared_heads(&gradients.transposed(), &q?, &self.view(op.dk))
    }

    /// `out = a · b`, where `a`'s heads share `b`'s.
    pub(super) fn product_by_heads(&mut self, a: &View, b: &View, out: &View) -> Result<()> {
        let [a, b, out] = [a, b, out].map(|view| view.split(1, b.dims[1]));
        self.matmul(&a, &b, &out)
    }

    /// `out = a · b`, summed over the heads that share each of `out`'s.
    fn product_into_shared_heads(&mut self, a: &View, b: &View, out: &View) -> Result<()> {
        let each = self.floats(&[a.dims[0], a.dims[1], out.dims[2], out.dims[3]])?;
        self.matmul(a, b, &each)?;
        let [each, out] = [&each, out].map(|view| view.split(1, out.dims[1]));
        self.reduce_plainly(ReductionMode::Sum, &each, &out)
    }

    /// Multiplies each query twice by a factor that keeps its scores finite, and returns the
    /// factors. They are 1 unless a product of elements could pass 2^100.
    fn shrink_queries(&mut self, q: &mut View, k: &View) -> Result<Option<View>> {
        if q.is_narrow() && k.is_narrow() {
            return Ok(None);
        }
        let rows = [q.dims[0], q.dims[1], q.dims[2], 1];
        let query_sizes = self.reduced(ReductionMode::AbsMax, q, &rows)?;
        let key_size = self.reduced(ReductionMode::AbsMax, k, &[1; 4])?;
        let key_root =
            self.compute(&[1; 4], |program| program.push(Rsqrt, [(&key_size).into()]))?;
        let factors = self.compute(&rows, |program| {
            let root = program.push(Rsqrt, [(&query_sizes).into()]);
            let raised = program.push(Mul, [root, power_of_two(50).into()]);
            let factor = program.push(Mul, [raised, (&key_root).into()]);
            // An infinity or a NaN among the elements fails one of these tests.
            let is_small = program.push(Less, [factor.clone(), 1.0.into()]);
            let is_positive = program.push(Greater, [factor.clone(), 0.0.into()]);
            let applies = program.push(Mul, [is_small, is_positive]);
            let one = program.constant_like(applies.clone(), 1.0);
            program.push(Select, [factor, one, applies])
        })?;
        *q = self.compute(&q.dims, |program| {
            let once = program.push(Mul, [(&*q).into(), (&factors).into()]);
            program.push(Mul, [once, (&factors).into()])
        })?;
        Ok(Some(factors))
    }

    /// `out = weights · v`. A hidden value's weight is zero, but that times an infinity or a NaN is
    /// NaN, so those are left out of the product and put back for the queries that see them.
    fn weigh_seen_values(
        &mut self,
        weights: &View,
        is_seen: &View,
        v: &View,
        out: &View,
    ) -> Result<()> {
        let finite = self.compute(&v.dims, |program| finite_part(program, v))?;
        let sums = self.floats(&out.dims)?;
        self.product_by_heads(weights, &finite, &sums)?;

        // A NaN counts as both infinities, whose sum it is.
        let mut counts = Vec::new();
        for (is_within, infinity) in [(Less, f32::INFINITY), (Greater, f32::NEG_INFINITY)] {
            let flags = self.compute(&v.dims, |program| {
                let is_within = program.push(is_within, [v.into(), infinity.into()]);
                program.push(Equal, [is_within, 0.0.into()])
            })?;
            let count = self.floats(&out.dims)?;
            self.product_by_heads(is_seen, &flags, &count)?;
            counts.push((count, infinity));
        }
        self.compute_into(out, |program| {
            counts.iter().fold(Term::from(&sums), |sum, (count, infinity)| {
                let is_reached = program.push(Greater, [count.into(), 0.0.into()]);
                let reached = program.push(Add, [sum.clone(), (*infinity).into()]);
                program.push(Select, [reached, sum, is_reached])
            })
        })
    }

    fn fused_attention(&mut self, views: [&View; 4], scale: &View) -> Option<()> {
        let data_type = views[0].data_type;
        let fits = |view: &&View| {
            view.data_type == data_type
                && view.strides[3] == 1
                && !view.strides.contains(&0)
                && view.is_aligned()
        };
        let arguments = Vec::from_iter(views.into_iter().chain([scale]).cloned());
        let is_16_bit = matches!(data_type, DataType::F16 | DataType::Bf16);
        (is_16_bit && scale.is_number() && views.iter().all(fits)).then_some(())?;
        self.kernel("attention", &arguments, |graph, tensors| graph.attention(tensors)).ok()
    }
}

fn is_seen(program: &mut Program, scores: &View) -> Term {
    program.push(NotEqual, [scores.into(), f32::NEG_INFINITY.into()])
}

/// `x`, or 0 where it is an infinity or NaN.
fn finite_part(program: &mut Program, x: &View) -> Term {
    let size = program.push(Abs, [x.into()]);
    let is_finite = program.push(Less, [size, f32::INFINITY.into()]);
    let zero = program.constant_like(is_finite.clone(), 0.0);
    program.push(Select, [x.into(), zero, is_finite])
}
