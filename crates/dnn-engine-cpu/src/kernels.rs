//! The kernel for each node.

use dnn_plugin::schema::Attributes;
use dnn_plugin::{EngineError, Node, PointwiseMode};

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
