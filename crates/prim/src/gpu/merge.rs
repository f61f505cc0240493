//! The launches of merges and merge sorts.

use super::Kernel;
use crate::scratch::Layout;
use crate::{Call, Index, Result};
use offload::{Queue, Slice};
use prim_kernels::device::merge::{Pass, cut, join, sort_tiles, ways};
use prim_kernels::device::{Indices, Length, Rows};
use prim_kernels::instance::{HasOrder, Instance, MergeKernels};
use simt::Global;

/// With fewer items than this for each compute unit, even bare keys are sorted sooner by the kernels
/// for pairs, whose threads take fewer items each.
const SHORT_SORT: usize = 3072;
/// Part of a tile is done sooner, which pays while there is a compute unit for each.
const TINY_PARTS: usize = 3;

/// Who finds a pass's cuts. The limits count rounds of the blocks of `join` that run at once.
#[derive(Clone, Copy)]
struct Search {
    /// Up to here those blocks find their own, which saves a launch.
    in_join: usize,
    /// Up to here a team of lanes finds each cut, and beyond it one thread.
    by_teams: usize,
}

impl Search {
    const WITHOUT_TEAMS: Self = Self { in_join: 4, by_teams: 0 };
    /// For sorts only: in a merge's two runs, one thread's search is short.
    const WITH_TEAMS: Self = Self { in_join: 2, by_teams: 6 };
}

/// What moves with the keys. Its type is erased, so that one dispatch serves all.
#[derive(Clone, Copy)]
pub(crate) struct Cargo {
    sources: [Global<u8>; 2],
    target: Global<u8>,
    item_bytes: usize,
    rows: fn(Global<u8>, Global<u8>) -> Rows,
    positions: fn(Global<u8>) -> Indices,
}

impl Cargo {
    pub(crate) const NONE: Self = Self {
        sources: [Global::EMPTY; 2],
        target: Global::EMPTY,
        item_bytes: 0,
        rows: |_, _| Rows::NONE,
        positions: |_| Indices::EMPTY,
    };

    pub(crate) fn values<V: simt::AnyBits>(sources: [Global<V>; 2], target: Global<V>) -> Self {
        if size_of::<V>() == 0 {
            return Self::NONE;
        }
        Self {
            sources: sources.map(Global::cast),
            target: target.cast(),
            item_bytes: size_of::<V>(),
            rows: |source, target| Rows::new::<V>(source.cast(), target.cast()),
            ..Self::NONE
        }
    }

    /// The positions that a sort's keys start at.
    pub(crate) fn positions<I: Index>(target: Global<I>) -> Self {
        let positions = |target: Global<u8>| Indices::new::<I>(target.cast());
        Self { positions, ..Self::values([Global::EMPTY; 2], target) }
    }

    fn kernels<C: HasOrder>(self) -> MergeKernels<C> {
        if self.item_bytes == 0 { C::KEYS } else { C::PAIRS }
    }
}

pub(crate) fn merge<C: HasOrder>(
    call: Call<'_>,
    sources: [Global<C::Item>; 2],
    right_length: Length,
    target: Global<C::Item>,
    cargo: Cargo,
    comparator: C,
) -> Result<()> {
    let (queue, length) = (call.queue, super::length(&call)?);
    let merger =
        Merger::load(queue, cargo.kernels::<C>().join, target.len(), Search::WITHOUT_TEAMS)?;
    let mut layout = Layout::default();
    let cuts = layout.add(merger.cuts);
    let Some(lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };

    let (cuts, tile_items, keep) = (lease.global(cuts), merger.tile_items, target.len());
    let pass =
        Pass { sources, length, right_length, cuts, tile_items, run_tiles: 0, keep, comparator };
    let values = cargo.sources.map(|source| (cargo.rows)(source, cargo.target));
    // SAFETY: the targets are apart from the sources, and as long as both together.
    unsafe { merger.launch(queue, &join::Params { pass, target, values }) }
}

/// Sorts `source`, and writes as many items as `target` holds.
pub(crate) fn merge_sort<C: HasOrder>(
    call: Call<'_>,
    source: Global<C::Item>,
    target: Global<C::Item>,
    cargo: Cargo,
    comparator: C,
) -> Result<()> {
    let (queue, length) = (call.queue, super::length(&call)?);
    let (len, keep, units) = (source.len(), target.len(), queue.device().compute_units() as usize);
    let kernels = if len < SHORT_SORT * units { C::PAIRS } else { cargo.kernels::<C>() };
    let sorter = Kernel::load(queue.device(), kernels.sort_tiles)?;
    let search = if cut::has_teams::<C>() { Search::WITH_TEAMS } else { Search::WITHOUT_TEAMS };
    let merger = Merger::load(queue, kernels.join, len, search)?;
    let (tile_items, tiles, ways) = (merger.tile_items, merger.tiles, ways(merger.cuts != 0));
    // Longer runs save a pass, unless they leave compute units idle.
    let run_tiles = if merger.is_tiny { TINY_PARTS + 1 } else { tiles.div_ceil(units) };
    let run_tiles = run_tiles.min(sorter.tile_items() / tile_items);
    let runs = tiles.div_ceil(run_tiles);
    let passes = runs.next_power_of_two().ilog2().div_ceil(ways.ilog2());

    // Launches take turns writing to a spare and to the target, or to a second spare if the target
    // is too short. Values cannot be sorted in place, and if need be start from the spare.
    let mut values = cargo.sources[0];
    let copies_values =
        passes % 2 == 0 && !values.is_empty() && values.as_ptr() == cargo.target.as_ptr();
    let mut layout = Layout::default();
    let mut spare = |for_keys: bool, for_values: bool| {
        let keys = layout.add::<C::Item>(usize::from(for_keys) * len);
        (keys, layout.add::<u8>(usize::from(for_values) * len * cargo.item_bytes))
    };
    let needs_second = passes > 1 && keep < len;
    let spares =
        [spare(passes > 0, passes > 0 || copies_values), spare(needs_second, needs_second)];
    let cuts = layout.add(merger.cuts);
    let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    if copies_values {
        // SAFETY: these are the caller's values, which the call borrows.
        let originals = unsafe { Slice::from_raw_parts(queue, values.as_ptr(), values.len()) };
        queue.copy(originals, lease.bytes(spares[0].1)?)?;
        values = lease.global(spares[0].1);
    }
    let spares = spares.map(|(keys, values)| (lease.global(keys), lease.global(values)));
    let output_after = |pass: u32| match passes - pass {
        left if left % 2 == 1 => spares[0],
        left if left > 0 && keep < len => spares[1],
        _ => (target, cargo.target),
    };

    let (target, target_values) = output_after(0);
    let (values, positions) =
        ((cargo.rows)(values, target_values), (cargo.positions)(target_values));
    let params = sort_tiles::Params {
        source,
        length,
        target,
        values,
        positions,
        tile_items: run_tiles * tile_items,
        keep,
        comparator,
    };
    // SAFETY: the output is as long as the keys or, if there is one tile, as `keep`. The values'
    // source is not their target.
    unsafe { sorter.launch(queue, runs, &params) }?;

    let cuts = lease.global(cuts);
    for done in 0..passes {
        let (from, to) = (output_after(done), output_after(done + 1));
        let run_tiles = run_tiles * ways.pow(done);
        let pass = Pass {
            sources: [from.0; 2],
            length,
            right_length: length,
            cuts,
            tile_items,
            run_tiles,
            keep,
            comparator,
        };
        let params = join::Params { pass, target: to.0, values: [(cargo.rows)(from.1, to.1); 2] };
        // SAFETY: neighbouring outputs are apart. Only the last, which has one run, is cut to `keep`.
        unsafe { merger.launch(queue, &params) }?;
    }
    Ok(())
}

/// The kernels of a pass, and how they divide its output.
struct Merger<C: HasOrder> {
    cut: Kernel<Pass<C>>,
    join: Kernel<join::Params<C>>,
    tile_items: usize,
    tiles: usize,
    is_tiny: bool,
    /// One for each tile, or none if the blocks of `join` find their own.
    cuts: usize,
    cut_blocks: usize,
}

impl<C: HasOrder> Merger<C> {
    fn load(
        queue: &Queue,
        join: Instance<join::Params<C>>,
        len: usize,
        search: Search,
    ) -> Result<Self> {
        let device = queue.device();
        let (cut, join) = (Kernel::load(device, C::CUT)?, Kernel::load(device, join)?);
        let is_tiny = TINY_PARTS * join.tiles(len) <= device.compute_units() as usize;
        let tile_items = if is_tiny { join.tile_items() / TINY_PARTS } else { join.tile_items() };
        let tiles = len.div_ceil(tile_items).max(1);
        let is_within = |rounds| join.tiles(len) <= rounds * join.sweep_blocks(len);
        let cuts = if is_within(search.in_join) { 0 } else { tiles };
        let cut_blocks =
            if is_within(search.by_teams) { cuts.div_ceil(cut::TEAMS) } else { cut.tiles(cuts) };
        Ok(Self { cut, join, tile_items, tiles, is_tiny, cuts, cut_blocks })
    }

    /// # Safety
    /// The pass must have these tiles and cuts, and the targets room for what it keeps.
    unsafe fn launch(&self, queue: &Queue, params: &join::Params<C>) -> Result<()> {
        if self.cuts != 0 {
            // SAFETY: the caller's contract; the grid has a thread for each cut.
            unsafe { self.cut.launch(queue, self.cut_blocks, &params.pass) }?;
        }
        // SAFETY: the caller's contract; the grid has a block for each tile.
        unsafe { self.join.launch(queue, self.tiles, params) }
    }
}
