//! The types that share one of prim's configs.

use crate::config::Name;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A class of types. Where two overlap, the one that sorts first applies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) struct Class {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) kind: Kind,
    /// The least and the greatest size of an item.
    pub(crate) bytes: [u32; 2],
    /// The same for the values that move with the items.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) value_bytes: [u32; 2],
    /// A histogram's channels, and its active ones; `None` for any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) channels: Option<[u32; 2]>,
    /// What is measured for the whole class, such as `u32`.
    pub(crate) name: Name,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Float,
    NotFloat,
    #[default]
    Any,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Class {
    /// As in `floats of 3 to 4 bytes`.
    pub(crate) fn describe(&self) -> String {
        let sizes = |[least, most]: [u32; 2]| match most {
            1 => "1 byte".into(),
            _ if least == most => format!("{most} bytes"),
            _ => format!("{least} to {most} bytes"),
        };
        let kind = match self.kind {
            Kind::Float => "floats",
            Kind::NotFloat => "non-floats",
            Kind::Any => "items",
        };
        let mut text = format!("{kind} of {}", sizes(self.bytes));
        if !is_default(&self.value_bytes) {
            text += &format!(" with values of {}", sizes(self.value_bytes));
        }
        if let Some([channels, active]) = self.channels {
            text += &format!(", {active} of {channels} channels");
        }
        text
    }
}

impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(out)
    }
}
