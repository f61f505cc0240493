//! Compiles a kernel crate into a [pack](simt::pack) for each GPU target, with nothing but the Rust
//! toolchain: rustc makes bitcode, and rustc's own LLVM makes one module of it per kernel.
//!
//! A build script needs one call, [`embed()`]:
//!
//! ```no_run
//! # mod my_kernels { pub static SOURCES: simt::Sources = simt::sources!(); }
//! simt_build::embed(&simt_build::Program::new("mine", &my_kernels::SOURCES));
//! ```
//!
//! A kernel crate's own build script calls [`embed_crate`] instead.
//!
//! What this reference does not show serves Ironstone's own tools, and may change in any release.

mod builder;
mod cache;
mod confine;
mod detect;
mod embed;
mod error;
mod link;
mod llvm;
mod parallel;
mod prelude;
mod program;
mod rustc;
mod toolchain;
mod usage;

#[doc(hidden)]
pub use builder::Builder;
#[doc(hidden)]
pub use detect::local_targets;
#[doc(hidden)]
pub use embed::Embedder;
pub use embed::{embed, embed_crate};
#[doc(hidden)]
pub use error::{Error, KernelFault};
#[doc(hidden)]
pub use llvm::Instruction;
#[doc(hidden)]
pub use manifests::gpu::{Target, Vendor, select};
pub use program::{KernelCrate, Program};
#[doc(hidden)]
pub use rustc::{environment, triple};
#[doc(hidden)]
pub use toolchain::RUST_VERSION;
