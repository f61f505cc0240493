//! Histograms, each thread with counts of its own.

use super::join;
use super::simd::vectorised;
use super::store::compute;
use crate::{Error, Result};
use bytemuck::Zeroable;
use prim_kernels::binning::{AnyBins, Binning, EdgeList, Surveyed};
use prim_kernels::bits::Bits;
use prim_kernels::number::Format;
use prim_kernels::source::Source;
use std::ops::Range;

/// The fewest samples that are worth a thread.
const MIN_SHARE: usize = 1 << 16;

/// The samples whose bins are found, with vectors, before any of them is counted.
pub(super) const BATCH: usize = 256;

/// Writes the bins of the samples from some position on.
pub(super) type FindBins<'a> = &'a (dyn Fn(usize, &mut [u32]) + Sync);

pub(crate) fn check_edges<B>(bins: &AnyBins<B, &[u64]>) -> Result<()> {
    let AnyBins::Between(bins) = bins else { return Ok(()) };
    let unsorted = (0..bins.count()).position(|bin| !bins.is_in_order(bin));
    unsorted.map_or(Ok(()), |bin| Err(Error::UnsortedEdges { bin }))
}

/// The bins, made ready for so many `samples`.
pub(crate) fn survey<B, E: EdgeList>(bins: &AnyBins<B, E>, samples: usize) -> Surveyed<'_, B, E> {
    bins.surveyed(samples, |survey| {
        (0..=survey.last_edge()).map(|edge| survey.error_at(edge)).fold(0, u32::max)
    })
}

pub(crate) fn bin_finder<B: Binning + Sync>(
    samples: &[B::Sample],
    binning: B,
) -> impl Fn(usize, &mut [u32]) + Sync {
    move |start, bins| {
        let (groups, rest) = samples[start..][..bins.len()].as_chunks::<16>();
        let (bin_groups, last_bins) = bins.as_chunks_mut();
        vectorised(
            #[inline(always)]
            || {
                for (bins, &group) in bin_groups.iter_mut().zip(groups) {
                    *bins = binning.bins(group);
                }
            },
        );
        last_bins.iter_mut().zip(rest).for_each(|(bin, &sample)| *bin = binning.bin(sample));
    }
}

pub(super) fn batches(share: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    share.clone().step_by(BATCH).map(move |start| start..share.end.min(start + BATCH))
}

/// Adds the samples at some positions to some totals.
type AddShare<'a> = &'a (dyn Fn(Range<usize>, &mut [u64]) + Sync);

/// Divides the positions `0..len` among threads, and adds up their totals, which are of `format`.
pub(super) fn in_shares(
    len: usize,
    totals: &mut [u64],
    max_shares: usize,
    format: Format,
    add: AddShare<'_>,
) {
    fn split(
        range: Range<usize>,
        totals: &mut [u64],
        shares: usize,
        format: Format,
        add: AddShare<'_>,
    ) {
        if shares <= 1 {
            return add(range, totals);
        }
        let middle = range.start + range.len() / shares * (shares / 2);
        let mut more = vec![0; totals.len()];
        join(&mut || split(range.start..middle, totals, shares / 2, format, add), &mut || {
            split(middle..range.end, &mut more, shares - shares / 2, format, add);
        });
        totals.iter_mut().zip(more).for_each(|(total, more)| *total = format.add(*total, more));
    }
    // A thread's totals must cost less to clear and merge than to fill.
    let shares = (len / MIN_SHARE.max(2 * totals.len())).min(max_shares);
    split(0..len, totals, shares, format, add);
}

/// [`in_shares`] for counts.
pub(super) fn count_in_shares(len: usize, counts: &mut [u64], count: AddShare<'_>) {
    // Spare shares even out the threads' pace, but each brings counts of its own.
    let shares_per_thread = if counts.len() > 1 << 12 { 1 } else { 4 };
    // Asking for the number of threads starts them.
    let threads = if len < 2 * MIN_SHARE { 1 } else { rayon::current_num_threads() };
    in_shares(len, counts, shares_per_thread * threads, Format::Unsigned, count);
}

/// Adds to `counts`, computing a piece at a time that stays in the cache.
pub(crate) fn computed_histogram<B: Binning<Sample: Bits> + Sync>(
    samples: impl Source<Item = B::Sample> + Sync,
    counts: &mut [u64],
    binning: B,
) {
    const PIECE: usize = 1 << 12;
    count_in_shares(samples.len(), counts, &|share, counts| {
        let mut piece = vec![Zeroable::zeroed(); PIECE.min(share.len())];
        for start in share.clone().step_by(PIECE) {
            let piece = &mut piece[..PIECE.min(share.end - start)];
            // SAFETY: they are equally long.
            unsafe { compute(samples.slice(start, piece.len()), piece.as_mut_ptr()) };
            count(piece, counts, binning);
        }
    });
}

/// Where samples outnumber their possible values, each value is counted first and then binned once.
pub(super) fn count<B: Binning<Sample: Bits> + Sync>(
    samples: &[B::Sample],
    counts: &mut [u64],
    binning: B,
) {
    for samples in samples.chunks(u32::MAX as usize) {
        match size_of::<B::Sample>() {
            1 if samples.len() > 1 << 9 && binning.unit_bins() == Some((0, 0..256)) => {
                let tally = tally_bytes(bytemuck::cast_slice(samples));
                counts.iter_mut().zip(tally).for_each(|(count, more)| *count += u64::from(more));
            }
            1 if samples.len() > 1 << 9 => {
                let values: [u8; 256] = std::array::from_fn(|value| value as u8);
                let tally = tally_bytes(bytemuck::cast_slice(samples));
                add(
                    256,
                    &bin_finder(bytemuck::cast_slice(&values), binning),
                    |at| tally[at],
                    counts,
                );
            }
            2 if samples.len() > 1 << 17 => {
                let values = Vec::from_iter(0..=u16::MAX);
                let tally = tally_halves(bytemuck::cast_slice(samples));
                let find = bin_finder(bytemuck::cast_slice(&values), binning);
                add(values.len(), &find, |at| tally[at], counts);
            }
            _ if let Some((least, bins)) = binning.unit_bins() => {
                let (least, counts) = (B::Sample::truncate(least), &mut counts[bins]);
                for &sample in samples {
                    if let Some(count) = counts.get_mut(sample.wrapping_sub(least).into() as usize)
                    {
                        *count += 1;
                    }
                }
            }
            _ => add(samples.len(), &bin_finder(samples, binning), |_| 1, counts),
        }
    }
}

/// Counts each of `len` samples as many `times` as that gives for its position.
fn add(len: usize, find: FindBins<'_>, times: impl Fn(usize) -> u32, counts: &mut [u64]) {
    let mut bins = [0; BATCH];
    for batch in batches(0..len) {
        find(batch.start, &mut bins[..batch.len()]);
        for (position, &bin) in batch.zip(&bins) {
            if let Some(count) = counts.get_mut(bin as usize) {
                *count += u64::from(times(position));
            }
        }
    }
}

fn tally_halves(samples: &[[u8; 2]]) -> Vec<u32> {
    let mut tally = vec![0; 1 << 16];
    samples.iter().for_each(|&sample| tally[usize::from(u16::from_ne_bytes(sample))] += 1);
    tally
}

/// Neighbours go to different counters, so that equal ones do not wait for each other.
fn tally_bytes(bytes: &[u8]) -> [u32; 256] {
    let mut counters = [[0u32; 2]; 256];
    let (words, rest) = bytes.as_chunks::<8>();
    for word in words {
        word.iter().enumerate().for_each(|(at, &byte)| counters[usize::from(byte)][at % 2] += 1);
    }
    rest.iter().for_each(|&byte| counters[usize::from(byte)][0] += 1);
    counters.map(|[even, odd]| even + odd)
}
