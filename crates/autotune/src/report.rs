//! `autotune report`.

use crate::config::{Config, Name};
use crate::contest::{Contest, Contests, Event, Standing, Standings};
use crate::generate::{Format, Inputs};
use crate::tables::Winners;
use crate::{results, rocprim};
use anyhow::{Result, ensure};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::PathBuf;
use tera::{Context, Tera};

/// How the names of the fields along a heat map's sides end.
const ROW_FIELDS: &[&str] = &["threads", "bs"];
const COLUMN_FIELDS: &[&str] = &["items", "vectors", "ipt"];
/// The most rows or columns in a heat map, and lines in a list.
const MOST_STEPS: usize = 32;
const MOST_LINES: usize = 100;
/// A cell is one shade darker for each of these shares of the best speed that it reaches.
const SHADES: [f64; 6] = [0.6, 0.75, 0.85, 0.92, 0.96, 0.99];

#[derive(clap::Args)]
pub struct Report {
    #[command(flatten)]
    inputs: Inputs,
    /// The page
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// prim's winners so far, which stay if they are within the noise
    #[arg(long, value_name = "DIR")]
    winners: Option<PathBuf>,
}

/// One contest.
#[derive(Serialize)]
struct Card {
    class: String,
    gpu: String,
    winner: Option<Line>,
    map: Option<HeatMap>,
    lines: Vec<Line>,
    timed: usize,
    failures: Vec<[String; 2]>,
}

#[derive(Serialize)]
struct Line {
    config: String,
    is_default: bool,
    speed: String,
    noise: String,
    gain: Option<String>,
}

#[derive(Serialize)]
struct HeatMap {
    fields: [Name; 2],
    columns: Vec<u32>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    value: u32,
    cells: Vec<Option<Cell>>,
}

/// The fastest config that has a row's and a column's values.
#[derive(Serialize)]
struct Cell {
    line: Line,
    percent: String,
    shade: usize,
    is_winner: bool,
}

impl Report {
    pub(crate) fn run(&self) -> Result<()> {
        let Inputs { files, format, templates, subject } = &self.inputs;
        ensure!(!files.is_empty(), "no result file was given");
        let sections = match format {
            Format::Prim => {
                let winners = Winners::read(&self.winners.clone().unwrap_or(subject.winners()))?;
                let contests = results::read(files, &subject.templates(templates.as_deref())?)?;
                sections(&contests, |event, all| {
                    Ok(all.winner(winners.current(event)).map(config))
                })?
            }
            Format::Rocprim => {
                let algorithms = rocprim::Algorithms::load(templates.as_deref())?;
                let contests = algorithms.read(files)?;
                sections(&contests, |event, all| {
                    Ok(algorithms.winner(&event.algorithm, all)?.map(config))
                })?
            }
        };
        let mut context = Context::new();
        context.insert("sections", &sections);
        context.insert("shades", &SHADES.map(|share| format!("{:.0}", share * 100.0)));
        context.insert("style", include_str!("../templates/report.css"));
        let page = Tera::one_off(include_str!("../templates/report.html.tera"), &context, true)?;
        Ok(output_file::write(&self.out, page)?)
    }
}

fn config(standing: &Standing<'_>) -> Config {
    standing.config.clone()
}

/// Each algorithm, with its cards.
fn sections<C: Display>(
    contests: &Contests<C>,
    winner: impl Fn(&Event<C>, &Standings<'_>) -> Result<Option<Config>>,
) -> Result<Vec<(Name, Vec<Card>)>> {
    let mut sections = BTreeMap::<_, Vec<_>>::new();
    for (event, contest) in contests {
        let standings = contest.standings();
        let winner = winner(event, &standings)?;
        let winner = standings.0.iter().find(|standing| Some(standing.config) == winner.as_ref());
        sections
            .entry(event.algorithm.clone())
            .or_default()
            .push(card(event, contest, &standings, winner));
    }
    Ok(sections.into_iter().collect())
}

fn card<C: Display>(
    event: &Event<C>,
    contest: &Contest,
    all: &Standings<'_>,
    winner: Option<&Standing<'_>>,
) -> Card {
    let failures = contest
        .failures()
        .map(|(config, reason)| [spaced(config), reason.chars().take(400).collect()]);
    Card {
        class: event.class.to_string(),
        gpu: event.gpu.to_string(),
        winner: winner.map(|winner| line(all, winner)),
        map: heat_map(all, winner),
        lines: all.0.iter().take(MOST_LINES).map(|standing| line(all, standing)).collect(),
        timed: all.0.len(),
        failures: failures.take(MOST_LINES).collect(),
    }
}

/// So that lines can break between fields.
fn spaced(config: &Config) -> String {
    config.to_string().replace(',', ", ")
}

fn line(all: &Standings<'_>, standing: &Standing<'_>) -> Line {
    Line {
        config: spaced(standing.config),
        is_default: standing.is_default,
        speed: format!("{:.2}", standing.speed / 1e9),
        noise: format!("{:.2}%", standing.noise * 100.0),
        gain: all.gain(standing).map(|gain| format!("{:+.1}%", (gain - 1.0) * 100.0)),
    }
}

fn heat_map(all: &Standings<'_>, winner: Option<&Standing<'_>>) -> Option<HeatMap> {
    let named = all.0.iter().find(|standing| !standing.config.is_empty())?.config;
    let field = |ends: &[&str]| {
        let fields = named.numbers.keys().filter(|name| ends.iter().any(|end| name.ends_with(end)));
        fields.min_by_key(|name| name.len())
    };
    let fields = [field(ROW_FIELDS)?.clone(), field(COLUMN_FIELDS)?.clone()];
    let place = |standing: &Standing<'_>| {
        let [row, column] =
            fields.each_ref().map(|field| standing.config.numbers.get(field).copied());
        row.zip(column)
    };

    let (mut rows, mut columns, mut shown) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
    for standing in winner.into_iter().chain(&all.0) {
        let Some((row, column)) = place(standing) else { continue };
        let has_room =
            |side: &BTreeSet<u32>, value| side.len() < MOST_STEPS || side.contains(&value);
        if has_room(&rows, row) && has_room(&columns, column) {
            rows.insert(row);
            columns.insert(column);
            shown.entry((row, column)).or_insert(standing);
        }
    }
    let cell = |standing: &&Standing<'_>| {
        let share = standing.speed / all.0[0].speed;
        Cell {
            line: line(all, standing),
            percent: format!("{:.0}", share * 100.0),
            shade: SHADES.partition_point(|&least| least <= share),
            is_winner: winner.is_some_and(|winner| winner.config == standing.config),
        }
    };
    let rows = rows.into_iter().map(|value| Row {
        value,
        cells: columns.iter().map(|&column| shown.get(&(value, column)).map(cell)).collect(),
    });
    Some(HeatMap { rows: rows.collect(), columns: columns.iter().copied().collect(), fields })
}
