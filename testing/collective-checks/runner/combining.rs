//! References for reductions, scans and the histogram.

use crate::harness::{BLOCK, GROUPS, Harness, Plan};
use anyhow::Result;
use collective_checks::{BINS, FOLDS, PADDING, compose, is_flagged};
use simt::wave::Fold;

fn total(items: &[u32]) -> Option<u32> {
    items.iter().copied().reduce(compose)
}

/// `carry`, and then its combination with each longer start of `items`.
fn prefixes(carry: Option<u32>, items: &[u32]) -> Vec<Option<u32>> {
    let mut prefixes = vec![carry];
    for (at, &item) in items.iter().enumerate() {
        prefixes.push(Some(prefixes[at].map_or(item, |before| compose(before, item))));
    }
    prefixes
}

fn folded(mode: u32, items: &[u32]) -> Option<u32> {
    let words = items.iter().map(|item| item.rotate_left(1));
    match FOLDS[mode as usize] {
        Fold::Add => words.reduce(u32::wrapping_add),
        Fold::Min => words.min(),
        Fold::Max => words.max(),
        Fold::And => words.reduce(|a, b| a & b),
        Fold::Or => words.reduce(|a, b| a | b),
        _ => words.reduce(|a, b| a ^ b),
    }
}

/// The total of each segment at its first item, given whether a pair of items is in one segment.
fn segment_totals(items: &[u32], joined: impl Fn(&u32, &u32) -> bool) -> Vec<Option<u32>> {
    let totals =
        |segment| (0..<[u32]>::len(segment)).map(move |at| total(segment).filter(|_| at == 0));
    items.chunk_by(joined).flat_map(totals).collect()
}

pub(crate) fn wave_reduce(harness: &mut Harness) -> Result<()> {
    harness.check(Plan::new("wave_reduce", GROUPS, FOLDS.len() as u32), |tile| {
        let (full, mode) = (tile.full, tile.mode);
        tile.expect_first(0, total(full));
        tile.expect_first(1, total(tile.items).or(Some(PADDING)));
        let from_heads = segment_totals(full, |_, &later| !is_flagged(later, mode));
        tile.expect_each(2, |lane| from_heads[lane]);
        let to_tails = segment_totals(full, |&earlier, _| !is_flagged(earlier, mode));
        tile.expect_each(3, |lane| to_tails[lane]);
        let wave = tile.block.chunks(tile.lanes).nth(tile.first_thread / tile.lanes);
        let fold = wave.and_then(|wave| folded(mode, wave));
        tile.expect_each(4, |_| fold);
    })
}

pub(crate) fn wave_scan(harness: &mut Harness) -> Result<()> {
    harness.check(Plan::new("wave_scan", GROUPS, 2), |tile| {
        let (full, len) = (tile.full, tile.items.len());
        let prefixes = prefixes(None, full);
        tile.expect_each(0, |lane| prefixes[lane]);
        tile.expect_each(1, |lane| prefixes[lane + 1]);
        tile.expect_each(2, |_| prefixes[full.len()]);
        tile.expect_each(3, |lane| prefixes[lane + 1].filter(|_| lane < len).unwrap_or(PADDING));
        tile.expect_each(4, |_| prefixes[len].unwrap_or(PADDING));
        tile.expect_each(5, |lane| prefixes[lane + 1]);
        tile.expect_each(6, |_| full[len % full.len()]);
        tile.expect_each(7, |lane| full.get(lane + 1).copied());
    })
}

pub(crate) fn block_reduce(harness: &mut Harness) -> Result<()> {
    harness.check(Plan::new("block_reduce", BLOCK, FOLDS.len() as u32), |tile| {
        let values = &tile.full[..tile.threads];
        tile.expect_first(0, total(tile.items));
        tile.expect_first(1, total(values));
        tile.expect_first(2, folded(tile.mode, values));
    })
}

pub(crate) fn block_scan(harness: &mut Harness) -> Result<()> {
    harness.check(Plan::new("block_scan", BLOCK, 8), |tile| {
        let (values, carry, mode) = (&tile.full[..tile.threads], tile.full[0], tile.mode);
        let len = tile.items.len();
        let inclusive = prefixes((mode % 2 == 1).then_some(carry), tile.items);
        tile.expect_each(0, |_| inclusive[len]);
        tile.expect_items(1, inclusive[1..].iter().flatten().copied());
        let exclusive = prefixes(Some(carry), tile.items);
        tile.expect_each(2, |_| exclusive[len]);
        tile.expect_items(3, exclusive[..len].iter().flatten().copied());
        let before = prefixes(None, values);
        tile.expect_each(4, |thread| before[thread]);
        let segments = values.chunk_by(|_, &later| !is_flagged(later, mode));
        tile.expect_items(5, segments.flat_map(|segment| prefixes(None, segment)).flatten());
    })
}

/// Seven groups of seven threads, each holding 1, all sum to 7.
pub(crate) fn groups_of_seven(harness: &mut Harness) -> Result<()> {
    let plan = Plan { threads: &[49], partial: false, ..Plan::new("sevens", BLOCK, 1) };
    harness.check(plan, |tile| tile.expect_each(0, |thread| (thread % 7 == 6).then_some(7)))
}

pub(crate) fn histogram(harness: &mut Harness) -> Result<()> {
    harness.check(Plan::new("histogram", BLOCK, 5), |tile| {
        let items = tile.items;
        let count = |bin| items.iter().filter(|&item| item % BINS == bin).count() as u32;
        tile.expect(0, 0, (0..BINS).map(|bin| Some(count(bin)).filter(|&count| count != 0)));
    })
}
