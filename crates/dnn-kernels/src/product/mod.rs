//! Matmul, and convolution as a matmul whose left side is read in place from the image.
//!
//! A block makes one square tile of the result. It steps along the depth with two buffers of
//! workgroup memory, reading the next slices while it multiplies these. The finished tile goes
//! through workgroup memory to a [`Chain`], which applies bias, activation and residual.

mod cores;
mod sides;

use cores::Core;
pub(crate) use cores::{Fused, Tiled};
use sides::Side;
pub use sides::{Matrix, Patches};
use simt::{Arena, KernelInfo, Shared};

use crate::chain::Chain;
use crate::layout::Divisor;
use crate::{RUN, THREADS, rolled};

/// `Σₖ a[batch, row, k] · b[batch, column, k]`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Product<A> {
    pub rows: u32,
    pub columns: u32,
    pub depth: u32,
    /// Tiles along the columns, and along the rows.
    pub tiles: [Divisor; 2],
    /// What a batch and a row add to a result's position in the chain. A column adds 1.
    pub batch_step: u32,
    pub row_step: u32,
    /// Whether the output's rows lie side by side, so that neighbouring threads should take those.
    pub is_column_major: bool,
    pub a: A,
    pub b: Matrix,
    pub chain: Chain,
}

/// Both buffers of both sides, and a slab that later takes their place.
const fn storage<C: Core>() -> (Shared<C::Item>, Shared<f32>, Arena) {
    let (mut arena, mut later) = (Arena::new(), Arena::new());
    let (slices, slab) = (arena.take(4 * C::SLICE_ITEMS), later.take(C::SLAB * C::SLAB_PITCH));
    arena.overlay(later);
    (slices, slab, arena)
}

/// Its config says whether the target has matrix instructions.
pub(crate) const fn info<C: Core>() -> KernelInfo {
    KernelInfo::new(THREADS)
        .with_shared(storage::<C>().2)
        .with_min_blocks(if simt::matrix::IS_NATIVE { 2 } else { 1 })
        .with_config([simt::matrix::IS_NATIVE as usize])
}

/// The row and the depth, within a slice, at which a thread's `nth` run starts.
#[inline(always)]
fn run_start<C: Core>(nth: usize, along_rows: bool) -> [usize; 2] {
    let first = (nth * THREADS + simt::thread_index()) * RUN;
    if along_rows {
        [first % C::TILE, first / C::TILE]
    } else {
        [first / C::DEPTH, first % C::DEPTH]
    }
}

/// One side's slices for one block.
struct Feed<'a, S> {
    side: &'a S,
    batch: u32,
    /// The block's first row, and the side's count of them.
    rows: [u32; 2],
    depth: u32,
}

impl<S: Side> Feed<'_, S> {
    #[inline(always)]
    fn fetch<C: Core, const RUNS: usize>(&self, start: u32) -> [C::Run; RUNS] {
        let fetch = |nth: usize| {
            let [row, k] = run_start::<C>(nth, self.side.runs_along_rows());
            let index = [self.rows[0] + row as u32, start + k as u32];
            C::fetch(
                self.side.data(),
                self.side.access(self.batch, index, [self.rows[1], self.depth]),
            )
        };
        let mut runs = [fetch(0); RUNS];
        if RUNS > 1 {
            runs[RUNS - 1] = fetch(1);
        }
        runs
    }

    #[inline(always)]
    fn stash<C: Core, const RUNS: usize>(&self, slice: Shared<C::Item>, runs: [C::Run; RUNS]) {
        let along_rows = self.side.runs_along_rows();
        for nth in 0..RUNS {
            C::stash(slice, run_start::<C>(nth, along_rows), along_rows, runs[nth]);
        }
    }
}

impl<A> Product<A> {
    /// Each thread moves `RUNS` runs of each slice.
    #[inline(always)]
    pub(crate) fn run<C: Core, const RUNS: usize>(&self)
    where
        A: Side,
    {
        const { assert!(RUNS <= 2 && RUNS * RUN * THREADS == C::TILE * C::DEPTH) };
        if const { !C::IS_USED } {
            simt::trap();
        }
        let (slices, slab, _) = const { storage::<C>() };
        let (rest, across) = self.tiles[0].split(simt::block_index() as u32);
        let (batch, down) = self.tiles[1].split(rest);
        let (top, left, depth) = (down * C::TILE as u32, across * C::TILE as u32, self.depth);
        let a = Feed { side: &self.a, batch: self.a.start(batch), rows: [top, self.rows], depth };
        let b =
            Feed { side: &self.b, batch: self.b.start(batch), rows: [left, self.columns], depth };
        let along_rows = [self.a.runs_along_rows(), self.b.runs_along_rows()];
        let buffer = |step: u32| {
            let slice = |side: usize| 2 * (step as usize % 2) + side;
            [0, 1].map(|side| slices.slice(slice(side) * C::SLICE_ITEMS, C::SLICE_ITEMS))
        };

        let (mut core, steps) = (C::ZERO, depth.div_ceil(C::DEPTH as u32));
        for step in rolled(0..steps + 1) {
            let start = step * C::DEPTH as u32;
            let next =
                (step < steps).then(|| (a.fetch::<C, RUNS>(start), b.fetch::<C, RUNS>(start)));
            if step > 0 {
                core.multiply_add(buffer(step - 1), along_rows, self.b.data.kind, step);
            }
            if let Some((left, right)) = next {
                a.stash::<C, RUNS>(buffer(step)[0], left);
                b.stash::<C, RUNS>(buffer(step)[1], right);
            }
            simt::barrier();
        }

        for part in rolled(0..(C::TILE / C::SLAB) as u32) {
            core.spill(part as usize, slab);
            simt::barrier();
            self.finish::<C>(slab, batch, [top + part * C::SLAB as u32, left]);
            simt::barrier();
        }
    }

    #[inline(always)]
    fn finish<C: Core>(&self, slab: Shared<f32>, batch: u32, [top, left]: [u32; 2]) {
        for turn in rolled(0..(C::SLAB * C::TILE / RUN / THREADS) as u32) {
            let run = turn as usize * THREADS + simt::thread_index();
            let [down, across] = match self.is_column_major {
                true => [run % C::SLAB, run / C::SLAB * RUN],
                false => [run * RUN / C::TILE, run * RUN % C::TILE],
            };
            let (row, column) = (top + down as u32, left + across as u32);
            if row < self.rows && column < self.columns {
                let position = batch * self.batch_step + row * self.row_step + column;
                let values = slab.read_array(down * C::SLAB_PITCH + across);
                self.chain.finish(position, crate::run_len(column, self.columns), values);
            }
        }
    }
}
