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
//! A kernel crate's own build script calls [`embed_crate`] instead. Tools use a [`Builder`].

mod builder;
mod cache;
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

pub use builder::Builder;
pub use detect::local_targets;
pub use embed::{embed, embed_crate};
pub use error::{Error, KernelFault};
pub use manifests::gpu::{Target, Vendor, select};
pub use program::{KernelCrate, Program};
pub use rustc::triple;
pub use toolchain::RUST_VERSION;
