//! Max and mean pooling, and their gradients.

use std::ops::Range;

use dnn_plugin::schema::{Pooling, PoolingBackward};
use dnn_plugin::{EngineError, Padding, PoolingMode, Window};
use rayon::prelude::*;

use crate::convolution::{coordinates, volume};
use crate::layout::Operand;
use crate::operands::{Further, Operands};
use crate::{GRAIN, Result, pointwise};

pub(crate) fn forward(op: &Pooling, x: &Operand, out: &mut [f32], dims: &[usize]) -> Further {
    let planes = Planes::new(x, &op.window, &op.movement(), dims);
    let (mode, padding, taps) = (op.mode, op.padding, op.window.iter().product::<usize>());
    match (mode, padding) {
        (PoolingMode::Mean, _) => planes.pool(
            out,
            0.0,
            |a, b| a + b,
            |sum: f64, count| (sum / count.max(1) as f64) as f32,
        ),
        (PoolingMode::PaddedMean, _) => {
            planes.pool(out, 0.0, |a, b| a + b, |sum: f64, _| (sum / taps as f64) as f32)
        }
        _ => {
            let pad = if padding == Padding::NegativeInfinity { f32::NEG_INFINITY } else { 0.0 };
            let finish = |max, count| if count < taps { pointwise::max(max, pad) } else { max };
            planes.pool(out, f32::NEG_INFINITY, pointwise::max, finish);
        }
    }
    Further(Vec::from_iter(op.index.map(|uid| (uid, planes.winners(op, out)))))
}

pub(crate) fn backward(op: &PoolingBackward, all: &Operands, dx: &mut [f32]) -> Result<()> {
    let (dy, x) = (&all[op.dy], Operand::packed(&[], &all.graph[op.dx].dims));
    let planes = Planes::new(&x, &op.window, &op.movement(), dy.dims);
    let (plane, area) =
        (planes.input.iter().product::<usize>(), planes.output().iter().product::<usize>());
    let winners = op.index.filter(|_| op.mode == PoolingMode::Max).map(|uid| all[uid].integers());
    if let Some(index) =
        winners.into_iter().flatten().find(|&&at| at < -1 || at as isize >= plane as isize)
    {
        let last = plane - 1;
        return Err(EngineError::Invalid(format!("a pooling index is {index}, not -1 to {last}")));
    }
    let taps = op.window.iter().product::<usize>();
    dx.par_chunks_mut(plane).with_min_len(GRAIN.div_ceil(plane)).enumerate().for_each(
        |(index, dx)| {
            let mut sums = vec![0.0; plane];
            for (position, at) in (index * area..).take(area).enumerate() {
                let gradient = f64::from(dy.data[at]);
                if let Some(winners) = winners {
                    _ = usize::try_from(winners[at]).map(|winner| sums[winner] += gradient);
                    continue;
                }
                let count = if op.mode == PoolingMode::Mean {
                    planes.under(position).count()
                } else {
                    taps
                };
                planes.under(position).for_each(|source| sums[source] += gradient / count as f64);
            }
            dx.iter_mut().zip(sums).for_each(|(dx, sum)| *dx = sum as f32);
        },
    );
    Ok(())
}

struct Planes<'a> {
    x: &'a [f32],
    input: [usize; 3],
    /// For each axis and output position, the inputs under the window.
    spans: [Vec<Range<usize>>; 3],
}

impl<'a> Planes<'a> {
    fn new(x: &Operand<'a>, size: &[usize], window: &Window, dims: &[usize]) -> Self {
        let (input, output, size) =
            (volume(&x.dims[2..], 1), volume(&dims[2..], 1), volume(size, 1));
        let (stride, before) = (volume(&window.stride, 1), volume(&window.pre_padding, 0));
        let spans = [0, 1, 2].map(|axis| {
            let clip = |padded: usize| padded.saturating_sub(before[axis]).min(input[axis]);
            let span = |at: usize| clip(at * stride[axis])..clip(at * stride[axis] + size[axis]);
            (0..output[axis]).map(span).collect()
        });
        Self { x: x.data, input, spans }
    }

    fn output(&self) -> [usize; 3] {
        self.spans.each_ref().map(Vec::len)
    }

    /// The positions in an input plane that lie under the window at an output's `position`.
    fn under(&self, position: usize) -> impl Iterator<Item = usize> {
        let (at, [_, height, width]) = (coordinates(position, self.output()), self.input);
        let [slab, row, column] = [0, 1, 2].map(|axis| self.spans[axis][at[axis]].clone());
        let lines = slab.flat_map(move |d| row.clone().map(move |h| (d * height + h) * width));
        lines.flat_map(move |line| column.clone().map(move |w| line + w))
    }

    /// For each of the `maxima`, the first position under its window that holds it, or −1 if padding
    /// does so before.
    fn winners(&self, op: &Pooling, maxima: &[f32]) -> Vec<f32> {
        let [plane, area] = [self.input, self.output()].map(|dims| dims.iter().product::<usize>());
        let [size, stride] = [&op.window, &op.stride].map(|sizes| volume(sizes, 1));
        let before = volume(&op.pre_padding, 0);
        let winner = |(index, &max): (usize, &f32)| {
            let (x, corner) =
                (&self.x[index / area * plane..], coordinates(index % area, self.output()));
            let mut under = self.under(index % area).enumerate();
            let found = under.find(|&(_, at)| x[at] == max || x[at].is_nan());
            let follows_padding = |&(inside, at): &(usize, usize)| {
                let at = coordinates(at, self.input);
                let tap = (0..3).fold(0, |tap, axis| {
                    tap * size[axis] + at[axis] + before[axis] - corner[axis] * stride[axis]
                });
                tap > inside
            };
            let ties_padding = max == 0.0 && op.padding != Padding::NegativeInfinity;
            let found = found.filter(|found| !(ties_padding && follows_padding(found)));
            bytemuck::cast::<i32, f32>(found.map_or(-1, |(_, at)| at as i32))
        };
        maxima.par_iter().enumerate().with_min_len(GRAIN / 8).map(winner).collect()
    }

    /// Combines a window's rows first, which vectorises, and then along the combined row.
    /// `finish` also gets the number of inputs under the window.
    fn pool<T: Copy + From<f32> + Sync>(
        &self,
        out: &mut [f32],
        identity: T,
        combine: impl Fn(T, T) -> T + Sync,
        finish: impl Fn(T, usize) -> f32 + Sync,
    ) {
        let ([depth, height, width], [slabs, rows, columns]) = (self.input, &self.spans);
        let plane = depth * height * width;
        let planes = out
            .par_chunks_mut(slabs.len() * rows.len() * columns.len())
            .zip(self.x.par_chunks(plane));
        planes.with_min_len(GRAIN.div_ceil(plane)).for_each_init(
            || vec![identity; width],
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
                            .for_each(|(kept, &x)| *kept = combine(*kept, x.into()));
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
