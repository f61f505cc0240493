//! hipDNN's two formats: FlatBuffers across the plugin ABI, and JSON in files.

mod json;
mod knobs;
mod schema;
mod table;
mod wire;

pub use table::WireError;
