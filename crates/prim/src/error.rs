//! What a call can refuse or fail with.

use prim_kernels::bits::Encoding;

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call did nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device, its memory or its kernels failed.
    #[error(transparent)]
    Device(offload::Error),

    /// An argument has the wrong number of items.
    #[error("`{argument}` has {len} items, but must have {expected}")]
    #[non_exhaustive]
    WrongLength {
        /// The parameter's name.
        argument: &'static str,
        /// Its length.
        len: usize,
        /// The length that the call needs.
        expected: usize,
    },

    /// A length given with [`Call::len`](crate::Call::len) passes the end of the data. A GPU finds
    /// this later, and reports it at the next synchronisation.
    #[error("the length held on the device is {len}, but the data has only {capacity} items")]
    #[non_exhaustive]
    LengthExceedsCapacity {
        /// The length held.
        len: u64,
        /// The items there are.
        capacity: usize,
    },

    /// There are more results than an output has room for. The outputs then hold the first results,
    /// and the count is how many they hold. A GPU finds this later: the next synchronisation fails
    /// with [`offload::Error::OutputTooShort`], which converts into this.
    #[error("there are {results} results, but the output has room for only {capacity}")]
    #[non_exhaustive]
    OutputTooShort {
        /// The number of results.
        results: usize,
        /// The output's length.
        capacity: usize,
    },

    /// A length was given with [`Call::len`](crate::Call::len) to a function that takes none.
    #[error("`{function}` takes no length held on the device")]
    #[non_exhaustive]
    FixedLength {
        /// The function's name.
        function: &'static str,
    },

    /// [`Call::second_len`](crate::Call::second_len) was given to a call with no input for it.
    #[error("only merges, set operations and searches of one table take a second length")]
    NoSecondInput,

    /// A [`Strided`](crate::Strided) array has items outside its slice.
    #[error("the strides reach from item {lowest} to item {highest}, but there are only {len}")]
    #[non_exhaustive]
    StridesOutOfBounds {
        /// The least position.
        lowest: i128,
        /// The greatest position.
        highest: i128,
        /// The items there are.
        len: usize,
    },

    /// A probability is outside 0 to 1, or is NaN.
    #[error("a probability is from 0 to 1, not {probability}")]
    #[non_exhaustive]
    Probability {
        /// The first bad one.
        probability: f64,
    },

    /// The scratch given with [`Call::scratch`](crate::Call::scratch) is too small.
    #[error("the scratch has {bytes} bytes, but this call needs {needed}")]
    #[non_exhaustive]
    ScratchTooSmall {
        /// Its size.
        bytes: usize,
        /// What [`scratch_bytes`](crate::scratch_bytes) gives.
        needed: usize,
    },

    /// Some [`Segments`](crate::Segments) divide nothing, or do not suit the call.
    #[error("cannot use these segments: {reason}")]
    #[non_exhaustive]
    Segments {
        /// The rule that they break.
        reason: &'static str,
    },

    /// The items do not fill a whole number of [rows](crate::Segments::rows).
    #[error("{len} items are not whole rows of {row_len}")]
    #[non_exhaustive]
    PartialRow {
        /// The number of items.
        len: usize,
        /// The items in a row.
        row_len: usize,
    },

    /// An argument does not divide into the [rows](crate::Tables::rows) of a search.
    #[error("`{argument}` has {len} items, which are not {rows} equal rows")]
    #[non_exhaustive]
    UnequalRows {
        /// The parameter's name.
        argument: &'static str,
        /// Its length.
        len: usize,
        /// The number of rows.
        rows: usize,
    },

    /// Segment offsets decrease, or pass the end. A GPU finds this later, and reports it at the next
    /// synchronisation.
    #[error(
        "segment offsets must rise within the {len} items, but number {index} is {offset}, after {least}"
    )]
    #[non_exhaustive]
    BadOffset {
        /// The first bad offset's place.
        index: usize,
        /// Its value.
        offset: u64,
        /// The offset before it, or 0.
        least: u64,
        /// The items there are.
        len: usize,
    },

    /// A range to copy passes the end of a buffer. A GPU finds this later, and reports it at the next
    /// synchronisation.
    #[error("range {range} has {len} items from {start} on, but the {buffer} has only {capacity}")]
    #[non_exhaustive]
    RangeOutOfBounds {
        /// Its number.
        range: usize,
        /// Its start.
        start: u64,
        /// Its length.
        len: u64,
        /// `source` or `target`.
        buffer: &'static str,
        /// The items there are.
        capacity: usize,
    },

    /// A bit range is reversed or reaches past the key.
    #[error("bits {begin}..{end} are not a range within a key of {key_bits} bits")]
    #[non_exhaustive]
    BitRange {
        /// The first bit asked for.
        begin: u32,
        /// One past the last.
        end: u32,
        /// The key's width.
        key_bits: u32,
    },

    /// A bit range was given for float keys.
    #[error("a bit range orders integers only, and the keys are {key_type}")]
    #[non_exhaustive]
    BitRangeOfFloats {
        /// The keys' type.
        key_type: &'static str,
    },

    /// An index points past the end. A GPU finds this later, and reports it at the next
    /// synchronisation.
    #[error("the index {index} is past the end of {len} items")]
    #[non_exhaustive]
    IndexOutOfRange {
        /// The greatest index.
        index: u64,
        /// The items there are.
        len: usize,
    },

    /// An [`op!`](crate::op) closure was given to a GPU, and no build script has compiled it.
    #[error(
        "the closure at {place} has no GPU kernels: call `prim_build::embed_closures()` in the crate's build.rs, and write the closure outside any `macro_rules!` or doc comment"
    )]
    #[non_exhaustive]
    ClosureNotBuilt {
        /// Its file and line.
        place: &'static str,
    },

    /// A [`strided`](crate::strided) input has a step of 0.
    #[error("a strided input's step must not be 0; `constant` repeats a number")]
    ZeroStride,

    /// The [`bits`](crate::bits) that were asked for pass the end of their bitmap.
    #[error("bits up to {end} do not fit a bitmap of {bytes} bytes")]
    #[non_exhaustive]
    BitmapTooShort {
        /// One past the last bit.
        end: usize,
        /// The bitmap's length.
        bytes: usize,
    },

    /// A lazy input must be written to scratch, and no memory could hold it.
    #[error(
        "{len} lazy items of {item_bytes} bytes are too many to store: the limit is 2^60 bytes"
    )]
    #[non_exhaustive]
    InputTooLong {
        /// The number of items.
        len: usize,
        /// The size of each.
        item_bytes: usize,
    },

    /// A number of copies is negative. A GPU finds this later, and reports it at the next
    /// synchronisation.
    #[error("a count must not be negative, but number {position} is {count}")]
    #[non_exhaustive]
    NegativeCount {
        /// The first such count's place.
        position: usize,
        /// Its value.
        count: i64,
    },

    /// The index type cannot number the items.
    #[error("{len} items need wider indices: the greatest that fits is {max}")]
    #[non_exhaustive]
    IndexTooNarrow {
        /// The number of items.
        len: usize,
        /// The greatest index of the type.
        max: u64,
    },

    /// An argument has more items than the call can take.
    #[error("`{argument}` has {len} items, but may have at most {max}")]
    #[non_exhaustive]
    TooLong {
        /// The parameter's name.
        argument: &'static str,
        /// Its length.
        len: usize,
        /// The most that it may have.
        max: usize,
    },

    /// A rank or a count reaches past the keys.
    #[error("`{argument}` needs {needed} keys, but there are only {len}")]
    #[non_exhaustive]
    TooFewKeys {
        /// The parameter's name.
        argument: &'static str,
        /// The keys that it calls for.
        needed: usize,
        /// The keys there are.
        len: usize,
    },

    /// A share of a whole, such as the `p` of top-p, is not from 0 to 1.
    #[error("a share must be from 0 to 1, not {share}")]
    #[non_exhaustive]
    Share {
        /// The number given.
        share: f64,
    },

    /// A sort by columns was given none.
    #[error("a sort by columns needs at least one column")]
    NoColumns,

    /// Top-p was given weights that are not floats.
    #[error("top-p takes floats as weights, not {weight_type}")]
    #[non_exhaustive]
    IntegerWeights {
        /// The weights' type.
        weight_type: &'static str,
    },

    /// A histogram has no bins, or too many.
    #[error("a histogram has 1 to {max} bins, not {bins}", max = u32::MAX)]
    #[non_exhaustive]
    BinCount {
        /// The length of the counts.
        bins: usize,
    },

    /// A histogram's edges decrease or are NaN. A GPU finds this later, and reports it at the next
    /// synchronisation.
    #[error("a histogram's edges must be in order and not NaN, but those of bin {bin} are not")]
    #[non_exhaustive]
    UnsortedEdges {
        /// The first bin whose edges are at fault.
        bin: usize,
    },

    /// A pixel has too many channels, or fewer than were to be counted, or none was to be.
    #[error("cannot count {active} of {channels} channels: a pixel has 1 to 4, and 1 to all count")]
    #[non_exhaustive]
    ChannelCount {
        /// The samples in a pixel.
        channels: usize,
        /// The channels that were given bins.
        active: usize,
    },

    /// The samples end within a pixel.
    #[error("{len} samples are not whole pixels of {channels} channels")]
    #[non_exhaustive]
    PartialPixel {
        /// The number of samples.
        len: usize,
        /// The samples in a pixel.
        channels: usize,
    },

    /// The rows of a [region](crate::Pixels::region) overlap, or pass the end of the samples.
    #[error("{rows} rows of {width} samples, {row_stride} apart, overlap or do not fit in {len}")]
    #[non_exhaustive]
    Region {
        /// The number of rows.
        rows: usize,
        /// The samples in a row.
        width: usize,
        /// The samples from the start of one row to the next.
        row_stride: usize,
        /// The samples there are.
        len: usize,
    },

    /// A histogram's levels make no bins.
    #[error("cannot divide {range} into {bins} bins: {reason}")]
    #[non_exhaustive]
    Levels {
        /// The range, as `low..high`.
        range: String,
        /// The number of bins.
        bins: u32,
        /// The rule that the range breaks.
        reason: &'static str,
    },
    /// An operator's types are not the same in this program and in its GPU kernels.
    #[error(
        "{pack} was compiled with other types than this program's: a `cfg` or a feature gives an \
         operator, or its items, another definition on a GPU, or the pack is out of date"
    )]
    #[non_exhaustive]
    LayoutsDiffer {
        /// Where the kernels came from.
        pack: String,
    },
}

impl From<offload::Error> for Error {
    fn from(error: offload::Error) -> Self {
        match error {
            offload::Error::OutputTooShort { results, capacity } => {
                Self::OutputTooShort { results: results as usize, capacity: capacity as usize }
            }
            error => Self::Device(error),
        }
    }
}

pub(crate) fn expect_room(results: usize, capacity: usize) -> Result<()> {
    if results <= capacity { Ok(()) } else { Err(Error::OutputTooShort { results, capacity }) }
}

pub(crate) fn expect_len(argument: &'static str, len: usize, expected: usize) -> Result<()> {
    if len == expected { Ok(()) } else { Err(Error::WrongLength { argument, len, expected }) }
}

/// Refuses an index type that cannot hold `greatest`, for a call on `len` items.
pub(crate) fn expect_index<I: crate::Index>(len: usize, greatest: usize) -> Result<()> {
    let max = I::GREATEST;
    if greatest as u64 <= max { Ok(()) } else { Err(Error::IndexTooNarrow { len, max }) }
}

/// For indices that are read: refuses so many items that a negative index, which kernels take as
/// unsigned, would point at one.
pub(crate) fn expect_negatives_outside<I: crate::Index>(len: usize) -> Result<()> {
    if I::ENCODING == Encoding::Signed { expect_index::<I>(len, len) } else { Ok(()) }
}
