//! Inference and validation.

use dnn_plugin::{
    Attention, DataType, GraphBuilder, GraphError, Op, PointwiseMode, PoolingMode, ReductionMode,
    Storage, Uid, Window,
};

use crate::assert_fails;

type Operation = fn(&mut GraphBuilder, &[Uid]) -> Result<Uid, GraphError>;

/// The dims that an operation gives on inputs of these shapes.
fn infer(shapes: &[&[usize]], operation: Operation) -> Result<Vec<usize>, GraphError> {
    let mut builder = GraphBuilder::new("test", DataType::F32);
    let inputs = Vec::from_iter(shapes.iter().map(|dims| builder.input("", dims)));
    let result = operation(builder.named("subject"), &inputs)?;
    builder.output("", result);
    Ok(builder.build()?[result].dims.clone())
}

const MATMUL: Operation = |builder, x| builder.matmul(x[0], x[1]);
const ADD: Operation = |builder, x| builder.pointwise(PointwiseMode::Add, x);
const CONVOLVE: Operation =
    |builder, x| builder.convolution(x[0], x[1], Window::new(&[2, 2], &[3, 3]));
const POOL: Operation =
    |builder, x| builder.pool(x[0], PoolingMode::Max, &[3], Window::new(&[2], &[0]));
const ATTEND: Operation = |builder, x| builder.attention(x[0], x[1], x[2], Attention::causal());
const SUM: Operation = |builder, x| builder.reduce(x[0], ReductionMode::Sum, &[1]);
const LAYERNORM: Operation = |builder, x| builder.layernorm(x[0], x[1], x[1], 1e-5);
const RMS_NORM: Operation = |builder, x| builder.rms_norm(x[0], x[1], 1e-5);

#[test]
fn shapes_are_inferred() {
    for (shapes, operation, expected) in [
        (&[&[5, 1, 2, 3][..], &[4, 3, 7]][..], MATMUL, &[5, 4, 2, 7][..]),
        (&[&[3, 1], &[2, 1, 4]], ADD, &[2, 3, 4]),
        (&[&[8, 6, 224, 225], &[64, 3, 7, 7]], CONVOLVE, &[8, 64, 112, 113]),
        (&[&[2, 3, 10]], POOL, &[2, 3, 4]),
        (&[&[2, 8, 5, 16], &[2, 2, 9, 16], &[2, 4, 9, 32]], ATTEND, &[2, 8, 5, 32]),
        (&[&[2, 3, 4]], SUM, &[2, 1, 4]),
    ] {
        assert_eq!(infer(shapes, operation).unwrap(), expected);
    }
}

#[test]
fn a_mistake_names_the_node_and_the_cause() {
    for (shapes, operation, expected) in [
        (
            &[&[2, 3][..], &[4, 5]][..],
            MATMUL,
            "node `subject` (matmul): [2, 3] has 3 columns, but [4, 5] has 4 rows",
        ),
        (&[&[3], &[3, 1]], MATMUL, "two or more dimensions"),
        (&[&[2, 3], &[4]], ADD, "[2, 3] and [4] do not broadcast"),
        (&[&[2]], ADD, "it takes 2 operands, not 1"),
        (&[&[2, 0], &[2]], ADD, "[2, 0] and [2] do not broadcast"),
        (&[&[1; 9], &[1]], ADD, "it has 9 dimensions"),
        (&[&[1 << 40, 1], &[1 << 40]], ADD, "span over 2^48 elements"),
        (
            &[&[1, 5, 9, 9], &[4, 2, 3, 3]],
            CONVOLVE,
            "5 input channels do not divide into groups of 2",
        ),
        (&[&[1, 6, 9, 9], &[4, 2, 3, 3]], CONVOLVE, "4 filters do not divide among 3 groups"),
        (&[&[1, 1, 9], &[1, 1, 3]], CONVOLVE, "pre_padding [3, 3] must have 1 entries"),
        (&[&[1, 1, 2]], POOL, "a window spanning 3 exceeds the padded input's 2"),
        (
            &[&[1, 3, 2, 4], &[1, 2, 2, 4], &[1, 1, 2, 4]],
            ATTEND,
            "3 query heads cannot share 2 key",
        ),
        (&[&[4]], SUM, "no axis 1"),
        (&[&[2, 3], &[4]], LAYERNORM, "has dims [4], not the normalised [3]"),
        (&[&[2, 3], &[4]], RMS_NORM, "scale [4] matches no end of [2, 3]"),
        (&[&[2, 3], &[9]], SUM, "tensor 2: no node uses it"),
    ] {
        assert_fails(infer(shapes, operation), expected);
    }
}

#[test]
fn results_keep_their_inputs_layout_and_parts_keep_their_edges() {
    let mut builder = GraphBuilder::new("test", DataType::F16);
    let (x, w, bias) = (
        builder.input("x", &[2, 3, 8, 8]),
        builder.input("w", &[5, 3, 1, 1]),
        builder.input("b", &[5, 1, 1]),
    );
    builder.set_strides(x, &[192, 1, 24, 3]);
    let product = builder.convolution(x, w, Window::new(&[2, 2], &[0, 0])).unwrap();
    let sum = builder.pointwise(PointwiseMode::Add, &[bias, product]).unwrap();
    assert_fails(builder.clone().build(), "its result is neither read nor an output");
    let y = builder.pointwise(PointwiseMode::Relu, &[sum]).unwrap();
    builder.output("y", y);
    let graph = builder.build().unwrap();
    assert_eq!(graph[y].strides, [80, 1, 20, 5]);

    let part = graph.part(0..2).unwrap();
    assert_eq!((part[product].storage, part[sum].storage), (Storage::Virtual, Storage::Buffer));
    assert!(part.tensor(y).is_none());
}

#[test]
fn a_batchnorm_parameter_has_one_element_for_each_channel() {
    let build = |dims: &[usize]| {
        let mut builder = GraphBuilder::new("batchnorm", DataType::F32);
        let (x, each) = (builder.input("x", &[3, 3, 3]), builder.input("each", dims));
        builder.push(Op::Batchnorm { x, mean: each, inv_variance: each, scale: each, bias: each })
    };
    for dims in [&[1, 3, 1][..], &[3], &[3, 1], &[1, 3]] {
        build(dims).unwrap();
    }
    for dims in [&[3, 1, 1][..], &[1, 1, 3], &[3, 3], &[1], &[1, 3, 1, 1]] {
        assert_fails(build(dims), &format!("has dims {dims:?}, not [1, 3, 1]"));
    }
}
