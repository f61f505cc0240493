//! The operands of a product, as matrices `[batch, row, depth]`.

use crate::data::{Access, Data};
use crate::layout::{Divisor, Layout, Place};
use crate::run_len;
use crate::window::Window;

pub(crate) trait Side {
    fn data(&self) -> &Data;

    /// Whether a run is of neighbouring rows. Otherwise it goes along the depth.
    fn runs_along_rows(&self) -> bool;

    /// What [`access`](Self::access) needs to know of a batch.
    fn start(&self, batch: u32) -> u32;

    /// The run at a row and a depth, as far as it lies before their `ends`.
    fn access(&self, start: u32, index: [u32; 2], ends: [u32; 2]) -> Access;
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Matrix {
    pub data: Data,
    pub runs_along_rows: bool,
    pub batches: Layout,
    /// The axes across runs, and those along them.
    pub outer: Layout,
    pub inner: Layout,
}

impl Side for Matrix {
    #[inline(always)]
    fn data(&self) -> &Data {
        &self.data
    }

    #[inline(always)]
    fn runs_along_rows(&self) -> bool {
        self.runs_along_rows
    }

    #[inline(always)]
    fn start(&self, batch: u32) -> u32 {
        self.batches.place(batch).offset
    }

    #[inline(always)]
    fn access(&self, start: u32, index: [u32; 2], ends: [u32; 2]) -> Access {
        let ordered = |[row, k]: [u32; 2]| if self.runs_along_rows { [k, row] } else { [row, k] };
        let ([outer, inner], [outer_end, inner_end]) = (ordered(index), ordered(ends));
        let len = if outer < outer_end { run_len(inner, inner_end) } else { 0 };
        let line = start.wrapping_add(self.outer.place(outer).offset);
        self.data.access(len, |at| self.inner.place(inner + at).moved(line, 1))
    }
}

/// An image as a matrix: a batch for each group, a row for each pixel, and along the depth each
/// tap's channels.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Patches {
    pub data: Data,
    /// Of one group.
    pub channels: Divisor,
    pub window: Window,
}

impl Side for Patches {
    #[inline(always)]
    fn data(&self) -> &Data {
        &self.data
    }

    #[inline(always)]
    fn runs_along_rows(&self) -> bool {
        false
    }

    #[inline(always)]
    fn start(&self, group: u32) -> u32 {
        group * self.channels.len
    }

    #[inline(always)]
    fn access(
        &self,
        first_channel: u32,
        [pixel, k]: [u32; 2],
        [pixels, depth]: [u32; 2],
    ) -> Access {
        self.data.access(if pixel < pixels { run_len(k, depth) } else { 0 }, |at| {
            let (tap, channel) = self.channels.split(k + at);
            let Place { offset, step, .. } =
                self.window.locate(pixel, tap, first_channel.wrapping_add(channel)).0;
            Place { offset, step, room: self.channels.len.wrapping_sub(channel) }
        })
    }
}
