//! The distinct values of unsorted keys.

use crate::equivalence::Sameness;
use crate::error::{expect_index, expect_len};
use crate::input::{Input, Stage};
use crate::{Call, Element, Index, Order, Result, Segments, Sum};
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
    let (call, values, mut count) = (call.into(), values.into(), count.into());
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

    let mut sorted = stage.spare::<K>(len)?;
    if firsts.is_none() && inverse.is_none() {
        let mut call = stage.call();
        crate::sort_into(call.step(), keys, &mut sorted, order)?;
        return match counts {
            Some(counts) => {
                crate::run_lengths(call, sorted.as_slice(), values, counts, count, same)
            }
            None => crate::unique(call, sorted.as_slice(), values, count, same),
        };
    }

    let (mut origins, mut lengths) = (stage.spare::<I>(len)?, stage.spare::<I>(len)?);
    let mut numbers = stage.spare::<I>(inverse.as_ref().map_or(0, SliceMut::len))?;
    let mut total = stage.spare::<u64>(1)?;
    let (mut call, whole, zero) = (stage.call(), Segments::rows(len), I::zeroed());
    crate::segmented_argsort(
        call.step(),
        keys,
        whole,
        Some(sorted.as_slice_mut()),
        &mut origins,
        order,
    )?;
    crate::run_lengths(call.step(), sorted.as_slice(), values, &mut lengths, &mut count, same)?;
    let (origins, count) = (origins.as_slice(), count.as_slice());
    if let Some(counts) = counts {
        crate::cast(call.step().len(count), lengths.as_slice(), counts)?;
    }
    if let Some(mut inverse) = inverse {
        // Each sorted key gets its run's number. Its rank in the run is not wanted, and is overwritten.
        let (step, lengths) = (call.step().len(count), lengths.as_slice());
        crate::expand(step, lengths, &mut numbers, &mut inverse, &mut total)?;
        crate::scatter(call.step(), numbers.as_slice(), origins, inverse)?;
    }
    if let Some(firsts) = firsts {
        let mut starts = lengths;
        crate::exclusive_scan_in_place(call.step().len(count), &mut starts, zero, Sum)?;
        crate::gather(call.len(count), origins, starts.as_slice(), firsts)?;
    }
    Ok(())
}
