//! Operation graphs, the algorithms that cuDNN offers for them, and their compiled plans.

use cudarc::cudnn::sys::cudnnBackendAttributeName_t::*;
use cudarc::cudnn::sys::cudnnBackendAttributeType_t::*;
use cudarc::cudnn::sys::cudnnBackendDescriptorType_t::*;
use cudarc::cudnn::sys::{
    self, cudnnBackendBehaviorNote_t as Behavior, cudnnBackendHeurMode_t as Heuristic,
    cudnnBackendNormMode_t as NormMode, cudnnBackendNumericalNote_t as Note,
};
use dnn_plugin::abi::{GPU_ALIGNMENT, Opaque};
use dnn_plugin::{ConvolutionMode, DataType, EngineError, Pointwise, PointwiseMode, Window};

use super::descriptor::{Descriptor, Draft};
use super::{Cudnn, check, data_type};
use crate::view::View;
use crate::{Result, api};

pub(crate) type TensorDescriptor = Descriptor;

const F32: sys::cudnnDataType_t = sys::cudnnDataType_t::CUDNN_DATA_FLOAT;
/// Intermediates are numbered from here, and arguments from 1.
const FIRST_VIRTUAL: i64 = 1 << 20;
/// How many of a heuristic's results are looked at.
const MOST_CONFIGS: usize = 128;

/// Operations being gathered. An execution passes its arguments in the order they were declared.
#[derive(Default)]
pub(crate) struct OperationGraph {
    operations: Vec<Descriptor>,
    arguments: i64,
    virtuals: i64,
}

/// One of cuDNN's engines, with values for its knobs.
#[derive(Clone)]
pub(crate) struct Algorithm {
    /// Such as `e62.k2=5`: the engine's number, and each knob's number and value.
    pub(crate) name: String,
    pub(crate) engine: i64,
    pub(crate) uses_tensor_cores: bool,
    pub(crate) is_deterministic: bool,
    pub(crate) is_compiled_at_run_time: bool,
    config: Descriptor,
}

/// Which of a convolution's tensors is computed: the result, or the input's or filter's gradient.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Forward,
    Data,
    Filter,
}

pub(crate) struct Compiled {
    plan: Descriptor,
    pub(crate) workspace: usize,
}

impl OperationGraph {
    pub(crate) fn argument(&mut self, view: &View) -> Result<Descriptor> {
        self.arguments += 1;
        tensor(view, self.arguments)?.set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, view.is_number())?.finish()
    }

    /// An f32 intermediate with the shape of `like`.
    pub(crate) fn intermediate(&mut self, like: &View) -> Result<Descriptor> {
        self.virtuals += 1;
        let view = View { data_type: DataType::F32, ..like.clone() };
        tensor(&view, FIRST_VIRTUAL + self.virtuals)?
            .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, true)?
            .finish()
    }

    pub(crate) fn convolution(
        &mut self,
        direction: Direction,
        [x, w, y]: [&Descriptor; 3],
        window: &Window,
        mode: ConvolutionMode,
    ) -> Result<()> {
        let mode = match mode {
            ConvolutionMode::Flipped => sys::cudnnConvolutionMode_t::CUDNN_CONVOLUTION,
            _ => sys::cudnnConvolutionMode_t::CUDNN_CROSS_CORRELATION,
        };
        let parameters = Draft::new(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)?
            .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, F32)?
            .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, mode)?
            .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, window.stride.len() as i64)?
            .sizes(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, &window.pre_padding)?
            .sizes(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, &window.post_padding)?
            .sizes(CUDNN_ATTR_CONVOLUTION_DILATIONS, &window.dilation)?
            .sizes(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, &window.stride)?
            .finish()?;
        let (kind, [input, filter, output, settings, alpha, beta]) = match direction {
            Direction::Forward => (
                CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                [
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
                ],
            ),
            Direction::Data => (
                CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                [
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
                ],
            ),
            Direction::Filter => (
                CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
                [
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
                ],
            ),
        };
        let operation = Draft::new(kind)?.link(input, x)?.link(filter, w)?.link(output, y)?;
        self.push(operation.link(settings, &parameters)?.set(alpha, 1.0f32)?.set(beta, 0.0f32)?)
    }

    pub(crate) fn pointwise(
        &mut self,
        function: Pointwise,
        operands: &[Descriptor],
        result: &Descriptor,
    ) -> Result<()> {
        let mut parameters = Draft::new(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)?
            .set(CUDNN_ATTR_POINTWISE_MODE, pointwise_mode(function.mode)?)?
            .set(CUDNN_ATTR_POINTWISE_MATH_PREC, F32)?;
        for (name, value) in [
            (CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, function.lower_clip),
            (CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, function.upper_clip),
            (CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, function.lower_slope),
            (CUDNN_ATTR_POINTWISE_ELU_ALPHA, function.elu_alpha),
            (CUDNN_ATTR_POINTWISE_SOFTPLUS_BETA, function.softplus_beta),
            (CUDNN_ATTR_POINTWISE_SWISH_BETA, function.swish_beta),
        ] {
            if let Some(value) = value {
                parameters = parameters.set(name, f64::from(value))?;
            }
        }
        let (inputs, output) = match function.mode.is_backward() {
            true => (
                [
                    CUDNN_ATTR_OPERATION_POINTWISE_DYDESC,
                    CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                    CUDNN_ATTR_OPERATION_POINTWISE_TDESC,
                ],
                CUDNN_ATTR_OPERATION_POINTWISE_DXDESC,
            ),
            false => (
                [
                    CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                    CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                    CUDNN_ATTR_OPERATION_POINTWISE_TDESC,
                ],
                CUDNN_ATTR_OPERATION_POINTWISE_YDESC,
            ),
        };
        let operation = Draft::new(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)?
            .link(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, &parameters.finish()?)?
            .link(output, result)?;
        self.push(
            inputs
                .into_iter()
                .zip(operands)
                .try_fold(operation, |draft, (name, operand)| draft.link(name, operand))?,
        )
    }

    /// Layernorm if `centred`, else RMSNorm, on `x`, `y`, epsilon, scale and perhaps bias.
    pub(crate) fn norm(&mut self, centred: bool, tensors: &[Descriptor]) -> Result<()> {
        let names = [
            CUDNN_ATTR_OPERATION_NORM_FWD_XDESC,
            CUDNN_ATTR_OPERATION_NORM_FWD_YDESC,
            CUDNN_ATTR_OPERATION_NORM_FWD_EPSILON_DESC,
            CUDNN_ATTR_OPERATION_NORM_FWD_SCALE_DESC,
            CUDNN_ATTR_OPERATION_NORM_FWD_BIAS_DESC,
        ];
        let operation = Draft::new(CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR)?
            .set(
                CUDNN_ATTR_OPERATION_NORM_FWD_MODE,
                if centred { NormMode::CUDNN_LAYER_NORM } else { NormMode::CUDNN_RMS_NORM },
            )?
            .set(
                CUDNN_ATTR_OPERATION_NORM_FWD_PHASE,
                sys::cudnnBackendNormFwdPhase_t::CUDNN_NORM_FWD_INFERENCE,
            )?;
        self.push(
            names
                .into_iter()
                .zip(tensors)
                .try_fold(operation, |draft, (name, each)| draft.link(name, each))?,
        )
    }

    /// Unmasked attention on queries, keys, values, output and scale.
    pub(crate) fn attention(&mut self, tensors: &[Descriptor]) -> Result<()> {
        let names = [
            CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC,
            CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC,
            CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC,
            CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC,
            CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC,
        ];
        let operation = Draft::new(CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR)?;
        self.push(
            names
                .into_iter()
                .zip(tensors)
                .try_fold(operation, |draft, (name, each)| draft.link(name, each))?,
        )
    }

    /// What cuDNN can run this with, best first, leaving out whatever narrows its inputs.
    pub(crate) fn algorithms(&self, cudnn: &Cudnn) -> Result<Vec<Algorithm>> {
        let graph = Draft::new(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)?
            .links(CUDNN_ATTR_OPERATIONGRAPH_OPS, &self.operations)?
            .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, cudnn.handle.0)?
            .finish()?;
        let mut algorithms = Vec::<Algorithm>::new();
        for mode in [Heuristic::CUDNN_HEUR_MODE_A, Heuristic::CUDNN_HEUR_MODE_FALLBACK] {
            let heuristic = Draft::new(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)?
                .link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, &graph)?
                .set(CUDNN_ATTR_ENGINEHEUR_MODE, mode)?;
            // A heuristic that does not know the graph leaves it to the next.
            let Ok(heuristic) = heuristic.finish() else { continue };
            for config in heuristic.children(
                CUDNN_ATTR_ENGINEHEUR_RESULTS,
                CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                MOST_CONFIGS,
            )? {
                let is_new =
                    |new: &Algorithm| algorithms.iter().all(|known| known.name != new.name);
                algorithms.extend(Algorithm::new(config)?.filter(is_new));
            }
        }
        Ok(algorithms)
    }

    /// The best algorithm that compiles.
    pub(crate) fn compile(&self, cudnn: &Cudnn) -> Result<Compiled> {
        let mut outcome = Err(no_algorithm());
        for algorithm in self.algorithms(cudnn)? {
            outcome = outcome.or_else(|_| algorithm.compile(cudnn));
        }
        outcome
    }

    fn push(&mut self, operation: Draft) -> Result<()> {
        operation.finish().map(|operation| self.operations.push(operation))
    }
}

fn no_algorithm() -> EngineError {
    EngineError::Unsupported(
        "cuDNN offers no algorithm for it; most need NVRTC (libnvrtc) to be found".into(),
    )
}

fn tensor(view: &View, uid: i64) -> Result<Draft> {
    Draft::new(CUDNN_BACKEND_TENSOR_DESCRIPTOR)?
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, data_type(view.data_type))?
        .sizes(CUDNN_ATTR_TENSOR_DIMENSIONS, &view.dims)?
        .sizes(CUDNN_ATTR_TENSOR_STRIDES, &view.strides)?
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, uid)?
        .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, GPU_ALIGNMENT as i64)
}

impl Algorithm {
    fn new(config: Descriptor) -> Result<Option<Self>> {
        let engines =
            config.children(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1)?;
        let Some(engine) = engines.first() else { return Ok(None) };
        let notes = engine.codes(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE)?;
        let behaviors = engine.codes(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE)?;
        let engine = engine.integer(CUDNN_ATTR_ENGINE_GLOBAL_INDEX)?;
        let mut knobs = Vec::new();
        for knob in config.children(
            CUDNN_ATTR_ENGINECFG_KNOB_CHOICES,
            CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR,
            32,
        )? {
            knobs.push((
                knob.code(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE)?,
                knob.integer(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE)?,
            ));
        }
        knobs.sort_unstable();
        let knobs =
            String::from_iter(knobs.iter().map(|(kind, value)| format!(".k{kind}={value}")));
        Ok((!notes.contains(&(Note::CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS as u32))).then(|| {
            Self {
                name: format!("e{engine}{knobs}"),
                engine,
                uses_tensor_cores: notes.contains(&(Note::CUDNN_NUMERICAL_NOTE_TENSOR_CORE as u32)),
                is_deterministic: !notes
                    .contains(&(Note::CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC as u32)),
                is_compiled_at_run_time: behaviors
                    .contains(&(Behavior::CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION as u32)),
                config,
            }
        }))
    }

    pub(crate) fn compile(&self, cudnn: &Cudnn) -> Result<Compiled> {
        let plan = Draft::new(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)?
            .link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, &self.config)?
            .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, cudnn.handle.0)?
            .finish()?;
        Ok(Compiled {
            workspace: plan.integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE)? as usize,
            plan,
        })
    }
}

impl Compiled {
    /// # Safety
    /// `arguments` are the graph's tensors in order, and `workspace` holds this plan's bytes.
    pub(crate) unsafe fn launch(
        &self,
        cudnn: &Cudnn,
        arguments: &[Opaque],
        workspace: Opaque,
    ) -> Result<()> {
        let pack = Draft::new(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)?
            .list(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, &Vec::from_iter(1..=arguments.len() as i64))?
            .list(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, arguments)?
            .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, workspace)?
            .finish()?;
        // SAFETY: the caller's promise.
        check("execute", unsafe {
            api::cudnnBackendExecute(cudnn.handle.0, self.plan.raw(), pack.raw())
        })
    }
}

fn pointwise_mode(mode: PointwiseMode) -> Result<sys::cudnnPointwiseMode_t> {
    use PointwiseMode::*;
    use sys::cudnnPointwiseMode_t::*;
    Ok(match mode {
        Abs => CUDNN_POINTWISE_ABS,
        Add => CUDNN_POINTWISE_ADD,
        AddSquare => CUDNN_POINTWISE_ADD_SQUARE,
        Select => CUDNN_POINTWISE_BINARY_SELECT,
        Ceil => CUDNN_POINTWISE_CEIL,
        Equal => CUDNN_POINTWISE_CMP_EQ,
        GreaterEqual => CUDNN_POINTWISE_CMP_GE,
        Greater => CUDNN_POINTWISE_CMP_GT,
        LessEqual => CUDNN_POINTWISE_CMP_LE,
        Less => CUDNN_POINTWISE_CMP_LT,
        NotEqual => CUDNN_POINTWISE_CMP_NEQ,
        Div => CUDNN_POINTWISE_DIV,
        EluBackward => CUDNN_POINTWISE_ELU_BWD,
        Elu => CUDNN_POINTWISE_ELU_FWD,
        Erf => CUDNN_POINTWISE_ERF,
        Exp => CUDNN_POINTWISE_EXP,
        Floor => CUDNN_POINTWISE_FLOOR,
        GeluTanhBackward => CUDNN_POINTWISE_GELU_APPROX_TANH_BWD,
        GeluTanh => CUDNN_POINTWISE_GELU_APPROX_TANH_FWD,
        GeluBackward => CUDNN_POINTWISE_GELU_BWD,
        Gelu => CUDNN_POINTWISE_GELU_FWD,
        Identity => CUDNN_POINTWISE_IDENTITY,
        Log => CUDNN_POINTWISE_LOG,
        Max => CUDNN_POINTWISE_MAX,
        Min => CUDNN_POINTWISE_MIN,
        Mul => CUDNN_POINTWISE_MUL,
        Neg => CUDNN_POINTWISE_NEG,
        Reciprocal => CUDNN_POINTWISE_RECIPROCAL,
        ReluBackward => CUDNN_POINTWISE_RELU_BWD,
        Relu => CUDNN_POINTWISE_RELU_FWD,
        Rsqrt => CUDNN_POINTWISE_RSQRT,
        SigmoidBackward => CUDNN_POINTWISE_SIGMOID_BWD,
        Sigmoid => CUDNN_POINTWISE_SIGMOID_FWD,
        Sin => CUDNN_POINTWISE_SIN,
        SoftplusBackward => CUDNN_POINTWISE_SOFTPLUS_BWD,
        Softplus => CUDNN_POINTWISE_SOFTPLUS_FWD,
        Sqrt => CUDNN_POINTWISE_SQRT,
        Sub => CUDNN_POINTWISE_SUB,
        SwishBackward => CUDNN_POINTWISE_SWISH_BWD,
        Swish => CUDNN_POINTWISE_SWISH_FWD,
        Tan => CUDNN_POINTWISE_TAN,
        TanhBackward => CUDNN_POINTWISE_TANH_BWD,
        Tanh => CUDNN_POINTWISE_TANH_FWD,
        _ => return Err(EngineError::Unsupported(format!("{mode} is not supported"))),
    })
}
