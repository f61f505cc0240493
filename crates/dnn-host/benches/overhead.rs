//! What the host adds to an execution: the whole time of one on an engine that does nothing.

use std::ffi::CStr;
use std::time::Instant;

use dnn_host::abi::{DeviceKind, Opaque};
use dnn_host::{
    Argument, DataType, Engine, EngineError, Execution, Graph, GraphBuilder, Host, PlanOptions,
    PointwiseMode, Settings,
};

/// Takes up to three nodes at a time, and asks for workspace.
struct Idle;

impl Engine for Idle {
    const NAME: &'static CStr = c"IDLE";
    const VERSION: &'static CStr = c"1";
    const DEVICE: DeviceKind = DeviceKind::Cpu;
    type Plan = ();

    fn new(_: Opaque) -> Result<Self, EngineError> {
        Ok(Self)
    }

    fn check(&mut self, graph: &Graph) -> Result<(), EngineError> {
        (graph.nodes().len() <= 3).then_some(()).ok_or(EngineError::Unsupported("too long".into()))
    }

    fn plan(&mut self, _: &Graph, _: &Settings) -> Result<(), EngineError> {
        Ok(())
    }

    fn workspace((): &()) -> usize {
        1024
    }

    fn execute(&mut self, (): &mut (), _: Execution<'_>) -> Result<(), EngineError> {
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const RUNS: u32 = 10_000;
    let mut host = Host::empty();
    host.link::<Idle>();
    let session = host.session(&offload::Device::open("cpu")?.queue()?);
    println!("parts  buffers  ns per execution (median of 51 batches)");
    // The longer graph has about as many parts and buffers as ResNet-18 on a GPU.
    for nodes in [1, 69] {
        let mut builder = GraphBuilder::new("sum", DataType::F32);
        let inputs = Vec::from_iter((0..=nodes.min(42)).map(|_| builder.input("", &[4])));
        let mut addends = inputs.iter().cycle().skip(1).take(nodes);
        let sum = addends.try_fold(inputs[0], |sum, &addend| {
            builder.pointwise(PointwiseMode::Add, &[sum, addend])
        })?;
        builder.output("sum", sum);
        let plan = session.plan(&builder.build()?, &PlanOptions::default())?;

        let (values, mut result) = ([0.0f32; 4], [0.0f32; 4]);
        let mut arguments = Vec::from_iter(inputs.iter().map(|&uid| Argument::input(uid, &values)));
        arguments.push(Argument::output(sum, &mut result));
        let mut times = Vec::new();
        for _ in 0..51 {
            let start = Instant::now();
            (0..RUNS).try_for_each(|_| plan.execute(&mut arguments))?;
            times.push(start.elapsed() / RUNS);
        }
        times.sort();
        println!("{:5} {:8} {:5}", plan.parts().len(), arguments.len(), times[25].as_nanos());
    }
    Ok(())
}
