//! Stable sorts of numbers: of a whole array, or of each of its segments.
//!
//! What fits workgroup memory is sorted there, by the [`local`] kernels. The rest takes a radix sort,
//! lowest digit first: [`count`] reads the keys once, for every digit's histogram and for the bits in
//! which keys differ, and one [`scatter`] per digit then reads and writes each item once. Where
//! keys have few values, [`distinct`] first finds digits that need no pass.
//!
//! Long arrays of wide keys first try the way of [`buckets`], which takes three passes in all.
//! For segments, [`classify`] first lists which take which way. The host launches enough for any
//! input; each kernel learns on the device whether it has anything to do.

pub mod buckets;
pub mod classify;
mod copy;
pub mod count;
mod digit_look_back;
pub mod distinct;
pub mod local;
mod origins;
pub mod pack;
pub mod permute;
mod plan;
pub mod scatter;
mod state;
pub mod ties;
mod tile;

pub use plan::{Buffers, Job};
pub use state::{LongSpan, Span, SpanList, State, TileSpan, flags};
