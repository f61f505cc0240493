//! Graphs made from another graph.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{
    Graph, GraphError, Header, Node, Override, Storage, Tensor, Uid, infer, normalized_axes,
    strides_in_order, view,
};
use crate::format::Role;
use crate::schema::{Attributes, RmsNorm, RmsNormBackward};

#[doc(hidden)]
impl Graph {
    /// The nodes in `range` as a graph. Virtual tensors that cross its edge become buffers.
    pub fn part(&self, range: Range<usize>) -> Result<Self, GraphError> {
        let nodes = self.nodes.get(range.clone()).unwrap_or_default();
        let uids = |node: &Node| [&node.op.inputs()[..], node.outputs()].concat();
        let mut used = BTreeSet::from_iter(nodes.iter().flat_map(uids));
        used.extend(Vec::from_iter(used.iter().filter_map(|&uid| Some(self[uid].ragged?.offsets))));
        let tensors = used.into_iter().map(|uid| {
            let mut tensor = self[uid].clone();
            let mut users = self.readers(uid).iter().copied().chain(self.writer(uid));
            if tensor.storage == Storage::Virtual && users.any(|node| !range.contains(&node)) {
                tensor.storage = Storage::Buffer;
            }
            tensor
        });
        let id = self.header.id.filter(|_| nodes.len() == self.nodes.len());
        Self::new(Header { id, ..self.header.clone() }, tensors.collect(), nodes.to_vec())
    }

    /// The graph with each scalar of [the type in which it is passed](Tensor::passed_type).
    pub fn as_passed(&self) -> Self {
        let mut graph = self.clone();
        graph.tensors.values_mut().for_each(|tensor| tensor.data_type = tensor.passed_type());
        graph
    }

    /// The graph with attention's scale left to its default wherever it equals that, as graphs held
    /// it when version 1 of tuning results was first written. It serves only for a fingerprint.
    pub fn with_implied_scales(&self) -> Option<Self> {
        let is_implied = |node: &Node| node.without_default_scale(&self.tensors);
        self.nodes.iter().find_map(is_implied)?;
        let nodes = self.nodes.iter().map(|node| is_implied(node).unwrap_or_else(|| node.clone()));
        Some(Self { nodes: nodes.collect(), ..self.clone() })
    }

    /// Bytes that two graphs share if they differ only in names, uids, hints and preferred engine.
    pub fn fingerprint(&self) -> Vec<u8> {
        let mut numbers = BTreeMap::new();
        let mut renumber = |uid: &mut Uid| {
            let next = Uid(numbers.len() as i64);
            *uid = *numbers.entry(*uid).or_insert(next);
        };
        let mut nodes = Vec::new();
        for node in &self.nodes {
            let short = node.op.to_attributes(node.output);
            let mut attributes = short.unwrap_or_else(|| node.attributes().clone());
            attributes.visit(Role::Input, &mut renumber);
            attributes.visit(Role::Output, &mut renumber);
            nodes.extend(Node::new(String::new(), node.compute_type, attributes));
        }
        for mut ragged in self.tensors().filter_map(|tensor| tensor.ragged) {
            renumber(&mut ragged.offsets);
        }
        let renumber = |(&old, &uid): (&Uid, &Uid)| {
            let mut tensor = Tensor { uid, name: String::new(), ..self[old].clone() };
            tensor.ragged.iter_mut().for_each(|ragged| ragged.offsets = numbers[&ragged.offsets]);
            (uid, tensor)
        };
        let tensors = numbers.iter().map(renumber).collect();
        let header = Header { overridable: self.is_overridable(), ..Header::default() };
        Self { header, tensors, nodes, writers: BTreeMap::new(), readers: BTreeMap::new() }
            .to_wire()
    }

    /// The graph at smaller shapes. Virtual tensors follow; every buffer that changes is listed.
    pub fn with_overrides(&self, overrides: &[Override]) -> Result<Self, GraphError> {
        if !self.is_overridable() {
            return Err(GraphError::at("the graph", "it does not enable shape overrides"));
        }
        let (mut tensors, mut seen) = (self.tensors.clone(), BTreeSet::new());
        for Override { uid, dims, strides } in overrides {
            let unknown = || GraphError::at("overrides", format!("no tensor has uid {}", uid.0));
            let tensor = tensors.get_mut(uid).ok_or_else(unknown)?;
            if !seen.insert(uid) {
                return Err(GraphError::at(tensor, "it is overridden twice"));
            }
            check_override(tensor, dims, strides)
                .map_err(|cause| GraphError::at(&tensor, cause))?;
            (tensor.dims, tensor.strides) = (dims.clone(), strides.clone());
            tensor.check().map_err(|cause| GraphError::at(&tensor, cause))?;
        }
        for node in &self.nodes {
            for result in
                self.follow(node, &tensors).map_err(|cause| GraphError::at(node, cause))?
            {
                let declared = &self[result.uid].dims;
                if result.dims.iter().zip(declared).any(|(new, declared)| new > declared) {
                    let cause = format!(
                        "its dims would be {:?}, over the declared {declared:?}",
                        result.dims
                    );
                    return Err(GraphError::at(result, cause));
                }
                tensors.insert(result.uid, result);
            }
        }
        let header = Header { id: None, ..self.header.clone() };
        Self::new(header, tensors.into_values().collect(), self.nodes.clone())
    }

    /// Those of a node's virtual results that change when its operands are as in `tensors`.
    fn follow(&self, node: &Node, tensors: &BTreeMap<Uid, Tensor>) -> Result<Vec<Tensor>, String> {
        let get = |uid| &tensors[&uid];
        match *node.attributes() {
            Attributes::RmsNorm(RmsNorm { x, scale, .. })
            | Attributes::RmsNormBackward(RmsNormBackward { x, scale, .. })
                if normalized_axes(get(x), get(scale))
                    < normalized_axes(&self[x], &self[scale]) =>
            {
                return Err("overrides change which axes it normalises".into());
            }
            ref attributes if attributes.is_view() => {
                let blank =
                    Tensor { dims: Vec::new(), strides: Vec::new(), ..self[node.output].clone() };
                return Ok(vec![view::result(node, get(node.op.inputs()[0]), &blank, true)?]);
            }
            _ => {}
        }
        let results = infer::dims(node, &get, &|uid| &self[uid])?.into_iter();
        let changed = results.map(|(uid, dims)| (&self[uid], dims)).filter(|(declared, dims)| {
            let is_alike = dims.len() == declared.dims.len();
            declared.storage == Storage::Virtual && is_alike && *dims != declared.dims
        });
        Ok(Vec::from_iter(changed.map(|(declared, dims)| {
            let strides = strides_in_order(&dims, &declared.axis_order());
            Tensor { dims, strides, ..declared.clone() }
        })))
    }

    /// For each view, the tensor whose memory it shows, and the byte in that at which it starts.
    pub fn views(&self) -> BTreeMap<Uid, (Uid, usize)> {
        let mut views = BTreeMap::<Uid, (Uid, usize)>::new();
        for node in self.nodes.iter().filter(|node| node.attributes().is_view()) {
            let source = node.op.inputs()[0];
            let (base, offset) = views.get(&source).copied().unwrap_or((source, 0));
            views.insert(node.output, (base, offset + view::offset(node, &self[source])));
        }
        views
    }
}

fn check_override(tensor: &Tensor, dims: &[usize], strides: &[usize]) -> Result<(), String> {
    let rank = tensor.dims.len();
    let swaps = |(a, b): (usize, usize)| {
        let matters = tensor.dims[a] > 1 && tensor.dims[b] > 1;
        matters && tensor.strides[a] > tensor.strides[b] && strides[a] < strides[b]
    };
    if tensor.storage != Storage::Buffer {
        Err("only a buffer can be overridden".into())
    } else if dims.len() != rank || strides.len() != rank {
        Err(format!("override dims {dims:?} and strides {strides:?} must keep rank {rank}"))
    } else if dims.contains(&0) || strides.contains(&0) {
        Err(format!("override dims {dims:?} and strides {strides:?} must be positive"))
    } else if dims.iter().zip(&tensor.dims).any(|(new, declared)| new > declared) {
        Err(format!("override dims {dims:?} exceed the declared {:?}", tensor.dims))
    } else if (0..rank).flat_map(|a| (0..rank).map(move |b| (a, b))).any(swaps) {
        Err(format!("override strides {strides:?} reorder the declared {:?}", tensor.strides))
    } else {
        Ok(())
    }
}
