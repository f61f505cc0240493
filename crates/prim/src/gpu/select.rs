//! The launch of a selection, a partition or a search for runs.

use super::{Kernel, Transform};
use crate::marking::{FIRST, SECOND};
use crate::{Call, Index, Result};
use prim_kernels::closure::Closure;
use prim_kernels::device::select::{Marker, Numbering, Outputs, Params, Passing, board_words};
use prim_kernels::device::transform::Partner;
use prim_kernels::device::{Indices, Length};
use prim_kernels::function::Operation;
use prim_kernels::instance::{FusedSelect, HasTransform, Instance, Shapes};
use prim_kernels::source::{COLUMNS, Mapped, Source};
use prim_kernels::{Plain, Predicate};
use simt::Global;

pub(crate) struct Selection<'a, M: Marker> {
    call: Call<'a>,
    len: usize,
    reader: Reader<M>,
    outputs: [Outputs<M::Item>; 3],
    pub(crate) numbering: Numbering,
    /// For a fused kernel: nothing, or an array for each field of the first class.
    pub(crate) fields: [Global<u8>; COLUMNS],
}

enum Reader<M: Marker> {
    Stored(Global<M::Item>, M, Shapes<M>),
    Fused(FusedSelection<M::Item>),
}

/// All that a launch needs beside its input and its marker.
struct Ends<'a, T> {
    call: Call<'a>,
    outputs: [Outputs<T>; 3],
    numbering: Numbering,
    fields: [Global<u8>; COLUMNS],
    counts: Global<u64>,
}

impl<T: Copy> Ends<'_, T> {
    /// `wrap` makes the kernel's parameters of a selection's.
    fn launch<M: Marker<Item = T>, S: Source, P: Copy>(
        self,
        (input, marker, instance): (S, M, Instance<P>),
        wrap: impl FnOnce(Params<M, S>) -> P,
    ) -> Result<()> {
        let Self { call, outputs, numbering, counts, .. } = self;
        let (queue, length) = (call.queue, super::length(&call)?);
        let kernel = Kernel::load(queue.device(), instance)?;
        let tiles = kernel.tiles(input.len());
        super::with_board(call, board_words::<M>(tiles), |board| {
            let params = wrap(Params { input, length, outputs, numbering, counts, board, marker });
            // SAFETY: no class has more room than its outputs, the sources of rows and the origins
            // are as long as the input, and the grid and the board cover every tile.
            unsafe { kernel.launch(queue, tiles, &params) }
        })
    }
}

type Launch<T> = Box<dyn FnOnce(Ends<'_, T>) -> Result<()>>;

/// A kernel that computes its items, with its input and its test.
#[expect(unnameable_types, reason = "serves `Condition` alone")]
pub struct FusedSelection<T> {
    launch: Launch<T>,
    /// The fields that it can write apart; 0 if none.
    pub(crate) unzips: usize,
}

impl<T: Plain> FusedSelection<T> {
    pub(crate) fn new<P: Predicate<Item = T>, F: Closure, const APPLIES: bool>(
        input: Mapped<F, T, APPLIES>,
        predicate: P,
        instance: Instance<FusedSelect<P, F, APPLIES>>,
    ) -> Self {
        let launch = move |ends: Ends<'_, T>| {
            let fields = ends.fields;
            ends.launch((input, Passing(predicate), instance), |params| FusedSelect {
                params,
                fields,
            })
        };
        Self { launch: Box::new(launch), unzips: if APPLIES { 0 } else { F::FIELDS.len() } }
    }
}

impl<'a, M: Marker> Selection<'a, M> {
    pub(crate) fn new(
        call: Call<'a>,
        input: Global<M::Item>,
        marker: M,
        shapes: Shapes<M>,
    ) -> Self {
        Self::reading(call, input.len(), Reader::Stored(input, marker, shapes))
    }

    pub(crate) fn fused(call: Call<'a>, len: usize, kernel: FusedSelection<M::Item>) -> Self {
        Self::reading(call, len, Reader::Fused(kernel))
    }

    fn reading(call: Call<'a>, len: usize, reader: Reader<M>) -> Self {
        Self {
            call,
            len,
            reader,
            outputs: [Outputs::UNWANTED; 3],
            numbering: Numbering::NONE,
            fields: [Global::EMPTY; COLUMNS],
        }
    }

    /// The outputs of a class, about to get one of `room` items.
    pub(crate) fn outputs(&mut self, class: usize, room: usize) -> &mut Outputs<M::Item> {
        let outputs = &mut self.outputs[class];
        outputs.room = outputs.room.min(room).min(self.len);
        outputs
    }

    pub(crate) fn launch(self, counts: Global<u64>) -> Result<()> {
        let Self { call, len, reader, outputs, numbering, fields } = self;
        let share = len / call.queue.device().compute_units() as usize;
        let ends = Ends { call, outputs, numbering, fields, counts };
        match reader {
            Reader::Stored(input, marker, shapes) => {
                let instance =
                    if share >= shapes.large_items { shapes.large } else { shapes.small };
                ends.launch((input, marker, instance), |params| params)
            }
            Reader::Fused(fused) => (fused.launch)(ends),
        }
    }

    /// Writes where spans start and end, and then takes the one from the other.
    pub(crate) fn launch_for_spans<I: Index>(
        mut self,
        count: Global<u64>,
        starts: Global<I>,
        lengths: Global<I>,
    ) -> Result<()> {
        self.outputs(FIRST, starts.len()).numbers = Indices::new(starts);
        self.outputs(SECOND, lengths.len()).numbers = Indices::new(lengths);
        let length = Length { held: Indices::new(count), ..super::length(&self.call)? };
        let subtract = I::Arithmetic::from((Operation::Subtract, false));
        let subtraction = Transform::load(&self.call, subtract, I::Arithmetic::TRANSFORM)?;
        self.launch(count)?;
        subtraction.launch(length, lengths.cast(), starts.cast(), lengths.cast(), Partner::Same)
    }
}
