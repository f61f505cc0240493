//! What selections, partitions and runs share: items are marked, and each class of them written out.

use crate::cpu::{HostMarker, Marks};
use crate::error::{expect_index, expect_len, expect_room};
use crate::input::Fields;
use crate::route::Route;
use crate::{Call, Index, Result, gpu};
use bytemuck::Pod;
use offload::{Queue, Slice, SliceMut};
use prim_kernels::device::select::{Numbering, Outputs};
use prim_kernels::device::{Indices, Rows};
use prim_kernels::instance::Shapes;

pub(crate) const FIRST: usize = 0;
pub(crate) const SECOND: usize = 1;
pub(crate) const UNMARKED: usize = 2;

/// One call, whose outputs are named one by one. Those of one class must be equally long, and all
/// must stay borrowed until it is finished.
pub(crate) struct Marking<'a, M: HostMarker> {
    queue: &'a Queue,
    capacity: usize,
    counts: SliceMut<'a, u64>,
    /// How many items of each class the CPU's outputs have room for.
    rooms: [usize; 3],
    engine: Engine<'a, M>,
}

#[expect(clippy::large_enum_variant, reason = "there is one, on the stack")]
enum Engine<'a, M: HostMarker> {
    /// Collects the outputs for one launch.
    Gpu(gpu::Selection<'a, M>),
    /// Writes each output at once.
    Cpu(Marks<'a>),
    Measured,
}

impl<'a, M: HostMarker> Marking<'a, M> {
    pub(crate) fn new(
        call: Call<'a>,
        input: Slice<'_, M::Item>,
        counts: SliceMut<'a, u64>,
        marker: M,
        shapes: Shapes<M>,
    ) -> Result<Self> {
        let queue = call.queue;
        let engine =
            match call.route_with_scratch(input.len(), || Marks::scratch_bytes(input.len()))? {
                Route::Gpu(call) => {
                    Engine::Gpu(gpu::Selection::new(call, queue.global(input)?, marker, shapes))
                }
                Route::Cpu(host) => Engine::Cpu(Marks::new(host, queue.host(input)?, marker)?),
                Route::Measured => Engine::Measured,
            };
        Ok(Self { queue, capacity: input.len(), counts, rooms: [usize::MAX; 3], engine })
    }

    /// A call whose one kernel computes the `capacity` items and marks them.
    pub(crate) fn fused(
        call: Call<'a>,
        capacity: usize,
        counts: SliceMut<'a, u64>,
        kernel: gpu::FusedSelection<M::Item>,
    ) -> Self {
        let queue = call.queue;
        Self {
            queue,
            capacity,
            counts,
            rooms: [usize::MAX; 3],
            engine: Engine::Gpu(gpu::Selection::fused(call, capacity, kernel)),
        }
    }

    /// Has a [fused](Self::fused) kernel write the items with the first mark field by field.
    pub(crate) fn fields(&mut self, fields: Fields) {
        if let Engine::Gpu(selection) = &mut self.engine {
            selection.outputs(FIRST, fields.len);
            selection.fields = fields.arrays;
        }
    }

    /// Copies the items of a class from `input`, which is what was marked.
    pub(crate) fn items<T: Pod + Send + Sync>(
        &mut self,
        class: usize,
        input: Slice<'_, T>,
        target: SliceMut<'_, T>,
    ) -> Result<()> {
        let Engine::Gpu(selection) = &mut self.engine else {
            return self.rows(class, input, target);
        };
        let outputs = selection.outputs(class, target.len());
        outputs.items = self.queue.global_mut(target)?.cast();
        Ok(())
    }

    /// Copies the items at the same positions in another array.
    pub(crate) fn rows<V: Pod + Send + Sync>(
        &mut self,
        class: usize,
        source: Slice<'_, V>,
        target: SliceMut<'_, V>,
    ) -> Result<()> {
        let queue = self.queue;
        self.write(
            class,
            target,
            |outputs, target| {
                outputs.rows = Rows::new(queue.global(source)?, target);
                Ok(())
            },
            |marks, target| marks.copy(class, queue.host(source)?, target),
        )
    }

    /// Moves the items with the first mark to the start of `items`, which is what was marked.
    pub(crate) fn compact<T: Pod + Send + Sync>(&mut self, items: SliceMut<'_, T>) -> Result<()> {
        self.write(
            FIRST,
            items,
            |outputs, items| {
                outputs.items = items.cast();
                Ok(())
            },
            |marks, items| marks.compact(items),
        )
    }

    /// Writes where the first marks are.
    pub(crate) fn positions<I: Index>(&mut self, target: SliceMut<'_, I>) -> Result<()> {
        expect_index::<I>(self.capacity, self.capacity.saturating_sub(1))?;
        self.write(FIRST, target, numbers, |marks, target| marks.positions(target))
    }

    /// Writes the length of the run that each first mark starts.
    pub(crate) fn lengths<I: Index>(&mut self, target: SliceMut<'_, I>) -> Result<()> {
        self.write(FIRST, target, numbers, |marks, target| marks.distances(FIRST, target))
    }

    /// Writes the number of each item's run to the place in `target` that its origin names.
    pub(crate) fn run_numbers<I: Index>(
        &mut self,
        origins: Slice<'_, I>,
        target: SliceMut<'_, I>,
    ) -> Result<()> {
        let queue = self.queue;
        expect_len("origins", origins.len(), self.capacity)?;
        match &mut self.engine {
            Engine::Gpu(selection) => {
                let [origins, numbers] =
                    [queue.global(origins)?, queue.global_mut(target)?].map(Indices::new);
                selection.numbering = Numbering { origins, numbers };
                Ok(())
            }
            Engine::Cpu(marks) => marks.run_numbers(queue.host(origins)?, queue.host_mut(target)?),
            Engine::Measured => Ok(()),
        }
    }

    fn write<T: Pod>(
        &mut self,
        class: usize,
        target: SliceMut<'_, T>,
        on_gpu: impl FnOnce(&mut Outputs<M::Item>, simt::Global<T>) -> Result<()>,
        on_cpu: impl FnOnce(&mut Marks<'a>, &mut [T]) -> Result<()>,
    ) -> Result<()> {
        match &mut self.engine {
            Engine::Gpu(selection) => {
                on_gpu(selection.outputs(class, target.len()), self.queue.global_mut(target)?)
            }
            Engine::Cpu(marks) => {
                self.rooms[class] = target.len();
                on_cpu(marks, self.queue.host_mut(target)?)
            }
            Engine::Measured => Ok(()),
        }
    }

    pub(crate) fn finish(self) -> Result<()> {
        match self.engine {
            Engine::Gpu(selection) => return selection.launch(self.queue.global_mut(self.counts)?),
            Engine::Cpu(marks) => {
                for (class, count) in self.queue.host_mut(self.counts)?.iter_mut().enumerate() {
                    *count = marks.count(class).min(self.rooms[class]) as u64;
                }
                for (class, room) in self.rooms.into_iter().enumerate() {
                    expect_room(marks.count(class), room)?;
                }
            }
            Engine::Measured => {}
        }
        Ok(())
    }

    /// Finishes, with the spans that reach from each first mark through the next second mark.
    pub(crate) fn finish_with_spans<I: Index>(
        mut self,
        starts: SliceMut<'_, I>,
        lengths: SliceMut<'_, I>,
    ) -> Result<()> {
        let queue = self.queue;
        if let Engine::Gpu(selection) = self.engine {
            let (starts, lengths) = (queue.global_mut(starts)?, queue.global_mut(lengths)?);
            return selection.launch_for_spans(queue.global_mut(self.counts)?, starts, lengths);
        }
        self.positions(starts)?;
        self.write(FIRST, lengths, numbers, |marks, target| marks.distances(SECOND, target))?;
        self.finish()
    }
}

fn numbers<T, I: Pod>(outputs: &mut Outputs<T>, target: simt::Global<I>) -> Result<()> {
    outputs.numbers = Indices::new(target);
    Ok(())
}
