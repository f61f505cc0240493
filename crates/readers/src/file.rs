//! Whole files of bounded size, and text as people save it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It has more than this many bytes.
    #[error("it is larger than the limit of {0} bytes")]
    TooLarge(u64),
    /// It is text as Windows PowerShell writes it.
    #[error("it is UTF-16; save it as UTF-8")]
    Utf16,
    /// The byte at this offset is not UTF-8.
    #[error("it is not UTF-8 text, from byte {0}")]
    NotUtf8(usize),
}

/// A file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe has no length until it has been read.
    let fits = file.metadata()?.len() <= limit
        && file.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit;
    if fits { Ok(bytes) } else { Err(Error::TooLarge(limit)) }
}

/// The [`text`] of a file of at most `limit` bytes.
pub fn read_text(path: &Path, limit: u64) -> Result<String, Error> {
    text(read(path, limit)?)
}

/// UTF-8, less any byte-order mark.
pub fn text(bytes: Vec<u8>) -> Result<String, Error> {
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [(1..), 0, ..] | [0, (1..), ..] = *bytes {
        return Err(Error::Utf16);
    }
    let mut text = String::from_utf8(bytes)
        .map_err(|error| Error::NotUtf8(error.utf8_error().valid_up_to()))?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_is_dropped_and_other_encodings_are_named() {
        assert_eq!(text("\u{feff}{}\r\n".into()).unwrap(), "{}\r\n");
        for utf16 in [&b"\xff\xfe{\0"[..], b"\xfe\xff\0{", b"{\0}\0", b"\0{\0}"] {
            assert!(matches!(text(utf16.into()), Err(Error::Utf16)), "{utf16:?}");
        }
        assert!(matches!(text(b"caf\xe9".into()), Err(Error::NotUtf8(3))));
    }

    #[test]
    #[cfg(unix)]
    fn an_endless_file_is_refused() {
        assert!(matches!(read(Path::new("/dev/zero"), 9), Err(Error::TooLarge(9))));
    }
}
