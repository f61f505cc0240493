//! The operations, and their parameters.

use std::ops::Range;

use super::{
    ConvolutionMode, Diagonal, Padding, PointwiseMode, PoolingMode, ReductionMode, Tensor, Uid,
};

/// An operation and its operands, in short form: each of these has one result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's formula defines its fields")]
pub enum Op {
    /// `a[…, M, K] · b[…, K, N]`, broadcasting the leading dimensions, or sharing them
    /// where one size divides the other.
    Matmul { a: Uid, b: Uid },
    /// `x[N, C, …]` filtered by `w[K, C / groups, …]`, in one to three dimensions.
    Convolution { x: Uid, w: Uid, window: Window, mode: ConvolutionMode },
    /// `function(a, b, c)`, broadcasting as NumPy does.
    Pointwise { function: Pointwise, a: Uid, b: Option<Uid>, c: Option<Uid> },
    /// `(x − mean) · inv_variance · scale + bias`, where all but `x` are `[1, C, 1, …]`, or have
    /// their `C` elements along one axis of a lower rank.
    Batchnorm { x: Uid, mean: Uid, inv_variance: Uid, scale: Uid, bias: Uid },
    /// `Batchnorm` with `1 / √(variance + epsilon)` for `inv_variance`.
    BatchnormVariance { x: Uid, mean: Uid, variance: Uid, scale: Uid, bias: Uid, epsilon: Uid },
    /// `(x − mean) / √(variance + epsilon) · scale + bias`, over the last `axes` dimensions.
    Layernorm { x: Uid, scale: Uid, bias: Uid, epsilon: Uid, axes: usize },
    /// `x / √(mean(x²) + epsilon) · scale + bias`, over the dimensions of [`normalized_axes`].
    RmsNorm { x: Uid, scale: Uid, bias: Option<Uid>, epsilon: Uid },
    /// `x` combined along each dimension whose size in the output is 1.
    Reduction { x: Uid, mode: ReductionMode },
    /// Each window of `size` in `x[N, C, …]` combined, in one to three dimensions.
    Pooling { x: Uid, size: Vec<usize>, window: Window, mode: PoolingMode, padding: Padding },
    /// `softmax(q kᵀ · scale + mask) v` on `[batch, heads, sequence, features]`. Query heads may
    /// share key and value heads. A boolean mask is true where a key is seen. A query that sees no
    /// key gives zeros.
    Attention { q: Uid, k: Uid, v: Uid, mask: Option<Uid>, scale: Option<Uid>, options: Attention },
    /// Any other operation, or one of these with further tensors or options.
    /// [`Node::attributes`](crate::Node::attributes) has it in full.
    #[non_exhaustive]
    Other { name: &'static str, inputs: Vec<Uid> },
}

impl Op {
    /// The tensors that it reads.
    pub fn inputs(&self) -> Vec<Uid> {
        let (required, optional) = match *self {
            Self::Matmul { a, b } => (vec![a, b], vec![]),
            Self::Convolution { x, w, .. } => (vec![x, w], vec![]),
            Self::Pointwise { a, b, c, .. } => (vec![a], vec![b, c]),
            Self::Batchnorm { x, mean, inv_variance, scale, bias } => {
                (vec![x, mean, inv_variance, scale, bias], vec![])
            }
            Self::BatchnormVariance { x, mean, variance, scale, bias, epsilon } => {
                (vec![x, mean, variance, scale, bias, epsilon], vec![])
            }
            Self::Layernorm { x, scale, bias, epsilon, .. } => {
                (vec![x, scale, bias, epsilon], vec![])
            }
            Self::RmsNorm { x, scale, bias, epsilon } => (vec![x, scale, epsilon], vec![bias]),
            Self::Reduction { x, .. } | Self::Pooling { x, .. } => (vec![x], vec![]),
            Self::Attention { q, k, v, mask, scale, .. } => (vec![q, k, v], vec![mask, scale]),
            Self::Other { ref inputs, .. } => (inputs.clone(), vec![]),
        };
        required.into_iter().chain(optional.into_iter().flatten()).collect()
    }

    /// A short name, such as `matmul` or `relu_fwd`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Matmul { .. } => "matmul",
            Self::Convolution { .. } => "convolution",
            Self::Pointwise { function, .. } => super::Coded::name(&function.mode),
            Self::Batchnorm { .. } | Self::BatchnormVariance { .. } => "batchnorm",
            Self::Layernorm { .. } => "layernorm",
            Self::RmsNorm { .. } => "rmsnorm",
            Self::Reduction { .. } => "reduction",
            Self::Pooling { .. } => "pooling",
            Self::Attention { .. } => "attention",
            Self::Other { name, .. } => name,
        }
    }

    /// Whether each output element depends only on the operands' elements at that position.
    pub fn is_elementwise(&self) -> bool {
        match self {
            Self::Pointwise { function, .. } => function.mode != PointwiseMode::Index,
            _ => matches!(self, Self::Batchnorm { .. } | Self::BatchnormVariance { .. }),
        }
    }
}

/// How many trailing dimensions RMSNorm spans: those in which `scale` matches `x`, save the batch.
pub fn normalized_axes(x: &Tensor, scale: &Tensor) -> usize {
    let pairs = x.dims.iter().skip(1).rev().zip(scale.dims.iter().rev());
    pairs.take_while(|(x, scale)| x == scale).count()
}

/// How a filter or pooling window moves, with one entry per spatial dimension.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window {
    /// Padding before the first element.
    pub pre_padding: Vec<usize>,
    /// Padding after the last element.
    pub post_padding: Vec<usize>,
    /// The distance between windows.
    pub stride: Vec<usize>,
    /// The distance between a window's taps; 1 for pooling.
    pub dilation: Vec<usize>,
}

impl Window {
    /// Equal padding on both sides, and no dilation.
    pub fn new(stride: &[usize], padding: &[usize]) -> Self {
        let (pre_padding, post_padding) = (padding.into(), padding.into());
        Self { pre_padding, post_padding, stride: stride.into(), dilation: vec![1; stride.len()] }
    }
}

/// A pointwise mode with its coefficients. A mode ignores those of other modes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pointwise {
    /// The function.
    pub mode: PointwiseMode,
    /// Where `Relu` bends; 0 if unset.
    pub lower_clip: Option<f32>,
    /// The most that `Relu` gives; unlimited if unset.
    pub upper_clip: Option<f32>,
    /// The slope of `Relu` below the bend; 0 if unset.
    pub lower_slope: Option<f32>,
    /// `Swish`'s β; 1 if unset.
    pub swish_beta: Option<f32>,
    /// `Elu`'s α; 1 if unset.
    pub elu_alpha: Option<f32>,
    /// `Softplus`'s β; 1 if unset.
    pub softplus_beta: Option<f32>,
    /// The axis along which `Index` counts.
    pub axis: Option<usize>,
}

impl From<PointwiseMode> for Pointwise {
    fn from(mode: PointwiseMode) -> Self {
        Self {
            mode,
            lower_clip: None,
            upper_clip: None,
            lower_slope: None,
            swish_beta: None,
            elu_alpha: None,
            softplus_beta: None,
            axis: None,
        }
    }
}

/// The scale of attention scores, and the band of keys that each query sees.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attention {
    /// Multiplies the scores unless a scale tensor does; `1 / √features` if both are unset.
    pub scale: Option<f32>,
    /// How many keys before the diagonal are seen; all if unset.
    pub left_bound: Option<usize>,
    /// How many keys after the diagonal are seen; all if unset.
    pub right_bound: Option<usize>,
    /// Where the diagonal lies.
    pub diagonal: Diagonal,
}

impl Default for Attention {
    fn default() -> Self {
        Self { scale: None, left_bound: None, right_bound: None, diagonal: Diagonal::TopLeft }
    }
}

impl Attention {
    /// No query sees a later key.
    pub fn causal() -> Self {
        Self { right_bound: Some(0), ..Self::default() }
    }

    /// The keys that `query` sees, of so many `queries` and `keys`.
    pub fn visible(&self, query: usize, queries: usize, keys: usize) -> Range<usize> {
        let shift =
            if self.diagonal == Diagonal::TopLeft { 0 } else { keys as i128 - queries as i128 };
        let key = |offset: i128| (query as i128 + shift + offset).clamp(0, keys as i128) as usize;
        let start = self.left_bound.map_or(0, |left| key(-(left as i128)));
        start..self.right_bound.map_or(keys, |right| key(right as i128 + 1))
    }
}
