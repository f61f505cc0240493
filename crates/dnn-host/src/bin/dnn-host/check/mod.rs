//! `dnn-host check`.

mod cases;
mod draw;
mod extremes;
mod models;
mod reference;
mod training;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use clap::Args;
use dnn_host::{
    DataType, Error, Graph, GraphBuilder, Host, Node, Op, PlanOptions, Session, Storage, Tensor,
};
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::options::Target;
use crate::run::{Contents, execute};
use crate::{print, table};

/// Fills outputs beforehand: it is NaN in every float type, and must survive in the gaps.
const POISON: u8 = 0xff;

#[derive(Args)]
pub(crate) struct Check {
    #[command(flatten)]
    target: Target,
    /// Only the cases whose names contain this; repeat it for more
    #[arg(long, default_value = "")]
    filter: Vec<String>,
}

impl Check {
    pub(crate) fn run(self, host: &Host) -> Result<()> {
        let options = self.target.options(host)?;
        let device = self.target.session(host, &probe()?)?.queue().device().clone();
        let mut cases = Vec::new();
        for data_type in [DataType::F32, DataType::F16, DataType::Bf16] {
            let graphs = cases::all(data_type)?.into_iter();
            cases.extend(
                graphs
                    .filter(|graph| self.filter.iter().any(|text| graph.name().contains(text)))
                    .map(|graph| (graph, data_type)),
            );
        }
        ensure!(!cases.is_empty(), "no case has `{}` in its name", self.filter.join("` or `"));

        // A GPU engine compiles a kernel for most cases, so each thread has a session. Failures are
        // printed as they happen, so that a run that is cut short still shows them.
        let (bar, next) = (ProgressBar::new(cases.len() as u64), AtomicUsize::new(0));
        let work = |_| -> Result<Vec<_>> {
            let (session, mut outcomes) = (host.session(&device.queue()?), Vec::new());
            while let Some((graph, data_type)) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
                let outcome = error(&session, graph, &options).and_then(|error| {
                    let most = tolerance(*data_type);
                    ensure!(error <= most, "an error of {error:.1e}, over {most:.0e}");
                    Ok(error)
                });
                if let Err(cause) = &outcome {
                    bar.suspend(|| print(format_args!("{}: {cause:#}", graph.name())))?;
                }
                outcomes.push((graph.name(), outcome.map_err(|cause| is_optional(graph, &cause))));
                bar.inc(1);
            }
            Ok(outcomes)
        };
        let threads = 0..rayon::current_num_threads().min(cases.len());
        let outcomes: Vec<_> = threads.into_par_iter().map(work).collect::<Result<_>>()?;
        bar.finish_and_clear();

        let (mut groups, mut failures) = (BTreeMap::<_, Tally>::new(), 0);
        for (name, outcome) in outcomes.into_iter().flatten() {
            let tally =
                groups.entry(name.rsplit_once('/').map_or("", |(group, _)| group)).or_default();
            tally.cases += 1;
            match outcome {
                Ok(error) => {
                    (tally.passed, tally.worst) = (tally.passed + 1, tally.worst.max(error))
                }
                Err(true) => tally.declined += 1,
                Err(false) => failures += 1,
            }
        }
        let mut summary = table(&["group", "cases", "passed", "declined", "worst error"]);
        for (group, &Tally { cases, passed, declined, worst }) in &groups {
            let counts = [cases, passed, declined].map(|count| count.to_string());
            summary
                .add_row([&[group.to_string()][..], &counts, &[format!("{worst:.1e}")]].concat());
        }
        print(summary.trim_fmt())?;
        ensure!(failures == 0, "{failures} of {} cases failed", cases.len());
        ensure!(groups.values().any(|tally| tally.passed > 0), "every case was declined");
        Ok(())
    }
}

#[derive(Default)]
struct Tally {
    cases: usize,
    passed: usize,
    declined: usize,
    worst: f64,
}

/// Whether a case was declined, and has an operation that not every engine is expected to have.
fn is_optional(graph: &Graph, cause: &anyhow::Error) -> bool {
    let is_basic =
        |node: &Node| !matches!(node.op, Op::Other { .. }) || node.attributes().is_view();
    matches!(cause.downcast_ref(), Some(Error::NoEngine { .. }))
        && !graph.nodes().iter().all(is_basic)
}

/// A graph that any engine worth checking takes.
fn probe() -> Result<Graph> {
    let mut builder = GraphBuilder::new("probe", DataType::F32);
    let x = builder.input("x", &[16, 16]);
    let y = builder.matmul(x, x)?;
    builder.output("y", y);
    Ok(builder.build()?)
}

/// A few roundings in each 16-bit type; in f32, well below TF32's error.
fn tolerance(data_type: DataType) -> f64 {
    match data_type {
        DataType::F16 => 3e-3,
        DataType::Bf16 => 2e-2,
        _ => 2e-5,
    }
}

/// The worst error of any element, relative to its true size plus its tensor's typical size.
fn error(session: &Session, declared: &Graph, options: &PlanOptions) -> Result<f64> {
    let (plan, overrides) = (session.plan(declared, options)?, cases::overrides(declared));
    let shaped =
        declared.is_overridable().then(|| declared.with_overrides(&overrides)).transpose()?;
    let graph = shaped.as_ref().unwrap_or(declared);
    let mut random = fastrand::Rng::with_seed(7);
    let (passed, mut contents) = (graph.as_passed(), Contents::new());
    for tensor in graph.arguments() {
        let tensor = &passed[tensor.uid];
        let bytes = contents.entry(tensor.uid).or_insert(vec![POISON; tensor.bytes()]);
        for (index, offset) in tensor.offsets().enumerate() {
            if graph.writer(tensor.uid).is_none() {
                let value = draw::draw(tensor, index, &mut random);
                tensor.data_type.write(value, &mut bytes[offset * tensor.data_type.size()..]);
            }
        }
    }
    let expected = reference::evaluate(&passed, |tensor| match tensor.storage {
        Storage::Constant(value) => vec![value],
        _ => values(tensor, &contents[&tensor.uid]),
    });

    let mut worst = 0.0f64;
    for (uid, mut bytes) in execute(&plan, session.queue(), &contents, &overrides)? {
        let (tensor, expected) = (&graph[uid], &expected[&uid]);
        let squares = expected.iter().filter(|value| value.is_finite()).map(|value| value * value);
        let typical = match floor(graph) {
            Some(floor) => floor,
            None => (squares.sum::<f64>() / expected.len() as f64).sqrt(),
        };
        for (index, (actual, &expected)) in
            values(tensor, &bytes).into_iter().zip(expected).enumerate()
        {
            let error = if actual == expected || (actual.is_nan() && expected.is_nan()) {
                0.0
            } else {
                (actual - expected).abs() / (expected.abs() + typical)
            };
            ensure!(error < 0.1, "element {index} of {tensor} is {actual:e}, not {expected:e}");
            worst = worst.max(error);
        }
        let size = tensor.data_type.size();
        tensor.offsets().for_each(|offset| bytes[offset * size..][..size].fill(POISON));
        ensure!(bytes.iter().all(|&byte| byte == POISON), "the gaps in {tensor} were written to");
    }
    Ok(worst)
}

/// What stands for the typical size in a case that spans f32's range. It is next to nothing, except
/// where a function's tail is the difference of two numbers near 1.
fn floor(graph: &Graph) -> Option<f64> {
    let (_, mode) = graph.name().split_once("range/")?;
    Some(if mode.contains("gelu") || mode.contains("_bwd") { 0.1 } else { 1e-30 })
}

fn values(tensor: &Tensor, bytes: &[u8]) -> Vec<f64> {
    tensor
        .offsets()
        .map(|offset| tensor.data_type.read(&bytes[offset * tensor.data_type.size()..]))
        .collect()
}
