//! The kernels that a build made, read from its packs.

use super::Manifest;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use simt::pack::{self, Pack};
use std::fs;
use std::path::Path;

/// One kernel, built for one target.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Kernel {
    /// The program whose pack holds it.
    pub program: String,
    /// Its name.
    pub name: String,
    /// The GPU target.
    pub target: String,
    /// What it costs.
    #[serde(flatten)]
    pub figures: KernelFigures,
}

/// What a kernel costs. PTX has no registers or stack until it is assembled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct KernelFigures {
    /// The size of its module.
    pub code_bytes: u64,
    /// The CRC-32 of its module, which shows a change that moves no figure.
    pub code_checksum: u32,
    /// Registers per thread.
    pub registers: Option<u32>,
    /// Workgroup memory per block.
    pub workgroup_bytes: u32,
    /// Stack per thread, spills included.
    pub stack_bytes: Option<u32>,
}

impl Kernel {
    pub(crate) fn key(&self) -> (&str, &str, &str) {
        (&self.program, &self.name, &self.target)
    }
}

impl Manifest {
    /// Records the kernels of every `.pack` file in a folder.
    pub fn record_kernels(&mut self, folder: &Path) -> Result<()> {
        let mut kernels = Vec::new();
        for entry in fs::read_dir(folder).map_err(Error::at(folder))? {
            let path = entry.map_err(Error::at(folder))?.path();
            if path.extension().is_some_and(|extension| extension == "pack") {
                let bytes = fs::read(&path).map_err(Error::at(&path))?;
                kernels.extend(read_pack(bytes).map_err(Error::at(&path))?);
            }
        }
        if kernels.is_empty() {
            return Err(Error::at(folder)(
                "no kernel packs here; `cargo xtask kernels` builds them",
            ));
        }
        kernels.sort_by(|a, b| a.key().cmp(&b.key()));
        if let Some([twin, _]) = kernels.array_windows().find(|[a, b]| a.key() == b.key()) {
            let Kernel { program, target, .. } = twin;
            return Err(Error::at(folder)(format!("two packs hold `{program}` for {target}")));
        }
        self.kernels = Some(kernels);
        Ok(())
    }
}

fn read_pack(bytes: Vec<u8>) -> Result<Vec<Kernel>, pack::Error> {
    let pack = Pack::parse(bytes)?;
    let read = |kernel: &pack::Kernel| {
        Ok(Kernel {
            program: pack.program().into(),
            name: kernel.name.clone(),
            target: pack.target().into(),
            figures: KernelFigures {
                code_bytes: kernel.code_bytes as u64,
                code_checksum: crc32fast::hash(&pack.code(&kernel.name)?),
                registers: kernel.usage.registers,
                workgroup_bytes: kernel.info.shared_bytes,
                stack_bytes: kernel.usage.stack_bytes,
            },
        })
    };
    pack.kernels().iter().map(read).collect()
}
