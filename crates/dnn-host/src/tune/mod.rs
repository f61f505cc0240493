//! Autotuning: times every engine and knob combination on each part of a graph.

mod store;
mod timing;

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use dnn_plugin::{Constraint, Graph, Knob, KnobValue, Settings};

pub(crate) use store::Store;
use timing::Bench;
pub use timing::{Strategy, Timing};

use crate::plan::over_budget;
use crate::select::{Offer, Piece};
use crate::{EngineInfo, Error, PlanOptions, Refusal, Result, Session, lock};

/// The most knob combinations that are tried on one engine.
const MOST_COMBINATIONS: usize = 10_000;

/// Whether engines first get to search for themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TuneMode {
    /// Times each candidate as it is.
    #[default]
    Standard,
    /// First primes each engine that has [`Knob::BENCHMARKING`], by running a plan with it set.
    Exhaustive,
}

/// What follows when priming fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PrimingFailure {
    /// Tuning stops with the error.
    #[default]
    Abort,
    /// The candidate is timed unprimed.
    BenchmarkUnprimed,
}

/// Orders two trials that succeeded, the better first.
pub type Ranker = Arc<dyn Fn(&Trial, &Trial) -> Ordering + Send + Sync>;

/// How to tune.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct TuneOptions {
    /// The engines, fixed knobs and budget. Results are replayed in plans with the same knobs.
    pub plan: PlanOptions,
    /// Whether to prime.
    pub mode: TuneMode,
    /// What follows when priming fails.
    pub priming_failure: PrimingFailure,
    /// How often to run each candidate.
    pub strategy: Strategy,
    /// Knobs to vary, besides those that start with [`Knob::TUNABLE_PREFIX`] and are not fixed.
    pub sweep: Vec<String>,
    /// Replaces ranking by least time, unless it panics.
    pub ranker: Option<Ranker>,
}

/// One engine with one set of knobs, and how it did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// 0 for the winner; `None` (hipDNN's -1) if it failed or was over budget.
    pub rank: Option<usize>,
    /// The engine.
    pub engine: EngineInfo,
    /// The values of the knobs that were varied.
    pub knobs: Settings,
    /// Its times, or why it has none.
    pub outcome: Result<Timing, String>,
    /// The engine's workspace, in bytes.
    pub workspace: usize,
    /// Whether the engine can be primed.
    pub supports_exhaustive: bool,
    /// Whether it was.
    pub ran_exhaustive: bool,
    /// Why exhaustive tuning left it unprimed, although it can be primed.
    pub unprimed_reason: Option<String>,
}

/// The trials for one part of a graph, the best first and failures last.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PartTuning {
    /// Positions in [`Graph::nodes`].
    pub nodes: Range<usize>,
    /// Never empty, and the first succeeded.
    pub trials: Vec<Trial>,
}

impl Session {
    /// Times the candidates for each part of a graph, on generated inputs, and saves the winners.
    /// Later plans use them, in this process and others, for the same part on the same kind of device.
    pub fn tune(&self, graph: &Graph, options: &TuneOptions) -> Result<Vec<PartTuning>> {
        self.tune_with_progress(graph, options, |_, _| {})
    }

    /// As [`Self::tune`], telling `progress` how many parts are done, of how many.
    pub fn tune_with_progress(
        &self,
        graph: &Graph,
        options: &TuneOptions,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Vec<PartTuning>> {
        let split = self.split(graph, &options.plan)?;
        let (mut results, mut seen) = (Vec::new(), HashMap::<_, Vec<Trial>>::new());
        for piece in &split.pieces {
            progress(results.len(), split.pieces.len());
            let trials = seen.entry(piece.graph.fingerprint()).or_default();
            if trials.is_empty() {
                *trials = self.tune_piece(piece, options, split.allowance)?;
            }
            results.push(PartTuning { nodes: piece.nodes.clone(), trials: trials.clone() });
        }
        Ok(results)
    }

    fn tune_piece(
        &self,
        piece: &Piece,
        options: &TuneOptions,
        allowance: Option<usize>,
    ) -> Result<Vec<Trial>> {
        let mut bench = Bench::new(&self.queue, &piece.graph)?;
        let mut trials = Vec::new();
        for offer in piece.offers() {
            for knobs in combinations(&offer, options)? {
                trials.push(self.trial(&mut bench, piece, &offer, knobs, options, allowance)?);
            }
        }
        let trials = ranked(trials, options.ranker.as_ref());
        let winner = trials.first().filter(|trial| trial.outcome.is_ok());
        let Some((winner, offer)) = winner.and_then(|trial| {
            Some((trial, piece.offers().find(|offer| *offer.engine == trial.engine)?))
        }) else {
            let refusal = |trial: Trial| {
                Some(Refusal { engine: trial.engine.name, reason: trial.outcome.err()? })
            };
            return Err(piece.no_engine(trials.into_iter().filter_map(refusal).collect()));
        };
        self.store.save(&piece.graph, &options.plan.knobs, &offer, winner)?;
        lock(&self.cache).clear();
        Ok(trials)
    }

    fn trial(
        &self,
        bench: &mut Bench,
        piece: &Piece,
        offer: &Offer,
        knobs: Settings,
        options: &TuneOptions,
        allowance: Option<usize>,
    ) -> Result<Trial> {
        let mut wanted = options.plan.knobs.clone();
        wanted.remove(Knob::BENCHMARKING);
        wanted.extend(knobs.clone());
        let settings = offer.settings(&wanted, options.plan.raw_knobs, allowance)?;

        let supports_exhaustive = offer.knob(Knob::BENCHMARKING).is_some();
        let primes = supports_exhaustive && options.mode == TuneMode::Exhaustive;
        let mut unprimed_reason = None;
        if primes {
            let mut settings = settings.clone();
            settings.insert(Knob::BENCHMARKING.into(), KnobValue::Int(1));
            let primed = offer.prepare(piece, &settings).and_then(|context| {
                over_budget(&context, allowance)
                    .map_or_else(|| bench.run(&context).map(|_| None), |reason| Ok(Some(reason)))
            });
            unprimed_reason = match primed {
                Ok(skipped) => skipped,
                Err(error) if options.priming_failure == PrimingFailure::BenchmarkUnprimed => {
                    Some(error.to_string())
                }
                Err(error) => {
                    return Err(Error::Priming {
                        engine: offer.engine.name.clone(),
                        cause: error.into(),
                    });
                }
            };
        }

        let context = offer.prepare(piece, &settings).map_err(|error| error.to_string());
        let workspace = context.as_ref().map_or(0, |context| context.workspace);
        let outcome = context.and_then(|context| match over_budget(&context, allowance) {
            Some(reason) => Err(reason),
            None => {
                options.strategy.measure(|| bench.run(&context)).map_err(|error| error.to_string())
            }
        });
        let (engine, ran_exhaustive) = (offer.engine.clone(), primes && unprimed_reason.is_none());
        Ok(Trial {
            rank: None,
            engine,
            knobs,
            outcome,
            workspace,
            supports_exhaustive,
            ran_exhaustive,
            unprimed_reason,
        })
    }
}

/// Every combination of values for the knobs to vary.
fn combinations(offer: &Offer, options: &TuneOptions) -> Result<Vec<Settings>> {
    let varies = |Knob { id, .. }: &&Knob| {
        let asked = id.starts_with(Knob::TUNABLE_PREFIX) || options.sweep.contains(id);
        asked && id != Knob::BENCHMARKING && !options.plan.knobs.contains_key(id)
    };
    let mut combinations = vec![Settings::new()];
    for knob in offer.knobs.iter().filter(varies) {
        let values = match knob.constraint {
            Constraint::OneOf(ref values) => values.clone(),
            Constraint::Ints { min, max, step } => (min..=max)
                .step_by(step.max(1) as usize)
                .take(MOST_COMBINATIONS + 1)
                .map(KnobValue::Int)
                .collect(),
            _ => vec![knob.default.clone()],
        };
        if combinations.len() * values.len() > MOST_COMBINATIONS {
            return Err(Error::Sweep {
                engine: offer.engine.name.clone(),
                limit: MOST_COMBINATIONS,
            });
        }
        let with = |settings: &Settings, value: &KnobValue| {
            settings.clone().into_iter().chain([(knob.id.clone(), value.clone())]).collect()
        };
        combinations = combinations
            .iter()
            .flat_map(|each| values.iter().map(|value| with(each, value)))
            .collect();
    }
    Ok(combinations)
}

fn ranked(trials: Vec<Trial>, ranker: Option<&Ranker>) -> Vec<Trial> {
    let (mut passed, failed): (Vec<_>, Vec<_>) =
        trials.into_iter().partition(|trial| trial.outcome.is_ok());
    passed.sort_by_key(|trial| trial.outcome.as_ref().ok().map(|timing| timing.min));
    if let Some(ranker) = ranker {
        let mut reordered = passed.clone();
        if catch_unwind(AssertUnwindSafe(|| reordered.sort_by(|a, b| ranker(a, b)))).is_ok() {
            passed = reordered;
        }
    }
    let rank = |(rank, trial)| Trial { rank: Some(rank), ..trial };
    passed.into_iter().enumerate().map(rank).chain(failed).collect()
}
