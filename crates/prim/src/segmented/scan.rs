//! Scans that start afresh in each segment.

use super::Segments;
use crate::error::expect_len;
use crate::input::{Input, Stage, fused};
use crate::route::Route;
use crate::{Call, Element, Operator, Result, cpu, gpu};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use offload::{Queue, Slice, SliceMut};
use prim_kernels::bits::Encoding;
use prim_kernels::device::segmented::{self as kernels, Keys};
use prim_kernels::instance::{FusedRowScan, FusedSegmentedScan, HasSegmentedScan};

/// An [`Operator`] that can [scan segments](inclusive_segmented_scan). It need not commute. One of
/// your own needs a `segmented` line in [`prim_kernels::instances!`].
pub trait SegmentedScanOperator<T>: Operator<T, Kernel: HasSegmentedScan> {}
impl<T, Op: Operator<T, Kernel: HasSegmentedScan>> SegmentedScanOperator<T> for Op {}

/// An [`inclusive_scan`](crate::inclusive_scan) of each segment.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let items = queue.upload(&[3u32, 1, 4, 1, 5])?;
/// let mut sums = queue.alloc(5)?;
/// prim::inclusive_segmented_scan(&queue, &items, prim::Segments::of_size(3), &mut sums, prim::Sum)?;
/// assert_eq!(queue.download(&sums)?, [3, 4, 8, 1, 6]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn inclusive_segmented_scan<'a, T: Pod, Op: SegmentedScanOperator<T>>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    segments: Segments<'a>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    operator: Op,
) -> Result<()> {
    let stage = Stage::new(call.into());
    run(&stage, Heads::Segments(segments), input, output.into(), None, operator)
}

/// An [`exclusive_scan`](crate::exclusive_scan) of each segment, every one from `initial`.
pub fn exclusive_segmented_scan<'a, T: Pod, Op: SegmentedScanOperator<T>>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    segments: Segments<'a>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    initial: Op::Initial,
    operator: Op,
) -> Result<()> {
    let stage = Stage::new(call.into());
    let heads = Heads::Segments(segments);
    run(&stage, heads, input, output.into(), Some(initial), operator)
}

/// An [`inclusive_scan`](crate::inclusive_scan) that starts afresh at each item whose flag is not 0.
pub fn inclusive_scan_by_flags<'a, T: Pod, Op: SegmentedScanOperator<T>>(
    call: impl Into<Call<'a>>,
    flags: impl Input<u8>,
    input: impl Input<T>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    operator: Op,
) -> Result<()> {
    let stage = Stage::new(call.into());
    let flags = stage.slice(flags)?;
    run(&stage, Heads::Flags(flags), input, output.into(), None, operator)
}

/// An [`exclusive_scan`](crate::exclusive_scan) that starts from `initial` at the first item, and at
/// each item whose flag is not 0.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let flags = queue.upload(&[0u8, 0, 1, 0])?;
/// let items = queue.upload(&[3u32, 1, 4, 1])?;
/// let mut sums = queue.alloc(4)?;
/// prim::exclusive_scan_by_flags(&queue, &flags, &items, &mut sums, 10, prim::Sum)?;
/// assert_eq!(queue.download(&sums)?, [10, 13, 10, 14]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn exclusive_scan_by_flags<'a, T: Pod, Op: SegmentedScanOperator<T>>(
    call: impl Into<Call<'a>>,
    flags: impl Input<u8>,
    input: impl Input<T>,
    output: impl Into<SliceMut<'a, Op::Output>>,
    initial: Op::Initial,
    operator: Op,
) -> Result<()> {
    let stage = Stage::new(call.into());
    let flags = stage.slice(flags)?;
    let heads = Heads::Flags(flags);
    run(&stage, heads, input, output.into(), Some(initial), operator)
}

/// What says where segments start.
#[derive(Clone, Copy)]
pub(super) enum Heads<'a> {
    Segments(Segments<'a>),
    Flags(Slice<'a, u8>),
    Keys(AnyKeys<'a>),
}

impl Heads<'_> {
    fn global(self, call: &Call<'_>, capacity: usize) -> Result<kernels::Heads> {
        Ok(match self {
            Self::Segments(segments) => kernels::Heads::Segments(segments.global(call, capacity)?),
            Self::Flags(flags) => kernels::Heads::Flags(call.queue.global(flags)?),
            Self::Keys(keys) => keys.global(call)?,
        })
    }
}

/// Keys without their type, so that an operator's code serves them all.
#[derive(Clone, Copy)]
pub(super) struct AnyKeys<'a> {
    bytes: Slice<'a, u8>,
    width: usize,
    encoding: Encoding,
}

impl<'a> AnyKeys<'a> {
    /// Refuses `keys` that are not as many as the `items`.
    pub(super) fn new<K: Element>(keys: Slice<'a, K>) -> Result<Self> {
        Ok(Self { bytes: keys.cast()?, width: size_of::<K>(), encoding: K::ENCODING })
    }

    pub(super) fn len(self) -> usize {
        self.bytes.len() / self.width
    }

    pub(super) fn global(self, call: &Call<'_>) -> Result<kernels::Heads> {
        let bytes = call.queue.global(self.bytes)?;
        Ok(kernels::Heads::Keys(Keys::new(bytes, self.width, self.encoding)))
    }

    pub(super) fn host(self, queue: &Queue) -> Result<cpu::segmented::Keys<'a>> {
        let Self { width, encoding, .. } = self;
        Ok(cpu::segmented::Keys { bytes: queue.host(self.bytes)?, width, encoding })
    }
}

pub(super) fn run<T: Pod, I: Input<T>, Op: SegmentedScanOperator<T>>(
    stage: &Stage<'_>,
    heads: Heads<'_>,
    input: I,
    output: SliceMut<'_, Op::Output>,
    initial: Option<Op::Initial>,
    operator: Op,
) -> Result<()> {
    let (queue, input) = (stage.queue, input.bind(stage)?);
    let capacity = input.len();
    let (initial, operator) =
        (initial.map(|initial| operator.seed(initial)), operator.kernel(stage.access())?);
    expect_len("output", output.len(), capacity)?;
    let mut axis = None;
    match heads {
        Heads::Segments(segments) => {
            segments.count(capacity)?;
            axis = segments.strided(&stage.without_scratch(), capacity)?;
        }
        Heads::Flags(flags) => expect_len("flags", flags.len(), capacity)?,
        Heads::Keys(keys) => expect_len("keys", keys.len(), capacity)?,
    }
    if const { fused::is_possible::<T, I, Op>() }
        && axis.is_none()
        && let Some((items, for_rows)) = fused::find::<T, I, Op, FusedRowScan<_, _>>(queue, &input)
        && let Some((_, for_others)) =
            fused::find::<T, I, Op, FusedSegmentedScan<_, _>>(queue, &input)
    {
        let (call, output) = (stage.call(), queue.global_mut(output)?.cast());
        let launch =
            gpu::Segmented { heads: heads.global(&call, capacity)?, call, items, operator };
        return launch.scan_with((for_rows, for_others), output, initial);
    }
    let input = stage.stored::<T, I>(input)?;
    match stage.call().route(capacity)? {
        Route::Gpu(call) => {
            let (items, output) = (queue.global(input)?.cast(), queue.global_mut(output)?.cast());
            if let Some(axis) = axis {
                return gpu::axis::scan(call, items, axis, output, initial, operator);
            }
            let heads = heads.global(&call, capacity)?;
            gpu::Segmented { call, items, heads, operator }.scan(output, initial)
        }
        Route::Cpu(host) => {
            let (items, output) = (host.items(input)?, queue.host_mut(output)?);
            let (items, output) = (cast_slice(items), cast_slice_mut(output));
            if let Some(axis) = axis {
                cpu::axis::scan(items, axis, output, initial, operator);
                return Ok(());
            }
            let heads = match heads {
                Heads::Segments(segments) => {
                    cpu::segmented::Heads::Bounds(segments.host(&host, capacity)?)
                }
                Heads::Flags(flags) => cpu::segmented::Heads::Flags(queue.host(flags)?),
                Heads::Keys(keys) => cpu::segmented::Heads::Keys(keys.host(queue)?),
            };
            cpu::segmented::scan(items, heads, output, initial, operator);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
