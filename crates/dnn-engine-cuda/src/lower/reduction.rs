//! Reductions and softmax.

use std::f32::consts::LOG2_E;

use dnn_plugin::PointwiseMode::*;
use dnn_plugin::schema::Softmax;
use dnn_plugin::{DataType, ReductionMode};

use super::Lowering;
use super::program::{Term, power_of_two};
use crate::Result;
use crate::cudnn::Classic;
use crate::view::{View, merged};

impl Lowering<'_> {
    /// Reduces so that no partial result leaves f32's range unless the whole does.
    pub(super) fn reduce(&mut self, mode: ReductionMode, x: &View, out: &View) -> Result<()> {
        use ReductionMode::{Mean, NonzeroProduct, Norm2, Product, Sum};
        match mode {
            _ if x.dims == out.dims => self.reduce_plainly(mode, x, out),
            Sum | Mean | Norm2 if !x.is_narrow() => self.reduce_rescaled(mode, x, out),
            Product | NonzeroProduct => self.multiply_out(mode, x, out),
            ReductionMode::Max | ReductionMode::Min => self.find_extreme(mode, x, out),
            _ => self.reduce_plainly(mode, x, out),
        }
    }

    /// cuDNN starts from the last finite number, and so gives that for a group of infinities. No
    /// element of another type, nor half of any element, is that number.
    fn find_extreme(&mut self, mode: ReductionMode, x: &View, out: &View) -> Result<()> {
        let start = if mode == ReductionMode::Max { f32::MIN } else { f32::MAX };
        let found = self.reduced(mode, x, &out.dims)?;
        let mut witness = found.clone();
        if x.data_type == DataType::F32 {
            let halves = self.temporary(DataType::F32, &x.dims, &x.order())?;
            self.copy_scaled(x, &halves, 0.5)?;
            witness = self.reduced(mode, &halves, &out.dims)?;
        }
        self.compute_into(out, |program| {
            let is_infinite = program.push(Equal, [witness.into(), start.into()]);
            program.doubled_where(found.into(), is_infinite)
        })
    }

    /// `x` reduced plainly to a row-major f32 temporary.
    pub(super) fn reduced(
        &mut self,
        mode: ReductionMode,
        x: &View,
        dims: &[usize],
    ) -> Result<View> {
        let result = self.floats(dims)?;
        self.reduce_plainly(mode, x, &result).map(|()| result)
    }

    /// One call to cuDNN, whose partial results are f32.
    pub(super) fn reduce_plainly(
        &mut self,
        mode: ReductionMode,
        x: &View,
        out: &View,
    ) -> Result<()> {
        if x.dims == out.dims {
            return self.reduce_nothing(mode, x, out);
        }
        let order = x.order();
        let (x, result) =
            (self.dense(x, DataType::F32, &order)?, self.staging(out, DataType::F32, &order)?);
        let axes = merged(&x.dims, &order, &[result.steps()]);
        let from = Vec::from_iter(axes.iter().map(|axis| axis.len));
        let to =
            Vec::from_iter(axes.iter().map(|axis| if axis.steps[0] == 0 { 1 } else { axis.len }));
        let call =
            Classic::reduce(&self.device.cudnn, mode, &x.reshaped(&from), &result.reshaped(&to))?;
        self.classic(call, &x, &result);
        self.deliver(&result, out)
    }

    /// Each output stands for one input, which cuDNN would merely copy.
    fn reduce_nothing(&mut self, mode: ReductionMode, x: &View, out: &View) -> Result<()> {
        match mode {
            ReductionMode::AbsMax | ReductionMode::Norm1 | ReductionMode::Norm2 => {
                self.compute_into(out, |program| program.push(Abs, [x.into()]))
            }
            ReductionMode::NonzeroProduct => {
                self.compute_into(out, |program| program.nonzero(x.into()))
            }
            _ => self.deliver(x, out),
        }
    }

    /// Multiplies each group by a power of two, which is exact, to bring its largest element between
    /// 2^-30 and 2^32, where neither sums nor squares overflow or underflow.
    fn reduce_rescaled(&mut self, mode: ReductionMode, x: &View, out: &View) -> Result<()> {
        const STEP: i32 = 48;
        let sizes = self.reduced(ReductionMode::AbsMax, x, &out.dims)?;
        let factors = self.compute(&out.dims, |program| {
            let mut factors = Vec::new();
            for limit in [32, 32 + STEP] {
                let fits = program.push(LessEqual, [(&sizes).into(), power_of_two(limit).into()]);
                factors.push(program.push(Max, [fits, power_of_two(-STEP).into()]));
            }
            for limit in [-16, -16 - STEP] {
                let is_small = program.push(Less, [(&sizes).into(), power_of_two(limit).into()]);
                let raised = program.push(Mul, [is_small, power_of_two(STEP).into()]);
                factors.push(program.push(Max, [raised, 1.0.into()]));
            }
            factors.into_iter().reduce(|a, b| program.push(Mul, [a, b]))
        })?;
        let scaled = self.temporary(DataType::F32, &x.dims, &x.order())?;
        self.compute_into(&scaled, |program| program.push(Mul, [x.into(), (&factors).into()]))?;
        let result = self.reduced(mode, &scaled, &out.dims)?;
        self.compute_into(out, |program| program.push(Div, [(&result).into(), (&factors).into()]))
    }

    /// A product, taken from the sum of logarithms wherever multiplying gives zero or infinity.
    fn multiply_out(&mut self, mode: ReductionMode, x: &View, out: &View) -> Result<()> {
        let direct = self.reduced(mode, x, &out.dims)?;
        let logarithms = self.compute(&x.dims, |program| {
            let skips_zeros = mode == ReductionMode::NonzeroProduct;
            let factor = if skips_zeros { program.nonzero(x.into()) } else { x.into() };
            let size = program.push(Abs, [factor]);
            program.push(Log, [size])
        })?;
        let signs = self.compute(&x.dims, |program| {
            let is_negative = program.push(Less, [x.into(), 0.0.into()]);
            program.affine(is_negative, -2.0, 1.0)
        })?;
        let logarithm = self.reduced(ReductionMode::Sum, &logarithms, &out.dims)?;
        let sign = self.reduced(ReductionMode::Product, &signs, &out.dims)?;
        self.compute_into(out, |program| {
            let size = program.push(Abs, [(&direct).into()]);
            let is_finite = program.push(Less, [size.clone(), f32::INFINITY.into()]);
            let is_nonzero = program.push(Greater, [size, 0.0.into()]);
            let is_sound = program.push(Mul, [is_finite, is_nonzero]);
            let size = program.push(Exp, [(&logarithm).into()]);
            let indirect = program.push(Mul, [size, (&sign).into()]);
            program.push(Select, [(&direct).into(), indirect, is_sound])
        })
    }

    pub(super) fn softmax_with_stats(&mut self, op: &Softmax, out: &View) -> Result<()> {
        let [peaks, sums] = self.softmax(&self.view(op.x), None, out)?;
        self.save(op.stats, &peaks.dims, |program| {
            let logarithm = program.push(Log, [sums.into()]);
            let sum = program.push(Add, [logarithm, (&peaks).into()]);
            program.push(Mul, [sum, if op.stats_use_log2 { LOG2_E } else { 1.0 }.into()])
        })
    }

    /// Softmax along the last axis, of `x` divided twice by `shrink`. A row of −∞ gives zeros.
    /// Returns each row's greatest element and its sum of exponentials.
    pub(super) fn softmax(
        &mut self,
        x: &View,
        shrink: Option<&View>,
        out: &View,
    ) -> Result<[View; 2]> {
        let rows = [&x.dims[..x.dims.len() - 1], &[1]].concat();
        let peaks = self.reduced(ReductionMode::Max, x, &rows)?;
        let bounded = self.at_least(&peaks, f32::MIN)?;
        let powers = self.compute(&x.dims, |program| {
            let gap = program.push(Sub, [x.into(), (&bounded).into()]);
            let undo = |gap: Term, by: &View| program.push(Div, [gap, by.into()]);
            let gap = shrink.into_iter().chain(shrink).fold(gap, undo);
            program.push(Exp, [gap])
        })?;
        let sums = self.reduced(ReductionMode::Sum, &powers, &rows)?;
        let bounded = self.at_least(&sums, 0.5)?;
        self.compute_into(out, |program| program.push(Div, [(&powers).into(), (&bounded).into()]))?;
        Ok([peaks, sums])
    }

    /// `max(x, floor)`, or NaN where `x` is.
    fn at_least(&mut self, x: &View, floor: f32) -> Result<View> {
        self.compute(&x.dims, |program| program.extreme(Max, x.into(), floor.into()))
    }
}
