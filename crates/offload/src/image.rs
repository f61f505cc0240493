//! Whether a binary is for a GPU, judged before a driver sees it.
//!
//! Drivers take an image without its length, and some crash on one that is cut short or has no code
//! for the device.

use elf::abi::{EM_AMDGPU, EM_CUDA, SHT_NOBITS};
use elf::endian::LittleEndian;
use elf::{ElfBytes, ParseError};

type Header = elf::file::FileHeader<LittleEndian>;

const FATBIN_MAGIC: [u8; 4] = 0xba55_ed50u32.to_le_bytes();

/// The number in an NVIDIA target's name, such as 90 in `sm_90`.
pub(crate) fn sm_number(target: &str) -> Option<u32> {
    target.strip_prefix("sm_")?.parse().ok()
}

/// Says why `image` cannot run on `target`.
pub(crate) fn check(image: &[u8], target: &str) -> Result<(), String> {
    let damaged = |error| format!("the ELF file is damaged or cut short ({error})");
    let elf =
        image.starts_with(b"\x7fELF").then(|| whole_elf(image)).transpose().map_err(damaged)?;
    match (sm_number(target), elf.map(|header| (header.e_machine, header))) {
        (Some(device), Some((EM_CUDA, header))) => check_cubin(header, device),
        (Some(_), None) if image.starts_with(&FATBIN_MAGIC) => check_fatbin(image),
        (Some(device), None) => check_ptx(image, device),
        (None, Some((EM_AMDGPU, _))) => check_code_object(image, target),
        (None, None) => Err("it is not an AMD code object".into()),
        (_, Some((machine, _))) => Err(format!("it is an ELF file for machine {machine}")),
    }
}

fn whole_elf(image: &[u8]) -> Result<Header, ParseError> {
    let file = ElfBytes::<LittleEndian>::minimal_parse(image)?;
    for section in file.section_headers().into_iter().flatten() {
        if section.sh_type != SHT_NOBITS {
            file.section_data(&section)?;
        }
    }
    for segment in file.segments().into_iter().flatten() {
        file.segment_data(&segment)?;
    }
    Ok(file.ehdr)
}

fn check_cubin(header: Header, device: u32) -> Result<(), String> {
    // ABI version 8, from CUDA 13 on, moved the architecture up by a byte.
    let shift = if header.abiversion >= 8 { 8 } else { 0 };
    let sm = (header.e_flags >> shift) & 0xff;
    let runs = sm / 10 == device / 10 && sm <= device;
    if runs { Ok(()) } else { Err(format!("it is a cubin for sm_{sm}")) }
}

/// Only its length: the driver picks among its parts.
fn check_fatbin(image: &[u8]) -> Result<(), String> {
    let whole = || {
        let header = u16::from_le_bytes(*image.get(6..)?.first_chunk()?);
        let body = u64::from_le_bytes(*image.get(8..)?.first_chunk()?);
        image.get(header.into()..)?.get(..body.try_into().ok()?)
    };
    whole().map(drop).ok_or_else(|| "the fat binary is cut short".into())
}

fn check_ptx(image: &[u8], device: u32) -> Result<(), String> {
    let text = String::from_utf8_lossy(image);
    let code = text.lines().filter_map(|line| line.split("//").next());
    let mut words =
        code.flat_map(|line| line.split([' ', '\t', ','])).filter(|word| !word.is_empty());
    let target = words.find(|&word| word == ".target").and_then(|_| words.next());
    let target = target.ok_or("it is not PTX, a cubin or a fat binary")?;
    let runs = sm_number(target.trim_end_matches(['a', 'f'])).is_some_and(|sm| match target {
        _ if target.ends_with('a') => sm == device,
        _ if target.ends_with('f') => sm / 10 == device / 10 && sm <= device,
        _ => sm <= device,
    });
    if runs { Ok(()) } else { Err(format!("it is PTX for {target}")) }
}

/// A code object's metadata names its target in full.
fn check_code_object(image: &[u8], target: &str) -> Result<(), String> {
    const TRIPLE: &[u8] = b"amdgcn-amd-amdhsa--";
    let start = image.windows(TRIPLE.len()).position(|window| window == TRIPLE);
    let name = image[start.ok_or("the code object names no target")? + TRIPLE.len()..].iter();
    let name = name.take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-');
    let name: String = name.map(|&byte| char::from(byte)).collect();
    // The runtime knows which GPUs a target such as gfx11-generic covers.
    let generation = name.strip_suffix("-generic").and_then(|family| family.split('-').next());
    let runs = generation.map_or(name == target, |generation| target.starts_with(generation));
    if runs { Ok(()) } else { Err(format!("it is a code object for {name}")) }
}
