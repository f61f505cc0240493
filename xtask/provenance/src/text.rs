//! Text and JSON files.

use crate::{Error, FORMAT_VERSION, MAX_FILE_BYTES, Result};
use readers::file;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::path::Path;

/// Refuses a file past [`MAX_FILE_BYTES`].
pub(crate) fn check_size(name: &str, bytes: u64) -> Result<()> {
    if bytes > MAX_FILE_BYTES {
        return Err(Error::input(name, file::Error::TooLarge(MAX_FILE_BYTES)));
    }
    Ok(())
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
    file::read_text(path, MAX_FILE_BYTES).map_err(Error::at(path))
}

/// Indented JSON with a final newline.
pub(crate) fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every map here has string keys") + "\n"
}
