//! Algorithms over segments: consecutive runs of items, each treated on its own.
//!
//! Blocks take tiles of items, never segments, so the lengths of the segments hardly matter. A tile
//! first marks its [`Heads`], the items that start a segment, and from there on works with bits.

mod carry;
mod heads;
mod keys;
mod launch;
pub mod long_reduce;
mod offsets;
pub mod reduce;
pub mod scan;
mod words;

pub(super) use carry::Stretch;
pub use heads::Heads;
pub use keys::Keys;
pub use launch::{Input, board_words};
pub use offsets::{Segments, partition_point};
pub use reduce::Runs;
use words::Words;
