//! Turns schema/ into Rust: slot numbers and union tags, and a struct for each operation with the
//! list of fields through which both formats read and write it.
//!
//! flatc's Rust back end refuses a union of structs, which is how hipDNN holds constants.

mod parse;

use std::fmt::{Result, Write};
use std::path::PathBuf;

use parse::{Declaration, Item};

const FILES: [&str; 6] = ["enums", "operations", "training", "attention", "graph", "engine"];

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=schema");
    let mut schema = Vec::new();
    for file in FILES {
        schema.extend(parse::declarations(&std::fs::read_to_string(format!("schema/{file}.fbs"))?));
    }
    let (mut slots, mut operations) = (String::new(), String::new());
    for declaration in &schema {
        match (declaration.keyword.as_str(), declaration.head.name.as_str()) {
            ("enum", _) => check_codes(&mut slots, declaration)?,
            ("union", "Attributes") => attributes(&mut operations, declaration, &schema)?,
            ("union", _) => constants(&mut slots, declaration, "u8", tags(declaration))?,
            _ if declaration.head.has("json") => operation(&mut operations, declaration, &schema)?,
            _ => constants(&mut slots, declaration, "u16", slot_numbers(declaration, &schema))?,
        }
    }
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(folder.join("slots.rs"), slots)?;
    Ok(std::fs::write(folder.join("operations.rs"), operations)?)
}

fn find<'a>(schema: &'a [Declaration], name: &str) -> Option<&'a Declaration> {
    schema.iter().find(|each| each.head.name == name)
}

fn snake_case(name: &str) -> String {
    let spaced = name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
    String::from_iter(spaced).trim_start_matches('_').to_lowercase()
}

/// Makes the compiler compare an enumeration's codes with those of the Rust type.
fn check_codes(out: &mut String, enumeration: &Declaration) -> Result {
    let name = &enumeration.head.name;
    enumeration.codes().filter(|&(member, _)| member != "Unset").try_for_each(|(member, code)| {
        writeln!(out, "const _: () = assert!(crate::{name}::{member} as u8 == {code});")
    })
}

fn tags(union: &Declaration) -> Vec<String> {
    let members = union.members.iter().map(|member| snake_case(&member.name));
    ["none".into()].into_iter().chain(members).collect()
}

/// A table's slots in order. A union takes two: its tag, and then its member.
fn slot_numbers(table: &Declaration, schema: &[Declaration]) -> Vec<String> {
    let slots = table.members.iter().flat_map(|field| {
        let is_union = find(schema, &field.kind).is_some_and(|kind| kind.keyword == "union");
        is_union.then(|| format!("{}_tag", field.name)).into_iter().chain([field.name.clone()])
    });
    slots.collect()
}

/// A module that numbers `names` from 0.
fn constants(out: &mut String, owner: &Declaration, kind: &str, names: Vec<String>) -> Result {
    writeln!(out, "pub(crate) mod {} {{", snake_case(&owner.head.name))?;
    for (number, name) in names.iter().enumerate() {
        writeln!(out, "    pub(crate) const {}: {kind} = {number};", name.to_uppercase())?;
    }
    writeln!(out, "}}")
}

/// A field's type in Rust, and its value when it is not given.
fn rust_type(field: &Item, schema: &[Declaration]) -> (String, String) {
    let element = field.kind.trim_matches(['[', ']']);
    let enumeration = find(schema, element);
    let scalar = match element {
        _ if field.has("input") || field.has("output") => "Uid",
        _ if field.has("size") => "usize",
        "long" => "i64",
        "int" => "i32",
        "ubyte" => "u8",
        "float" => "f32",
        "string" => "String",
        other => other,
    };
    match (field.default.as_deref(), enumeration) {
        _ if element != field.kind => (format!("Vec<{scalar}>"), "Vec::new()".into()),
        (Some("null" | "Unset"), _) => (format!("Option<{scalar}>"), "None".into()),
        (Some(member), Some(_)) => (scalar.into(), format!("{scalar}::{member}")),
        (Some(value), None) => (scalar.into(), value.into()),
        (None, Some(_)) if scalar == "ConvolutionMode" => {
            (scalar.into(), format!("{scalar}::CrossCorrelation"))
        }
        (None, Some(_)) => (scalar.into(), format!("{scalar}::ALL[0]")),
        (None, None) => (scalar.into(), format!("{scalar}::default()")),
    }
}

fn operation(out: &mut String, table: &Declaration, schema: &[Declaration]) -> Result {
    let Item { docs, name, .. } = &table.head;
    let (mut declared, mut defaults, mut listed) = (String::new(), String::new(), String::new());
    for (slot, field) in table.members.iter().enumerate() {
        let (Item { docs, name, .. }, (kind, default)) = (field, rust_type(field, schema));
        writeln!(declared, "{docs}    pub {name}: {kind},")?;
        writeln!(defaults, "            {name}: {default},")?;

        let (role, section, key) = match ["input", "output"].into_iter().find(|r| field.has(r)) {
            Some(role) => {
                let section =
                    if table.head.has("flat") { String::new() } else { format!("{role}s") };
                (
                    if role == "input" { "Input" } else { "Output" },
                    section,
                    format!("{name}_tensor_uid"),
                )
            }
            None => ("Option", table.head.get("options").unwrap_or("").into(), name.clone()),
        };
        let key = field.get("spelt").unwrap_or(&key);
        let is_default = match field.default {
            Some(_) => format!("self.{name} == blank.{name}"),
            None => "false".into(),
        };
        let (has_default, is_omitted, is_numeric) =
            (field.default.is_some(), field.has("omitted"), field.has("numeric"));
        writeln!(
            listed,
            "            Field {{ slot: {slot}, section: {section:?}, key: {key:?}, \
             role: Role::{role}, has_default: {has_default}, is_default: {is_default}, \
             is_omitted: {is_omitted}, is_numeric: {is_numeric}, value: &mut self.{name} }},"
        )?;
    }
    let blank = if listed.contains("blank.") { "let blank = Self::default();" } else { "" };
    writeln!(
        out,
        "{docs}#[derive(Clone, Debug, PartialEq)]
pub struct {name} {{\n{declared}}}

impl Default for {name} {{
    fn default() -> Self {{
        Self {{\n{defaults}        }}
    }}
}}

impl {name} {{
    fn fields(&mut self) -> Vec<Field<'_>> {{
        {blank}
        vec![\n{listed}        ]
    }}
}}

impl From<{name}> for Attributes {{
    fn from(operation: {name}) -> Self {{
        Self::{name}(operation)
    }}
}}\n"
    )
}

fn attributes(out: &mut String, union: &Declaration, schema: &[Declaration]) -> Result {
    let each = |line: &dyn Fn(&str, usize, u8, &Item) -> String| {
        let lines = union.codes().enumerate().map(|(position, (name, tag))| {
            line(name, position, tag, &find(schema, name).expect("a member is a table").head)
        });
        Vec::from_iter(lines).join("\n")
    };
    let variants = each(&|name, _, _, head| format!("{}    {name}({name}),", head.docs));
    let kinds = each(&|name, _, tag, head| {
        let [short, json] = ["name", "json"].map(|key| head.get(key).expect("it is annotated"));
        format!(
            "Kind {{ tag: {tag}, name: {short:?}, json: {json:?}, blank: || {name}::default().into() }},"
        )
    });
    let positions = each(&|name, position, _, _| format!("Self::{name}(_) => {position},"));
    let fields = each(&|name, _, _, _| format!("Self::{name}(operation) => operation.fields(),"));
    writeln!(
        out,
        "/// An operation, with every tensor and option that the formats hold for it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Attributes {{\n{variants}\n}}

impl Attributes {{
    pub(crate) const KINDS: &[Kind] = &[\n{kinds}\n];

    pub(crate) fn kind(&self) -> &'static Kind {{
        &Self::KINDS[match self {{\n{positions}\n}}]
    }}

    pub(crate) fn fields(&mut self) -> Vec<Field<'_>> {{
        match self {{\n{fields}\n}}
    }}
}}"
    )
}
