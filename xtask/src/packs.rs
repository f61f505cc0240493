//! `cargo xtask check-packs`: every target has every kernel.

use crate::files;
use crate::kernels::target_folder;
use anyhow::{Result, ensure};
use std::path::PathBuf;

/// Check that each target has an undamaged pack, with every kernel that any other has
#[derive(clap::Args)]
pub(crate) struct Command {
    /// Targets and families, separated by commas
    #[arg(long, value_name = "LIST", default_value = "all")]
    arch: String,
    /// The folder of packs [default: target/kernels]
    #[arg(long, value_name = "DIR")]
    kernels: Option<PathBuf>,
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        let targets = simt_build::select(&self.arch)?;
        ensure!(!targets.is_empty(), "--arch `{}` names no target", self.arch);
        let folder = self.kernels.unwrap_or(target_folder()?.join("kernels"));
        let kernels = release::packs::check(&folder, &targets)?.kernels;
        files::print(&format!("{} targets hold {kernels} kernels each\n", targets.len()))
    }
}
