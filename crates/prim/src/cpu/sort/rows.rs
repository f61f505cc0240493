//! Keys and their values, side by side. Keys alone have values of `()`.

use super::SHARE;
use crate::cpu::for_each;
use crate::cpu::simd::prefetch;
use prim_kernels::Plain;
use std::ops::Range;

/// Two equally long columns.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, K, V> {
    pub(super) keys: &'a [K],
    pub(super) values: &'a [V],
}

/// Two equally long columns, to write.
pub(super) struct RowsMut<'a, K, V> {
    pub(super) keys: &'a mut [K],
    pub(super) values: &'a mut [V],
}

impl<K: Plain, V: Plain> Rows<'_, K, V> {
    pub(super) fn slice(self, range: Range<usize>) -> Self {
        Self { keys: &self.keys[range.clone()], values: &self.values[range] }
    }

    /// Asks for the first rows. Once they are read, the hardware fetches ahead by itself.
    pub(super) fn prefetch(self) {
        const LINE: usize = 64;
        let columns = [
            (self.keys.as_ptr().cast::<u8>(), size_of_val(self.keys)),
            (self.values.as_ptr().cast(), size_of_val(self.values)),
        ];
        for (start, bytes) in columns {
            (0..bytes.min(16 * LINE)).step_by(LINE).for_each(|at| prefetch(start.wrapping_add(at)));
        }
    }
}

impl<'a, K: Plain, V: Plain> RowsMut<'a, K, V> {
    /// `scratch` is aligned for keys, and has room for the rows and for aligning their values.
    pub(super) fn in_scratch(scratch: &'a mut [u8], len: usize) -> Self {
        let (keys, rest) = scratch.split_at_mut(len * size_of::<K>());
        let values = match size_of::<V>() {
            0 => vec![V::zeroed(); len].leak(),
            _ => &mut bytemuck::pod_align_to_mut(rest).1[..len],
        };
        Self { keys: bytemuck::cast_slice_mut(keys), values }
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    pub(super) fn as_rows(&self) -> Rows<'_, K, V> {
        Rows { keys: self.keys, values: self.values }
    }

    pub(super) fn reborrow(&mut self) -> RowsMut<'_, K, V> {
        RowsMut { keys: self.keys, values: self.values }
    }

    pub(super) fn slice(&mut self, range: Range<usize>) -> RowsMut<'_, K, V> {
        RowsMut { keys: &mut self.keys[range.clone()], values: &mut self.values[range] }
    }

    /// Consecutive parts of these sizes.
    pub(super) fn split(
        mut self,
        sizes: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = Self> {
        sizes.map_while(move |size| {
            let keys = self.keys.split_off_mut(..size)?;
            Some(Self { keys, values: self.values.split_off_mut(..size)? })
        })
    }

    pub(super) fn copy_from(&mut self, source: Rows<'_, K, V>) {
        copy(bytemuck::cast_slice(source.keys), bytemuck::cast_slice_mut(self.keys));
        if size_of::<V>() != 0 {
            copy(bytemuck::cast_slice(source.values), bytemuck::cast_slice_mut(self.values));
        }
    }
}

/// On every thread that is worth it.
pub(crate) fn copy(from: &[u8], to: &mut [u8]) {
    const SHARE_BYTES: usize = SHARE * size_of::<u64>();
    if from.len() <= SHARE_BYTES {
        return to.copy_from_slice(from);
    }
    let mut shares = Vec::from_iter(from.chunks(SHARE_BYTES).zip(to.chunks_mut(SHARE_BYTES)));
    for_each(&mut shares, &|_, (from, to)| to.copy_from_slice(from));
}
