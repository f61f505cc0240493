//! Scans of segments, in one launch that reads each item once.
//!
//! Where the heads come from is chosen at run time, so an operator needs just this one kernel.

use super::Input;
use super::keys::Samples;
use super::launch::{Launch, Storage};
use crate::config::ScanConfig;
use crate::device::Visitor;
use crate::operator::Operator;
use simt::{Arena, Global, KernelInfo, Shared};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator> {
    /// The items and their segments.
    pub input: Input<Op>,
    /// A place for each item.
    pub output: Global<Op::Output>,
    /// What comes before each segment's first item, if `exclusive`.
    pub initial: Op::Total,
    /// Whether an item's result leaves the item itself out.
    pub exclusive: bool,
}

/// This kernel's shape, from which [`Tiling`](super::Tiling) gives its grid.
pub const fn info<Op: Operator>(config: ScanConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<Op>::new(&mut arena, config).info(arena, config)
}

/// The kernel.
#[inline(always)]
pub fn run<Op: Operator, const LANES: usize>(params: &Params<Op>, config: ScanConfig) {
    let launch =
        Launch::new(&params.input, Storage::new(&mut Arena::new(), config), config, |_| ());
    if launch.spares_block() {
        return;
    }
    let (storage, operator) = (&launch.storage, params.input.operator);
    let tile = launch.load::<LANES>(Samples::new(&mut Arena::new(), 0));
    let (heads, tile_start) = (tile.heads, tile.chunk.tile_start);

    // Total it, and learn what came before it.
    let initial = params.exclusive.then_some(params.initial);
    let mut walk = Walk { operator, heads, initial, running: None };
    launch.visit(tile, &mut walk);
    let scanned = launch.scan(tile, walk.running);
    let prefix = launch.await_prefix(tile.index, scanned.total).map(|carry| carry.total);

    // Scan it and store it.
    let running =
        scanned.before.map_or(prefix, |before| Some(before.total_after(prefix, operator)));
    let rescan = |initial| Rescan {
        walk: Walk { operator, heads, initial, running },
        results: storage.results.items,
        tile_start,
    };
    // Two loops that each know their kind are shorter than one that asks at every item.
    match initial {
        Some(initial) => launch.visit(tile, &mut rescan(Some(initial))),
        None => launch.visit(tile, &mut rescan(None)),
    }
    storage.results.store(params.output.slice(tile_start, tile.chunk.tile_len));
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
    results: Shared<Op::Output>,
    tile_start: usize,
}

impl<Op: Operator> Visitor<Op::Item> for Rescan<Op> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [Op::Item; N], first: usize) {
        let operator = self.walk.operator;
        let results: [_; N] =
            core::array::from_fn(|at| operator.finish(self.walk.step(items[at], first + at)));
        self.results.write_array(first - self.tile_start, results);
    }
}
