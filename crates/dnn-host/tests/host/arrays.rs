//! What `dnn-host run` makes of arrays: masks, transposes, other types and empty ones.

use std::path::Path;

use dnn_host::{Attention, DataType, Graph, GraphBuilder, Op, PointwiseMode};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::command::{command, npy, outcome};
use crate::support::*;

fn floats(shape: &str, values: &[f32]) -> Vec<u8> {
    npy("<f4", "False", shape, bytemuck::cast_slice(values))
}

/// Runs a graph on `files`, each of which is the input of its name unless it is `weights`.
fn run(graph: &Graph, files: &[(&str, Vec<u8>)], options: &str) -> Result<Vec<f32>, String> {
    let folder = Fakes::new(&[]);
    let path = |name: &str| Path::join(folder.path(), name);
    std::fs::write(path("graph.json"), graph.to_json()).unwrap();
    let mut line =
        format!("run graph.json --device cpu --output y=y.npy {options}").trim().to_owned();
    for (name, bytes) in files {
        std::fs::write(path(name), bytes).unwrap();
        line += &if *name == "weights" {
            " --weights weights".into()
        } else {
            format!(" --input {name}={name}")
        };
    }
    outcome(&mut command(folder.path(), &line))?;
    Ok(npyz::NpyFile::new(std::fs::File::open(path("y.npy")).unwrap()).unwrap().into_vec().unwrap())
}

fn product(a: &[usize], b: &[usize]) -> GraphBuilder {
    let mut builder = GraphBuilder::new("product", DataType::F32);
    let (a, b) = (builder.input("a", a), builder.input("b", b));
    let y = builder.matmul(a, b).unwrap();
    builder.output("y", y);
    builder
}

/// The weights of four equal keys under a mask of this type, which is given as `mask`.
fn weights(mask_type: DataType, mask: Vec<u8>) -> Result<Vec<f32>, String> {
    let mut builder = GraphBuilder::new("attention", DataType::F32);
    let (q, v, uid) = (
        builder.input("q", &[1, 1, 1, 4]),
        builder.input("v", &[1, 1, 4, 4]),
        builder.input("mask", &[4]),
    );
    builder.set_data_type(uid, mask_type);
    let op =
        Op::Attention { q, k: v, v, mask: Some(uid), scale: None, options: Attention::default() };
    let y = builder.push(op).unwrap();
    builder.output("y", y);
    let identity = std::array::from_fn::<_, 16, _>(|at| f32::from(at % 5 == 0));
    let files =
        [("q", floats("(4,)", &[0.0; 4])), ("v", floats("(4, 4)", &identity)), ("mask", mask)];
    run(&builder.build().unwrap(), &files, "")
}

#[test]
fn a_boolean_mask_hides_keys_and_a_doubtful_one_is_refused() {
    let truths = |descr| npy(descr, "False", "(4,)", &[1, 1, 0, 0]);
    let additive = || floats("(4,)", &[0.0, 0.0, f32::NEG_INFINITY, f32::NEG_INFINITY]);
    for (mask_type, mask) in [
        (DataType::Bool, truths("|b1")),
        (DataType::Bool, truths("|u1")),
        (DataType::F32, truths("|b1")),
        (DataType::F16, truths("|b1")),
        (DataType::F32, additive()),
    ] {
        assert_eq!(weights(mask_type, mask).unwrap(), [0.5, 0.5, 0.0, 0.0]);
    }
    assert_fails(weights(DataType::F32, truths("|i1")), "it holds only 0 and 1, but the mask");
    assert_fails(weights(DataType::Bool, additive()), "it holds -inf, but the mask");
}

#[test]
fn a_linear_layers_weight_is_transposed_on_request() {
    let stored = |shape: Vec<usize>, values: &[f32]| {
        let view = TensorView::new(Dtype::F32, shape, bytemuck::cast_slice(values)).unwrap();
        [
            ("a", floats("(2,)", &[1.0, 10.0])),
            ("weights", safetensors::serialize([("b", view)], None).unwrap()),
        ]
    };
    let mut square = product(&[1, 2], &[2, 2]);
    square.set_strides(dnn_host::Uid(2), &[1, 2]);
    let (square, files) = (square.build().unwrap(), stored(vec![2, 2], &[1.0, 2.0, 3.0, 4.0]));
    assert_eq!(run(&square, &files, "").unwrap(), [31.0, 42.0]);
    assert_eq!(run(&square, &files, "--transpose b").unwrap(), [21.0, 43.0]);
    assert_eq!(run(&square, &files, "--transpose b*").unwrap(), [21.0, 43.0]);
    assert_fails(run(&square, &files, "--transpose c*"), "no input's name matches `c*`");

    let wide = product(&[1, 2], &[2, 3]).build().unwrap();
    let files = stored(vec![3, 2], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_fails(run(&wide, &files, ""), "--transpose reads its transpose");
    assert_eq!(run(&wide, &files, "--transpose b").unwrap(), [21.0, 43.0, 65.0]);
}

#[test]
fn integers_of_every_width_are_converted_unless_they_do_not_fit() {
    let graph = product(&[1, 1], &[1, 1]).build().unwrap();
    for (descr, bytes, expected) in [
        ("<u2", &[0, 0x80][..], 32_768.0),
        (">i2", &[0xff, 0xfe], -2.0),
        ("<u4", &[0, 0, 0, 0x80], 2_147_483_648.0),
        (">u8", &[0x80, 0, 0, 0, 0, 0, 0, 0], 2f32.powi(63)),
    ] {
        let files = [("a", npy(descr, "False", "()", bytes)), ("b", floats("()", &[1.0]))];
        assert_eq!(run(&graph, &files, "").unwrap(), [expected]);
    }

    let mut builder = GraphBuilder::new("lookup", DataType::F32);
    let (table, ids) = (builder.input("table", &[3]), builder.input("ids", &[1]));
    builder.set_data_type(ids, DataType::I32);
    let y = builder.gather(table, ids, 0).unwrap();
    builder.output("y", y);
    let graph = builder.build().unwrap();
    let look_up = |id: i64| {
        let ids = npy("<i8", "False", "(1,)", &id.to_le_bytes());
        run(&graph, &[("table", floats("(3,)", &[5.0, 6.0, 7.0])), ("ids", ids)], "")
    };
    assert_eq!(look_up(2).unwrap(), [7.0]);
    assert_fails(look_up(1 << 32), "it holds 4294967296, but tensor `ids` (uid 2) is int32");
    assert_fails(look_up(3), "gather's index at position 0 is 3, not 0 to 2");
}

#[test]
fn empty_arrays_give_zeros_or_nothing() {
    let files = [("a", floats("(3, 0)", &[])), ("b", floats("(0, 5)", &[]))];
    assert_eq!(run(&product(&[3, 0], &[0, 5]).build().unwrap(), &files, "").unwrap(), [0.0; 15]);
    let files = [("a", floats("(0, 1)", &[])), ("b", floats("(1, 1)", &[1.0]))];
    assert_eq!(run(&product(&[0, 1], &[1, 1]).build().unwrap(), &files, "").unwrap(), [0.0; 0]);
}

#[test]
fn a_half_scalar_keeps_a_tiny_value_and_a_half_buffer_refuses_it() {
    let graph = |is_buffer: bool| {
        let mut builder = GraphBuilder::new("norm", DataType::F16);
        let x = builder.input("x", &[2]);
        let epsilon = if is_buffer { builder.input("eps", &[1]) } else { builder.scalar("eps") };
        builder.set_data_type(epsilon, DataType::F16);
        let zero = builder.pointwise(PointwiseMode::Sub, &[x, x]).unwrap();
        let y = builder.push(Op::Layernorm { x, scale: x, bias: zero, epsilon, axes: 1 }).unwrap();
        builder.output("y", y);
        builder.set_data_type(y, DataType::F32);
        builder.build().unwrap()
    };
    let files = [("x", floats("(2,)", &[3.0, 3.0]))];
    assert_eq!(run(&graph(false), &files, "--scalar eps=1e-12").unwrap(), [0.0; 2]);
    assert_fails(run(&graph(true), &files, "--scalar eps=1e-12"), "in which 1e-12 becomes 0");
}
