//! The types and options that Ironstone's CPU and SIMT engines both take.

use crate::schema::{Attributes, Sdpa, SdpaBackward};
use crate::{DataType, Graph, Node, PointwiseMode, PoolingMode, Storage, Uid};

/// Why they do not take a node.
pub fn refusal(graph: &Graph, node: &Node) -> Option<String> {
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

/// The tensors that a node takes as indices, or why it is not supported.
fn indices(graph: &Graph, node: &Node) -> Result<Vec<Uid>, &'static str> {
    const MOST: usize = i32::MAX as usize;
    let is_integer = |uid: &Uid| graph[*uid].data_type.is_integer();
    let plane = |uid: Uid| graph[uid].dims[2..].iter().product::<usize>();
    let (indices, range) = match node.attributes() {
        Attributes::Gather(op) => {
            let dims = &graph[op.x].dims;
            (vec![Some(op.indices)], op.axis_in(dims.len()).map_or(0, |axis| dims[axis]))
        }
        Attributes::Pooling(op) if op.index.is_some() && op.mode != PoolingMode::Max => {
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
            check_layout(graph, op).map_or(Ok(()), Err)?;
            (known.into(), 0)
        }
        Attributes::SdpaBackward(op) => {
            let SdpaBackward { seq_len_q, seq_len_kv, attn_mask, scale, dbias, .. } = *op;
            let count = [seq_len_q, seq_len_kv, attn_mask, scale, dbias].iter().flatten().count();
            is_plain(node, 9 + count, op.alibi_mask, op.dropout_probability)?;
            check_layout(graph, &forward_of(op)).map_or(Ok(()), Err)?;
            if graph[op.stats].elements() != graph[op.q].dims[..3].iter().product::<usize>() {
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

/// The operands and options of the attention whose gradients `op` takes.
pub fn forward_of(op: &SdpaBackward) -> Sdpa {
    let SdpaBackward { q, k, v, o, scale, attn_mask, seq_len_q, seq_len_kv, padding_mask, .. } =
        *op;
    Sdpa { q, k, v, o, scale, attn_mask, seq_len_q, seq_len_kv, padding_mask, ..Sdpa::default() }
        .with_options(op.options())
}

/// Refuses attention that has more than its `known` tensors, or an option that is not supported.
fn is_plain(
    node: &Node,
    known: usize,
    alibi: bool,
    dropout: Option<f32>,
) -> Result<(), &'static str> {
    let is_plain = node.op.inputs().len() + node.outputs().len() == known
        && !alibi
        && dropout.unwrap_or(0.0) == 0.0;
    is_plain
        .then_some(())
        .ok_or("it has no dropout, ALiBi, sinks, block masks, offsets or fp8 scales")
}

/// Whether attention's lengths are running totals from 0, as they are if there is one more than
/// there are batches. With page tables, that would be two sequences end to end.
pub fn has_running_totals(graph: &Graph, op: &Sdpa) -> bool {
    op.page_table_k.or(op.page_table_v).is_none()
        && op.seq_len_q.is_some_and(|uid| graph[uid].elements() == graph[op.q].dims[0] + 1)
}

/// How many keys each sequence has if it has no length: all that its pages hold, up to
/// `max_seq_len_kv`.
pub fn keys_without_lengths(graph: &Graph, op: &Sdpa) -> usize {
    match op.page_table_k.or(op.page_table_v) {
        Some(_) => capacity(graph, op, graph[op.q].dims[0]).unwrap_or(0),
        None => graph[op.k].dims[2],
    }
}

/// The most keys of a sequence, unless the keys, values or page tables lack a row for each.
fn capacity(graph: &Graph, op: &Sdpa, sequences: usize) -> Option<usize> {
    let [keys, values] = [(op.k, op.page_table_k), (op.v, op.page_table_v)].map(|(x, table)| {
        let dims = &graph[x].dims;
        match table.map(|table| &graph[table]) {
            Some(table) => (table.dims[0] == sequences)
                .then(|| (table.elements() / sequences.max(1)).saturating_mul(dims[2])),
            None => (dims[0] == sequences).then_some(dims[2]),
        }
    });
    Some(keys?.min(values?).min(op.max_seq_len_kv.map_or(usize::MAX, |most| most as usize)))
}

/// Says why the lengths or page tables of `op` are not as the engines read them.
fn check_layout(graph: &Graph, op: &Sdpa) -> Option<&'static str> {
    let batches = graph[op.q].dims[0];
    let is_paged = op.page_table_k.or(op.page_table_v).is_some();
    let sequences = match (op.seq_len_q, op.seq_len_kv) {
        (Some(q), Some(kv)) if graph[q].elements() == graph[kv].elements() => {
            graph[q].elements() - usize::from(has_running_totals(graph, op))
        }
        (None, None) if !op.padding_mask && is_paged => batches,
        (None, None) if !op.padding_mask => return None,
        _ => return Some("it needs a length of queries and one of keys for each sequence"),
    };
    if sequences != batches && !(batches == 1 && is_paged && op.attn_mask.is_none()) {
        return Some("its lengths are not one for each batch");
    }
    let Some(keys) = capacity(graph, op, sequences) else {
        return Some("its keys, values and page tables do not have a row for each sequence");
    };
    let scores = [batches, graph[op.q].dims[1], graph[op.q].dims[2]];
    let fits = |mask: Uid| match graph[mask].dims.split_last() {
        Some((&last, rest)) if rest.len() <= 3 => {
            (last == 1 || last >= keys)
                && rest.iter().rev().zip(scores.iter().rev()).all(|(&a, &b)| a == 1 || a == b)
        }
        _ => false,
    };
    op.attn_mask.filter(|&mask| !fits(mask)).map(|_| "its mask does not broadcast to the scores")
}
