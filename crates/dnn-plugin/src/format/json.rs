//! Graphs as hipDNN's JSON.

use serde_json::{Value as Json, json};

use super::schema::{
    DefaultTypes, OPERATIONS, Record, TensorRecord, Unsupported, VALUE_TYPES, Value, value_type,
};
use crate::abi::GPU_ALIGNMENT;
use crate::graph::{Coded, Header};
use crate::{DataType, Graph, GraphError, Node, Storage, Tensor, Uid};

type Result<T> = std::result::Result<T, String>;

/// Our one addition to hipDNN's keys. A file without it has this version.
const FORMAT_VERSION: i64 = 1;

impl Graph {
    /// The graph as hipDNN writes it. JSON has no infinity, so such a value becomes a string.
    pub fn to_json(&self) -> String {
        let [compute, intermediate, io] = DefaultTypes::describing(self).map(|each| each.name());
        let mut root = json!({
            "format_version": FORMAT_VERSION,
            "name": self.name(),
            "compute_data_type": compute,
            "intermediate_data_type": intermediate,
            "io_data_type": io,
            "is_override_shape_enabled": self.is_overridable(),
            "tensors": Vec::from_iter(self.tensors().map(write_tensor)),
            "nodes": Vec::from_iter(self.nodes().iter().map(write_node)),
        });
        if let Some(id) = self.preferred_engine() {
            root["preferred_engine_id"] = id.into();
        }
        format!("{root:#}\n")
    }

    /// Reads and validates a graph. Strides, and the dims of results, may be left to inference.
    pub fn from_json(text: &str) -> std::result::Result<Self, GraphError> {
        let root: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| GraphError::Json(error.to_string()))?;
        let at_root = |cause| GraphError::at("the graph", cause);
        let (header, types) = read_header(&root).map_err(at_root)?;
        let list = |key| required(&root, key, "a list", Json::as_array).map_err(at_root);
        let place = |kind, position, json: &Json| match json["name"].as_str() {
            None | Some("") => format!("{kind} at position {position}"),
            Some(name) => format!("{kind} `{name}`"),
        };
        let (mut tensors, mut nodes) = (Vec::new(), Vec::new());
        for json in list("nodes")? {
            let at_node = |cause| GraphError::at(place("node", nodes.len(), json), cause);
            nodes.push(read_node(json, &types).map_err(at_node)?);
        }
        for json in list("tensors")? {
            let at_tensor = |cause| GraphError::at(place("tensor", tensors.len(), json), cause);
            tensors.push(read_tensor(json, &types).map_err(at_tensor)?);
        }
        Self::new(header, tensors, nodes)
    }
}

fn number(value: f64) -> Json {
    if value.is_finite() { value.into() } else { value.to_string().into() }
}

fn write_tensor(tensor: &Tensor) -> Json {
    let mut json = json!({
        "uid": tensor.uid.0,
        "name": tensor.name,
        "data_type": tensor.data_type.name(),
        "dims": tensor.dims,
        "strides": tensor.strides,
        "virtual": tensor.storage == Storage::Virtual,
        "is_runtime_pass_by_value": tensor.storage == Storage::Scalar,
    });
    if let Storage::Constant(value) = tensor.storage {
        let (name, held) = VALUE_TYPES[value_type(tensor.data_type)];
        json["value_type"] = name.into();
        json["value"] = match held {
            DataType::Bool => (value != 0.0).into(),
            DataType::U8 | DataType::I32 | DataType::I64 => (value as i64).into(),
            _ => number(value),
        };
    }
    json
}

fn write_node(node: &Node) -> Json {
    let mut record = Record::new(node.op.clone(), node.output);
    let mut json = json!({
        "name": node.name,
        "type": OPERATIONS[usize::from(record.tag()) - 1],
        "compute_data_type": node.compute_type.name(),
    });
    for (section, key, value) in record.fields() {
        let object = if section.is_empty() { &mut json } else { &mut json[section] };
        object[key] = match value {
            Value::OmittedUid(None) | Value::Refused(Unsupported::OmittedUid) => continue,
            Value::Uid(uid) => uid.0.into(),
            Value::OptionalUid(uid) | Value::OmittedUid(uid) => uid.map(|uid| uid.0).into(),
            Value::Size(size) => (*size).into(),
            Value::OptionalSize(size) => (*size).into(),
            Value::Sizes(sizes) => sizes.as_slice().into(),
            Value::OptionalFloat(value) => value.map(|value| number(value.into())).into(),
            Value::Flag(flag) => (*flag).into(),
            Value::Enum(value) => value.name().into(),
            Value::Refused(Unsupported::Flag) => false.into(),
            Value::Refused(_) => Json::Null,
            Value::Hint(_, text) => text.parse().unwrap_or_default(),
        };
    }
    json
}

/// The value at `key`, which is `kind` if `convert` takes it; `None` if it is absent or null.
fn optional<'a, T>(
    object: &'a Json,
    key: &str,
    kind: &str,
    convert: impl FnOnce(&'a Json) -> Option<T>,
) -> Result<Option<T>> {
    match &object[key] {
        Json::Null => Ok(None),
        value => convert(value)
            .map(Some)
            .ok_or_else(|| format!("`{key}` must be {kind}, not {:.80}", value.to_string())),
    }
}

fn required<'a, T>(
    object: &'a Json,
    key: &str,
    kind: &str,
    convert: impl FnOnce(&'a Json) -> Option<T>,
) -> Result<T> {
    optional(object, key, kind, convert)?.ok_or_else(|| format!("`{key}` is missing"))
}

fn integer(object: &Json, key: &str) -> Result<Option<i64>> {
    optional(object, key, "an integer", Json::as_i64)
}

fn real(object: &Json, key: &str) -> Result<Option<f64>> {
    optional(object, key, "a number", |value| match value {
        Json::Bool(truth) => Some((*truth).into()),
        Json::String(text) => text.parse().ok().filter(|value: &f64| !value.is_finite()),
        _ => value.as_f64(),
    })
}

fn flag(object: &Json, key: &str) -> Result<bool> {
    Ok(optional(object, key, "true or false", Json::as_bool)?.unwrap_or_default())
}

fn text(object: &Json, key: &str) -> Result<String> {
    Ok(optional(object, key, "a string", Json::as_str)?.unwrap_or_default().into())
}

fn as_size(value: &Json) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

fn sizes(object: &Json, key: &str) -> Result<Vec<usize>> {
    let convert = |value: &Json| value.as_array()?.iter().map(as_size).collect();
    Ok(optional(object, key, "a list of sizes", convert)?.unwrap_or_default())
}

fn data_type(object: &Json, key: &str) -> Result<Option<DataType>> {
    let mut data_type = DataType::F32;
    match text(object, key)?.as_str() {
        "" | "unset" => Ok(None),
        name if data_type.select(&|_, each| each == name) => Ok(Some(data_type)),
        name => Err(format!("the data type `{name}` is not supported")),
    }
}

fn read_header(root: &Json) -> Result<(Header, DefaultTypes)> {
    if let Some(version) = integer(root, "format_version")?.filter(|&it| it != FORMAT_VERSION) {
        return Err(format!("`format_version` is {version}, but only {FORMAT_VERSION} is known"));
    }
    let header = Header {
        name: text(root, "name")?,
        preferred_engine: integer(root, "preferred_engine_id")?,
        overridable: flag(root, "is_override_shape_enabled")?,
    };
    let either = |key, older| Ok::<_, String>(data_type(root, key)?.or(data_type(root, older)?));
    let types = DefaultTypes {
        compute: either("compute_data_type", "compute_type")?,
        intermediate: either("intermediate_data_type", "intermediate_type")?,
        io: either("io_data_type", "io_type")?,
    };
    Ok((header, types))
}

fn read_tensor(json: &Json, types: &DefaultTypes) -> Result<Tensor> {
    let value = real(json, "value")?;
    if value.is_none() && !matches!(text(json, "value_type")?.as_str(), "" | "NONE") {
        return Err("it has a `value_type` but no `value`".into());
    }
    let record = TensorRecord {
        uid: Uid(required(json, "uid", "an integer", Json::as_i64)?),
        name: text(json, "name")?,
        data_type: data_type(json, "data_type")?,
        dims: sizes(json, "dims")?,
        strides: sizes(json, "strides")?,
        is_virtual: flag(json, "virtual")?,
        value,
        by_value: flag(json, "is_runtime_pass_by_value")?,
        ragged: integer(json, "ragged_offset_tensor_uid")?.is_some(),
        alignment: integer(json, "alignment")?.unwrap_or(GPU_ALIGNMENT as i64),
    };
    record.finish(types)
}

fn read_node(json: &Json, types: &DefaultTypes) -> Result<Node> {
    let kind = required(json, "type", "a string", Json::as_str)?;
    let position = OPERATIONS.iter().position(|&name| name == kind);
    let position = position.ok_or_else(|| format!("the operation `{kind}` is not supported"))?;
    let mut record = Record::blank(position as u8 + 1)?;
    for (section, key, value) in record.fields() {
        let object = if section.is_empty() { json } else { &json[section] };
        let mut supported = true;
        match value {
            Value::Uid(uid) => *uid = Uid(required(object, key, "an integer", Json::as_i64)?),
            Value::OptionalUid(uid) | Value::OmittedUid(uid) => {
                *uid = integer(object, key)?.map(Uid)
            }
            Value::Size(size) => *size = required(object, key, "a size", as_size)?,
            Value::OptionalSize(size) => {
                *size = integer(object, key)?.and_then(|size| size.try_into().ok());
            }
            Value::Sizes(list) => *list = sizes(object, key)?,
            Value::OptionalFloat(value) => *value = real(object, key)?.map(|value| value as f32),
            Value::Flag(value) => *value = flag(object, key)?,
            Value::Enum(value) => match text(object, key)?.as_str() {
                // As on the wire, an absent enumeration has code 0, which most leave unused.
                "" if value.select(&|code, _| code == 0) => {}
                "" => return Err(format!("`{key}` is missing")),
                name => supported = value.select(&|_, each| each.eq_ignore_ascii_case(name)),
            },
            Value::Refused(Unsupported::Flag) => supported = !flag(object, key)?,
            Value::Refused(Unsupported::Float) => {
                supported = real(object, key)?.unwrap_or(0.0) == 0.0
            }
            Value::Refused(_) => supported = object[key].is_null(),
            Value::Hint(..) => {}
        }
        if !supported {
            return Err(format!("`{key}` of {} is not supported", object[key]));
        }
    }
    let (op, output) = record.finish();
    let compute_type =
        data_type(json, "compute_data_type")?.or(types.compute).unwrap_or(DataType::F32);
    Ok(Node { name: text(json, "name")?, compute_type, op, output })
}
