//! `dnn-host check`.

mod cases;
mod reference;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use clap::Args;
use dnn_host::{DataType, Graph, Host, PlanOptions, Session, Storage, Tensor};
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
    /// Only the cases whose names contain this
    #[arg(long, default_value = "")]
    filter: String,
}

impl Check {
    pub(crate) fn run(self, host: &Host) -> Result<()> {
        let options = self.target.options(host)?;
        self.target.session(host)?;
        let mut cases = Vec::new();
        for data_type in [DataType::F32, DataType::F16, DataType::Bf16] {
            let graphs = cases::all(data_type)?.into_iter();
            cases.extend(
                graphs
                    .filter(|graph| graph.name().contains(&self.filter))
                    .map(|graph| (graph, data_type)),
            );
        }
        ensure!(!cases.is_empty(), "no case has `{}` in its name", self.filter);

        // A GPU engine compiles a kernel for most cases, so each thread has a session. Failures are
        // printed as they happen, so that a run that is cut short still shows them.
        let (bar, next) = (ProgressBar::new(cases.len() as u64), AtomicUsize::new(0));
        let work = |_| -> Result<Vec<_>> {
            let (session, mut outcomes) = (self.target.session(host)?, Vec::new());
            while let Some((graph, data_type)) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
                let outcome = error(&session, graph, &options).and_then(|error| {
                    let most = tolerance(*data_type);
                    ensure!(error <= most, "an error of {error:.1e}, over {most:.0e}");
                    Ok(error)
                });
                if let Err(cause) = &outcome {
                    bar.suspend(|| print(format_args!("{}: {cause:#}", graph.name())))?;
                }
                outcomes.push((graph.name(), outcome.ok()));
                bar.inc(1);
            }
            Ok(outcomes)
        };
        let threads = 0..rayon::current_num_threads().min(cases.len());
        let outcomes: Vec<_> = threads.into_par_iter().map(work).collect::<Result<_>>()?;
        bar.finish_and_clear();

        let (mut groups, mut failures) = (BTreeMap::<_, (usize, usize, f64)>::new(), 0);
        for (name, error) in outcomes.into_iter().flatten() {
            let group = name.rsplit_once('/').map_or("", |(group, _)| group);
            let (count, passed, worst) = groups.entry(group).or_default();
            *count += 1;
            match error {
                Some(error) => (*passed, *worst) = (*passed + 1, worst.max(error)),
                None => failures += 1,
            }
        }
        let mut summary = table(&["group", "cases", "passed", "worst error"]);
        for (group, (count, passed, worst)) in groups {
            summary.add_row([
                group,
                &count.to_string(),
                &passed.to_string(),
                &format!("{worst:.1e}"),
            ]);
        }
        print(summary.trim_fmt())?;
        ensure!(failures == 0, "{failures} of {} cases failed", cases.len());
        Ok(())
    }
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
    let mut contents = Contents::new();
    for tensor in graph.arguments() {
        let bytes = contents.entry(tensor.uid).or_insert(vec![POISON; tensor.bytes()]);
        for offset in tensor.offsets().filter(|_| graph.writer(tensor.uid).is_none()) {
            tensor.data_type.write(
                cases::draw(&tensor.name, &mut random),
                &mut bytes[offset * tensor.data_type.size()..],
            );
        }
    }
    let expected = reference::evaluate(graph, |tensor| match tensor.storage {
        Storage::Constant(value) => vec![value],
        _ => values(tensor, &contents[&tensor.uid]),
    });

    let mut worst = 0.0f64;
    for (uid, mut bytes) in execute(&plan, session.queue(), &contents, &overrides)? {
        let (tensor, expected) = (&graph[uid], &expected[&uid]);
        let squares = expected.iter().filter(|value| value.is_finite()).map(|value| value * value);
        let typical = (squares.sum::<f64>() / expected.len() as f64).sqrt();
        for (index, (actual, &expected)) in
            values(tensor, &bytes).into_iter().zip(expected).enumerate()
        {
            let error = if actual == expected {
                0.0
            } else {
                (actual - expected).abs() / (expected.abs() + typical)
            };
            ensure!(error < 0.1, "element {index} of {tensor} is {actual}, not {expected}");
            worst = worst.max(error);
        }
        let size = tensor.data_type.size();
        tensor.offsets().for_each(|offset| bytes[offset * size..][..size].fill(POISON));
        ensure!(bytes.iter().all(|&byte| byte == POISON), "the gaps in {tensor} were written to");
    }
    Ok(worst)
}

fn values(tensor: &Tensor, bytes: &[u8]) -> Vec<f64> {
    tensor
        .offsets()
        .map(|offset| tensor.data_type.read(&bytes[offset * tensor.data_type.size()..]))
        .collect()
}
