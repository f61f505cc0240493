//! JSON and FlatBuffers.

use dnn_plugin::{
    Attention, Constraint, DataType, Diagonal, EngineConfig, EngineDetails, Graph, GraphBuilder,
    GraphError, Knob, Op, Pointwise, PointwiseMode, PoolingMode, ReductionMode, Storage, Tensor,
    Uid, Window,
};
use mutants::BINARY;
use serde_json::{Value, json};

use crate::assert_fails;

/// One of every operation, and of every kind of tensor.
fn everything() -> Result<Graph, GraphError> {
    let mut builder = GraphBuilder::new("everything", DataType::Bf16);
    builder.enable_overrides();
    builder.prefer_engine(0);
    let mut x = builder.declare(Tensor::new(Uid(0), "x \"quoted\"", DataType::F16, &[1, 2, 4, 4]));
    let (each, row, w) = (
        builder.input("", &[1, 2, 1, 1]),
        builder.input("row", &[4]),
        builder.input("w", &[2, 1, 3, 3]),
    );
    let (epsilon, scale) = (builder.constant(1e-5), builder.scalar("scale"));
    let mut clipped = Pointwise::from(PointwiseMode::Relu);
    (clipped.lower_clip, clipped.upper_clip, clipped.lower_slope) =
        (Some(0.0), Some(f32::INFINITY), Some(0.1));
    let mut banded = Attention::causal();
    (banded.left_bound, banded.diagonal) = (Some(2), Diagonal::BottomRight);

    x = builder.convolution(x, w, Window::new(&[1, 1], &[1, 1]))?;
    x = builder.push(Op::Batchnorm {
        x,
        mean: each,
        inv_variance: each,
        scale: each,
        bias: each,
    })?;
    x = builder.push(Op::BatchnormVariance {
        x,
        mean: each,
        variance: each,
        scale: each,
        bias: each,
        epsilon,
    })?;
    x = builder.pointwise(clipped, &[x])?;
    x = builder.matmul(x, x)?;
    x = builder.layernorm(x, row, row, 1e-3)?;
    x = builder.push(Op::RmsNorm { x, scale: row, bias: Some(row), epsilon })?;
    x = builder.push(Op::Attention {
        q: x,
        k: x,
        v: x,
        mask: Some(Uid(0)),
        scale: Some(scale),
        options: banded,
    })?;
    x = builder.pool(x, PoolingMode::PaddedMean, &[2, 2], Window::new(&[2, 2], &[0, 0]))?;
    x = builder.reduce(x, ReductionMode::Norm2, &[3])?;
    use DataType::*;
    for (data_type, value) in [F32, F16, Bf16, F64, U8, I32, I8, I64, Bool].into_iter().zip([
        f64::NEG_INFINITY,
        0.5,
        -2.0,
        0.1,
        200.0,
        -7.0,
        -3.0,
        9e9,
        1.0,
    ]) {
        let mut constant = Tensor::new(Uid(-(data_type as i64)), "", data_type, &[1]);
        constant.storage = Storage::Constant(value);
        let constant = builder.declare(constant);
        x = builder.pointwise(PointwiseMode::Select, &[x, constant, each])?;
    }
    builder.output("y", x);
    builder.build()
}

/// A graph in the form that hipDNN writes, with its nodes out of order and its older type keys.
fn foreign() -> Value {
    json!({
        "name": "", "io_type": "half", "compute_type": "float", "intermediate_type": "float",
        "tensors": [
            { "uid": 0, "name": "q", "data_type": "unset", "dims": [1, 1, 2, 8], "strides": [16, 16, 8, 1], "virtual": false },
            { "uid": 1, "virtual": true },
            { "uid": 2, "name": "y" },
        ],
        "nodes": [
            { "type": "ReductionAttributes", "mode": "avg", "in_tensor_uid": 1, "out_tensor_uid": 2 },
            {
                "type": "SdpaAttributes", "name": "attend",
                "inputs": { "q_tensor_uid": 0, "k_tensor_uid": 0, "v_tensor_uid": 0, "seed_tensor_uid": null },
                "outputs": { "o_tensor_uid": 1 },
                "attributes": { "causal_mask": true, "left_bound": -1, "dropout_probability": 0.0, "generate_stats": null },
            },
        ],
    })
}

fn read(change: impl FnOnce(&mut Value)) -> Result<Graph, GraphError> {
    let mut json = foreign();
    json["tensors"][2]["dims"] = json!([1, 1, 1, 8]);
    change(&mut json);
    Graph::from_json(&json.to_string())
}

#[test]
fn both_formats_keep_everything() {
    let graph = everything().unwrap();
    assert_eq!(Graph::from_wire(&graph.to_wire()).unwrap(), graph);
    assert_eq!(Graph::from_json(&graph.to_json()).unwrap(), graph);
}

#[test]
fn a_constant_is_the_same_in_memory_and_in_both_formats() {
    for (data_type, given, held) in [
        (DataType::F32, 0.1, f64::from(0.1f32)),
        (DataType::F64, 3.906249901319825e-8, 3.906249901319825e-8),
        (DataType::U8, 300.0, 255.0),
        (DataType::I32, 2.5, 2.0),
        (DataType::Bool, -0.5, 1.0),
    ] {
        let mut builder = GraphBuilder::new("", DataType::F32);
        let mut constant = Tensor::new(Uid(0), "", data_type, &[1]);
        constant.storage = Storage::Constant(given);
        let operands = [builder.declare(constant), builder.input("x", &[1])];
        let y = builder.pointwise(PointwiseMode::Add, &operands).unwrap();
        builder.output("y", y);
        let graph = builder.build().unwrap();
        assert_eq!(graph[Uid(0)].storage, Storage::Constant(held));
        assert_eq!(Graph::from_wire(&graph.to_wire()).unwrap(), graph);
        assert_eq!(Graph::from_json(&graph.to_json()).unwrap(), graph);
    }
}

#[test]
fn a_graph_saved_in_the_first_format_still_opens() {
    assert_eq!(Graph::from_json(include_str!("graph-v1.json")).unwrap(), everything().unwrap());
}

#[test]
fn json_has_hipdnns_keys() {
    let json: Value = everything().unwrap().to_json().parse().unwrap();
    let expected = json!({
        "name": "#0", "type": "ConvolutionFwdAttributes", "compute_data_type": "float",
        "inputs": { "x_tensor_uid": 0, "w_tensor_uid": 4 },
        "outputs": { "y_tensor_uid": 7 },
        "parameters": {
            "pre_padding": [1, 1], "post_padding": [1, 1], "stride": [1, 1], "dilation": [1, 1],
            "conv_mode": "CROSS_CORRELATION",
        },
    });
    assert_eq!(json["nodes"][0], expected);
    assert_eq!(json["nodes"][3]["inputs"]["operation"], "relu_fwd");
    assert_eq!(json["nodes"][8]["resample_mode"], "avgpool_include_padding");
}

#[test]
fn a_foreign_graph_is_sorted_and_completed() {
    let graph = read(|_| {}).unwrap();
    let mut causal = Attention::causal();
    causal.scale = Some(8f64.sqrt().recip() as f32);
    assert!(matches!(graph.nodes()[0].op, Op::Attention { options, .. } if options == causal));
    assert_eq!([0, 1].map(|uid| graph[Uid(uid)].data_type), [DataType::F16, DataType::F32]);
    assert_eq!(graph[Uid(1)].strides, [16, 16, 8, 1]);
}

#[test]
fn what_is_wrong_or_unsupported_is_refused_by_name() {
    for (pointer, key, value, expected) in [
        ("", "format_version", json!(2), "`format_version` is 2, but only 1 is known"),
        ("/nodes/1", "type", json!("Typo"), "node `attend`: the operation `Typo` is not known"),
        ("/nodes/1/inputs", "k_tensor_uid", json!(9), "no tensor has uid 9"),
        ("/nodes/1/inputs", "k_tensor_uid", json!(2), "depends on a cycle"),
        ("/nodes/1/outputs", "o_tensor_uid", json!(2), "writes the same tensor"),
        ("/nodes/0", "mode", json!("median"), "node at position 0: `mode` must be one of add,"),
        ("/nodes/0", "mode", json!(null), "`mode` is missing"),
        ("/tensors/0", "data_type", json!("fp7"), "tensor `q`: `data_type` must be one of float,"),
        ("/tensors/0", "alignment", json!(12), "its alignment, 12, is not a power of two"),
        ("/tensors/0", "dims", json!([1, -1]), "`dims` must be a list of sizes"),
        ("/tensors/0", "virtual", json!(true), "it is virtual, but no node writes it"),
        (
            "/tensors/0",
            "ragged_offset_tensor_uid",
            json!(1),
            "its offsets, uid 1, are no plain input",
        ),
        ("/tensors/0", "value", json!(1), "a value has one element"),
        ("/tensors/1", "uid", json!(0), "another tensor has the same uid"),
        ("/tensors/2", "dims", json!([1, 1, 1, 4]), "it gives dims [1, 1, 1, 8]"),
        ("/tensors/2", "strides", json!([1, 1, 1, 0]), "overlap"),
        ("", "nodes", json!([]), "it has no nodes"),
    ] {
        assert_fails(read(|json| json.pointer_mut(pointer).unwrap()[key] = value), expected);
    }
    assert_fails(Graph::from_json("{"), "not JSON");
}

#[test]
fn knobs_cross_the_wire() {
    let mut knobs = vec![
        Knob::new("any", "", "", Constraint::Any),
        Knob::new("ints", "Counts", 0, Constraint::Ints { min: -4, max: 8, step: 4 }),
        Knob::new("floats", "", 0.0, Constraint::Floats(0.0, 1.5)),
        Knob::new("listed", "", 0, Constraint::OneOf(vec![0.into(), 3.into()])),
        Knob::new("words", "", "a", Constraint::OneOf(vec!["a".into(), "".into()])),
        Knob::new("short", "", "", Constraint::MaxLength(3)),
    ];
    knobs[0].deprecated = true;
    let config = EngineConfig {
        engine_id: -3,
        settings: knobs.iter().map(|knob| (knob.id.clone(), knob.default.clone())).collect(),
    };
    assert_eq!(EngineConfig::from_wire(&config.to_wire()).unwrap(), config);
    let details = EngineDetails { engine_id: i64::MAX, knobs };
    assert_eq!(EngineDetails::from_wire(&details.to_wire()).unwrap(), details);

    let refused = |wire, is_ok: fn(&[u8]) -> bool| mutants::check(wire, BINARY, 600, is_ok);
    assert!(refused(config.to_wire(), |wire| EngineConfig::from_wire(wire).is_ok()) > 100);
    assert!(refused(details.to_wire(), |wire| EngineDetails::from_wire(wire).is_ok()) > 100);
}

#[test]
fn a_damaged_graph_is_refused_or_still_valid() {
    let graph = everything().unwrap();
    let json = graph.to_json().parse::<Value>().unwrap().to_string().into_bytes();
    let stays_valid = |graph: Graph| drop(Graph::from_wire(&graph.to_wire()).unwrap());
    let wires = mutants::check(graph.to_wire(), BINARY, 900, |wire| {
        Graph::from_wire(wire).map(stays_valid).is_ok()
    });
    let texts = mutants::check(json, b"019-e", 900, |text| {
        Graph::from_json(&String::from_utf8_lossy(text)).map(stays_valid).is_ok()
    });
    assert!(wires.min(texts) > 75, "{wires} and {texts} were refused");
}
