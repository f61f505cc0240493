//! A call of the library as a value. Only here do bytes regain their types.

pub mod elementwise;
pub mod grouping;
pub mod lexsort;
pub mod ordering;
pub mod ranking;
pub mod selection;

use crate::image::Image;
use crate::scalar::{Number, Scalar, store, with_type};
use bytemuck::Pod;
use offload::{Buffer, Slice, SliceMut};
use prim::{Call, Element, Result, ScanOperator};
use segmented::Cuts;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Sum,
    WideSum,
    Min,
    Max,
}

#[derive(Clone, Debug, Default)]
pub struct Order {
    pub descending: bool,
    pub bits: Option<Range<u32>>,
}

/// The type of the values that move with a sort's keys.
#[derive(Clone, Copy, Debug)]
pub enum Payload {
    U8,
    U16,
    ThreeU8,
    U32,
    U64,
    ThreeU32,
}

#[derive(Clone, Debug)]
pub enum Job {
    Reduce(Operator),
    ArgMin,
    ArgMax,
    /// Exclusive if there is an initial value.
    Scan(Operator, Option<Number>),
    Histogram {
        bins: usize,
        range: Range<Number>,
    },
    Image(Image),
    Sort(Order),
    SortPairs(Order, Payload),
    /// The indices are `U32` or `U64`.
    Argsort(Order, Scalar),
    Ordering(ordering::Form, Order),
    Selection(selection::Form),
    Elementwise(elementwise::Form),
    Lexsort(lexsort::Lexsort),
    Grouping(grouping::Form),
    Segmented(segmented::Segmented),
}

/// The size of an input or an output.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub item_bytes: usize,
    pub len: usize,
}

/// The memory of a job's [`inputs`](Job::inputs) and [`outputs`](Job::outputs). With no inputs, it
/// works in place.
pub struct Operands<'a> {
    pub inputs: Vec<Slice<'a, u8>>,
    pub outputs: Vec<SliceMut<'a, u8>>,
}

macro_rules! with_operator {
    ($operator:expr, $name:ident => $body:expr) => {
        with_operator!($operator, $name, $body, Sum, WideSum, Min, Max)
    };
    ($operator:expr, $name:ident, $body:expr, $($variant:ident),*) => {
        match $operator {
            $(Operator::$variant => {
                let $name = prim::$variant;
                $body
            })*
        }
    };
}

macro_rules! with_payload {
    ($payload:expr, $V:ident => $body:expr) => {
        with_payload!($payload, $V, $body, U8 u8, U16 u16, ThreeU8 [u8; 3], U32 u32, U64 u64,
            ThreeU32 [u32; 3])
    };
    ($payload:expr, $V:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $payload {
            $(Payload::$variant => {
                type $V = $type;
                $body
            })*
        }
    };
}

// After the macros, which it uses.
pub mod segmented;

impl Job {
    /// A histogram in which each sample is its own bin's number.
    pub const fn unit_bins(bins: usize) -> Self {
        Self::Histogram { bins, range: Number::Integer(0)..Number::Integer(bins as i128) }
    }

    /// The job without its segments, if it has any.
    pub fn plain(&self) -> Self {
        if let Self::Segmented(job) = self { job.plain() } else { self.clone() }
    }

    #[inline]
    pub fn inputs(&self, scalar: Scalar, len: usize) -> Vec<Shape> {
        let items = Shape { item_bytes: scalar.bytes(), len };
        match self {
            Self::Image(image) => {
                vec![items, Shape { item_bytes: 8, len: image.edges(scalar).len() / 8 }]
            }
            Self::SortPairs(_, payload) => vec![items, Shape { item_bytes: payload.bytes(), len }],
            Self::Ordering(form, _) => form.inputs(scalar, len),
            Self::Selection(form) => form.inputs(scalar, len),
            Self::Elementwise(form) => form.inputs(scalar, len),
            Self::Lexsort(columns) => columns.inputs(scalar, len),
            Self::Grouping(form) => form.inputs(scalar, len),
            Self::Segmented(job) => job.inputs(scalar, len),
            _ => vec![items],
        }
    }

    #[inline]
    pub fn outputs(&self, scalar: Scalar, len: usize) -> Vec<Shape> {
        let len = match self {
            Self::SortPairs(..) => return self.inputs(scalar, len),
            Self::Ordering(form, _) => return form.outputs(scalar, len),
            Self::Lexsort(_) => return lexsort::Lexsort::outputs(scalar, len),
            Self::Grouping(form) => return form.outputs(scalar, len),
            Self::Segmented(job) => return job.outputs(scalar, len),
            Self::Reduce(_) | Self::ArgMin | Self::ArgMax => 1,
            Self::Histogram { bins, .. } => *bins,
            Self::Selection(form) => return form.outputs(scalar, len),
            Self::Elementwise(_) => len,
            Self::Image(image) => image.bins(),
            Self::Scan(..) | Self::Sort(_) | Self::Argsort(..) => len,
        };
        vec![Shape { item_bytes: self.output_type(scalar).bytes(), len }]
    }

    /// What the job's length must be a multiple of.
    pub fn row_len(&self) -> usize {
        match self.cuts() {
            _ if let Self::Ordering(ordering::Form::RowBounds { rows, .. }, _) = self => *rows,
            Some(Cuts::Rows(len)) => len,
            Some(Cuts::Axis { len, stride }) => len * stride,
            _ => 1,
        }
    }

    pub fn cuts(&self) -> Option<Cuts> {
        if let Self::Segmented(job) = self { Some(job.cuts) } else { None }
    }

    /// Whether its length can be held on the device.
    pub fn takes_held_len(&self) -> bool {
        !matches!(self.cuts(), Some(Cuts::Axis { .. }))
    }

    /// The greatest length that the job can have, up to `len`.
    pub fn whole_rows(&self, len: usize) -> usize {
        len - len % self.row_len()
    }

    /// The type of the first output.
    pub fn output_type(&self, scalar: Scalar) -> Scalar {
        match self {
            Self::Reduce(Operator::WideSum) | Self::Scan(Operator::WideSum, _) => scalar.wide(),
            Self::ArgMin | Self::ArgMax | Self::Histogram { .. } => Scalar::U64,
            Self::Image(_) => Scalar::U64,
            Self::Argsort(_, index) => *index,
            Self::Elementwise(form) => form.output_type(scalar),
            Self::Grouping(form) => form.output_type(scalar),
            Self::Segmented(job) => job.plain().output_type(scalar),
            _ => scalar,
        }
    }

    pub fn can_work_in_place(&self) -> bool {
        match self {
            Self::Scan(operator, _) => *operator != Operator::WideSum,
            Self::Ordering(form, _) => matches!(form, ordering::Form::MergeSort(_)),
            Self::Selection(selection::Form::Select(_)) => true,
            Self::Elementwise(elementwise::Form::Difference(_)) => true,
            Self::Segmented(job) => matches!(job.form, segmented::Form::Sort(..)),
            _ => matches!(self, Self::Sort(_) | Self::SortPairs(..)),
        }
    }

    pub fn must_work_in_place(&self) -> bool {
        use ordering::Form::{NthElement, PartialSort};
        matches!(self, Self::Ordering(PartialSort(_) | NthElement(_), _))
    }

    /// Enqueues the job, on items of type `scalar`.
    pub fn run<'a>(&self, call: Call<'a>, scalar: Scalar, data: Operands<'a>) -> Result<()> {
        with_type!(scalar, T => self.run_as::<T>(call, scalar, data))
    }

    fn run_as<'a, T>(&self, call: Call<'a>, scalar: Scalar, mut data: Operands<'a>) -> Result<()>
    where
        T: Element<Level: From<Number>>,
    {
        match self {
            Self::Selection(form) => return form.run::<T>(call, scalar, data),
            Self::Elementwise(form) => return form.run::<T>(call, scalar, data),
            Self::Segmented(job) => return job.run::<T>(call, scalar, data),
            _ => {}
        }
        let Some(input) = data.input::<T>()? else {
            return self.run_in_place::<T>(call, scalar, data);
        };
        match self {
            Self::Reduce(operator) => with_operator!(operator, operator => {
                prim::reduce_into(call, input, data.output()?, operator)
            }),
            Self::ArgMin => prim::reduce_into(call, input, data.output()?, prim::ArgMin),
            Self::ArgMax => prim::reduce_into(call, input, data.output()?, prim::ArgMax),
            Self::Scan(operator, initial) => {
                let initial = initial.map(|initial| self.output_type(scalar).encode(initial));
                with_operator!(operator, operator => match initial.map(typed) {
                    Some(initial) => {
                        prim::exclusive_scan(call, input, data.output()?, initial, operator)
                    }
                    None => prim::inclusive_scan(call, input, data.output()?, operator),
                })
            }
            Self::Histogram { range: Range { start, end }, .. } => {
                prim::histogram_even(call, input, data.output()?, (*start).into()..(*end).into())
            }
            Self::Image(image) => {
                image.run(call, input, data.inputs.remove(0).cast()?, data.output()?)
            }
            Self::Ordering(form, order) => form.run(call, scalar, order, input, data),
            Self::Lexsort(columns) => columns.run(call, input, data),
            Self::Grouping(form) => form.run(call, input, data),
            Self::Selection(_) | Self::Elementwise(_) | Self::Segmented(_) => {
                unreachable!("it has run above")
            }
            Self::Sort(order) => prim::sort_into(call, input, data.output()?, order.into()),
            Self::SortPairs(order, payload) => with_payload!(payload, V => {
                let values = data.inputs.remove(0).cast::<V>()?;
                let (keys_out, values_out) = (data.output()?, data.output()?);
                prim::sort_pairs_into(call, input, values, keys_out, values_out, order.into())
            }),
            Self::Argsort(order, Scalar::U32) => {
                prim::argsort(call, input, data.output::<u32>()?, order.into())
            }
            Self::Argsort(order, _) => {
                prim::argsort(call, input, data.output::<u64>()?, order.into())
            }
        }
    }

    fn run_in_place<'a, T: Element>(
        &self,
        call: Call<'a>,
        scalar: Scalar,
        mut data: Operands<'a>,
    ) -> Result<()> {
        let items = data.output::<T>()?;
        let seed = |initial: &Option<Number>| initial.map(|initial| typed(scalar.encode(initial)));
        match self {
            Self::Scan(Operator::Sum, initial) => scan(call, items, seed(initial), prim::Sum),
            Self::Scan(Operator::Min, initial) => scan(call, items, seed(initial), prim::Min),
            Self::Scan(Operator::Max, initial) => scan(call, items, seed(initial), prim::Max),
            Self::Ordering(form, order) => form.run_in_place(call, order, items, data),
            Self::Sort(order) => prim::sort_with(call, items, order.into()),
            Self::SortPairs(order, payload) => with_payload!(payload, V => {
                prim::sort_pairs(call, items, data.output::<V>()?, order.into())
            }),
            _ => unreachable!("{self:?} cannot work in place"),
        }
    }
}

fn scan<'a, T: Element>(
    call: Call<'a>,
    items: SliceMut<'a, T>,
    initial: Option<T>,
    operator: impl ScanOperator<T, Output = T, Initial = T>,
) -> Result<()> {
    match initial {
        Some(initial) => prim::exclusive_scan_in_place(call, items, initial, operator),
        None => prim::inclusive_scan_in_place(call, items, operator),
    }
}

fn typed<T: Pod>(item: u64) -> T {
    let mut value = T::zeroed();
    store(item, bytemuck::bytes_of_mut(&mut value));
    value
}

impl<'a> Operands<'a> {
    pub fn new(inputs: &'a [Buffer<u8>], outputs: &'a mut [Buffer<u8>]) -> Self {
        let inputs = inputs.iter().map(Buffer::as_slice).collect();
        Self { inputs, outputs: outputs.iter_mut().map(Buffer::as_slice_mut).collect() }
    }

    fn input<T: Pod>(&mut self) -> Result<Option<Slice<'a, T>>> {
        Ok((!self.inputs.is_empty()).then(|| self.inputs.remove(0).cast()).transpose()?)
    }

    fn output<T: Pod>(&mut self) -> Result<SliceMut<'a, T>> {
        Ok(self.outputs.remove(0).cast()?)
    }
}

impl Payload {
    pub fn bytes(self) -> usize {
        with_payload!(self, V => size_of::<V>())
    }
}

impl Shape {
    #[inline]
    pub fn bytes(self) -> usize {
        self.item_bytes * self.len
    }
}

impl Order {
    pub const ASCENDING: Self = Self { descending: false, bits: None };
}

impl From<&Order> for prim::Order {
    fn from(Order { descending, bits }: &Order) -> Self {
        let order = if *descending { Self::DESCENDING } else { Self::ASCENDING };
        bits.clone().map_or(order, |bits| order.bits(bits))
    }
}
