//! The gradients of a convolution's input and filter, as products over tiles of output positions.
//!
//! A task takes a few channels of one group, so no two tasks write the same element.

use std::ops::Range;

use dnn_plugin::schema::{ConvolutionDataGradient, ConvolutionFilterGradient};
use rayon::prelude::*;

use super::{Convolution, coordinates};
use crate::layout::Operand;
use crate::matmul::{Block, Matrix};
use crate::operands::Operands;

const TILE: usize = 256;
const MOST_CHANNELS: usize = 32;

impl Convolution<'_> {
    fn area(&self) -> usize {
        self.output.iter().product()
    }

    fn tiles(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.area()).step_by(TILE).map(|first| first..self.area().min(first + TILE))
    }

    fn channels_per_task(&self) -> usize {
        (1..=MOST_CHANNELS).rev().find(|&count| self.depth.is_multiple_of(count)).unwrap_or(1)
    }

    /// The filters that read `channel`.
    fn filters_of(&self, channel: usize) -> Range<usize> {
        let per_group = self.filters / (self.channels / self.depth);
        channel / self.depth * per_group..(channel / self.depth + 1) * per_group
    }

    /// For each tap and each position of a tile, what it reads in an input plane, unless padding.
    fn sources(&self, tile: Range<usize>) -> Vec<Option<usize>> {
        let source = |tap: &[isize; 3], position: usize| {
            let corner = coordinates(position, self.output);
            (0..3).try_fold(0, |offset, axis| {
                let at = (corner[axis] * self.stride[axis]).checked_add_signed(tap[axis])?;
                (at < self.input[axis]).then_some(offset * self.input[axis] + at)
            })
        };
        self.taps.iter().flat_map(|tap| tile.clone().map(move |at| source(tap, at))).collect()
    }

    /// `dy` for one image, some filters and a tile.
    fn gradients<'a>(
        &self,
        dy: &'a [f32],
        image: usize,
        filters: &Range<usize>,
        tile: &Range<usize>,
    ) -> Matrix<'a> {
        let start = (image * self.filters + filters.start) * self.area() + tile.start;
        Matrix::new(&dy[start..], [filters.len(), tile.len()], [self.area(), 1])
    }
}

pub(crate) fn data_gradient(op: &ConvolutionDataGradient, all: &Operands, dx: &mut [f32]) {
    let (dy, x) = (&all[op.dy], Operand::packed(&[], &all.graph[op.dx].dims));
    let forward = Convolution::new(&x, &all[op.w], &op.movement(), op.mode, dy.dims);
    let (count, taps) = (forward.channels_per_task(), forward.taps.len());
    let plane = forward.input.iter().product::<usize>();
    dx.par_chunks_mut(count * plane).enumerate().for_each(|(task, dx)| {
        let (image, channel) = (task * count / forward.channels, task * count % forward.channels);
        let (filters, filter_len) = (forward.filters_of(channel), forward.depth * taps);
        let weights = &forward.w[filters.start * filter_len + channel % forward.depth * taps..];
        let weights = Matrix::new(weights, [count * taps, filters.len()], [1, filter_len]);
        let mut sums = vec![0.0; dx.len()];
        for tile in forward.tiles() {
            let (sources, mut unfolded) =
                (forward.sources(tile.clone()), vec![0.0; count * taps * tile.len()]);
            let gradients = forward.gradients(dy.data, image, &filters, &tile);
            Block::new(&mut unfolded, tile.len()).set_product(weights, gradients);
            for (sums, unfolded) in sums.chunks_mut(plane).zip(unfolded.chunks(sources.len())) {
                for (source, &value) in sources.iter().zip(unfolded) {
                    source.inspect(|&at| sums[at] += f64::from(value));
                }
            }
        }
        dx.iter_mut().zip(sums).for_each(|(dx, sum)| *dx = sum as f32);
    });
}

pub(crate) fn filter_gradient(op: &ConvolutionFilterGradient, all: &Operands, dw: &mut [f32]) {
    let (dy, w) = (&all[op.dy], Operand::packed(&[], &all.graph[op.dw].dims));
    let forward = Convolution::new(&all[op.x], &w, &op.movement(), op.mode, dy.dims);
    let (count, taps) = (forward.channels_per_task(), forward.taps.len());
    let plane = forward.input.iter().product::<usize>();
    let task = |channel: usize| {
        let filters = forward.filters_of(channel);
        let (mut sums, mut product) =
            (vec![0.0; filters.len() * count * taps], vec![0.0; filters.len() * count * taps]);
        for tile in forward.tiles() {
            let sources = forward.sources(tile.clone());
            for image in 0..forward.images {
                let planes =
                    forward.x[(image * forward.channels + channel) * plane..].chunks(plane);
                let unfolded = Vec::from_iter(
                    planes
                        .take(count)
                        .flat_map(|x| sources.iter().map(|source| source.map_or(0.0, |at| x[at]))),
                );
                let unfolded = Matrix::new(&unfolded, [tile.len(), count * taps], [1, tile.len()]);
                let gradients = forward.gradients(dy.data, image, &filters, &tile);
                Block::new(&mut product, count * taps).set_product(gradients, unfolded);
                sums.iter_mut().zip(&product).for_each(|(sum, &term)| *sum += f64::from(term));
            }
        }
        (channel, sums)
    };
    let tasks = (0..forward.channels).into_par_iter().step_by(count).map(task);
    for (channel, sums) in tasks.collect::<Vec<_>>() {
        for (filter, sums) in forward.filters_of(channel).zip(sums.chunks(count * taps)) {
            let dw = &mut dw[(filter * forward.depth + channel % forward.depth) * taps..];
            dw.iter_mut().zip(sums).for_each(|(dw, &sum)| *dw = sum as f32);
        }
    }
}
