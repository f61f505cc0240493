//! Arrays in .npy and safetensors files, to and from a tensor's own type and layout.

use std::borrow::Cow;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use dnn_host::{DataType, Tensor, Uid, strides_in_order};
use npyz::{DType, Order, WriteOptions, WriterBuilder};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

/// NumPy's and safetensors' names for each type. NumPy has no bfloat16.
const TYPES: [(DataType, Option<&str>, Dtype); 9] = [
    (DataType::F32, Some("f4"), Dtype::F32),
    (DataType::F16, Some("f2"), Dtype::F16),
    (DataType::Bf16, None, Dtype::BF16),
    (DataType::F64, Some("f8"), Dtype::F64),
    (DataType::U8, Some("u1"), Dtype::U8),
    (DataType::I32, Some("i4"), Dtype::I32),
    (DataType::I8, Some("i1"), Dtype::I8),
    (DataType::I64, Some("i8"), Dtype::I64),
    (DataType::Bool, Some("b1"), Dtype::BOOL),
];

/// The contents of `tensor`'s buffer, from a .npy file, which an output may be about to replace.
pub(crate) fn read_npy(path: &Path, tensor: &Tensor, is_replaced: bool) -> Result<Vec<u8>> {
    let read = || {
        let file = std::fs::read(path)?;
        let mut rest = &file[..];
        let header = readers::npy::read_header(&mut rest)?;
        let DType::Plain(name) = header.dtype() else { bail!("it holds records, not numbers") };
        let name = name.to_string();
        let known = TYPES.iter().find(|(_, known, _)| *known == name.get(1..));
        let data_type = known.ok_or_else(|| anyhow!("its type, {name}, is not supported"))?.0;

        let mut source = source(
            data_type,
            &Vec::from_iter(header.shape().iter().map(|&dim| dim as usize)),
            tensor,
        )?;
        if header.order() == Order::Fortran {
            source.strides =
                strides_in_order(&source.dims, &Vec::from_iter((0..source.dims.len()).rev()));
        }
        let needed = source.bytes();
        let mut bytes =
            Cow::from(rest.get(..needed).ok_or_else(|| {
                anyhow!("it is cut short: it has {} of {needed} bytes", rest.len())
            })?);
        readers::npy::check_surplus(path, (rest.len() - needed) as u64, is_replaced)?;
        if name.starts_with('>') {
            bytes.to_mut().chunks_mut(data_type.size()).for_each(<[u8]>::reverse);
        }
        convert(&bytes, &source, tensor)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The contents of `tensor`'s buffer, from an entry of a safetensors file.
pub(crate) fn read_entry(entry: &TensorView<'_>, tensor: &Tensor) -> Result<Vec<u8>> {
    let known = TYPES.iter().find(|(_, _, known)| *known == entry.dtype());
    let data_type = known
        .ok_or_else(|| {
            anyhow!("the type of `{}`, {}, is not supported", tensor.name, entry.dtype())
        })?
        .0;
    convert(entry.data(), &source(data_type, entry.shape(), tensor)?, tensor)
}

/// Writes a buffer's tensor in C order. bfloat16 is widened to float32.
pub(crate) fn write_npy(file: &mut dyn Write, bytes: &[u8], tensor: &Tensor) -> Result<()> {
    let named = TYPES.iter().find_map(|&(data_type, name, _)| {
        Some((data_type, name?)).filter(|_| data_type == tensor.data_type)
    });
    let (data_type, name) = named.unwrap_or((DataType::F32, "f4"));
    let name = format!("{}{name}", if data_type.size() == 1 { '|' } else { '<' });
    let shape = Vec::from_iter(tensor.dims.iter().map(|&dim| dim as u64));
    let mut writer = BufWriter::new(file);
    WriteOptions::new_header_only()
        .dtype(DType::Plain(name.parse()?))
        .shape(&shape)
        .writer(&mut writer)
        .write_header_only()?;
    writer.write_all(&convert(
        bytes,
        tensor,
        &Tensor::new(tensor.uid, "", data_type, &tensor.dims),
    )?)?;
    Ok(writer.flush()?)
}

/// Describes a stored array, whose shape may differ from the tensor's only in dimensions of 1.
fn source(data_type: DataType, shape: &[usize], tensor: &Tensor) -> Result<Tensor> {
    let squeezed = |dims: &[usize]| Vec::from_iter(dims.iter().copied().filter(|&dim| dim != 1));
    ensure!(
        squeezed(shape) == squeezed(&tensor.dims),
        "it has shape {shape:?}, but {tensor} has dims {:?}",
        tensor.dims
    );
    Ok(Tensor::new(Uid(0), "", data_type, &tensor.dims))
}

fn convert(bytes: &[u8], from: &Tensor, to: &Tensor) -> Result<Vec<u8>> {
    if from.data_type == to.data_type && from.is_packed() && to.is_packed() {
        return Ok(bytes.into());
    }
    let mut converted = bytemuck::try_zeroed_vec(to.bytes())
        .map_err(|()| anyhow!("there is no memory for the {} bytes of {to}", to.bytes()))?;
    for (source, target) in from.offsets().zip(to.offsets()) {
        let value = from.data_type.read(&bytes[source * from.data_type.size()..]);
        to.data_type.write(value, &mut converted[target * to.data_type.size()..]);
    }
    Ok(converted)
}
