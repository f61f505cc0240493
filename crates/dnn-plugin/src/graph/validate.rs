//! Turns tensors and nodes from any source into a valid graph.

use std::collections::{BTreeMap, BTreeSet};

use super::{Graph, GraphError, Header, Node, Storage, Tensor, Uid, infer, packed_strides, view};

pub(super) type Tensors = BTreeMap<Uid, Tensor>;

impl Graph {
    /// Sorts and checks the nodes, inferring whichever dims and strides are empty.
    pub(crate) fn new(
        mut header: Header,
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
        let mut nodes = sorted(nodes)?;
        let (writers, readers) = (writers(&nodes)?, readers(&nodes));
        let offsets = ragged_offsets(&tensors, &writers)?;
        for tensor in tensors.values_mut().filter(|tensor| !writers.contains_key(&tensor.uid)) {
            if !readers.contains_key(&tensor.uid) && !offsets.contains(&tensor.uid) {
                return Err(GraphError::at(tensor, "no node uses it"));
            }
            if tensor.storage == Storage::Virtual {
                return Err(GraphError::at(tensor, "it is virtual, but no node writes it"));
            }
            if tensor.strides.is_empty() {
                tensor.strides = packed_strides(&tensor.dims);
            }
            tensor.check().map_err(|cause| GraphError::at(&tensor, cause))?;
        }
        for node in &mut nodes {
            complete(node, &mut tensors, header.overridable)?;
            let is_unused =
                |uid: &Uid| tensors[uid].storage == Storage::Virtual && !readers.contains_key(uid);
            if node.outputs().iter().all(is_unused) {
                return Err(GraphError::at(node, "its result is neither read nor an output"));
            }
        }
        let asked = header.least_api.take();
        let mut graph = Self { header, tensors, nodes, writers, readers };
        graph.header.least_api = asked.filter(|&asked| asked > graph.required_api());
        Ok(graph)
    }
}

/// The tensors that hold ragged tensors' offsets, each of which must be an input.
fn ragged_offsets(
    tensors: &Tensors,
    writers: &BTreeMap<Uid, usize>,
) -> Result<BTreeSet<Uid>, GraphError> {
    let offsets = tensors.values().filter_map(|tensor| Some((tensor, tensor.ragged?.offsets)));
    let check = |(tensor, uid): (&Tensor, Uid)| match tensors.get(&uid) {
        Some(offsets) if offsets.ragged.is_none() && !writers.contains_key(&uid) => Ok(uid),
        _ => Err(GraphError::at(tensor, format!("its offsets, uid {}, are no plain input", uid.0))),
    };
    offsets.map(check).collect()
}

/// Checks a node against its operands, and fills in or confirms its results' dims and strides.
pub(super) fn complete(
    node: &mut Node,
    tensors: &mut Tensors,
    is_overridable: bool,
) -> Result<(), GraphError> {
    let inputs = node.op.inputs();
    for (position, &uid) in inputs.iter().chain(node.outputs()).enumerate() {
        let unknown = || GraphError::at(&node, format!("no tensor has uid {}", uid.0));
        let tensor = tensors.get(&uid).ok_or_else(unknown)?;
        if position < inputs.len() {
            tensor.check().map_err(|cause| GraphError::at(tensor, cause))?;
        } else if !matches!(tensor.storage, Storage::Buffer | Storage::Virtual) {
            return Err(GraphError::at(node, format!("it writes {tensor}, which is a value")));
        }
    }
    node.imply_scale(tensors);
    let (node, get) = (&*node, |uid| &tensors[&uid]);
    let fail = |cause: String| GraphError::at(node, cause);
    if node.attributes().is_view() {
        let view = view::result(node, get(inputs[0]), get(node.output), is_overridable);
        let view = view.map_err(fail)?;
        view.check().map_err(|cause| GraphError::at(&view, cause))?;
        tensors.insert(view.uid, view);
        return Ok(());
    }

    let inferred = infer::dims(node, &get, &get).map_err(fail)?;
    let mut outputs = Vec::from_iter(node.outputs().iter().map(|&uid| get(uid).clone()));
    for output in &mut outputs {
        let is_main = output.uid == node.output;
        match inferred.iter().find(|(uid, _)| *uid == output.uid) {
            Some((_, dims)) if output.dims.is_empty() => output.dims = dims.clone(),
            Some((_, dims)) if *dims == output.dims => {}
            Some((_, dims))
                if !is_main && infer::squeezed(dims) == infer::squeezed(&output.dims) => {}
            Some((_, dims)) => {
                return Err(fail(format!(
                    "it gives dims {dims:?}, but {output} has {:?}",
                    output.dims
                )));
            }
            None if output.dims.is_empty() => return Err(fail(format!("{output} needs dims"))),
            None => {}
        }
        if output.strides.is_empty() {
            output.strides = infer::strides(node, &get, &output.dims);
        }
        output.check().map_err(|cause| GraphError::at(&output, cause))?;
        if !output.is_writable() && output.ragged.is_none() {
            return Err(fail(format!("the strides {:?} of {output} overlap", output.strides)));
        }
    }
    tensors.extend(outputs.into_iter().map(|output| (output.uid, output)));
    Ok(())
}

fn writers(nodes: &[Node]) -> Result<BTreeMap<Uid, usize>, GraphError> {
    let mut writers = BTreeMap::new();
    for (position, node) in nodes.iter().enumerate() {
        if let Some(other) = node.outputs().iter().find_map(|&uid| writers.insert(uid, position)) {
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
        for reader in nodes[next].outputs().iter().copied().flat_map(dependants) {
            waits[reader] -= 1;
            ready.extend((waits[reader] == 0).then_some(reader));
        }
    }
    match waits.iter().position(|&count| count > 0) {
        Some(stuck) => Err(GraphError::at(&nodes[stuck], "it depends on a cycle of nodes")),
        None => Ok(order),
    }
}
