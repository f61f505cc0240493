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

    /// Itself, if it is a plain slice of such items. The compiler then knows that it is.
    #[inline(always)]
    pub(super) fn dense(self, item_bytes: usize) -> Option<Self> {
        let is_dense = self.kind == Kind::Linear && self.stride == item_bytes;
        is_dense.then_some(Self { kind: Kind::Linear, stride: item_bytes, ..self })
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

    /// The items at these distances from `first`, which are under 2^15. The first is 0.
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
        // Every kernel that reads a column has all these arms, and needs the registers of the
        // hungriest. So they share nothing, and the rare ones go item by item.
        let values = self.values.wrapping_add(self.field as usize);
        let value = |number: usize| match number < self.count {
            // SAFETY: there is such a value.
            true => unsafe { values.add(number * self.stride).cast::<T>().read() },
            false => zeroed(),
        };
        let position = |at: usize| first + distances[at] as usize;
        if self.kind == Kind::Linear && self.stride == size_of::<T>() {
            let first = values.cast::<T>().wrapping_add(first);
            // SAFETY: the caller's contract.
            return each(|at| unsafe { first.add(distances[at] as usize).read() });
        }
        match self.kind {
            Kind::Linear => {
                let first = values.wrapping_add(first * self.stride);
                // SAFETY: the caller's contract.
                each(|at| unsafe {
                    first.add(distances[at] as usize * self.stride).cast::<T>().read()
                })
            }
            Kind::Gathered => {
                // SAFETY: there is an index for each item.
                let indices = unsafe { self.indices(first, distances) };
                (0..N).for_each(|at| strayed.set(strayed.get() | (indices[at] >= self.count)));
                each(|at| value(indices[at]))
            }
            Kind::PerLine if self.inner.number == 1 => {
                let rows = Rows::new(self.slab, first);
                each(|at| value(rows.at(distances[at])))
            }
            Kind::PerLine | Kind::PerSegment => {
                let last = (1..N).fold(0, |most, at| most.max(distances[at]));
                let mut passed = [0, self.count + 1];
                if self.kind == Kind::PerSegment {
                    // SAFETY: the column has `count + 1` offsets.
                    passed = unsafe { self.offsets_passed([first, first + last as usize], passed) };
                }
                one_by_one(
                    distances,
                    #[inline(always)]
                    |distance| {
                        let (position, inner) = (first + distance as usize, self.inner);
                        value(match self.kind {
                            Kind::PerSegment => {
                                // SAFETY: the range is within the first search's.
                                unsafe { self.offsets_passed([position], passed)[0] }
                                    .wrapping_sub(1)
                            }
                            _ => {
                                position
                                    - (inner.divide(position) - self.slab.divide(position))
                                        * inner.number
                            }
                        })
                    },
                )
            }
            Kind::Bits if size_of::<T>() == 1 => each(|at| {
                let bit = self.first as usize + position(at);
                // SAFETY: the bitmap has a bit for each item.
                let byte = unsafe { values.add(bit / 8).read() };
                low_bytes((byte >> (bit % 8) & 1).into())
            }),
            Kind::Bits | Kind::Counting => {
                let first = self.first.wrapping_add(self.step.wrapping_mul(first as u64));
                let number =
                    |at: usize| first.wrapping_add(self.step.wrapping_mul(distances[at].into()));
                each(|at| low_bytes(number(at).wrapping_shr(self.field * 8)))
            }
        }
    }

    /// # Safety
    /// There must be an index at each of these distances from `first`.
    #[inline(always)]
    unsafe fn indices<const N: usize>(&self, first: usize, distances: [u32; N]) -> [usize; N] {
        if self.has_wide_indices {
            let first = self.indices.cast::<u64>().wrapping_add(first);
            // SAFETY: the caller's contract.
            each(|at| unsafe { first.add(distances[at] as usize).read() } as usize)
        } else {
            let first = self.indices.cast::<u32>().wrapping_add(first);
            // SAFETY: the caller's contract.
            each(|at| unsafe { first.add(distances[at] as usize).read() } as usize)
        }
    }

    /// How many offsets are at most each position, given that it is from `least` to `most`. The
    /// searches go in step, so that their loads overlap.
    ///
    /// # Safety
    /// There must be `most` offsets. They need not be in order.
    #[inline(always)]
    unsafe fn offsets_passed<const N: usize>(
        &self,
        positions: [usize; N],
        [least, most]: [usize; 2],
    ) -> [usize; N] {
        let (mut passed, mut span) = ([least; N], most.saturating_sub(least));
        while span != 0 {
            let step = span.div_ceil(2);
            // SAFETY: the steps add up to `most - least`.
            let offsets: [usize; N] =
                each(|at| unsafe { self.indices(passed[at] + step - 1, [0])[0] });
            passed = each(|at| passed[at] + if offsets[at] <= positions[at] { step } else { 0 });
            span -= step;
        }
        passed
    }
}

/// `distances.map(item)`, in a loop that is not unrolled. Registers cannot be indexed, so the arrays
/// move past it.
#[inline(always)]
fn one_by_one<T: Plain, const N: usize>(
    mut distances: [u32; N],
    item: impl Fn(u32) -> T,
) -> [T; N] {
    if cfg!(not(any(target_arch = "nvptx64", target_arch = "amdgpu"))) {
        return distances.map(item);
    }
    let (mut items, mut done) = ([zeroed(); N], 0);
    while done < N as u32 {
        done = simt::rolled(done) + 1;
        let newest = item(distances[0]);
        items = each(|at| if at + 1 < N { items[at + 1] } else { newest });
        distances = each(|at| distances[(at + 1) % N]);
    }
    items
}

/// The rows of the positions that lie under 2^15 past some first one, found in 32 bits.
#[derive(Clone, Copy)]
struct Rows {
    first: usize,
    /// The distance to the next row.
    rest: u32,
    /// Just over 2^31 / the rows' length, so that it fits when that is 1.
    reciprocal: u32,
}

impl Rows {
    #[inline(always)]
    fn new(len: Divisor, position: usize) -> Self {
        let first = len.divide(position);
        let rest = (len.number - (position - first * len.number)).min(u32::MAX as usize) as u32;
        Self { first, rest, reciprocal: (len.reciprocal >> 33) as u32 + 1 }
    }

    #[inline(always)]
    fn at(self, distance: u32) -> usize {
        let further = |past: u32| 1 + simt::mul_high(2 * past, self.reciprocal);
        self.first + distance.checked_sub(self.rest).map_or(0, further) as usize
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
