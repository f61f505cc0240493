//! Where the taps of a filter or a pooling window fall.

use crate::layout::{ABSENT, Divisor, Place};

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

impl Window {
    /// The input under a tap, with the channels after it, and its row-major position in its plane.
    #[inline(always)]
    pub(crate) fn locate(&self, mut pixel: u32, mut tap: u32, channel: u32) -> (Place, u32) {
        let mut place = Place { offset: 0, step: self.channel_stride, room: u32::MAX };
        let (mut is_inside, mut position, mut area) = (true, 0u32, 1u32);
        for axis in 0..3 {
            let span = &self.spans[axis];
            let ((pixels, output), (taps, own)) = (span.outputs.split(pixel), span.taps.split(tap));
            let padded =
                output.wrapping_mul(span.step).wrapping_add(own.wrapping_mul(span.dilation));
            let input = padded.wrapping_sub(span.padding);
            is_inside &= input < span.inputs;
            position = position.wrapping_add(input.wrapping_mul(area));
            area = area.wrapping_mul(span.inputs);
            (pixel, tap, place) = (pixels, taps, place.moved(input, span.stride));
        }
        let place = place.moved(pixel, self.image_stride).moved(channel, self.channel_stride);
        (if is_inside { place } else { Place { offset: ABSENT, ..place } }, position)
    }
}
