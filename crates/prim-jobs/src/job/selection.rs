//! Selections, partitions and searches for runs as values.

use super::{Operands, Shape, typed};
use crate::scalar::{Number, Scalar};
use offload::{Slice, SliceMut};
use prim::{Call, Compare, Element, Equal, Result};

/// What travels with the keys of a by-key form: large, and aligned to no word.
type Value = [u16; 3];

/// A comparison with a number.
#[derive(Clone, Copy, Debug)]
pub struct Test(pub Compare<()>, pub Number);

/// The last output of each is its count, or counts. A [`Scalar`] is the type of its indices.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Select(Test),
    SelectByKey(Test),
    Positions(Test, Scalar),
    Partition(Test),
    PartitionByKey(Test),
    ThreeWay(Test, Test),
    Unique,
    UniqueByKey,
    RunLengths(Scalar),
    NonTrivialRuns(Scalar),
}

use Form::*;

impl Test {
    pub(super) fn of<T: Element>(self, scalar: Scalar) -> Compare<T> {
        let value = typed(scalar.encode(self.1));
        match self.0 {
            Compare::Less(()) => Compare::Less(value),
            Compare::LessOrEqual(()) => Compare::LessOrEqual(value),
            Compare::Equal(()) => Compare::Equal(value),
            Compare::GreaterOrEqual(()) => Compare::GreaterOrEqual(value),
            Compare::Greater(()) => Compare::Greater(value),
            _ => Compare::NotEqual(value),
        }
    }

    /// What it should say of an item, worked out without the library.
    #[inline]
    pub fn passes(self, scalar: Scalar, item: u64) -> bool {
        let (item, value) = (scalar.decode(item), scalar.decode(scalar.encode(self.1)));
        let order = (!item.is_nan() && !value.is_nan()).then(|| item.rank().cmp(&value.rank()));
        match self.0 {
            Compare::Less(()) => order.is_some_and(|order| order.is_lt()),
            Compare::LessOrEqual(()) => order.is_some_and(|order| order.is_le()),
            Compare::Equal(()) => order.is_some_and(|order| order.is_eq()),
            Compare::GreaterOrEqual(()) => order.is_some_and(|order| order.is_ge()),
            Compare::Greater(()) => order.is_some_and(|order| order.is_gt()),
            _ => order.is_none_or(|order| order.is_ne()),
        }
    }
}

impl Form {
    pub fn is_partition(self) -> bool {
        matches!(self, Partition(_) | PartitionByKey(_) | ThreeWay(..))
    }

    pub fn finds_runs(self) -> bool {
        matches!(self, Unique | UniqueByKey | RunLengths(_) | NonTrivialRuns(_))
    }

    pub(super) fn inputs(self, scalar: Scalar, len: usize) -> Vec<Shape> {
        let has_values = matches!(self, SelectByKey(_) | PartitionByKey(_) | UniqueByKey);
        let widths = [scalar.bytes()].into_iter().chain(has_values.then_some(size_of::<Value>()));
        widths.map(|item_bytes| Shape { item_bytes, len }).collect()
    }

    pub(super) fn outputs(self, scalar: Scalar, len: usize) -> Vec<Shape> {
        let (key, value) = (scalar.bytes(), size_of::<Value>());
        let widths = match self {
            Select(_) | Unique => vec![key],
            SelectByKey(_) => vec![value],
            Positions(_, index) => vec![index.bytes()],
            Partition(_) => vec![key; 2],
            PartitionByKey(_) => vec![value; 2],
            ThreeWay(..) => vec![key; 3],
            UniqueByKey => vec![key, value],
            RunLengths(index) => vec![key, index.bytes()],
            NonTrivialRuns(index) => vec![index.bytes(); 2],
        };
        let counts = Shape { item_bytes: 8, len: if matches!(self, ThreeWay(..)) { 2 } else { 1 } };
        widths.into_iter().map(|item_bytes| Shape { item_bytes, len }).chain([counts]).collect()
    }

    pub(super) fn run<'a, T: Element>(
        self,
        call: Call<'a>,
        scalar: Scalar,
        mut data: Operands<'a>,
    ) -> Result<()> {
        let count: SliceMut<'_, u64> = data.outputs.remove(data.outputs.len() - 1).cast()?;
        let (keys, values) = match (data.input::<T>()?, self) {
            (Some(keys), _) => (keys, data.input::<Value>()?.unwrap_or(Slice::from(&[][..]))),
            (None, Select(test)) => {
                return prim::select_if_in_place(call, data.output::<T>()?, count, test.of(scalar));
            }
            (None, _) => unreachable!("{self:?} cannot work in place"),
        };
        match self {
            Select(test) => prim::select_if(call, keys, data.output()?, count, test.of(scalar)),
            SelectByKey(test) => {
                prim::select_by_key(call, keys, values, data.output()?, count, test.of(scalar))
            }
            Positions(test, Scalar::U32) => {
                prim::positions_if(call, keys, data.output::<u32>()?, count, test.of(scalar))
            }
            Positions(test, _) => {
                prim::positions_if(call, keys, data.output::<u64>()?, count, test.of(scalar))
            }
            Partition(test) => prim::partition_if(
                call,
                keys,
                data.output()?,
                data.output()?,
                count,
                test.of(scalar),
            ),
            PartitionByKey(test) => prim::partition_by_key(
                call,
                keys,
                values,
                data.output()?,
                data.output()?,
                count,
                test.of(scalar),
            ),
            ThreeWay(first, second) => {
                let parts = [data.output()?, data.output()?, data.output()?];
                prim::partition_three_way(
                    call,
                    keys,
                    parts,
                    count,
                    [first.of(scalar), second.of(scalar)],
                )
            }
            Unique => prim::unique(call, keys, data.output()?, count, Equal),
            UniqueByKey => prim::unique_by_key(
                call,
                keys,
                values,
                data.output()?,
                data.output()?,
                count,
                Equal,
            ),
            RunLengths(Scalar::U32) => {
                prim::run_lengths(call, keys, data.output()?, data.output::<u32>()?, count, Equal)
            }
            RunLengths(_) => {
                prim::run_lengths(call, keys, data.output()?, data.output::<u64>()?, count, Equal)
            }
            NonTrivialRuns(Scalar::U32) => prim::non_trivial_runs(
                call,
                keys,
                data.output::<u32>()?,
                data.output()?,
                count,
                Equal,
            ),
            NonTrivialRuns(_) => prim::non_trivial_runs(
                call,
                keys,
                data.output::<u64>()?,
                data.output()?,
                count,
                Equal,
            ),
        }
    }
}
