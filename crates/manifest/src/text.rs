//! Text files, as people save them.

use crate::{Error, FORMAT_VERSION, MAX_FILE_BYTES, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Refuses a file past [`MAX_FILE_BYTES`].
pub(crate) fn check_size(name: &str, bytes: u64) -> Result<()> {
    if bytes > MAX_FILE_BYTES {
        return Err(Error::input(name, format!("larger than the limit of {MAX_FILE_BYTES} bytes")));
    }
    Ok(())
}

/// The text of a UTF-8 file, less any byte-order mark.
pub(crate) fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] = bytes {
        return Err(Error::input(name, "this is UTF-16; save it as UTF-8"));
    }
    let text = str::from_utf8(bytes).map_err(|error| Error::input(name, error))?;
    Ok(text.trim_start_matches('\u{FEFF}').into())
}

/// Reads a JSON file.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read(path)?).map_err(Error::at(path))
}

/// Reads a JSON file unless its `format_version` is another, which could change any other key.
pub(crate) fn read_versioned_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    #[serde(expecting = "a JSON object")]
    struct Header {
        format_version: Option<u32>,
    }
    let text = read(path)?;
    match serde_json::from_str::<Header>(&text).map_err(Error::at(path))?.format_version {
        None | Some(FORMAT_VERSION) => serde_json::from_str(&text).map_err(Error::at(path)),
        Some(other) => Err(Error::at(path)(format!(
            "it has format version {other}, and this program reads version {FORMAT_VERSION}"
        ))),
    }
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::at(path))?;
    let name = path.display().to_string();
    check_size(&name, bytes.len() as u64)?;
    decode(&name, &bytes)
}

/// Indented JSON with a final newline.
pub(crate) fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every map here has string keys") + "\n"
}
