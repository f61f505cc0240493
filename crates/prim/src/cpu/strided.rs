//! Strided copies.

use prim_kernels::bits::Bits;
use prim_kernels::device::strided::Axis;

/// Fewer items than this stay on one thread.
const TASK_ITEMS: usize = 1 << 16;
/// How many rows a transposition writes at a time, so that it uses the cache lines that it reads.
const STRIP: usize = 8;

/// `axes` come innermost first. The outermost is as long as `target` makes it.
pub(crate) fn copy_strided<B: Bits>(source: &[B], start: usize, axes: &[Axis], target: &mut [B]) {
    let Some((outer, inner)) = axes.split_last() else { return };
    let (row_len, rows) = (outer.target_stride, target.len() / outer.target_stride);
    let row_start = |row: usize| start.wrapping_add(row.wrapping_mul(outer.source_stride));
    let distance = |axis: &Axis| axis.source_stride.cast_signed().unsigned_abs();
    let transposes = inner.first().is_some_and(|innermost| distance(outer) < distance(innermost));

    if target.len() > TASK_ITEMS && rows >= if transposes { 2 * STRIP } else { 2 } {
        let (front, back) = target.split_at_mut(rows / 2 * row_len);
        super::join(&mut || copy_strided(source, start, axes, front), &mut || {
            copy_strided(source, row_start(rows / 2), axes, back);
        });
    } else if inner.is_empty() && outer.source_stride == 1 {
        target.copy_from_slice(&source[start..start + rows]);
    } else if inner.is_empty() {
        target.iter_mut().enumerate().for_each(|(row, item)| *item = source[row_start(row)]);
    } else if transposes {
        for (strip, target) in target.chunks_mut(STRIP * row_len).enumerate() {
            copy_strip(source, row_start(strip * STRIP), *outer, inner, target, 0);
        }
    } else {
        for (row, target) in target.chunks_mut(row_len).enumerate() {
            copy_strided(source, row_start(row), inner, target);
        }
    }
}

/// Copies the places of `inner`, from `column` on, in all of the few rows of `target`.
fn copy_strip<B: Bits>(
    source: &[B],
    start: usize,
    outer: Axis,
    inner: &[Axis],
    target: &mut [B],
    column: usize,
) {
    let Some((axis, inner)) = inner.split_last() else { return };
    let rows = target.len() / outer.target_stride;
    for place in 0..axis.len {
        let start = start.wrapping_add(place.wrapping_mul(axis.source_stride));
        let column = column + place * axis.target_stride;
        if !inner.is_empty() {
            copy_strip(source, start, outer, inner, target, column);
            continue;
        }
        for row in 0..rows {
            target[row * outer.target_stride + column] =
                source[start.wrapping_add(row.wrapping_mul(outer.source_stride))];
        }
    }
}
