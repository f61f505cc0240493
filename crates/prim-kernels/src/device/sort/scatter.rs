//! One pass of the sort: each block orders a tile by one digit in workgroup memory, learns where
//! each digit's run belongs, and writes the runs out.

use super::digit_look_back::DigitLookBack;
use super::origins::Origins;
use super::tile::Tile;
use super::{Buffers, Job, State};
use crate::Plain;
use crate::bits::Bits;
use crate::block::{self, Broadcast, Bucket, DIGITS, RadixRank};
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
pub(super) struct Storage<K, V> {
    pub(super) keys: Shared<K>,
    /// In the keys' memory, once those are written out. That way a tile of pairs is nearly as long as
    /// one of keys, and so are its runs.
    pub(super) values: Shared<V>,
    pub(super) origins: Origins,
    pub(super) rank: RadixRank,
    /// For each digit, what turns a rank in the tile into a position in the output.
    pub(super) offsets: Shared<usize>,
    histogram_scan: block::Scan<u64>,
    ticket: Broadcast<usize>,
    /// Zeros that compilers cannot see through. They hide that counting and each way of ranking
    /// find the same digits, which would otherwise be worked out once, and spilled.
    pub(super) zeros: Shared<u32>,
    /// Counts reasons not to rank by atomics, and then reasons not to trust the result.
    objections: Shared<u32>,
}

const TO_ATOMICS: usize = 0;
const TO_RESULT: usize = 1;

impl<K, V> Storage<K, V> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SortConfig, proof: Proof) -> Self {
        let len = config.threads * config.items;
        let mut beside = *arena;
        let (keys, values) = (arena.take(len), beside.take(len));
        arena.overlay(beside);
        let has_origins = matches!(proof, Proof::Origins) || size_of::<V>() != 0;
        Self {
            keys,
            values,
            origins: Origins::new(arena, if has_origins { len } else { 0 }),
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

    // Order the tile.
    let has_atomics = proof != Proof::Needless;
    let uses_atomics = || has_atomics && storage.objections.read(TO_ATOMICS) == 0;
    let is_refuted = || uses_atomics() && storage.objections.read(TO_RESULT) != 0;
    let look_back = DigitLookBack::new(state.tiles, pass, index);
    let keys = tile.load();
    let bucket = tile.count(&keys, |count| {
        look_back.post_count(count);
        // Lanes with one digit take turns at an atomic.
        let crowded = count as usize > tile_items / 4;
        let unprovable = !tile.is_full() || proof == Proof::Sorted && !job.covers(varying);
        if has_atomics && (crowded || unprovable) {
            storage.objections.fetch_add(TO_ATOMICS, 1);
        }
    });
    if uses_atomics() {
        tile.stage(&keys, storage.zeros.read(0), |digit| storage.rank.rank_unordered(digit));
    } else {
        tile.stage(&keys, storage.zeros.read(1), |digit| storage.rank.rank(digit));
    }
    tile.prefetch_values();
    if proof == Proof::Origins && uses_atomics() {
        simt::barrier();
        let inversions = wave::fold(Fold::Add, storage.origins.inversions::<ITEMS>(bucket));
        if wave::lane() == 0 {
            storage.objections.fetch_add(TO_RESULT, inversions);
        }
    }

    // Learn where its runs go, and write them.
    let histogram = state.histograms().slice(pass as usize * DIGITS, DIGITS);
    place_buckets::<_, _, WINDOW>(storage, look_back, (index == 0).then_some(histogram), bucket);
    if proof == Proof::Origins && is_refuted() {
        tile.stage_again();
    }
    if size_of::<V>() != 0 {
        return tile.store_pairs();
    }
    if !tile.is_full() {
        return tile.store_keys_in_a_loop();
    }
    if tile.store_keys() && proof == Proof::Sorted {
        storage.objections.fetch_add(TO_RESULT, 1);
    }
    if proof == Proof::Sorted && uses_atomics() {
        simt::barrier();
        if is_refuted() {
            tile.stage_again();
            tile.store_keys_in_a_loop();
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
