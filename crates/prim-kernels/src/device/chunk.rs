//! A thread's share of a tile.

use super::Visitor;
use simt::Shared;

/// One thread's consecutive items of a tile. An odd number of vectors avoids bank conflicts.
#[derive(Clone, Copy)]
pub struct Chunk<T, const LANES: usize> {
    /// The tile.
    pub tile: Shared<T>,
    /// How many items it has.
    pub tile_len: usize,
    /// The position of its first item in the input.
    pub tile_start: usize,
    /// Each thread's share.
    pub vectors: usize,
}

impl<T: Copy, const LANES: usize> Chunk<T, LANES> {
    /// The place of its first item in the tile.
    #[inline(always)]
    pub fn start(self) -> usize {
        simt::thread_index() * self.vectors * LANES
    }

    /// How many of its items exist.
    #[inline(always)]
    pub fn present(self) -> usize {
        self.tile_len.saturating_sub(self.start()).min(self.vectors * LANES)
    }

    /// Visits the items in order.
    #[inline(always)]
    pub fn visit(self, visitor: &mut impl Visitor<T>) {
        self.visit_expecting(self.vectors, visitor);
    }

    /// [`visit`](Self::visit) for a share that is chosen at run time, and is at most `vectors`.
    #[inline(always)]
    pub(super) fn visit_expecting(self, vectors: usize, visitor: &mut impl Visitor<T>) {
        let start = self.start();
        let end = self.tile_len.min(start + self.vectors * LANES);
        let mut vector =
            |at| visitor.visit::<LANES>(self.tile.read_array(at), self.tile_start + at);
        if start + vectors * LANES <= end {
            // Constant bounds, so that this unrolls.
            for step in 0..vectors {
                vector(start + step * LANES);
            }
            return;
        }
        self.visit_in_a_loop(visitor);
    }

    /// [`visit`](Self::visit) in little code and few registers.
    #[inline(always)]
    pub(super) fn visit_in_a_loop(self, visitor: &mut impl Visitor<T>) {
        let mut at = self.start();
        let end = self.tile_len.min(at + self.vectors * LANES);
        while at + LANES <= end {
            visitor.visit::<LANES>(self.tile.read_array(at), self.tile_start + at);
            at += LANES;
        }
        for at in at..end {
            visitor.visit([self.tile.read(at)], self.tile_start + at);
        }
    }
}
