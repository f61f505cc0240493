//! Questions about single items, and about neighbours.

use crate::Plain;
use crate::bits::{Bits, Encoding};

/// A test of one item.
///
/// The value may carry state, such as a threshold. Its layout must be the same on the host and on
/// the GPU, so a struct with fields needs `#[repr(C)]`.
pub trait Predicate: Copy + Send + Sync + 'static {
    /// What it tests.
    type Item: Plain;

    /// Whether the item passes.
    fn test(self, item: Self::Item) -> bool;

    /// Runs `work` with this test, or with one that is the same and compiles to less.
    #[doc(hidden)]
    #[inline(always)]
    fn specialized<R>(self, work: impl Fn(Self) -> R) -> R {
        work(self)
    }
}

/// Says whether neighbouring items belong to one run. It may carry state, like a [`Predicate`].
pub trait Equality: Copy + Send + Sync + 'static {
    /// What it compares.
    type Item: Plain;

    /// Whether `later` continues the run of `earlier`, the item just before it.
    fn equal(self, earlier: Self::Item, later: Self::Item) -> bool;

    /// Runs `work` with this equality, or with one that is the same and compiles to less.
    #[doc(hidden)]
    #[inline(always)]
    fn specialized<R>(self, work: impl Fn(Self) -> R) -> R {
        work(self)
    }
}

/// Any comparison with a number, of any encoding, as a test for a range of bit patterns.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct InRange<B> {
    /// The bits to invert in a negative item: a float's magnitude grows the wrong way.
    magnitude: B,
    first: B,
    span: B,
    inverted: bool,
}

impl<B: Bits> InRange<B> {
    /// Passes the numbers that are `[less, equal, greater]` than `value`, as each is true, and NaN
    /// only if that is "not equal". Nothing is less than, equal to or greater than a NaN.
    pub fn new(encoding: Encoding, value: B, [less, equal, greater]: [bool; 3]) -> Self {
        if less && greater && !equal {
            let equal = Self::new(encoding, value, [false, true, false]);
            return Self { inverted: !equal.inverted, ..equal };
        }
        // Numbers the items so that their order is that of integers.
        let (magnitude, bias, infinity) = match encoding {
            Encoding::Float { infinity } => (!B::SIGN, B::SIGN, Some(B::truncate(infinity))),
            _ => (B::ZERO, encoding.bias(), None),
        };
        let place = |item: B| i128::from((item ^ (item.spread_sign() & magnitude) ^ bias).into());
        let (least, greatest) = match infinity {
            Some(infinity) => (place(B::SIGN | infinity), place(infinity)),
            None => (0, B::MAX.into().into()),
        };
        let (first_equal, last_equal) = match infinity {
            Some(_) if value & magnitude == B::ZERO => (place(B::SIGN), place(B::ZERO)),
            _ => (place(value), place(value)),
        };

        let first = if less {
            least
        } else if equal {
            first_equal
        } else {
            last_equal + 1
        };
        let last = if greater {
            greatest
        } else if equal {
            last_equal
        } else {
            first_equal - 1
        };
        if first > last || !(least..=greatest).contains(&first_equal) {
            return Self { magnitude, first: B::ZERO, span: B::MAX, inverted: true };
        }
        let (first, span) = (B::truncate(first as u64) ^ bias, B::truncate((last - first) as u64));
        Self { magnitude, first, span, inverted: false }
    }
}

impl<B: Bits> Predicate for InRange<B> {
    type Item = B;

    #[inline(always)]
    fn test(self, item: B) -> bool {
        let place = item ^ (item.spread_sign() & self.magnitude);
        (place.wrapping_sub(self.first) <= self.span) != self.inverted
    }

    #[inline(always)]
    fn specialized<R>(self, work: impl Fn(Self) -> R) -> R {
        if self.magnitude == B::ZERO {
            work(Self { magnitude: B::ZERO, ..self })
        } else {
            work(self)
        }
    }
}

/// The equality of the sort order, for any encoding: both zeros are equal, and so are all NaNs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SameNumber<B> {
    magnitude: B,
    infinity: B,
    nans_differ: bool,
}

impl<B: Bits> SameNumber<B> {
    const INTEGERS: Self = Self { magnitude: B::MAX, infinity: B::MAX, nans_differ: false };

    /// The equality of numbers of this encoding.
    pub fn new(encoding: Encoding) -> Self {
        match encoding {
            Encoding::Float { infinity } => {
                Self { magnitude: !B::SIGN, infinity: B::truncate(infinity), nans_differ: false }
            }
            _ => Self::INTEGERS,
        }
    }

    /// The same, but that a NaN may equal nothing. Only the kernels of runs heed this.
    pub fn with_nans_differing(self, nans_differ: bool) -> Self {
        Self { nans_differ, ..self }
    }

    /// Whether other bits may be equal to this item's.
    #[inline(always)]
    pub(crate) fn has_twins(self, item: B) -> bool {
        let magnitude = item & self.magnitude;
        magnitude > self.infinity || magnitude == B::ZERO
    }

    /// The bits that stand for all items equal to this one.
    #[inline(always)]
    pub fn canonical(self, item: B) -> B {
        match item & self.magnitude {
            magnitude if magnitude > self.infinity => B::MAX,
            magnitude if magnitude == B::ZERO => B::ZERO,
            _ => item,
        }
    }
}

impl<B: Bits> Equality for SameNumber<B> {
    type Item = B;

    #[inline(always)]
    fn equal(self, earlier: B, later: B) -> bool {
        let is_apart = self.nans_differ && earlier & self.magnitude > self.infinity;
        self.canonical(earlier) == self.canonical(later) && !is_apart
    }

    #[inline(always)]
    fn specialized<R>(self, work: impl Fn(Self) -> R) -> R {
        if self.magnitude == B::MAX { work(Self::INTEGERS) } else { work(self) }
    }
}
