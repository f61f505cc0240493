//! The operands of a product, as matrices `[batch, row, depth]`.

use crate::data::Data;
use crate::layout::{Divisor, Layout};
use crate::window::{Position, Window};

/// How an operand lies in memory.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Grain {
    /// Whether neighbouring rows are closest. Otherwise neighbours along the depth are.
    pub is_along_rows: bool,
    /// Whether that way it consists of whole runs, each side by side from a multiple of their length.
    pub has_runs: bool,
}

/// An element's place is a part for its row joined to one for its depth, so each is worked out once
/// for many elements.
pub(crate) trait Side {
    type Part: Copy;

    fn data(&self) -> &Data;
    fn grain(&self) -> Grain;
    fn row(&self, batch: u32, row: u32) -> Self::Part;
    fn depth(&self, k: u32) -> Self::Part;

    /// What a row and a depth add to an offset, if that is the same everywhere.
    #[inline(always)]
    fn strides(&self) -> Option<[u32; 2]> {
        None
    }

    /// The element's offset, unless it is padding.
    fn join(&self, row: Self::Part, depth: Self::Part) -> Option<u32>;
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Matrix {
    pub data: Data,
    pub grain: Grain,
    pub batches: Layout,
    pub rows: Layout,
    pub depth: Layout,
}

impl Side for Matrix {
    type Part = u32;

    #[inline(always)]
    fn data(&self) -> &Data {
        &self.data
    }

    #[inline(always)]
    fn grain(&self) -> Grain {
        self.grain
    }

    #[inline(always)]
    fn row(&self, batch: u32, row: u32) -> u32 {
        self.batches.place(batch).offset.wrapping_add(self.rows.place(row).offset)
    }

    #[inline(always)]
    fn depth(&self, k: u32) -> u32 {
        self.depth.place(k).offset
    }

    #[inline(always)]
    fn strides(&self) -> Option<[u32; 2]> {
        let strides = [self.rows.axes[0].stride, self.depth.axes[0].stride];
        (self.rows.rank <= 1 && self.depth.rank <= 1).then_some(strides)
    }

    #[inline(always)]
    fn join(&self, row: u32, depth: u32) -> Option<u32> {
        Some(row.wrapping_add(depth))
    }
}

/// An image as a matrix: a batch for each group, a row for each pixel, and along the depth each
/// tap's channels.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Patches {
    pub data: Data,
    pub grain: Grain,
    /// Of one group.
    pub channels: Divisor,
    pub window: Window,
}

impl Side for Patches {
    type Part = Position;

    #[inline(always)]
    fn data(&self) -> &Data {
        &self.data
    }

    #[inline(always)]
    fn grain(&self) -> Grain {
        self.grain
    }

    #[inline(always)]
    fn row(&self, group: u32, pixel: u32) -> Position {
        self.window.corner(pixel, group * self.channels.len)
    }

    #[inline(always)]
    fn depth(&self, k: u32) -> Position {
        let (tap, channel) = self.channels.split(k);
        self.window.reach(tap, channel)
    }

    #[inline(always)]
    fn join(&self, row: Position, depth: Position) -> Option<u32> {
        self.window.offset(row.plus(depth))
    }
}
