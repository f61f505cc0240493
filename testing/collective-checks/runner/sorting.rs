//! References for sorts and merges.

use crate::harness::{BLOCK, GROUPS, Harness, MIXED, Plan};
use anyhow::Result;
use collective_checks::{BIT_RANGES, Team, key};

/// The items in stable order, and where each came from.
fn sorted(items: &[u32], key: impl Fn(u32) -> u32) -> (Vec<u32>, Vec<u32>) {
    let mut pairs: Vec<_> = items.iter().copied().zip(0..).collect();
    pairs.sort_by_key(|pair| key(pair.0));
    pairs.into_iter().unzip()
}

fn checksum(items: Vec<u32>) -> Option<u32> {
    items.into_iter().reduce(u32::wrapping_add)
}

pub(crate) fn merge_sort(harness: &mut Harness) -> Result<()> {
    let plan = Plan { threads: &[1, 64, 162, 256], ..Plan::new("merge_sort", MIXED, 2) };
    harness.check(plan, |tile| {
        let (keys, positions) = sorted(tile.items, key);
        tile.expect_items(0, keys);
        if tile.mode == 1 {
            tile.expect_items(1, positions);
        }
    })
}

pub(crate) fn merge(harness: &mut Harness) -> Result<()> {
    let prepare = |items: &mut [u32], thirds| {
        let (first, second) = items.split_at_mut(items.len() * thirds as usize / 3);
        first.sort_by_key(|&item| key(item));
        second.sort_by_key(|&item| key(item));
    };
    harness.check(Plan { prepare, ..Plan::new("merge_7", BLOCK, 4) }, |tile| {
        let (keys, positions) = sorted(tile.items, key);
        let (len, lanes, waves) = (keys.len(), tile.lanes, tile.threads.div_ceil(tile.lanes));
        let middle = len as u32 * tile.mode / 3;
        let from_first = |wave| {
            positions[..len * (wave + 1) / waves].iter().filter(|&&at| at < middle).count() as u32
        };
        let splits: Vec<_> = (0..waves).map(from_first).collect();
        tile.expect_items(0, keys);
        tile.expect_items(1, positions);
        tile.expect_each(2, |thread| splits[thread / lanes]);
        tile.expect_each(3, |thread| splits[thread / lanes]);
    })
}

pub(crate) fn radix_sort(harness: &mut Harness) -> Result<()> {
    let whole = Plan { threads: &[256], partial: false, ..Plan::new("radix_sort", BLOCK, 27) };
    let partial = Plan { threads: &[320], ..Plan::new("radix_sort", BLOCK, 6) };
    [whole, partial].into_iter().try_for_each(|plan| {
        harness.check(plan, |tile| {
            let bits = &BIT_RANGES[tile.mode as usize / 9];
            let field = |item: u32| item >> bits.start & ((1 << bits.len()) - 1);
            let (keys, positions) = sorted(tile.items, field);
            tile.expect_items(0, keys);
            tile.expect_items(1, positions);
            tile.expect_items(2, sorted(tile.items, |item| field(!item)).0);
        })
    })
}

pub(crate) fn bitonic_sort(harness: &mut Harness) -> Result<()> {
    let plan = Plan { threads: &[64, 162], ..Plan::new("bitonic_sort", GROUPS, 1) };
    harness.check(plan, |tile| {
        tile.expect_items(0, sorted(tile.items, key).0.into_iter().map(key));
        tile.expect_first(1, checksum(tile.padded()));
        let mut descending = tile.padded();
        descending[..tile.items.len()].sort_by(|a, b| b.cmp(a));
        tile.expect_items(2, descending);
    })
}

/// Merge sort still returns pairs of its input, and bitonic sort loses nothing.
pub(crate) fn inconsistent_comparator(harness: &mut Harness) -> Result<()> {
    harness.check(Plan::new("no_order", MIXED, 4), |tile| {
        tile.expect_items(0, vec![1; tile.items.len()]);
        if !matches!(tile.team, Team::Block) {
            tile.expect_first(1, checksum(tile.padded()));
        }
    })
}
