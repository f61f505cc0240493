//! Reductions and scans of equal rows.
//!
//! A tile is some whole rows, or a piece of one long row. Each row has a *team*: one thread, part of a
//! wave, several waves or the block. Its members take consecutive chunks, so operators need not
//! commute. The team and the chunks follow from the row's length alone, so a row gives the same bits
//! wherever it is, and however many rows there are.

mod plan;
pub mod reduce;
pub mod scan;
mod staging;

pub use plan::Plan;

use super::{Board, Length};
use crate::operator::Operator;
use simt::Global;

/// The parameters that both kernels have.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Input<Op: Operator, S = Global<<Op as Operator>::Item>> {
    /// The items.
    pub items: S,
    /// How many of them count.
    pub length: Length,
    /// Made for all the items, and for this kernel. The grid needs a block for each of its tiles.
    pub plan: Plan,
    /// Of as many words as the kernel's `board_words` gives.
    pub board: Board,
    /// It need not commute.
    pub operator: Op,
}
