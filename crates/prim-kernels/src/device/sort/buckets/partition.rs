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

    loop {
        storage.rank.clear();
        if simt::thread_index() == 0 {
            storage
                .ticket
                .write(0, context.state.draw_ticket(PARTITION_TICKETS + params.pass) as u32);
            storage.descents.write(0, 0);
        }
        simt::barrier();
        let pass = Pass::<B, V, ITEMS> { params, storage };
        if pass.index() * storage.keys.len() >= context.len() {
            return;
        }
        pass.move_tile::<WINDOW>(config);
        simt::barrier();
    }
}

/// One block's tile. Each wave takes a stretch of it, and reads that a lane per item.
#[derive(Clone, Copy)]
struct Pass<'a, B, V, const ITEMS: usize> {
    params: &'a Params<B, V>,
    storage: Storage<B, V>,
}

impl<B: Bits, V: Value, const ITEMS: usize> Pass<'_, B, V, ITEMS> {
    #[inline(always)]
    fn index(self) -> usize {
        self.storage.ticket.read(0) as usize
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

    #[inline(always)]
    fn move_tile<const WINDOW: usize>(self, config: SortConfig) {
        let (Params { context, pass, .. }, storage) = (self.params, self.storage);
        let (keys_in, keys_out) = self.ends(self.params.keys);
        let (source, tile_items) = (self.own(keys_in), storage.keys.len());
        let look_back = || DigitLookBack::new(context.state.look_back, *pass, self.index());
        let post = |count| {
            if self.index() != 0 {
                look_back().post_count(count);
            }
        };
        prefetch_tile(keys_in, self.index(), tile_items, config.prefetch_tiles);

        let is_hasty = config.atomic_ranks != 0 && source.len() == tile_items;
        let bucket = if is_hasty {
            self.stage_by_atomics(source, post)
        } else {
            self.stage_by_votes(source, post)
        };
        let values_in = self.ends(self.params.values).0;
        if size_of::<V>() != 0 && !values_in.is_empty() && simt::thread_index() == 0 {
            self.own(values_in).prefetch();
        }
        let histogram = (self.index() == 0).then(|| (0, context.histogram(*pass)));
        storage.destinations.find::<WINDOW>(look_back(), histogram, bucket);

        if is_hasty {
            if self.store_keys(keys_out) {
                storage.descents.fetch_add(0, 1);
            }
            simt::barrier();
            if storage.descents.read(0) == 0 {
                return self.store_values();
            }
            storage.rank.clear();
            simt::barrier();
            self.stage_by_votes(self.own(keys_in), |_| ());
            simt::barrier();
        }
        for_each_index(self.own(keys_in).len(), |rank| {
            keys_out
                .write(self.destination(rank, storage.tags.read(rank)), storage.keys.read(rank));
        });
        simt::barrier();
        self.store_values();
    }

    /// Stages a full tile. Has barriers, but none at the end.
    #[inline(always)]
    fn stage_by_atomics(self, source: Global<B>, counted: impl FnOnce(u32)) -> Bucket {
        let (storage, source) = (self.storage, source.skip(first_place::<ITEMS>()));
        let keys: [B; ITEMS] = core::array::from_fn(|item| source.read(item * wave::lanes()));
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
    fn store_keys(self, target: Global<B>) -> bool {
        let (storage, thread) = (self.storage, simt::opaque(simt::thread_index() as u32) as usize);
        let mut has_fallen = false;
        for item in 0..ITEMS {
            let (step, rank) =
                (item * simt::block_threads(), item * simt::block_threads() + thread);
            let tag = storage.tags.read(rank);
            has_fallen |=
                storage.tags.read(if item == 0 { rank.saturating_sub(1) } else { rank - 1 }) > tag;
            target.skip(thread).write(self.destination(step, tag), storage.keys.read(rank));
        }
        has_fallen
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
        let moved = |rank: usize| {
            let tag = storage.tags.read(rank);
            let place = (tag & 0xffff) as usize;
            (
                self.destination(rank, tag),
                if source.is_empty() {
                    V::position(start + place)
                } else {
                    storage.values.read(place)
                },
            )
        };
        block::bucket_rank::for_each_item!(item at rank in len as u32 => {
            let (to, value) = moved(rank as usize);
            target.write(to, value);
        });
        if *pass == 1 && !widened.is_empty() && context.state.flags() & flags::EXACT != 0 {
            for_each_index(len, |rank| widened.write(moved(rank).0, moved(rank).1.widen()));
        }
    }
}
