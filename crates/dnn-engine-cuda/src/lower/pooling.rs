//! Pooling.

use dnn_plugin::{DataType, Padding, PointwiseMode, PoolingMode, ReductionMode, Window};

use super::Lowering;
use super::convolution::{layout_of, planar};
use crate::Result;
use crate::cudnn::Classic;
use crate::view::View;

/// cuDNN adds a window's elements one after another, so a mean of more is taken in stages.
const MOST_TAPS: usize = 512;

impl Lowering<'_> {
    pub(super) fn pool(
        &mut self,
        x: &View,
        size: &[usize],
        window: &Window,
        (mode, padding): (PoolingMode, Padding),
        out: &View,
    ) -> Result<()> {
        let (x, out, window) = (x.raised(2, 4), out.raised(2, 4), planar(window));
        let size = [vec![1; window.stride.len() - size.len()], size.into()].concat();
        let (order, Window { pre_padding: before, stride, .. }) = (layout_of(&x), &window);
        let is_long = mode != PoolingMode::Max && size.iter().product::<usize>() > MOST_TAPS;
        let is_unpadded = before.iter().chain(&window.post_padding).all(|&each| each == 0);
        if is_long && is_unpadded && x.dims[2..] == size {
            return self.reduce(ReductionMode::Mean, &x, &out);
        }
        let ignores_padding = mode != PoolingMode::Max || padding == Padding::NegativeInfinity;
        let is_native = |axis: usize| {
            before[axis] == window.post_padding[axis]
                && (before[axis] == 0 || ignores_padding && before[axis] < size[axis])
        };
        if !is_long && (0..size.len()).all(is_native) {
            return self.pool_natively(mode, &size, &window, &x, &out);
        }

        let fill =
            if mode == PoolingMode::Max && ignores_padding { f32::NEG_INFINITY } else { 0.0 };
        let mut result = self.padded(&x, &window, fill, &order)?;
        let all = Vec::from_iter(0..size.len());
        for axes in all.chunks(if is_long { 1 } else { all.len() }) {
            let only = |values: &[usize]| {
                Vec::from_iter(
                    all.iter().map(|axis| if axes.contains(axis) { values[*axis] } else { 1 }),
                )
            };
            let mut dims = result.dims.clone();
            axes.iter().for_each(|axis| dims[axis + 2] = out.dims[axis + 2]);
            let pooled = self.temporary(DataType::F32, &dims, &order)?;
            let unpadded = Window::new(&only(stride), &vec![0; size.len()]);
            self.pool_natively(mode, &only(&size), &unpadded, &result, &pooled)?;
            result = pooled;
        }
        if mode != PoolingMode::Mean {
            return self.deliver(&result, &out);
        }
        // The padding was counted, so each mean is scaled up to the share of its window inside `x`.
        let space = &out.dims[2..];
        let gains =
            self.table(space, shares_inside(&x.dims[2..], space, &size, &window).map(f32::recip))?;
        self.compute_into(&out, |program| {
            program.push(PointwiseMode::Mul, [(&result).into(), (&gains).into()])
        })
    }

    /// Pools `x` divided by a power of two, and multiplies the result by it. That keeps a sum
    /// finite, and turns the least finite number, from which cuDNN starts a maximum, into −∞.
    fn pool_natively(
        &mut self,
        mode: PoolingMode,
        size: &[usize],
        window: &Window,
        x: &View,
        out: &View,
    ) -> Result<()> {
        let order = layout_of(x);
        let taps = if mode == PoolingMode::Max { 2 } else { size.iter().product::<usize>() };
        let (mut x, mut gain) = (x.clone(), taps.next_power_of_two() as f32);
        if x.data_type == DataType::F16
            && out.data_type == DataType::F16
            && mode != PoolingMode::Max
        {
            (x, gain) = (self.dense(&x, DataType::F16, &order)?, 1.0);
        } else {
            let scaled = self.temporary(DataType::F32, &x.dims, &order)?;
            self.copy_scaled(&x, &scaled, gain.recip())?;
            x = scaled;
        }
        let result = self.staging(out, x.data_type, &order)?;
        self.classic(Classic::pool(mode, size, window, &x, &result)?.times(gain), &x, &result);
        self.deliver(&result, out)
    }
}

/// For each output position, the share of its window that lies inside the input; at least one tap's.
pub(super) fn shares_inside(
    input: &[usize],
    output: &[usize],
    size: &[usize],
    window: &Window,
) -> impl Iterator<Item = f32> {
    (0..).map(move |mut index: usize| {
        (0..size.len()).rev().fold(1.0, |share, axis| {
            let start = index % output[axis] * window.stride[axis];
            let clip =
                |padded: usize| padded.saturating_sub(window.pre_padding[axis]).min(input[axis]);
            index /= output[axis];
            share * (clip(start + size[axis]) - clip(start)).max(1) as f32 / size[axis] as f32
        })
    })
}
