//! References for discontinuities and adjacent differences.

use crate::harness::{BLOCK, Harness, Plan, Tile};
use anyhow::Result;
use collective_checks::{GRID, INDEXED, KERNELS, PREDECESSOR, SUCCESSOR, code, differ, subtract};
use simt::HostKernel;

/// The real items, between the tile's predecessor and successor.
fn with_neighbours(tile: &Tile) -> Vec<Option<u32>> {
    let given = |bit, item: Option<&u32>| item.copied().filter(|_| tile.mode & bit != 0);
    let mut items = vec![given(PREDECESSOR, tile.full.last())];
    items.extend(tile.items.iter().copied().map(Some));
    items.push(given(SUCCESSOR, tile.full.first()));
    items
}

fn flags(tile: &mut Tile) {
    let (items, len, per_thread) = (with_neighbours(tile), tile.items.len(), tile.per_thread);
    let (mut heads, mut tails) = (vec![0; tile.threads], vec![0; tile.threads]);
    for index in 0..=len {
        let shown = (tile.mode & INDEXED != 0).then_some(index);
        let is_boundary = match (items[index], items[index + 1]) {
            (Some(earlier), Some(later)) => differ(per_thread, code(earlier), code(later), shown),
            _ => true,
        };
        if is_boundary && index < len {
            heads[index / per_thread] |= 1 << (index % per_thread);
        }
        if is_boundary && index > 0 {
            tails[(index - 1) / per_thread] |= 1 << ((index - 1) % per_thread);
        }
    }
    for (row, flags) in [&heads, &tails, &heads, &tails].into_iter().enumerate() {
        tile.expect_each(row, |thread| flags[thread]);
    }
}

pub(crate) fn adjacent_difference(harness: &mut Harness) -> Result<()> {
    harness.check(Plan::new("difference", BLOCK, 2 * INDEXED), |tile| {
        let items = with_neighbours(tile);
        let (mut left, mut right) = (tile.padded(), tile.padded());
        let shown = |index| if tile.mode & INDEXED == 0 { 0 } else { index };
        for (at, &item) in tile.items.iter().enumerate() {
            left[at] = items[at].map_or(item, |before| subtract(item, before, shown(at)));
            right[at] = items[at + 2].map_or(item, |after| subtract(item, after, shown(at + 1)));
        }
        tile.expect_items(0, left);
        tile.expect_items(1, right);
    })
}

/// Partial tiles and indexed operators.
pub(crate) fn discontinuity(harness: &mut Harness) -> Result<()> {
    let kernels = if harness.is_simulator() { "flags_pair" } else { "flags" };
    harness.check(Plan::new(kernels, BLOCK, 2 * INDEXED), flags)
}

/// Every type, size and method by both routes, with each choice of predecessor and successor. A GPU
/// has a cross-section.
pub(crate) fn discontinuity_grid(harness: &mut Harness) -> Result<()> {
    static TABLES: [&[&[Option<&HostKernel>]]; 2] = [KERNELS, GRID];
    let plan = Plan {
        tables: if harness.is_simulator() { &TABLES } else { &TABLES[..1] },
        threads: &[32, 64, 128, 192, 256, 129, 162, 255],
        partial: false,
        ..Plan::new("flags", BLOCK, INDEXED)
    };
    harness.check(plan, flags)
}
