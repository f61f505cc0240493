//! Histograms, each thread with counts of its own.

use super::join;
use prim_kernels::binning::Binning;
use std::ops::Range;

/// The fewest samples that are worth a thread.
const MIN_SHARE: usize = 1 << 17;

/// Adds to `counts`.
pub(crate) fn histogram<B: Binning + Sync>(samples: &[B::Sample], counts: &mut [u64], binning: B) {
    in_shares(samples.len(), counts, &|share, counts| count(&samples[share], counts, binning));
}

/// Adds the samples at some positions to some counts.
type CountShare<'a> = &'a (dyn Fn(Range<usize>, &mut [u64]) + Sync);

/// Divides the positions `0..len` among threads, and adds up what they count.
pub(super) fn in_shares(len: usize, counts: &mut [u64], count: CountShare<'_>) {
    // A thread's counts must cost less to clear and merge than to fill.
    let shares = match len / MIN_SHARE.max(4 * counts.len()) {
        0 | 1 => 1,
        shares => shares.min(4 * rayon::current_num_threads()),
    };
    split(0..len, counts, count, shares);
}

fn split(positions: Range<usize>, counts: &mut [u64], count: CountShare<'_>, shares: usize) {
    if shares == 1 {
        return count(positions, counts);
    }
    let middle = positions.start + positions.len() / shares * (shares / 2);
    let mut more = vec![0; counts.len()];
    join(&mut || split(positions.start..middle, counts, count, shares / 2), &mut || {
        split(middle..positions.end, &mut more, count, shares - shares / 2);
    });
    counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
}

/// Where samples outnumber their possible values, each value is counted first and then binned once.
pub(super) fn count<B: Binning>(samples: &[B::Sample], counts: &mut [u64], binning: B) {
    let add = |counts: &mut [u64], sample, count: u32| {
        if let Some(bin) = binning.bin(sample) {
            counts[bin as usize] += u64::from(count);
        }
    };
    for samples in samples.chunks(u32::MAX as usize) {
        match size_of::<B::Sample>() {
            1 if binning.is_identity() => {
                let tally = tally_bytes(bytemuck::cast_slice(samples));
                counts.iter_mut().zip(tally).for_each(|(count, more)| *count += u64::from(more));
            }
            1 if samples.len() > 1 << 9 => {
                let tally = (0..=u8::MAX).zip(tally_bytes(bytemuck::cast_slice(samples)));
                tally.for_each(|(value, count)| add(counts, bytemuck::cast(value), count));
            }
            2 if samples.len() > 1 << 17 => {
                let tally = (0..=u16::MAX).zip(tally_halves(bytemuck::cast_slice(samples)));
                tally.for_each(|(value, count)| add(counts, bytemuck::cast(value), count));
            }
            _ => samples.iter().for_each(|&sample| add(counts, sample, 1)),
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
