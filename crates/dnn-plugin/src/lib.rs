//! What a DNN host and its engines share: hipDNN's engine plugin ABI, the operation graph with
//! its FlatBuffers and JSON forms, and a safe [`Engine`] trait for writing engines in Rust.
//!
//! ```
//! use dnn_plugin::{DataType, Graph, GraphBuilder, PointwiseMode};
//!
//! let mut builder = GraphBuilder::new("dense layer", DataType::F32);
//! let x = builder.input("x", &[8, 64]);
//! let weight = builder.input("weight", &[64, 10]);
//! let product = builder.matmul(x, weight)?;
//! let y = builder.pointwise(PointwiseMode::Relu, &[product])?;
//! builder.output("y", y);
//! let graph = builder.build()?;
//!
//! assert_eq!(graph[y].dims, [8, 10]);
//! assert_eq!(Graph::from_json(&graph.to_json())?, graph);
//! # Ok::<(), dnn_plugin::GraphError>(())
//! ```

pub mod abi;
mod arena;
#[doc(hidden)]
pub mod builtin;
mod format;
mod graph;
mod knob;
pub mod schema;
mod sdk;

#[doc(hidden)]
pub use arena::Arena;
pub use format::WireError;
pub use graph::*;
pub use knob::{Constraint, EngineConfig, EngineDetails, Knob, KnobValue, Settings};
pub use sdk::{Engine, EngineError, Execution};
