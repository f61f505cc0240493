//! An engine for NVIDIA GPUs, on cuDNN 9 and cuBLASLt. Both are loaded at run time.
//!
//! It accepts one operation with the elementwise chain that follows it. The host therefore splits
//! a network into such parts, and tunes the algorithm of each.

mod api;
mod cublaslt;
mod cudnn;
mod device;
mod lower;
mod support;
mod view;

use std::ffi::CStr;

use dnn_plugin::abi::{DeviceKind, Opaque};
use dnn_plugin::{Constraint, Engine, EngineError, Execution, Graph, Knob, KnobValue, Settings};

use device::Device;
#[doc(hidden)]
pub use lower::Plan;
use lower::{Choices, Lowering};

type Result<T, E = EngineError> = std::result::Result<T, E>;

const ALGORITHM: &str = "tune.algorithm";
/// The algorithm that the library's heuristics rank first.
const AUTO: &str = "auto";

/// The engine.
pub struct CudaEngine(Device);

impl CudaEngine {
    /// The knob that, set to 1, lets f32 products use tensor cores, with 10 bits of mantissa.
    pub const TF32: &str = "cuda.tf32";
}

impl Engine for CudaEngine {
    const NAME: &'static CStr = c"IRONSTONE_CUDA";
    const VERSION: &'static CStr = dnn_plugin::package_version!();
    const DEVICE: DeviceKind = DeviceKind::Cuda;
    const API_VERSION: &'static CStr = c"1.3.0";

    type Plan = Plan;

    fn new(stream: Opaque) -> Result<Self> {
        Device::new(stream).map(Self)
    }

    fn check(&mut self, graph: &Graph) -> Result<()> {
        support::refusal(graph).map_or(Ok(()), |reason| Err(EngineError::Unsupported(reason)))
    }

    fn knobs(&mut self, graph: &Graph) -> Result<Vec<Knob>> {
        self.0.enter()?;
        let limits = |max| Constraint::Ints { min: 0, max, step: 1 };
        let mut knobs = vec![
            Knob::new(Self::TF32, "Lets f32 products use TF32", 0, limits(1)),
            Knob::new(
                Knob::WORKSPACE_LIMIT,
                "The most workspace, in bytes",
                i64::MAX,
                limits(i64::MAX),
            ),
        ];
        let algorithms = Lowering::new(&mut self.0, graph, Choices::default()).algorithms()?;
        if !algorithms.is_empty() {
            let names =
                [AUTO.into()].into_iter().chain(algorithms.into_iter().map(KnobValue::String));
            knobs.push(Knob::new(
                ALGORITHM,
                "The library's algorithm",
                AUTO,
                Constraint::OneOf(names.collect()),
            ));
        }
        Ok(knobs)
    }

    fn plan(&mut self, graph: &Graph, settings: &Settings) -> Result<Plan> {
        self.0.enter()?;
        let mut choices = Choices {
            tf32: settings.get(Self::TF32) == Some(&KnobValue::Int(1)),
            ..Choices::default()
        };
        if let Some(&KnobValue::Int(bytes)) = settings.get(Knob::WORKSPACE_LIMIT) {
            choices.workspace_limit = Some(bytes as usize);
        }
        choices.algorithm =
            settings.get(ALGORITHM).map(ToString::to_string).filter(|name| name != AUTO);
        Lowering::new(&mut self.0, graph, choices).plan()
    }

    fn workspace(plan: &Plan) -> usize {
        plan.workspace()
    }

    fn execute(&mut self, plan: &mut Plan, execution: Execution<'_>) -> Result<()> {
        self.0.enter()?;
        self.0.cudnn.set_stream(execution.stream())?;
        plan.run(&self.0, &execution)
    }
}
