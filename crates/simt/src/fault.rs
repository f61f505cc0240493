//! Bad input that only the device can see.

/// Why a kernel refused its input.
///
/// The kernel stores the code (`fault as u32`) in the fault word that its host passed, and the
/// queue's next synchronisation returns it as an error. Zero means no fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Fault {
    /// A length held on the device is larger than its buffer.
    LengthExceedsCapacity = 1,
    /// There are more results than an output has room for.
    OutputTooShort = 2,
    /// Segment offsets decrease, or pass the end of the items.
    BadOffsets = 3,
    /// A range to copy passes the end of its source or its target.
    RangeOutOfBounds = 4,
    /// An index points past the end of its array.
    IndexOutOfRange = 5,
    /// A histogram's edges decrease or are NaN.
    UnsortedEdges = 6,
    /// A number of copies is negative.
    NegativeCount = 7,
}

impl Fault {
    /// A queue's fault word is the first of this many. Beside [`Self::OutputTooShort`], the next
    /// four may hold the number of results and the room for them, low half first.
    #[doc(hidden)]
    pub const RECORD_WORDS: usize = 5;

    /// The fault with this code, if there is one.
    #[doc(hidden)]
    pub const fn from_code(code: u32) -> Option<Self> {
        match code {
            1 => Some(Self::LengthExceedsCapacity),
            2 => Some(Self::OutputTooShort),
            3 => Some(Self::BadOffsets),
            4 => Some(Self::RangeOutOfBounds),
            5 => Some(Self::IndexOutOfRange),
            6 => Some(Self::UnsortedEdges),
            7 => Some(Self::NegativeCount),
            _ => None,
        }
    }
}

impl core::fmt::Display for Fault {
    fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        out.write_str(match self {
            Self::LengthExceedsCapacity => "a length held on the device is larger than its buffer",
            Self::OutputTooShort => "there are more results than the output has room for",
            Self::BadOffsets => "segment offsets decrease, or pass the end of the items",
            Self::RangeOutOfBounds => "a range to copy passes the end of its source or its target",
            Self::IndexOutOfRange => "an index points past the end of its array",
            Self::UnsortedEdges => "a histogram's edges must be in order and not NaN",
            Self::NegativeCount => "a count must not be negative",
        })
    }
}
