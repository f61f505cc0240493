//! What `prim check` does not cover: refusals, hostile schedules, and faults known from elsewhere.

mod accumulate;
mod axes;
mod bucket_sorts;
mod expand;
mod float_sums;
mod histogram;
mod keys;
mod known_faults;
mod lexsorts;
mod ordering;
mod ranks;
mod refusals;
mod row_sorts;
mod schedules;
mod searches;
mod second_lengths;
mod segmented;
mod selections;
mod statistics;
mod strided;

use offload::{Device, Queue};

/// A queue on each device that every machine has.
fn queues() -> [Queue; 3] {
    ["cpu", "sim32", "sim64"].map(|name| Device::open(name).unwrap().queue().unwrap())
}
