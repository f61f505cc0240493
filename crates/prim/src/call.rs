//! Where a call runs, how many items it covers, and whose scratch it uses.

use crate::Result;
use crate::error::expect_len;
use crate::scratch::Supply;
use offload::{Queue, Slice, SliceMut};
use std::cell::Cell;

/// A queue, and optionally a length held on the device and scratch memory.
///
/// A plain `&Queue` converts into one. With scratch of your own, a GPU call neither allocates nor
/// synchronises, so it can be captured in a graph.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let mut keys = queue.upload(&[9u32, 4, 7, 1])?;
/// let count = queue.upload(&[3u64])?; // as a rule, an earlier kernel's result
///
/// let bytes = prim::scratch_bytes(&queue, |call| prim::sort(call, &mut keys))?;
/// let mut scratch = queue.alloc::<u8>(bytes)?;
/// prim::sort(prim::Call::on(&queue).len(&count).scratch(&mut scratch), &mut keys)?;
/// assert_eq!(queue.download(&keys)?, [4, 7, 9, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Call<'a> {
    pub(crate) queue: &'a Queue,
    pub(crate) len: Option<Slice<'a, u64>>,
    pub(crate) scratch: Supply<'a>,
}

impl<'a> Call<'a> {
    /// A call over all of its data, with scratch from the queue's pool.
    pub fn on(queue: &'a Queue) -> Self {
        Self { queue, len: None, scratch: Supply::Pool }
    }

    /// Covers only as many items as the one number in `len` says when the call runs. Output past
    /// that is left as it is.
    pub fn len(self, len: impl Into<Slice<'a, u64>>) -> Self {
        Self { len: Some(len.into()), ..self }
    }

    /// Works in `scratch`, which needs [`scratch_bytes`] bytes, of any alignment and contents.
    pub fn scratch(self, scratch: impl Into<SliceMut<'a, u8>>) -> Self {
        match self.scratch {
            Supply::Measure(_) => self,
            _ => Self { scratch: Supply::Caller(scratch.into()), ..self },
        }
    }

    /// The word that holds the length, if there is one.
    pub(crate) fn held_len(&self) -> Result<Option<Slice<'a, u64>>> {
        self.len.map(|len| expect_len("len", len.len(), 1).map(|()| len)).transpose()
    }
}

impl<'a> From<&'a Queue> for Call<'a> {
    fn from(queue: &'a Queue) -> Self {
        Self::on(queue)
    }
}

/// The scratch that a call needs: `call` makes it with the [`Call`] that it is given.
///
/// Nothing runs, but arguments are checked and kernels loaded, as a graph capture needs. The size
/// depends on the device, the types, the options and the slices' lengths, not on their contents.
pub fn scratch_bytes<T>(queue: &Queue, call: impl FnOnce(Call<'_>) -> Result<T>) -> Result<usize> {
    let bytes = Cell::new(0);
    call(Call { queue, len: None, scratch: Supply::Measure(&bytes) })?;
    Ok(bytes.get())
}
