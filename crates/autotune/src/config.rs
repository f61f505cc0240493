//! A config, and the names that are safe to write into code.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

const MAX_NAME_BYTES: usize = 64;

/// ASCII letters, digits and `_`: harmless in a comment, a string, a file's name and a terminal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub(crate) struct Name(String);

impl Name {
    /// Any text as a name: `NVIDIA H100 80GB` becomes `nvidia_h100_80gb`.
    pub(crate) fn from_text(text: &str) -> Self {
        let words =
            text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = Vec::from_iter(words).join("_").to_ascii_lowercase();
        name.truncate(MAX_NAME_BYTES);
        Self(if name.is_empty() { "unnamed".into() } else { name })
    }
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_plain && (1..=MAX_NAME_BYTES).contains(&text.len()) {
            return Ok(Self(text));
        }
        let shown: String = text.chars().take(2 * MAX_NAME_BYTES).collect();
        Err(format!("{shown:?} is not a name of 1 to {MAX_NAME_BYTES} letters, digits and `_`"))
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0)
    }
}

/// A value for each field. With no fields, it stands for a default whose values are not known.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(transparent)]
pub(crate) struct Config {
    pub(crate) numbers: BTreeMap<Name, u32>,
    /// Enumerators, which only rocPRIM's configs have.
    #[serde(skip)]
    pub(crate) words: BTreeMap<Name, Name>,
}

impl Config {
    pub(crate) fn is_empty(&self) -> bool {
        self.numbers.is_empty() && self.words.is_empty()
    }
}

/// From `threads:256,items:8`, as the `PRIM_*` variables have it.
impl FromStr for Config {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let field = |text: &str| {
            let parts = text.split_once(':');
            parts
                .and_then(|(name, number)| name.trim().parse().ok().zip(number.trim().parse().ok()))
                .ok_or_else(|| format!("{text:?} is not of the form field:number"))
        };
        let numbers = list.split(',').map(field).collect::<Result<_, _>>()?;
        Ok(Self { numbers, ..Self::default() })
    }
}

impl fmt::Display for Config {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers = self.numbers.iter().map(|(name, number)| format!("{name}:{number}"));
        let words = self.words.iter().map(|(name, word)| format!("{name}:{word}"));
        let list = Vec::from_iter(numbers.chain(words)).join(",");
        out.pad(if self.is_empty() { "the default" } else { &list })
    }
}
