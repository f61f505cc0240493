//! Operators that misbehave, in safe code.

#![forbid(unsafe_code)]

mod erratic;
mod escaping;
mod layouts;

use simt::pack::Pack;
use simt_build::{Builder, KernelCrate, Program};
use std::path::Path;

/// The `sm_90` pack of a kernel crate with this source.
fn build(source: &str) -> Result<Pack<'static>, simt_build::Error> {
    let root = KernelCrate::empty("soundness").file("lib.rs", format!("#![no_std] {source}"));
    let program = Program::new("soundness", root.dependency(&prim_kernels::SOURCES));
    // The workspace's own cache, which saves compiling `core` again.
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("simt");
    Builder::new(cache)?.build(&program, simt_build::select("sm_90")?[0])
}

/// A module of these items, and their text as its `SOURCE`.
macro_rules! kernel_crate {
    ($module:ident { $($item:item)* }) => {
        mod $module {
            $($item)*
            pub(super) const SOURCE: &str = stringify!($($item)*);
        }
    };
}
use kernel_crate;
