//! Algorithms over segments: consecutive runs of items, each treated on its own.
//!
//! Blocks take tiles of items, never segments, so the lengths of the segments hardly matter. A tile
//! first marks its [`Heads`], the items that start a segment, and from there on works with bits.

mod heads;
mod offsets;
pub mod scan;
pub mod sort;
mod words;

pub use heads::{Heads, Keys};
pub use offsets::{Segments, partition_point};
use words::Words;
