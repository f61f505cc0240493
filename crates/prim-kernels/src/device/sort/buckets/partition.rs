//! One pass by a digit of the bucket number, which unlike a key's own digit is too dear to work out twice.
//!
//! Each item is staged with a tag: its digit, above its place in the tile. A tile is in stable order
//! exactly when its tags rise. So it is first ranked by atomics, which are fast but promise no order
//! among lanes, and only if the tags then fall is it ranked again by votes.

use super::map::{self, BucketMap, CELLS};
use super::{Context, PARTITION_TICKETS};
use crate::bits::Bits;
use crate::block::{self, Bucket, DIGIT_BITS, RadixRank, for_each_index};
use crate::config::SortConfig;
use crate::device::sort::Buffers;
use crate::device::sort::copy::copy;
use crate::device::sort::digit_look_back::{Destinations, DigitLookBack};
use crate::device::sort::scatter::Value;
use crate::device::sort::state::flags;
use crate::device::sort::tile::first_place;
use crate::device::{prefetch_tile, tile_of};
use crate::source::each;
use simt::{Arena, Global, KernelInfo, Shared, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B, V> {
    /// The sort.
    pub context: Context<B>,
    /// The keys. The first pass writes their spare, and the second their target.
    pub keys: Buffers<B>,
    /// Their values.
    pub values: Buffers<V>,
    /// If this is not empty, values that need no more sorting are also written here.
    pub widened: Global<u64>,
    /// 0 for the low digit, and 1 for the high.
    pub pass: u32,
}

/// This kernel's shape. Any grid works.
pub const fn info<B, V>(config: SortConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<B, V>::new(&mut arena, config);
    KernelInfo::new(config.threads)
        .with_min_blocks(config.min_blocks)
        .with_shared(arena)
        .with_config([config.threads * config.items, config.small_items])
}

#[derive(Clone, Copy)]
struct Storage<B, V> {
    keys: Shared<B>,
    /// In the keys' memory, once those are written out.
    values: Shared<V>,
    tags: Shared<u32>,
    table: Shared<u32>,
    map: Shared<BucketMap<B>>,
    rank: RadixRank,
    destinations: Destinations,
    /// The next tile.
    ticket: Shared<u32>,
    /// Counts the threads that saw tags fall.
    descents: Shared<u32>,
}

impl<B, V> Storage<B, V> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SortConfig) -> Self {
        let (len, mut beside) = (config.threads * config.items, *arena);
        assert!(len <= 1 << 16, "a place in a tile must fit 16 bits");
        assert!(config.items.is_multiple_of(4), "a thread's digits fill whole words");
        let (keys, values) = (arena.take(len), beside.take(len));
        arena.overlay(beside);
        Self {
            keys,
            values,
            tags: arena.take(len),
            table: arena.take(CELLS),
            map: arena.take(1),
            rank: RadixRank::new(arena, config.threads),
            destinations: Destinations::new(arena),
            ticket: arena.take(1),
            descents: arena.take(1),
        }
    }
}

/// Moves one tile after another, until none is left.
#[inline(always)]
pub fn run<B: Bits, V: Value, const ITEMS: usize, const WINDOW: usize>(
    params: &Params<B, V>,
    config: SortConfig,
) {
    let (context, storage) = (&params.context, Storage::<B, V>::new(&mut Arena::new(), config));
    let known = context.state.flags();
    if known & flags::WHOLE != 0 {
        return;
    }
    if flags::are_in_order(known) {
        if params.pass == 0 {
            copy(params.keys, params.values, params.widened, context.len());
        }
        return;
    }
    map::load_table(context.table(), storage.table);
    for_each_index(1, |_| storage.map.write(0, context.map()));

    let mut pass = Pass::<B, V, ITEMS> { params, storage, index: 0 };
    for_each_index(1, |_| storage.ticket.write(0, pass.draw_ticket()));
    storage.rank.clear();
    simt::barrier();
    let mut keys = [B::ZERO; ITEMS];
    pass = pass.next(&mut keys, config);
    while pass.index() * storage.keys.len() < context.len() {
        pass = pass.move_tile::<WINDOW>(&mut keys, config);
        storage.rank.clear();
        simt::barrier();
    }
}

/// One block's tile. Each wave takes a stretch of it, and reads that a lane per item.
#[derive(Clone, Copy)]
struct Pass<'a, B, V, const ITEMS: usize> {
    params: &'a Params<B, V>,
    storage: Storage<B, V>,
    index: u32,
}

impl<B: Bits, V: Value, const ITEMS: usize> Pass<'_, B, V, ITEMS> {
    #[inline(always)]
    fn index(self) -> usize {
        self.index as usize
    }

    /// The same tile, whose addresses will not be kept in registers from an earlier use.
    #[inline(always)]
    fn afresh(self) -> Self {
        Self { index: simt::opaque(self.index), ..self }
    }

    #[inline(always)]
    fn draw_ticket(self) -> u32 {
        self.params.context.state.draw_ticket(PARTITION_TICKETS + self.params.pass) as u32
    }

    /// Whether it is first ranked by atomics.
    #[inline(always)]
    fn is_hasty(self, config: SortConfig) -> bool {
        let end = (self.index() + 1) * self.storage.keys.len();
        config.atomic_ranks != 0 && end <= self.params.context.len()
    }

    /// The tile of the block's latest ticket. If that is hasty, its `keys` start on their way.
    #[inline(always)]
    fn next(self, keys: &mut [B; ITEMS], config: SortConfig) -> Self {
        let next = Self { index: self.storage.ticket.read(0), ..self };
        if next.is_hasty(config) {
            let source = next.own(self.ends(self.params.keys).0).skip(first_place::<ITEMS>());
            for item in 0..ITEMS {
                keys[item] = source.read(item * wave::lanes());
            }
        } else {
            *keys = [B::ZERO; ITEMS];
        }
        next
    }

    #[inline(always)]
    fn ends<T>(self, Buffers { source, target, spare }: Buffers<T>) -> (Global<T>, Global<T>) {
        if self.params.pass == 0 { (source, spare) } else { (spare, target) }
    }

    /// This tile's part of `items`.
    #[inline(always)]
    fn own<T: Copy>(self, items: Global<T>) -> Global<T> {
        tile_of(items.slice(0, self.params.context.len()), self.index(), self.storage.keys.len())
    }

    #[inline(always)]
    fn digit(self, map: BucketMap<B>, item: B) -> u32 {
        let bucket = map.bucket(item, |cell| self.storage.table.read(cell));
        bucket >> (self.params.pass % 2 * DIGIT_BITS) & 0xff
    }

    /// Returns the next tile, whose `keys` arrive while this one is stored. Has barriers, but none at the end.
    #[inline(always)]
    fn move_tile<const WINDOW: usize>(self, keys: &mut [B; ITEMS], config: SortConfig) -> Self {
        let (Params { context, pass, .. }, storage) = (self.params, self.storage);
        let keys_in = self.ends(self.params.keys).0;
        let look_back = || DigitLookBack::new(context.state.look_back, *pass, self.index());
        let mut ticket = 0;
        let post = |count| {
            if self.index() != 0 {
                look_back().post_count(count);
            }
            if simt::thread_index() == 0 {
                ticket = self.draw_ticket();
            }
        };
        prefetch_tile(keys_in, self.index(), storage.keys.len(), config.prefetch_tiles);

        let is_hasty = self.is_hasty(config);
        let bucket = if is_hasty {
            self.stage_by_atomics(keys, post)
        } else {
            self.stage_by_votes(self.own(keys_in), post)
        };
        if simt::thread_index() == 0 {
            storage.ticket.write(0, ticket);
            storage.descents.write(0, 0);
        }
        let values_in = self.ends(self.params.values).0;
        if size_of::<V>() != 0 && !values_in.is_empty() && simt::thread_index() == 0 {
            self.own(values_in).prefetch();
        }
        let histogram = (self.index() == 0).then(|| (0, context.histogram(*pass)));
        storage.destinations.find::<WINDOW>(look_back(), histogram, bucket);
        if size_of::<V>() == 0 {
            let next = self.next(keys, config);
            self.afresh().store_keys(is_hasty);
            return next;
        }
        self.afresh().store_keys(is_hasty);
        let next = self.next(keys, config);
        self.afresh().store_values();
        next
    }

    /// Stages the keys again by votes if the tags show that atomics failed. Ends with a barrier.
    #[inline(always)]
    fn store_keys(self, is_hasty: bool) {
        let (storage, (source, target)) = (self.storage, self.ends(self.params.keys));
        if is_hasty {
            if self.store_and_check(target) {
                storage.descents.fetch_add(0, 1);
            }
            simt::barrier();
            if storage.descents.read(0) == 0 {
                return;
            }
            storage.rank.clear();
            simt::barrier();
            self.stage_by_votes(self.own(source), |_| ());
            simt::barrier();
        }
        for_each_index(self.own(source).len(), |rank| {
            target.write(self.destination(rank, storage.tags.read(rank)), storage.keys.read(rank));
        });
        simt::barrier();
    }

    /// Stages a full tile. Has barriers, but none at the end.
    #[inline(always)]
    fn stage_by_atomics(self, keys: &[B; ITEMS], counted: impl FnOnce(u32)) -> Bucket {
        let storage = self.storage;
        // Four to a register. Workgroup memory is used in order, so four reads, and then four atomics,
        // go together: otherwise each would wait for the one before.
        let (map, mut digits) = (storage.map.read(0), [0; ITEMS]);
        let digit = |word: u32, item: usize| word >> (item * 8) & 0xff;
        for word in 0..ITEMS / 4 {
            let mut own = [0; 4];
            for at in 0..4 {
                own[at] = self.digit(map, keys[4 * word + at]);
            }
            for at in 0..4 {
                storage.rank.count(own[at]);
                digits[word] |= own[at] << (at * 8);
            }
        }
        let bucket = storage.rank.make_buckets(counted);
        let first = first_place::<ITEMS>() as u32;
        for word in 0..ITEMS / 4 {
            let packed = simt::opaque(digits[word]);
            let mut ranks = [0; 4];
            for at in 0..4 {
                ranks[at] = storage.rank.rank_unordered(digit(packed, at));
            }
            for at in 0..4 {
                let place = first + ((4 * word + at) * wave::lanes()) as u32;
                storage.keys.write(ranks[at], keys[4 * word + at]);
                storage.tags.write(ranks[at], digit(packed, at) << 16 | place);
            }
        }
        bucket
    }

    /// Stages any tile, in loops that read the keys twice. Places past the end rank last. Has barriers,
    /// but none at the end.
    #[inline(always)]
    fn stage_by_votes(self, source: Global<B>, counted: impl FnOnce(u32)) -> Bucket {
        let (storage, map, first) =
            (self.storage, self.storage.map.read(0), first_place::<ITEMS>());
        let for_each = |visit: &dyn Fn(usize, B, u32)| {
            let mut item = 0;
            while item < ITEMS as u32 {
                let place = first + simt::rolled(item) as usize * wave::lanes();
                let key = source.read(place.min(source.len() - 1));
                visit(place, key, if place < source.len() { self.digit(map, key) } else { 0xff });
                item = simt::rolled(item + 1);
            }
        };
        for_each(&|_, _, digit| storage.rank.count(digit));
        let bucket = storage.rank.make_buckets(counted);
        for_each(&|place, key, digit| {
            let rank = storage.rank.rank(digit);
            storage.keys.write(rank, key);
            storage.tags.write(rank, digit << 16 | place as u32);
        });
        bucket
    }

    #[inline(always)]
    fn destination(self, rank: usize, tag: u32) -> usize {
        self.storage.destinations.offset(tag >> 16).wrapping_add(rank)
    }

    /// Stores a full tile's keys, and says whether this thread saw tags fall.
    #[inline(always)]
    fn store_and_check(self, target: Global<B>) -> bool {
        let (storage, thread) = (self.storage, simt::opaque(simt::thread_index() as u32) as usize);
        let mut has_fallen = false;
        self.store_full_tile(target, thread, |rank, tag| {
            has_fallen |= storage.tags.read(rank.max(1) - 1) > tag;
            storage.keys.read(rank)
        });
        has_fallen
    }

    /// Writes what `item` gives for each of this `thread`'s ranks and its tag. Workgroup memory is used in
    /// order, so a few items' reads go together.
    #[inline(always)]
    fn store_full_tile<T: Copy>(
        self,
        target: Global<T>,
        thread: usize,
        mut item: impl FnMut(usize, u32) -> T,
    ) {
        for first in (0..ITEMS / 4).map(|group| 4 * group) {
            let step = |at: usize| (first + at) * simt::block_threads();
            let tags: [_; 4] = each(|at| self.storage.tags.read(step(at) + thread));
            let places: [_; 4] = each(|at| self.destination(step(at), tags[at]));
            let items = [0, 1, 2, 3].map(
                #[inline(always)]
                |at| item(step(at) + thread, tags[at]),
            );
            wave::sync();
            for at in 0..4 {
                target.skip(thread).write(places[at], items[at]);
            }
        }
    }

    /// Has a barrier, and needs one after the keys were stored.
    #[inline(always)]
    fn store_values(self) {
        if size_of::<V>() == 0 {
            return;
        }
        let (Params { context, widened, pass, .. }, storage) = (self.params, self.storage);
        let (source, target) = self.ends(self.params.values);
        if !source.is_empty() {
            block::Tile { items: storage.values }.load(self.own(source));
        }
        let (len, start) = (self.own(target).len(), self.index() * storage.keys.len());
        let value = |tag: u32| match (tag & 0xffff) as usize {
            place if source.is_empty() => V::position(start + place),
            place => storage.values.read(place),
        };
        let moved = |rank: usize| {
            let tag = storage.tags.read(rank);
            (self.destination(rank, tag), value(tag))
        };
        if len == storage.keys.len() {
            let thread = simt::opaque(simt::thread_index() as u32) as usize;
            self.store_full_tile(target, thread, |_, tag| value(tag));
        } else {
            for_each_index(len, |rank| target.write(moved(rank).0, moved(rank).1));
        }
        if *pass == 1 && !widened.is_empty() && context.state.flags() & flags::EXACT != 0 {
            for_each_index(len, |rank| widened.write(moved(rank).0, moved(rank).1.widen()));
        }
    }
}
