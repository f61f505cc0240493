//! What `autotune build` leaves for `autotune run`: `plan.json`, and the packs that it names.

use crate::class::Class;
use crate::config::{Config, Name};
use crate::file::Version;
use crate::subject::Subject;
use serde::{Deserialize, Serialize};
use std::fmt;

pub(crate) const FILE_NAME: &str = "plan.json";

#[derive(Deserialize, Serialize)]
pub(crate) struct Plan {
    pub(crate) version: Version,
    #[serde(default)]
    pub(crate) subject: Subject,
    pub(crate) arch: Name,
    #[serde(deserialize_with = "crate::file::numbered", skip_serializing)]
    pub(crate) heats: Vec<Heat>,
}

/// The candidates for one algorithm and class.
#[derive(Deserialize, Serialize)]
pub(crate) struct Heat {
    pub(crate) algorithm: Name,
    pub(crate) class: Class,
    /// The kernels that differ between candidates.
    pub(crate) kernels: Vec<Name>,
    /// Other kernels that the workloads load. They are in the default's pack.
    pub(crate) needs: Vec<Name>,
    pub(crate) workloads: Vec<Workload>,
    /// The config that the tables have now.
    pub(crate) current: Option<Config>,
    /// The default comes first.
    pub(crate) candidates: Vec<Candidate>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Candidate {
    pub(crate) config: Config,
    #[serde(flatten)]
    pub(crate) build: Built,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Built {
    /// Its kernels are in the pack with this checksum.
    Pack(u32),
    /// Why it is not to be run.
    Dropped(String),
}

pub(crate) fn pack_name(checksum: u32) -> String {
    format!("{checksum:08x}.pack")
}

/// A row of `prim bench` or a product of the DNN engine, and what to change about it.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Workload {
    pub(crate) row: String,
    #[serde(rename = "type")]
    pub(crate) scalar: Option<Name>,
    /// How many of each item's low bits are random. The others are zero.
    pub(crate) random_bits: Option<u32>,
    pub(crate) log2_items: Option<u32>,
}

impl fmt::Display for Heat {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.algorithm, self.class)
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.row)?;
        self.scalar.iter().try_for_each(|scalar| write!(out, " as {scalar}"))?;
        self.random_bits.iter().try_for_each(|bits| write!(out, ", {bits} random bits"))
    }
}
