//! The jobs whose second input says where items go, or how often, or what they weigh.

use super::{Operands, Shape};
use crate::scalar::{Number, Scalar, with_type};
use offload::Slice;
use prim::{Call, Element, Index, Result, Totals};
use std::ops::Range;

/// A [`Scalar`] is the type of the second input: any for weights, and otherwise `U32` or `I64`.
#[derive(Clone, Debug)]
pub enum Form {
    /// A histogram of weights.
    Weigh(usize, Range<Number>, Scalar),
    /// It also reads its output.
    Scatter(Fold, Places, Scalar),
    /// The outputs are the copies and their count.
    Repeat(Counts, Scalar),
    /// The outputs are the sources, the ranks and their count. The first input is not read.
    Expand(Counts, Scalar),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Sum,
    Min,
    Max,
    First,
}

/// A scatter's output, and whether a few of its places get most items.
#[derive(Clone, Copy, Debug)]
pub struct Places {
    pub len: usize,
    pub is_skewed: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Counts {
    /// Uniform, from 0 to this.
    UpTo(usize),
    /// One item in `n` has at least `n` copies, and none more than there are items.
    PowerLaw,
}

impl Counts {
    /// Room for the copies of `len` items. A power law's mean is under the logarithm of that.
    fn room(self, len: usize) -> usize {
        len * if let Self::UpTo(most) = self { most } else { 32 }
    }
}

impl Form {
    pub fn second_type(&self) -> Scalar {
        let (Self::Weigh(.., second)
        | Self::Scatter(.., second)
        | Self::Repeat(_, second)
        | Self::Expand(_, second)) = self;
        *second
    }

    /// The type of the first output.
    pub(super) fn output_type(&self, scalar: Scalar) -> Scalar {
        match self {
            Self::Weigh(.., weight) => weight.wide(),
            Self::Expand(_, index) => *index,
            _ => scalar,
        }
    }

    pub(super) fn inputs(&self, scalar: Scalar, len: usize) -> Vec<Shape> {
        [scalar, self.second_type()].map(|scalar| Shape { item_bytes: scalar.bytes(), len }).into()
    }

    pub(super) fn outputs(&self, scalar: Scalar, len: usize) -> Vec<Shape> {
        let column = |len| Shape { item_bytes: self.output_type(scalar).bytes(), len };
        let count = Shape { item_bytes: size_of::<u64>(), len: 1 };
        match *self {
            Self::Weigh(places, ..) | Self::Scatter(_, Places { len: places, .. }, _) => {
                vec![column(places)]
            }
            Self::Repeat(counts, _) => vec![column(counts.room(len)), count],
            Self::Expand(counts, _) => {
                vec![column(counts.room(len)), column(counts.room(len)), count]
            }
        }
    }

    /// `items` is the first input, and `data` has the other.
    pub(super) fn run<'a, T: Element<Level: From<Number>>>(
        &self,
        call: Call<'a>,
        items: Slice<'a, T>,
        mut data: Operands<'a>,
    ) -> Result<()> {
        let second = data.inputs[0];
        match self {
            Self::Weigh(_, Range { start, end }, weight) => {
                let sums = weighted(*weight, second, data)?;
                prim::histogram_even(call, items, sums, (*start).into()..(*end).into())
            }
            _ if self.second_type() == Scalar::U32 => {
                self.run_with::<T, u32>(call, items, second.cast()?, &mut data)
            }
            _ => self.run_with::<T, i64>(call, items, second.cast()?, &mut data),
        }
    }

    fn run_with<'a, T: Element, I: Index>(
        &self,
        call: Call<'a>,
        items: Slice<'a, T>,
        numbers: Slice<'a, I>,
        data: &mut Operands<'a>,
    ) -> Result<()> {
        match self {
            Self::Scatter(fold, ..) => {
                let target = data.output()?;
                match fold {
                    Fold::Sum => prim::scatter_with(call, items, numbers, target, prim::Sum),
                    Fold::Min => prim::scatter_with(call, items, numbers, target, prim::Min),
                    Fold::Max => prim::scatter_with(call, items, numbers, target, prim::Max),
                    Fold::First => prim::scatter_with(call, items, numbers, target, prim::First),
                }
            }
            Self::Repeat(..) => prim::repeat(call, items, numbers, data.output()?, data.output()?),
            _ => prim::expand(call, numbers, data.output::<I>()?, data.output()?, data.output()?),
        }
    }
}

fn weighted<'a>(
    scalar: Scalar,
    weights: Slice<'a, u8>,
    mut data: Operands<'a>,
) -> Result<Totals<'a>> {
    Ok(with_type!(scalar, W => Totals::weighted(weights.cast::<W>()?, data.output()?)))
}
