//! Reads a kernel's registers and stack from what the tools made of it.

use crate::KernelFault;
use crate::error::{At, Error, run};
use elf::{ElfBytes, endian::LittleEndian, note::Note};
use serde::Deserialize;
use simt::pack::Usage;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Only ptxas knows the registers and the spills, but PTX declares what LLVM left in memory.
pub(crate) fn from_ptx(ptx: &str) -> Result<Usage, KernelFault> {
    if let Some(line) = ptx.lines().find(|line| line.starts_with(".extern .func")) {
        return Err(KernelFault::Undefined(line.rsplit(' ').next().unwrap_or(line).into()));
    }
    let mut usage = Usage::default();
    let depot = ptx.split_once("__local_depot0[").and_then(|(_, rest)| rest.split_once(']'));
    usage.stack_bytes = depot.and_then(|(bytes, _)| bytes.parse().ok());
    Ok(usage)
}

/// Assembles `ptx` in files named after `stem`, and also returns the cubin.
pub(crate) fn from_ptxas(
    ptxas: &Path,
    target: &str,
    stem: &Path,
    ptx: &[u8],
) -> Result<(Usage, Vec<u8>), Error> {
    let [input, output] = ["ptx", "cubin"].map(|end| stem.with_extension(end));
    fs::write(&input, ptx).at(&input)?;
    let report =
        run(Command::new(ptxas).args(["-v", "-arch", target, "-o"]).args([&output, &input]))?
            .stderr;
    let before = |label| report.split_once(label)?.0.split_whitespace().next_back()?.parse().ok();
    match (before(" registers"), before(" bytes stack frame")) {
        (Some(registers), Some(stack_bytes)) => {
            Ok((Usage::new(registers, stack_bytes), fs::read(&output).at(&output)?))
        }
        _ => Err(Error::tool("reading the report of ptxas", &report)),
    }
}

/// From the MessagePack note that the runtime also reads.
pub(crate) fn from_code_object(code: &[u8]) -> Result<Usage, Error> {
    const NT_AMDGPU_METADATA: u64 = 32;

    #[derive(Deserialize)]
    struct Metadata {
        #[serde(rename = "amdhsa.kernels")]
        kernels: [Kernel; 1],
    }
    #[derive(Deserialize)]
    struct Kernel {
        #[serde(rename = ".vgpr_count")]
        registers: u32,
        #[serde(rename = ".private_segment_fixed_size")]
        stack_bytes: u32,
    }

    let read = || -> Result<Metadata, Box<dyn std::error::Error>> {
        let file = ElfBytes::<LittleEndian>::minimal_parse(code)?;
        let notes = file.section_header_by_name(".note")?.ok_or("it has no notes")?;
        let metadata = file.section_data_as_notes(&notes)?.find_map(|note| match note {
            Note::Unknown(note) if note.n_type == NT_AMDGPU_METADATA => Some(note.desc),
            _ => None,
        });
        Ok(rmp_serde::from_slice(metadata.ok_or("it has no metadata")?)?)
    };
    let [kernel] = read().map_err(|error| Error::tool("reading the code object", error))?.kernels;
    Ok(Usage::new(kernel.registers, kernel.stack_bytes))
}
