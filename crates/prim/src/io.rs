//! An input and its output, which may be the same memory.

use crate::Result;
use crate::cpu;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use offload::{Queue, Slice, SliceMut};
use simt::Global;

/// `InPlace` is only made where `I` and `O` are one type.
#[expect(unnameable_types, reason = "a hidden method of the sealed `SortOrder` takes it")]
pub enum Io<'a, I, O = I> {
    InPlace(SliceMut<'a, O>),
    Apart(Slice<'a, I>, SliceMut<'a, O>),
}

impl<'a, I: Pod, O: Pod> Io<'a, I, O> {
    /// Refuses an `output`, called `name`, that is not as long as its input.
    pub(crate) fn apart(
        input: Slice<'a, I>,
        name: &'static str,
        output: SliceMut<'a, O>,
    ) -> Result<Self> {
        crate::error::expect_len(name, output.len(), input.len())?;
        Ok(Self::Apart(input, output))
    }

    pub(crate) fn len(&self) -> usize {
        let (Self::InPlace(output) | Self::Apart(_, output)) = self;
        output.len()
    }

    /// The input and the output, as a kernel's types.
    pub(crate) fn global<A: Pod, B: Pod>(self, queue: &Queue) -> Result<(Global<A>, Global<B>)> {
        Ok(match self {
            Self::InPlace(items) => {
                let items = queue.global_mut(items)?;
                (items.cast(), items.cast())
            }
            Self::Apart(input, output) => {
                (queue.global(input)?.cast(), queue.global_mut(output)?.cast())
            }
        })
    }

    /// The first `len` items, on the `cpu` device.
    pub(crate) fn host(self, queue: &Queue, len: usize) -> Result<cpu::Io<'a, I, O>> {
        Ok(match self {
            Self::InPlace(items) => cpu::Io::InPlace(&mut queue.host_mut(items)?[..len]),
            Self::Apart(input, output) => {
                cpu::Io::Apart(&queue.host(input)?[..len], &mut queue.host_mut(output)?[..len])
            }
        })
    }
}

impl<'a, I: Pod, O: Pod> cpu::Io<'a, I, O> {
    /// The same items, as a kernel's types.
    pub(crate) fn cast<A: Pod, B: Pod>(self) -> cpu::Io<'a, A, B> {
        match self {
            Self::InPlace(items) => cpu::Io::InPlace(cast_slice_mut(items)),
            Self::Apart(input, output) => cpu::Io::Apart(cast_slice(input), cast_slice_mut(output)),
        }
    }
}
