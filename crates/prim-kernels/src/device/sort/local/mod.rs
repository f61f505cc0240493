//! Sorts in workgroup memory, which read and write each item once.
//!
//! [`single`] gives a block one span at a time, and [`short`] as many segments as fill its tile.
//! [`join`] makes one sorted array of a few hundred such tiles.

pub mod join;
pub mod short;
pub mod single;
pub(super) mod tiny;

use super::Span;
use crate::bits::Bits;
use crate::block::bucket_rank::{
    BucketRank, DigitRank, Entries, Run, first_place, for_each_item, step,
};
use crate::block::for_each_index;
use crate::comparator::{Comparator, NumberOrder};
use crate::config::SegmentedSortConfig;
use crate::device::{Indices, Rows};
use simt::{Arena, Global, KernelInfo, Shared};

/// No kernel here has a larger tile.
pub const MAX_TILE_ITEMS: usize = 1 << 14;

/// What a local sort reads and writes. A source and its target are the same memory, or apart.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Columns<B> {
    /// The keys.
    pub keys: Global<B>,
    /// Gets the keys in order, unless it is empty.
    pub sorted: Global<B>,
    /// Values that move with the keys, if any.
    pub values: Rows,
    /// Gets the keys' positions in their segments, unless it is empty. If there are values too, those
    /// are positions of four bytes, and come here in eight instead of going to their target.
    pub indices: Indices,
    /// The keys' order.
    pub order: NumberOrder<B>,
    /// Which ranks of each segment to write.
    pub window: Window,
}

/// Consecutive ranks of each of many equal rows, which all have those ranks.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Window {
    /// The first rank.
    pub first: u32,
    /// How many there are. The outputs have so many places for each row.
    pub len: u32,
}

impl Window {
    /// Every rank, at its own place.
    pub const ALL: Self = Self { first: 0, len: 0 };
}

const fn shape(config: SegmentedSortConfig, arena: Arena) -> KernelInfo {
    assert!(config.threads * config.items <= MAX_TILE_ITEMS, "the tile is too large");
    KernelInfo::new(config.threads)
        .with_min_blocks(config.min_blocks)
        .with_shared(arena)
        .with_config([config.threads * config.items])
}

/// One block's way to sort a tile of up to `ITEMS` items a thread.
#[derive(Clone, Copy)]
struct Sorter<B> {
    /// The tile at hand, and room for the next. Here they take no registers.
    tiles: Shared<Span>,
    rank: BucketRank<B, u16>,
    /// In its place, for narrow keys where a tile is one segment.
    digits: Option<DigitRank>,
    // Each of these two pairs takes the ranking's memory in turn.
    keys: Shared<B>,
    places: Shared<u16>,
    values: Shared<u64>,
}

impl<B: Bits> Sorter<B> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SegmentedSortConfig, has_segments: bool) -> Self {
        let (len, tiles) = (config.threads * config.items, arena.take(2));
        let (mut first, mut second, mut third) = (*arena, *arena, *arena);
        let digits = match has_segments {
            true => None,
            false => DigitRank::new::<B>(&mut first, config.threads, config.items),
        };
        let rank = BucketRank::new(arena, config.threads, config.items);
        let (keys, places, values) = (second.take(len), second.take(len), third.take(len));
        arena.overlay(first);
        arena.overlay(second);
        arena.overlay(third);
        Self { tiles, rank, digits, keys, places, values }
    }

    /// This thread's share of a tile's keys. Nothing waits for them until they are used.
    #[inline(always)]
    fn load<const ITEMS: usize>(columns: &Columns<B>, tile: Span) -> [B; ITEMS] {
        let (source, mut items) = (own::<_, ITEMS>(tile.of(columns.keys)), [B::ZERO; ITEMS]);
        for_each_item!(item in tile.len as u32 => {
            items[item] = source.read(step::<ITEMS>(item));
        });
        items
    }

    /// Sorts each segment of the tile at hand, whose items are [loaded](Self::load). None has more
    /// than `longest`. Has barriers, but none at either end.
    #[inline(always)]
    fn sort<const ITEMS: usize>(
        self,
        columns: &Columns<B>,
        mut keys: [B; ITEMS],
        len: u32,
        segment: impl Fn(u32) -> Run,
        longest: u32,
    ) {
        let Columns { sorted, indices, order, .. } = *columns;
        let tile = || self.tiles.read(0);
        order.encode_all(&mut keys);
        let tie = |_, place: u32| place - segment(place).start();
        let entries = Entries { keys: &keys, len, tie, ties: longest, segment: &segment, longest };
        let ranks = match self.digits {
            Some(digits) => digits.rank_stably(&keys, len),
            None => self.rank.rank(entries),
        };

        // Keys and positions pass through workgroup memory, so that they leave in order.
        simt::barrier();
        if !sorted.is_empty() {
            // An integer is a mask away from its key, in either direction.
            let mut flip = order.key(B::ZERO);
            if !order.is_one_to_one() {
                let source = own::<_, ITEMS>(tile().of(columns.keys));
                for_each_item!(item in len => {
                    let given = || source.read(step::<ITEMS>(item));
                    keys[item] = order.item(keys[item]).unwrap_or_else(given);
                });
                flip = B::ZERO;
            }
            for_each_item!(item in len => {
                self.keys.write(ranks[item] as usize, keys[item] ^ flip);
            });
        }
        let indices = if columns.values.is_none() { indices } else { Indices::EMPTY };
        if !indices.is_empty() {
            for_each_item!(item at place in len => {
                self.places.write(ranks[item] as usize, tie(item, place) as u16);
            });
        }
        simt::barrier();
        if columns.window.len != 0 {
            return self.store_windows(columns, tile(), longest);
        }
        if !sorted.is_empty() {
            store::<_, _, ITEMS>(self.keys, tile().of(sorted), |key| key);
        }
        match indices.is_wide() {
            _ if indices.is_empty() => (),
            true => store::<_, u64, ITEMS>(self.places, tile().of(indices.typed()), u64::from),
            false => store::<_, u32, ITEMS>(self.places, tile().of(indices.typed()), u32::from),
        }

        let values = columns.values;
        match values.unit_bytes() {
            8 => self.move_values::<u64, ITEMS>(values, Global::EMPTY, &ranks),
            4 => self.move_values::<u32, ITEMS>(values, columns.indices.typed(), &ranks),
            2 => self.move_values::<u16, ITEMS>(values, Global::EMPTY, &ranks),
            _ => self.move_values::<u8, ITEMS>(values, Global::EMPTY, &ranks),
        }
    }

    /// Writes the wanted ranks of a tile of whole rows.
    #[inline(always)]
    fn store_windows(self, columns: &Columns<B>, tile: Span, row_len: u32) {
        let Columns { sorted, indices, window, .. } = *columns;
        let first = tile.start / row_len as usize * window.len as usize;
        for_each_index((tile.len as u32 / row_len * window.len) as usize, |at| {
            let (row, column) = (at as u32 / window.len, at as u32 % window.len);
            let rank = (row * row_len + window.first + column) as usize;
            sorted.write(first + at, self.keys.read(rank));
            if !indices.is_empty() {
                indices.write(first + at, self.places.read(rank).into());
            }
        });
    }

    /// Moves each value to its rank, one unit of type `U` at a time, in `widened` if that is not empty.
    #[inline(always)]
    fn move_values<U: Bits, const ITEMS: usize>(
        self,
        values: Rows,
        widened: Global<u64>,
        ranks: &[u32; ITEMS],
    ) {
        let (staged, units, mut unit) = (self.values.cast::<U>(), values.units(), 0);
        let (source, target) = values.ends::<U>();
        while unit < units {
            let len = self.tiles.read(0).len as u32;
            let first = || self.tiles.read(0).start * units as usize + unit as usize;
            let (source, mut pieces) = (source.skip(first()), [U::ZERO; ITEMS]);
            for_each_item!(item at place in len => {
                pieces[item] = source.read((place * units) as usize);
            });
            simt::barrier();
            let zero = simt::opaque(0);
            for_each_item!(item in len => {
                staged.write((ranks[item] + zero) as usize, pieces[item]);
            });
            simt::barrier();
            if !widened.is_empty() {
                return store::<_, _, ITEMS>(staged, self.tiles.read(0).of(widened), U::into);
            }
            let target = target.skip(first());
            let staged =
                staged.slice(first_place::<ITEMS>() as usize, step::<ITEMS>(ITEMS - 1) + 1);
            for_each_item!(item at place in len => {
                target.write((place * units) as usize, staged.read(step::<ITEMS>(item)));
            });
            unit = simt::rolled(unit + 1);
        }
    }
}

/// The items from this thread's first on, so that each of its others is a constant step away.
#[inline(always)]
fn own<T, const ITEMS: usize>(tile: Global<T>) -> Global<T> {
    tile.skip((first_place::<ITEMS>() as usize).min(tile.len()))
}

#[inline(always)]
fn store<S: Copy, T: Copy, const ITEMS: usize>(
    staged: Shared<S>,
    target: Global<T>,
    convert: impl Fn(S) -> T,
) {
    let (len, target) = (target.len() as u32, own::<_, ITEMS>(target));
    let first = first_place::<ITEMS>() as usize;
    for_each_item!(item in len => {
        target.write(step::<ITEMS>(item), convert(staged.read(first + step::<ITEMS>(item))));
    });
}

/// Asks the cache for all that a tile reads. One thread's call is enough.
#[inline(always)]
fn prefetch<B>(columns: &Columns<B>, tile: Span) {
    tile.of(columns.keys).prefetch();
    columns.values.prefetch(tile.start, tile.len);
}
