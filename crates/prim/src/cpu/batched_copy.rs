//! Batched copy. Each thread fills its own part of the target.

use super::for_each;
use crate::{Error, Result};

/// The most bytes of the target that one thread takes at a time.
const PART_BYTES: usize = 256 << 10;

/// A range to copy, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    from: usize,
    to: usize,
    len: usize,
}

/// The ranges, given as starts in the source, starts in the target and lengths, if they are in bounds.
pub(crate) fn check_copies<I: Copy + Into<u64>>(
    [source_starts, target_starts, lengths]: [&[I]; 3],
    source_len: usize,
    target_len: usize,
    item_bytes: usize,
) -> Result<Vec<Transfer>> {
    let mut total = 0;
    let checked = lengths.iter().enumerate().map(|(range, &len)| {
        let len = len.into();
        let fit = |start: u64, buffer, capacity: usize| match start.checked_add(len) {
            Some(end) if end <= capacity as u64 => Ok(start as usize * item_bytes),
            _ => Err(Error::RangeOutOfBounds { range, start, len, buffer, capacity }),
        };
        let from = fit(source_starts[range].into(), "source", source_len)?;
        let to = fit(target_starts[range].into(), "target", target_len)?;
        total += len as usize;
        if total > target_len {
            return Err(Error::OutputTooShort { results: total, capacity: target_len });
        }
        Ok(Transfer { from, to, len: len as usize * item_bytes })
    });
    checked.collect()
}

pub(crate) fn batched_copy(source: &[u8], target: &mut [u8], transfers: Vec<Transfer>) {
    let mut parts: Vec<_> = target.chunks_mut(PART_BYTES).map(|part| (part, Vec::new())).collect();
    for Transfer { mut from, mut to, mut len } in transfers {
        while len > 0 {
            let piece = len.min(PART_BYTES - to % PART_BYTES);
            parts[to / PART_BYTES].1.push(Transfer { from, to: to % PART_BYTES, len: piece });
            (from, to, len) = (from + piece, to + piece, len - piece);
        }
    }
    for_each(&mut parts, &|_, (part, pieces)| {
        for &Transfer { from, to, len } in &*pieces {
            part[to..to + len].copy_from_slice(&source[from..from + len]);
        }
    });
}
