//! Windows, and pooling.

use dnn_kernels::RUN;
use dnn_kernels::pooling::Pooling;
use dnn_kernels::window::{Span, Window};
use dnn_plugin::{Padding, PoolingMode, ReductionMode, Tensor, schema};

use super::{Lowering, MOST_ELEMENTS, divisor, operands, require};
use crate::Result;
use crate::launch::Launch;

/// The axes of `[images, channels, …]` in the order of pixels and then channels.
pub(super) fn channels_last(tensor: &Tensor) -> Vec<usize> {
    [0].into_iter().chain(2..tensor.dims.len()).chain([1]).collect()
}

pub(super) fn window(
    x: &Tensor,
    taps: &[usize],
    moves: &dnn_plugin::Window,
    out: &Tensor,
) -> Result<Window> {
    let (one, strides) = (divisor(1), operands::strides(x, x.dims.len()));
    let single =
        Span { inputs: 1, outputs: one, taps: one, step: 0, dilation: 0, padding: 0, stride: 0 };
    let mut spans = [single; 3];
    let count = taps.iter().fold(1usize, |count, &len| count.saturating_mul(len));
    for (span, axis) in spans.iter_mut().zip((0..taps.len()).rev()) {
        let (inputs, padding) = (x.dims[axis + 2], moves.pre_padding[axis]);
        let padded = inputs.saturating_add(padding).saturating_add(moves.post_padding[axis]);
        require(padded.max(count) <= MOST_ELEMENTS, || "its window spans 2^31 or more".into())?;
        *span = Span {
            inputs: inputs as u32,
            outputs: divisor(out.dims[axis + 2]),
            taps: divisor(taps[axis]),
            step: moves.stride[axis] as u32,
            dilation: moves.dilation[axis] as u32,
            padding: padding as u32,
            stride: strides[axis + 2] as u32,
        };
    }
    Ok(Window { spans, image_stride: strides[0] as u32, channel_stride: strides[1] as u32 })
}

impl Lowering<'_> {
    pub(super) fn pooling(&self, op: &schema::Pooling) -> Result<Launch> {
        let (x, out) = (&self.graph[op.x], self.out());
        let is_max = op.mode == PoolingMode::Max;
        let is_unpadded = op.pre_padding.iter().chain(&op.post_padding).all(|&each| each == 0);
        if is_unpadded && op.window == x.dims[2..] && op.index.is_none() {
            return self
                .reduction(x, if is_max { ReductionMode::Max } else { ReductionMode::Mean });
        }
        let (channels, is_channels_last) = (x.dims[1], x.strides[1] == 1);
        let (pixels, runs) = (out.elements() / channels, channels.div_ceil(RUN));
        let result = |tensor| operands::at(tensor, &out.dims, &channels_last(out));
        let params = Pooling {
            window: window(x, &op.window, &op.movement(), out)?,
            threads: (pixels * runs) as u32,
            channels: channels as u32,
            taps: op.window.iter().product::<usize>() as u32,
            is_channels_last,
            neighbours: divisor(if is_channels_last { runs } else { pixels }),
            is_max,
            counts_padding: op.mode == PoolingMode::PaddedMean
                || is_max && op.padding != Padding::NegativeInfinity,
            x: operands::buffer(x)?,
            out: result(out)?,
            indices: op.index.map_or(Ok(operands::missing()), |uid| result(&self.graph[uid]))?,
        };
        Ok(Launch::new("pooling", pixels * runs, params))
    }
}
