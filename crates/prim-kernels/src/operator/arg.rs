//! Where the minimum or the maximum is.

use super::Operator;
use crate::bits::Bits;
use crate::order::{FloatOrder, IntegerOrder, KeyOrder};
use simt::float;

/// An order of items, in the form that is quickest to compare. It agrees with the order's keys.
pub trait ArgOrder: KeyOrder {
    /// What stands for an item.
    type Rank: Bits;
    /// Whether a rank is a key of at most 16 bits, so that a small position fits beside it.
    const PACKS: bool = false;

    /// The item's rank.
    fn rank(self, item: Self::Bits) -> Self::Rank;
    /// Whether `first` comes strictly before `second`.
    fn precedes(first: Self::Rank, second: Self::Rank) -> bool;
}

impl<B: Bits> ArgOrder for IntegerOrder<B> {
    type Rank = B;
    const PACKS: bool = B::BITS <= 16;

    #[inline(always)]
    fn rank(self, item: B) -> B {
        self.key(item)
    }
    #[inline(always)]
    fn precedes(first: B, second: B) -> bool {
        first < second
    }
}

/// For an order made by [`FloatOrder::nan_first`]. A rank is the number itself, negated for a maximum:
/// two comparisons of floats do what takes a key seven integer instructions.
macro_rules! float_orders {
    ($($bits:ty => $rank:ty, $real:ty, |$order:pat_param, $item:ident| $value:expr;)*) => {$(
        impl ArgOrder for FloatOrder<$bits> {
            type Rank = $rank;

            #[inline(always)]
            fn rank(self, $item: $bits) -> $rank {
                let $order = self;
                ($value * if self.flip == 0 { 1.0 } else { -1.0 }).to_bits()
            }
            #[inline(always)]
            #[allow(clippy::neg_cmp_op_on_partial_ord, reason = "a NaN must pass this test")]
            fn precedes(first: $rank, second: $rank) -> bool {
                let (first, second) = (<$real>::from_bits(first), <$real>::from_bits(second));
                !(first >= second) & !second.is_nan()
            }
        }
    )*};
}
float_orders! {
    u16 => u32, f32, |order, item| match order.infinity {
        F16_INFINITY => float::f16_to_f32(item),
        _ => float::bf16_to_f32(item),
    };
    u32 => u32, f32, |_, item| f32::from_bits(item);
    u64 => u64, f64, |_, item| f64::from_bits(item);
}

const F16_INFINITY: u16 = 0x7c00;

crate::plain! {
    /// An item's rank and position.
    #[derive(Debug)]
    pub struct Ranked { rank: u64, index: u64 }
}

/// The position of the item that comes first in an order; the earliest, among equals.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ArgFirst<O>(pub O);

impl<O: ArgOrder> Operator for ArgFirst<O> {
    type Item = O::Bits;
    type Total = Ranked;
    type Output = u64;

    #[inline(always)]
    fn lift(self, item: O::Bits, index: usize) -> Ranked {
        Ranked { rank: self.0.rank(item).into(), index: index as u64 }
    }
    #[inline(always)]
    fn combine(self, a: Ranked, b: Ranked) -> Ranked {
        let (a_rank, b_rank) = (O::Rank::truncate(a.rank), O::Rank::truncate(b.rank));
        let takes_b =
            O::precedes(b_rank, a_rank) | (!O::precedes(a_rank, b_rank) & (b.index < a.index));
        let (rank, index) = if takes_b { (b_rank, b.index) } else { (a_rank, a.index) };
        Ranked { rank: rank.into(), index }
    }
    #[inline(always)]
    fn finish(self, total: Ranked) -> u64 {
        total.index
    }
    #[inline(always)]
    fn count_from(self, position: u64, origin: usize) -> u64 {
        position.wrapping_sub(origin as u64)
    }

    /// In order, a tie needs no look at the positions, and those within `items` are small constants.
    #[inline(always)]
    fn append<const N: usize>(
        self,
        earlier: Option<Ranked>,
        items: [O::Bits; N],
        first: usize,
    ) -> Ranked {
        let (mut best, mut place) = (self.0.rank(items[0]), 0);
        if O::PACKS {
            // With its place below a key, one minimum finds both.
            let mut packed = u32::MAX;
            for at in 0..N {
                packed = packed.min((self.0.rank(items[at]).into() as u32) << 16 | at as u32);
            }
            (best, place) = (O::Rank::truncate((packed >> 16).into()), packed & 0xffff);
        } else {
            for at in 1..N {
                let rank = self.0.rank(items[at]);
                (best, place) =
                    if O::precedes(rank, best) { (rank, at as u32) } else { (best, place) };
            }
        }
        let mut index = first as u64 + u64::from(place);
        if let Some(earlier) = earlier {
            let rank = O::Rank::truncate(earlier.rank);
            (best, index) =
                if O::precedes(best, rank) { (best, index) } else { (rank, earlier.index) };
        }
        Ranked { rank: best.into(), index }
    }

    /// Keys alone vectorise, so it finds the block with the least, and then searches that.
    #[inline(always)]
    fn fold(self, items: &[O::Bits], first: usize) -> Option<Ranked> {
        let block_len = 256 / size_of::<O::Bits>();
        let (mut least, mut start) = (O::Bits::MAX, 0);
        for (index, block) in items.chunks(block_len).enumerate() {
            let mut own = O::Bits::MAX;
            for &item in block {
                own = own.min(self.0.key(item));
            }
            if own < least {
                (least, start) = (own, index * block_len);
            }
        }
        let place = start + items[start..].iter().position(|&item| self.0.key(item) == least)?;
        Some(self.lift(items[place], first + place))
    }
}
