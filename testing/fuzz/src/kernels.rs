//! Kernel packs, and the checks of a module before a driver sees it.

#[path = "../../../crates/offload/src/image.rs"]
mod image;
#[allow(dead_code, unreachable_pub, reason = "a dependency on the mock would stop `cargo package`")]
#[path = "../../mock-driver/src/image.rs"]
mod mock_image;

use crate::{Folder, Target, fixture};
use anyhow::{Error, Result};
use simt::pack::{self, Module, Pack};

pub(crate) const TARGETS: &[Target] = &[
    Target { name: "pack", seeds: || vec![fixture("crates/simt/tests/sample-v1.pack")], run: pack },
    Target { name: "module", seeds: module_seeds, run: module },
];

/// Mends the checksums of the last module and of the index, which a fuzzer cannot guess.
fn mend(bytes: &mut [u8]) -> Option<()> {
    let size = |word: &[u8; 4]| u32::from_le_bytes(*word) as usize;
    let (header, rest) = bytes.split_first_chunk_mut::<20>()?;
    let (index, modules) = rest.split_at_mut_checked(size(header[12..].first_chunk()?))?;
    if let Some((entry, checksum)) = index.split_last_chunk_mut()
        && let Some(start) = entry.last_chunk().and_then(|it| modules.len().checked_sub(size(it)))
    {
        *checksum = crc32fast::hash(&modules[start..]).to_le_bytes();
    }
    *header.last_chunk_mut()? = crc32fast::hash(index).to_le_bytes();
    Some(())
}

fn pack(input: &[u8], _: &Folder) -> Result<()> {
    let mut bytes = input.to_vec();
    mend(&mut bytes);
    let (pack, mut modules) = (Pack::parse(bytes)?, Vec::new());
    for kernel in pack.kernels() {
        let code = pack.code(&kernel.name)?;
        modules.push(Module::new(&kernel.name, kernel.info, kernel.usage, &code).unwrap());
    }
    pack.verify().unwrap();
    let again = pack::write(pack.program(), pack.target(), pack.abi(), &modules).unwrap();
    assert_eq!(Pack::parse(again).unwrap().kernels(), pack.kernels());
    Ok(())
}

fn module_seeds() -> Vec<Vec<u8>> {
    let fat_binary = b"\x50\xed\x55\xba\x01\0\x10\0\x01\0\0\0\0\0\0\0x".into();
    let code_object = mock_image::code_object("gfx942", "fill");
    vec![mock_image::ptx("sm_90", "fill"), code_object, fat_binary]
}

fn module(input: &[u8], _: &Folder) -> Result<()> {
    image::check(input, "sm_90").or(image::check(input, "gfx942")).map_err(Error::msg)
}
