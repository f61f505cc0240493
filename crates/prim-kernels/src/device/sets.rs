//! Union, intersection and differences of two sorted arrays, in one pass.
//!
//! Each block takes a tile of their stable merge, and keeps some of its items. Among equal items, the
//! `n`th of the left is *paired* with the `n`th of the right, if both exist.

use super::{Board, Length, LookBack};
use crate::Comparator;
use crate::block::{self, Broadcast, Scan, for_each_index};
use crate::config::SearchConfig;
use crate::operator::WrappingSum;
use crate::wave::{self, partition_point};
use simt::{Arena, Global, KernelInfo, Shared};

/// Which items are kept. A right one that is paired never is.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Kept {
    /// Left items with no partner.
    pub lone_left: bool,
    /// Left items with one.
    pub paired: bool,
    /// Right items with none.
    pub lone_right: bool,
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<C: Comparator> {
    /// The left and the right array.
    pub sides: [Global<C::Item>; 2],
    /// How many of the left items count.
    pub length: Length,
    /// How many of the right ones.
    pub right_length: Length,
    /// Room for the kept items. More are reported and dropped.
    pub output: Global<C::Item>,
    /// One word, for how many were written.
    pub count: Global<u64>,
    /// Of [`board_words`] words.
    pub board: Board,
    /// What to keep.
    pub kept: Kept,
    /// The items' order.
    pub comparator: C,
}

/// The words that the board needs.
pub const fn board_words(tiles: usize) -> usize {
    LookBack::<WrappingSum<u64>>::board_words(tiles)
}

/// This kernel's shape. The grid needs a block for each tile of both arrays together.
pub const fn info<C: Comparator>(config: SearchConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<C::Item>::new(&mut arena, config);
    // Left to itself, NVIDIA's assembler spills to fit one more block.
    config.info().with_min_blocks(if size_of::<C::Item>() <= 8 { 4 } else { 0 }).with_shared(arena)
}

struct Storage<T> {
    items: Shared<T>,
    /// How many left items precede the tile and the next one.
    cuts: Shared<usize>,
    /// On each side, where the items that equal the tile's first one start.
    run_starts: Shared<usize>,
    scan: Scan<u32>,
    ticket: Broadcast<u32>,
    earlier: Broadcast<u64>,
}

impl<T: Copy> Storage<T> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SearchConfig) -> Self {
        Self {
            items: arena.take(config.threads * config.items),
            cuts: arena.take(2),
            run_starts: arena.take(2),
            scan: Scan::new(arena, config.threads),
            ticket: Broadcast::new(arena),
            earlier: Broadcast::new(arena),
        }
    }
}

/// Merges one tile, and writes what is kept of it.
#[inline(always)]
pub fn run<C: Comparator, const ITEMS: usize>(params: &Params<C>, config: SearchConfig) {
    let Params { output, comparator, .. } = *params;
    let storage = Storage::new(&mut Arena::new(), config);
    let (left, right) =
        (params.length.of(params.sides[0]), params.right_length.of(params.sides[1]));
    let (len, tile_items) = (left.len() + right.len(), storage.items.len());
    let tiles = len.div_ceil(tile_items);
    if simt::block_index() >= tiles {
        if simt::block_index() == 0 && simt::thread_index() == 0 {
            params.count.write(0, 0);
        }
        return;
    }

    // Find the tile's part of each side.
    let number =
        storage.ticket.from_first_thread(|| params.board.draw_ticket(tiles) as u32) as usize;
    let (start, tile_len) = (number * tile_items, tile_items.min(len - number * tile_items));
    by_two_waves(storage.cuts, |end| {
        let right_is_less = |i, j| comparator.less(right.read(j), left.read(i));
        wave::merge_path(start + end * tile_len, left.len(), right.len(), right_is_less)
    });
    let starts = [storage.cuts.read(0), start - storage.cuts.read(0)];
    // Unsorted input can give cuts that cross.
    let left_len = storage.cuts.read(1).saturating_sub(starts[0]).min(tile_len);
    let source = |place: usize| match place.checked_sub(left_len) {
        None => left.read(starts[0] + place),
        Some(place) => right.read(starts[1] + place),
    };

    // Load it, and merge it.
    let place = |item: usize| (item * config.threads + simt::thread_index()).min(tile_len - 1);
    let loaded: [_; ITEMS] = core::array::from_fn(|item| source(place(item)));
    for item in 0..ITEMS {
        if item * config.threads + simt::thread_index() < tile_len {
            storage.items.write(place(item), loaded[item]);
        }
    }
    let (a, b) = (source(0), source(left_len.min(tile_len - 1)));
    let first = if comparator.less(b, a) { b } else { a };
    by_two_waves(storage.run_starts, |side| {
        let (side, end) = if side == 0 { (left, starts[0]) } else { (right, starts[1]) };
        let is_less = |at: usize| comparator.less(side.read(at), first);
        // A vote, since a comparator may answer each lane differently.
        if end == 0 || simt::wave::all(is_less(end - 1)) {
            end
        } else {
            partition_point(0..end, is_less)
        }
    });
    let run_starts = [storage.run_starts.read(0), storage.run_starts.read(1)];
    let items_of_tile = storage.items.slice(0, tile_len);
    let tile = Tile { items: items_of_tile, left_len, starts, first, run_starts };
    let mut items = [first; ITEMS];
    let is_kept = tile.merge(params, &mut items);

    // Close the kept items up, and learn how many came before.
    let scanned = storage.scan.scan(is_kept.count_ones(), |a, b| a + b);
    let mut place = scanned.before.unwrap_or(0) as usize;
    for item in 0..ITEMS {
        if is_kept >> item & 1 != 0 {
            storage.items.write(place, items[item]);
            place += 1;
        }
    }
    let look_back = LookBack::new(WrappingSum::<u64>::default(), params.board, tiles, 0);
    let prefix = || look_back.prefix(number, scanned.total.into()).unwrap_or(0);
    let (earlier, count) =
        (storage.earlier.from_first_wave(prefix) as usize, scanned.total as usize);
    for_each_index(count.min(output.len().saturating_sub(earlier)), |place| {
        output.write(earlier + place, storage.items.read(place));
    });
    if number + 1 == tiles && simt::thread_index() == 0 {
        params.count.write(0, params.length.fit(earlier + count, output.len()) as u64);
    }
}

/// Fills two words by a wave's `search` each, side by side if there are two waves. Has a barrier.
#[inline(always)]
fn by_two_waves(results: Shared<usize>, search: impl Fn(usize) -> usize) {
    let mut word = simt::wave::index();
    while word < 2 {
        let result = search(word);
        if simt::wave::lane() == 0 {
            results.write(word, result);
        }
        word += block::waves();
    }
    simt::barrier();
}

/// A tile in workgroup memory.
struct Tile<T> {
    /// The left part, and then the right one.
    items: Shared<T>,
    left_len: usize,
    /// Where each part starts in its array.
    starts: [usize; 2],
    /// The least item, and where its equals start in each array.
    first: T,
    run_starts: [usize; 2],
}

impl<T: Copy> Tile<T> {
    /// Merges this thread's share into `merged`, and gives a bit for each item that is kept.
    #[inline(always)]
    fn merge<C: Comparator<Item = T>, const ITEMS: usize>(
        &self,
        params: &Params<C>,
        merged: &mut [T; ITEMS],
    ) -> u32 {
        let Params { sides: [_, whole_right], kept, comparator, .. } = *params;
        let (left_len, len) = (self.left_len as u32, self.items.len() as u32);
        let item = |place: u32| self.items.read(place.min(len - 1) as usize);
        let taken = (simt::thread_index() * ITEMS) as u32;
        if taken >= len {
            return 0;
        }
        let right_is_less = |i, j| comparator.less(item(left_len + j), item(i));
        let mut left = block::merge_path(taken, left_len, len - left_len, right_is_less);
        let mut right = left_len + taken - left;
        let (mut next_left, mut next_right) = (item(left), item(right));

        // How many items that equal the current one each side has had before it.
        let (mut previous, mut seen, mut is_kept) = (self.first, [0; 2], 0);
        for step in 0..ITEMS {
            let takes_right =
                right < len && (left >= left_len || comparator.less(next_right, next_left));
            let current = if takes_right { next_right } else { next_left };
            if step == 0 {
                seen = self.equals_before(comparator, current, left, right);
            } else if comparator.less(previous, current) {
                seen = [0; 2];
            }

            let keeps = if takes_right {
                kept.lone_right && seen[1] >= seen[0]
            } else {
                // Equal left items come first, so the right ones are all still ahead.
                let partner = self.starts[1] + (right - left_len) as usize + seen[0];
                let is_paired = match seen[0] == 0 && right < len {
                    true => !comparator.less(current, next_right),
                    false => {
                        partner < whole_right.len()
                            && !comparator.less(current, whole_right.read(partner))
                    }
                };
                if is_paired { kept.paired } else { kept.lone_left }
            };
            is_kept |= u32::from(keeps && taken + (step as u32) < len) << step;
            (merged[step], previous) = (current, current);
            if takes_right {
                (right, next_right, seen[1]) = (right + 1, item(right + 1), seen[1] + 1);
            } else {
                (left, next_left, seen[0]) = (left + 1, item(left + 1), seen[0] + 1);
            }
        }
        is_kept
    }

    /// How many items equal to `current` each array has before these places of the tile.
    #[inline(always)]
    fn equals_before(
        &self,
        comparator: impl Comparator<Item = T>,
        current: T,
        left: u32,
        right: u32,
    ) -> [usize; 2] {
        let in_tile = |mut low: u32, end: u32| {
            let is_less = |place: u32| comparator.less(self.items.read(place as usize), current);
            let mut high = end;
            if low == high || is_less(high - 1) {
                return 0;
            }
            while low < high {
                let middle = (low + high) / 2;
                (low, high) = if is_less(middle) { (middle + 1, high) } else { (low, middle) };
            }
            (end - low) as usize
        };
        let is_first_run = !comparator.less(self.first, current);
        let earlier =
            |side: usize| if is_first_run { self.starts[side] - self.run_starts[side] } else { 0 };
        [earlier(0) + in_tile(0, left), earlier(1) + in_tile(self.left_len as u32, right)]
    }
}
