//! Graphs as hipDNN's JSON.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::field::{Value, read_real, write_real};
use super::object::{DistinctKeys, Object, Result};
use super::tensor::{Constant, DefaultTypes, Number, Record};
use crate::abi::{GPU_ALIGNMENT, Version};
use crate::graph::Header;
use crate::schema::{self, Attributes};
use crate::{DataType, Graph, GraphError, Node, PointwiseMode, Storage, Tensor, Uid};

/// Our one addition to hipDNN's keys. A file without it has this version.
const FORMAT_VERSION: i64 = 1;

const API_KEY: &str = "min_required_engine_api_version";

/// What the top level of a file says about its nodes and tensors.
struct Context {
    types: DefaultTypes,
    /// Whether it has our `format_version`.
    is_ours: bool,
}

impl Graph {
    /// The graph as hipDNN writes it. JSON has no infinity, so such a value becomes a string.
    pub fn to_json(&self) -> String {
        let [compute, intermediate, io] = DefaultTypes::describing(self).map(|each| each.to_json());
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
        if let Some(Version(major, minor, patch)) = self.header.least_api {
            root[API_KEY] = json!({ "major": major, "minor": minor, "patch": patch });
        }
        if let Some(id) = self.header.id {
            let hex = format!("{:032x}", u128::from_be_bytes(id));
            let groups = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]];
            root["id"] = groups.join("-").into();
        }
        format!("{root:#}\n")
    }

    /// Reads and validates a graph. Strides, and the dims of results, may be left to inference. A
    /// key that is unknown, misplaced or repeated is refused.
    pub fn from_json(text: &str) -> std::result::Result<Self, GraphError> {
        let text = text.trim_start_matches('\u{feff}');
        let root: Json =
            serde_json::from_str(text).map_err(|error| GraphError::Json(error.to_string()))?;
        let at_root = |cause| GraphError::at("the graph", cause);
        serde_json::from_str::<DistinctKeys>(text).map_err(|error| at_root(error.to_string()))?;

        let root = Object::new(&root, "it").map_err(at_root)?;
        let (header, context) = read_header(&root).map_err(at_root)?;
        let lists = ["nodes", "tensors"].map(|key| match root.raw(key) {
            Json::Array(list) => Ok(list),
            Json::Null => Err(at_root(format!("`{key}` is missing"))),
            other => Err(at_root(format!("`{key}` must be a list, not {:.80}", other.to_string()))),
        });
        root.finish().map_err(at_root)?;
        let [node_list, tensor_list] = lists;
        let place = |kind, position, json: &Json| match json["name"].as_str() {
            None | Some("") => format!("{kind} at position {position}"),
            Some(name) => format!("{kind} `{name}`"),
        };
        let (mut tensors, mut nodes) = (Vec::new(), Vec::new());
        for json in node_list? {
            let at_node = |cause| GraphError::at(place("node", nodes.len(), json), cause);
            nodes.push(read_node(json, &context).map_err(at_node)?);
        }
        for json in tensor_list? {
            let at_tensor = |cause| GraphError::at(place("tensor", tensors.len(), json), cause);
            tensors.push(read_tensor(json, &context.types).map_err(at_tensor)?);
        }
        Self::new(header, tensors, nodes)
    }
}

fn write_tensor(tensor: &Tensor) -> Json {
    let mut json = json!({
        "uid": tensor.uid.0,
        "name": tensor.name,
        "data_type": tensor.data_type.to_string(),
        "dims": tensor.dims,
        "strides": tensor.strides,
        "virtual": tensor.storage == Storage::Virtual,
        "is_runtime_pass_by_value": tensor.storage == Storage::Scalar,
    });
    if let Some((kind, number)) = Constant::of(tensor) {
        json["value_type"] = kind.name.into();
        json["value"] = match number {
            Number::Byte(byte) if kind.held == DataType::Bool => (byte != 0).into(),
            Number::Byte(byte) => byte.into(),
            Number::Integer(value) => value.into(),
            Number::Real(value) => write_real(value),
        };
    }
    if tensor.alignment != GPU_ALIGNMENT {
        json["alignment"] = tensor.alignment.into();
    }
    if let Some(ragged) = tensor.ragged {
        json["ragged_offset_tensor_uid"] = ragged.offsets.0.into();
        json["ragged_offset_multiplier"] = ragged.multiplier.into();
    }
    json
}

fn write_node(node: &Node) -> Json {
    let mut attributes = node.attributes().clone();
    let mut json = json!({
        "name": node.name,
        "type": attributes.kind().json,
        "compute_data_type": node.compute_type.to_string(),
    });
    for field in attributes.fields().into_iter().filter(|it| !(it.is_omitted && it.is_default)) {
        let object = if field.section.is_empty() { &mut json } else { &mut json[field.section] };
        let code = field.value.code().filter(|_| field.is_numeric);
        object[field.key] = code.map_or_else(|| field.value.to_json(), Json::from);
    }
    json
}

fn read_header(root: &Object) -> Result<(Header, Context)> {
    let version: Option<i64> = root.get("format_version")?;
    if let Some(version) = version.filter(|&version| version != FORMAT_VERSION) {
        return Err(format!("`format_version` is {version}, but only {FORMAT_VERSION} is known"));
    }
    let id = Some(root.get::<String>("id")?).filter(|id| !id.is_empty()).map(|id| {
        let bits = u128::from_str_radix(&id.replace('-', ""), 16);
        bits.map(u128::to_be_bytes).map_err(|_| format!("`id` must be a UUID, not {id:.80?}"))
    });
    let header = Header {
        name: root.get("name")?,
        preferred_engine: root.get("preferred_engine_id")?,
        overridable: root.get("is_override_shape_enabled")?,
        least_api: read_version(root.raw(API_KEY)).map_err(|why| format!("`{API_KEY}`: {why}"))?,
        id: id.transpose()?,
    };
    let either = |key, older| match (root.get::<Option<DataType>>(key)?, root.get(older)?) {
        (Some(new), Some(old)) if new != old => Err(format!("`{key}` and `{older}` differ")),
        (new, old) => Ok(new.or(old)),
    };
    let types = DefaultTypes {
        compute: either("compute_data_type", "compute_type")?,
        intermediate: either("intermediate_data_type", "intermediate_type")?,
        io: either("io_data_type", "io_type")?,
    };
    Ok((header, Context { types, is_ours: version.is_some() }))
}

fn read_version(json: &Json) -> Result<Option<Version>> {
    let object = Object::new(json, "it")?;
    let part = |key| u32::try_from(object.get::<usize>(key)?).map_err(|error| error.to_string());
    let version = Version(part("major")?, part("minor")?, part("patch")?);
    object.finish().map(|()| (!json.is_null()).then_some(version))
}

fn read_constant(tensor: &Object) -> Result<Option<Number>> {
    let (name, value) = (tensor.get::<String>("value_type")?, tensor.raw("value"));
    let kind = Constant::find(|kind| kind.name == name);
    if kind.is_none() && !matches!(name.as_str(), "" | "NONE") {
        return Err(format!("the `value_type` {name:.80?} is not known"));
    }
    let held = kind.map(|kind| kind.held);
    let number = match (held, value.as_i64()) {
        (None, _) if value.is_null() => return Ok(None),
        _ if value.is_null() => return Err("it has a `value_type` but no `value`".into()),
        (Some(DataType::U8), Some(byte @ 0..=255)) => Some(Number::Byte(byte as u8)),
        (_, Some(integer)) => Some(Number::Integer(integer)),
        _ => read_real(value).map(Number::Real),
    };
    number
        .map(Some)
        .ok_or_else(|| format!("`value` must be a number, not {:.80}", value.to_string()))
}

fn read_tensor(json: &Json, types: &DefaultTypes) -> Result<Tensor> {
    let object = Object::new(json, "it")?;
    let uid: Option<Uid> = object.get("uid")?;
    let record = Record {
        uid: uid.unwrap_or_default(),
        name: object.get("name")?,
        data_type: object.get("data_type")?,
        dims: object.get("dims")?,
        strides: object.get("strides")?,
        is_virtual: object.get("virtual")?,
        value: read_constant(&object)?,
        is_scalar: object.get("is_runtime_pass_by_value")?,
        alignment: object.get("alignment")?,
        ragged_offsets: object.get("ragged_offset_tensor_uid")?,
        ragged_multiplier: object.get("ragged_offset_multiplier")?,
    };
    object.finish()?;
    uid.ok_or("`uid` is missing")?;
    record.finish(types)
}

fn read_node(json: &Json, context: &Context) -> Result<Node> {
    let kind = Object::new(json, "it")?.get::<String>("type")?;
    let mut attributes = match Attributes::KINDS.iter().find(|each| each.json == kind) {
        Some(kind) => (kind.blank)(),
        None if kind.is_empty() => return Err("`type` is missing".into()),
        None => return Err(format!("the operation `{kind:.80}` is not known")),
    };
    let json = lift(json.clone(), &mut attributes)?;
    let node = Object::new(&json, "it")?;
    let (name, _) = (node.get("name")?, node.raw("type"));
    let compute_type = node.get::<Option<DataType>>("compute_data_type")?.or(context.types.compute);

    let (mut sections, mut missing) = (BTreeMap::new(), None);
    for field in attributes.fields() {
        if !field.section.is_empty() && !sections.contains_key(field.section) {
            let what = format!("`{}`", field.section);
            sections.insert(field.section, Object::new(node.raw(field.section), &what)?);
        }
        let is_given = sections.get(field.section).unwrap_or(&node).read(field.key, field.value)?;
        if !is_given && !field.has_default && field.value.is_required() {
            missing.get_or_insert(format!("`{}` is missing {}", field.key, place(field.section)));
        }
    }
    for (section, object) in sections.iter().map(|(name, each)| (*name, each)).chain([("", &node)])
    {
        if let Some(key) = object.stray() {
            return Err(misplaced(key, section, object, &mut attributes));
        }
    }
    missing.map_or(Ok(()), Err)?;

    if !context.is_ours {
        // hipDNN always writes this key, and takes a null for no scaling. A file that leaves the key
        // out was not written by it, and gets our default.
        let has_scale_key = sections.values().any(|section| section.has("attn_scale_value"));
        match &mut attributes {
            Attributes::Pointwise(pointwise) => check_coefficients(pointwise)?,
            attention if has_scale_key => attention.imply_scale(1.0),
            _ => {}
        }
    }
    Node::new(name, compute_type.unwrap_or(DataType::F32), attributes)
}

/// Some of hipDNN's files put a key of the node itself in one of the usual sections, or in both
/// places. This moves it to the node.
fn lift(mut node: Json, attributes: &mut Attributes) -> Result<Json> {
    let fields = attributes.fields();
    for section in ["inputs", "outputs", "attributes"] {
        for key in fields.iter().filter(|field| field.section.is_empty()).map(|field| field.key) {
            let object = node.get_mut(section).and_then(Json::as_object_mut);
            let Some(value) = object.and_then(|object| object.remove(key)) else { continue };
            if !node[key].is_null() && node[key] != value {
                return Err(format!(
                    "`{key}` has one value {} and another {}",
                    place(""),
                    place(section)
                ));
            }
            node[key] = value;
        }
        if node[section].is_object() && Object::new(&node[section], section)?.stray().is_none() {
            node.as_object_mut().and_then(|node| node.remove(section));
        }
    }
    Ok(node)
}

fn place(section: &str) -> String {
    if section.is_empty() { "on the node itself".into() } else { format!("in `{section}`") }
}

/// Says where a stray key belongs: elsewhere in this node, in another operation, or nowhere.
fn misplaced(key: &str, section: &str, object: &Object, attributes: &mut Attributes) -> String {
    let home = |attributes: &mut Attributes| {
        attributes.fields().iter().find(|field| field.key == key).map(|field| field.section)
    };
    if let Some(home) = home(attributes) {
        return format!("`{key}` belongs {}, not {}", place(home), place(section));
    }
    let own = attributes.kind().json;
    let refusal = format!("{own} has no key `{key:.80}` {}", place(section));
    match Attributes::KINDS.iter().find_map(|kind| Some((kind, home(&mut (kind.blank)())?))) {
        Some((kind, home)) => format!("{refusal}; it belongs to {}, {}", kind.json, place(home)),
        None => format!("{refusal}; the keys there are {}", object.known()),
    }
}

/// Refuses a coefficient that the mode would ignore.
fn check_coefficients(pointwise: &schema::Pointwise) -> Result<()> {
    use PointwiseMode::*;
    let relu = [Relu, ReluBackward];
    for (key, is_set, modes) in [
        ("relu_lower_clip", pointwise.relu_lower_clip.is_some(), relu),
        ("relu_upper_clip", pointwise.relu_upper_clip.is_some(), relu),
        ("relu_lower_clip_slope", pointwise.relu_lower_clip_slope.is_some(), relu),
        ("swish_beta", pointwise.swish_beta.is_some(), [Swish, SwishBackward]),
        ("elu_alpha", pointwise.elu_alpha.is_some(), [Elu, EluBackward]),
        ("softplus_beta", pointwise.softplus_beta.is_some(), [Softplus, SoftplusBackward]),
        ("axis_tensor_uid", pointwise.axis.is_some_and(|axis| axis >= 0), [Index; 2]),
    ] {
        if is_set && !modes.contains(&pointwise.mode) {
            return Err(format!("`{key}` belongs to {}, not {}", modes[0], pointwise.mode));
        }
    }
    Ok(())
}
