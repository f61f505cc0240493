//! `cargo xtask simulate`: `prim check` on a simulator, with the tile shapes of a GPU.

use anyhow::Result;
use simt_build::Target;
use xshell::{Shell, cmd};

/// Run `prim check` on a simulator that has each target's wave width and configs
#[derive(clap::Parser)]
pub(crate) struct Simulate {
    /// Targets and families, separated by commas
    #[arg(long, value_name = "LIST")]
    arch: String,
    /// Arguments for `prim check`
    #[arg(last = true)]
    check: Vec<String>,
}

impl Simulate {
    pub(crate) fn run(self) -> Result<()> {
        let sh = Shell::new()?;
        sh.change_dir(crate::workspace_root());
        simt_build::select(&self.arch)?.into_iter().try_for_each(|target| self.check(&sh, target))
    }

    fn check(&self, sh: &Shell, target: &Target) -> Result<()> {
        // Configs are constants, so the kernels are compiled again. Another profile for simt keeps
        // these builds apart from the usual ones, while all share their other dependencies.
        let apart = "--config=profile.dev.package.ironstone-simt.codegen-units=16";
        // Optimising them takes longer than a check does.
        let soon = "--config=profile.dev.package.ironstone-prim-kernels.opt-level=0";
        let (device, check) = (format!("sim{}", target.wave), &self.check);
        Ok(cmd!(sh, "cargo run --locked {apart} {soon} --package ironstone-prim-cli --bin prim -- check --device {device} {check...}")
            .envs(simt_build::environment(target))
            .env("IRONSTONE_ARCH", "none")
            .run()?)
    }
}
