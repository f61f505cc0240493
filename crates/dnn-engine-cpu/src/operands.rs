//! What a kernel is given, and what it returns besides its main result.

use std::collections::BTreeMap;
use std::ops::Index;

use dnn_plugin::{Graph, Uid};

use crate::layout::Operand;

/// A step's inputs. Index it by [`Uid`].
pub(crate) struct Operands<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) tensors: BTreeMap<Uid, Operand<'a>>,
    /// Constants and scalars, with the digits that their f32 copies lack.
    pub(crate) values: BTreeMap<Uid, f64>,
}

impl Operands<'_> {
    /// A tensor's one element.
    pub(crate) fn number(&self, uid: Uid) -> f64 {
        self.values.get(&uid).copied().unwrap_or_else(|| self[uid].data[0].into())
    }
}

impl<'a> Index<Uid> for Operands<'a> {
    type Output = Operand<'a>;

    fn index(&self, uid: Uid) -> &Operand<'a> {
        &self.tensors[&uid]
    }
}

/// A node's further results, each in row-major order.
#[derive(Default)]
pub(crate) struct Further(pub(crate) Vec<(Uid, Vec<f32>)>);

impl Further {
    /// Adds a result, if the node has a tensor for it.
    pub(crate) fn add<I>(&mut self, uid: Option<Uid>, values: impl FnOnce() -> I)
    where
        I: IntoIterator<Item = f64>,
    {
        self.0.extend(uid.map(|uid| (uid, values().into_iter().map(|x| x as f32).collect())));
    }
}
