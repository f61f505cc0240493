//! Search spaces: a TOML file for each algorithm, with a table for each class of types.

mod grid;

pub(crate) use grid::Grid;

use crate::class::{Class, Kind};
use crate::config::{Config, Name};
use crate::file::{self, Version};
use crate::plan::Workload;
use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use toml::{Table, Value};

// Each class has a copy of what is common, and each seed every field, so these multiply.
const MAX_BYTES: usize = 64 << 10;
const MAX_CLASSES: usize = 64;
const MAX_FIELDS: usize = 32;
const MAX_SEEDS: usize = 256;

/// What to try for one algorithm and class.
pub(crate) struct Space {
    pub(crate) algorithm: Name,
    pub(crate) class: Class,
    pub(crate) kernels: Vec<Name>,
    pub(crate) needs: Vec<Name>,
    /// The class's kernels that are not timed, but take the winner too.
    pub(crate) siblings: Vec<Name>,
    pub(crate) workloads: Vec<Workload>,
    pub(crate) grid: Grid,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Version,
    /// What each class has unless it says otherwise.
    #[serde(default)]
    common: Table,
    class: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declaration {
    name: Name,
    bytes: [u32; 2],
    #[serde(default)]
    kind: Kind,
    #[serde(default)]
    value_bytes: [u32; 2],
    channels: Option<[u32; 2]>,
    kernels: Vec<Name>,
    #[serde(default)]
    needs: Vec<Name>,
    #[serde(default)]
    siblings: Vec<Name>,
    #[serde(rename = "type")]
    scalar: Option<Name>,
    log2_items: u32,
    workloads: Vec<Workload>,
    values: BTreeMap<Name, Vec<u32>>,
    seeds: Vec<String>,
}

/// Every space in `folder`.
pub(crate) fn read(folder: &Path) -> Result<Vec<Space>> {
    let mut spaces = Vec::new();
    for (algorithm, path) in file::list(folder, ".toml")? {
        spaces.extend(file::parse(&path, |text| parse(&algorithm, text))?);
    }
    Ok(spaces)
}

fn parse(algorithm: &str, text: &str) -> Result<Vec<Space>> {
    let algorithm: Name = algorithm.parse().map_err(|error| anyhow!("{error}"))?;
    check_count("bytes", text.len(), MAX_BYTES)?;
    let File { common, class, .. } = toml::from_str(text)?;
    check_count("classes", class.len(), MAX_CLASSES)?;
    let mut spaces = Vec::<Space>::new();
    for (index, own) in class.into_iter().enumerate() {
        let declared = || Space::new(algorithm.clone(), overlay(common.clone(), own).try_into()?);
        let space = declared().with_context(|| format!("class {}", index + 1))?;
        let is_new = spaces.iter().all(|other| other.class.name != space.class.name);
        ensure!(is_new, "two classes are named `{}`", space.class);
        spaces.push(space);
    }
    Ok(spaces)
}

fn check_count(what: &str, count: usize, limit: usize) -> Result<()> {
    ensure!(count <= limit, "it has {count} {what}; the limit is {limit}");
    Ok(())
}

fn overlay(mut common: Table, own: Table) -> Table {
    for (key, value) in own {
        let value = match (common.remove(&key), value) {
            (Some(Value::Table(under)), Value::Table(over)) => overlay(under, over).into(),
            (_, value) => value,
        };
        common.insert(key, value);
    }
    common
}

impl Space {
    fn new(algorithm: Name, declaration: Declaration) -> Result<Self> {
        let Declaration { name, bytes, kind, value_bytes, channels, .. } = declaration;
        let Declaration { kernels, needs, siblings, mut workloads, .. } = declaration;
        ensure!(!kernels.is_empty() && !workloads.is_empty(), "it needs kernels and workloads");
        for workload in &mut workloads {
            workload.scalar = workload.scalar.take().or(declaration.scalar.clone());
            workload.log2_items.get_or_insert(declaration.log2_items);
        }
        check_count("fields", declaration.values.len(), MAX_FIELDS)?;
        check_count("seeds", declaration.seeds.len(), MAX_SEEDS)?;
        let mut grid = Grid::new(declaration.values)?;
        for seed in &declaration.seeds {
            let changes: Config = seed.parse().map_err(|error| anyhow!("{error}"))?;
            grid.add_seed(&changes).with_context(|| format!("the seed {seed}"))?;
        }
        ensure!(!declaration.seeds.is_empty(), "it needs a seed");
        let class = Class { kind, bytes, value_bytes, channels, name };
        Ok(Self { algorithm, class, kernels, needs, siblings, workloads, grid })
    }
}

impl fmt::Display for Space {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.algorithm, self.class)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPACE: &str = include_str!("../../tests/autotune/fixtures/scan.toml");

    #[test]
    fn a_class_overrides_what_is_common() {
        let spaces = parse("scan", SPACE).unwrap();
        let sizes = Vec::from_iter(spaces.iter().map(|space| space.workloads[0].log2_items));
        assert_eq!(sizes, [Some(12), Some(11)]);
        assert_eq!(spaces[1].workloads[0].to_string(), "scan u32 as u64");
        assert_eq!(spaces[1].grid.candidates(None, 99).len(), 2);
    }

    #[test]
    fn what_multiplies_is_limited() {
        let fields = String::from_iter((0..40).map(|field| format!("f{field} = [1], ")));
        for (text, expected) in [
            (format!("{SPACE}{}", "\n".repeat(MAX_BYTES)), "bytes; the limit is 65536"),
            (format!("{SPACE}{}", "[[class]]\n".repeat(63)), "65 classes; the limit is 64"),
            (SPACE.replace("values = {", &format!("values = {{{fields}")), "the limit is 32"),
            (SPACE.replace("seeds = [", &format!("seeds = [{}", "'',".repeat(256))), "is 256"),
        ] {
            let message = format!("{:#}", parse("scan", &text).err().unwrap());
            assert!(message.ends_with(expected), "{message}");
        }
    }

    #[test]
    fn mutated_spaces_never_panic() {
        let refused = mutants::check(SPACE, mutants::TEXT, 500, |bytes| {
            let spaces = parse("scan", &String::from_utf8_lossy(bytes));
            spaces.iter().flatten().for_each(|space| drop(space.grid.candidates(None, 9)));
            spaces.is_ok()
        });
        assert!(refused >= 250, "{refused}");
    }
}
