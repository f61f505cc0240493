//! Merges, rankings and searches as values.

use super::{Operands, Order, Payload, Shape, typed};
use crate::scalar::{Number, Scalar};
use Form::*;
use offload::{Slice, SliceMut};
use prim::{Call, Compare, Element, Equal, Result};

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Merge(Right, Option<Payload>),
    MergeSort(Option<Payload>),
    /// Among this many sorted items, with positions of type `U32` or `U64`.
    LowerBound(usize, Scalar),
    UpperBound(usize, Scalar),
    BinarySearch(usize),
    /// The needles are so many `rows`, each with a table of `len` items. Positions are `U32`.
    RowBounds {
        rows: usize,
        len: usize,
    },
    /// The outputs are the items and their count.
    Set(SetOperation, Right),
    /// With indices of type `U32` or `U64`, or none.
    TopK(Portion, Option<Scalar>),
    PartialSort(Portion),
    NthElement(Portion),
    /// The first item that equals [`SOUGHT`], or if true, is greater.
    FindIf(bool),
    AdjacentFind,
    /// With this many wanted items.
    FindFirstOf(usize),
    Search(usize),
    FindEnd(usize),
    /// This many times [`SOUGHT`].
    SearchN(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperation {
    Union,
    Intersection,
    Difference,
    SymmetricDifference,
}

pub const SOUGHT: Number = Number::Integer(1);

/// The length of a merge's right input.
#[derive(Clone, Copy, Debug)]
pub enum Right {
    Items(usize),
    PercentOfLeft(usize),
}

impl Right {
    pub fn len(self, left: usize) -> usize {
        match self {
            Self::Items(len) => len,
            Self::PercentOfLeft(percent) => left * percent / 100,
        }
    }
}

/// Some of the keys, however many there are.
#[derive(Clone, Copy, Debug)]
pub enum Portion {
    UpTo(usize),
    Percent(usize),
}

impl Portion {
    pub fn of(self, len: usize) -> usize {
        match self {
            Self::UpTo(count) => count.min(len),
            Self::Percent(percent) => len * percent / 100,
        }
    }

    pub fn position(self, len: usize) -> usize {
        self.of(len.saturating_sub(1))
    }
}

/// Values move in units of 1, 4 or 8 bytes, one or several each. Only these types are compiled.
macro_rules! with_values {
    ($payload:expr, $V:ident => $body:expr) => {
        with_values!($payload, $V, $body, ThreeU8 [u8; 3], U32 u32, U64 u64)
    };
    ($payload:expr, $V:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $payload {
            $(Payload::$variant => {
                type $V = $type;
                $body
            })*
            other => unreachable!("no merge has values of type {other:?}"),
        }
    };
}

impl Form {
    /// The first is the one whose length a call can hold on the device.
    pub(super) fn inputs(self, scalar: Scalar, len: usize) -> Vec<Shape> {
        match self {
            Merge(right, payload) => {
                [columns(scalar, payload, len), columns(scalar, payload, right.len(len))].concat()
            }
            Set(_, right) => vec![column(scalar, len), column(scalar, right.len(len))],
            RowBounds { rows, len: each } => vec![column(scalar, len), column(scalar, rows * each)],
            MergeSort(payload) => columns(scalar, payload, len),
            LowerBound(other, _)
            | UpperBound(other, _)
            | BinarySearch(other)
            | FindFirstOf(other)
            | Search(other)
            | FindEnd(other) => vec![column(scalar, len), column(scalar, other)],
            _ => vec![column(scalar, len)],
        }
    }

    pub(super) fn outputs(self, scalar: Scalar, len: usize) -> Vec<Shape> {
        match self {
            Merge(right, payload) => columns(scalar, payload, len + right.len(len)),
            MergeSort(_) | PartialSort(_) | NthElement(_) => self.inputs(scalar, len),
            LowerBound(_, index) | UpperBound(_, index) => vec![column(index, len)],
            RowBounds { .. } => vec![column(Scalar::U32, len)],
            Set(_, right) => vec![column(scalar, len + right.len(len)), column(Scalar::U64, 1)],
            BinarySearch(_) => vec![column(Scalar::U8, len)],
            TopK(portion, index) => [scalar]
                .into_iter()
                .chain(index)
                .map(|scalar| column(scalar, portion.of(len)))
                .collect(),
            _ => vec![column(Scalar::U64, 1)],
        }
    }

    pub(super) fn run_in_place<'a, T: Element>(
        self,
        call: Call<'a>,
        order: &Order,
        keys: SliceMut<'a, T>,
        mut data: Operands<'a>,
    ) -> Result<()> {
        let (order, len) = (prim::Order::from(order), keys.len());
        match self {
            MergeSort(None) => prim::merge_sort(call, keys, order),
            MergeSort(Some(payload)) => with_values!(payload, V => {
                prim::merge_sort_pairs(call, keys, data.output::<V>()?, order)
            }),
            PartialSort(portion) => prim::partial_sort(call, keys, portion.of(len), order),
            NthElement(portion) => prim::nth_element(call, keys, portion.position(len), order),
            _ => unreachable!("{self:?} cannot work in place"),
        }
    }

    /// `items` is the first input, and `data` has the others.
    pub(super) fn run<'a, T: Element>(
        self,
        call: Call<'a>,
        scalar: Scalar,
        order: &Order,
        items: Slice<'a, T>,
        mut data: Operands<'a>,
    ) -> Result<()> {
        let (order, sought) = (prim::Order::from(order), typed::<T>(scalar.encode(SOUGHT)));
        macro_rules! next {
            () => {
                next!(T)
            };
            ($type:ty) => {
                data.inputs.remove(0).cast::<$type>()?
            };
        }
        macro_rules! with_index {
            ($index:expr, $I:ident => $body:expr) => {
                if $index == Scalar::U32 {
                    type $I = u32;
                    $body
                } else {
                    type $I = u64;
                    $body
                }
            };
        }
        match self {
            Merge(_, None) => prim::merge(call, items, next!(), data.output()?, order),
            Merge(_, Some(payload)) => with_values!(payload, V => {
                let (left, right) = ((items, next!(V)), (next!(), next!(V)));
                prim::merge_pairs(call, left, right, (data.output()?, data.output()?), order)
            }),
            MergeSort(None) => prim::merge_sort_into(call, items, data.output()?, order),
            MergeSort(Some(payload)) => with_values!(payload, V => {
                prim::merge_sort_pairs_into(call, items, next!(V), data.output()?, data.output()?, order)
            }),
            LowerBound(_, index) => with_index!(index, I => {
                prim::lower_bound(call, next!(), items, data.output::<I>()?, order)
            }),
            UpperBound(_, index) => with_index!(index, I => {
                prim::upper_bound(call, next!(), items, data.output::<I>()?, order)
            }),
            BinarySearch(_) => prim::binary_search(call, next!(), items, data.output()?, order),
            RowBounds { rows, .. } => {
                let tables = prim::Tables::rows(next!(), rows);
                prim::lower_bound(call, tables, items, data.output::<u32>()?, order)
            }
            Set(operation, _) => {
                let function = match operation {
                    SetOperation::Union => prim::set_union,
                    SetOperation::Intersection => prim::set_intersection,
                    SetOperation::Difference => prim::set_difference,
                    SetOperation::SymmetricDifference => prim::set_symmetric_difference,
                };
                function(call, items, next!(), data.output()?, data.output()?, order)
            }
            TopK(_, None) => prim::partial_sort_into(call, items, data.output()?, order),
            TopK(_, Some(index)) => with_index!(index, I => {
                prim::top_k(call, items, data.output()?, data.output::<I>()?, order)
            }),
            PartialSort(_) | NthElement(_) => unreachable!("{self:?} works only in place"),
            FindIf(false) => prim::find_if(call, items, data.output()?, Compare::Equal(sought)),
            FindIf(true) => prim::find_if(call, items, data.output()?, Compare::Greater(sought)),
            AdjacentFind => prim::adjacent_find(call, items, data.output()?, Equal),
            FindFirstOf(_) => prim::find_first_of(call, items, next!(), data.output()?, Equal),
            Search(_) => prim::search(call, items, next!(), data.output()?, Equal),
            FindEnd(_) => prim::find_end(call, items, next!(), data.output()?, Equal),
            SearchN(count) => prim::search_n(call, items, count, sought, data.output()?, Equal),
        }
    }
}

fn column(scalar: Scalar, len: usize) -> Shape {
    Shape { item_bytes: scalar.bytes(), len }
}

fn columns(scalar: Scalar, payload: Option<Payload>, len: usize) -> Vec<Shape> {
    let values = payload.map(|payload| Shape { item_bytes: payload.bytes(), len });
    [column(scalar, len)].into_iter().chain(values).collect()
}
