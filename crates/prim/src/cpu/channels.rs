//! The histogram of one channel of an image.

use super::histogram::{count, count_in_shares};
use prim_kernels::binning::Binning;
use prim_kernels::bits::Bits;
use prim_kernels::device::histogram::Rows;
use std::ops::Range;

/// Samples that are gathered at a time: enough for counting two-byte ones by value to pay.
const PIECE: usize = 1 << 18;

/// Adds to `counts`. `samples` may end within a row.
pub(crate) fn channel_histogram<B: Binning<Sample: Bits> + Sync>(
    samples: &[B::Sample],
    rows: Rows,
    channel: usize,
    counts: &mut [u64],
    binning: B,
) {
    let samples = &samples[..rows.end.min(samples.len())];
    count_in_shares(samples.len(), counts, &|share, counts| {
        if rows.channels == 1 && rows.stride == rows.width {
            return count(&samples[share], counts, binning);
        }
        let (mut piece, step) = (Vec::new(), rows.channels as usize);
        for start in share.clone().step_by(PIECE * step) {
            piece.clear();
            for run in runs(rows, channel, start..share.end.min(start + PIECE * step)) {
                piece.extend(samples[run].iter().step_by(step));
            }
            count(&piece, counts, binning);
        }
    });
}

/// The part of each row that is `within` these positions, from its first sample of `channel` on.
fn runs(rows: Rows, channel: usize, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let row_starts = (within.start - within.start % rows.stride..within.end).step_by(rows.stride);
    let run = move |row: usize| {
        let skipped = within.start.saturating_sub(row + channel);
        let first = row + channel + skipped.next_multiple_of(rows.channels as usize);
        first..within.end.min(row + rows.width)
    };
    row_starts.map(run).filter(|run| !run.is_empty())
}
