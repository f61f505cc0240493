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
    /// This line has bytes that are not text.
    #[error("it is not UTF-8 text, from line {0}")]
    NotText(usize),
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
    text(&read(path, limit)?)
}

/// UTF-8, or the encoding that a byte-order mark names.
pub fn text(bytes: &[u8]) -> Result<String, Error> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into()),
        (text, _, true) => {
            let sound = text.chars().take_while(|&c| c != char::REPLACEMENT_CHARACTER);
            Err(Error::NotText(sound.filter(|&c| c == '\n').count() + 1))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_names_the_encoding_and_is_dropped() {
        for bytes in ["é".as_bytes(), "\u{feff}é".as_bytes(), b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"]
        {
            assert_eq!(text(bytes).unwrap(), "é");
        }
        assert!(matches!(text(b"tea\ncaf\xe9\n"), Err(Error::NotText(2))));
    }

    #[test]
    #[cfg(unix)]
    fn an_endless_file_is_refused() {
        assert!(matches!(read(Path::new("/dev/zero"), 9), Err(Error::TooLarge(9))));
    }
}
