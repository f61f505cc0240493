//! Each operation's fields, in slot order and under their JSON keys. Both formats are read and
//! written through this one list.

use crate::graph::Coded;
use crate::{
    Attention, ConvolutionMode, DataType, Diagonal, Op, Padding, PointwiseMode, PoolingMode,
    ReductionMode, Uid, Window,
};

/// hipDNN's operations, in the order of their union tags, which count from 1.
pub(super) const OPERATIONS: [&str; 27] = [
    "BatchnormInferenceAttributes",
    "PointwiseAttributes",
    "BatchnormBackwardAttributes",
    "BatchnormAttributes",
    "ConvolutionFwdAttributes",
    "ConvolutionBwdAttributes",
    "ConvolutionWrwAttributes",
    "BatchnormInferenceAttributesVarianceExt",
    "MatmulAttributes",
    "RMSNormAttributes",
    "LayernormAttributes",
    "SdpaAttributes",
    "BlockScaleDequantizeAttributes",
    "BlockScaleQuantizeAttributes",
    "SdpaBackwardAttributes",
    "CustomOpAttributes",
    "RMSNormBackwardAttributes",
    "ReductionAttributes",
    "ResampleFwdAttributes",
    "LayernormBackwardAttributes",
    "ResampleBwdAttributes",
    "MoeGroupedMatmulAttributes",
    "MoeGroupedMatmulBwdAttributes",
    "GdnAttributes",
    "KdaAttributes",
    "RopeAttributes",
    "SoftmaxAttributes",
];

/// The kinds of constant, in the order of their union tags. The 8-bit one also holds `uint8`.
pub(super) const VALUE_TYPES: [(&str, DataType); 8] = [
    ("Float32Value", DataType::F32),
    ("Float16Value", DataType::F16),
    ("BFloat16Value", DataType::Bf16),
    ("Float8Value", DataType::U8),
    ("Int32Value", DataType::I32),
    ("Float64Value", DataType::F64),
    ("Int64Value", DataType::I64),
    ("BoolValue", DataType::Bool),
];

/// The position in [`VALUE_TYPES`] of the kind that holds a constant of `data_type`.
pub(super) fn value_type(data_type: DataType) -> usize {
    const WIDEST: usize = 5;
    VALUE_TYPES.iter().position(|&(_, each)| each == data_type).unwrap_or(WIDEST)
}

/// A place in an operation that a format reads from or writes to.
pub(super) enum Value<'a> {
    Uid(&'a mut Uid),
    OptionalUid(&'a mut Option<Uid>),
    /// A `Uid` that JSON leaves out when absent, where hipDNN's reader would refuse a null.
    OmittedUid(&'a mut Option<Uid>),
    Size(&'a mut usize),
    /// Negative values mean absent.
    OptionalSize(&'a mut Option<usize>),
    Sizes(&'a mut Vec<usize>),
    OptionalFloat(&'a mut Option<f32>),
    Flag(&'a mut bool),
    Enum(&'a mut dyn Coded),
    /// Asks for something that is not supported, unless it has its default.
    Refused(Unsupported),
    /// A hint that cannot change the result, written as this byte and this JSON.
    Hint(i8, &'static str),
}

#[derive(Clone, Copy)]
pub(super) enum Unsupported {
    Uid,
    OmittedUid,
    Flag,
    Float,
}

/// The JSON object that holds the field (empty for the node itself), its key, and its value.
pub(super) type Field<'a> = (&'static str, &'static str, Value<'a>);

/// A node's attributes as the formats hold them.
pub(super) struct Record {
    op: Op,
    output: Uid,
    /// Attention's older way to ask for a causal mask, from the top left and the bottom right.
    causal: [bool; 2],
}

impl Record {
    pub(super) fn new(op: Op, output: Uid) -> Self {
        Self { op, output, causal: [false; 2] }
    }

    /// A record to read the operation with this tag into, or why there is none.
    pub(super) fn blank(tag: u8) -> Result<Self, String> {
        let [x, w, a, b, q, k, v, mean, variance, scale, bias, epsilon] = [Uid(0); 12];
        let window = Window::default();
        let op = match tag {
            1 => Op::Batchnorm { x, mean, inv_variance: variance, scale, bias },
            2 => Op::Pointwise { function: PointwiseMode::Abs.into(), a, b: None, c: None },
            5 => Op::Convolution { x, w, window, mode: ConvolutionMode::CrossCorrelation },
            8 => Op::BatchnormVariance { x, mean, variance, scale, bias, epsilon },
            9 => Op::Matmul { a, b },
            10 => Op::RmsNorm { x, scale, bias: None, epsilon },
            11 => Op::Layernorm { x, scale, bias, epsilon, axes: 0 },
            12 => Op::Attention { q, k, v, mask: None, scale: None, options: Attention::default() },
            18 => Op::Reduction { x, mode: ReductionMode::Sum },
            19 => {
                let (mode, padding) = (PoolingMode::Max, Padding::Unset);
                Op::Pooling { x, size: Vec::new(), window, mode, padding }
            }
            _ => {
                let name = OPERATIONS.get(usize::from(tag).wrapping_sub(1));
                let name =
                    name.map_or_else(|| format!("with tag {tag}"), |name| format!("`{name}`"));
                return Err(format!("the operation {name} is not supported"));
            }
        };
        Ok(Self::new(op, Uid(0)))
    }

    pub(super) fn tag(&self) -> u8 {
        match self.op {
            Op::Batchnorm { .. } => 1,
            Op::Pointwise { .. } => 2,
            Op::Convolution { .. } => 5,
            Op::BatchnormVariance { .. } => 8,
            Op::Matmul { .. } => 9,
            Op::RmsNorm { .. } => 10,
            Op::Layernorm { .. } => 11,
            Op::Attention { .. } => 12,
            Op::Reduction { .. } => 18,
            Op::Pooling { .. } => 19,
        }
    }

    /// The operation and its output, once every field has been read.
    pub(super) fn finish(mut self) -> (Op, Uid) {
        match &mut self.op {
            Op::Pooling { window, .. } => window.dilation = vec![1; window.stride.len()],
            Op::Attention { options, .. } if self.causal.contains(&true) => {
                options.right_bound = Some(0);
                options.diagonal =
                    if self.causal[1] { Diagonal::BottomRight } else { Diagonal::TopLeft };
            }
            _ => {}
        }
        (self.op, self.output)
    }

    /// The fields, by slot.
    pub(super) fn fields(&mut self) -> Vec<Field<'_>> {
        use Value::*;
        let input = |key, uid| ("inputs", key, Uid(uid));
        let output = |key, uid| ("outputs", key, Uid(uid));
        let no_uid = |section| move |key| (section, key, Refused(Unsupported::Uid));
        let y = &mut self.output;
        match &mut self.op {
            Op::Matmul { a, b } => {
                vec![input("a_tensor_uid", a), input("b_tensor_uid", b), output("c_tensor_uid", y)]
            }
            Op::Convolution { x, w, window, mode } => vec![
                input("x_tensor_uid", x),
                input("w_tensor_uid", w),
                output("y_tensor_uid", y),
                ("parameters", "pre_padding", Sizes(&mut window.pre_padding)),
                ("parameters", "post_padding", Sizes(&mut window.post_padding)),
                ("parameters", "stride", Sizes(&mut window.stride)),
                ("parameters", "dilation", Sizes(&mut window.dilation)),
                ("parameters", "conv_mode", Enum(mode)),
            ],
            Op::Pointwise { function, a, b, c } => vec![
                ("inputs", "operation", Enum(&mut function.mode)),
                ("inputs", "relu_lower_clip", OptionalFloat(&mut function.lower_clip)),
                ("inputs", "relu_upper_clip", OptionalFloat(&mut function.upper_clip)),
                ("inputs", "relu_lower_clip_slope", OptionalFloat(&mut function.lower_slope)),
                ("inputs", "axis_tensor_uid", OptionalSize(&mut function.axis)),
                input("in_0_tensor_uid", a),
                ("inputs", "in_1_tensor_uid", OptionalUid(b)),
                ("inputs", "in_2_tensor_uid", OptionalUid(c)),
                output("out_0_tensor_uid", y),
                ("inputs", "swish_beta", OptionalFloat(&mut function.swish_beta)),
                ("inputs", "elu_alpha", OptionalFloat(&mut function.elu_alpha)),
                ("inputs", "softplus_beta", OptionalFloat(&mut function.softplus_beta)),
            ],
            Op::Batchnorm { x, mean, inv_variance, scale, bias } => vec![
                input("x_tensor_uid", x),
                input("mean_tensor_uid", mean),
                input("inv_variance_tensor_uid", inv_variance),
                input("scale_tensor_uid", scale),
                input("bias_tensor_uid", bias),
                output("y_tensor_uid", y),
            ],
            Op::BatchnormVariance { x, mean, variance, scale, bias, epsilon } => vec![
                input("x_tensor_uid", x),
                input("mean_tensor_uid", mean),
                input("variance_tensor_uid", variance),
                input("scale_tensor_uid", scale),
                input("bias_tensor_uid", bias),
                output("y_tensor_uid", y),
                input("epsilon_tensor_uid", epsilon),
            ],
            Op::Layernorm { x, scale, bias, epsilon, axes } => vec![
                input("x_tensor_uid", x),
                input("scale_tensor_uid", scale),
                input("bias_tensor_uid", bias),
                input("epsilon_tensor_uid", epsilon),
                output("y_tensor_uid", y),
                ("", "normalized_dim_count", Size(axes)),
                no_uid("outputs")("mean_tensor_uid"),
                no_uid("outputs")("inv_variance_tensor_uid"),
                ("", "forward_phase", Hint(1, "1")),
            ],
            Op::RmsNorm { x, scale, bias, epsilon } => vec![
                input("x_tensor_uid", x),
                input("scale_tensor_uid", scale),
                input("epsilon_tensor_uid", epsilon),
                output("y_tensor_uid", y),
                ("inputs", "bias_tensor_uid", OmittedUid(bias)),
                ("outputs", "inv_rms_tensor_uid", Refused(Unsupported::OmittedUid)),
                ("", "forward_phase", Hint(1, r#""INFERENCE""#)),
            ],
            Op::Reduction { x, mode } => vec![
                ("", "mode", Enum(mode)),
                ("", "in_tensor_uid", Uid(x)),
                ("", "out_tensor_uid", Uid(y)),
                ("", "is_deterministic", Hint(1, "true")),
            ],
            Op::Pooling { x, size, window, mode, padding } => vec![
                ("", "x_tensor_uid", Uid(x)),
                ("", "y_tensor_uid", Uid(y)),
                ("", "index_tensor_uid", Refused(Unsupported::OmittedUid)),
                ("", "pre_padding", Sizes(&mut window.pre_padding)),
                ("", "post_padding", Sizes(&mut window.post_padding)),
                ("", "stride", Sizes(&mut window.stride)),
                ("", "window", Sizes(size)),
                ("", "resample_mode", Enum(mode)),
                ("", "padding_mode", Enum(padding)),
                ("", "generate_index", Refused(Unsupported::Flag)),
            ],
            Op::Attention { q, k, v, mask, scale, options } => {
                let [top_left, bottom_right] = &mut self.causal;
                let mut fields = vec![
                    input("q_tensor_uid", q),
                    input("k_tensor_uid", k),
                    input("v_tensor_uid", v),
                    output("o_tensor_uid", y),
                    ("inputs", "attn_mask_tensor_uid", OptionalUid(mask)),
                    ("inputs", "scale_tensor_uid", OptionalUid(scale)),
                ];
                fields.extend(OTHER_ATTENTION_INPUTS.map(no_uid("inputs")));
                fields.extend(OTHER_ATTENTION_OUTPUTS.map(no_uid("outputs")));
                let attributes = [
                    ("generate_stats", Refused(Unsupported::Flag)),
                    ("alibi_mask", Refused(Unsupported::Flag)),
                    ("padding_mask", Refused(Unsupported::Flag)),
                    ("causal_mask", Flag(top_left)),
                    ("causal_mask_bottom_right", Flag(bottom_right)),
                    ("dropout_probability", Refused(Unsupported::Float)),
                    ("attn_scale_value", OptionalFloat(&mut options.scale)),
                    ("left_bound", OptionalSize(&mut options.left_bound)),
                    ("right_bound", OptionalSize(&mut options.right_bound)),
                    ("max_seq_len_kv", Hint(0, "null")),
                    ("diagonal_alignment", Enum(&mut options.diagonal)),
                    ("mma_core_mode", Hint(0, r#""unset""#)),
                    ("implementation", Hint(0, r#""AUTO""#)),
                ];
                fields.extend(attributes.map(|(key, value)| ("attributes", key, value)));
                let appended = ["cu_seq_len_q_tensor_uid", "cu_seq_len_kv_tensor_uid"];
                fields.extend(appended.map(no_uid("inputs")));
                fields
            }
        }
    }
}

const OTHER_ATTENTION_INPUTS: [&str; 16] = [
    "seq_len_q_tensor_uid",
    "seq_len_kv_tensor_uid",
    "seed_tensor_uid",
    "offset_tensor_uid",
    "dropout_mask_tensor_uid",
    "dropout_scale_tensor_uid",
    "page_table_k_tensor_uid",
    "page_table_v_tensor_uid",
    "block_mask_tensor_uid",
    "sink_token_tensor_uid",
    "descale_q_tensor_uid",
    "descale_k_tensor_uid",
    "descale_v_tensor_uid",
    "descale_s_tensor_uid",
    "scale_s_tensor_uid",
    "scale_o_tensor_uid",
];

const OTHER_ATTENTION_OUTPUTS: [&str; 6] = [
    "stats_tensor_uid",
    "max_tensor_uid",
    "sum_exp_tensor_uid",
    "rng_dump_tensor_uid",
    "amax_s_tensor_uid",
    "amax_o_tensor_uid",
];

/// The types that a graph's nodes, virtual tensors and other tensors take when theirs is unset.
pub(super) struct DefaultTypes {
    pub(super) compute: Option<DataType>,
    pub(super) intermediate: Option<DataType>,
    pub(super) io: Option<DataType>,
}

impl DefaultTypes {
    /// Types to write for `graph`. They only describe it, since everything in it has its own.
    pub(super) fn describing(graph: &crate::Graph) -> [DataType; 3] {
        let first = |storage| {
            let mut tensors = graph.tensors().filter(|tensor| tensor.storage == storage);
            tensors.next().map_or(DataType::F32, |tensor| tensor.data_type)
        };
        let compute = graph.nodes().first().map_or(DataType::F32, |node| node.compute_type);
        [compute, first(crate::Storage::Virtual), first(crate::Storage::Buffer)]
    }
}

/// A tensor as the formats hold it.
pub(super) struct TensorRecord {
    pub(super) uid: Uid,
    pub(super) name: String,
    pub(super) data_type: Option<DataType>,
    pub(super) dims: Vec<usize>,
    pub(super) strides: Vec<usize>,
    pub(super) is_virtual: bool,
    pub(super) value: Option<f64>,
    pub(super) by_value: bool,
    pub(super) ragged: bool,
    pub(super) alignment: i64,
}

impl TensorRecord {
    pub(super) fn finish(self, types: &DefaultTypes) -> Result<crate::Tensor, String> {
        use crate::Storage;
        let Self { uid, name, dims, strides, alignment, .. } = self;
        if self.ragged {
            return Err("ragged tensors are not supported".into());
        }
        if alignment != crate::abi::GPU_ALIGNMENT as i64 {
            return Err(format!("an alignment of {alignment} is not supported, only 16"));
        }
        let (storage, default) = match self.value {
            Some(value) => (Storage::Constant(value), types.io),
            None if self.by_value => (Storage::Scalar, types.io),
            None if self.is_virtual => (Storage::Virtual, types.intermediate),
            None => (Storage::Buffer, types.io),
        };
        let data_type =
            self.data_type.or(default).ok_or("neither it nor the graph sets a data type")?;
        Ok(crate::Tensor { uid, name, data_type, dims, strides, storage })
    }
}
