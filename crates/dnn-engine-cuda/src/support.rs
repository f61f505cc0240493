//! Which graphs the engine takes.

use dnn_plugin::schema::Attributes;
use dnn_plugin::{DataType, Graph, Node, PoolingMode, Storage, Uid};

use crate::view::MOST_ELEMENTS;

/// The longest chain in one part; cuDNN takes longer to compile each further node.
const MOST_NODES: usize = 8;

pub(crate) fn refusal(graph: &Graph) -> Option<String> {
    use DataType::{Bf16, Bool, F16, F32, I32};
    let fits = |data_type| matches!(data_type, F32 | F16 | Bf16 | Bool);
    let nodes = graph.nodes();
    if nodes.len() > MOST_NODES || !(1..nodes.len()).all(|position| graph.continues_chain(position))
    {
        return Some(format!(
            "it takes one operation and an elementwise chain, of {MOST_NODES} nodes in all"
        ));
    }
    let lengths = match lengths(graph, &nodes[0]) {
        Ok(lengths) => lengths,
        Err(reason) => return Some(format!("{}: {reason}", nodes[0])),
    };
    for tensor in graph.tensors() {
        let (data_type, is_length) = (tensor.data_type, lengths.contains(&Some(tensor.uid)));
        if !matches!(tensor.storage, Storage::Buffer | Storage::Virtual) {
            continue;
        } else if tensor.ragged.is_some() {
            return Some(format!("{tensor} is ragged"));
        } else if is_length && (data_type != I32 || !tensor.is_packed() || tensor.alignment < 16) {
            return Some(format!("{tensor} is not packed int32, aligned to 16 bytes"));
        } else if !is_length && !fits(data_type) {
            return Some(format!("{tensor} is {data_type}, not float, half, bfloat16 or boolean"));
        } else if tensor.alignment < data_type.size() {
            return Some(format!("{tensor} is aligned to less than its elements' size"));
        } else if tensor.extent().max(tensor.elements()) > MOST_ELEMENTS {
            return Some(format!("{tensor} spans 2^31 elements or more"));
        }
    }
    let node = nodes.iter().find(|node| !fits(node.compute_type))?;
    Some(format!("{node} asks to be computed in {}, not float", node.compute_type))
}

/// A node's tensors of sequence lengths, or why it is not supported.
fn lengths(graph: &Graph, node: &Node) -> Result<[Option<Uid>; 2], &'static str> {
    let attention =
        |q: Uid, lengths: [Option<Uid>; 2], optional: &[Option<Uid>], required, is_plain: bool| {
            let known = required + lengths.iter().chain(optional).flatten().count();
            if !is_plain || node.op.inputs().len() + node.outputs().len() != known {
                return Err("it has no pages, dropout, ALiBi, sinks, block masks or fp8 scales");
            }
            let counts = lengths.map(|uid| uid.map(|uid| graph[uid].elements()));
            let fits = counts == [None; 2] || counts == [Some(graph[q].dims[0]); 2];
            fits.then_some(lengths).ok_or("its lengths are not one of each kind for each batch")
        };
    let is_plain = |alibi: bool, dropout: Option<f32>| !alibi && dropout.unwrap_or(0.0) == 0.0;
    match node.attributes() {
        Attributes::Sdpa(op) => {
            let optional = [op.attn_mask, op.scale, op.stats, op.max, op.sum_exp];
            let is_plain = is_plain(op.alibi_mask, op.dropout_probability)
                && op.padding_mask <= op.seq_len_q.is_some();
            attention(op.q, [op.seq_len_q, op.seq_len_kv], &optional, 4, is_plain)
        }
        Attributes::SdpaBackward(op) => {
            let sizes = |uid: Uid, rank| graph[uid].dims.iter().take(rank).filter(|&&dim| dim != 1);
            if !sizes(op.stats, usize::MAX).eq(sizes(op.q, 3)) {
                return Err("its statistics are not one for each query");
            }
            let is_plain = is_plain(op.alibi_mask, op.dropout_probability)
                && op.padding_mask <= op.seq_len_q.is_some();
            attention(
                op.q,
                [op.seq_len_q, op.seq_len_kv],
                &[op.attn_mask, op.scale, op.dbias],
                9,
                is_plain,
            )
        }
        Attributes::Pooling(op) if op.index.is_some() => Err("cuDNN's indices are not hipDNN's"),
        Attributes::PoolingBackward(op) if op.mode == PoolingMode::Max => {
            Err("cuDNN's indices are not hipDNN's")
        }
        Attributes::BatchnormTraining(op) if !op.peer_stats.is_empty() => Err("it has peers"),
        Attributes::BatchnormBackward(op) if !op.peer_stats.is_empty() => Err("it has peers"),
        Attributes::BatchnormBackward(_)
        | Attributes::BatchnormInference(_)
        | Attributes::BatchnormTraining(_)
        | Attributes::BatchnormVariance(_)
        | Attributes::Convolution(_)
        | Attributes::ConvolutionDataGradient(_)
        | Attributes::ConvolutionFilterGradient(_)
        | Attributes::Layernorm(_)
        | Attributes::LayernormBackward(_)
        | Attributes::Matmul(_)
        | Attributes::Pointwise(_)
        | Attributes::Pooling(_)
        | Attributes::PoolingBackward(_)
        | Attributes::Reduction(_)
        | Attributes::RmsNorm(_)
        | Attributes::RmsNormBackward(_)
        | Attributes::Rope(_)
        | Attributes::Softmax(_) => Ok([None; 2]),
        _ => Err("it has no such operation"),
    }
}
