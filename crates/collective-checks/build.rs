//! Embeds the kernel packs that `IRONSTONE_ARCH` asks for.

use simt_build::{KernelCrate, Program};

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let kernels = KernelCrate::from_directory("collective_checks", ".")?;
    simt_build::embed(&Program::new("collectives", kernels.dependency(&prim_kernels::SOURCES)));
    Ok(())
}
