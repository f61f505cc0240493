//! Reading and writing the files that pass between the steps.

use anyhow::{Context, Result};
use serde::de::{self, DeserializeOwned, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// The largest file that is read.
const MAX_BYTES: u64 = 256 << 20;

/// The version of every format here. No other can be read.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(try_from = "u64", into = "u64")]
pub(crate) struct Version;

impl From<Version> for u64 {
    fn from(_: Version) -> Self {
        1
    }
}

impl TryFrom<u64> for Version {
    type Error = String;

    fn try_from(found: u64) -> Result<Self, String> {
        let known = u64::from(Self);
        (found == known).then_some(Self).ok_or_else(|| {
            format!("it has format version {found}, and this program reads version {known}")
        })
    }
}

#[cfg(feature = "run")]
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    readers::file::read(path, MAX_BYTES).with_context(|| path.display().to_string())
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    Ok(readers::file::read_text(path, MAX_BYTES)?)
}

/// Passes a file's text to `parse`, and names the file in any error.
pub(crate) fn parse<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    read_text(path).and_then(|text| parse(&text)).with_context(|| path.display().to_string())
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(path, |text| Ok(serde_json::from_str(text)?))
}

/// The files in `folder` whose names end in `suffix`, by the rest of their names.
pub(crate) fn list(folder: &Path, suffix: &str) -> Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let stem = name.strip_suffix(suffix).filter(|stem| !stem.starts_with('.'));
        files.extend(stem.map(|stem| (stem.into(), entry.path())));
    }
    files.sort();
    Ok(files)
}

/// `head` as a JSON object, with a last field that has one of `records` on each line.
pub(crate) fn to_json(
    head: &impl Serialize,
    field: &str,
    records: &[impl Serialize],
) -> Result<String> {
    let head = serde_json::to_string(head)?;
    let head = head.strip_suffix('}').context("the head is not an object")?;
    let lines: Vec<_> = records.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
    Ok(format!("{head},\"{field}\":[\n{}\n]}}\n", lines.join(",\n")))
}

/// Deserialises a list, and says in which record a fault lies.
pub(crate) fn numbered<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<Vec<T>, D::Error> {
    struct Records<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Records<T> {
        type Value = Vec<T>;

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("a list of records")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
            let mut records = Vec::new();
            let at = |index, error| de::Error::custom(format!("{}: {error}", record(index)));
            while let Some(next) = list.next_element().map_err(|error| at(records.len(), error))? {
                records.push(next);
            }
            Ok(records)
        }
    }
    input.deserialize_seq(Records(PhantomData))
}

/// How errors name the record at `index`.
pub(crate) fn record(index: usize) -> String {
    format!("record {}", index + 1)
}
