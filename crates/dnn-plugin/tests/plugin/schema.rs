//! Every operation and type, and what hipDNN's files mean.

use dnn_plugin::schema;
use dnn_plugin::{
    DataType, Diagonal, Graph, GraphBuilder, GraphError, Op, Ragged, Storage, Tensor, Uid,
};
use serde_json::{Value, json};

use crate::assert_fails;

fn assert_survives(graph: &Graph) {
    assert_eq!(Graph::from_wire(&graph.to_wire()).unwrap(), *graph);
    assert_eq!(Graph::from_json(&graph.to_json()).unwrap(), *graph);
}

#[test]
fn each_operation_with_further_tensors_survives_both_formats() {
    use schema::*;
    // Every tensor has these dims, which fit every role.
    const DIMS: [usize; 4] = [1; 4];
    let (x, index, [a, b, c, d]) = (Uid(1), Uid(2), [3, 4, 5, 6].map(Uid));
    let (some, ones, zeros) = (Some(x), || vec![1; 2], || vec![0; 2]);
    #[rustfmt::skip]
    let operations: [(Attributes, usize); 18] = [
        (BatchnormTraining { x, scale: x, bias: x, epsilon: x, peer_stats: vec![index], prev_running_mean: some, prev_running_variance: some, momentum: some, y: a, mean: Some(b), next_running_variance: Some(c), ..Default::default() }.into(), 3),
        (BatchnormBackward { dy: x, x, scale: x, peer_stats: vec![index], dx: a, dscale: b, dbias: c, ..Default::default() }.into(), 3),
        (ConvolutionDataGradient { dy: x, w: index, dx: a, pre_padding: zeros(), post_padding: zeros(), stride: ones(), dilation: ones(), ..Default::default() }.into(), 1),
        (ConvolutionFilterGradient { x, dy: index, dw: a, pre_padding: zeros(), post_padding: zeros(), stride: ones(), dilation: ones(), ..Default::default() }.into(), 1),
        (Layernorm { x, scale: x, bias: index, epsilon: x, y: a, axes: 1, mean: Some(b), inv_variance: Some(c), ..Default::default() }.into(), 3),
        (LayernormBackward { dy: x, x, scale: index, epsilon: some, dx: a, dscale: b, dbias: c, axes: 2, ..Default::default() }.into(), 3),
        (RmsNormBackward { dy: x, x, scale: x, inv_rms: index, dx: a, dscale: b, dbias: None }.into(), 2),
        (PoolingBackward { dy: x, dx: a, index: Some(index), pre_padding: zeros(), post_padding: zeros(), stride: ones(), window: ones(), ..Default::default() }.into(), 1),
        (Sdpa { q: x, k: x, v: x, o: a, seed: Some(index), sink_token: some, amax_o: Some(b), alibi_mask: true, dropout_probability: Some(0.25), mma_core_mode: Some(DataType::F8E5M2), ..Default::default() }.into(), 2),
        (SdpaBackward { q: x, k: x, v: x, o: x, d_o: x, stats: index, dq: a, dk: b, dv: c, dsink_token: Some(d), max_total_seq_len_q: Some(9), ..Default::default() }.into(), 4),
        (BlockScaleDequantize { x, scale: index, y: a, block_size: vec![32, 1], is_negative_scale: true }.into(), 1),
        (BlockScaleQuantize { x: index, y: a, scale: b, block_size: 32, axis: Some(0), transpose: true }.into(), 2),
        (MoeGroupedMatmul { token: x, weight: x, first_token_offset: index, token_ks: some, output: a, mode: dnn_plugin::Routing::Scatter, top_k: 2, ..Default::default() }.into(), 1),
        (MoeGroupedMatmulBackward { doutput: x, token: x, first_token_offset: index, dweight: a }.into(), 1),
        (Gdn { q: x, k: x, v: x, g: x, beta: x, cu_seqlens: index, o: a, final_state: Some(b), gate_domain: dnn_plugin::GateDomain::Linear, ..Default::default() }.into(), 2),
        (Kda { q: x, k: x, v: x, g: x, beta: x, cu_seqlens: index, o: a, gate_lower_bound: Some(-4.0), ..Default::default() }.into(), 1),
        (Softmax { x: index, y: a, stats: Some(b), stats_use_log2: true }.into(), 2),
        (Gather { x, indices: index, y: Uid(7), axis: -1 }.into(), 0),
    ];
    for (operation, results) in operations {
        let mut builder = GraphBuilder::new("", DataType::F32);
        let mut ragged = Tensor::new(index, "", DataType::I32, &DIMS);
        (ragged.ragged, ragged.alignment) = (Some(Ragged { offsets: x, multiplier: 3 }), 4);
        let buffers = [x].into_iter().chain([a, b, c, d].into_iter().take(results));
        buffers.for_each(|uid| _ = builder.declare(Tensor::new(uid, "", DataType::F32, &DIMS)));
        builder.declare(ragged);
        if results == 0 {
            builder.declare(Tensor::new(Uid(7), "", DataType::F32, &[1; 7]));
        }
        builder.add(operation).unwrap();
        let graph = builder.build().unwrap();
        assert!(matches!(graph.nodes()[0].op, Op::Other { .. }));
        assert_eq!(graph.nodes()[0].outputs().len(), results.max(1));
        assert_survives(&graph);
    }
}

#[test]
fn each_type_survives_both_formats_as_a_buffer_and_a_constant() {
    assert_eq!(DataType::ALL.len(), 18);
    for &data_type in DataType::ALL {
        let mut builder = GraphBuilder::new("", data_type);
        let mut constant = Tensor::new(Uid(0), "", data_type, &[1]);
        constant.storage = Storage::Constant(1.0);
        let operands = [builder.declare(constant), builder.input("x", &[2, 4])];
        let y = builder.pointwise(dnn_plugin::PointwiseMode::Mul, &operands).unwrap();
        let y = builder.rope(y, y).and_then(|y| builder.transpose(y, &[1, 0]).or(Ok(y))).unwrap();
        builder.output("y", y);
        let graph = builder.build().unwrap();
        assert_eq!(
            (graph[Uid(0)].storage, graph[y].bytes()),
            (Storage::Constant(1.0), data_type.bits())
        );
        assert_survives(&graph);
    }
}

#[test]
fn small_floats_have_their_published_values() {
    use DataType::*;
    for (data_type, greatest, least) in [
        (F8E4M3, 448.0, 2f64.powi(-9)),
        (F8E5M2, 57344.0, 2f64.powi(-16)),
        (F8E4M3Fnuz, 240.0, 2f64.powi(-10)),
        (F8E5M2Fnuz, 57344.0, 2f64.powi(-17)),
        (F6E2M3, 7.5, 0.125),
        (F6E3M2, 28.0, 0.0625),
        (F4E2M1, 6.0, 0.5),
    ] {
        let round = |value: f64| {
            let mut byte = [0];
            data_type.write(value, &mut byte);
            data_type.read(&byte)
        };
        let given = [1e9, -greatest, least, least / 2.0, 1.5 * least];
        assert_eq!(given.map(round), [greatest, -greatest, least, 0.0, 2.0 * least], "{data_type}");
    }
}

/// Attention on 16 features, as hipDNN would write it with these attributes.
fn attention(attributes: Value, change: impl FnOnce(&mut Value)) -> Result<Graph, GraphError> {
    let mut json = json!({
        "io_data_type": "float",
        "tensors": [{ "uid": 1, "dims": [1, 1, 4, 16] }, { "uid": 2 }],
        "nodes": [{
            "type": "SdpaAttributes",
            "inputs": { "q_tensor_uid": 1, "k_tensor_uid": 1, "v_tensor_uid": 1 },
            "outputs": { "o_tensor_uid": 2 },
            "attributes": attributes,
        }],
    });
    change(&mut json);
    Graph::from_json(&json.to_string())
}

fn options(graph: &Graph) -> dnn_plugin::Attention {
    let Op::Attention { options, .. } = graph.nodes()[0].op else { panic!("{graph:?}") };
    options
}

#[test]
fn causal_flags_mean_what_they_do_in_hipdnn_or_are_refused() {
    for (attributes, diagonal) in [
        (json!({ "causal_mask": true, "left_bound": -1, "right_bound": 0 }), Diagonal::TopLeft),
        (
            json!({ "causal_mask": true, "diagonal_alignment": "BOTTOM_RIGHT" }),
            Diagonal::BottomRight,
        ),
        (json!({ "causal_mask_bottom_right": true }), Diagonal::BottomRight),
    ] {
        let band = options(&attention(attributes, |_| {}).unwrap());
        assert_eq!((band.left_bound, band.right_bound, band.diagonal), (None, Some(0), diagonal));
    }
    for flag in ["causal_mask", "causal_mask_bottom_right"] {
        let window = options(&attention(json!({ flag: true, "left_bound": 1 }), |_| {}).unwrap());
        assert_eq!([0, 2].map(|query| window.visible(query, 4, 4)), [0..1, 1..3], "{flag}");
    }
    for (attributes, expected) in [
        (json!({ "causal_mask": true, "causal_mask_bottom_right": true }), "are both set"),
        (json!({ "left_bound": -5 }), "`left_bound` is -5, below -1"),
        (json!({ "right_bound": -2 }), "`right_bound` is -2, below -1"),
        (
            json!({ "causal_mask": true, "right_bound": 2 }),
            "`causal_mask` means a `right_bound` of 0, not 2",
        ),
    ] {
        assert_fails(attention(attributes, |_| {}), expected);
    }
}

#[test]
fn a_null_scale_is_its_writers_default_and_engines_are_always_sent_one() {
    let null = || json!({ "attn_scale_value": null });
    for (graph, scale) in [
        (attention(null(), |_| {}), 1.0),
        (attention(null(), |json| json["format_version"] = 1.into()), 0.25),
        (attention(json!({}), |_| {}), 0.25),
    ] {
        let graph = graph.unwrap();
        assert_eq!(options(&Graph::from_wire(&graph.to_wire()).unwrap()).scale, Some(scale));
        assert_survives(&graph);
    }
}

#[test]
fn no_key_is_ignored() {
    for (pointer, key, expected) in [
        (
            "/nodes/0/attributes",
            "is_causal",
            "no key `is_causal` in `attributes`; the keys there are",
        ),
        (
            "/nodes/0",
            "causal_mask",
            "`causal_mask` belongs in `attributes`, not on the node itself",
        ),
        ("/nodes/0/outputs", "attn_mask_tensor_uid", "belongs in `inputs`, not in `outputs`"),
        ("/nodes/0", "parameters", "SdpaAttributes has no key `parameters` on the node itself"),
        ("/tensors/0", "stride", "it has no key `stride`; its keys are `uid`, `name`"),
        ("", "io_dtype", "the graph: it has no key `io_dtype`"),
    ] {
        assert_fails(
            attention(json!({}), |json| json.pointer_mut(pointer).unwrap()[key] = 1.into()),
            expected,
        );
    }
    for (node, expected) in [
        (
            json!({ "type": "ResampleFwdAttributes", "dilation": [2, 2] }),
            "no key `dilation` on the node itself; it belongs to ConvolutionFwdAttributes, in `parameters`",
        ),
        (
            json!({
                "type": "PointwiseAttributes",
                "inputs": { "operation": "sigmoid_fwd", "in_0_tensor_uid": 1, "swish_beta": 2 },
                "outputs": { "out_0_tensor_uid": 2 },
            }),
            "`swish_beta` belongs to swish_fwd, not sigmoid_fwd",
        ),
        (json!({ "type": "MatmulAttributes", "inputs": [1, 1] }), "`inputs` must be an object"),
    ] {
        assert_fails(attention(json!({}), |json| json["nodes"][0] = node), expected);
    }
    assert_fails(Graph::from_json(r#"{ "name": "a", "name": "b" }"#), "`name` is given twice");
}

#[test]
fn an_id_a_later_api_and_a_seeds_last_digit_are_kept() {
    const ID: &str = "01234567-89ab-cdef-0123-456789abcdef";
    let graph = attention(json!({}), |json| {
        json["id"] = ID.into();
        json["min_required_engine_api_version"] = json!({ "major": 1, "minor": 4, "patch": 0 });
        json["nodes"][0]["inputs"]["seed_tensor_uid"] = 3.into();
        let seed =
            json!({ "uid": 3, "data_type": "int64", "dims": [1], "value": (1i64 << 62) + 1 });
        json["tensors"].as_array_mut().unwrap().push(seed);
    });
    let text = Graph::from_wire(&graph.unwrap().to_wire()).unwrap().to_json();
    assert!(
        [ID, r#""minor": 4"#, "4611686018427387905"].iter().all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn a_key_of_the_node_itself_may_be_in_a_section_and_anything_may_have_a_comment() {
    let reduce = |output: i64| {
        attention(json!({}), |json| {
            json["_comment"] = "Sums each row.".into();
            json["tensors"][1]["dims"] = json!([1, 1, 4, 1]);
            json["nodes"][0] = json!({
                "type": "ReductionAttributes",
                "out_tensor_uid": output,
                "inputs": { "in_tensor_uid": 1, "_comment": "The rows." },
                "outputs": { "out_tensor_uid": 2 },
                "attributes": { "mode": "ADD" },
            });
        })
    };
    assert!(matches!(reduce(2).unwrap().nodes()[0].op, Op::Reduction { x: Uid(1), .. }));
    assert_fails(
        reduce(3),
        "`out_tensor_uid` has one value on the node itself and another in `outputs`",
    );
}
