//! Transforms, gathers and scatters as values.

use super::selection::Test;
use super::{Operands, Shape, typed};
use crate::scalar::{Number, Scalar, with_type};
use prim::{Arithmetic, Call, Element, Neighbour, Result};

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Zip(Arithmetic),
    /// With one item on the right.
    ZipWithOne(Arithmetic),
    Difference(Neighbour),
    Cast(Scalar),
    Compare(Test),
    Fill(Number),
    /// From the first number, in steps of the second, as unsigned integers of the items' width.
    Iota(Number, Number),
    /// With indices of type `U32` or `U64`.
    Gather(Scalar),
    Scatter(Scalar),
}

use Form::*;

impl Form {
    pub(super) fn inputs(self, scalar: Scalar, len: usize) -> Vec<Shape> {
        let column = |scalar: Scalar, len| Shape { item_bytes: scalar.bytes(), len };
        let second = match self {
            Zip(_) => Some(column(scalar, len)),
            ZipWithOne(_) => Some(column(scalar, 1)),
            Gather(index) | Scatter(index) => Some(column(index, len)),
            _ => None,
        };
        [column(scalar, len)].into_iter().chain(second).collect()
    }

    /// Whether it makes new numbers, and so may give any NaN for another.
    pub fn computes(self) -> bool {
        matches!(self, Zip(_) | ZipWithOne(_) | Difference(_) | Cast(_))
    }

    pub fn reads_input(self) -> bool {
        !matches!(self, Fill(_) | Iota(..))
    }

    #[inline]
    pub fn output_type(self, scalar: Scalar) -> Scalar {
        match self {
            Cast(to) => to,
            Compare(_) => Scalar::U8,
            _ => scalar,
        }
    }

    pub(super) fn run<'a, T: Element>(
        self,
        call: Call<'a>,
        scalar: Scalar,
        mut data: Operands<'a>,
    ) -> Result<()> {
        let Some(input) = data.input::<T>()? else {
            let Difference(neighbour) = self else { unreachable!("{self:?} cannot work in place") };
            return prim::adjacent_difference_in_place(
                call,
                data.output::<T>()?,
                neighbour,
                Arithmetic::Subtract,
            );
        };
        macro_rules! iota {
            ($type:ty, $start:expr, $step:expr) => {{
                let [start, step] = [$start, $step].map(|number| i128::from(number) as $type);
                prim::iota(call, data.output()?, start, step)
            }};
        }
        match self {
            Zip(operation) | ZipWithOne(operation) => {
                let right = data.inputs[0].cast::<T>()?;
                prim::zip(call, input, right, data.output()?, operation)
            }
            Difference(neighbour) => prim::adjacent_difference(
                call,
                input,
                data.output()?,
                neighbour,
                Arithmetic::Subtract,
            ),
            Cast(to) => with_type!(to, U => prim::cast(call, input, data.output::<U>()?)),
            Compare(test) => prim::compare(call, input, data.output()?, test.of(scalar)),
            Fill(value) => prim::fill(call, data.output()?, typed::<T>(scalar.encode(value))),
            Iota(start, step) => match size_of::<T>() {
                1 => iota!(u8, start, step),
                2 => iota!(u16, start, step),
                4 => iota!(u32, start, step),
                _ => iota!(u64, start, step),
            },
            Gather(Scalar::U32) => {
                prim::gather(call, input, data.inputs[0].cast::<u32>()?, data.output()?)
            }
            Gather(_) => prim::gather(call, input, data.inputs[0].cast::<u64>()?, data.output()?),
            Scatter(Scalar::U32) => {
                prim::scatter(call, input, data.inputs[0].cast::<u32>()?, data.output()?)
            }
            Scatter(_) => prim::scatter(call, input, data.inputs[0].cast::<u64>()?, data.output()?),
        }
    }
}
