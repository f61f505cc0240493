//! Max and mean pooling.

use std::ops::Range;

use dnn_plugin::{Padding, PoolingMode, Window};
use rayon::prelude::*;

use crate::convolution::volume;
use crate::layout::Operand;
use crate::{GRAIN, pointwise};

pub(crate) fn pool(
    x: &Operand,
    size: &[usize],
    window: &Window,
    (mode, padding): (PoolingMode, Padding),
    out: &mut [f32],
    dims: &[usize],
) {
    let (input, output, size) = (volume(&x.dims[2..], 1), volume(&dims[2..], 1), volume(size, 1));
    let (stride, before) = (volume(&window.stride, 1), volume(&window.pre_padding, 0));
    let spans = [0, 1, 2].map(|axis| {
        let clip = |padded: usize| padded.saturating_sub(before[axis]).min(input[axis]);
        let span = |at: usize| clip(at * stride[axis])..clip(at * stride[axis] + size[axis]);
        (0..output[axis]).map(span).collect()
    });
    let (planes, taps) = (Planes { x: x.data, input, spans }, size.iter().product::<usize>());
    match (mode, padding) {
        (PoolingMode::Mean, _) => {
            planes.pool(out, 0.0, |a, b| a + b, |sum, count| sum / count.max(1) as f32)
        }
        (PoolingMode::PaddedMean, _) => {
            planes.pool(out, 0.0, |a, b| a + b, |sum, _| sum / taps as f32)
        }
        _ => {
            let pad = if padding == Padding::NegativeInfinity { f32::NEG_INFINITY } else { 0.0 };
            let finish = |max, count| if count < taps { pointwise::max(max, pad) } else { max };
            planes.pool(out, f32::NEG_INFINITY, pointwise::max, finish);
        }
    }
}

struct Planes<'a> {
    x: &'a [f32],
    input: [usize; 3],
    /// For each axis and output position, the inputs under the window.
    spans: [Vec<Range<usize>>; 3],
}

impl Planes<'_> {
    /// Combines a window's rows first, which vectorises, and then along the combined row.
    /// `finish` also gets the number of inputs under the window.
    fn pool(
        &self,
        out: &mut [f32],
        identity: f32,
        combine: impl Fn(f32, f32) -> f32 + Sync,
        finish: impl Fn(f32, usize) -> f32 + Sync,
    ) {
        let ([depth, height, width], [slabs, rows, columns]) = (self.input, &self.spans);
        let plane = depth * height * width;
        let planes = out
            .par_chunks_mut(slabs.len() * rows.len() * columns.len())
            .zip(self.x.par_chunks(plane));
        planes.with_min_len(GRAIN.div_ceil(plane)).for_each_init(
            || vec![0.0; width],
            |line, (out, x)| {
                let windows = slabs.iter().flat_map(|slab| rows.iter().map(move |row| (slab, row)));
                for ((slab, row), out) in windows.zip(out.chunks_mut(columns.len())) {
                    line.fill(identity);
                    for start in slab
                        .clone()
                        .flat_map(|d| row.clone().map(move |h| (d * height + h) * width))
                    {
                        line.iter_mut()
                            .zip(&x[start..])
                            .for_each(|(kept, &x)| *kept = combine(*kept, x));
                    }
                    for (out, column) in out.iter_mut().zip(columns) {
                        let combined =
                            line[column.clone()].iter().copied().fold(identity, &combine);
                        *out = finish(combined, slab.len() * row.len() * column.len());
                    }
                }
            },
        );
    }
}
