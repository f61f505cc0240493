//! Which configs of a space are tried, and in what order.

use crate::config::{Config, Name};
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The fields that matter most, and so are varied first.
const TILE_FIELDS: [&str; 3] = ["vectors", "items", "threads"];

/// The values that each field may take, and where to start looking.
pub(crate) struct Grid {
    values: BTreeMap<Name, BTreeSet<u32>>,
    seeds: Vec<Config>,
}

impl Grid {
    pub(super) fn new(values: BTreeMap<Name, Vec<u32>>) -> Result<Self> {
        let mut grid = Self { values: BTreeMap::new(), seeds: Vec::new() };
        for (field, values) in values {
            ensure!(!values.is_empty(), "`{field}` has no values");
            grid.values.insert(field, values.into_iter().collect());
        }
        Ok(grid)
    }

    pub(super) fn add_seed(&mut self, changes: &Config) -> Result<()> {
        self.seeds.push(self.complete(changes)?);
        Ok(())
    }

    /// Puts these seeds before the others.
    pub(crate) fn prefer(&mut self, seeds: &[&Config]) -> Result<()> {
        let seeds: Vec<_> = seeds.iter().map(|seed| self.complete(seed)).collect::<Result<_>>()?;
        self.seeds.splice(..0, seeds);
        Ok(())
    }

    /// A field that a seed leaves out is as in the first seed, or has its only value.
    fn complete(&self, changes: &Config) -> Result<Config> {
        let mut seed = self.seeds.first().cloned().unwrap_or_default();
        seed.numbers.extend(changes.numbers.clone());
        if let Some(field) = seed.numbers.keys().find(|field| !self.values.contains_key(field)) {
            anyhow::bail!("there is no field `{field}`");
        }
        for (field, values) in &self.values {
            let only = values.first().filter(|_| values.len() == 1);
            let value = seed.numbers.get(field).or(only);
            let value = *value.with_context(|| format!("`{field}` is missing"))?;
            seed.numbers.insert(field.clone(), value);
        }
        Ok(seed)
    }

    /// Gives `field` these values alone, and moves the seeds to the nearest. `false` if there is no
    /// such field.
    pub(crate) fn narrow(&mut self, field: &Name, values: &[u32]) -> bool {
        let Some(allowed) = self.values.get_mut(field) else { return false };
        *allowed = values.iter().copied().collect();
        for own in self.seeds.iter_mut().filter_map(|seed| seed.numbers.get_mut(field)) {
            *own = allowed.iter().copied().min_by_key(|value| value.abs_diff(*own)).unwrap_or(*own);
        }
        true
    }

    /// Up to `limit` configs: `current`, the seeds, and then the grid outward from those, a step of
    /// one field at a time. So tuning again searches around the last winner.
    pub(crate) fn candidates(&self, current: Option<&Config>, limit: usize) -> Vec<Config> {
        let current = current.filter(|config| config.numbers.keys().eq(self.values.keys()));
        let mut waiting: VecDeque<_> = current.into_iter().chain(&self.seeds).cloned().collect();
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        while let Some(config) = waiting.pop_front().filter(|_| found.len() < limit) {
            if seen.insert(config.clone()) {
                waiting.extend(self.neighbours(&config));
                found.push(config);
            }
        }
        found
    }

    fn neighbours(&self, config: &Config) -> Vec<Config> {
        let mut fields = Vec::from_iter(&config.numbers);
        fields.sort_by_key(|(field, _)| !TILE_FIELDS.contains(&&***field));
        let mut neighbours = Vec::new();
        for (field, own) in fields {
            let values = &self.values[field];
            for &value in [values.iter().find(|&v| v > own), values.range(..own).next_back()]
                .into_iter()
                .flatten()
            {
                neighbours.push_mut(config.clone()).numbers.insert(field.clone(), value);
            }
        }
        neighbours
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid() -> Grid {
        let values = [("pause", vec![0, 9]), ("threads", vec![64, 128, 256, 512])];
        let mut grid = Grid::new(values.map(|(f, v)| (f.parse().unwrap(), v)).into()).unwrap();
        grid.add_seed(&"threads:128,pause:0".parse().unwrap()).unwrap();
        grid
    }

    fn listed(grid: &Grid, current: Option<&str>, limit: usize) -> Vec<Vec<u32>> {
        let current = current.map(|config| config.parse().unwrap());
        let candidates = grid.candidates(current.as_ref(), limit).into_iter();
        candidates.map(|config| config.numbers.into_values().collect()).collect()
    }

    #[test]
    fn the_search_spreads_from_the_seeds_over_the_whole_grid() {
        assert_eq!(listed(&grid(), None, 4), [[0, 128], [0, 256], [0, 64], [9, 128]]);
        assert_eq!(listed(&grid(), None, 99).len(), 8);
        assert_eq!(listed(&grid(), Some("threads:512,pause:9"), 3), [[9, 512], [0, 128], [9, 256]]);
        assert_eq!(listed(&grid(), Some("threads:512"), 1), [[0, 128]], "its fields are outdated");
    }

    #[test]
    fn a_grid_can_be_narrowed_and_seeded() {
        let mut grid = grid();
        assert!(grid.narrow(&"threads".parse().unwrap(), &[192, 1024]));
        grid.prefer(&[&"pause:5".parse().unwrap()]).unwrap();
        assert_eq!(listed(&grid, None, 3), [[5, 192], [0, 192], [5, 1024]]);
        let error = grid.prefer(&[&"warps:5".parse().unwrap()]).unwrap_err();
        assert_eq!(error.to_string(), "there is no field `warps`");
    }
}
