//! An engine of Rust kernels, which runs on AMD and NVIDIA GPUs and on the simulators.
//!
//! It takes one forward operation at a time, with the pointwise chain that follows a matmul, a
//! convolution or another pointwise node. Each is one launch, and needs no workspace. It launches on
//! the host's own queue, so it is linked in and is never a plugin.

mod launch;
mod lower;

use std::ffi::CStr;

use dnn_kernels::config::Size;
use dnn_plugin::abi::{DeviceKind, Opaque};
use dnn_plugin::{Constraint, Engine, EngineError, Execution, Graph, Knob, KnobValue, Settings};
use launch::Launch;
use lower::Lowering;
use offload::{Kernel, Program, Queue};

type Result<T> = std::result::Result<T, EngineError>;

static LIBRARY: simt::Library = simt::library!();
static PROGRAM: Program =
    Program::new(LIBRARY.name, LIBRARY.packs, dnn_kernels::KERNELS).with_abi(dnn_kernels::ABI);

/// The knob for the size of the tile that a block of a matmul or a convolution computes.
const TILE: &str = "tune.tile";

/// The engine.
#[derive(Debug)]
pub struct SimtEngine {
    /// Without one it only answers questions.
    queue: Option<Queue>,
}

/// A graph's launches.
#[doc(hidden)]
pub struct Plan(Vec<(Kernel, Launch)>);

// SAFETY: the addresses in its parameters are only handed to launches, and each is set anew first.
unsafe impl Send for Plan {}

fn failed(error: offload::Error) -> EngineError {
    EngineError::Failed(error.to_string())
}

fn load(queue: &Queue, kernel: &str) -> Result<Kernel> {
    offload::substitute(kernel)
        .map_or_else(|| PROGRAM.kernel(queue.device(), kernel), Ok)
        .map_err(failed)
}

impl SimtEngine {
    fn queue(&self) -> Result<&Queue> {
        self.queue.as_ref().ok_or_else(|| EngineError::Invalid("it was given no queue".into()))
    }

    fn lowering<'a>(&'a self, graph: &'a Graph) -> Lowering<'a> {
        Lowering { graph, queue: self.queue.as_ref(), tile: None }
    }
}

impl Engine for SimtEngine {
    const NAME: &'static CStr = c"IRONSTONE_SIMT";
    const VERSION: &'static CStr = dnn_plugin::package_version!();
    const DEVICE: DeviceKind = DeviceKind::Queue;
    const API_VERSION: &'static CStr = c"1.3.0";

    type Plan = Plan;

    fn new(stream: Opaque) -> Result<Self> {
        // SAFETY: for this kind of device, the host passes the address of a live queue, or null.
        let queue = unsafe { stream.cast::<Queue>().as_ref() }.cloned();
        queue.iter().try_for_each(|queue| PROGRAM.check(queue.device())).map_err(failed)?;
        Ok(Self { queue })
    }

    fn check(&mut self, graph: &Graph) -> Result<()> {
        Lowering { queue: None, ..self.lowering(graph) }.launches().map(drop)
    }

    fn knobs(&mut self, graph: &Graph) -> Result<Vec<Knob>> {
        let knob = |usual: Size| {
            let sizes = Constraint::OneOf(Size::ALL.map(|size| size.name().into()).into());
            Knob::new(TILE, "The size of each block's tile of a product", usual.name(), sizes)
        };
        Ok(Vec::from_iter(self.lowering(graph).usual_size()?.map(knob)))
    }

    fn plan(&mut self, graph: &Graph, settings: &Settings) -> Result<Plan> {
        let (queue, mut lowering) = (self.queue()?, self.lowering(graph));
        if let Some(KnobValue::String(name)) = settings.get(TILE) {
            lowering.tile = Size::ALL.into_iter().find(|size| size.name() == name);
        }
        let loaded = |launch: Launch| Ok((load(queue, &launch.kernel)?, launch));
        lowering.launches()?.into_iter().map(loaded).collect::<Result<_>>().map(Plan)
    }

    fn execute(&mut self, plan: &mut Plan, execution: Execution<'_>) -> Result<()> {
        let queue = self.queue()?;
        plan.0.iter_mut().try_for_each(|(kernel, launch)| launch.run(queue, kernel, &execution))
    }
}
