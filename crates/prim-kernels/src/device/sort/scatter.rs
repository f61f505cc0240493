//! One pass of the sort: each block orders a tile by one digit in workgroup memory, learns where
//! each digit's run belongs, and writes the runs out.

use super::digit_look_back::DigitLookBack;
use super::origins::Origins;
use super::{Buffers, Job, State};
use crate::Plain;
use crate::bits::Bits;
use crate::block::{self, Broadcast, Bucket, DIGIT_BITS, DIGITS, RadixRank};
use crate::config::SortConfig;
use crate::device::{Board, Length, prefetch_tile, tile_of};
use crate::order::{Digit, KeyOrder};
use simt::wave::{self, Fold};
use simt::{Arena, Global, KernelInfo, Shared};

/// What travels with a key: [`NoValue`], `u32` or `u64`.
pub trait Value: Plain {
    /// The value that stands for an item's position.
    fn position(index: usize) -> Self;
}

/// The value of a sort of keys alone.
pub type NoValue = [u8; 0];

impl Value for NoValue {
    #[inline(always)]
    fn position(_: usize) -> Self {
        []
    }
}

impl<B: Bits> Value for B {
    #[inline(always)]
    fn position(index: usize) -> Self {
        B::truncate(index as u64)
    }
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<O: KeyOrder, V> {
    /// The keys.
    pub keys: Buffers<O::Bits>,
    /// Their values.
    pub values: Buffers<V>,
    /// How many items count.
    pub length: Length,
    /// As [`count`](super::count) and the earlier passes left it.
    pub state: State,
    /// The bits to order by.
    pub job: Job,
    /// Which pass this launch is.
    pub pass: u32,
    /// That pass's [digit](Job::digit).
    pub digit: Digit,
    /// The keys' order.
    pub order: O,
}

/// This kernel's shape. The grid needs a block for each tile.
pub const fn info<O: KeyOrder, V: Value>(config: SortConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<O::Bits, V>::new(&mut arena, config, Proof::of::<O, V>(config));
    KernelInfo::new(config.threads)
        .with_min_blocks(config.min_blocks)
        .with_shared(arena)
        .with_config([config.threads * config.items, config.small_items])
}

/// A loaded kernel's [`small_items`](SortConfig::small_items).
pub const fn small_items(info: &KernelInfo) -> usize {
    info.config[1] as usize
}

/// Atomics rank far faster than votes, but not surely in lane order. This is how a tile that used
/// them learns whether it must start over.
#[derive(Clone, Copy, PartialEq)]
enum Proof {
    /// It never uses them.
    Needless,
    /// Equal keys are interchangeable, so being sorted is all that matters.
    Sorted,
    Origins,
}

impl Proof {
    #[inline(always)]
    const fn of<O: KeyOrder, V>(config: SortConfig) -> Self {
        match config.atomic_ranks {
            0 => Self::Needless,
            _ if O::ONE_TO_ONE && size_of::<V>() == 0 => Self::Sorted,
            _ => Self::Origins,
        }
    }
}

#[derive(Clone, Copy)]
struct Storage<K, V> {
    keys: Shared<K>,
    values: Shared<V>,
    origins: Origins,
    rank: RadixRank,
    /// For each digit, what turns a rank in the tile into a position in the output.
    offsets: Shared<usize>,
    histogram_scan: block::Scan<u64>,
    ticket: Broadcast<usize>,
    /// Zeros that compilers cannot see through. They hide that counting and each way of ranking
    /// find the same digits, which would otherwise be worked out once, and spilled.
    zeros: Shared<u32>,
    /// Counts reasons not to rank by atomics, and then reasons not to trust the result.
    objections: Shared<u32>,
}

const TO_ATOMICS: usize = 0;
const TO_RESULT: usize = 1;

impl<K, V> Storage<K, V> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SortConfig, proof: Proof) -> Self {
        let len = config.threads * config.items;
        Self {
            keys: arena.take(len),
            values: arena.take(len),
            origins: Origins::new(arena, if matches!(proof, Proof::Origins) { len } else { 0 }),
            rank: RadixRank::new(arena, config.threads),
            offsets: arena.take(DIGITS),
            histogram_scan: block::Scan::new(arena, DIGITS),
            ticket: Broadcast::new(arena),
            zeros: arena.take(2),
            objections: arena.take(2),
        }
    }
}

/// The kernel.
#[inline(always)]
pub fn run<O: KeyOrder, V: Value, const ITEMS: usize, const WINDOW: usize>(
    params: &Params<O, V>,
    config: SortConfig,
) {
    let Params { state, job, pass, order, .. } = *params;
    let proof = Proof::of::<O, V>(config);
    let storage = Storage::<O::Bits, V>::new(&mut Arena::new(), config, proof);
    let tile_items = storage.keys.len();
    let len = params.length.of(params.keys.source).len();
    let tiles = len.div_ceil(tile_items);
    let varying = state.summary.read(State::VARYING);
    let Some(step) = job.step(pass, varying).filter(|_| simt::block_index() < tiles) else {
        return;
    };

    storage.rank.clear();
    let index = storage.ticket.from_first_thread(|| {
        storage.zeros.write_array(0, [0; 2]);
        storage.objections.write_array(0, [0; 2]);
        Board::new(state.summary, 1).draw_ticket(tiles)
    });
    let (keys_in, keys_out) = step.route(params.keys);
    let (values_in, values_out) = step.route(params.values);
    let tile = Tile::<O, V, ITEMS> {
        storage,
        order,
        digit: params.digit,
        start: index * tile_items,
        keys_in: tile_of(keys_in.slice(0, len), index, tile_items),
        values_in,
        keys_out,
        values_out,
    };
    prefetch_tile(keys_in, index, tile_items, config.prefetch_tiles);
    if size_of::<V>() != 0 {
        prefetch_tile(values_in, index, tile_items, config.prefetch_tiles);
    }

    let has_atomics = proof != Proof::Needless;
    let uses_atomics = || has_atomics && storage.objections.read(TO_ATOMICS) == 0;

    let look_back = DigitLookBack::new(state.tiles, pass, index);
    let items = tile.load();
    let bucket = tile.count(&items, |count| {
        look_back.post_count(count);
        // Lanes with one digit take turns at an atomic.
        let crowded = count as usize > tile_items / 4;
        let unprovable = !tile.is_full() || proof == Proof::Sorted && !job.covers(varying);
        if has_atomics && (crowded || unprovable) {
            storage.objections.fetch_add(TO_ATOMICS, 1);
        }
    });
    if uses_atomics() {
        tile.stage(&items, storage.zeros.read(0), |digit, place| {
            let rank = storage.rank.rank_unordered(digit);
            if proof == Proof::Origins {
                storage.origins.record(rank, place);
            }
            rank
        });
    } else {
        tile.stage(&items, storage.zeros.read(1), |digit, _| storage.rank.rank(digit));
    }

    let histogram = state.histograms().slice(pass as usize * DIGITS, DIGITS);
    place_buckets::<_, _, WINDOW>(storage, look_back, (index == 0).then_some(histogram), bucket);

    if !tile.is_full() {
        return tile.store_in_a_loop();
    }
    if proof == Proof::Origins && uses_atomics() {
        let inversions = wave::fold(Fold::Add, storage.origins.inversions::<ITEMS>(bucket));
        if wave::lane() == 0 {
            storage.objections.fetch_add(TO_RESULT, inversions);
        }
    }
    if tile.store() && proof == Proof::Sorted {
        storage.objections.fetch_add(TO_RESULT, 1);
    }
    if uses_atomics() {
        simt::barrier();
        if storage.objections.read(TO_RESULT) != 0 {
            tile.start_over();
        }
    }
}

/// Works out where each digit's run goes. The first tile starts from the whole input's `histogram`.
/// Ends with a barrier.
#[inline(always)]
fn place_buckets<K, V, const WINDOW: usize>(
    storage: Storage<K, V>,
    look_back: DigitLookBack,
    histogram: Option<Global<u64>>,
    bucket: Bucket,
) {
    let digit = simt::thread_index();
    let first_start = histogram.map(|histogram| {
        let (waves, count) = (DIGITS / wave::lanes(), || histogram.read(digit));
        storage.histogram_scan.scan_waves(waves, count, |a, b| a + b).before.unwrap_or(0)
    });
    if digit < DIGITS {
        let start = first_start.unwrap_or_else(|| look_back.start::<WINDOW>());
        look_back.post_end(start + u64::from(bucket.count));
        // It wraps only for digits above a short tile's padding, which no key has.
        storage.offsets.write(digit, (start as usize).wrapping_sub(bucket.start as usize));
    }
    simt::barrier();
}

/// One thread's items. Each wave takes a run of the tile, and reads it a lane per item.
struct Items<K, V, const ITEMS: usize> {
    keys: [K; ITEMS],
    values: [V; ITEMS],
}

#[derive(Clone, Copy)]
struct Tile<O: KeyOrder, V, const ITEMS: usize> {
    storage: Storage<O::Bits, V>,
    order: O,
    digit: Digit,
    start: usize,
    /// This tile's keys, and everyone's values.
    keys_in: Global<O::Bits>,
    values_in: Global<V>,
    keys_out: Global<O::Bits>,
    values_out: Global<V>,
}

impl<O: KeyOrder, V: Value, const ITEMS: usize> Tile<O, V, ITEMS> {
    #[inline(always)]
    fn is_full(self) -> bool {
        self.keys_in.len() == self.storage.keys.len()
    }

    #[inline(always)]
    fn digit(self, key: O::Bits) -> u32 {
        self.order.digit(key, self.digit)
    }

    /// Where in the tile this thread's first item is.
    #[inline(always)]
    fn first_place() -> usize {
        wave::index() * wave::lanes() * ITEMS + wave::lane()
    }

    /// A short tile is filled up with keys that rank last, and so are never written.
    #[inline(always)]
    fn load(self) -> Items<O::Bits, V, ITEMS> {
        let len = self.keys_in.len();
        let first = Self::first_place().min(len);
        let keys = self.load_striped(self.keys_in.skip(first), self.order.last());
        let values = if size_of::<V>() == 0 || self.values_in.is_empty() {
            core::array::from_fn(|item| V::position(self.start + first + item * wave::lanes()))
        } else {
            self.load_striped(self.values_in.slice(self.start + first, len - first), V::zeroed())
        };
        Items { keys, values }
    }

    /// Every item of `source` that is a whole number of waves from its start.
    #[inline(always)]
    fn load_striped<T: Copy>(self, source: Global<T>, padding: T) -> [T; ITEMS] {
        let read = |item| source.read(item * wave::lanes());
        if self.is_full() {
            return core::array::from_fn(read);
        }
        let present = (source.len() as u32).div_ceil(wave::lanes() as u32);
        let mut items = [padding; ITEMS];
        for item in 0..ITEMS {
            if (item as u32) < present {
                items[item] = read(item);
            }
        }
        items
    }

    #[inline(always)]
    fn count(self, items: &Items<O::Bits, V, ITEMS>, counted: impl FnOnce(u32)) -> Bucket {
        for item in 0..ITEMS {
            self.storage.rank.count(self.digit(items.keys[item]));
        }
        self.storage.rank.make_buckets(counted)
    }

    /// Puts the items into workgroup memory, by the `rank` of each one's digit and place.
    #[inline(always)]
    fn stage(
        mut self,
        items: &Items<O::Bits, V, ITEMS>,
        zero: u32,
        rank: impl Fn(u32, usize) -> usize,
    ) {
        self.digit.shift += zero;
        let zero = O::Bits::truncate(u64::from(zero) << 32 | u64::from(zero));
        for item in 0..ITEMS {
            let key = if O::ONE_TO_ONE { items.keys[item] } else { items.keys[item] ^ zero };
            let rank = rank(self.digit(key), Self::first_place() + item * wave::lanes());
            self.storage.keys.write(rank, key);
            if size_of::<V>() != 0 {
                self.storage.values.write(rank, items.values[item]);
            }
        }
    }

    /// Writes out the staged item that is `step` ranks past this thread's index, and returns its key.
    #[inline(always)]
    fn store_item(self, step: usize) -> O::Bits {
        let thread = simt::thread_index();
        let key = self.storage.keys.read(thread + step);
        // Adding the thread to the pointer leaves one address calculation per item, not two.
        let position = self.storage.offsets.read(self.digit(key) as usize) + step;
        self.keys_out.skip(thread).write(position, key);
        if size_of::<V>() != 0 {
            self.values_out.skip(thread).write(position, self.storage.values.read(thread + step));
        }
        key
    }

    #[inline(always)]
    fn store_in_a_loop(self) {
        block::for_each_index(self.keys_in.len(), |rank| {
            self.store_item(rank - simt::thread_index());
        });
    }

    /// Stores a full tile, and says whether this thread saw keys out of order in this digit and
    /// the lower ones. Ignoring the answer removes its cost.
    #[inline(always)]
    fn store(self) -> bool {
        let unsorted_bits = O::Bits::BITS.saturating_sub(self.digit.shift + DIGIT_BITS);
        let sorted_bits =
            if self.digit.mask == 0 { O::Bits::ZERO } else { O::Bits::MAX >> unsorted_bits };
        let mut misordered = false;
        for item in 0..ITEMS {
            if item % 16 == 15 {
                // Stops the scheduler from starting more reads than there are registers for.
                wave::sync();
            }
            let rank = item * simt::block_threads() + simt::thread_index();
            let key = self.store_item(item * simt::block_threads());
            let before =
                self.storage.keys.read(if item == 0 { rank.saturating_sub(1) } else { rank - 1 });
            misordered |= self.order.key(before) & sorted_bits > self.order.key(key) & sorted_bits;
        }
        misordered
    }

    /// Orders a full tile again, by votes. The runs and their places stay the same. This is rare, so
    /// it reads the keys twice rather than unroll.
    #[inline(always)]
    fn start_over(self) {
        let Storage { rank, keys, values, .. } = self.storage;
        let for_each_key = |visit: &dyn Fn(O::Bits, usize)| {
            let run = self.keys_in.len() / block::waves();
            for at in (wave::lane()..run).step_by(wave::lanes()) {
                let place = wave::index() * run + at;
                visit(self.keys_in.read(place), self.start + place);
            }
        };
        rank.clear();
        simt::barrier();
        for_each_key(&|key, _| rank.count(self.digit(key)));
        rank.make_buckets(|_| ());
        for_each_key(&|key, index| {
            let rank = rank.rank(self.digit(key));
            keys.write(rank, key);
            if size_of::<V>() != 0 {
                let given = !self.values_in.is_empty();
                values.write(
                    rank,
                    if given { self.values_in.read(index) } else { V::position(index) },
                );
            }
        });
        simt::barrier();
        self.store_in_a_loop();
    }
}
