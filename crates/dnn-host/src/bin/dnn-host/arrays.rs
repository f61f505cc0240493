//! Arrays in .npy and safetensors files, to and from a tensor's own type and layout.

use std::borrow::Cow;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use dnn_host::{DataType, Tensor};
use npyz::{DType, Order, WriteOptions, WriterBuilder};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::convert::{Array, Destination, Element};

/// NumPy's and safetensors' names for each type. NumPy has no bfloat16.
const TYPES: [(Element, Option<&str>, Dtype); 13] = [
    (Element::Tensor(DataType::F32), Some("f4"), Dtype::F32),
    (Element::Tensor(DataType::F16), Some("f2"), Dtype::F16),
    (Element::Tensor(DataType::Bf16), None, Dtype::BF16),
    (Element::Tensor(DataType::F64), Some("f8"), Dtype::F64),
    (Element::Tensor(DataType::U8), Some("u1"), Dtype::U8),
    (Element::Unsigned(2), Some("u2"), Dtype::U16),
    (Element::Unsigned(4), Some("u4"), Dtype::U32),
    (Element::Unsigned(8), Some("u8"), Dtype::U64),
    (Element::Tensor(DataType::I8), Some("i1"), Dtype::I8),
    (Element::I16, Some("i2"), Dtype::I16),
    (Element::Tensor(DataType::I32), Some("i4"), Dtype::I32),
    (Element::Tensor(DataType::I64), Some("i8"), Dtype::I64),
    (Element::Tensor(DataType::Bool), Some("b1"), Dtype::BOOL),
];

/// The contents of a tensor's buffer, from a .npy file, which an output may be about to replace.
pub(crate) fn read_npy(
    path: &Path,
    destination: Destination<'_>,
    is_replaced: bool,
) -> Result<Vec<u8>> {
    let read = || {
        let file = std::fs::read(path)?;
        let mut rest = &file[..];
        let header = readers::npy::read_header(&mut rest)?;
        let DType::Plain(name) = header.dtype() else { bail!("it holds records, not numbers") };
        let name = name.to_string();
        let known = TYPES.iter().find(|(_, known, _)| *known == name.get(1..));
        let element = known.ok_or_else(|| anyhow!("its type, {name}, is not supported"))?.0;

        let mut bytes = Cow::from(rest);
        if name.starts_with('>') {
            bytes.to_mut().chunks_mut(element.size()).for_each(<[u8]>::reverse);
        }
        let shape = Vec::from_iter(header.shape().iter().map(|&dim| dim as usize));
        let is_column_major = header.order() == Order::Fortran;
        let contents =
            destination.fill(&Array { bytes: &bytes, element, shape, is_column_major })?;
        let extra = bytes.len() - destination.tensor.elements() * element.size();
        readers::npy::check_surplus(path, extra as u64, is_replaced)?;
        Ok(contents)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The contents of a tensor's buffer, from an entry of a safetensors file.
pub(crate) fn read_entry(entry: &TensorView<'_>, destination: Destination<'_>) -> Result<Vec<u8>> {
    let (name, dtype) = (&destination.tensor.name, entry.dtype());
    let known = TYPES.iter().find(|(_, _, known)| *known == dtype);
    let element =
        known.ok_or_else(|| anyhow!("the type of `{name}`, {dtype}, is not supported"))?.0;
    let (bytes, shape) = (entry.data(), entry.shape().into());
    destination.fill(&Array { bytes, element, shape, is_column_major: false })
}

/// Writes a buffer's tensor in C order. bfloat16 is widened to float32.
pub(crate) fn write_npy(file: &mut dyn Write, bytes: &[u8], tensor: &Tensor) -> Result<()> {
    let own = TYPES.iter().find(|(element, ..)| *element == Element::Tensor(tensor.data_type));
    let named = own.and_then(|&(_, name, _)| Some((tensor.data_type, name?)));
    let (data_type, name) = named.unwrap_or((DataType::F32, "f4"));
    let name = format!("{}{name}", if data_type.size() == 1 { '|' } else { '<' });
    let shape = Vec::from_iter(tensor.dims.iter().map(|&dim| dim as u64));
    let mut writer = BufWriter::new(file);
    WriteOptions::new_header_only()
        .dtype(DType::Plain(name.parse()?))
        .shape(&shape)
        .writer(&mut writer)
        .write_header_only()?;
    let (size, mut widened) = (tensor.data_type.size(), [0; size_of::<f32>()]);
    if data_type == tensor.data_type && tensor.is_packed() {
        writer.write_all(bytes)?;
    } else {
        for element in tensor.offsets().map(|offset| &bytes[offset * size..][..size]) {
            DataType::F32.write(tensor.data_type.read(element), &mut widened);
            writer.write_all(if data_type == tensor.data_type { element } else { &widened })?;
        }
    }
    Ok(writer.flush()?)
}
