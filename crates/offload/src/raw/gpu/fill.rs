//! Filling memory with a pattern of any size, from the 1-, 2- and 4-byte fills that drivers have.

use super::api::{Api, Failure, output};
use crate::raw::{Address, Stream};

/// Beyond this many bytes, a pattern is cheaper to copy from the host than to write by words.
const LONG_PATTERN: usize = 1024;

/// # Safety
/// As for [`Driver::fill`](crate::raw::Driver::fill), with the stream's context selected.
pub(super) unsafe fn fill(
    api: &Api,
    stream: Stream,
    to: Address,
    pattern: &[u8],
    count: usize,
) -> Result<(), Failure> {
    let bytes = pattern.len() * count;
    let fits =
        |width: usize| pattern.len().is_multiple_of(width) && to.0.addr().is_multiple_of(width);
    let repeats =
        |&width: &usize| fits(width) && pattern[width..] == pattern[..pattern.len() - width];

    // SAFETY: every write lies within the `bytes` at `to`, aligned to its width, and each copy's
    // source ends where its destination starts. The host's pattern is read before this returns.
    unsafe {
        let set = |to, word: &[u8], count| match *word {
            [a, b, c, d] => api.set_32(to, u32::from_le_bytes([a, b, c, d]), count, stream),
            [a, b] => api.set_16(to, u16::from_le_bytes([a, b]), count, stream),
            _ => api.set_8(to, word[0], count, stream),
        };
        if let Some(width) = [1, 2, 4].into_iter().find(repeats) {
            return set(to, &pattern[..width], bytes / width);
        }

        // Write the pattern once, then keep doubling it.
        if pattern.len() > LONG_PATTERN && output(|status| api.capture_status(stream, status))? == 0
        {
            api.copy_to_device(to, Address::of(pattern.as_ptr()), pattern.len(), stream)?;
            api.synchronize_stream(stream)?;
        } else {
            let width = [4, 2].into_iter().find(|&width| fits(width)).unwrap_or(1);
            for (index, word) in pattern.chunks(width).enumerate() {
                set(to.offset(index * width), word, 1)?;
            }
        }
        let mut filled = pattern.len();
        while filled < bytes {
            let step = filled.min(bytes - filled);
            api.copy_on_device(to.offset(filled), to, step, stream)?;
            filled += step;
        }
        Ok(())
    }
}
