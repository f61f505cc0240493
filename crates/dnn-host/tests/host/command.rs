//! The `dnn-host` command.

use std::path::Path;
use std::process::Command;

use dnn_host::{DataType, GraphBuilder, PointwiseMode, Window};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

use crate::support::*;

pub(crate) fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dnn-host"));
    command
        .current_dir(folder)
        .args(line.split(' '))
        .env_clear()
        .env("IRONSTONE_DNN_CACHE", "tuning");
    command
}

/// Its standard output, or on failure its standard error.
pub(crate) fn outcome(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let [out, error] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(matches!(output.status.code(), Some(0 | 1)), "{error}");
    if output.status.success() { Ok(out) } else { Err(out + &error) }
}

pub(crate) fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

/// A folder with `y = x · weight · gain`, its weight, and `x = [[1, 2], [3, 4]]`.
fn layer() -> Fakes {
    let folder = Fakes::new(&[]);
    let mut builder = GraphBuilder::new("layer", DataType::F32);
    let (x, weight, gain) =
        (builder.input("x", &[2, 2]), builder.input("weight", &[2, 2]), builder.scalar("gain"));
    builder.set_strides(weight, &[1, 3]);
    let product = builder.matmul(x, weight).unwrap();
    let y = builder.pointwise(PointwiseMode::Mul, &[product, gain]).unwrap();
    builder.output("y", y);
    builder.set_data_type(y, DataType::Bf16);

    let weight =
        TensorView::new(Dtype::F32, vec![2, 2], bytemuck::cast_slice(&[1.0f32, 10.0, 0.0, 1.0]))
            .unwrap();
    let json = format!("\u{feff}{}", builder.build().unwrap().to_json().replace('\n', "\r\n"));
    for (name, bytes) in [
        ("graph.json", json.into_bytes()),
        ("weights", safetensors::serialize([("weight", weight)], None).unwrap()),
        ("x.npy", npy("<f4", "False", "(2, 2)", bytemuck::cast_slice(&[1.0f32, 2.0, 3.0, 4.0]))),
        (
            "fortran.npy",
            npy(
                ">f8",
                "True",
                "(2, 2)",
                [1.0f64, 3.0, 2.0, 4.0].map(f64::to_be_bytes).as_flattened(),
            ),
        ),
        ("short.npy", npy("<f4", "False", "(2, 2)", &[0; 15])),
        ("flat.npy", npy("<f4", "False", "(4,)", &[0; 16])),
        ("long.npy", b"\x93NUMPY\x02\0\xff\xff\xff\xff{".into()),
        ("deep.npy", npy("<f4", "False", &"[".repeat(40), &[])),
        ("complex.npy", npy("<c8", "False", "(2, 2)", &[0; 32])),
    ] {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

const RUN: &str = "run graph.json --device cpu --weights weights --scalar gain=2 --output y=y.npy --input x=x.npy";

#[test]
fn run_reads_arrays_as_numpy_saves_them() {
    let folder = layer();
    for input in ["x=x.npy", "1=fortran.npy"] {
        outcome(&mut command(folder.path(), &RUN.replace("x=x.npy", input))).unwrap();
        let file =
            npyz::NpyFile::new(std::fs::File::open(folder.path().join("y.npy")).unwrap()).unwrap();
        assert_eq!(file.shape(), [2, 2]);
        assert_eq!(file.into_vec::<f32>().unwrap(), [2.0, 24.0, 6.0, 68.0]);
    }
}

#[test]
fn run_names_what_is_wrong_and_leaves_the_output_alone() {
    let folder = layer();
    let two_arrays = std::fs::read(folder.path().join("x.npy")).unwrap().repeat(2);
    std::fs::write(folder.path().join("y.npy"), &two_arrays).unwrap();
    let files = folder.path().read_dir().unwrap().count();
    for (from, to, complaint) in [
        ("x.npy", "short.npy", "cannot read short.npy: it is cut short: it has 15 of 16 bytes"),
        ("x.npy", "flat.npy", "it has shape [4], but tensor `x` (uid 1) has dims [2, 2]"),
        ("x.npy", "complex.npy", "its type, <c8, is not supported"),
        ("x.npy", "graph.json", "it is not a .npy file"),
        ("x.npy", "long.npy", "its header claims 4294967295 bytes; the limit is 10000"),
        ("x.npy", "deep.npy", "its header opens 41 brackets; the limit is 4"),
        ("x.npy", "y.npy", "bytes follow its first array, and writing over it would lose them"),
        ("y.npy", "new/", "it names a folder, not a file"),
        ("graph.json", "/dev/zero", "it is larger than the limit of 67108864 bytes"),
        ("x=", "z=", "the graph has no input `z`"),
        ("graph.json", "x.npy", "cannot read x.npy: it is not UTF-8 text"),
        ("--weights weights", "--weights x.npy", "it is not a safetensors file"),
        (" --weights weights", "", "tensor `weight` (uid 2) was not given"),
        ("gain=2", "gain=two", "`two`, for tensor `gain` (uid 3), is not a number"),
        ("y.npy", "absent/y.npy", "cannot write"),
        ("cpu", "cpu --no-builtin", "no engine can run"),
        ("cpu", "cpu --engine TYPO", "no loaded engine is `TYPO`"),
    ] {
        assert_fails(outcome(&mut command(folder.path(), &RUN.replace(from, to))), complaint);
    }
    assert_eq!(std::fs::read(folder.path().join("y.npy")).unwrap(), two_arrays);
    assert_eq!(folder.path().read_dir().unwrap().count(), files);
}

#[test]
fn good_default_is_found_in_the_default_folder_unless_paths_are_absolute() {
    let (default, extra) = (Fakes::new(&["GoodDefault"]), Fakes::new(&["Good"]));
    let engines = |line| {
        let json: Value =
            outcome(command(extra.path(), line).env("HIPDNN_PLUGIN_DIR", default.path()))
                .unwrap()
                .parse()
                .unwrap();
        Value::from_iter(
            json["plugins"]
                .as_array()
                .unwrap()
                .iter()
                .map(|plugin| plugin["engines"][0]["id"].clone()),
        )
    };
    assert_eq!(engines("plugins --json"), json!([-3]));
    assert_eq!(engines("plugins --json --plugin-dir ."), json!([-3, -2]));
    assert_eq!(engines("plugins --json --plugin-dir . --absolute"), json!([-2]));
}

#[test]
fn plugins_lists_each_file_with_its_knobs_or_its_reason() {
    let fakes = Fakes::new(&["Knobs", "NullName"]);
    let json: Value = outcome(&mut command(fakes.path(), "plugins --plugin-dir . --json"))
        .unwrap()
        .parse()
        .unwrap();
    let [knobs, broken] = &json["plugins"].as_array().unwrap()[..] else { panic!("{json}") };
    assert_eq!((&knobs["loaded"], &knobs["reason"]), (&json!(true), &Value::Null));
    assert_eq!(knobs["engines"][1]["knobs"][0]["allowed"], "one of 8, 16, 32, 64");
    let path = fakes.files[1].canonicalize().unwrap();
    assert_eq!(
        *broken,
        json!({ "path": path, "loaded": false, "reason": "its name is null", "engines": [] })
    );
    assert_eq!(json["builtin"][0]["engines"][0]["knobs"][0]["id"], "tune.tile");

    let text = outcome(&mut command(fakes.path(), "plugins --plugin-dir .")).unwrap();
    assert!(
        text.contains("NullName.so: skipped: its name is null") && text.contains("test.int = 50"),
        "{text}"
    );
}

#[test]
fn what_tune_ranks_first_is_what_explain_then_shows() {
    let fakes = Fakes::new(&["NoApplicableEnginesA"]);
    let mut builder = GraphBuilder::new("convolution", DataType::F32);
    let (x, w) = (builder.input("x", &[1, 2, 300]), builder.input("w", &[2, 2, 3]));
    let y = builder.convolution(x, w, Window::new(&[1], &[1])).unwrap();
    builder.output("y", y);
    std::fs::write(fakes.path().join("graph.json"), builder.build().unwrap().to_json()).unwrap();

    let ranking =
        outcome(&mut command(fakes.path(), "tune graph.json --device cpu --runs 2")).unwrap();
    let rows =
        Vec::from_iter(ranking.lines().skip(2).map(|row| Vec::from_iter(row.split_whitespace())));
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row[0])), ["0", "1", "2"], "{ranking}");
    let text = outcome(&mut command(
        fakes.path(),
        "explain graph.json --device cpu --plugin-dir NoApplicableEnginesA.so",
    ))
    .unwrap();
    assert!(text.contains("NoApplicableEnginesA:-4: it declines the graph"), "{text}");
    assert!(text.contains(" yes ") && text.trim_end().ends_with(rows[0][2]), "{text}");
}

#[test]
fn every_operation_agrees_with_the_reference_on_the_cpu() {
    let folder = Fakes::new(&[]);
    outcome(command(folder.path(), "check --device cpu").env("RAYON_NUM_THREADS", "3"))
        .unwrap_or_else(|text| panic!("{text}"));
}

#[test]
fn check_fails_an_engine_that_computes_nothing() {
    let fakes = Fakes::new(&["Good"]);
    let line = "check --device cpu --plugin-dir Good.so --filter float/matmul/vector";
    assert_fails(outcome(&mut command(fakes.path(), line)), "3 of 3 cases failed");
}
