//! Turns tensors and nodes from any source into a valid graph.

use std::collections::{BTreeMap, BTreeSet};

use super::{Graph, GraphError, Header, Node, Storage, Tensor, Uid, infer, packed_strides};

pub(super) type Tensors = BTreeMap<Uid, Tensor>;

impl Graph {
    /// Sorts and checks the nodes, inferring whichever dims and strides are empty.
    pub(crate) fn new(
        header: Header,
        tensor_list: Vec<Tensor>,
        nodes: Vec<Node>,
    ) -> Result<Self, GraphError> {
        if nodes.is_empty() {
            return Err(GraphError::at("the graph", "it has no nodes"));
        }
        let mut tensors = Tensors::new();
        for mut tensor in tensor_list {
            tensor.round_constant();
            if let Some(twin) = tensors.insert(tensor.uid, tensor) {
                return Err(GraphError::at(twin, "another tensor has the same uid"));
            }
        }
        let nodes = sorted(nodes)?;
        let (writers, readers) = (writers(&nodes)?, readers(&nodes));
        for tensor in tensors.values_mut().filter(|tensor| !writers.contains_key(&tensor.uid)) {
            if !readers.contains_key(&tensor.uid) {
                return Err(GraphError::at(tensor, "no node uses it"));
            }
            if tensor.storage == Storage::Virtual {
                return Err(GraphError::at(tensor, "it is virtual, but no node writes it"));
            }
            if tensor.strides.is_empty() {
                tensor.strides = packed_strides(&tensor.dims);
            }
        }
        for node in &nodes {
            complete_output(node, &mut tensors)?;
            if tensors[&node.output].storage == Storage::Virtual
                && !readers.contains_key(&node.output)
            {
                return Err(GraphError::at(node, "its result is neither read nor an output"));
            }
        }
        Ok(Self { header, tensors, nodes, writers, readers })
    }
}

/// Checks a node against its operands, and fills in or confirms its output's dims and strides.
pub(super) fn complete_output(node: &Node, tensors: &mut Tensors) -> Result<(), GraphError> {
    let fail = |cause: String| GraphError::at(node, cause);
    let find =
        |uid: Uid| tensors.get(&uid).ok_or_else(|| fail(format!("no tensor has uid {}", uid.0)));
    for uid in node.op.inputs() {
        let input = find(uid)?;
        input.check().map_err(|cause| GraphError::at(input, cause))?;
    }
    let mut output = find(node.output)?.clone();
    if !matches!(output.storage, Storage::Buffer | Storage::Virtual) {
        return Err(fail(format!("it writes {output}, which is a value")));
    }

    let get = |uid| &tensors[&uid];
    let dims = infer::dims(&node.op, &get, &output.dims).map_err(fail)?;
    if !output.dims.is_empty() && output.dims != dims {
        return Err(fail(format!("it gives dims {dims:?}, but {output} has {:?}", output.dims)));
    }
    if output.strides.is_empty() {
        output.strides = infer::strides(&node.op, &get, &dims);
    }
    output.dims = dims;
    output.check().map_err(|cause| GraphError::at(&output, cause))?;
    if !output.is_writable() {
        return Err(fail(format!("the strides {:?} of {output} overlap", output.strides)));
    }
    tensors.insert(output.uid, output);
    Ok(())
}

fn writers(nodes: &[Node]) -> Result<BTreeMap<Uid, usize>, GraphError> {
    let mut writers = BTreeMap::new();
    for (position, node) in nodes.iter().enumerate() {
        if let Some(other) = writers.insert(node.output, position) {
            return Err(GraphError::at(node, format!("{} writes the same tensor", nodes[other])));
        }
    }
    Ok(writers)
}

fn readers(nodes: &[Node]) -> BTreeMap<Uid, Vec<usize>> {
    let mut readers = BTreeMap::<_, Vec<_>>::new();
    for (position, node) in nodes.iter().enumerate() {
        for uid in BTreeSet::from_iter(node.op.inputs()) {
            readers.entry(uid).or_default().push(position);
        }
    }
    readers
}

/// Orders nodes after those that they read from, leaving a sorted list as it is.
fn sorted(nodes: Vec<Node>) -> Result<Vec<Node>, GraphError> {
    let readers = readers(&nodes);
    let dependants = |uid| readers.get(&uid).into_iter().flatten().copied();
    let mut waits = vec![0usize; nodes.len()];
    for reader in writers(&nodes)?.into_keys().flat_map(dependants) {
        waits[reader] += 1;
    }
    let mut ready = BTreeSet::from_iter((0..nodes.len()).filter(|&node| waits[node] == 0));
    let mut order = Vec::with_capacity(nodes.len());
    while let Some(next) = ready.pop_first() {
        order.push(nodes[next].clone());
        for reader in dependants(nodes[next].output) {
            waits[reader] -= 1;
            ready.extend((waits[reader] == 0).then_some(reader));
        }
    }
    match waits.iter().position(|&count| count > 0) {
        Some(stuck) => Err(GraphError::at(&nodes[stuck], "it depends on a cycle of nodes")),
        None => Ok(order),
    }
}
