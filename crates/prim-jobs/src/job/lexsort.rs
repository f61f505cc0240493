//! A sort by two columns of one type as a value.

use super::{Operands, Order, Shape};
use crate::scalar::Scalar;
use offload::Slice;
use prim::{Call, Element, KeyColumn, Nulls, Result};

/// The inputs are the columns, and then a validity bitmap for each. The outputs are the sorted
/// columns, and the positions as `U32`.
#[derive(Clone, Debug)]
pub struct Lexsort(pub [(Order, Option<Nulls>); 2]);

impl Lexsort {
    pub(super) fn inputs(&self, scalar: Scalar, len: usize) -> Vec<Shape> {
        let keys = Shape { item_bytes: scalar.bytes(), len };
        let bitmap = |(_, nulls): &(Order, Option<Nulls>)| Shape {
            item_bytes: 1,
            len: nulls.map_or(0, |_| len.div_ceil(8)),
        };
        [[keys; 2], self.0.each_ref().map(bitmap)].concat()
    }

    pub(super) fn outputs(scalar: Scalar, len: usize) -> Vec<Shape> {
        [scalar, scalar, Scalar::U32].map(|it| Shape { item_bytes: it.bytes(), len }).into()
    }

    /// `first` is the first input, and `data` has the others.
    pub(super) fn run<'a, T: Element>(
        &self,
        call: Call<'a>,
        first: Slice<'a, T>,
        mut data: Operands<'a>,
    ) -> Result<()> {
        let (keys, mut columns) = ([first, data.inputs.remove(0).cast()?], Vec::new());
        for (keys, (order, nulls)) in keys.into_iter().zip(&self.0) {
            let column = KeyColumn::sorted_into(keys, data.output::<T>()?, order.into());
            let validity = data.inputs.remove(0);
            columns.push(match nulls {
                Some(place) => column.with_nulls(validity, *place),
                None => column,
            });
        }
        prim::lexsort(call, columns, data.output::<u32>()?)
    }
}
