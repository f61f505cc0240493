//! A selection's input and its condition, fused into one kernel where that is possible.

use super::Selector;
use crate::error::{expect_len, expect_room};
use crate::gpu::FusedSelection;
use crate::input::{Fields, Input, Stage};
use crate::marking::{FIRST, Marking};
use crate::route::Route;
use crate::{Call, Result, cpu};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::device::select::Passing;
use prim_kernels::instance::HasSelect;

pub(super) struct Test<'a, T, P: HasSelect> {
    pub(super) len: usize,
    form: Form<'a, T, P>,
}

enum Form<'a, T, P: HasSelect> {
    Stored(Slice<'a, T>, P),
    Fused(FusedSelection<P::Item>),
}

impl<'a, T: Pod, P: HasSelect> Test<'a, T, P> {
    pub(super) fn new<I: Input<T> + 'a>(
        stage: &'a Stage<'_>,
        input: I,
        condition: impl Selector<T, Kernel = P>,
    ) -> Result<Self> {
        let input = input.bind(stage)?;
        if const { I::FORM.is_lazy() }
            && let Some(fused) = condition.fused::<I>(stage, input)?
        {
            return Ok(Self { len: input.len(), form: Form::Fused(fused) });
        }
        Ok(Self::stored(stage.stored::<T, I>(input)?, condition.kernel(stage.access())?))
    }

    pub(super) fn stored(items: Slice<'a, T>, predicate: P) -> Self {
        Self { len: items.len(), form: Form::Stored(items, predicate) }
    }

    /// The items, for the CPU to copy. A fused kernel has its own.
    pub(super) fn items(&self) -> Slice<'a, T> {
        if let Form::Stored(items, _) = self.form { items } else { (&[][..]).into() }
    }

    /// Whether the kernel can write straight to `fields`.
    pub(super) fn can_unzip(&self, fields: &Fields) -> bool {
        matches!(&self.form, Form::Fused(fused) if fused.unzips == fields.bytes.iter().filter(|&&it| it != 0).count())
    }

    pub(super) fn marking<'c>(
        self,
        call: Call<'c>,
        count: SliceMut<'c, u64>,
    ) -> Result<Marking<'c, Passing<P>>> {
        expect_len("count", count.len(), 1)?;
        match self.form {
            Form::Stored(items, predicate) => {
                Marking::new(call, items.cast()?, count, Passing(predicate), P::SELECT)
            }
            Form::Fused(fused) => Ok(Marking::fused(call, self.len, count, fused)),
        }
    }

    /// A selection with one output, which the CPU can write while it is still marking.
    pub(super) fn select<'c, V: Pod + Send + Sync>(
        self,
        call: Call<'c>,
        values: Slice<'_, V>,
        are_keys: bool,
        selected: SliceMut<'_, V>,
        count: SliceMut<'c, u64>,
    ) -> Result<()> {
        expect_len("count", count.len(), 1)?;
        let queue = call.queue;
        match (
            call.route_with_scratch(self.len, || cpu::Marks::scratch_bytes(self.len))?,
            &self.form,
        ) {
            (Route::Gpu(call), _) => {
                let mut marking = self.marking(call, count)?;
                match are_keys {
                    true => marking.items(FIRST, values, selected)?,
                    false => marking.rows(FIRST, values, selected)?,
                }
                marking.finish()
            }
            (Route::Cpu(host), &Form::Stored(keys, predicate)) => {
                let (keys, values) = (host.items(keys.cast()?)?, host.items(values)?);
                let (selected, count) = (queue.host_mut(selected)?, queue.host_mut(count)?);
                let results = cpu::select(host, keys, values, selected, predicate)?;
                count[0] = results.min(selected.len()) as u64;
                expect_room(results, selected.len())
            }
            (Route::Cpu(_), Form::Fused(_)) => unreachable!("the CPU has no fused kernels"),
            (Route::Measured, _) => Ok(()),
        }
    }
}
