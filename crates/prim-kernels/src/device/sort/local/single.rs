//! A block sorts one span at a time: an equal segment, or an entry of a list.

use super::{Columns, Sorter, prefetch};
use crate::bits::Bits;
use crate::block::bucket_rank::Run;
use crate::config::SegmentedSortConfig;
use crate::device::Length;
use crate::device::sort::{Span, SpanList};
use simt::{Arena, KernelInfo};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// What to sort.
    pub columns: Columns<B>,
    /// How many items count.
    pub length: Length,
    /// The spans, none of which is longer than a tile.
    pub list: SpanList,
    /// With no list, the length of each span. The last may be shorter.
    pub size: usize,
}

/// This kernel's shape. Any grid works.
pub const fn info<B: Bits>(config: SegmentedSortConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Sorter::<B>::new(&mut arena, config, false);
    super::shape(config, arena)
}

/// Sorts this block's share of the spans.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: SegmentedSortConfig) {
    let Params { columns, list, size, .. } = params;
    let sorter = Sorter::<B>::new(&mut Arena::new(), config, false);
    // Past the last span comes an empty one.
    let span = |index: u32| {
        let index = index as usize;
        if list.exists() {
            let spans = list.spans();
            return if index < spans.len() { spans.read(index) } else { Span { start: 0, len: 0 } };
        }
        let len = params.length.resolve(columns.keys.len());
        let start = len.min(index * size);
        Span { start, len: (len - start).min(*size) }
    };

    let (mut index, is_leader) = (simt::block_index() as u32, simt::thread_index() == 0);
    if is_leader {
        sorter.tiles.write(1, span(index));
    }
    loop {
        if is_leader {
            sorter.tiles.write(0, sorter.tiles.read(1));
        }
        simt::barrier();
        let tile = sorter.tiles.read(0);
        if tile.len == 0 {
            return;
        }
        let (keys, len) = (Sorter::load::<ITEMS>(columns, tile), simt::opaque(tile.len as u32));
        index = simt::rolled(index + simt::grid_blocks() as u32);
        if is_leader {
            sorter.tiles.write(1, span(index));
            prefetch(columns, sorter.tiles.read(1));
        }
        sorter.sort(columns, keys, len, |_| Run::new(0, len), len);
        simt::barrier();
    }
}
