//! References for loads, stores, exchanges, shuffles and run-length decoding.

use crate::harness::{BLOCK, Harness, MIXED, Plan, Tile};
use anyhow::Result;
use collective_checks::{PADDING, RUN_WINDOWS, run_length};
use std::iter::{once, repeat};

/// Thread after thread, the items that each holds in the arrangement with this number.
fn dealt(tile: &Tile, arrangement: u32) -> Vec<u32> {
    let striped_over = [1, tile.threads, tile.lanes][arrangement as usize];
    let mut dealt = Vec::new();
    for part in tile.padded().chunks(striped_over * tile.per_thread) {
        let threads = part.len() / tile.per_thread;
        dealt.extend((0..threads).flat_map(|thread| part[thread..].iter().step_by(threads)));
    }
    dealt
}

pub(crate) fn load_and_store(harness: &mut Harness) -> Result<()> {
    let plan = Plan { threads: &[1, 64, 162], ..Plan::new("arrange", MIXED, 9) };
    harness.check(plan, |tile| {
        tile.expect_items(0, dealt(tile, tile.mode / 3));
        tile.expect_items(1, tile.items.to_vec());
        tile.expect_items(2, tile.padded());
        tile.expect_items(3, tile.items.to_vec());
        tile.expect_items(4, tile.full[1..].iter().copied().chain([PADDING]));
    })
}

pub(crate) fn scatter_and_gather(harness: &mut Harness) -> Result<()> {
    let plan = Plan { threads: &[64, 129], ..Plan::new("permute", MIXED, 9) };
    harness.check(plan, |tile| {
        tile.expect_items(0, tile.items.iter().rev().copied());
        tile.expect_items(1, tile.items.iter().rev().copied());
    })
}

pub(crate) fn shuffle(harness: &mut Harness) -> Result<()> {
    harness.check(Plan::new("shuffle", BLOCK, 3), |tile| {
        let (values, len, padded) = (&tile.full[..tile.threads], tile.items.len(), tile.padded());
        tile.expect_each(0, |thread| values.get((thread + len).checked_sub(3)?).copied());
        tile.expect_each(1, |thread| values[(thread + len) % values.len()]);
        let last = padded.len() - 1;
        tile.expect_each(2, |_| padded[last]);
        tile.expect_items(3, once(1).chain(padded[..last].to_vec()));
        tile.expect_each(4, |_| padded[0]);
        tile.expect_items(5, padded[1..].iter().copied().chain([2]));
    })
}

pub(crate) fn run_length_decode(harness: &mut Harness) -> Result<()> {
    harness.check(Plan::new("decode", BLOCK, 3), |tile| {
        let run = |&value| (0..run_length(value)).map(move |offset| (value, offset));
        let decoded: Vec<_> = tile.items.iter().flat_map(run).collect();
        tile.expect_each(0, |_| decoded.len() as u32);
        let mut padded = decoded.into_iter().chain(repeat((PADDING, 0)));
        for window in 0..RUN_WINDOWS {
            let (items, offsets): (Vec<_>, Vec<_>) = padded.by_ref().take(tile.full.len()).unzip();
            tile.expect_items(1 + 2 * window, items);
            tile.expect_items(2 + 2 * window, offsets);
        }
    })
}
