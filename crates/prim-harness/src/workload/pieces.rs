//! Moves columns between the host and the device a piece at a time, and shares each among threads.

use super::Workload;
use crate::pattern::Source;
use anyhow::{Result, bail, ensure};
use offload::{Buffer, Queue};
use prim_jobs::scalar::load;
use rayon::prelude::*;
use std::cell::Cell;
use std::ops::Range;

/// Items that cross between host and device at once, and that one thread takes at once.
pub(super) const PIECE: usize = 1 << 22;
pub(super) const SHARE: usize = 1 << 14;

thread_local! {
    /// Kept from one workload to the next, since fresh pages cost more than their transfer.
    static STAGING: Cell<[Vec<u8>; 2]> = const { Cell::new([Vec::new(), Vec::new()]) };
}

/// One position of the first two outputs.
pub(super) struct Place {
    pub(super) index: usize,
    /// The items of its segment.
    pub(super) segment: Range<usize>,
    pub(super) items: [u64; 2],
    /// The items before those, unless it is its segment's first.
    pub(super) before: Option<[u64; 2]>,
}

pub(super) fn shares(
    Range { start, end }: Range<usize>,
) -> impl ParallelIterator<Item = Range<usize>> {
    (start..end).into_par_iter().step_by(SHARE).map(move |start| start..end.min(start + SHARE))
}

/// `fold` of every share of `items`, combined in order. There is at least one item.
pub(super) fn reduce<T: Send>(
    items: Range<usize>,
    fold: impl Fn(Range<usize>) -> T + Send + Sync,
    combine: impl Fn(T, T) -> T + Send + Sync,
) -> T {
    if items.len() <= SHARE {
        return fold(items);
    }
    shares(items).map(fold).reduce_with(combine).expect("there is more than a share")
}

fn with_staging(work: impl FnOnce(&mut [Vec<u8>; 2]) -> Result<()>) -> Result<()> {
    let mut staging = STAGING.take();
    let outcome = work(&mut staging);
    STAGING.set(staging);
    outcome
}

fn room(staging: &mut Vec<u8>, bytes: usize) -> &mut [u8] {
    staging.resize(staging.len().max(bytes), 0);
    &mut staging[..bytes]
}

pub(super) fn generate(queue: &Queue, source: Source, buffer: &mut Buffer<u8>) -> Result<()> {
    let width = source.scalar.bytes();
    with_staging(|[staging, _]| {
        for start in (0..buffer.len()).step_by(PIECE * width) {
            let piece = room(staging, (buffer.len() - start).min(PIECE * width));
            let shares = piece.par_chunks_mut(SHARE * width).enumerate();
            shares.for_each(|(share, bytes)| source.fill(start / width + share * SHARE, bytes));
            queue.write(buffer.slice_mut(start..start + piece.len())?, piece)?;
        }
        Ok(())
    })
}

impl Workload {
    /// One item of an output.
    pub(super) fn output_item(&self, column: usize, index: usize) -> Result<u64> {
        let width = self.output_shapes[column].item_bytes;
        Ok(load(
            &self
                .queue
                .download(self.outputs[column].slice(index * width..(index + 1) * width)?)?,
        ))
    }

    /// Whether `is_right` accepts the position and the bytes of each of these `items` of an output.
    pub(super) fn expect_bytes(
        &self,
        column: usize,
        items: Range<usize>,
        is_right: &(dyn Fn(usize, &[u8]) -> bool + Sync),
    ) -> Result<()> {
        let width = self.output_shapes[column].item_bytes;
        with_staging(|[staging, _]| {
            for start in items.clone().step_by(PIECE) {
                let end = items.end.min(start + PIECE);
                let piece = room(staging, (end - start) * width);
                self.queue.read(self.outputs[column].slice(start * width..end * width)?, piece)?;
                let found = piece.par_chunks_exact(width).enumerate();
                if let Some((at, _)) = found.find_first(|&(at, item)| !is_right(start + at, item)) {
                    bail!("item {} of output {column} is wrong", start + at);
                }
            }
            Ok(())
        })
    }

    /// Whether `is_right` accepts the position and the value of every item of an output.
    pub(super) fn expect(
        &self,
        column: usize,
        is_right: impl Fn(usize, u64) -> bool + Sync,
    ) -> Result<()> {
        let all = 0..self.output_shapes[column].len;
        self.expect_bytes(column, all, &|index, bytes| is_right(index, load(bytes)))
    }

    /// `judge` gives `None` for a wrong place, and for the others terms whose wrapping sum must be 0.
    pub(super) fn judge_places(&self, judge: impl Fn(Place) -> Option<u64> + Sync) -> Result<()> {
        let (shapes, mut sum) = (&self.output_shapes, 0u64);
        let widths = [0, 1].map(|column| shapes.get(column).map_or(0, |shape| shape.item_bytes));
        let (layout, stride) = (&self.layout, self.layout.stride());
        with_staging(|columns| {
            for start in (0..shapes[0].len).step_by(PIECE) {
                let (first, end) = (start.saturating_sub(stride), shapes[0].len.min(start + PIECE));
                for ((output, column), width) in self.outputs.iter().zip(&mut *columns).zip(widths)
                {
                    let piece = room(column, (end - first) * width);
                    self.queue.read(output.slice(first * width..end * width)?, piece)?;
                }
                let row = |index: usize| {
                    [0, 1].map(|column| match widths[column] {
                        0 => 0,
                        width => load(&columns[column][(index - first) * width..][..width]),
                    })
                };
                let judged = shares(start..end).map(|share| {
                    let mut places = share.clone().zip(layout.segments_from(share.start));
                    places.try_fold(0u64, |sum, (index, segment)| {
                        let items = row(index);
                        let before = (index >= segment.start + stride).then(|| row(index - stride));
                        let term = judge(Place { index, segment, items, before }).ok_or(index)?;
                        Ok(sum.wrapping_add(term))
                    })
                });
                for term in judged.collect::<Vec<Result<u64, usize>>>() {
                    match term {
                        Ok(term) => sum = sum.wrapping_add(term),
                        Err(index) => bail!("output item {index} is wrong"),
                    }
                }
            }
            Ok(())
        })?;
        ensure!(sum == 0, "the output does not hold the input's items");
        Ok(())
    }
}
