//! .npy and safetensors files, as `prim` and `dnn-host` read them.

#[path = "../../../crates/dnn-host/src/bin/dnn-host/arrays.rs"]
mod dnn;

use crate::{Folder, Target};
use anyhow::{Result, ensure};
use dnn_host::{DataType, Tensor, Uid};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use std::process::ExitCode;

pub(crate) const TARGETS: &[Target] = &[
    Target { name: "prim-npy", seeds: npy_seeds, run: prim },
    Target { name: "dnn-arrays", seeds: || [npy_seeds(), vec![weights()]].concat(), run: dnn },
];

fn npy_seeds() -> Vec<Vec<u8>> {
    let file = |(descr, is_fortran, shape)| {
        let text =
            format!("{{'descr': '{descr}', 'fortran_order': {is_fortran}, 'shape': {shape}}}\n");
        let length = (text.len() as u16).to_le_bytes();
        [b"\x93NUMPY\x01\0", &length[..], text.as_bytes(), &Vec::from_iter(0..48)].concat()
    };
    [("<f4", "False", "(2, 3)"), (">i8", "True", "(2, 1, 3)"), ("|b1", "True", "(2L, 3L)")]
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
    let bytes = match SafeTensors::deserialize(input) {
        Ok(entries) => dnn::read_entry(&entries.tensor("x")?, &tensor)?,
        Err(_) => dnn::read_npy(&folder.write("in.npy", input), &tensor)?,
    };
    let copy = dnn::draft(&folder.path().join("out.npy")).unwrap();
    dnn::write_npy(&copy, &bytes, &tensor).unwrap();
    assert_eq!(dnn::read_npy(copy.path(), &tensor).unwrap(), bytes);
    Ok(())
}
