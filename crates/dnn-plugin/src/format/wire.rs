//! Graphs as FlatBuffers.
//!
//! Saved tuning results are found by a hash of these bytes, so the order in which parts are written
//! is itself a stored format.

use super::field::{Result, Value};
use super::slots::{constant, graph, node, tensor};
use super::table::{Offset, Reader, Slot, Table, Writer};
use super::tensor::{Constant, DefaultTypes, Number, Record};
use crate::abi::{GPU_ALIGNMENT, Version};
use crate::graph::Header;
use crate::schema::Attributes;
use crate::{DataType, Graph, GraphError, Node, Storage, Tensor, Uid};

impl Graph {
    /// The graph as a plugin receives it.
    pub fn to_wire(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let tensors = Vec::from_iter(self.tensors().map(|each| write_tensor(&mut writer, each)));
        let nodes = Vec::from_iter(self.nodes().iter().map(|each| write_node(&mut writer, each)));
        let [compute, intermediate, io] =
            DefaultTypes::describing(self).map(|each| each.to_slot(&mut writer));
        let Version(major, minor, patch) = self.required_api();
        let root = [
            (graph::NAME, Slot::Pointer(writer.string(self.name()))),
            (graph::COMPUTE_TYPE, compute),
            (graph::INTERMEDIATE_TYPE, intermediate),
            (graph::IO_TYPE, io),
            (graph::TENSORS, writer.vector(&tensors)),
            (graph::NODES, writer.vector(&nodes)),
            (graph::PREFERRED_ENGINE, self.preferred_engine().to_slot(&mut writer)),
            (graph::IS_OVERRIDABLE, self.is_overridable().to_slot(&mut writer)),
            (graph::REQUIRED_API, Slot::Version([major, minor, patch])),
            (graph::ID, self.header.id.map_or(Slot::Absent, Slot::Uuid)),
        ];
        writer.finish(&root)
    }

    /// Verifies, reads and validates a graph from a host. It may have a million tensors and a
    /// million nodes, and parts that it shares may expand to 16 times its size.
    pub fn from_wire(bytes: &[u8]) -> std::result::Result<Self, GraphError> {
        let reader = Reader::new(bytes);
        let root = reader.root()?;
        let (header, types) = read_header(root).map_err(|why| GraphError::at("the graph", why))?;
        let (mut tensors, mut nodes) = (Vec::new(), Vec::new());
        for table in root.tables(graph::TENSORS)? {
            let uid = Uid(table.scalar(tensor::UID)?);
            let at_tensor = |cause| GraphError::at(format!("tensor {}", uid.0), cause);
            tensors.push(read_tensor(table, uid, &types).map_err(at_tensor)?);
        }
        for table in root.tables(graph::NODES)? {
            let at_node = |cause| GraphError::at(format!("node {}", nodes.len()), cause);
            nodes.push(read_node(table, &types).map_err(at_node)?);
        }
        Self::new(header, tensors, nodes)
    }
}

fn write_tensor(writer: &mut Writer, each: &Tensor) -> Offset {
    let (tag, value) = Constant::of(each).map_or((Slot::Absent, Slot::Absent), |(kind, number)| {
        let value = match (number, kind.held) {
            (Number::Real(value), DataType::F64) => writer.boxed(value),
            (Number::Real(value), _) => writer.boxed(value as f32),
            (Number::Integer(value), DataType::I64) => writer.boxed(value),
            (Number::Integer(value), _) => writer.boxed(value as i32),
            (Number::Byte(value), _) => writer.boxed(value),
        };
        (Slot::Byte(kind.tag), value)
    });
    let alignment = Some(each.alignment).filter(|&alignment| alignment != GPU_ALIGNMENT);
    let multiplier = each.ragged.map(|ragged| ragged.multiplier).filter(|&factor| factor != 1);
    let slots = [
        (tensor::UID, each.uid.to_slot(writer)),
        (tensor::NAME, each.name.to_slot(writer)),
        (tensor::DATA_TYPE, Some(each.data_type).to_slot(writer)),
        (tensor::STRIDES, each.strides.to_slot(writer)),
        (tensor::DIMS, each.dims.to_slot(writer)),
        (tensor::IS_VIRTUAL, (each.storage == Storage::Virtual).to_slot(writer)),
        (tensor::VALUE_TAG, tag),
        (tensor::VALUE, value),
        (tensor::IS_SCALAR, (each.storage == Storage::Scalar).to_slot(writer)),
        (tensor::RAGGED_OFFSETS, each.ragged.map(|ragged| ragged.offsets).to_slot(writer)),
        (tensor::ALIGNMENT, alignment.to_slot(writer)),
        (tensor::RAGGED_MULTIPLIER, multiplier.to_slot(writer)),
    ];
    writer.table(&slots)
}

fn write_node(writer: &mut Writer, each: &Node) -> Offset {
    let mut attributes = each.attributes().clone();
    let fields = attributes.fields().into_iter().filter(|field| !field.is_default);
    let slots = Vec::from_iter(fields.map(|field| (field.slot, field.value.to_slot(writer))));
    let slots = [
        (node::NAME, each.name.to_slot(writer)),
        (node::COMPUTE_TYPE, Some(each.compute_type).to_slot(writer)),
        (node::ATTRIBUTES_TAG, Slot::Byte(attributes.kind().tag)),
        (node::ATTRIBUTES, Slot::Pointer(writer.table(&slots))),
    ];
    writer.table(&slots)
}

/// What a slot holds, or the type's default.
fn read<T: Value + Default>(table: Table, slot: u16) -> Result<T> {
    let mut value = T::default();
    value.read_slot(table, slot).map(|_| value)
}

fn read_header(root: Table) -> Result<(Header, DefaultTypes)> {
    let version = root.inline::<12>(graph::REQUIRED_API)?.map(|bytes| {
        let [major, minor, patch] = bytemuck::cast(bytes);
        let [major, minor, patch] = [major, minor, patch].map(u32::from_le_bytes);
        Version(major, minor, patch)
    });
    let header = Header {
        name: read(root, graph::NAME)?,
        preferred_engine: read(root, graph::PREFERRED_ENGINE)?,
        overridable: read(root, graph::IS_OVERRIDABLE)?,
        least_api: version,
        id: root.inline(graph::ID)?,
    };
    let types = DefaultTypes {
        compute: read(root, graph::COMPUTE_TYPE)?,
        intermediate: read(root, graph::INTERMEDIATE_TYPE)?,
        io: read(root, graph::IO_TYPE)?,
    };
    Ok((header, types))
}

fn read_constant(table: Table) -> Result<Option<Number>> {
    let (tag, slot) = (table.scalar::<u8>(tensor::VALUE_TAG)?, tensor::VALUE);
    Ok(Some(match Constant::find(|kind| kind.tag == tag).map(|kind| kind.held) {
        None if tag == constant::NONE => return Ok(None),
        None => return Err(format!("its kind of value, {tag}, is not known").into()),
        Some(DataType::F64) => Number::Real(table.member::<f64>(slot)?),
        Some(DataType::I64) => Number::Integer(table.member::<i64>(slot)?),
        Some(DataType::I32) => Number::Integer(table.member::<i32>(slot)?.into()),
        Some(DataType::U8 | DataType::Bool) => Number::Byte(table.member::<u8>(slot)?),
        Some(_) => Number::Real(table.member::<f32>(slot)?.into()),
    }))
}

fn read_tensor(table: Table, uid: Uid, types: &DefaultTypes) -> Result<Tensor> {
    let record = Record {
        uid,
        name: read(table, tensor::NAME)?,
        data_type: read(table, tensor::DATA_TYPE).map_err(|why| format!("its data type: {why}"))?,
        strides: read(table, tensor::STRIDES)?,
        dims: read(table, tensor::DIMS)?,
        is_virtual: read(table, tensor::IS_VIRTUAL)?,
        value: read_constant(table)?,
        is_scalar: read(table, tensor::IS_SCALAR)?,
        ragged_offsets: read(table, tensor::RAGGED_OFFSETS)?,
        ragged_multiplier: read(table, tensor::RAGGED_MULTIPLIER)?,
        alignment: read(table, tensor::ALIGNMENT)?,
    };
    Ok(record.finish(types)?)
}

fn read_node(table: Table, types: &DefaultTypes) -> Result<Node> {
    let tag = table.scalar::<u8>(node::ATTRIBUTES_TAG)?;
    let kind = Attributes::KINDS.iter().find(|kind| kind.tag == tag);
    let kind = kind.ok_or_else(|| format!("the operation with tag {tag} is not known"))?;
    let (mut attributes, content) = ((kind.blank)(), table.table(node::ATTRIBUTES)?);
    let fields = attributes.fields();
    if let Some(slot) = content.first_slot_from(fields.len() as u16)? {
        return Err(format!("its {} has a field {slot}, which is not known", kind.json).into());
    }
    for field in fields {
        let outcome = field.value.read_slot(content, field.slot);
        outcome.map_err(|why| format!("its `{}`: {why}", field.key))?;
    }
    if attributes.lacks_scale() {
        return Err("its attention has no scale, which some hosts take for 1 and others for \
                    1 / √features"
            .into());
    }
    let compute_type = read::<Option<DataType>>(table, node::COMPUTE_TYPE)?.or(types.compute);
    Ok(Node::new(read(table, node::NAME)?, compute_type.unwrap_or(DataType::F32), attributes)?)
}
