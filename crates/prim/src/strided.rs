//! Arrays with any strides.

use crate::error::expect_len;
use crate::route::Route;
use crate::{Call, Element, Error, Result, cpu, gpu};
use offload::{Slice, SliceMut};
use prim_kernels::device::strided::Axis;

/// Where an array of several axes lies in a slice, as NumPy and DLPack describe it.
#[derive(Clone, Copy, Debug)]
pub struct Strided<'a> {
    start: usize,
    shape: &'a [usize],
    strides: &'a [isize],
}

impl<'a> Strided<'a> {
    /// Item `[i, j, ..]` is at `start + i * strides[0] + j * strides[1] + ..`. Strides count items,
    /// and may be negative or zero.
    pub fn new(start: usize, shape: &'a [usize], strides: &'a [isize]) -> Self {
        Self { start, shape, strides }
    }

    /// Refuses an array with items outside a slice of `len`. It must have at least one item.
    fn check(self, len: usize) -> Result<()> {
        let (mut lowest, mut highest) = (self.start as i128, self.start as i128);
        for (&places, &stride) in self.shape.iter().zip(self.strides) {
            let reach = (places as i128 - 1) * stride as i128;
            lowest = lowest.saturating_add(reach.min(0));
            highest = highest.saturating_add(reach.max(0));
        }
        let is_inside = lowest >= 0 && highest < len as i128;
        if is_inside { Ok(()) } else { Err(Error::StridesOutOfBounds { lowest, highest, len }) }
    }

    /// The fewest axes that describe the array, the innermost first. There is at least one.
    fn axes(self) -> Vec<Axis> {
        let (mut axes, mut target_stride) = (Vec::<Axis>::new(), 1);
        for (&len, &stride) in
            self.shape.iter().zip(self.strides).rev().filter(|(len, _)| **len != 1)
        {
            let source_stride = stride.cast_unsigned();
            match axes.last_mut() {
                Some(inner) if inner.source_stride.wrapping_mul(inner.len) == source_stride => {
                    inner.len *= len
                }
                _ => axes.push(Axis { len, source_stride, target_stride }),
            }
            target_stride *= len;
        }
        if axes.is_empty() {
            axes.push(Axis { len: 1, source_stride: 1, target_stride });
        }
        axes
    }
}

/// Copies an array out of `source` in row-major order: a transposition, a slice with steps, a
/// reversal or a broadcast. It takes no length held on the device.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let matrix = queue.upload(&[1u32, 2, 3, 4, 5, 6])?; // 2 rows of 3
/// let mut turned = queue.alloc(6)?;
/// prim::copy_strided(&queue, &matrix, prim::Strided::new(0, &[3, 2], &[1, 3]), &mut turned)?;
/// assert_eq!(queue.download(&turned)?, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn copy_strided<'a, T: Element>(
    call: impl Into<Call<'a>>,
    source: impl Into<Slice<'a, T>>,
    layout: Strided<'_>,
    target: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (call, source, target) = (call.into(), source.into(), target.into());
    let (queue, source, target) = (call.queue, source.cast::<T::Bits>()?, target.cast()?);
    call.refuse_len("copy_strided")?;
    expect_len("strides", layout.strides.len(), layout.shape.len())?;
    expect_len(
        "target",
        target.len(),
        layout.shape.iter().fold(1, |size, &len| len.saturating_mul(size)),
    )?;
    if target.is_empty() {
        return Ok(());
    }
    layout.check(source.len())?;
    match call.route(target.len())? {
        Route::Gpu(call) => gpu::copy_strided(call, source, layout.start, &layout.axes(), target),
        Route::Cpu(host) => {
            cpu::copy_strided(
                queue.host(source)?,
                layout.start,
                &layout.axes(),
                host.items_mut(target)?,
            );
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
