//! The distinct values of unsorted keys.

use crate::equivalence::Sameness;
use crate::error::{expect_index, expect_len};
use crate::input::{Input, Stage};
use crate::marking::FIRST;
use crate::runs::heads;
use crate::{Call, Element, Index, Order, Result, Segments};
use offload::SliceMut;

/// What [`unique_all`] tells of each distinct value. Each output is as long as the keys.
#[derive(Debug)]
#[must_use]
pub struct Occurrences<'a, I> {
    firsts: Option<SliceMut<'a, I>>,
    inverse: Option<SliceMut<'a, I>>,
    counts: Option<SliceMut<'a, I>>,
    nans_differ: bool,
}

impl<I> Default for Occurrences<'_, I> {
    fn default() -> Self {
        Self { firsts: None, inverse: None, counts: None, nans_differ: false }
    }
}

impl<'a, I: Index> Occurrences<'a, I> {
    /// For each value, the position of its first key.
    pub fn firsts(self, firsts: impl Into<SliceMut<'a, I>>) -> Self {
        Self { firsts: Some(firsts.into()), ..self }
    }

    /// For each key, the position of its value.
    pub fn inverse(self, inverse: impl Into<SliceMut<'a, I>>) -> Self {
        Self { inverse: Some(inverse.into()), ..self }
    }

    /// For each value, how many keys have it.
    pub fn counts(self, counts: impl Into<SliceMut<'a, I>>) -> Self {
        Self { counts: Some(counts.into()), ..self }
    }

    /// Makes each NaN a value of its own, as `==` does. Otherwise they are all one.
    pub fn nans_differ(self) -> Self {
        Self { nans_differ: true, ..self }
    }
}

/// Writes the distinct `keys` to the start of `values`, least first, and their number to the one
/// item of `count`. Of equal keys, such as -0 and +0, the first gives the value its bits.
///
/// `values` is as long as the keys. Past the count, it and the outputs for each value may hold
/// anything. The call takes no length held on the device.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let keys = queue.upload(&[7u32, 3, 7, 5])?;
/// let (mut values, mut count) = (queue.alloc(4)?, queue.alloc(1)?);
/// let mut inverse = queue.alloc::<u32>(4)?;
/// let wanted = prim::Occurrences::default().inverse(&mut inverse);
/// prim::unique_all(&queue, &keys, &mut values, &mut count, wanted)?;
/// assert_eq!(queue.download(&count)?, [3]);
/// assert_eq!(queue.download(values.slice(..3)?)?, [3, 5, 7]);
/// assert_eq!(queue.download(&inverse)?, [2, 0, 2, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn unique_all<'a, K: Element, I: Index<Level = i128>>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    values: impl Into<SliceMut<'a, K>>,
    count: impl Into<SliceMut<'a, u64>>,
    occurrences: Occurrences<'a, I>,
) -> Result<()> {
    let (call, values, count) = (call.into(), values.into(), count.into());
    call.refuse_len("unique_all")?;
    let stage = Stage::new(call);
    let keys = stage.slice(keys)?;
    let Occurrences { firsts, inverse, counts, nans_differ } = occurrences;
    let (len, same, order) = (keys.len(), Sameness { nans_differ }, Order::ASCENDING);
    expect_len("values", values.len(), len)?;
    expect_len("count", count.len(), 1)?;
    expect_index::<I>(len, len)?;
    for (name, output) in [("firsts", &firsts), ("inverse", &inverse), ("counts", &counts)] {
        output.as_ref().map_or(Ok(()), |output| expect_len(name, output.len(), len))?;
    }
    if len == 0 {
        return crate::fill(stage.call(), count, 0);
    }

    let wants_origins = firsts.is_some() || inverse.is_some();
    let mut sorted = stage.spare::<K>(len)?;
    let mut origins = stage.spare::<I>(if wants_origins { len } else { 0 })?;
    let mut call = stage.call();
    if wants_origins {
        let (whole, sorted) = (Segments::rows(len), Some(sorted.as_slice_mut()));
        crate::segmented_argsort(call.step(), keys, whole, sorted, &mut origins, order)?;
    } else {
        crate::sort_into(call.step(), keys, &mut sorted, order)?;
    }

    let mut marking = heads(call, sorted.as_slice(), values, count, same)?;
    if let Some(firsts) = firsts {
        marking.rows(FIRST, origins.as_slice(), firsts)?;
    }
    if let Some(inverse) = inverse {
        marking.run_numbers(origins.as_slice(), inverse)?;
    }
    if let Some(counts) = counts {
        marking.lengths(counts)?;
    }
    marking.finish()
}
