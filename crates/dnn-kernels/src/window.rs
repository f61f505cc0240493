//! Where the taps of a filter or a pooling window fall.

use crate::layout::Divisor;

/// One spatial axis.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Span {
    pub inputs: u32,
    pub outputs: Divisor,
    pub taps: Divisor,
    /// The distance between windows, and between a window's taps.
    pub step: u32,
    pub dilation: u32,
    pub padding: u32,
    /// The input's stride in memory.
    pub stride: u32,
}

/// Windows on an input `[images, channels, depth, height, width]`. A *pixel* is a position of the
/// output, counted through all images.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Window {
    /// The innermost first.
    pub spans: [Span; 3],
    pub image_stride: u32,
    pub channel_stride: u32,
}

/// A place in the padded input, or a move within it. Both wrap below 0.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct Position {
    offset: u32,
    /// Along each spatial axis.
    indices: [u32; 3],
}

impl Position {
    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Self {
        let index = |axis: usize| self.indices[axis].wrapping_add(other.indices[axis]);
        let offset = self.offset.wrapping_add(other.offset);
        Self { offset, indices: [index(0), index(1), index(2)] }
    }
}

impl Window {
    /// Where a pixel's window starts.
    #[inline(always)]
    pub(crate) fn corner(&self, mut pixel: u32, channel: u32) -> Position {
        let mut indices = [0; 3];
        for axis in 0..3 {
            let span = &self.spans[axis];
            let (outer, output) = span.outputs.split(pixel);
            indices[axis] = output.wrapping_mul(span.step).wrapping_sub(span.padding);
            pixel = outer;
        }
        self.position(pixel, channel, indices)
    }

    /// The move from a window's corner to a tap, and on by some channels.
    #[inline(always)]
    pub(crate) fn reach(&self, mut tap: u32, channels: u32) -> Position {
        let mut indices = [0; 3];
        for axis in 0..3 {
            let (outer, own) = self.spans[axis].taps.split(tap);
            (indices[axis], tap) = (own.wrapping_mul(self.spans[axis].dilation), outer);
        }
        self.position(0, channels, indices)
    }

    #[inline(always)]
    fn position(&self, image: u32, channel: u32, indices: [u32; 3]) -> Position {
        let mut offset = image.wrapping_mul(self.image_stride);
        offset = offset.wrapping_add(channel.wrapping_mul(self.channel_stride));
        for axis in 0..3 {
            offset = offset.wrapping_add(indices[axis].wrapping_mul(self.spans[axis].stride));
        }
        Position { offset, indices }
    }

    /// `None` in the padding.
    #[inline(always)]
    pub(crate) fn offset(&self, at: Position) -> Option<u32> {
        let is_inside = |axis: usize| at.indices[axis] < self.spans[axis].inputs;
        (is_inside(0) & is_inside(1) & is_inside(2)).then_some(at.offset)
    }

    /// The row-major index in its plane of a position that is not in the padding.
    #[inline(always)]
    pub(crate) fn index_in_plane(&self, at: Position) -> u32 {
        let [x, y, z] = at.indices;
        (z * self.spans[1].inputs + y) * self.spans[0].inputs + x
    }
}
