//! A .npy file's header, kept within limits that its parser does not have.

use npyz::NpyHeader;
use py_literal::Value;
use std::io::{self, Read};
use std::path::Path;

/// NumPy's own limit. The parser allocates whatever length a file claims.
const MAX_BYTES: u64 = 10_000;
/// An array of numbers has two. The parser's time is exponential in their depth.
const MAX_BRACKETS: usize = 4;

/// Why a file was refused.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is empty")]
    Empty,
    #[error("it is a .npz archive; unzip it to get its .npy files")]
    Archive,
    #[error("it is not a .npy file, such as `numpy.save` writes")]
    NotNpy,
    #[error("it is in version {0}.{1} of the .npy format; the latest known is 3.0")]
    Version(u8, u8),
    #[error("it holds {0}, not real numbers or booleans")]
    NotNumbers(String),
    #[error("its header claims {0} bytes; the limit is {MAX_BYTES}")]
    TooLong(u64),
    #[error("it is truncated, within its header")]
    Truncated,
    #[error("its header opens {0} brackets; the limit is {MAX_BRACKETS}")]
    TooDeep(usize),
    #[error("its shape {0:?} is larger than any memory")]
    TooMany(Vec<u64>),
    #[error("it is not a .npy file: {0}")]
    Malformed(String),
    #[error("{0} bytes follow its first array, and writing over it would lose them")]
    Surplus(u64),
}

/// Leaves `file` at the first item.
pub fn read_header(file: &mut impl Read) -> Result<NpyHeader, Error> {
    let mut up_to = |bytes| {
        let mut found = Vec::new();
        file.take(bytes).read_to_end(&mut found).map(|_| found)
    };
    let magic = up_to(8)?;
    let width = match magic[..] {
        [] => return Err(Error::Empty),
        [b'P', b'K', 3, 4, ..] => return Err(Error::Archive),
        [0x93, b'N', b'U', b'M', b'P', b'Y', major, minor] => match (major, minor) {
            (1, 0) => 2,
            (2 | 3, 0) => 4,
            _ => return Err(Error::Version(major, minor)),
        },
        _ => return Err(Error::NotNpy),
    };
    let length = up_to(width)?;
    let claimed = length.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let mut text = up_to(claimed.min(MAX_BYTES))?;
    // The parser fails on some of these: records with long or Latin-1 headers, and units like `10s`.
    match text.strip_prefix(b"{'descr': ") {
        Some([b'[', ..]) => return Err(Error::NotNumbers("records".into())),
        Some([b'\'', _, b'M' | b'm', ..]) => {
            return Err(Error::NotNumbers("dates or times".into()));
        }
        _ => {}
    }
    if claimed > MAX_BYTES {
        return Err(Error::TooLong(claimed));
    }
    if length.len() as u64 != width || text.len() as u64 != claimed {
        return Err(Error::Truncated);
    }
    let brackets = text.iter().filter(|byte| b"([{".contains(byte)).count();
    if brackets > MAX_BRACKETS {
        return Err(Error::TooDeep(brackets));
    }

    // Python 2 wrote shapes as `(3L, 4L)`.
    for at in 1..text.len() {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }
    if let Some(shape) = overflowing_shape(&text) {
        return Err(Error::TooMany(shape));
    }
    NpyHeader::from_reader(&[magic, length, text].concat()[..]).map_err(|error| {
        // The library's later lines quote the whole header.
        Error::Malformed(error.to_string().lines().next().unwrap_or_default().into())
    })
}

/// Judges the `bytes` that follow a file's first array: more arrays, if `numpy.save` was given the
/// file again. Like `numpy.load` we read only the first, so the file must not be replaced.
pub fn check_surplus(path: &Path, bytes: u64, is_replaced: bool) -> Result<(), Error> {
    match (bytes, is_replaced) {
        (0, _) => {}
        (_, true) => return Err(Error::Surplus(bytes)),
        (_, false) => eprintln!(
            "warning: only the first array of {} is read; {bytes} bytes follow it",
            path.display()
        ),
    }
    Ok(())
}

/// The parser multiplies a shape's sizes unchecked.
fn overflowing_shape(text: &[u8]) -> Option<Vec<u64>> {
    let text = str::from_utf8(text).ok()?;
    let Value::Dict(entries) = text.strip_suffix('\n').unwrap_or(text).parse().ok()? else {
        return None;
    };
    let (_, shape) = entries.into_iter().rfind(|(key, _)| *key == Value::String("shape".into()))?;
    let sizes = shape.as_tuple().or(shape.as_list())?.iter().filter_map(Value::as_integer);
    let sizes = Vec::from_iter(sizes.filter_map(|size| u64::try_from(size).ok()));
    let items = sizes.iter().try_fold(1, |product, &size| size.max(1).checked_mul(product));
    items.is_none().then_some(sizes)
}
