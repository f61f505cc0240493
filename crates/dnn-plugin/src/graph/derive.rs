//! Graphs made from another graph.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{
    Graph, GraphError, Header, Node, Op, Override, Storage, Tensor, Uid, infer, normalized_axes,
    strides_in_order,
};

#[doc(hidden)]
impl Graph {
    /// The nodes in `range` as a graph. Virtual tensors that cross its edge become buffers.
    pub fn part(&self, range: Range<usize>) -> Result<Self, GraphError> {
        let nodes = self.nodes.get(range.clone()).unwrap_or_default();
        let used = nodes.iter().flat_map(|node| node.op.inputs().into_iter().chain([node.output]));
        let tensors = BTreeSet::from_iter(used).into_iter().map(|uid| {
            let mut tensor = self[uid].clone();
            let mut users = self.readers(uid).iter().copied().chain(self.writer(uid));
            if tensor.storage == Storage::Virtual && users.any(|node| !range.contains(&node)) {
                tensor.storage = Storage::Buffer;
            }
            tensor
        });
        Self::new(self.header.clone(), tensors.collect(), nodes.to_vec())
    }

    /// Bytes that two graphs share if they differ only in names, uids and preferred engine.
    pub fn fingerprint(&self) -> Vec<u8> {
        let mut numbers = BTreeMap::new();
        let mut nodes = self.nodes.clone();
        for Node { name, op, output, .. } in &mut nodes {
            name.clear();
            for uid in op.inputs_mut().into_iter().chain([output]) {
                let next = Uid(numbers.len() as i64);
                *uid = *numbers.entry(*uid).or_insert(next);
            }
        }
        let renumber = |(&old, &uid): (&Uid, &Uid)| {
            (uid, Tensor { uid, name: String::new(), ..self[old].clone() })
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
        let mut tensors = self.tensors.clone();
        for (position, Override { uid, dims, strides }) in overrides.iter().enumerate() {
            let unknown = || GraphError::at("overrides", format!("no tensor has uid {}", uid.0));
            let tensor = tensors.get_mut(uid).ok_or_else(unknown)?;
            if overrides[..position].iter().any(|earlier| earlier.uid == *uid) {
                return Err(GraphError::at(tensor, "it is overridden twice"));
            }
            check_override(tensor, dims, strides)
                .map_err(|cause| GraphError::at(&tensor, cause))?;
            (tensor.dims, tensor.strides) = (dims.clone(), strides.clone());
            tensor.check().map_err(|cause| GraphError::at(&tensor, cause))?;
        }
        for node in &self.nodes {
            let (declared, get) = (&self[node.output], |uid| &tensors[&uid]);
            let dims = infer::dims(&node.op, &get, &declared.dims);
            let dims = dims.map_err(|cause| GraphError::at(node, cause))?;
            if let Op::RmsNorm { x, scale, .. } = node.op
                && normalized_axes(get(x), get(scale)) < normalized_axes(&self[x], &self[scale])
            {
                return Err(GraphError::at(node, "overrides change which axes it normalises"));
            }
            if declared.storage == Storage::Virtual && dims != declared.dims {
                let strides = strides_in_order(&dims, &declared.axis_order());
                tensors.insert(node.output, Tensor { dims, strides, ..declared.clone() });
            }
        }
        Self::new(self.header.clone(), tensors.into_values().collect(), self.nodes.clone())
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
