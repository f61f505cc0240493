//! A .npy file's header, kept within limits that its parser does not have.

use super::dtype::not_numbers;
use anyhow::{Result, anyhow, bail, ensure};
use npyz::NpyHeader;
use std::io::Read;

/// NumPy's own limit. The parser allocates whatever length a file claims.
const MAX_BYTES: u64 = 10_000;
/// An array of numbers has two. The parser's time is exponential in their depth.
const MAX_BRACKETS: usize = 4;

/// Leaves `file` at the first item.
pub(super) fn read(file: &mut impl Read) -> Result<NpyHeader> {
    let mut up_to = |bytes| {
        let mut found = Vec::new();
        file.take(bytes).read_to_end(&mut found).map(|_| found)
    };
    let magic = up_to(8)?;
    let width = match magic[..] {
        [] => bail!("it is empty"),
        [b'P', b'K', 3, 4, ..] => bail!("it is a .npz archive; unzip it to get its .npy files"),
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, 0] => 2,
        [0x93, b'N', b'U', b'M', b'P', b'Y', 2 | 3, 0] => 4,
        [0x93, b'N', b'U', b'M', b'P', b'Y', major, minor] => {
            bail!("it is in version {major}.{minor} of the .npy format; the latest known is 3.0")
        }
        _ => bail!("it is not a .npy file, such as `numpy.save` writes"),
    };
    let length = up_to(width)?;
    let claimed = length.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let mut text = up_to(claimed.min(MAX_BYTES))?;
    // The parser fails on some of these: records with long or Latin-1 headers, and units like `10s`.
    match text.strip_prefix(b"{'descr': ") {
        Some([b'[', ..]) => return Err(not_numbers("records")),
        Some([b'\'', _, b'M' | b'm', ..]) => return Err(not_numbers("dates or times")),
        _ => {}
    }
    ensure!(claimed <= MAX_BYTES, "its header claims {claimed} bytes; the limit is {MAX_BYTES}");
    let is_whole = length.len() as u64 == width && text.len() as u64 == claimed;
    ensure!(is_whole, "it is truncated, within its header");
    let brackets = text.iter().filter(|byte| b"([{".contains(byte)).count();
    ensure!(
        brackets <= MAX_BRACKETS,
        "its header opens {brackets} brackets; the limit is {MAX_BRACKETS}"
    );

    // Python 2 wrote shapes as `(3L, 4L)`.
    for at in 1..text.len() {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }
    NpyHeader::from_reader(&[magic, length, text].concat()[..]).map_err(|error| {
        // The library's later lines quote the whole header.
        anyhow!("it is not a .npy file: {}", error.to_string().lines().next().unwrap_or(""))
    })
}
