//! The jobs that give positions within each segment, as values.

use super::{Operands, Order, Shape};
use crate::scalar::Scalar;
use offload::Slice;
use prim::{Call, Element, Index, Result, Segments};

#[derive(Clone, Debug)]
pub struct Ranking {
    pub wanted: Wanted,
    pub order: Order,
    /// `U32` or `U64`.
    pub index: Scalar,
}

/// The last output of each is positions.
#[derive(Clone, Copy, Debug)]
pub enum Wanted {
    /// The positions of all keys, in order.
    Positions,
    /// The same, after the keys.
    Sorted,
    /// The first so many keys, and their positions.
    Top(usize),
    Nth(usize),
    /// Top-p of floats, which has no order: the counts, the cutoffs and their positions.
    Nucleus(f64),
}

impl Ranking {
    /// The outputs for `len` items in so many `segments`.
    pub(super) fn outputs(&self, scalar: Scalar, len: usize, segments: usize) -> Vec<Shape> {
        let (types, len) = match self.wanted {
            Wanted::Positions => (vec![self.index], len),
            Wanted::Sorted => (vec![scalar, self.index], len),
            Wanted::Top(k) => (vec![scalar, self.index], k * segments),
            Wanted::Nth(_) => (vec![scalar, self.index], segments),
            Wanted::Nucleus(_) => (vec![self.index, scalar, self.index], segments),
        };
        types.into_iter().map(|scalar| Shape { item_bytes: scalar.bytes(), len }).collect()
    }

    pub(super) fn run<'a, T: Element, I: Index>(
        &self,
        call: Call<'a>,
        keys: Slice<'a, T>,
        segments: Segments<'a>,
        mut data: Operands<'a>,
    ) -> Result<()> {
        let order = (&self.order).into();
        let indices = data.outputs.remove(data.outputs.len() - 1).cast::<I>()?;
        match self.wanted {
            Wanted::Positions | Wanted::Sorted => {
                let sorted = (!data.outputs.is_empty()).then(|| data.output()).transpose()?;
                prim::segmented_argsort(call, keys, segments, sorted, indices, order)
            }
            Wanted::Top(k) => {
                prim::segmented_top_k(call, keys, segments, k, data.output()?, indices, order)
            }
            Wanted::Nth(nth) => {
                prim::segmented_nth(call, keys, segments, nth, data.output()?, indices, order)
            }
            Wanted::Nucleus(p) => {
                let (counts, cutoffs) = (data.output()?, data.output()?);
                prim::segmented_top_p(call, keys, segments, p, counts, cutoffs, indices)
            }
        }
    }
}
