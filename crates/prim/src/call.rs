//! Where a call runs, how many items it covers, and whose scratch it uses.

use crate::error::expect_len;
use crate::scratch::Supply;
use crate::{Index, Result};
use offload::{Queue, Slice, SliceMut};
use prim_kernels::device::Indices;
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
    pub(crate) len: Option<HeldLength<'a>>,
    pub(crate) second_len: Option<HeldLength<'a>>,
    pub(crate) scratch: Supply<'a>,
}

impl<'a> Call<'a> {
    /// A call over all of its data, with scratch from the queue's pool.
    pub fn on(queue: &'a Queue) -> Self {
        Self { queue, len: None, second_len: None, scratch: Supply::Pool }
    }

    /// Covers only as many items as the one number in `len`, of any [`Index`] type, says when the call
    /// runs. Output past that is left as it is.
    pub fn len<I: Index>(self, len: impl Into<Slice<'a, I>>) -> Self {
        Self { len: Some(HeldLength::new(len.into())), ..self }
    }

    /// The same for an input with a length of its own: the `right` of a [`merge`](crate::merge()) or of a
    /// [set operation](crate::set_union), or the one table of a [`lower_bound`](crate::lower_bound) and
    /// its relatives. Other functions refuse it.
    ///
    /// ```
    /// # let queue = offload::Device::best()?.queue()?;
    /// let (table, count) = (queue.upload(&[2, 5, 8, 0, 0])?, queue.upload(&[3u32])?);
    /// let (needles, mut positions) = (queue.upload(&[9, 3])?, queue.alloc::<u32>(2)?);
    /// let call = prim::Call::on(&queue).second_len(&count);
    /// prim::lower_bound(call, &table, &needles, &mut positions, prim::Order::ASCENDING)?;
    /// assert_eq!(queue.download(&positions)?, [3, 1]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn second_len<I: Index>(self, len: impl Into<Slice<'a, I>>) -> Self {
        Self { second_len: Some(HeldLength::new(len.into())), ..self }
    }

    /// Takes the second length out, as the length of a call that needs no scratch.
    pub(crate) fn take_second(&mut self) -> Self {
        Self { len: self.second_len.take(), ..Self::on(self.queue) }
    }

    /// Works in `scratch`, which needs [`scratch_bytes`] bytes, of any alignment and contents.
    pub fn scratch(self, scratch: impl Into<SliceMut<'a, u8>>) -> Self {
        match self.scratch {
            Supply::Measure(_) => self,
            _ => Self { scratch: Supply::Caller(scratch.into()), ..self },
        }
    }

    /// The call for one of several steps, which use the same scratch in turn.
    pub(crate) fn step(&mut self) -> Call<'_> {
        let scratch = match &mut self.scratch {
            Supply::Pool => Supply::Pool,
            Supply::Caller(scratch) => Supply::Caller(scratch.as_slice_mut()),
            Supply::Measure(bytes) => Supply::Measure(bytes),
        };
        Call { queue: self.queue, len: self.len, second_len: self.second_len, scratch }
    }

    /// For a `function` whose arguments fix its length.
    pub(crate) fn refuse_len(&self, function: &'static str) -> Result<()> {
        self.len.map_or(Ok(()), |_| Err(crate::Error::FixedLength { function }))
    }

    /// The number that is the length, if there is one.
    pub(crate) fn held_len(&self) -> Result<Option<HeldLength<'a>>> {
        let check =
            |len: HeldLength| expect_len("len", len.words.len() >> u32::from(len.is_wide), 1);
        self.len.map(|len| check(len).map(|()| len)).transpose()
    }
}

/// A length of either width, on the device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeldLength<'a> {
    words: Slice<'a, u32>,
    is_wide: bool,
}

impl<'a> HeldLength<'a> {
    fn new<I: Index>(len: Slice<'a, I>) -> Self {
        Self { words: len.cast().expect("an index is whole words"), is_wide: size_of::<I>() == 8 }
    }

    pub(crate) fn global(self, queue: &Queue) -> Result<Indices> {
        let words = queue.global(self.words)?;
        Ok(if self.is_wide { Indices::new(words.cast::<u64>()) } else { Indices::new(words) })
    }

    /// Its value, on the `cpu` device.
    pub(crate) fn host(self, queue: &Queue) -> Result<u64> {
        let words = queue.host(self.words)?;
        Ok(if self.is_wide { bytemuck::cast_slice(words)[0] } else { words[0].into() })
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
    call(Call { scratch: Supply::Measure(&bytes), ..Call::on(queue) })?;
    Ok(bytes.get())
}
