//! Which nodes the engine takes, and the kernel for each.

use dnn_plugin::schema::{Attributes, Sdpa, SdpaBackward};
use dnn_plugin::{DataType, EngineError, Graph, Node, PointwiseMode, Storage, Uid};

use crate::convolution::{self, Convolution};
use crate::elementwise::Chain;
use crate::operands::{Further, Operands};
use crate::{
    Result, attention, batchnorm, gather, matmul, norm, pointwise, pooling, reduction, rows,
};

/// Computes one node, or a chain of elementwise ones, into `out`.
pub(crate) fn run(nodes: &[Node], all: &Operands, tile: usize, out: &mut [f32]) -> Result<Further> {
    let dims = &all.graph[nodes[nodes.len() - 1].output].dims[..];
    match nodes[0].attributes() {
        Attributes::Matmul(op) => matmul::batched(&all[op.a], &all[op.b], out, dims),
        Attributes::Convolution(op) => {
            Convolution::new(&all[op.x], &all[op.w], &op.movement(), op.mode, dims).run(out, tile);
        }
        Attributes::ConvolutionDataGradient(op) => convolution::data_gradient(op, all, out),
        Attributes::ConvolutionFilterGradient(op) => convolution::filter_gradient(op, all, out),
        Attributes::Layernorm(op) => return Ok(norm::layernorm(op, all, out)),
        Attributes::RmsNorm(op) => return Ok(norm::rms_norm(op, all, out)),
        Attributes::LayernormBackward(op) => return Ok(norm::layernorm_backward(op, all, out)),
        Attributes::RmsNormBackward(op) => return Ok(norm::rms_norm_backward(op, all, out)),
        Attributes::BatchnormTraining(op) => return Ok(batchnorm::training(op, all, out)),
        Attributes::BatchnormBackward(op) => return Ok(batchnorm::backward(op, all, out)),
        Attributes::Reduction(op) => reduction::reduce(&all[op.x], op.mode, out, dims),
        Attributes::Pooling(op) => return Ok(pooling::forward(op, &all[op.x], out, dims)),
        Attributes::PoolingBackward(op) => pooling::backward(op, all, out)?,
        Attributes::Sdpa(op) => return attention::forward(op, all, out),
        Attributes::SdpaBackward(op) => return attention::backward(op, all, out),
        Attributes::Softmax(op) => return Ok(rows::softmax(op, &all[op.x], out)),
        Attributes::Rope(op) => rows::rope(op, &all[op.x], &all[op.freqs], out),
        Attributes::Gather(op) => gather::gather(op, &all[op.x], all[op.indices].integers(), out)?,
        Attributes::Pointwise(op) if op.mode == PointwiseMode::Index => {
            let is_integer = all.graph[op.y].data_type.is_integer();
            pointwise::index(op.axis.unwrap_or_default() as usize, is_integer, out, dims);
        }
        _ if nodes[0].op.is_elementwise() => Chain::new(nodes, &all.tensors, dims).run(out),
        _ => return Err(EngineError::Unsupported(format!("{} is not supported", nodes[0]))),
    }
    Ok(Further::default())
}

/// Why the engine does not take a node.
pub(crate) fn refusal(graph: &Graph, node: &Node) -> Option<String> {
    use DataType::{Bf16, Bool, F16, F32, I32, I64};
    let is_real = |data_type| matches!(data_type, F32 | F16 | Bf16 | Bool);
    let indices = match indices(graph, node) {
        Ok(indices) => indices,
        Err(reason) => return Some(format!("{node}: {reason}")),
    };
    for tensor in node.op.inputs().iter().chain(node.outputs()).map(|&uid| &graph[uid]) {
        let (data_type, is_index) = (tensor.data_type, indices.contains(&tensor.uid));
        let is_value = !matches!(tensor.storage, Storage::Buffer | Storage::Virtual);
        if tensor.ragged.is_some() {
            return Some(format!("{tensor} is ragged"));
        } else if is_index && is_value {
            return Some(format!("{tensor} holds indices, so it must be a buffer"));
        } else if is_index && !matches!(data_type, I32 | I64) {
            return Some(format!("{tensor} is {data_type}, not int32 or int64"));
        } else if !is_index && !is_value && !is_real(data_type) {
            return Some(format!("{tensor} is {data_type}, not float, half, bfloat16 or boolean"));
        } else if tensor.alignment < data_type.size() {
            return Some(format!("{tensor} is aligned to less than its elements' size"));
        }
    }
    let compute = node.compute_type;
    (!is_real(compute)).then(|| format!("{node} asks to be computed in {compute}, not float"))
}

/// The tensors that a node takes as indices, which are held as `i32`, or why it is not supported.
fn indices(graph: &Graph, node: &Node) -> std::result::Result<Vec<Uid>, &'static str> {
    const MOST: usize = i32::MAX as usize;
    let is_integer = |uid: &Uid| graph[*uid].data_type.is_integer();
    let plane = |uid: Uid| graph[uid].dims[2..].iter().product::<usize>();
    let (indices, range) = match node.attributes() {
        Attributes::Gather(op) => {
            let dims = &graph[op.x].dims;
            (vec![Some(op.indices)], op.axis_in(dims.len()).map_or(0, |axis| dims[axis]))
        }
        Attributes::Pooling(op)
            if op.index.is_some() && op.mode != dnn_plugin::PoolingMode::Max =>
        {
            return Err("only a maximum has indices");
        }
        Attributes::Pooling(op) => (vec![op.index], op.index.map_or(0, |_| plane(op.x))),
        Attributes::PoolingBackward(op) => (vec![op.index], op.index.map_or(0, |_| plane(op.dx))),
        Attributes::Pointwise(op) if op.mode == PointwiseMode::Index => {
            let len = graph[op.y].dims[op.axis.unwrap_or_default() as usize];
            (
                [op.a, op.y].map(|uid| Some(uid).filter(is_integer)).into(),
                len * usize::from(is_integer(&op.y)),
            )
        }
        Attributes::Pointwise(op) if op.mode == PointwiseMode::Identity => {
            let is_copy = [op.a, op.y].iter().all(|&uid| graph[uid].data_type == DataType::I32);
            ([op.a, op.y].map(|uid| is_copy.then_some(uid)).into(), 0)
        }
        Attributes::Sdpa(op) => {
            let Sdpa { seq_len_q, seq_len_kv, page_table_k, page_table_v, .. } = *op;
            let known = [seq_len_q, seq_len_kv, page_table_k, page_table_v];
            let count = known
                .iter()
                .chain([&op.attn_mask, &op.scale, &op.stats, &op.max, &op.sum_exp])
                .flatten()
                .count();
            is_plain(node, 4 + count, op.alibi_mask, op.dropout_probability)?;
            attention::check_layout(graph, op).map_or(Ok(()), Err)?;
            (known.into(), 0)
        }
        Attributes::SdpaBackward(op) => {
            let SdpaBackward { seq_len_q, seq_len_kv, attn_mask, scale, dbias, .. } = *op;
            let count = [seq_len_q, seq_len_kv, attn_mask, scale, dbias].iter().flatten().count();
            is_plain(node, 9 + count, op.alibi_mask, op.dropout_probability)?;
            let (q, k, v, padding_mask) = (op.q, op.k, op.v, op.padding_mask);
            let forward =
                Sdpa { q, k, v, seq_len_q, seq_len_kv, attn_mask, padding_mask, ..Sdpa::default() };
            attention::check_layout(graph, &forward).map_or(Ok(()), Err)?;
            if graph[op.stats].elements() != graph[q].dims[..3].iter().product::<usize>() {
                return Err("its statistics are not one for each query");
            }
            (vec![seq_len_q, seq_len_kv], 0)
        }
        Attributes::BatchnormTraining(op) if !op.peer_stats.is_empty() => {
            return Err("it has peers");
        }
        Attributes::BatchnormBackward(op) if !op.peer_stats.is_empty() => {
            return Err("it has peers");
        }
        Attributes::BlockScaleDequantize(_)
        | Attributes::BlockScaleQuantize(_)
        | Attributes::CustomOp(_)
        | Attributes::Gdn(_)
        | Attributes::Kda(_)
        | Attributes::MoeGroupedMatmul(_)
        | Attributes::MoeGroupedMatmulBackward(_) => return Err("it has no such operation"),
        attributes if attributes.is_view() => return Err("views are the host's to resolve"),
        _ => (Vec::new(), 0),
    };
    (range < MOST)
        .then(|| indices.into_iter().flatten().collect())
        .ok_or("its indices need over 31 bits")
}

/// Refuses attention that has more than its `known` tensors, or an option that is not supported.
fn is_plain(
    node: &Node,
    known: usize,
    alibi: bool,
    dropout: Option<f32>,
) -> std::result::Result<(), &'static str> {
    let is_plain = node.op.inputs().len() + node.outputs().len() == known
        && !alibi
        && dropout.unwrap_or(0.0) == 0.0;
    is_plain
        .then_some(())
        .ok_or("it has no dropout, ALiBi, sinks, block masks, offsets or fp8 scales")
}
