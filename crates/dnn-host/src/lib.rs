//! A host for hipDNN engine plugins: it finds the engines that can run a graph, tunes among them,
//! and executes.
//!
//! ```
//! use dnn_host::{Argument, DataType, GraphBuilder, Host, PlanOptions, PointwiseMode};
//!
//! let mut builder = GraphBuilder::new("dense layer", DataType::F32);
//! let x = builder.input("x", &[1, 2]);
//! let weight = builder.input("weight", &[2, 2]);
//! let product = builder.matmul(x, weight)?;
//! let y = builder.pointwise(PointwiseMode::Relu, &[product])?;
//! builder.output("y", y);
//!
//! let queue = offload::Device::open("cpu")?.queue()?;
//! let plan = Host::new().session(&queue).plan(&builder.build()?, &PlanOptions::default())?;
//!
//! let inputs = [queue.upload(&[1.0f32, 2.0])?, queue.upload(&[3.0f32, -4.0, 5.0, -6.0])?];
//! let mut result = queue.alloc::<f32>(2)?;
//! plan.execute(&mut [
//!     Argument::input(x, &inputs[0]),
//!     Argument::input(weight, &inputs[1]),
//!     Argument::output(y, &mut result),
//! ])?;
//! assert_eq!(queue.download(&result)?, [13.0, 0.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod argument;
mod error;
mod execute;
mod handle;
mod host;
mod plan;
mod plugin;
mod select;
mod session;
mod tune;

pub use argument::Argument;
pub use dnn_plugin::*;
pub use error::{Error, Refusal, Result};
pub use host::{Host, LoadMode, LoadReport};
pub use plan::{Part, Plan, PlanOptions};
pub use plugin::{EngineInfo, Plugin};
pub use select::Verdict;
pub use session::Session;
pub use tune::{
    PartTuning, PrimingFailure, Ranker, Strategy, Timing, Trial, TuneMode, TuneOptions,
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/dnn-engines.md")]
struct EngineGuide;

/// Locks state that is valid between any two statements, so that poison means nothing.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
