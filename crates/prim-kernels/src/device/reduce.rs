//! Reduction in one launch: each block reduces its share, and the last to finish reduces those.

use super::fold::BatchFold;
use super::{Board, Length};
use crate::block::{self, Broadcast};
use crate::config::SweepConfig;
use crate::operator::Operator;
use crate::source::{Source, sweep};
use simt::{Arena, Global, KernelInfo};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator, S = Global<<Op as Operator>::Item>> {
    /// The items.
    pub input: S,
    /// How many of them count.
    pub length: Length,
    /// Where the result goes.
    pub output: Global<Op::Output>,
    /// Nothing, or one word that gets 1 if there is a result and 0 if not.
    pub found: Global<u64>,
    /// A mailbox for each block.
    pub board: Board,
    /// The result of no items, if `has_empty`; otherwise the output is left as it is.
    pub empty: Op::Output,
    /// See `empty`.
    pub has_empty: bool,
    /// It must commute.
    pub operator: Op,
}

/// This kernel's shape. Any grid works; it fixes how float sums are grouped.
pub const fn info<Op: Operator>(config: SweepConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<Op>::new(&mut arena, config);
    config.info::<Op::Item>(arena)
}

struct Storage<Op: Operator> {
    reduce: block::Reduce<Option<Op::Total>>,
    is_last: Broadcast<bool>,
}

impl<Op: Operator> Storage<Op> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SweepConfig) -> Self {
        Self { reduce: block::Reduce::new(arena, config.threads), is_last: Broadcast::new(arena) }
    }
}

/// Reduces this block's share, and the blocks' totals if it is the last to finish.
#[inline(always)]
pub fn run<Op: Operator, const LANES: usize, const VECTORS: usize>(
    params: &Params<Op, impl Source<Item = Op::Item>>,
    config: SweepConfig,
) {
    let storage = Storage::<Op>::new(&mut Arena::new(), config);
    let (operator, partials) = (params.operator, params.board.mailboxes());
    let merge = |a, b| operator.merge(a, b);

    // Only as many blocks work as the length itself would have been given.
    let input = params.length.of(params.input);
    let blocks = config.blocks::<Op::Item>(input.len(), simt::grid_blocks());
    if simt::block_index() >= blocks {
        return;
    }

    let mut fold = BatchFold::new(operator);
    sweep::<_, _, LANES, VECTORS>(input, blocks, &mut fold);
    let mut total = storage.reduce.reduce(fold.total(), merge);

    if blocks > 1 {
        let is_last = storage.is_last.from_first_thread(|| {
            if let Some(total) = total {
                partials.post(simt::block_index(), total);
            }
            params.board.draw_ticket(blocks) == blocks - 1
        });
        if !is_last {
            return;
        }
        total = None;
        block::for_each_index(blocks, |block| total = merge(total, Some(partials.wait(block))));
        total = storage.reduce.reduce(total, merge);
    }

    if simt::thread_index() == 0 {
        let empty = params.has_empty.then_some(params.empty);
        let result = total.map(|total| operator.finish(total)).or(empty);
        if let Some(result) = result {
            params.output.write(0, result);
        }
        if !params.found.is_empty() {
            params.found.write(0, result.is_some().into());
        }
    }
}
