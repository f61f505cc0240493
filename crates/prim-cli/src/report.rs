//! What `check` and `bench` share: choosing rows, showing progress and printing results.

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish};
use offload::Device;
use regex_lite::Regex;
use serde::Serialize;
use serde_json::Value;
use std::io::{Write, stdout};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,

    /// Run only what this regular expression matches, as in 'scan|sort u32$'; may be repeated
    #[arg(long, value_name = "REGEX")]
    filter: Vec<Regex>,
}

/// A line of results.
pub(crate) trait Line {
    /// Its headings and cells. The first is its name, and the others are figures.
    fn cells(&self) -> Vec<(String, String)>;
}

impl Options {
    pub(crate) fn selects(&self, name: &str) -> bool {
        self.filter.is_empty() || self.filter.iter().any(|filter| filter.is_match(name))
    }

    /// Prints `json` if that was asked for, and otherwise the device's name and `text`.
    pub(crate) fn print(&self, device: &Device, json: &Value, text: &str) -> Result<()> {
        Ok(match self.json {
            true => writeln!(stdout(), "{json:#}"),
            false => writeln!(stdout(), "{device} ({})\n\n{text}", device.name()),
        }?)
    }
}

pub(crate) fn table<'a, L: Line + 'a>(lines: impl IntoIterator<Item = &'a L>) -> String {
    let rows: Vec<_> = lines.into_iter().map(Line::cells).collect();
    let widest = rows.iter().max_by_key(|cells| cells.len()).into_iter().flatten();
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(widest.map(|(heading, _)| heading));
    table.add_rows(rows.iter().map(|cells| cells.iter().map(|(_, cell)| cell)));
    for figures in table.column_iter_mut().skip(1) {
        figures.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}

pub(crate) fn json(device: &Device, lines: &[impl Serialize]) -> Value {
    serde_json::json!({
        "version": 1,
        "device": device.to_string(),
        "device_name": device.name(),
        "rows": lines,
    })
}

/// A bar on stderr, if that is a terminal, which goes when it is dropped.
pub(crate) fn progress(steps: usize) -> ProgressBar {
    ProgressBar::new(steps as u64).with_finish(ProgressFinish::AndClear)
}
