//! The operation graph. A [`Graph`] is always valid: every way to make one checks it.

mod attention;
mod builder;
mod derive;
mod infer;
mod modes;
mod node;
mod numbers;
mod op;
mod tensor;
mod validate;
mod view;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Index;

pub use builder::GraphBuilder;
pub(crate) use modes::Coded;
pub use modes::{
    AttentionForm, ConvolutionMode, DataType, Diagonal, GateDomain, NormPhase, Padding,
    PointwiseMode, PoolingMode, ReductionMode, Routing,
};
pub use node::Node;
pub use op::{Attention, Op, Pointwise, Window, normalized_axes};
pub use tensor::{Override, Ragged, Storage, Tensor, Uid, packed_strides, strides_in_order};

use crate::WireError;
use crate::abi::{GPU_ALIGNMENT, Version};
use crate::schema::Attributes;

/// Why a graph could not be built or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// Part of the graph is wrong, or is not supported.
    #[error("{place}: {cause}")]
    #[non_exhaustive]
    Invalid {
        /// The node or tensor at fault, or the graph as a whole.
        place: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The text is not JSON.
    #[error("not JSON: {0}")]
    Json(String),
    /// The bytes are not a well-formed FlatBuffer.
    #[error(transparent)]
    Wire(#[from] WireError),
}

impl GraphError {
    pub(crate) fn at(place: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::Invalid { place: place.to_string(), cause: cause.to_string() }
    }
}

/// What a graph holds besides its tensors and nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Header {
    pub(crate) name: String,
    pub(crate) preferred_engine: Option<i64>,
    pub(crate) overridable: bool,
    /// The plugin API that it asks for, if that is later than its contents need.
    pub(crate) least_api: Option<Version>,
    pub(crate) id: Option<[u8; 16]>,
}

/// Operations on tensors, in an order in which they can run. Index it by [`Uid`] for a tensor.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    pub(crate) header: Header,
    tensors: BTreeMap<Uid, Tensor>,
    nodes: Vec<Node>,
    /// The node that writes each tensor.
    writers: BTreeMap<Uid, usize>,
    /// The nodes that read each tensor, in order.
    readers: BTreeMap<Uid, Vec<usize>>,
}

impl Graph {
    /// What people call it; may be empty.
    pub fn name(&self) -> &str {
        &self.header.name
    }

    /// The engine to choose wherever it applies.
    pub fn preferred_engine(&self) -> Option<i64> {
        self.header.preferred_engine
    }

    /// Whether an execution may override shapes.
    pub fn is_overridable(&self) -> bool {
        self.header.overridable
    }

    /// The nodes, each after those whose results it reads.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Every tensor, in order of uid.
    pub fn tensors(&self) -> impl Iterator<Item = &Tensor> {
        self.tensors.values()
    }

    /// The tensor with this uid, if there is one.
    pub fn tensor(&self, uid: Uid) -> Option<&Tensor> {
        self.tensors.get(&uid)
    }

    /// The buffers and scalars that an execution is given, in order of uid.
    pub fn arguments(&self) -> impl Iterator<Item = &Tensor> {
        self.tensors().filter(|tensor| matches!(tensor.storage, Storage::Buffer | Storage::Scalar))
    }

    /// The position of the node that writes a tensor; `None` for an input.
    pub fn writer(&self, uid: Uid) -> Option<usize> {
        self.writers.get(&uid).copied()
    }

    /// The positions of the nodes that read a tensor, ascending.
    pub fn readers(&self, uid: Uid) -> &[usize] {
        self.readers.get(&uid).map_or(&[], Vec::as_slice)
    }

    /// Whether the node at `position` is elementwise, and is all that ever sees the result of the
    /// node before it, at that result's shape: an engine can then fuse the two.
    #[doc(hidden)]
    pub fn continues_chain(&self, position: usize) -> bool {
        let pair = position.checked_sub(1).and_then(|first| self.nodes.get(first..=position));
        let Some([previous, node]) = pair else { return false };
        let link = &self[previous.output];
        node.op.is_elementwise()
            && previous.outputs().len() == 1
            && link.storage == Storage::Virtual
            && self.readers(link.uid) == [position]
            && link.dims == self[node.output].dims
    }

    /// What fills one of a node's results if any of its tensors is empty, which leaves nothing to
    /// compute.
    pub fn vacuous_value(&self, node: &Node, result: Uid) -> Option<f32> {
        let mut tensors = node.op.inputs().into_iter().chain(node.outputs().iter().copied());
        tensors.any(|uid| self[uid].is_empty()).then(|| match node.attributes() {
            Attributes::Reduction(op) => match op.mode {
                ReductionMode::Product | ReductionMode::NonzeroProduct => 1.0,
                ReductionMode::Min => f32::INFINITY,
                ReductionMode::Max => f32::NEG_INFINITY,
                ReductionMode::Mean => f32::NAN,
                _ => 0.0,
            },
            Attributes::Pooling(op)
                if op.mode == PoolingMode::Max && op.padding == Padding::NegativeInfinity =>
            {
                f32::NEG_INFINITY
            }
            Attributes::Sdpa(op) if [op.stats, op.max].contains(&Some(result)) => f32::NEG_INFINITY,
            Attributes::Softmax(_) => f32::NEG_INFINITY,
            Attributes::Layernorm(_) | Attributes::RmsNorm(_) => f32::NAN,
            _ => 0.0,
        })
    }

    /// Whether a tensor is read as attention's mask, and whether it is read as anything else.
    #[doc(hidden)]
    pub fn mask_uses(&self, uid: Uid) -> (bool, bool) {
        let is_mask = |&node: &usize| match self.nodes[node].attributes() {
            Attributes::Sdpa(attention) => attention.attn_mask == Some(uid),
            Attributes::SdpaBackward(attention) => attention.attn_mask == Some(uid),
            _ => false,
        };
        (self.readers(uid).iter().any(is_mask), !self.readers(uid).iter().all(is_mask))
    }

    /// The oldest plugin API that can run it.
    #[doc(hidden)]
    pub fn required_api(&self) -> Version {
        let is_unusual =
            |tensor: &Tensor| tensor.ragged.is_some() || tensor.alignment != GPU_ALIGNMENT;
        if let Some(version) = self.header.least_api {
            version
        } else if self.tensors().any(is_unusual) {
            Version::ANY_LAYOUT
        } else if self.tensors().any(|tensor| tensor.storage == Storage::Scalar) {
            Version::RUNTIME_SCALARS
        } else if self.is_overridable() {
            Version::OVERRIDES
        } else {
            Version::BASE
        }
    }
}

impl Index<Uid> for Graph {
    type Output = Tensor;

    /// # Panics
    /// If the uid belongs to another graph.
    fn index(&self, uid: Uid) -> &Tensor {
        &self.tensors[&uid]
    }
}
