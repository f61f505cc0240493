//! Compiles prim's kernels with tables that hold candidates, exactly as winners will be compiled.

use crate::class::Class;
use crate::config::{Config, Name};
use crate::place;
use crate::tables::{self, Entry};
use crate::template::Templates;
use anyhow::{Context, Result};
use simt::pack::Pack;
use simt_build::{Builder, KernelCrate, Program, Target, Vendor};
use std::path::{Path, PathBuf};

#[derive(Clone, clap::Args)]
pub(super) struct Folders {
    /// The search spaces
    #[arg(long, value_name = "DIR", default_value = place::SPACES)]
    pub(super) spaces: PathBuf,
    /// The winners so far
    #[arg(long, value_name = "DIR", default_value = place::WINNERS)]
    pub(super) winners: PathBuf,
    /// The kernel crate
    #[arg(long, value_name = "DIR", default_value = place::KERNELS)]
    source: PathBuf,
    /// Where finished compilations are kept
    #[arg(long, value_name = "DIR", default_value = "target/simt")]
    cache: PathBuf,
}

/// A config for a class, and the kernels to compile with it.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub(super) algorithm: &'a Name,
    pub(super) class: &'a Class,
    pub(super) config: &'a Config,
    pub(super) kernels: &'a [Name],
}

pub(super) struct Compiler {
    pub(super) templates: Templates,
    builder: Builder,
    source: KernelCrate,
    target: &'static Target,
    ptxas: Option<PathBuf>,
    keeps_ptx: bool,
}

impl Compiler {
    pub(super) fn new(folders: &Folders, target: &'static Target, keeps_ptx: bool) -> Result<Self> {
        let source = KernelCrate::from_directory("prim_kernels", &folders.source)?;
        let ptxas = which::which("ptxas").ok().filter(|_| target.vendor == Vendor::Nvidia);
        if target.vendor == Vendor::Nvidia && ptxas.is_none() {
            eprintln!(
                "warning: ptxas is not on the PATH, so spills go unseen and candidates load slowly"
            );
        }
        let (templates, builder) = (tables::templates(None)?, Builder::new(&folders.cache)?);
        Ok(Self { templates, builder, source, target, ptxas, keeps_ptx })
    }

    /// One pack for all `orders`, no two of which may share a class.
    pub(super) fn compile(&self, orders: &[Order<'_>]) -> Result<Pack<'static>> {
        let entries = orders
            .iter()
            .map(|order| Entry::trial(self.target, order.algorithm, order.class, order.config));
        let mut source = self.source.clone();
        for (name, text) in tables::render(&self.templates, entries.collect())? {
            source = source.file(Path::new("config/tables").join(name), text);
        }
        let kernels = orders.iter().flat_map(|order| order.kernels);
        let program =
            Program::new("prim", source).feature("builtin").only(kernels.map(|name| &**name));
        let pack = self.builder.build(&program.allow_oversize(), self.target)?;
        Ok(match &self.ptxas {
            Some(ptxas) if self.keeps_ptx => self.builder.measure(&pack, ptxas)?,
            Some(ptxas) => self.builder.assemble(&pack, ptxas)?,
            None => pack,
        })
    }

    /// A pack for each order, or why it does not compile. They share one unless that fails.
    pub(super) fn compile_each(&self, orders: &[Order<'_>]) -> Vec<Result<Pack<'static>, String>> {
        if orders.is_empty() {
            return Vec::new();
        }
        match self.compile(orders) {
            Ok(pack) => vec![Ok(pack); orders.len()],
            Err(error) if orders.len() == 1 => vec![Err(format!("{error:#}"))],
            Err(_) => {
                let halves = orders.chunks(orders.len().div_ceil(2));
                halves.flat_map(|half| self.compile_each(half)).collect()
            }
        }
    }

    /// Why these kernels of `pack` should not be used, if there is a reason.
    pub(super) fn objection(&self, pack: &Pack<'_>, kernels: &[Name]) -> Result<Option<String>> {
        for name in kernels {
            let kernel =
                pack.kernel(name).with_context(|| format!("prim has no kernel `{name}`"))?;
            let (bytes, limit) = (kernel.info.shared_bytes, self.target.shared_bytes);
            if bytes > limit {
                return Ok(Some(format!(
                    "{name} needs {bytes} bytes of workgroup memory, of {limit}"
                )));
            }
            if let Some(bytes @ 1..) = kernel.usage.stack_bytes {
                return Ok(Some(format!("{name} spills {bytes} bytes")));
            }
        }
        Ok(None)
    }
}
