//! Binaries with real headers and no code. The mock finds in one any symbol that it mentions.

/// PTX for `target`.
pub fn ptx(target: &str, symbols: &str) -> Vec<u8> {
    format!("// not .target sm_10\n.version 8.0\n.target {target}\n// {symbols} \n").into()
}

/// A cubin with this ELF ABI version and these flags.
pub fn cubin(abi_version: u8, flags: u32, symbols: &str) -> Vec<u8> {
    elf(190, abi_version, flags, &format!(" {symbols} "))
}

/// An AMD code object for `target`.
pub fn code_object(target: &str, symbols: &str) -> Vec<u8> {
    elf(224, 3, 0, &format!("amdgcn-amd-amdhsa--{target} {symbols} "))
}

/// Whichever of PTX and a code object `target` takes.
pub fn for_target(target: &str, symbols: &str) -> Vec<u8> {
    if target.starts_with("gfx") { code_object(target, symbols) } else { ptx(target, symbols) }
}

/// A header, the text, and a table of one empty section.
fn elf(machine: u16, abi_version: u8, flags: u32, text: &str) -> Vec<u8> {
    let table = 64 + text.len();
    let mut file = vec![0; table + 64];
    let mut put = |place: usize, bytes: &[u8]| file[place..][..bytes.len()].copy_from_slice(bytes);
    put(0, &[0x7f, b'E', b'L', b'F', 2, 1, 1, 0, abi_version]);
    put(18, &machine.to_le_bytes());
    put(40, &table.to_le_bytes());
    put(48, &flags.to_le_bytes());
    put(58, &[64, 0, 1, 0]);
    put(64, text.as_bytes());
    file
}
