//! From an element's position in a kernel's order to its place in memory.
//!
//! Positions and offsets are below 2^31. Offsets wrap on the way, so a stride may be negative.

pub const MOST_AXES: usize = 8;

/// The offset of an element that is not there, such as padding. It reads as zero.
pub(crate) const ABSENT: u32 = u32::MAX;

/// Division by multiplication, after Granlund and Montgomery.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Divisor {
    pub len: u32,
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    /// `len` is from 1 to 2^31.
    pub fn new(len: u32) -> Self {
        let (wide, shift) = (u64::from(len), len.next_power_of_two().ilog2());
        Self { len, multiplier: ((((1 << shift) - wide) << 32) / wide + 1) as u32, shift }
    }

    /// The quotient and the remainder.
    #[inline(always)]
    pub(crate) fn split(&self, number: u32) -> (u32, u32) {
        let quotient = simt::mul_high(number, self.multiplier).wrapping_add(number) >> self.shift;
        (quotient, number.wrapping_sub(quotient.wrapping_mul(self.len)))
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Axis {
    pub len: Divisor,
    pub stride: u32,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Layout {
    /// The offset of position 0.
    pub start: u32,
    pub rank: u32,
    /// The innermost first.
    pub axes: [Axis; MOST_AXES],
}

/// An element's offset, and how those after it follow.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) offset: u32,
    pub(crate) step: u32,
    /// How many elements, this one included, are a `step` apart.
    pub(crate) room: u32,
}

impl Place {
    /// Further on by `index` times `stride`.
    #[inline(always)]
    pub(crate) fn moved(self, index: u32, stride: u32) -> Self {
        Self { offset: self.offset.wrapping_add(index.wrapping_mul(stride)), ..self }
    }
}

impl Layout {
    /// Whether every offset is its position.
    #[inline(always)]
    pub fn is_identity(&self) -> bool {
        self.rank == 1 && self.axes[0].stride == 1
    }

    #[inline(always)]
    pub(crate) fn place(&self, position: u32) -> Place {
        let Axis { len, stride } = &self.axes[0];
        let origin = Place { offset: self.start, step: *stride, room: u32::MAX };
        if self.rank <= 1 {
            return origin.moved(position, *stride);
        }
        let (mut rest, index) = len.split(position);
        let mut place = Place { room: len.len.wrapping_sub(index), ..origin }.moved(index, *stride);
        for axis in crate::rolled(1..self.rank) {
            let Axis { len, stride } = &self.axes[axis as usize % MOST_AXES];
            let (outer, index) = len.split(rest);
            (rest, place) = (outer, place.moved(index, *stride));
        }
        place
    }
}
