//! Compiles kernels for real, and reads what comes out.

mod cache;
mod code;
mod faults;
mod options;

use simt::pack::Pack;
use simt_build::{Builder, Error, KernelCrate, Program};
use std::path::{Path, PathBuf};

/// The workspace's own cache, which saves compiling `core` again.
fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("simt")
}

fn build(program: &Program, target: &str) -> Result<Pack<'static>, Error> {
    Builder::new(cache())?.build(program, simt_build::select(target)?[0])
}

fn fixture() -> Program {
    Program::new("fixture", &fixture::SOURCES)
}

/// A crate with `items`, and one kernel `probe` that sees `out: Global<u32>`.
fn probe_crate(items: &str, info: &str, body: &str) -> KernelCrate {
    let source = format!(
        "#![no_std] use simt::*; {items} \
         kernels! {{ static K; probe(out: Global<u32>), {info} => {{ {body} }} }}"
    );
    KernelCrate::from(&fixture::SOURCES).file("lib.rs", source)
}

fn probe(items: &str, body: &str) -> Program {
    Program::new("probe", probe_crate(items, "KernelInfo::new(64)", body))
}

fn ptx(pack: &Pack, kernel: &str) -> String {
    String::from_utf8(pack.code(kernel).unwrap()).unwrap()
}
