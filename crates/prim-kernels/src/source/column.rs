//! One argument of a closure: where each of its items is, or how it is made.
//!
//! The CPU path runs this code too, so it reads through plain pointers and not through `Global`,
//! whose accesses belong to a launch.

use super::each;
use crate::Plain;
use crate::plain::zeroed;
use core::cell::Cell;
use simt::Global;

/// Set by a read whose index was past the end. It gives zeros, and is reported once the loads
/// around it have been issued.
pub type Strayed = Cell<bool>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Kind {
    /// Value `i`.
    Linear,
    /// Value `indices[i]`.
    Gathered,
    /// The value of the line that has `i`, in an array of shape `[outer][line][inner]`.
    PerLine,
    /// The value of the segment that has `i`, where `indices` are the offsets.
    PerSegment,
    /// Bit `first + i` of the values, lowest first.
    Bits,
    /// The low bytes of `first + i * step`.
    Counting,
}

/// Items of a type that its reader knows.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Column {
    values: *const u8,
    /// How many values there are, where data picks among them.
    count: usize,
    /// The bytes from one value to the next.
    stride: usize,
    indices: *const u8,
    first: u64,
    step: u64,
    /// The items in a slab of lines, and how many lines lie side by side in it.
    slab: Divisor,
    inner: Divisor,
    /// Where in each value the item starts, in bytes.
    field: u32,
    has_wide_indices: bool,
    kind: Kind,
}

impl Column {
    /// `first`, `first + step` and so on, wrapping, for items of at most eight bytes.
    pub const fn counting(first: u64, step: u64) -> Self {
        let (values, indices, kind) = (core::ptr::null(), core::ptr::null(), Kind::Counting);
        let (count, stride, field, has_wide_indices) = (0, 0, 0, false);
        let (slab, inner) = (Divisor::new(1), Divisor::new(1));
        Self {
            values,
            count,
            stride,
            indices,
            first,
            step,
            slab,
            inner,
            field,
            has_wide_indices,
            kind,
        }
    }

    /// Every `step`th of `values`.
    pub fn strided<T>(values: Global<T>, step: usize) -> Self {
        let (count, stride) = (values.len(), step.saturating_mul(size_of::<T>()));
        let values = values.as_ptr().cast_const().cast();
        Self { values, count, stride, kind: Kind::Linear, ..Self::counting(0, 0) }
    }

    /// The value at each of `indices`, which have four or eight bytes.
    pub fn gathered<T>(values: Global<T>, indices: *const u8, has_wide_indices: bool) -> Self {
        Self { indices, has_wide_indices, kind: Kind::Gathered, ..Self::strided(values, 1) }
    }

    /// Each value throughout its line of `len` items that are `inner` apart. Neither is 0.
    pub fn per_line<T>(values: Global<T>, len: usize, inner: usize) -> Self {
        let (slab, inner) = (Divisor::new(len.saturating_mul(inner)), Divisor::new(inner));
        Self { slab, inner, kind: Kind::PerLine, ..Self::strided(values, 1) }
    }

    /// Each value from one offset to the next, and zeros elsewhere. There is one more offset than
    /// there are values.
    pub fn per_segment<T>(values: Global<T>, offsets: *const u8, are_wide: bool) -> Self {
        Self { kind: Kind::PerSegment, ..Self::gathered(values, offsets, are_wide) }
    }

    /// The bits of `bitmap` from `first` on, as bytes that are 0 or 1.
    pub fn bits(bitmap: Global<u8>, first: usize) -> Self {
        Self { first: first as u64, kind: Kind::Bits, ..Self::strided(bitmap, 1) }
    }

    /// The part of each item that starts `bytes` into it.
    #[inline(always)]
    pub const fn field(self, bytes: usize) -> Self {
        Self { field: self.field + bytes as u32, ..self }
    }

    /// A number whose lowest set bit is the alignment that every item has.
    pub fn address_bits(self) -> usize {
        self.values.addr() | self.stride | self.field as usize
    }

    /// Hints that the `len` items from `start` on will soon be read.
    ///
    /// # Safety
    /// The column must have those items, in memory that is still there.
    #[inline(always)]
    pub(super) unsafe fn prefetch(&self, start: usize, len: usize, item_bytes: usize) {
        if self.kind == Kind::Linear && self.stride == item_bytes {
            let first = self.values.wrapping_add(start * item_bytes).cast_mut();
            // SAFETY: the caller's contract.
            unsafe { Global::from_raw_parts(first, len * item_bytes) }.prefetch();
        }
    }

    /// The items at these distances from `first`.
    ///
    /// # Safety
    /// The column must have those items, aligned as a `T`, in memory that is still there.
    #[inline(always)]
    pub unsafe fn read<T: Plain, const N: usize>(
        &self,
        first: usize,
        distances: [u32; N],
        strayed: &Strayed,
    ) -> [T; N] {
        let positions: [usize; N] = each(|at| first + distances[at] as usize);
        let values = self.values.wrapping_add(self.field as usize);
        // SAFETY: every number that is passed below is that of a value.
        let value = |number: usize| unsafe { values.add(number * self.stride).cast::<T>().read() };
        let numbers: [usize; N] = match self.kind {
            Kind::Linear if self.stride == size_of::<T>() => {
                let first = values.cast::<T>().wrapping_add(first);
                // SAFETY: the caller's contract.
                return each(|at| unsafe { first.add(distances[at] as usize).read() });
            }
            Kind::Linear => positions,
            Kind::Gathered => {
                // SAFETY: there is an index for each item.
                let indices = unsafe { self.indices(positions) };
                (0..N).for_each(|at| strayed.set(strayed.get() | (indices[at] >= self.count)));
                indices
            }
            Kind::PerLine => {
                let slabs: [usize; N] = each(|at| self.slab.divide(positions[at]));
                let (inner, width) = (self.inner, self.inner.number);
                match width {
                    1 => slabs,
                    _ => {
                        each(|at| positions[at] - (inner.divide(positions[at]) - slabs[at]) * width)
                    }
                }
            }
            // SAFETY: the column has its offsets.
            Kind::PerSegment => unsafe { self.segments(positions) },
            Kind::Bits if size_of::<T>() == 1 => {
                return each(|at| {
                    let bit = self.first as usize + positions[at];
                    // SAFETY: the bitmap has a bit for each item.
                    let byte = unsafe { values.add(bit / 8).read() };
                    low_bytes((byte >> (bit % 8) & 1).into())
                });
            }
            Kind::Bits | Kind::Counting => {
                let number = |at| self.first.wrapping_add(self.step.wrapping_mul(at as u64));
                return each(|at| low_bytes(number(positions[at]).wrapping_shr(self.field * 8)));
            }
        };
        each(|at| if numbers[at] < self.count { value(numbers[at]) } else { zeroed() })
    }

    /// # Safety
    /// There must be an index at each of the `places`.
    #[inline(always)]
    unsafe fn indices<const N: usize>(&self, places: [usize; N]) -> [usize; N] {
        if self.has_wide_indices {
            // SAFETY: the caller's contract.
            each(|at| unsafe { self.indices.cast::<u64>().add(places[at]).read() } as usize)
        } else {
            // SAFETY: the caller's contract.
            each(|at| unsafe { self.indices.cast::<u32>().add(places[at]).read() } as usize)
        }
    }

    /// The segment of each position, or a number past the last. The first position is the least.
    ///
    /// # Safety
    /// There must be `count + 1` offsets. They need not be in order.
    #[inline(always)]
    unsafe fn segments<const N: usize>(&self, positions: [usize; N]) -> [usize; N] {
        let mut ends = [positions[0]; 2];
        (1..N).for_each(|at| ends[1] = ends[1].max(positions[at]));
        // SAFETY: both searches stay among the `count + 1` offsets.
        let passed = unsafe {
            let [least, most] = self.offsets_passed(ends, 0, self.count + 1);
            self.offsets_passed(positions, least, most.saturating_sub(least))
        };
        each(|at| passed[at].wrapping_sub(1))
    }

    /// How many offsets are at most each position, given that it is from `least` to `least + span`.
    /// The searches go in step, so that their loads overlap.
    ///
    /// # Safety
    /// There must be `least + span` offsets.
    #[inline(always)]
    unsafe fn offsets_passed<const N: usize>(
        &self,
        positions: [usize; N],
        least: usize,
        mut span: usize,
    ) -> [usize; N] {
        let mut passed = [least; N];
        while span != 0 {
            let step = span.div_ceil(2);
            // SAFETY: the steps add up to `span`.
            let offsets: [usize; N] = unsafe { self.indices(each(|at| passed[at] + step - 1)) };
            passed = each(|at| passed[at] + if offsets[at] <= positions[at] { step } else { 0 });
            span -= step;
        }
        passed
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Divisor {
    number: usize,
    reciprocal: usize,
}

impl Divisor {
    const fn new(number: usize) -> Self {
        Self { number, reciprocal: usize::MAX / number }
    }

    /// Multiplying by the reciprocal comes out one short at worst.
    #[inline(always)]
    fn divide(self, dividend: usize) -> usize {
        let quotient = ((dividend as u128 * self.reciprocal as u128) >> usize::BITS) as usize;
        quotient + usize::from(dividend - quotient * self.number >= self.number)
    }
}

/// The item that the low bytes of `number` spell; zeros, if it has more than eight.
#[inline(always)]
fn low_bytes<T: Plain>(number: u64) -> T {
    if size_of::<T>() > size_of::<u64>() {
        return zeroed();
    }
    // SAFETY: there are enough bytes, and any are a valid `T`.
    unsafe { core::mem::transmute_copy(&number.to_le_bytes()) }
}
