//! A node, and the two forms of its operation: in full, and in short.

use std::fmt;

use super::attention::default_scale;
use super::validate::Tensors;
use super::{DataType, NormPhase, Op, Pointwise, Uid, Window};
use crate::format::Role;
use crate::schema::{self, Attributes};

/// One operation in a graph.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// What people call it; may be empty.
    pub name: String,
    /// The least precision in which it is computed.
    pub compute_type: DataType,
    /// What it does, and to which tensors.
    pub op: Op,
    /// Its main result, and its only one unless `op` is [`Op::Other`].
    pub output: Uid,
    outputs: Vec<Uid>,
    attributes: Box<Attributes>,
}

impl Node {
    pub(crate) fn new(
        name: String,
        compute_type: DataType,
        mut attributes: Attributes,
    ) -> Result<Self, String> {
        let outputs = attributes.uids(Role::Output);
        let output = *outputs.first().ok_or("it has no outputs")?;
        match &mut attributes {
            Attributes::Sdpa(attention) => attention.settle_band()?,
            Attributes::SdpaBackward(attention) => attention.settle_band()?,
            Attributes::Layernorm(schema::Layernorm { forward_phase, .. })
            | Attributes::RmsNorm(schema::RmsNorm { forward_phase, .. })
                if *forward_phase == NormPhase::Unset =>
            {
                let saves = outputs.len() > 1;
                *forward_phase = if saves { NormPhase::Training } else { NormPhase::Inference };
            }
            _ => {}
        }
        let op = Op::of(&mut attributes);
        Ok(Self { name, compute_type, op, output, outputs, attributes: attributes.into() })
    }

    /// Its operation in full.
    pub fn attributes(&self) -> &Attributes {
        &self.attributes
    }

    /// Every tensor that it writes, the main result first.
    pub fn outputs(&self) -> &[Uid] {
        &self.outputs
    }

    fn edit(&mut self, change: impl FnOnce(&mut Attributes)) {
        change(&mut self.attributes);
        (self.op, self.outputs) =
            (Op::of(&mut self.attributes), self.attributes.uids(Role::Output));
        self.output = self.outputs[0];
    }

    pub(super) fn rename(&mut self, old: Uid, new: Uid) {
        let rename = |uid: &mut Uid| *uid = if *uid == old { new } else { *uid };
        self.edit(|attributes| {
            attributes.visit(Role::Input, rename);
            attributes.visit(Role::Output, rename);
        });
    }

    /// Gives attention the default scale if it has none, so that no engine has to guess.
    pub(super) fn imply_scale(&mut self, tensors: &Tensors) {
        if let Some((q, None)) = self.attributes.fixed_scale() {
            self.edit(|attributes| attributes.imply_scale(default_scale(&tensors[&q])));
        }
    }

    /// The node with no scale, if it is attention with the default one.
    pub(super) fn without_default_scale(&self, tensors: &Tensors) -> Option<Self> {
        let Op::Attention { q, options, .. } = self.op else { return None };
        (options.scale == Some(default_scale(&tensors[&q]))).then(|| {
            let mut node = self.clone();
            node.edit(|attributes| _ = attributes.fixed_scale().map(|(_, scale)| scale.take()));
            node
        })
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => write!(f, "the {} node that writes uid {}", self.op.name(), self.output.0),
            name => write!(f, "node `{name}` ({})", self.op.name()),
        }
    }
}

impl Op {
    /// The short form of an operation, which leaves out only hints.
    fn of(attributes: &mut Attributes) -> Self {
        use schema::*;
        let inputs = attributes.uids(Role::Input);
        let has_several_results = attributes.uids(Role::Output).len() > 1;
        match *attributes {
            _ if has_several_results => {}
            Attributes::Matmul(Matmul { a, b, .. }) => return Self::Matmul { a, b },
            Attributes::Convolution(ref op @ Convolution { x, w, mode, .. }) => {
                return Self::Convolution { x, w, window: op.movement(), mode };
            }
            Attributes::Pointwise(ref op @ schema::Pointwise { mode, a, b, c, .. }) => {
                let function = super::Pointwise {
                    mode,
                    lower_clip: op.relu_lower_clip,
                    upper_clip: op.relu_upper_clip,
                    lower_slope: op.relu_lower_clip_slope,
                    swish_beta: op.swish_beta,
                    elu_alpha: op.elu_alpha,
                    softplus_beta: op.softplus_beta,
                    axis: op.axis.and_then(|axis| axis.try_into().ok()),
                };
                return Self::Pointwise { function, a, b, c };
            }
            Attributes::BatchnormInference(BatchnormInference {
                x,
                mean,
                inv_variance,
                scale,
                bias,
                ..
            }) => {
                return Self::Batchnorm { x, mean, inv_variance, scale, bias };
            }
            Attributes::BatchnormVariance(BatchnormVariance {
                x,
                mean,
                variance,
                scale,
                bias,
                epsilon,
                ..
            }) => {
                return Self::BatchnormVariance { x, mean, variance, scale, bias, epsilon };
            }
            Attributes::Layernorm(Layernorm { x, scale, bias, epsilon, axes, .. }) => {
                return Self::Layernorm { x, scale, bias, epsilon, axes };
            }
            Attributes::RmsNorm(RmsNorm { x, scale, bias, epsilon, .. }) => {
                return Self::RmsNorm { x, scale, bias, epsilon };
            }
            Attributes::Reduction(Reduction { x, mode, .. }) => return Self::Reduction { x, mode },
            Attributes::Pooling(ref op @ Pooling { x, mode, padding, .. }) => {
                let (size, window) = (op.window.clone(), op.movement());
                return Self::Pooling { x, size, window, mode, padding };
            }
            Attributes::Sdpa(ref op @ Sdpa { q, k, v, attn_mask: mask, scale, .. }) => {
                let is_plain = inputs.len() == 3 + mask.iter().chain(&scale).count()
                    && !(op.alibi_mask || op.padding_mask)
                    && op.dropout_probability.unwrap_or(0.0) == 0.0;
                if is_plain {
                    return Self::Attention { q, k, v, mask, scale, options: op.options() };
                }
            }
            _ => {}
        }
        Self::Other { name: attributes.kind().name, inputs }
    }

    /// The operation in full, writing `y`, unless it is [`Op::Other`].
    pub(super) fn to_attributes(&self, y: Uid) -> Option<Attributes> {
        let forward_phase = NormPhase::Inference;
        Some(match self.clone() {
            Self::Matmul { a, b } => schema::Matmul { a, b, c: y }.into(),
            Self::Convolution { x, w, window, mode } => {
                let Window { pre_padding, post_padding, stride, dilation } = window;
                schema::Convolution { x, w, y, pre_padding, post_padding, stride, dilation, mode }
                    .into()
            }
            Self::Pointwise { function, a, b, c } => {
                let Pointwise { mode, swish_beta, elu_alpha, softplus_beta, .. } = function;
                schema::Pointwise {
                    mode,
                    relu_lower_clip: function.lower_clip,
                    relu_upper_clip: function.upper_clip,
                    relu_lower_clip_slope: function.lower_slope,
                    axis: function.axis.map(|axis| axis.try_into().unwrap_or(i64::MAX)),
                    a,
                    b,
                    c,
                    y,
                    swish_beta,
                    elu_alpha,
                    softplus_beta,
                }
                .into()
            }
            Self::Batchnorm { x, mean, inv_variance, scale, bias } => {
                schema::BatchnormInference { x, mean, inv_variance, scale, bias, y }.into()
            }
            Self::BatchnormVariance { x, mean, variance, scale, bias, epsilon } => {
                schema::BatchnormVariance { x, mean, variance, scale, bias, y, epsilon }.into()
            }
            Self::Layernorm { x, scale, bias, epsilon, axes } => schema::Layernorm {
                x,
                scale,
                bias,
                epsilon,
                y,
                axes,
                forward_phase,
                ..Default::default()
            }
            .into(),
            Self::RmsNorm { x, scale, bias, epsilon } => {
                schema::RmsNorm { x, scale, epsilon, y, bias, inv_rms: None, forward_phase }.into()
            }
            Self::Reduction { x, mode } => {
                schema::Reduction { mode, x, y, is_deterministic: true }.into()
            }
            Self::Pooling { x, size: window, window: movement, mode, padding } => {
                let Window { pre_padding, post_padding, stride, .. } = movement;
                schema::Pooling {
                    x,
                    y,
                    pre_padding,
                    post_padding,
                    stride,
                    window,
                    mode,
                    padding,
                    ..Default::default()
                }
                .into()
            }
            Self::Attention { q, k, v, mask, scale, options } => {
                let op =
                    schema::Sdpa { q, k, v, o: y, attn_mask: mask, scale, ..Default::default() };
                op.with_options(options).into()
            }
            Self::Other { .. } => return None,
        })
    }
}
