//! One pass of the sort: each block orders a tile by one digit in workgroup memory, learns where
//! each digit's run belongs, and writes the runs out.

use super::copy::copy;
use super::digit_look_back::{Destinations, DigitLookBack};
use super::origins::Origins;
use super::plan::Step;
use super::state::{Extent, Scope, flags};
use super::tile::{Tile, first_place};
use super::{Buffers, Job, State, TileSpan};
use crate::Plain;
use crate::bits::Bits;
use crate::block::{DIGITS, RadixRank};
use crate::config::SortConfig;
use crate::device::{Length, prefetch_tile};
use crate::order::{Digit, KeyOrder};
use simt::wave::{self, Fold};
use simt::{Arena, Global, KernelInfo, Shared};

/// What travels with a key: [`NoValue`], `u32` or `u64`.
pub trait Value: Plain {
    /// The value that stands for an item's position.
    fn position(index: usize) -> Self;
    /// The same number in 64 bits.
    fn widen(self) -> u64;
}

/// The value of a sort of keys alone.
pub type NoValue = [u8; 0];

impl Value for NoValue {
    #[inline(always)]
    fn position(_: usize) -> Self {
        []
    }
    #[inline(always)]
    fn widen(self) -> u64 {
        0
    }
}

impl<B: Bits> Value for B {
    #[inline(always)]
    fn position(index: usize) -> Self {
        B::truncate(index as u64)
    }
    #[inline(always)]
    fn widen(self) -> u64 {
        self.into()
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
    /// If values are `u32` and this is not empty, the last pass writes them here and not to their target.
    pub widened: Global<u64>,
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

/// This kernel's shape. Any grid works.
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

/// The tile that a block has drawn. It stays in workgroup memory, to spare registers.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub(super) tile: TileSpan,
    index: u32,
    /// Whether the tiles had not run out.
    exists: bool,
    /// Whether it is the first of its span.
    is_first: bool,
    /// Whether the block should ask for another. With a block for each tile, none is left.
    wants_next: bool,
}

impl Claim {
    #[inline(always)]
    fn new(scope: Scope, index: u32) -> Self {
        let tile = scope.tile(index.min(scope.tiles - 1) as usize);
        let (exists, is_first) = (index < scope.tiles, tile.span.start == tile.origin);
        let wants_next = simt::grid_blocks() < scope.tiles as usize;
        Self { tile, index, exists, is_first, wants_next }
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
    pub(super) destinations: Destinations,
    pub(super) claim: Shared<Claim>,
    /// The first thread's alone, so that no claim waits for global memory.
    extent: Shared<Extent>,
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
            destinations: Destinations::new(arena),
            claim: arena.take(1),
            extent: arena.take(1),
            zeros: arena.take(2),
            objections: arena.take(2),
        }
    }
}

/// Moves one tile after another, until none is left.
#[inline(always)]
pub fn run<O: KeyOrder, V: Value, const ITEMS: usize, const WINDOW: usize>(
    params: &Params<O, V>,
    config: SortConfig,
) {
    let Params { state, job, pass, .. } = *params;
    let storage = Storage::<O::Bits, V>::new(&mut Arena::new(), config, Proof::of::<O, V>(config));
    let variety = state.variety();
    if !variety.descends {
        // A zero that is hidden keeps this rare case's values apart from the others'.
        let len = params.length.resolve(params.keys.source.len() + simt::opaque(0) as usize);
        if pass == 0 && state.scope(len).tiles != 0 {
            copy(params.keys, params.values, params.widened, len);
        }
        return;
    }
    let scope = state.scope(params.length.resolve(params.keys.source.len()));
    let step = match state.flags() & flags::PARTITIONED {
        0 => job.step(pass, variety),
        _ => job.step_in_target(pass, variety, !params.widened.is_empty()),
    };
    let Some(step) = step.filter(|_| simt::block_index() < scope.tiles as usize) else { return };
    let covers = job.covers(variety.varying) && state.flags() & flags::FEW_VALUES == 0;

    let mut ticket = 0;
    if simt::thread_index() == 0 {
        ticket = state.draw_ticket(pass) as u32;
        storage.extent.write(0, scope.extent());
    }
    loop {
        storage.rank.clear();
        if simt::thread_index() == 0 {
            storage.zeros.write_array(0, [0; 2]);
            storage.objections.write_array(0, [0; 2]);
            let scope = state.scope_of(storage.extent.read(0));
            storage.claim.write(0, Claim::new(scope, ticket));
            if scope.is_whole() {
                let (keys, ahead) = (step.route(params.keys).0, config.prefetch_tiles);
                prefetch_tile(keys, ticket as usize, storage.keys.len(), ahead);
            }
        }
        simt::barrier();
        if !storage.claim.read(0).exists {
            return;
        }
        // The next ticket comes while this tile is stored.
        ticket = 0;
        let draw_next = || {
            if simt::thread_index() == 0 && storage.claim.read(0).wants_next {
                ticket = state.draw_ticket(pass) as u32;
            }
        };
        move_tile::<O, V, ITEMS, WINDOW>(params, config, storage, step, covers, draw_next);
        if !storage.claim.read(0).wants_next {
            return;
        }
        simt::barrier();
    }
}

/// Moves the claimed tile. `covers` is whether every digit in which keys differ has a pass.
/// `on_placed` is called once the tile waits for no other.
#[inline(always)]
fn move_tile<O: KeyOrder, V: Value, const ITEMS: usize, const WINDOW: usize>(
    params: &Params<O, V>,
    config: SortConfig,
    storage: Storage<O::Bits, V>,
    step: Step,
    covers: bool,
    on_placed: impl FnOnce(),
) {
    let (Params { state, pass, order, .. }, proof) = (*params, Proof::of::<O, V>(config));
    let tile_items = storage.keys.len();
    let (keys_in, keys_out) = step.route(params.keys);
    let (values_in, values_out) = step.route(params.values);
    let span = storage.claim.read(0).tile.span;
    let tile = Tile::<O, V, ITEMS> {
        storage,
        order,
        digit: params.digit,
        first_place: first_place::<ITEMS>(),
        keys_in: keys_in.slice(span.start, span.len as u32 as usize),
        values_in,
        keys_out,
        values_out,
        widened: if step.is_last && size_of::<V>() == 4 { params.widened } else { Global::EMPTY },
    };

    // Order the tile.
    let has_atomics = proof != Proof::Needless;
    let uses_atomics = || has_atomics && storage.objections.read(TO_ATOMICS) == 0;
    let is_refuted = || uses_atomics() && storage.objections.read(TO_RESULT) != 0;
    let look_back =
        || DigitLookBack::new(state.look_back, pass, storage.claim.read(0).index as usize);
    let keys = tile.load();
    let bucket = tile.count(&keys, |count| {
        if !storage.claim.read(0).is_first {
            look_back().post_count(count);
        }
        // Lanes with one digit take turns at an atomic.
        let crowded = count as usize > tile_items / 4;
        let unprovable = !tile.is_full() || proof == Proof::Sorted && !covers;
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
    let claim = storage.claim.read(0);
    let histogram = claim.is_first.then(|| {
        let histograms = state.scope(0).histograms(claim.tile.owner);
        (claim.tile.origin as u64, histograms.slice(pass as usize * DIGITS, DIGITS))
    });
    storage.destinations.find::<WINDOW>(look_back(), histogram, bucket);
    on_placed();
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
