//! Scans of segments, in one launch that reads each item once.
//!
//! Where the heads come from is chosen at run time, so an operator needs just this one kernel.

use super::Input;
use super::carry::Carry;
use super::keys::Samples;
use super::launch::{Launch, Storage};
use crate::config::ScanConfig;
use crate::device::Visitor;
use crate::device::fold::Fold;
use crate::device::prefix::{self, Prefix, TileScan};
use crate::operator::Operator;
use crate::source::Source;
use simt::{Arena, Global, KernelInfo, Shared, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator, S = Global<<Op as Operator>::Item>> {
    /// The items and their segments.
    pub input: Input<Op, S>,
    /// A place for each item.
    pub output: Global<Op::Output>,
    /// What comes before each segment's first item, if `exclusive`.
    pub initial: Op::Total,
    /// Whether an item's result leaves the item itself out.
    pub exclusive: bool,
}

/// This kernel's shape, from which [`Tiling`](crate::device::Tiling) gives its grid. Any more
/// blocks help to check offsets.
pub const fn info<Op: Operator>(config: ScanConfig) -> KernelInfo {
    let mut arena = Arena::new();
    TileScan::<Op>::new(&mut arena, config.threads);
    Storage::<Op>::new(&mut arena, config).info(arena, config)
}

/// Scans the next tile.
#[inline(always)]
pub fn run<Op: Operator, const LANES: usize>(
    params: &Params<Op, impl Source<Item = Op::Item>>,
    config: ScanConfig,
) {
    let mut arena = Arena::new();
    let scan = TileScan::<Op>::new(&mut arena, config.threads);
    let launch = Launch::new(&params.input, Storage::new(&mut arena, config), config, |_| ());
    if launch.spares_block() {
        return;
    }
    let (storage, operator) = (&launch.storage, params.input.operator);
    let tile = launch.load::<LANES>(Samples::NONE);
    let (heads, tile_start) = (tile.heads, tile.chunk.tile_start);

    // Total it, and learn what came before it.
    let initial = params.exclusive.then_some(params.initial);
    let mut walk = Walk { operator, heads, initial, running: Op::FLOAT_ZERO };
    // A sum of floats is bound by its instructions, and in long segments most waves have no head.
    let is_headless = Op::FLOAT_ZERO.is_some() && !wave::any(heads != 0);
    match Op::FLOAT_ZERO {
        Some(_) if is_headless => {
            let mut fold = Fold { operator, total: Op::FLOAT_ZERO };
            tile.chunk.visit_in_a_loop(&mut fold);
            walk.running = fold.total;
        }
        Some(_) => tile.chunk.visit_in_a_loop(&mut walk),
        None => launch.visit(tile, &mut walk),
    }
    let (own, threads) = launch.stretch(tile, walk.running);
    let in_tile = scan.scan(own, threads, operator);
    let earlier = scan.share(
        operator,
        #[inline(always)]
        || earlier_tiles(&launch, tile.index as usize, in_tile.total.carry()),
    );

    // Scan it and store it.
    let prefix = in_tile.after(earlier, operator);
    let rescan = |initial| Rescan {
        walk: Walk { operator, heads, initial, running: prefix.start() },
        prefix,
        is_cut: false,
        results: storage.results.items,
        tile_start,
    };
    // Two loops that each know their kind are shorter than one that asks at every item. Unrolled, a sum
    // of floats would spill.
    match initial {
        _ if is_headless => {
            let (exclusive, results) = (params.exclusive, storage.results.items);
            let mut plain = prefix::Rescan::new(prefix, None, exclusive, results, tile_start);
            tile.chunk.visit_in_a_loop(&mut plain);
        }
        _ if Op::FLOAT_ZERO.is_some() => tile.chunk.visit_in_a_loop(&mut rescan(initial)),
        Some(initial) => launch.visit(tile, &mut rescan(Some(initial))),
        None => launch.visit(tile, &mut rescan(None)),
    }
    storage.results.store(params.output.slice(tile_start, tile.chunk.tile_len));
}

/// Posts what `tile` hands on, and finds the parts of the total that is running at its start.
#[inline(always)]
fn earlier_tiles<Op: Operator>(
    launch: &Launch<'_, Op, impl Source<Item = Op::Item>>,
    tile: usize,
    carry: Carry<Op::Total>,
) -> [Option<Op::Total>; 3] {
    let look_back = launch.look_back();
    look_back.post(tile, carry);
    if let Some(neighbour) = launch.cut_off_by_neighbour(tile, carry) {
        return [Some(neighbour.total), None, None];
    }
    let [tiles, error, groups] = look_back.await_parts(tile, carry, Op::FLOAT_ZERO.is_some());
    let is_cut = tiles.is_some_and(|tiles| tiles.heads != 0);
    let uncut = |part: Option<Carry<_>>| part.filter(|_| !is_cut).map(|carry| carry.total);
    [tiles.map(|tiles| tiles.total), uncut(error), uncut(groups)]
}

/// One thread's way through its items.
#[derive(Clone, Copy)]
struct Walk<Op: Operator> {
    operator: Op,
    /// The next item's bit is the lowest.
    heads: u64,
    initial: Option<Op::Total>,
    running: Option<Op::Total>,
}

impl<Op: Operator> Walk<Op> {
    /// Takes the next item, and returns its result.
    #[inline(always)]
    fn step(&mut self, item: Op::Item, index: usize) -> Op::Total {
        let before = if self.heads & 1 == 1 { self.initial } else { self.running };
        let through = self.operator.extend(before, self.operator.lift(item, index));
        (self.heads, self.running) = (self.heads >> 1, Some(through));
        self.initial.and(before).unwrap_or(through)
    }
}

impl<Op: Operator> Visitor<Op::Item> for Walk<Op> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [Op::Item; N], first: usize) {
        for at in 0..N {
            self.step(items[at], first + at);
        }
    }
}

/// Writes each item's result into the tile of results.
struct Rescan<Op: Operator> {
    walk: Walk<Op>,
    prefix: Prefix<Op>,
    /// Whether the thread has met a head, after which the prefix no longer counts.
    is_cut: bool,
    results: Shared<Op::Output>,
    tile_start: usize,
}

impl<Op: Operator> Visitor<Op::Item> for Rescan<Op> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [Op::Item; N], first: usize) {
        let operator = self.walk.operator;
        let results: [_; N] = core::array::from_fn(|at| {
            self.is_cut |= self.walk.heads & 1 == 1;
            let own = self.walk.step(items[at], first + at);
            operator.finish(if self.is_cut { own } else { self.prefix.around(own) })
        });
        self.results.write_array(first - self.tile_start, results);
    }
}
