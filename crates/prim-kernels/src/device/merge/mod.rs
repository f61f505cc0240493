//! Stable merge and merge sort, by comparisons.
//!
//! A sort starts with [`sort_tiles`]. Each pass then merges [`WAYS`] runs into one, which halves the
//! trips through memory that merging pairs would take: [`cut`] finds which part of each run belongs
//! in which tile of the output, and [`join`] merges those parts. A plain merge is one such pass.
//!
//! For one thread, that search is a long chain of reads. Where cuts are few, a team of lanes can
//! shorten it. A small input cannot pay for either: there a pass merges pairs of runs in one launch,
//! and each block of `join` finds its own two cuts.
//!
//! Every index is bounded by lengths alone, whatever the comparator answers.

pub mod cut;
pub mod join;
mod parts;
mod search;
pub mod sort_tiles;
mod workspace;

use super::Length;
use crate::Comparator;
use simt::Global;

/// The most runs that a pass merges into one.
pub const WAYS: usize = 4;

/// The runs that a pass merges into one, with or without a launch of [`cut`].
pub const fn ways(has_cuts: bool) -> usize {
    if has_cuts { WAYS } else { 2 }
}

/// How many items of each run come before some place in their merge.
pub type Cut = [usize; WAYS];

/// What both launches of a pass work on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pass<C: Comparator> {
    /// The two inputs of a merge, or a sort's runs twice.
    pub sources: [Global<C::Item>; 2],
    /// How many items of the first source count.
    pub length: Length,
    /// How many of the second, in a merge.
    pub right_length: Length,
    /// For each tile of the output, where it ends; or nothing, if [`cut`] does not run.
    pub cuts: Global<Cut>,
    /// The items in a tile of [`join`]: at most what its shape allows.
    pub tile_items: usize,
    /// How many tiles each of a sort's runs takes up; 0 for a merge.
    pub run_tiles: usize,
    /// Only this many items at the start of each run are there, or wanted.
    pub keep: usize,
    /// The keys' order.
    pub comparator: C,
}

/// Part of a source.
#[derive(Clone, Copy)]
struct Span {
    start: usize,
    len: usize,
}

impl Span {
    const EMPTY: Self = Self { start: 0, len: 0 };

    #[inline(always)]
    fn end(self) -> usize {
        self.start + self.len
    }
}

/// The runs that one tile of the output draws on, and the tile's place in their merge.
#[derive(Clone, Copy)]
struct Share {
    runs: [Span; WAYS],
    ranks: Span,
}

/// The source that holds a run.
#[inline(always)]
fn source_of<T>(sources: [Global<T>; 2], run: usize) -> Global<T> {
    if run.is_multiple_of(2) { sources[0] } else { sources[1] }
}

impl<C: Comparator> Pass<C> {
    /// What makes up `tile`, unless nothing does.
    #[inline(always)]
    fn share(&self, tile: usize) -> Option<Share> {
        let len = self.length.of(self.sources[0]).len();
        let mut runs = [Span::EMPTY; WAYS];
        let mut first_tile = 0;
        if self.run_tiles == 0 {
            (runs[0].len, runs[1].len) = (len, self.right_length.of(self.sources[1]).len());
        } else {
            // A grid has under 2^32 blocks, and narrow division is much cheaper.
            let ways = ways(!self.cuts.is_empty());
            let group = (tile >> ways.ilog2()) as u32 / self.run_tiles as u32;
            first_tile = group as usize * ways * self.run_tiles;
            let run_items = (self.run_tiles * self.tile_items).min(self.keep);
            for run in 0..WAYS {
                let start = ((first_tile + run * self.run_tiles) * self.tile_items).min(len);
                runs[run] =
                    Span { start, len: if run < ways { run_items.min(len - start) } else { 0 } };
            }
        }
        let mut total = 0;
        for run in 0..WAYS {
            total += runs[run].len;
        }
        let start = (tile - first_tile) * self.tile_items;
        let len = total.min(self.keep).saturating_sub(start).min(self.tile_items);
        (len != 0).then_some(Share { runs, ranks: Span { start, len } })
    }
}
