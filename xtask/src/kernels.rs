//! `cargo xtask kernels`: builds packs, and shows what each kernel uses.

use anyhow::{Context, Result, ensure};
use comfy_table::{CellAlignment, Table, presets};
use simt::pack::{self, Pack};
use simt_build::{Builder, KernelCrate, Program, Target, Vendor};
use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Build kernel packs, and show each kernel's registers, workgroup memory and stack
#[derive(clap::Parser)]
pub(crate) struct Kernels {
    /// Targets and families, separated by commas
    #[arg(long, value_name = "LIST")]
    arch: String,
    /// Where the packs go [default: target/kernels]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also write each kernel as a .ptx or .hsaco file, in a folder per target
    #[arg(long)]
    unpacked: bool,
    /// Build only kernels whose names contain one of these comma-separated parts
    #[arg(long, value_name = "PARTS")]
    filter: Option<String>,
    /// Set a variable that kernels read with `option_env!`
    #[arg(long, value_name = "NAME=VALUE", value_parser = crate::parse_pair)]
    define: Vec<(String, String)>,
    /// Fail if a kernel uses stack
    #[arg(long)]
    deny_stack: bool,
    /// Do not ask ptxas for NVIDIA's figures, even if it is on the PATH
    #[arg(long)]
    no_ptxas: bool,
    /// Build this kernel crate, which uses simt and prim-kernels, in place of the built-in kernels
    #[arg(long = "crate", value_name = "DIR")]
    other_crate: Option<PathBuf>,
    /// Build the kernels of dnn-host's engine in place of prim's
    #[arg(long, conflicts_with = "other_crate")]
    dnn: bool,
}

/// Cargo's target folder, which holds this program in the folder of its profile.
pub(crate) fn target_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).context("xtask is not in a target folder")?.into())
}

/// A builder that shares its cache with the workspace's build scripts.
pub(crate) fn builder() -> Result<Builder> {
    Ok(Builder::new(target_folder()?.join("simt"))?)
}

/// As it is in the checkout, which xtask itself is built without.
fn prim_kernels() -> Result<KernelCrate> {
    let folder = crate::workspace_root().join("crates/prim-kernels");
    Ok(KernelCrate::from_directory("prim_kernels", folder)?)
}

pub(crate) fn built_in() -> Result<Program> {
    Ok(Program::new("prim", prim_kernels()?).feature("builtin"))
}

impl Kernels {
    pub(crate) fn run(self) -> Result<()> {
        let targets = simt_build::select(&self.arch)?;
        let (program, builder) = (self.program()?, builder()?);
        let out =
            self.out.clone().map_or_else(|| target_folder().map(|t| t.join("kernels")), Ok)?;
        let ptxas = which::which("ptxas").ok().filter(|_| !self.no_ptxas);

        let mut with_stack = Vec::new();
        for target in targets {
            let start = Instant::now();
            let mut pack = builder.build(&program, target)?;
            if let (Vendor::Nvidia, Some(ptxas)) = (target.vendor, &ptxas) {
                pack = builder.measure(&pack, ptxas)?;
            }
            let path = out.join(pack::file_name(pack.program(), pack.target()));
            output_file::write(&path, pack.as_bytes())?;
            if self.unpacked {
                unpack(&pack, target, &path.with_extension(""))?;
            }
            writeln!(std::io::stdout(), "{}\n", table(&pack))?;
            let (count, seconds) = (pack.kernels().len(), start.elapsed().as_secs_f32());
            eprintln!("{}: {count} kernels in {seconds:.1} s", path.display());

            let offenders = pack.kernels().iter().filter(|k| k.usage.stack_bytes > Some(0));
            with_stack.extend(offenders.map(|kernel| format!("{} ({})", kernel.name, target.name)));
        }
        ensure!(
            !self.deny_stack || with_stack.is_empty(),
            "these kernels use stack: {}",
            with_stack.join(", ")
        );
        Ok(())
    }

    fn program(&self) -> Result<Program> {
        let mut program = match &self.other_crate {
            Some(folder) => Program::new(
                "custom",
                KernelCrate::from_directory("custom", folder)?.dependency(prim_kernels()?),
            ),
            None if self.dnn => {
                let folder = crate::workspace_root().join("crates/dnn-kernels");
                let kernels = KernelCrate::from_directory("dnn_kernels", folder)?;
                Program::new("dnn", kernels.dependency(prim_kernels()?))
            }
            None => built_in()?,
        };
        if let Some(parts) = &self.filter {
            program = program.filter(parts);
        }
        Ok(self.define.iter().fold(program, |program, (name, value)| program.define(name, value)))
    }
}

fn unpack(pack: &Pack, target: &Target, folder: &Path) -> Result<()> {
    let extension = match target.vendor {
        Vendor::Amd => "hsaco",
        Vendor::Nvidia => "ptx",
    };
    let files = pack.kernels().iter().map(|kernel| {
        Ok((folder.join(&kernel.name).with_extension(extension), pack.code(&kernel.name)?))
    });
    Ok(output_file::write_all(&files.collect::<Result<Vec<_>>>()?)?)
}

fn table(pack: &Pack) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header([
        pack.target(),
        "threads",
        "registers",
        "workgroup bytes",
        "stack bytes",
        "code bytes",
    ]);
    for pack::Kernel { name, info, usage, code_bytes, .. } in pack.kernels() {
        let figures =
            [Some(info.threads), usage.registers, Some(info.shared_bytes), usage.stack_bytes]
                .map(|figure| figure.map_or("unknown".into(), |figure| figure.to_string()));
        table.add_row([name.clone()].into_iter().chain(figures).chain([code_bytes.to_string()]));
    }
    table
        .column_iter_mut()
        .skip(1)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table
}
