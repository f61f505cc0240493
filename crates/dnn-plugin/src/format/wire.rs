//! Graphs as FlatBuffers.

use super::schema::{
    DefaultTypes, Record, TensorRecord, Unsupported, VALUE_TYPES, Value, value_type,
};
use super::table::{Offset, Reader, Slot, Table, Writer};
use crate::abi::{GPU_ALIGNMENT, Version};
use crate::graph::{Coded, Header};
use crate::{DataType, Graph, GraphError, Node, Storage, Tensor, Uid};

/// Either damage or a refusal, to which the caller adds the place.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

impl Graph {
    /// The graph as a plugin receives it.
    pub fn to_wire(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let tensors = Vec::from_iter(self.tensors().map(|each| write_tensor(&mut writer, each)));
        let nodes = Vec::from_iter(self.nodes().iter().map(|each| write_node(&mut writer, each)));
        let [compute, intermediate, io] = DefaultTypes::describing(self).map(|each| code(&each));
        let Version(major, minor, patch) = self.required_api();
        let root = [
            Slot::Pointer(writer.string(self.name())),
            compute,
            intermediate,
            io,
            writer.vector(&tensors),
            writer.vector(&nodes),
            self.preferred_engine().map_or(Slot::Absent, Slot::Long),
            Slot::Byte(self.is_overridable().into()),
            Slot::Version([major, minor, patch]),
        ];
        writer.finish(&root)
    }

    /// Verifies, reads and validates a graph from a host. It may have a million tensors and a
    /// million nodes, and parts that it shares may expand to 16 times its size.
    pub fn from_wire(bytes: &[u8]) -> std::result::Result<Self, GraphError> {
        let reader = Reader::new(bytes);
        let root = reader.root()?;
        let header = Header {
            name: root.string(0)?,
            preferred_engine: root.get::<i64>(6)?,
            overridable: root.flag(7)?,
        };
        let default =
            |slot| read_type(root, slot).map_err(|cause| GraphError::at("the graph", cause));
        let types =
            DefaultTypes { compute: default(1)?, intermediate: default(2)?, io: default(3)? };
        let (mut tensors, mut nodes) = (Vec::new(), Vec::new());
        for table in root.tables(4)? {
            let uid = Uid(table.scalar(0)?);
            let at_tensor = |cause| GraphError::at(format!("tensor {}", uid.0), cause);
            tensors.push(read_tensor(table, uid, &types).map_err(at_tensor)?);
        }
        for table in root.tables(5)? {
            let at_node = |cause| GraphError::at(format!("node {}", nodes.len()), cause);
            nodes.push(read_node(table, &types).map_err(at_node)?);
        }
        Self::new(header, tensors, nodes)
    }
}

fn code(value: &dyn Coded) -> Slot {
    Slot::Byte(value.code() as u8)
}

fn write_sizes(writer: &mut Writer, sizes: &[usize]) -> Slot {
    writer.vector(&Vec::from_iter(sizes.iter().map(|&size| size as i64)))
}

fn write_tensor(writer: &mut Writer, tensor: &Tensor) -> Offset {
    let (mut tag, mut value) = (Slot::Absent, Slot::Absent);
    if let Storage::Constant(constant) = tensor.storage {
        let kind = value_type(tensor.data_type);
        tag = Slot::Byte(kind as u8 + 1);
        value = match VALUE_TYPES[kind].1 {
            DataType::F64 => writer.boxed(constant),
            DataType::I64 => writer.boxed(constant as i64),
            DataType::I32 => writer.boxed(constant as i32),
            DataType::U8 | DataType::Bool => writer.boxed(constant as u8),
            _ => writer.boxed(constant as f32),
        };
    }
    let slots = [
        Slot::Long(tensor.uid.0),
        Slot::Pointer(writer.string(&tensor.name)),
        code(&tensor.data_type),
        write_sizes(writer, &tensor.strides),
        write_sizes(writer, &tensor.dims),
        Slot::Byte((tensor.storage == Storage::Virtual).into()),
        tag,
        value,
        Slot::Byte((tensor.storage == Storage::Scalar).into()),
    ];
    writer.table(&slots)
}

fn write_node(writer: &mut Writer, node: &Node) -> Offset {
    let mut record = Record::new(node.op.clone(), node.output);
    let size = |size: usize| Slot::Long(size.try_into().unwrap_or(i64::MAX));
    let slots = record.fields().into_iter().map(|(_, _, value)| match value {
        Value::Uid(uid) => Slot::Long(uid.0),
        Value::OptionalUid(uid) | Value::OmittedUid(uid) => {
            uid.map_or(Slot::Absent, |uid| Slot::Long(uid.0))
        }
        Value::Size(value) => size(*value),
        Value::OptionalSize(value) => value.map_or(Slot::Absent, size),
        Value::Sizes(sizes) => write_sizes(writer, sizes),
        Value::OptionalFloat(value) => value.map_or(Slot::Absent, Slot::Float),
        Value::Flag(flag) => Slot::Byte((*flag).into()),
        Value::Enum(value) => code(value),
        Value::Refused(_) | Value::Hint(0, _) => Slot::Absent,
        Value::Hint(byte, _) => Slot::Byte(byte as u8),
    });
    let slots = Vec::from_iter(slots);
    let slots = [
        Slot::Pointer(writer.string(&node.name)),
        code(&node.compute_type),
        Slot::Byte(record.tag()),
        Slot::Pointer(writer.table(&slots)),
    ];
    writer.table(&slots)
}

fn read_type(table: Table, slot: u16) -> Result<Option<DataType>> {
    let mut data_type = DataType::F32;
    match table.scalar::<i8>(slot)? {
        0 => Ok(None),
        code if data_type.select(&|each, _| each == code) => Ok(Some(data_type)),
        code => Err(format!("data type {code} is not supported").into()),
    }
}

fn read_sizes(table: Table, slot: u16) -> Result<Vec<usize>> {
    let size = |value: i64| value.try_into().map_err(|_| format!("{value} is negative").into());
    table.ints(slot)?.into_iter().map(size).collect()
}

fn read_tensor(table: Table, uid: Uid, types: &DefaultTypes) -> Result<Tensor> {
    let value = match table.scalar::<u8>(6)? {
        0 => None,
        tag => {
            Some(match VALUE_TYPES.get(usize::from(tag) - 1).ok_or("unknown kind of value")?.1 {
                DataType::F64 => table.member::<f64>(7)?,
                DataType::I64 => table.member::<i64>(7)? as f64,
                DataType::I32 => table.member::<i32>(7)?.into(),
                DataType::U8 | DataType::Bool => table.member::<u8>(7)?.into(),
                _ => table.member::<f32>(7)?.into(),
            })
        }
    };
    let record = TensorRecord {
        uid,
        name: table.string(1)?,
        data_type: read_type(table, 2)?,
        strides: read_sizes(table, 3)?,
        dims: read_sizes(table, 4)?,
        is_virtual: table.flag(5)?,
        value,
        by_value: table.flag(8)?,
        ragged: table.get::<i64>(9)?.is_some(),
        alignment: table.get::<i64>(10)?.unwrap_or(GPU_ALIGNMENT as i64),
    };
    Ok(record.finish(types)?)
}

fn read_node(node: Table, types: &DefaultTypes) -> Result<Node> {
    let mut record = Record::blank(node.scalar(2)?)?;
    let table = node.table(3)?;
    for (slot, (_, key, value)) in (0..).zip(record.fields()) {
        let mut supported = true;
        match value {
            Value::Uid(uid) => *uid = Uid(table.scalar(slot)?),
            Value::OptionalUid(uid) | Value::OmittedUid(uid) => {
                *uid = table.get::<i64>(slot)?.map(Uid)
            }
            Value::Size(size) => *size = table.scalar::<i64>(slot)?.try_into()?,
            Value::OptionalSize(size) => {
                *size = table.get::<i64>(slot)?.and_then(|size| size.try_into().ok());
            }
            Value::Sizes(sizes) => *sizes = read_sizes(table, slot)?,
            Value::OptionalFloat(value) => *value = table.get::<f32>(slot)?,
            Value::Flag(flag) => *flag = table.flag(slot)?,
            Value::Enum(value) => {
                let code = table.scalar::<i8>(slot)?;
                supported = value.select(&|each, _| each == code);
            }
            Value::Refused(Unsupported::Flag) => supported = !table.flag(slot)?,
            Value::Refused(Unsupported::Float) => supported = table.scalar::<f32>(slot)? == 0.0,
            Value::Refused(_) => supported = table.get::<i64>(slot)?.is_none(),
            Value::Hint(..) => {}
        }
        if !supported {
            return Err(format!("its `{key}` is not supported").into());
        }
    }
    let (op, output) = record.finish();
    let compute_type = read_type(node, 1)?.or(types.compute).unwrap_or(DataType::F32);
    Ok(Node { name: node.string(0)?, compute_type, op, output })
}
