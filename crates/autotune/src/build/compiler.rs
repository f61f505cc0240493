//! Compiles kernels with tables that hold candidates, exactly as winners will be compiled.

use crate::class::Class;
use crate::config::{Config, Name};
use crate::subject::Subject;
use crate::tables::{self, Entry};
use crate::template::Templates;
use anyhow::{Context, Result};
use simt::pack::Pack;
use simt_build::{Builder, KernelCrate, Program, Target, Vendor};
use std::path::{Path, PathBuf};

#[derive(Clone, clap::Args)]
pub(super) struct Folders {
    #[command(flatten)]
    pub(super) subject: Subject,
    /// The search spaces [default: this repository's]
    #[arg(long, value_name = "DIR")]
    spaces: Option<PathBuf>,
    /// The winners so far [default: this repository's]
    #[arg(long, value_name = "DIR")]
    winners: Option<PathBuf>,
    /// The kernel crate [default: this repository's]
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Where finished compilations are kept
    #[arg(long, value_name = "DIR", default_value = "target/simt")]
    cache: PathBuf,
}

impl Folders {
    pub(super) fn spaces(&self) -> PathBuf {
        self.spaces.clone().unwrap_or(self.subject.spaces())
    }

    pub(super) fn winners(&self) -> PathBuf {
        self.winners.clone().unwrap_or(self.subject.winners())
    }

    fn source(&self) -> Result<KernelCrate> {
        let folder = self.source.clone().unwrap_or(self.subject.kernels());
        let own =
            KernelCrate::from_directory(&format!("{}_kernels", self.subject.name()), &folder)?;
        if !self.subject.dnn {
            return Ok(own);
        }
        let beside = folder.with_file_name("prim-kernels");
        Ok(own.dependency(KernelCrate::from_directory("prim_kernels", beside)?))
    }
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
    subject: Subject,
    source: KernelCrate,
    target: &'static Target,
    ptxas: Option<PathBuf>,
    keeps_ptx: bool,
}

impl Compiler {
    pub(super) fn new(folders: &Folders, target: &'static Target, keeps_ptx: bool) -> Result<Self> {
        let (subject, source) = (folders.subject, folders.source()?);
        let ptxas = which::which("ptxas").ok().filter(|_| target.vendor == Vendor::Nvidia);
        if target.vendor == Vendor::Nvidia && ptxas.is_none() {
            eprintln!(
                "warning: ptxas is not on the PATH, so spills go unseen and candidates load slowly"
            );
        }
        let (templates, builder) = (subject.templates(None)?, Builder::new(&folders.cache)?);
        Ok(Self { templates, builder, subject, source, target, ptxas, keeps_ptx })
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
        let program = Program::new(self.subject.name(), source).only(kernels.map(|name| &**name));
        let program = if self.subject.dnn { program } else { program.feature("builtin") };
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
                pack.kernel(name).with_context(|| format!("there is no kernel `{name}`"))?;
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
