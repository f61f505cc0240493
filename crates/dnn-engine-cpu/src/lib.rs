//! A threaded CPU engine that runs a graph whole.
//!
//! Kernels work on row-major f32 alone. Tensors of another type or layout are converted on their
//! way in and out, and intermediates stay in f32 whatever their declared type.

mod attention;
mod batchnorm;
mod convolution;
mod elementwise;
mod gather;
mod kernels;
mod layout;
mod matmul;
mod norm;
mod operands;
mod plan;
mod pointwise;
mod pooling;
mod reduction;
mod rows;

use std::ffi::CStr;
use std::panic::resume_unwind;
use std::sync::LazyLock;

use dnn_plugin::abi::{DeviceKind, Opaque};
use dnn_plugin::{
    Constraint, Engine, EngineError, Execution, Graph, Knob, KnobValue, Op, Settings,
};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

#[doc(hidden)]
pub use plan::Plan;

type Result<T, E = EngineError> = std::result::Result<T, E>;

/// The knob for how many output positions of a convolution one task computes.
const TILE: &str = "tune.tile";
const DEFAULT_TILE: i64 = 128;

/// Roughly how many elements a task should touch to be worth handing to another thread.
const GRAIN: usize = 1 << 14;

/// The engine. Its instances share one thread per core, or `RAYON_NUM_THREADS` threads.
#[derive(Debug)]
pub struct CpuEngine {
    threads: &'static ThreadPool,
}

impl Engine for CpuEngine {
    const NAME: &'static CStr = c"IRONSTONE_CPU";
    const VERSION: &'static CStr = dnn_plugin::package_version!();
    const DEVICE: DeviceKind = DeviceKind::Cpu;
    const API_VERSION: &'static CStr = c"1.3.0";

    type Plan = Plan;

    fn new(_stream: Opaque) -> Result<Self, EngineError> {
        static THREADS: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> = LazyLock::new(|| {
            ThreadPoolBuilder::new().thread_name(|n| format!("dnn-cpu-{n}")).build()
        });
        let threads = THREADS.as_ref().map_err(|error| EngineError::Failed(error.to_string()))?;
        Ok(Self { threads })
    }

    fn check(&mut self, graph: &Graph) -> Result<(), EngineError> {
        let refusal =
            graph.nodes().iter().find_map(|node| dnn_plugin::builtin::refusal(graph, node));
        refusal.map_or(Ok(()), |reason| Err(EngineError::Unsupported(reason)))
    }

    fn knobs(&mut self, graph: &Graph) -> Result<Vec<Knob>, EngineError> {
        let convolves = graph.nodes().iter().any(|node| matches!(node.op, Op::Convolution { .. }));
        let tiles = Constraint::OneOf([64, 128, 256].map(KnobValue::Int).into());
        let tile = Knob::new(TILE, "Output positions per convolution task", DEFAULT_TILE, tiles);
        Ok(Vec::from_iter(convolves.then_some(tile)))
    }

    fn plan(&mut self, graph: &Graph, settings: &Settings) -> Result<Plan, EngineError> {
        let tile = match settings.get(TILE) {
            Some(&KnobValue::Int(tile)) => tile,
            _ => DEFAULT_TILE,
        };
        Ok(Plan::new(graph, tile as usize))
    }

    fn workspace(plan: &Plan) -> usize {
        plan.workspace
    }

    fn execute(&mut self, plan: &mut Plan, execution: Execution<'_>) -> Result<(), EngineError> {
        // Entering the pool once keeps its threads awake from one step to the next.
        let run = || self.threads.install(|| plan.run(execution));
        if rayon::current_thread_index().is_none() {
            return run();
        }
        // A caller's rayon thread would take up other tasks while it waits, and one of those might
        // need the lock that the host holds around this call.
        std::thread::scope(|scope| scope.spawn(run).join())
            .unwrap_or_else(|panic| resume_unwind(panic))
    }
}
