//! hipDNN's two formats: FlatBuffers across the plugin ABI, and JSON in files.

mod field;
mod json;
mod knobs;
mod object;
mod table;
mod tensor;
mod wire;

pub(crate) use field::{Field, Role};
pub use table::WireError;

/// The slots of the schema's tables, and the tags of its unions.
#[allow(dead_code, reason = "every slot and tag is generated")]
mod slots {
    include!(concat!(env!("OUT_DIR"), "/slots.rs"));
}
