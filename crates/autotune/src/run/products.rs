//! The DNN engine's workloads: a product, with the size of its tile fixed.

use anyhow::{Context, Result, bail, ensure};
use dnn_host::{
    Argument, DataType, Graph, GraphBuilder, Host, Plan, PlanOptions, Uid, Window, strides_in_order,
};
use offload::{Buffer, Device, Queue};
use std::collections::hash_map::{Entry, HashMap};

/// A convolution's images have this side, at most.
const IMAGE_SIDE: usize = 28;

pub(super) struct Product {
    graph: Graph,
    options: PlanOptions,
    /// Each operand's elements.
    inputs: Vec<(Uid, Vec<u8>)>,
    on_device: Tensors,
    /// For each set of kernels, since a plan keeps those that it was made with.
    plans: HashMap<usize, Plan>,
    /// The CPU engine's result, once it has been needed.
    expected: Option<Vec<u8>>,
}

/// A graph's buffers on one queue.
struct Tensors {
    queue: Queue,
    inputs: Vec<(Uid, Buffer<u8>)>,
    output: (Uid, Buffer<u8>),
}

impl Tensors {
    fn new(queue: Queue, graph: &Graph, inputs: &[(Uid, Vec<u8>)]) -> Result<Self> {
        let upload = |(uid, bytes): &(Uid, Vec<u8>)| Ok((*uid, queue.upload(bytes)?));
        let (inputs, out) =
            (inputs.iter().map(upload).collect::<Result<_>>()?, graph.nodes()[0].output);
        Ok(Self { inputs, output: (out, queue.alloc(graph[out].bytes())?), queue })
    }

    fn plan(&self, graph: &Graph, options: &PlanOptions) -> Result<Plan> {
        let mut host = Host::empty();
        host.link_builtin();
        Ok(host.session(&self.queue).plan(graph, options)?)
    }

    fn execute(&mut self, plan: &Plan) -> Result<()> {
        let mut arguments =
            Vec::from_iter(self.inputs.iter().map(|(uid, it)| Argument::input(*uid, it)));
        arguments.push(Argument::output(self.output.0, &mut self.output.1));
        Ok(plan.execute(&mut arguments)?)
    }

    /// The result of an execution into new memory.
    fn result(&mut self, plan: &Plan) -> Result<Vec<u8>> {
        self.output.1 = self.queue.alloc(self.output.1.len())?;
        self.execute(plan)?;
        Ok(self.queue.download(&self.output.1)?)
    }
}

/// A `kind` of product with about `len` results.
fn graph(kind: &str, data_type: DataType, len: usize) -> Result<Graph> {
    let mut builder = GraphBuilder::new(kind, data_type);
    let side = len.isqrt().next_multiple_of(8);
    let out = match kind {
        "matmul" => {
            let a = builder.input("a", &[len.div_ceil(side), side]);
            let b = builder.input("b", &[side, side]);
            builder.matmul(a, b)?
        }
        "linear" => {
            let features = side.min(512);
            let x = builder.input("x", &[len.div_ceil(features), features]);
            let weight = builder.input("weight", &[features, features]);
            builder.set_strides(weight, &[1, features]);
            builder.matmul(x, weight)?
        }
        "convolution" => {
            let channels = side.min(128);
            let side = (len / channels).isqrt().clamp(1, IMAGE_SIDE);
            let images = len.div_ceil(channels * side * side);
            let [x, w] = [("x", [images, channels, side, side]), ("w", [channels, channels, 3, 3])]
                .map(|(name, dims)| {
                    let uid = builder.input(name, &dims);
                    builder.set_strides(uid, &strides_in_order(&dims, &[0, 2, 3, 1]));
                    uid
                });
            builder.convolution(x, w, Window::new(&[1, 1], &[1, 1]))?
        }
        _ => bail!("`{kind}` is not matmul, linear or convolution"),
    };
    builder.output("out", out);
    Ok(builder.build()?)
}

impl Product {
    /// A `row` is a size of tile and a kind of product, such as `large matmul`.
    pub(super) fn new(queue: &Queue, row: &str, scalar: Option<&str>, len: usize) -> Result<Self> {
        let (size, kind) = row.split_once(' ').with_context(|| format!("`{row}` has no size"))?;
        let data_type = match scalar {
            Some("f16") => DataType::F16,
            Some("f32") | None => DataType::F32,
            Some(other) => bail!("`{other}` is not f16 or f32"),
        };
        let (graph, mut options) = (graph(kind, data_type, len)?, PlanOptions::default());
        options.engines = vec![dnn_host::EngineInfo::parse_id("IRONSTONE_SIMT")];
        options.knobs.insert("tune.tile".into(), size.into());

        // Small integers have the same sums in any order.
        let mut random = fastrand::Rng::with_seed(0);
        let inputs = Vec::from_iter(graph.nodes()[0].op.inputs().into_iter().map(|uid| {
            let mut bytes = vec![0; graph[uid].bytes()];
            let elements = bytes.chunks_mut(data_type.size());
            elements.for_each(|element| data_type.write(random.i8(-15..=15).into(), element));
            (uid, bytes)
        }));
        let on_device = Tensors::new(queue.clone(), &graph, &inputs)?;
        Ok(Self { graph, options, inputs, on_device, plans: HashMap::new(), expected: None })
    }

    fn plan(&mut self, kernels: usize) -> Result<Plan> {
        Ok(match self.plans.entry(kernels) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(self.on_device.plan(&self.graph, &self.options)?).clone()
            }
        })
    }

    /// Enqueues it with the set of `kernels` that is being served.
    pub(super) fn run(&mut self, kernels: usize) -> Result<()> {
        let plan = self.plan(kernels)?;
        self.on_device.execute(&plan)
    }

    pub(super) fn check(&mut self, kernels: usize) -> Result<()> {
        let plan = self.plan(kernels)?;
        let found = self.on_device.result(&plan)?;
        if self.expected.is_none() {
            let mut on_cpu =
                Tensors::new(Device::open("cpu")?.queue()?, &self.graph, &self.inputs)?;
            let plan = on_cpu.plan(&self.graph, &PlanOptions::default())?;
            self.expected = Some(on_cpu.result(&plan)?);
        }
        ensure!(Some(found) == self.expected, "the result is not the CPU engine's");
        Ok(())
    }
}
