//! .npy and safetensors files, as `prim` and `dnn-host` read them.

#[path = "../../../crates/dnn-host/src/bin/dnn-host/arrays.rs"]
mod dnn;

use crate::convert::Destination;
use crate::{Folder, Target};
use anyhow::{Result, ensure};
use dnn_host::{DataType, GraphBuilder, PointwiseMode, Tensor, Uid};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use std::process::ExitCode;

pub(crate) const TARGETS: &[Target] = &[
    Target { name: "prim-npy", seeds: npy_seeds, run: prim },
    Target { name: "dnn-arrays", seeds: || [npy_seeds(), vec![weights()]].concat(), run: dnn },
];

fn npy_seeds() -> Vec<Vec<u8>> {
    let file = |(descr, item_bytes, is_fortran, shape): (_, u8, _, _)| {
        let text =
            format!("{{'descr': '{descr}', 'fortran_order': {is_fortran}, 'shape': {shape}}}\n");
        let length = (text.len() as u16).to_le_bytes();
        [b"\x93NUMPY\x01\0", &length[..], text.as_bytes(), &Vec::from_iter(0..6 * item_bytes)]
            .concat()
    };
    [("<f4", 4, "False", "(2, 3)"), (">i8", 8, "True", "(2, 1, 3)"), ("|b1", 1, "True", "(2L, 3L)")]
        .map(file)
        .into()
}

fn weights() -> Vec<u8> {
    let entry = TensorView::new(Dtype::BF16, vec![2, 3], &[0x3f; 12]).unwrap();
    safetensors::serialize([("x", entry)], None).unwrap()
}

fn prim(input: &[u8], folder: &Folder) -> Result<()> {
    let succeeds = |line| {
        prim_cli::main(folder.arguments(&format!("prim --device cpu {line}"))) == ExitCode::SUCCESS
    };
    folder.write("in.npy", input);
    ensure!(succeeds("sort @/in.npy -o @/sorted.npy"));
    assert!(succeeds("scan @/sorted.npy -o @/sums.npy"));
    succeeds("histogram @/in.npy --edges @/sorted.npy -o @/counts.npy");
    Ok(())
}

fn dnn(input: &[u8], folder: &Folder) -> Result<()> {
    let mut tensor = Tensor::new(Uid(0), "x", DataType::F16, &[2, 3]);
    tensor.strides = vec![1, 4];
    let mut builder = GraphBuilder::new("", DataType::F16);
    let x = builder.declare(tensor);
    let y = builder.pointwise(PointwiseMode::Neg, &[x]).unwrap();
    builder.output("y", y);
    let graph = builder.build().unwrap();
    let destination = Destination { graph: &graph, tensor: &graph[x], is_transposed: false };
    let read_npy = |bytes: &[u8]| dnn::read_npy(&folder.write("in.npy", bytes), destination, true);
    let bytes = match SafeTensors::deserialize(input) {
        Ok(entries) => dnn::read_entry(&entries.tensor("x")?, destination)?,
        Err(_) => read_npy(input)?,
    };
    let mut copy = Vec::new();
    dnn::write_npy(&mut copy, &bytes, &graph[x]).unwrap();
    assert_eq!(read_npy(&copy).unwrap(), bytes);
    Ok(())
}
