//! Reduction of equal rows, in one launch.

use super::plan::Window;
use super::staging::{Placement, Staged};
use super::{Input, Plan};
use crate::block::{self, Broadcast};
use crate::config::ScanConfig;
use crate::device::Board;
use crate::device::fold::Fold;
use crate::device::pieces::Piece;
use crate::operator::Operator;
use crate::plain::zeroed;
use crate::source::Source;
use crate::wave::Group;
use simt::{Arena, Global, KernelInfo, Shared, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator, S = Global<<Op as Operator>::Item>> {
    /// The items and their rows.
    pub input: Input<Op, S>,
    /// A place for each row.
    pub output: Global<Op::Output>,
    /// The result of a row with no items, if `has_empty`; otherwise its place is left as it is.
    pub empty: Op::Output,
    /// See `empty`.
    pub has_empty: bool,
}

/// The words that the board needs.
pub fn board_words<Op: Operator>(plan: Plan) -> usize {
    Board::words::<Op::Total>(if plan.pieces > 1 && !plan.is_serial { plan.tiles() } else { 0 })
}

/// This kernel's shape, from which a [`Plan`] is made.
pub const fn info<Op: Operator>(config: ScanConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<Op>::new(&mut arena, config);
    Plan::info::<Op::Item>(config, arena)
}

struct Storage<Op: Operator> {
    items: Shared<Op::Item>,
    wave_totals: Shared<Option<Op::Total>>,
    ticket: Broadcast<usize>,
}

impl<Op: Operator> Storage<Op> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: ScanConfig) -> Self {
        Self {
            items: Staged::room::<Op::Item>(arena, config),
            wave_totals: arena.take(block::max_waves(config.threads)),
            ticket: Broadcast::new(arena),
        }
    }
}

/// Reduces the rows of one tile, or its pieces of a row.
#[inline(always)]
pub fn run<Op: Operator, const LANES: usize>(
    params: &Params<Op, impl Source<Item = Op::Item>>,
    config: ScanConfig,
) {
    let Input { items, length, plan, board, operator } = params.input;
    let storage = Storage::<Op>::new(&mut Arena::new(), config);
    let len = length.resolve(items.len());
    let mut window = plan.window(len, board, storage.ticket);
    let first_row = window.first_row;
    let write = |row: u32, total: Option<Op::Total>| {
        let empty = params.has_empty.then_some(params.empty);
        if let Some(result) = total.map(|total| operator.finish(total)).or(empty) {
            params.output.write(first_row + row as usize, result);
        }
    };

    // In a serial plan, each lane of the first wave keeps the total of one piece.
    let mut own_piece = zeroed();
    let total = loop {
        let total = total_chunks::<Op, LANES>(&params.input, window, storage.items, write);
        if plan.team() == 1 {
            return;
        }
        let total = team_total(total, plan, storage.wave_totals, operator);
        if !plan.is_serial {
            break total;
        }
        let of_piece = wave::shuffle(total.unwrap_or_else(zeroed), 0);
        own_piece = if wave::lane() == window.piece { of_piece } else { own_piece };
        if window.ends_row {
            break total;
        }
        window = plan.window_at(len, window.tile, first_row, window.piece + 1);
        simt::barrier();
    };

    if plan.pieces == 1 || window.len == 0 {
        if plan.member() == 0 && plan.first_row() < window.rows && window.piece == 0 {
            write(plan.first_row(), total);
        }
    } else if wave::index() == 0 {
        // Both ways group the pieces alike.
        let total = if plan.is_serial {
            let combine = |a, b| operator.combine(a, b);
            Some(Group::WAVE.reduce_first(own_piece, window.piece + 1, combine))
        } else {
            let piece =
                Piece { mailbox: window.tile, index: window.piece, is_last: window.ends_row };
            piece.join(total.unwrap_or_else(zeroed), board.mailboxes(), operator)
        };
        if total.is_some() && wave::lane() == 0 {
            write(0, total);
        }
    }
}

/// Loads a `window`, and returns the total of this thread's chunk. A thread that is a team by itself
/// gives each of its rows to `write`. Has a barrier.
#[inline(always)]
fn total_chunks<Op: Operator, const LANES: usize>(
    input: &Input<Op, impl Source<Item = Op::Item>>,
    window: Window,
    tile: Shared<Op::Item>,
    write: impl Fn(u32, Option<Op::Total>),
) -> Option<Op::Total> {
    let Input { items, plan, operator, .. } = *input;
    let source = items.slice(window.start, window.len as usize);
    let staged = Staged { tile, placement: Placement::new(plan, window, source.stored()) };
    staged.load(source);

    let mut row = plan.first_row();
    while row < window.rows {
        let (share, mut fold) = (plan.share(window, row), Fold { operator, total: None });
        if share.len != 0 {
            staged.visit::<LANES>(share, &mut fold);
        }
        if plan.team() != 1 {
            return fold.total;
        }
        write(row, fold.total);
        row += simt::block_threads() as u32;
    }
    None
}

/// Gives each team's first member the team's total.
#[inline(always)]
fn team_total<Op: Operator>(
    mut total: Option<Op::Total>,
    plan: Plan,
    wave_totals: Shared<Option<Op::Total>>,
    operator: Op,
) -> Option<Op::Total> {
    let (lanes, mut distance) = (wave::lanes() as u32, 1);
    while distance < plan.team().min(lanes) {
        let later = wave::shuffle_down(total, distance as usize);
        if plan.member() & (2 * distance - 1) == 0 {
            total = operator.merge(total, later);
        }
        distance *= 2;
    }
    if plan.team() > lanes {
        if wave::lane() == 0 {
            wave_totals.write(wave::index(), total);
        }
        simt::barrier();
        if plan.member() == 0 {
            for later in 1..(plan.team() / lanes) as usize {
                total = operator.merge(total, wave_totals.read(wave::index() + later));
            }
        }
    }
    total
}
