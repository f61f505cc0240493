//! Tensors as both formats hold them.

use super::slots::constant;
use crate::abi::GPU_ALIGNMENT;
use crate::{DataType, Graph, Ragged, Storage, Tensor, Uid};

/// Each kind of constant: its tag, its name in JSON, and the type that it holds.
const CONSTANTS: [(u8, &str, DataType); 8] = [
    (constant::FLOAT32_VALUE, "Float32Value", DataType::F32),
    (constant::FLOAT16_VALUE, "Float16Value", DataType::F16),
    (constant::B_FLOAT16_VALUE, "BFloat16Value", DataType::Bf16),
    (constant::FLOAT8_VALUE, "Float8Value", DataType::U8),
    (constant::INT32_VALUE, "Int32Value", DataType::I32),
    (constant::FLOAT64_VALUE, "Float64Value", DataType::F64),
    (constant::INT64_VALUE, "Int64Value", DataType::I64),
    (constant::BOOL_VALUE, "BoolValue", DataType::Bool),
];

/// A constant's value. The 8-bit floats are held as their bits.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Real(f64),
    Integer(i64),
    Byte(u8),
}

pub(super) struct Constant {
    pub(super) tag: u8,
    pub(super) name: &'static str,
    pub(super) held: DataType,
}

impl Constant {
    pub(super) fn find(wanted: impl Fn(&Self) -> bool) -> Option<Self> {
        CONSTANTS.into_iter().map(|(tag, name, held)| Self { tag, name, held }).find(wanted)
    }

    /// The kind of constant that a tensor is, and its value.
    pub(super) fn of(tensor: &Tensor) -> Option<(Self, Number)> {
        let Storage::Constant(value) = tensor.storage else { return None };
        let (held, number) = match tensor.data_type {
            own if own.is_float8() || matches!(own, DataType::U8 | DataType::Bool) => {
                let mut byte = [0];
                own.write(value, &mut byte);
                (if own.is_float8() { DataType::U8 } else { own }, Number::Byte(byte[0]))
            }
            own @ (DataType::I32 | DataType::I64) => {
                let exact = tensor.exact_constant.filter(|&exact| exact as f64 == value);
                (own, Number::Integer(exact.unwrap_or(value as i64)))
            }
            own @ (DataType::F32 | DataType::F16 | DataType::Bf16) => (own, Number::Real(value)),
            _ => (DataType::F64, Number::Real(value)),
        };
        Some((Self::find(|kind| kind.held == held)?, number))
    }
}

/// The types that a graph's nodes, virtual tensors and other tensors take when theirs is unset.
pub(super) struct DefaultTypes {
    pub(super) compute: Option<DataType>,
    pub(super) intermediate: Option<DataType>,
    pub(super) io: Option<DataType>,
}

impl DefaultTypes {
    /// Types to write for `graph`. They only describe it, since everything in it has its own.
    pub(super) fn describing(graph: &Graph) -> [Option<DataType>; 3] {
        let first = |storage| {
            let mut tensors = graph.tensors().filter(|tensor| tensor.storage == storage);
            tensors.next().map_or(DataType::F32, |tensor| tensor.data_type)
        };
        let compute = graph.nodes().first().map_or(DataType::F32, |node| node.compute_type);
        [compute, first(Storage::Virtual), first(Storage::Buffer)].map(Some)
    }
}

/// A tensor's fields as they were read.
pub(super) struct Record {
    pub(super) uid: Uid,
    pub(super) name: String,
    pub(super) data_type: Option<DataType>,
    pub(super) dims: Vec<usize>,
    pub(super) strides: Vec<usize>,
    pub(super) is_virtual: bool,
    pub(super) value: Option<Number>,
    pub(super) is_scalar: bool,
    pub(super) ragged_offsets: Option<Uid>,
    pub(super) ragged_multiplier: Option<usize>,
    pub(super) alignment: Option<usize>,
}

impl Record {
    pub(super) fn finish(self, types: &DefaultTypes) -> Result<Tensor, String> {
        let is_virtual = self.is_virtual && self.value.is_none() && !self.is_scalar;
        let default = if is_virtual { types.intermediate } else { types.io };
        let data_type =
            self.data_type.or(default).ok_or("neither it nor the graph sets a data type")?;
        let storage = match self.value {
            Some(Number::Byte(bits)) if data_type.is_float8() => {
                Storage::Constant(data_type.read(&[bits]))
            }
            Some(Number::Byte(value)) => Storage::Constant(value.into()),
            Some(Number::Integer(value)) => Storage::Constant(value as f64),
            Some(Number::Real(value)) => Storage::Constant(value),
            None if self.is_scalar => Storage::Scalar,
            None if is_virtual => Storage::Virtual,
            None => Storage::Buffer,
        };
        let exact_constant = match self.value {
            Some(Number::Integer(value)) if value as f64 as i64 != value => Some(value),
            _ => None,
        };
        let multiplier = self.ragged_multiplier.unwrap_or(1);
        if self.ragged_offsets.is_none() && multiplier != 1 {
            return Err("it has a `ragged_offset_multiplier` but no ragged offsets".into());
        }
        Ok(Tensor {
            uid: self.uid,
            name: self.name,
            data_type,
            dims: self.dims,
            strides: self.strides,
            storage,
            alignment: self.alignment.unwrap_or(GPU_ALIGNMENT),
            ragged: self.ragged_offsets.map(|offsets| Ragged { offsets, multiplier }),
            exact_constant: exact_constant.filter(|_| data_type == DataType::I64),
        })
    }
}
