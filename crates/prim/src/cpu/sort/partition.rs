//! Sorts rows that do not fit a core's cache, on every thread, in two passes through memory.
//!
//! The first orders each chunk of rows by bucket. The second gathers a bucket from all the chunks and
//! sorts it while it is in cache. Neither scatters writes over more memory than a cache holds.

use super::buckets::Buckets;
use super::distribute::distribute;
use super::in_cache;
use super::ranks::{self, Ranks};
use super::rows::{Rows, RowsMut};
use super::tally::Tally;
use crate::cpu::for_each;
use prim_kernels::Plain;
use prim_kernels::bits::Bits;
use std::ops::Range;

const CHUNK: usize = 1 << 16;
/// How many chunks ahead a gather asks for its rows.
const LOOKAHEAD: usize = 4;
/// Enough for threads to finish together, and few enough for their temporaries to cost nothing.
const TASKS_PER_THREAD: usize = 8;

/// Rows in the order of their buckets.
struct Chunk<'a, K, V> {
    rows: RowsMut<'a, K, V>,
    ends: Vec<u32>,
}

impl<K, V> Chunk<'_, K, V> {
    fn run(&self, bucket: usize) -> Range<usize> {
        bucket.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
            ..self.ends[bucket] as usize
    }
}

/// Leaves in `rows` the sorted `source`, or with none, its own rows sorted. All are equally long.
pub(super) fn sort<K: Bits, V: Plain>(
    source: Option<Rows<'_, K, V>>,
    mut rows: RowsMut<'_, K, V>,
    mut spare: RowsMut<'_, K, V>,
    ranks: &dyn Ranks<K>,
) {
    let unsorted = source.unwrap_or(rows.as_rows());
    if ranks::are_in_order(unsorted.keys, ranks) {
        return source.into_iter().for_each(|source| rows.copy_from(source));
    }
    if size_of::<V>() == 0
        && let Some(tally) = Tally::of(unsorted.keys, ranks)
    {
        return tally.write(rows.keys);
    }
    let buckets = Buckets::choose(unsorted.keys, ranks);

    let sizes = unsorted.keys.chunks(CHUNK).map(<[K]>::len);
    let chunks = spare.reborrow().split(sizes).map(|rows| Chunk { rows, ends: Vec::new() });
    let mut chunks = Vec::from_iter(chunks);
    for_each(&mut chunks, &|index, Chunk { rows, ends }| {
        let from = unsorted.slice(index * CHUNK..index * CHUNK + rows.len());
        let digits = buckets.of(from.keys, ranks);
        distribute(from, rows.reborrow(), &digits, buckets.len(), &mut |found| {
            *ends = found.into()
        });
    });

    let mut sizes = vec![0; buckets.len()];
    for chunk in &chunks {
        sizes.iter_mut().enumerate().for_each(|(bucket, size)| *size += chunk.run(bucket).len());
    }
    let fits = |len: usize| len <= in_cache::MAX_ROWS;
    let mut targets = Vec::from_iter(rows.reborrow().split(sizes.iter().copied()).enumerate());
    let per_task = sizes.len().div_ceil(TASKS_PER_THREAD * rayon::current_num_threads());
    for_each(&mut Vec::from_iter(targets.chunks_mut(per_task)), &|_, targets| {
        let most = targets.iter().map(|(_, rows)| rows.len()).filter(|&len| fits(len)).max();
        let most = most.unwrap_or(0);
        let (mut keys, mut values) = (vec![K::ZERO; most], vec![V::zeroed(); most]);
        let mut temporary = RowsMut { keys: &mut keys, values: &mut values };
        let mut digits = vec![0; most];
        for (bucket, rows) in targets.iter_mut() {
            gather(&chunks, *bucket, rows.reborrow());
            if fits(rows.len()) {
                in_cache::sort(rows.reborrow(), temporary.reborrow(), &mut digits, ranks);
            }
        }
    });

    // Only now is the spare free for the buckets that were too large.
    let parts = rows.split(sizes.iter().copied()).zip(spare.split(sizes.iter().copied()));
    for_each(
        &mut Vec::from_iter(parts.filter(|(rows, _)| !fits(rows.len()))),
        &|_, (rows, spare)| {
            sort(None, rows.reborrow(), spare.reborrow(), ranks);
        },
    );
}

fn gather<K: Plain, V: Plain>(
    chunks: &[Chunk<'_, K, V>],
    bucket: usize,
    mut to: RowsMut<'_, K, V>,
) {
    let mut end = 0;
    for (index, chunk) in chunks.iter().enumerate() {
        if let Some(ahead) = chunks.get(index + LOOKAHEAD) {
            ahead.rows.as_rows().slice(ahead.run(bucket)).prefetch();
        }
        let (run, start) = (chunk.run(bucket), end);
        end += run.len();
        to.slice(start..end).copy_from(chunk.rows.as_rows().slice(run));
    }
}
