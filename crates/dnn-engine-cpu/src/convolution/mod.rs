//! Convolution as matrix products over tiles of the unfolded input.
//!
//! A task takes a tile of output positions, which may span images, and a range of filters. It
//! unfolds a few channels at a time into a matrix that stays in cache, and multiplies the filters,
//! as they lie in memory, by it.

mod gradients;

use std::cell::RefCell;
use std::ops::Range;

use dnn_plugin::{ConvolutionMode, Window};
use rayon::prelude::*;

pub(crate) use gradients::{data_gradient, filter_gradient};

use crate::layout::Operand;
use crate::matmul::{Block, Matrix};

/// Roughly how many rows of the unfolded input go into one product.
const DEPTH: usize = 288;
/// How many such products are added in f32; the sums of these runs are added in f64.
const LONGEST_RUN: usize = 32;
/// The f32 lanes of the widest vector; `gemm` is fastest on rows of whole vectors.
const LANES: usize = 16;
/// The fewest filters for which unfolding a tile once more is worth another task.
const FEWEST_FILTERS: usize = 24;

thread_local! {
    /// The unfolded input, and the tile's sums.
    static SCRATCH: RefCell<[Vec<f32>; 2]> = RefCell::default();
}

/// Spatial sizes or parameters, with `fill` in front to make three dimensions.
pub(crate) fn volume(values: &[usize], fill: usize) -> [usize; 3] {
    let mut padded = [fill; 3];
    padded[3 - values.len()..].copy_from_slice(values);
    padded
}

/// The coordinates of the element at row-major `index` in a volume.
pub(crate) fn coordinates(index: usize, [_, height, width]: [usize; 3]) -> [usize; 3] {
    [index / (height * width), index / width % height, index % width]
}

pub(crate) struct Convolution<'a> {
    x: &'a [f32],
    w: &'a [f32],
    images: usize,
    channels: usize,
    filters: usize,
    /// Channels per group.
    depth: usize,
    input: [usize; 3],
    output: [usize; 3],
    stride: [usize; 3],
    /// Where each of a filter's taps falls, from the corner of an unpadded window.
    taps: Vec<[isize; 3]>,
}

/// What one tap sees across a tile, the same in every channel.
#[derive(Default)]
struct Tap {
    /// Positions in the tile whose inputs are evenly spaced, and the offset of the first.
    runs: Vec<(Range<usize>, usize)>,
    /// Positions in the padding. Runs reach across them, so they are zeroed afterwards.
    holes: Vec<usize>,
}

/// The output, which tasks write at disjoint places.
struct Shared(*mut f32);

// SAFETY: see the one write through it.
unsafe impl Sync for Shared {}

impl<'a> Convolution<'a> {
    pub(crate) fn new(
        x: &Operand<'a>,
        w: &Operand<'a>,
        window: &Window,
        mode: ConvolutionMode,
        dims: &[usize],
    ) -> Self {
        let size = volume(&w.dims[2..], 1);
        let (dilation, padding) = (volume(&window.dilation, 1), volume(&window.pre_padding, 0));
        let mut taps = Vec::from_iter((0..size.iter().product()).map(|tap| {
            let at = coordinates(tap, size);
            [0, 1, 2].map(|axis| (at[axis] * dilation[axis]) as isize - padding[axis] as isize)
        }));
        if mode == ConvolutionMode::Flipped {
            taps.reverse();
        }
        Self {
            x: x.data,
            w: w.data,
            images: x.dims[0],
            channels: x.dims[1],
            filters: w.dims[0],
            depth: w.dims[1],
            input: volume(&x.dims[2..], 1),
            output: volume(&dims[2..], 1),
            stride: volume(&window.stride, 1),
            taps,
        }
    }

    pub(crate) fn run(&self, out: &mut [f32], tile: usize) {
        let area: usize = self.output.iter().product();
        let positions = self.images * area;
        assert_eq!(out.len(), positions * self.filters);
        // Small layers have too few tiles for every thread, so their filters are shared out too.
        let tiles = positions.div_ceil(tile);
        let threads = rayon::current_num_threads();
        let wanted = if threads == 1 { 1 } else { 2 * threads };
        let share = self.filters.div_ceil(wanted.div_ceil(tiles)).max(FEWEST_FILTERS);
        let shares = self.filters.div_ceil(share);
        let out = &Shared(out.as_mut_ptr());

        (0..tiles * shares).into_par_iter().with_max_len(1).for_each(|task| {
            let (first, filter) = (task % tiles * tile, task / tiles * share);
            let tile = first..positions.min(first + tile);
            let filters = filter..self.filters.min(filter + share);
            self.tile(tile.clone(), filters, |filter, sums| {
                let mut position = tile.start;
                while position < tile.end {
                    let (image, within) = (position / area, position % area);
                    let run =
                        &sums[position - tile.start..][..(area - within).min(tile.end - position)];
                    let to = (image * self.filters + filter) * area + within;
                    // SAFETY: the run lies in one image's plane for this filter, so within the length
                    // asserted above, and no other task has both this filter and these positions.
                    unsafe { out.0.add(to).copy_from_nonoverlapping(run.as_ptr(), run.len()) };
                    position += run.len();
                }
            });
        });
    }

    /// Gives `emit` each filter's sums across a tile.
    fn tile(&self, tile: Range<usize>, filters: Range<usize>, emit: impl Fn(usize, &[f32])) {
        let taps = self.locate(tile.clone());
        let (width, plane) =
            (tile.len().next_multiple_of(LANES), self.input.iter().product::<usize>());
        let per_group = self.filters / (self.channels / self.depth);
        let (filter_len, batch) =
            (self.depth * taps.len(), (DEPTH / taps.len()).clamp(1, self.depth));
        SCRATCH.with_borrow_mut(|[unfolded, sums]| {
            let unfolded = aligned(unfolded, batch * taps.len() * width);
            for group in filters.start / per_group..filters.end.div_ceil(per_group) {
                let own =
                    filters.start.max(group * per_group)..filters.end.min((group + 1) * per_group);
                let sums = aligned(sums, own.len() * width);
                let mut totals = Vec::new();
                for (step, first) in (0..self.depth).step_by(batch).enumerate() {
                    if step > 0 && step % LONGEST_RUN == 0 {
                        totals.resize(sums.len(), 0.0);
                        totals
                            .iter_mut()
                            .zip(&*sums)
                            .for_each(|(total, &sum)| *total += f64::from(sum));
                    }
                    let channels = first..self.depth.min(first + batch);
                    let rows = channels.len() * taps.len();
                    for (channel, rows) in channels.zip(unfolded.chunks_mut(taps.len() * width)) {
                        let x = &self.x[(group * self.depth + channel) * plane..];
                        for (tap, row) in taps.iter().zip(rows.chunks_mut(width)) {
                            tap.unfold(x, self.stride[2], row);
                        }
                    }
                    let weights = &self.w[own.start * filter_len + first * taps.len()..];
                    let weights = Matrix::new(weights, [own.len(), rows], [filter_len, 1]);
                    let unfolded = Matrix::new(unfolded, [rows, width], [width, 1]);
                    match step % LONGEST_RUN {
                        0 => Block::new(sums, width).set_product(weights, unfolded),
                        _ => Block::new(sums, width).multiply(weights, unfolded, true),
                    }
                }
                for (sum, total) in sums.iter_mut().zip(totals) {
                    *sum = (total + f64::from(*sum)) as f32;
                }
                own.zip(sums.chunks(width)).for_each(|(filter, sums)| emit(filter, sums));
            }
        });
    }

    fn locate(&self, tile: Range<usize>) -> Vec<Tap> {
        let (area, [_, height, width]) = (self.output.iter().product::<usize>(), self.input);
        let image_len = self.channels * self.input.iter().product::<usize>();
        let mut taps = Vec::from_iter(self.taps.iter().map(|_| Tap::default()));
        for (index, position) in tile.enumerate() {
            let (image, corner) = (position / area, coordinates(position % area, self.output));
            for (tap, shift) in taps.iter_mut().zip(&self.taps) {
                // A coordinate before the tensor wraps to one far beyond it.
                let [d, h, w] = [0, 1, 2].map(|axis| {
                    (corner[axis] * self.stride[axis]).wrapping_add_signed(shift[axis])
                });
                if d >= self.input[0] || h >= height || w >= width {
                    tap.holes.push(index);
                    continue;
                }
                let offset = image * image_len + (d * height + h) * width + w;
                match tap.runs.last_mut() {
                    Some((run, first))
                        if *first + (index - run.start) * self.stride[2] == offset =>
                    {
                        run.end = index + 1
                    }
                    _ => tap.runs.push((index..index + 1, offset)),
                }
            }
        }
        taps
    }
}

impl Tap {
    /// Whatever lies in `row` past the tile is multiplied too, and the results are dropped.
    fn unfold(&self, x: &[f32], step: usize, row: &mut [f32]) {
        for (run, first) in &self.runs {
            let (row, x) = (&mut row[run.clone()], &x[*first..][..(run.len() - 1) * step + 1]);
            match step {
                1 => row.copy_from_slice(x),
                2 => {
                    let (pairs, last) = x.as_chunks::<2>();
                    row.iter_mut().zip(pairs).for_each(|(to, pair)| *to = pair[0]);
                    row[pairs.len()] = last[0];
                }
                _ => row.iter_mut().zip(x.iter().step_by(step)).for_each(|(to, from)| *to = *from),
            }
        }
        self.holes.iter().for_each(|&hole| row[hole] = 0.0);
    }
}

/// `len` elements of `buffer`, starting on a cache line.
fn aligned(buffer: &mut Vec<f32>, len: usize) -> &mut [f32] {
    buffer.resize(buffer.len().max(len + LANES), 0.0);
    let start = buffer.as_ptr().align_offset(LANES * size_of::<f32>()).min(LANES);
    &mut buffer[start..start + len]
}
