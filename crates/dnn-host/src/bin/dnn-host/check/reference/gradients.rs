//! Gradients by finite differences of the forward reference, so that no formula is shared with an
//! engine. In a case, the forward node comes just before its backward one.

use dnn_host::schema::Attributes;
use dnn_host::{Graph, Node, Uid};

use super::{Known, Values, indices};

const STEP: f64 = 1e-5;

/// For a backward node, the gradient that it is given. For each of its results, the input of
/// `forward` that it is the gradient of.
fn roles(forward: &Node, backward: &Node) -> Option<(Uid, Vec<Uid>)> {
    let inputs = forward.op.inputs();
    Some(match (backward.attributes(), forward.attributes()) {
        (Attributes::ConvolutionDataGradient(op), _) => (op.dy, inputs),
        (Attributes::ConvolutionFilterGradient(op), _) => (op.dy, vec![inputs[1]]),
        (Attributes::BatchnormBackward(op), _) => (op.dy, inputs),
        (Attributes::LayernormBackward(op), _) => (op.dy, inputs),
        (Attributes::PoolingBackward(op), _) => (op.dy, inputs),
        (Attributes::SdpaBackward(op), _) => (op.d_o, inputs),
        (Attributes::RmsNormBackward(op), Attributes::RmsNorm(norm)) => {
            (op.dy, [norm.x, norm.scale].into_iter().chain(norm.bias).collect())
        }
        _ => return None,
    })
}

/// The results of the node at `position`, if it is a backward one.
pub(super) fn evaluate(graph: &Graph, position: usize, values: &Values) -> Option<Values> {
    let (forward, backward) = (&graph.nodes()[position.checked_sub(1)?], &graph.nodes()[position]);
    let (dy, inputs) = roles(forward, backward)?;
    let mut values = values.clone();
    let mut loss_at = |input: Uid, index: usize, step: f64| {
        let swap = |values: &mut Values, value: f64| {
            values.get_mut(&input).map(|all| std::mem::replace(&mut all[index], value))
        };
        let original = values[&input][index];
        swap(&mut values, original + step);
        let known = Known { graph, values: &values };
        let term = |at: Vec<usize>| known.get(dy, &at) * known.result(forward, forward.output, &at);
        let loss: f64 = indices(&graph[dy].dims).map(term).sum();
        swap(&mut values, original);
        loss
    };
    let gradients = backward.outputs().iter().zip(inputs).map(|(&result, input)| {
        let slope =
            |index| (loss_at(input, index, STEP) - loss_at(input, index, -STEP)) / (2.0 * STEP);
        (result, (0..graph[input].elements()).map(slope).collect())
    });
    Some(gradients.collect())
}
