//! Every operation, with all the tensors and options that hipDNN's formats hold for it.
//!
//! These types are generated from the FlatBuffers schema in the crate's `schema` folder.
//! [`Node::attributes`](crate::Node::attributes) gives them to an engine, and
//! [`GraphBuilder::add`](crate::GraphBuilder::add) takes them.

pub use generated::*;

use crate::format::{Field, Role};
use crate::{Uid, Window};

/// What the formats and people call an operation.
pub(crate) struct Kind {
    pub(crate) tag: u8,
    pub(crate) name: &'static str,
    pub(crate) json: &'static str,
    pub(crate) blank: fn() -> Attributes,
}

#[allow(missing_docs, reason = "each operation's formula defines its fields")]
#[allow(clippy::derivable_impls, clippy::large_enum_variant, reason = "all are generated alike")]
mod generated {
    use super::{Field, Kind, Role};
    use crate::{
        AttentionForm, ConvolutionMode, DataType, Diagonal, GateDomain, NormPhase, Padding,
        PointwiseMode, PoolingMode, ReductionMode, Routing, Uid,
    };

    include!(concat!(env!("OUT_DIR"), "/operations.rs"));
}

impl Attributes {
    /// Visits the tensors that it reads, or those that it writes, in the order of its fields.
    pub(crate) fn visit(&mut self, role: Role, mut visit: impl FnMut(&mut Uid)) {
        for field in self.fields().into_iter().filter(|field| field.role == role) {
            field.value.uids().iter_mut().for_each(&mut visit);
        }
    }

    pub(crate) fn uids(&mut self, role: Role) -> Vec<Uid> {
        let mut uids = Vec::new();
        self.visit(role, |uid| uids.push(*uid));
        uids
    }

    /// Whether its result is its input's memory, seen another way. A host resolves views itself,
    /// and gives engines the tensors that they describe.
    pub fn is_view(&self) -> bool {
        matches!(self, Self::Reshape(_) | Self::Transpose(_) | Self::Slice(_))
    }
}

macro_rules! windows {
    ($($operation:ty: |$this:ident| $dilation:expr;)*) => {$(
        impl $operation {
            /// How its filter or window moves.
            pub fn movement(&self) -> Window {
                let $this = self;
                let (pre_padding, post_padding) = (self.pre_padding.clone(), self.post_padding.clone());
                Window { pre_padding, post_padding, stride: self.stride.clone(), dilation: $dilation }
            }
        }
    )*};
}

windows! {
    Convolution: |this| this.dilation.clone();
    ConvolutionDataGradient: |this| this.dilation.clone();
    ConvolutionFilterGradient: |this| this.dilation.clone();
    Pooling: |this| vec![1; this.stride.len()];
    PoolingBackward: |this| vec![1; this.stride.len()];
}

impl Gather {
    /// Its axis in an input of this rank, if there is such an axis.
    pub fn axis_in(&self, rank: usize) -> Option<usize> {
        let from_start = if self.axis < 0 { self.axis + rank as i64 } else { self.axis };
        usize::try_from(from_start).ok().filter(|&axis| axis < rank)
    }
}

impl Rope {
    /// The elements that turn, among so many `features`.
    pub fn segment(&self, features: usize) -> std::ops::Range<usize> {
        let len = if self.len == 0 { features } else { self.len };
        let start = self.start.unwrap_or(features.saturating_sub(len));
        start..start.saturating_add(len)
    }
}
