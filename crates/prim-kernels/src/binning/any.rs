//! Bins whose kind is chosen at run time, so that one kernel serves every type of a width.

use super::{Binning, IntegerBins, RealBins};
use crate::bits::{Bits, Encoding};
use simt::{Global, float};

/// What a sample's bits mean, given their width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Format {
    /// An unsigned integer, which widens to `u64`.
    Unsigned,
    /// A two's complement integer, which widens to `i64`.
    Signed,
    /// An IEEE float, which widens to `f64`.
    Float,
    /// A bfloat16, which widens to `f64`.
    BrainFloat,
}

impl From<Encoding> for Format {
    fn from(encoding: Encoding) -> Self {
        const BRAIN_INFINITY: u64 = 0x7f80;
        match encoding {
            Encoding::Unsigned => Self::Unsigned,
            Encoding::Signed => Self::Signed,
            Encoding::Float { infinity: BRAIN_INFINITY } => Self::BrainFloat,
            Encoding::Float { .. } => Self::Float,
        }
    }
}

impl Format {
    #[inline(always)]
    fn real<B: Bits>(self, sample: B) -> f64 {
        let bits: u64 = sample.into();
        match (B::BITS, self) {
            (64, _) => f64::from_bits(bits),
            (32, _) => f32::from_bits(bits as u32).into(),
            (_, Self::BrainFloat) => float::bf16_to_f32(bits as u16).into(),
            _ => float::f16_to_f32(bits as u16).into(),
        }
    }

    /// The bits of the same value in 64 bits.
    #[inline(always)]
    fn widen<B: Bits>(self, sample: B) -> u64 {
        match self {
            Self::Unsigned => sample.into(),
            Self::Signed => (sample ^ B::SIGN).into().wrapping_sub(B::SIGN.into()),
            Self::Float | Self::BrainFloat => self.real(sample).to_bits(),
        }
    }

    /// Whether `low <= high`, for values in 64 bits. It is false if either is NaN.
    #[inline(always)]
    pub fn in_order(self, low: u64, high: u64) -> bool {
        let bias = if self == Self::Signed { u64::SIGN } else { 0 };
        match self {
            Self::Unsigned | Self::Signed => low ^ bias <= high ^ bias,
            Self::Float | Self::BrainFloat => f64::from_bits(low) <= f64::from_bits(high),
        }
    }
}

/// The bits of 2 to 2^32 edges in 64 bits, in the memory of a GPU or of the host.
pub trait Edges: Copy {
    /// The number of bins between them.
    fn bins(self) -> u32;
    /// Where a bin starts.
    fn edge(self, bin: u32) -> u64;
}

impl Edges for Global<u64> {
    #[inline(always)]
    fn bins(self) -> u32 {
        (self.len() - 1) as u32
    }
    #[inline(always)]
    fn edge(self, bin: u32) -> u64 {
        self.read(bin as usize)
    }
}

impl Edges for &[u64] {
    #[inline(always)]
    fn bins(self) -> u32 {
        (self.len() - 1) as u32
    }
    #[inline(always)]
    fn edge(self, bin: u32) -> u64 {
        self[bin as usize]
    }
}

/// Any kind of bins over samples with the bits `B`.
#[derive(Clone, Copy, Debug)]
#[repr(C, u32)]
pub enum AnyBins<B, E> {
    /// Bins that no sample can fall in.
    Unreachable,
    /// Equal bins over integers.
    Integer(IntegerBins<B>),
    /// Equal bins over floats.
    Real(RealBins<f64>, Format),
    /// The bins between edges. If those are out of order, a sample falls in any bin or none.
    Between(E, Format),
}

impl<B: Bits, E: Edges> Binning for AnyBins<B, E> {
    type Sample = B;

    #[inline(always)]
    fn bin(self, sample: B) -> Option<u32> {
        match self {
            Self::Unreachable => None,
            Self::Integer(bins) => bins.bin(sample),
            Self::Real(bins, format) => bins.bin(format.real(sample)),
            Self::Between(edges, format) => search(edges, format, format.widen(sample)),
        }
    }
}

/// The last bin that starts at or below `sample`. Every sample takes the same number of steps.
#[inline(always)]
fn search(edges: impl Edges, format: Format, sample: u64) -> Option<u32> {
    let (mut bin, mut candidates) = (0, edges.bins());
    if !format.in_order(edges.edge(0), sample) || format.in_order(edges.edge(candidates), sample) {
        return None;
    }
    while candidates > 1 {
        let half = candidates / 2;
        let is_past = format.in_order(edges.edge(bin + half), sample);
        bin = core::hint::select_unpredictable(is_past, bin + half, bin);
        candidates -= half;
    }
    Some(bin)
}

/// Equal bins, which can also stand as [`AnyBins`].
pub trait EvenBins<B>: Binning {
    /// The same bins, for samples of this `format`.
    fn any<E>(self, format: Format) -> AnyBins<B, E>;
}

impl<B: Bits> EvenBins<B> for IntegerBins<B> {
    fn any<E>(self, _: Format) -> AnyBins<B, E> {
        AnyBins::Integer(self)
    }
}

impl<B, R: crate::bits::Real> EvenBins<B> for RealBins<R> {
    fn any<E>(self, format: Format) -> AnyBins<B, E> {
        let Self { low, high, step, scale, last, .. } = self;
        let sample = core::marker::PhantomData;
        AnyBins::Real(RealBins { low, high, step, scale, last, sample }, format)
    }
}
