//! The operation graph. A [`Graph`] is always valid: every way to make one checks it.

mod builder;
mod derive;
mod infer;
mod modes;
mod op;
mod tensor;
mod validate;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Index;

pub use builder::GraphBuilder;
pub(crate) use modes::Coded;
pub use modes::{
    ConvolutionMode, DataType, Diagonal, Padding, PointwiseMode, PoolingMode, ReductionMode,
};
pub use op::{Attention, Op, Pointwise, Window, normalized_axes};
pub use tensor::{Override, Storage, Tensor, Uid, packed_strides, strides_in_order};

use crate::WireError;
use crate::abi::Version;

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
    /// The tensor that it writes.
    pub output: Uid,
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => write!(f, "the {} node that writes uid {}", self.op.name(), self.output.0),
            name => write!(f, "node `{name}` ({})", self.op.name()),
        }
    }
}

/// What a graph holds besides its tensors and nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Header {
    pub(crate) name: String,
    pub(crate) preferred_engine: Option<i64>,
    pub(crate) overridable: bool,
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
            && link.storage == Storage::Virtual
            && self.readers(link.uid) == [position]
            && link.dims == self[node.output].dims
    }

    /// The oldest plugin API that can run it.
    #[doc(hidden)]
    pub fn required_api(&self) -> Version {
        if self.tensors().any(|tensor| tensor.storage == Storage::Scalar) {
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
