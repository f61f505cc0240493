//! Scan of equal rows, in one launch. Only the pieces of a long row wait for each other.

use super::staging::{Placement, Staged};
use super::{Input, Plan};
use crate::block::Broadcast;
use crate::config::ScanConfig;
use crate::device::fold::Fold;
use crate::device::prefix::{Prefix, Rescan, TileScan};
use crate::device::segmented::Stretch;
use crate::device::{Board, LookBack, prefetch_tile};
use crate::operator::Operator;
use crate::plain::zeroed;
use crate::source::Source;
use simt::{Arena, Global, KernelInfo, Shared};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator, S = Global<<Op as Operator>::Item>> {
    /// The items and their rows.
    pub input: Input<Op, S>,
    /// A place for each item.
    pub output: Global<Op::Output>,
    /// What comes before each row's first item, if `exclusive`.
    pub initial: Op::Total,
    /// Whether an item's result leaves the item itself out.
    pub exclusive: bool,
}

/// The words that the board needs.
pub fn board_words<Op: Operator>(plan: Plan) -> usize {
    let per_row = if plan.pieces > 1 { LookBack::<Op>::mailboxes(plan.pieces) } else { 0 };
    Board::words::<Op::Total>(plan.rows * per_row)
}

/// This kernel's shape, from which a [`Plan`] is made.
pub const fn info<Op: Operator>(config: ScanConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<Op>::new(&mut arena, config);
    Plan::info::<Op::Item>(config, arena)
}

struct Storage<Op: Operator> {
    items: Shared<Op::Item>,
    results: Shared<Op::Output>,
    scan: TileScan<Op>,
    ticket: Broadcast<usize>,
}

impl<Op: Operator> Storage<Op> {
    const IN_PLACE: bool = size_of::<Op::Item>() == size_of::<Op::Output>();

    #[inline(always)]
    const fn new(arena: &mut Arena, config: ScanConfig) -> Self {
        let items = Staged::<Op::Item>::room::<Op::Item>(arena, config);
        let results =
            if Self::IN_PLACE { items.cast() } else { Staged::room::<Op::Item>(arena, config) };
        let scan = TileScan::new(arena, config.threads);
        Self { items, results, scan, ticket: Broadcast::new(arena) }
    }
}

/// Scans the rows of one tile, or its piece of a row.
#[inline(always)]
pub fn run<Op: Operator, const LANES: usize>(
    params: &Params<Op, impl Source<Item = Op::Item>>,
    config: ScanConfig,
) {
    let Input { items, length, plan, board, operator } = params.input;
    let storage = Storage::<Op>::new(&mut Arena::new(), config);
    let window = plan.window(length.resolve(items.len()), board, storage.ticket);
    if window.len == 0 {
        return;
    }

    // Load the tile.
    let source = items.slice(window.start, window.len as usize);
    let target = params.output.slice(window.start, source.len());
    let mut placement = Placement::new(plan, window, source.stored());
    let staged = Staged { tile: storage.items, placement };
    if plan.pieces > 1 {
        let piece_len = plan.chunk as usize * config.threads;
        prefetch_tile(
            items.slice(window.start, items.len() - window.start),
            0,
            piece_len,
            config.prefetch_tiles,
        );
    }
    staged.load(source);
    if !Storage::<Op>::IN_PLACE {
        placement = placement.shifted_for(target);
    }
    let results = Staged { tile: storage.results, placement };

    // Learn what comes before each chunk in its row.
    let starts_row = plan.member() == 0 && window.piece == 0;
    let initial = (params.exclusive && starts_row).then_some(params.initial);
    let (mut share, mut prefix) = (plan.share(window, plan.first_row()), Prefix::none(operator));
    if plan.team() != 1 {
        let mut fold = Fold { operator, total: initial };
        if share.len != 0 {
            staged.visit::<LANES>(share, &mut fold);
        }
        // A thread with no items counts as a head, so that the operator never sees its total.
        let is_head = starts_row || share.len == 0;
        let own = Stretch { heads: is_head.into(), total: fold.total.unwrap_or_else(zeroed) };
        let is_long = plan.pieces > 1;
        let threads =
            if is_long { window.len.div_ceil(plan.chunk) as usize } else { config.threads };
        let (in_tile, mut earlier) = (storage.scan.scan(own, threads, operator), [None; 3]);
        if is_long {
            let look_back = LookBack::new(operator, board, plan.pieces, config.pause as u32);
            let (look_back, total) = (look_back.of_scan(window.first_row), in_tile.total.total);
            earlier = storage.scan.look_back(look_back, window.piece, total, operator);
        }
        if !is_head {
            prefix = in_tile.after(earlier, operator);
        }
    }

    // Scan the chunks, and store the tile.
    while share.len != 0 {
        let (part, first) = (results.part(share), share.position);
        staged.visit::<LANES>(
            share,
            &mut Rescan::new(prefix, initial, params.exclusive, part, first),
        );
        if plan.team() != 1 {
            break;
        }
        share = plan.share(window, share.row + config.threads as u32);
    }
    results.store(target);
}
