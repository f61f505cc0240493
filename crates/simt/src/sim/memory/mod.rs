//! Shadow memory: who last touched each byte, and what is ordered after that.

mod clock;
mod global;
mod order;
mod page;
mod shared;

pub(super) use global::GlobalMemory;
pub(super) use order::Order;
pub(super) use shared::SharedMemory;
