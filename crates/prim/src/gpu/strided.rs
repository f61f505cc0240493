//! The launches of a strided copy.

use super::Kernel;
use crate::{Call, Result};
use offload::{Queue, Slice, SliceMut};
use prim_kernels::device::strided::{Arrays, Axis, MAX_AXES, direct, transposing};
use prim_kernels::instance::HasStrided;

/// A tile is no wider than this unless it has too few rows, so that reads fill whole sectors too.
const TILE_WIDTH: usize = 64;

/// `axes` come innermost first, and stay within `source`.
pub(crate) fn copy_strided<B: HasStrided>(
    call: Call<'_>,
    source: Slice<'_, B>,
    start: usize,
    axes: &[Axis],
    target: SliceMut<'_, B>,
) -> Result<()> {
    let (device, queue) = (call.queue.device(), super::without_scratch(&call));
    if let [Axis { source_stride: 1, len, .. }] = *axes {
        return queue
            .map_or(Ok(()), |queue| Ok(queue.copy(source.slice(start..start + len)?, target)?));
    }
    let (inner, outer) = axes.split_at(axes.len().min(MAX_AXES));
    let mut padded = [Axis::UNUSED; MAX_AXES];
    padded[..inner.len()].copy_from_slice(inner);
    let plan = match source_innermost(inner) {
        Some(axis) => {
            padded.swap(1, axis);
            Plan::Transposing(Kernel::load(device, B::TRANSPOSING)?)
        }
        None => Plan::Direct(Kernel::load(device, B::DIRECT)?),
    };
    let Some(queue) = queue else { return Ok(()) };

    let (source, target) = (queue.global(source)?, queue.global_mut(target)?);
    let part_len = inner.iter().map(|axis| axis.len).product();
    (0..target.len()).step_by(part_len).try_for_each(|first| {
        let offset =
            |axis: &Axis| (first / axis.target_stride % axis.len).wrapping_mul(axis.source_stride);
        let start = outer.iter().map(offset).fold(start, usize::wrapping_add);
        plan.launch(
            queue,
            Arrays { source, target: target.slice(first, part_len), start, axes: padded },
        )
    })
}

/// The axis along which the source's items are nearest, if a transposition with it pays: it is not
/// the target's innermost, and the two fill a good part of a tile.
fn source_innermost(axes: &[Axis]) -> Option<usize> {
    let distance = |axis: usize| axes[axis].source_stride.cast_signed().unsigned_abs();
    let nearest =
        (1..axes.len()).filter(|&axis| distance(axis) != 0).min_by_key(|&axis| distance(axis))?;
    (distance(nearest) < distance(0) && axes[0].len * axes[nearest].len >= 512).then_some(nearest)
}

enum Plan<B> {
    Direct(Kernel<direct::Params<B>>),
    Transposing(Kernel<transposing::Params<B>>),
}

impl<B: HasStrided> Plan<B> {
    fn launch(&self, queue: &Queue, arrays: Arrays<B>) -> Result<()> {
        match self {
            // SAFETY: the axes stay within the source, and the grid covers the target.
            Self::Direct(kernel) => unsafe {
                kernel.launch(queue, kernel.tiles(arrays.target.len()), &arrays)
            },
            Self::Transposing(kernel) => {
                let (columns, rows, tile) =
                    (arrays.axes[0].len, arrays.axes[1].len, kernel.tile_items());
                let width = columns
                    .next_power_of_two()
                    .min(TILE_WIDTH)
                    .max(tile / rows.next_power_of_two());
                let width = width.clamp(2, tile);
                let tiles = [columns.div_ceil(width), rows.div_ceil(tile / width)];
                let blocks = tiles[0] * tiles[1] * (arrays.target.len() / (columns * rows));
                let params = transposing::Params {
                    arrays,
                    width_bits: width.ilog2(),
                    tiles: tiles.map(|tiles| tiles as u32),
                };
                // SAFETY: as above. A grid whose counts do not fit 32 bits is refused.
                unsafe { kernel.launch(queue, blocks, &params) }
            }
        }
    }
}
