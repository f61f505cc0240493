//! Matmul, and convolution as a matmul whose left side is read in place from the image.
//!
//! A block makes one tile of the result. It steps along the depth through a ring of buffers in
//! workgroup memory, and multiplies one step's slices while later ones arrive. The finished tile goes
//! through workgroup memory to a [`Chain`], which applies bias, activation and residual.

mod cores;
mod feed;
mod sides;

use cores::{Core, ROUND_OF_WAVES};
pub(crate) use cores::{Fused, Tiled};
use feed::Feed;
use sides::Side;
pub use sides::{Grain, Matrix, Patches};
use simt::{Arena, KernelInfo, Shared};

use crate::chain::Chain;
use crate::config::ProductConfig;
use crate::layout::Divisor;
use crate::{RUN, rolled};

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

/// The rows and columns of a kernel's tile.
pub fn tile(info: &KernelInfo) -> [usize; 2] {
    [info.config[0] as usize, info.config[1] as usize]
}

struct Storage<C: Core, A: Side> {
    a_rows: Shared<A::Part>,
    b_rows: Shared<u32>,
    /// Every stage's slice, of each side.
    rings: [Shared<C::Item>; 2],
    /// Takes the place of all the rest.
    slab: Shared<f32>,
    arena: Arena,
}

impl<C: Core, A: Side> Storage<C, A> {
    const NEW: Self = {
        let ProductConfig { rows, columns, depth, stages, .. } = C::CONFIG;
        assert!(stages >= 2 && C::THREADS.is_multiple_of(depth));
        let (mut arena, mut later) = (Arena::new(), Arena::new());
        let (a_rows, b_rows) = (arena.take(rows), arena.take(columns));
        let a_ring = arena.take(stages * Self::slice_items(rows));
        let rings = [a_ring, arena.take(stages * Self::slice_items(columns))];
        let slab = later.take(C::SLAB * C::SLAB_PITCH);
        arena.overlay(later);
        Self { a_rows, b_rows, rings, slab, arena }
    };

    /// The size of a slice, whichever way it lies.
    const fn slice_items(rows: usize) -> usize {
        let depth = C::CONFIG.depth;
        assert!((rows * depth).is_multiple_of(C::THREADS * RUN), "each thread moves whole runs");
        rows * depth + C::PADDING * if C::ALWAYS_TRANSPOSES || depth > rows { depth } else { rows }
    }
}

pub(crate) const fn info<C: Core, A: Side>() -> KernelInfo {
    KernelInfo::new(C::THREADS)
        .with_shared(Storage::<C, A>::NEW.arena)
        .with_min_blocks(C::CONFIG.min_blocks)
        .with_config([C::CONFIG.rows, C::CONFIG.columns])
}

impl<A> Product<A> {
    #[inline(always)]
    pub(crate) fn run<C: Core>(&self)
    where
        A: Side,
    {
        if const { !C::IS_USED } {
            simt::trap();
        }
        let (rest, across) = self.tiles[0].split(simt::block_index() as u32);
        let (batch, down) = self.tiles[1].split(rest);
        let (top, left) = (down * C::CONFIG.rows as u32, across * C::CONFIG.columns as u32);
        let (core, slab) = (self.sum::<C>(batch, [top, left]), Storage::<C, A>::NEW.slab);
        for part in rolled(0..(C::CONFIG.rows / C::SLAB) as u32) {
            simt::barrier();
            core.spill(part as usize, slab);
            simt::barrier();
            self.finish::<C>(slab, batch, [top + part * C::SLAB as u32, left]);
        }
    }

    #[inline(always)]
    fn sum<C: Core>(&self, batch: u32, [top, left]: [u32; 2]) -> C
    where
        A: Side,
    {
        let Storage { a_rows, b_rows, rings, .. } = Storage::<C, A>::NEW;
        let a = Feed::new::<C>(&self.a, a_rows, batch, top, [self.rows, self.depth]);
        let b = Feed::new::<C>(&self.b, b_rows, batch, left, [self.columns, self.depth]);
        let are_transposed = [a.is_transposed::<C>(), b.is_transposed::<C>()];
        let (depth, stages) = (C::CONFIG.depth as u32, C::CONFIG.stages);
        let slice = |side: usize, stage: u32| {
            let len = rings[side].len() / stages;
            rings[side].slice(stage as usize * len, len)
        };

        let (mut core, mut stage, kind) = (C::ZERO, 0, self.b.data.kind);
        let (steps, lead) = (self.depth.div_ceil(depth), stages as u32 - 1);
        let filling_turn = (simt::thread_index() / ROUND_OF_WAVES % 2) as u32;
        for step in rolled(0..steps + lead) {
            // The oldest slices have then arrived, and those before them are done with.
            simt::await_copy_batches(stages - 2);
            simt::barrier();
            let spent = [slice(0, stage), slice(1, stage)];
            stage = if stage + 1 == stages as u32 { 0 } else { stage + 1 };
            let oldest = [slice(0, stage), slice(1, stage)];
            if const { C::TAKES_TURNS } {
                for turn in rolled(0..2) {
                    if turn == filling_turn {
                        self.refill::<C>(&a, &b, spent, step);
                    } else if step >= lead {
                        core.multiply_add(oldest, are_transposed, kind, step + 1 - lead);
                    }
                }
            } else {
                self.refill::<C>(&a, &b, spent, step);
                if step >= lead {
                    core.multiply_add(oldest, are_transposed, kind, step + 1 - lead);
                }
            }
        }
        core
    }

    /// Starts the batch of copies for a `step`, which past the last is empty.
    #[inline(always)]
    fn refill<C: Core>(
        &self,
        a: &Feed<'_, A>,
        b: &Feed<'_, Matrix>,
        slices: [Shared<C::Item>; 2],
        step: u32,
    ) where
        A: Side,
    {
        if step < self.depth.div_ceil(C::CONFIG.depth as u32) {
            a.fill::<C>(slices[0], step);
            b.fill::<C>(slices[1], step);
        }
        simt::close_copy_batch();
    }

    #[inline(always)]
    fn finish<C: Core>(&self, slab: Shared<f32>, batch: u32, [top, left]: [u32; 2]) {
        let columns = C::CONFIG.columns;
        for turn in rolled(0..(C::SLAB * columns / RUN / C::THREADS) as u32) {
            let run = turn as usize * C::THREADS + simt::thread_index();
            let [down, across] = match self.is_column_major {
                true => [run % C::SLAB, run / C::SLAB * RUN],
                false => [run * RUN / columns, run * RUN % columns],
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
