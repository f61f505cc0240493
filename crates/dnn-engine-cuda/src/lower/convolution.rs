//! Convolution, fused with a following bias, residual and activation where cuDNN can.

use std::sync::Arc;

use dnn_plugin::{
    ConvolutionMode, DataType, EngineError, Node, Op, Pointwise, PointwiseMode, Uid, Window,
};

use super::{Lowering, operation_graph, signature};
use crate::Result;
use crate::cudnn::{Algorithm, Direction};
use crate::device::Device;
use crate::view::{View, channels_last, row_major};

/// The knob lists the heuristic's first few algorithms, and then the first of each other engine.
const LEADERS: usize = 6;
const MOST_ALGORITHMS: usize = 10;

/// A convolution in the type and layout that it will run in, in two or three dimensions.
struct Problem {
    x: View,
    w: View,
    window: Window,
    mode: ConvolutionMode,
    data_type: DataType,
    order: Vec<usize>,
    /// The result, as the graph has it.
    y: View,
    epilogue: Option<Epilogue>,
}

/// `activation(convolution + residual + bias)`, the order of cuDNN's precompiled fusions.
#[derive(Default)]
struct Epilogue {
    residual: Option<View>,
    bias: Option<View>,
    activation: Option<Pointwise>,
}

struct Candidate {
    name: String,
    is_fused: bool,
    /// Whether it would round f32 inputs to TF32.
    needs_tf32: bool,
    algorithm: Algorithm,
}

/// A window in one dimension as one in two, which is the least that cuDNN takes.
pub(super) fn planar(window: &Window) -> Window {
    let mut planar = window.clone();
    if window.stride.len() == 1 {
        planar.pre_padding.insert(0, 0);
        planar.post_padding.insert(0, 0);
        planar.stride.insert(0, 1);
        planar.dilation.insert(0, 1);
    }
    planar
}

/// Channels-last if `x` is so laid out, and otherwise row-major.
pub(super) fn layout_of(x: &View) -> Vec<usize> {
    let [first, last] = [row_major, channels_last].map(|order| order(x.dims.len()));
    let is_dense = |order: &[usize]| x.as_dense(x.data_type, order).is_some();
    if is_dense(&last) && (!is_dense(&first) || x.data_type != DataType::F32) {
        last
    } else {
        first
    }
}

impl Lowering<'_> {
    pub(super) fn convolution_algorithms(&mut self) -> Result<Vec<String>> {
        let problem = self.problem()?;
        Ok(self.candidates(&problem)?.into_iter().map(|candidate| candidate.name).collect())
    }

    pub(super) fn convolution(&mut self) -> Result<()> {
        let problem = self.problem()?;
        let mut failure =
            EngineError::Unsupported("cuDNN offers no algorithm for this convolution".into());
        for candidate in self.candidates(&problem)? {
            if self.choices.algorithm.as_ref().is_some_and(|name| *name != candidate.name) {
                continue;
            }
            let checkpoint = (self.steps.len(), self.arena.clone(), self.scratch);
            match self.attempt(&problem, &candidate) {
                Ok(()) => return Ok(()),
                Err(error) => failure = error,
            }
            self.steps.truncate(checkpoint.0);
            (_, self.arena, self.scratch) = checkpoint;
        }
        Err(failure)
    }

    fn attempt(&mut self, problem: &Problem, candidate: &Candidate) -> Result<()> {
        if candidate.needs_tf32 && !self.choices.tf32 {
            return Err(EngineError::Unsupported(format!(
                "it uses TF32, and `{}` is 0",
                crate::CudaEngine::TF32
            )));
        }
        let Problem { data_type, ref order, .. } = *problem;
        let (head, chain) = self.graph.nodes().split_first().expect("a graph has nodes");
        let is_final = candidate.is_fused || chain.is_empty();
        let mut arguments = problem.arguments(candidate.is_fused);
        let (y, inputs) = arguments.split_last_mut().expect("the result is an argument");
        for input in inputs {
            *input = self.dense(input, data_type, order)?;
        }
        *y = if is_final {
            self.staging(y, data_type, order)?
        } else {
            self.temporary(data_type, &y.dims, order)?
        };
        let mut y = y.clone();

        let compiled = candidate.algorithm.compile(&self.device.cudnn)?;
        self.launch(Arc::new(compiled), &arguments);
        if is_final {
            self.deliver(&y, &problem.y)?;
        } else {
            if self.graph[head.output].dims.len() < y.dims.len() {
                y.dims.remove(2);
                y.strides.remove(2);
            }
            self.chain(chain, Some((head.output, y)))?;
        }
        match self.scratch <= self.scratch_allowance() {
            true => Ok(()),
            false => Err(EngineError::Unsupported(
                "its algorithms need more workspace than the limit".into(),
            )),
        }
    }

    fn problem(&mut self) -> Result<Problem> {
        let (head, chain) = self.graph.nodes().split_first().expect("a graph has nodes");
        let Op::Convolution { x, w, ref window, mode } = head.op else {
            unreachable!("{head} is no convolution")
        };
        let last = chain.last().unwrap_or(head).output;
        let [mut x, w, y] = [x, w, last].map(|uid| self.view(uid).raised(2, 4));
        let (order, mut window) = (layout_of(&x), planar(window));
        let is_uniform = x.data_type == w.data_type
            && x.data_type == y.data_type
            && x.data_type == self.graph[head.output].data_type;
        let data_type = if is_uniform { x.float_type() } else { DataType::F32 };
        // Few of cuDNN's engines take padding that differs between the two ends.
        if window.pre_padding != window.post_padding {
            x = self.padded(&x, &window, 0.0, &order)?;
            window.pre_padding.fill(0);
            window.post_padding.fill(0);
        }
        let epilogue = self.epilogue(head.output, chain);
        Ok(Problem { x, w, window, mode, data_type, order, y, epilogue })
    }

    fn epilogue(&self, mut link: Uid, chain: &[Node]) -> Option<Epilogue> {
        let dims = &self.graph[link].dims;
        let mut epilogue = Epilogue::default();
        for node in chain {
            let Op::Pointwise { function, a, b, c: None } = node.op else { return None };
            let is_open = epilogue.activation.is_none();
            match (function.mode, b) {
                (PointwiseMode::Add, Some(b)) if is_open && a != b => {
                    let other = self.view(if a == link { b } else { a }).raised(0, dims.len());
                    let is_bias = other.elements() == dims[1] && other.dims[1] == dims[1];
                    let slot = match is_bias && epilogue.bias.is_none() {
                        true => &mut epilogue.bias,
                        false if other.dims == *dims => &mut epilogue.residual,
                        false => return None,
                    };
                    // Fusing would round a wider addend to the convolution's type.
                    let is_alike = other.data_type == self.graph[link].data_type;
                    if !is_alike || slot.replace(other.raised(2, 4)).is_some() {
                        return None;
                    }
                }
                (PointwiseMode::Relu, None)
                    if is_open && function == PointwiseMode::Relu.into() =>
                {
                    epilogue.activation = Some(function);
                }
                _ => return None,
            }
            link = node.output;
        }
        epilogue.bias.is_some().then_some(epilogue)
    }

    /// Fused algorithms, and then those that leave the chain to a kernel of its own.
    fn candidates(&mut self, problem: &Problem) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for is_fused in
            [true, false].into_iter().filter(|&is_fused| !is_fused || problem.epilogue.is_some())
        {
            let algorithms = problem.algorithms(self.device, is_fused)?;
            // Compiling takes seconds for each, so those that need it are the last resort.
            let has_precompiled =
                is_fused || algorithms.iter().any(|each| !each.is_compiled_at_run_time);
            let mut taken = [Vec::new(), Vec::new()];
            for algorithm in
                algorithms.iter().filter(|each| !(has_precompiled && each.is_compiled_at_run_time))
            {
                let needs_tf32 = problem.data_type == DataType::F32 && algorithm.uses_tensor_cores;
                let taken = &mut taken[usize::from(needs_tf32)];
                if taken.len() < LEADERS
                    || (taken.len() < MOST_ALGORITHMS && !taken.contains(&algorithm.engine))
                {
                    taken.push(algorithm.engine);
                    let name =
                        format!("{}{}", if is_fused { "fused." } else { "" }, algorithm.name);
                    candidates.push(Candidate {
                        name,
                        is_fused,
                        needs_tf32,
                        algorithm: algorithm.clone(),
                    });
                }
            }
        }
        Ok(candidates)
    }
}

impl Problem {
    /// The input, the filter, any addends and the result, where the graph has them.
    fn arguments(&self, is_fused: bool) -> Vec<View> {
        let addends = self
            .epilogue
            .iter()
            .filter(|_| is_fused)
            .flat_map(|each| each.residual.iter().chain(&each.bias));
        [&self.x, &self.w].into_iter().chain(addends).chain([&self.y]).cloned().collect()
    }

    fn algorithms(&self, device: &mut Device, is_fused: bool) -> Result<Arc<Vec<Algorithm>>> {
        let staged = |view: View| View {
            place: self.y.place,
            data_type: self.data_type,
            strides: dnn_plugin::strides_in_order(&view.dims, &self.order),
            dims: view.dims,
        };
        let arguments = Vec::from_iter(self.arguments(is_fused).into_iter().map(staged));
        let activation = self
            .epilogue
            .as_ref()
            .filter(|_| is_fused)
            .map(|each| each.activation.unwrap_or(PointwiseMode::Identity.into()));
        let Device { algorithms, cudnn, .. } = device;
        algorithms.get_or_make(signature((&self.window, self.mode, activation), &arguments), || {
            let graph = operation_graph(&arguments, |graph, tensors| {
                let [x, w, addends @ .., y] = tensors else {
                    unreachable!("there are three or more")
                };
                let Some(activation) = activation else {
                    return graph.convolution(
                        Direction::Forward,
                        [x, w, y],
                        &self.window,
                        self.mode,
                    );
                };
                let shape = &arguments[arguments.len() - 1];
                let mut sum = graph.intermediate(shape)?;
                graph.convolution(Direction::Forward, [x, w, &sum], &self.window, self.mode)?;
                for addend in addends {
                    let previous = std::mem::replace(&mut sum, graph.intermediate(shape)?);
                    graph.pointwise(
                        PointwiseMode::Add.into(),
                        &[previous, addend.clone()],
                        &sum,
                    )?;
                }
                graph.pointwise(activation, &[sum], y)
            });
            graph?
                .algorithms(cudnn)
                .or_else(|error| if is_fused { Ok(Vec::new()) } else { Err(error) })
        })
    }
}
