//! AMD machine code, as text.

use super::{Llvm, c_string};
use crate::{Error, Target};
use elf::{ElfBytes, endian::LittleEndian};
use std::ffi::CStr;
use std::ptr::{null, null_mut};

/// One instruction of a code object.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// Where it starts, in bytes from the first.
    pub offset: usize,
    /// Its mnemonic and operands.
    pub text: String,
}

impl Llvm {
    pub(crate) fn disassemble(
        &self,
        object: &[u8],
        target: &Target,
    ) -> Result<Vec<Instruction>, Error> {
        let text_section = || -> Result<_, Box<dyn std::error::Error>> {
            let file = ElfBytes::<LittleEndian>::minimal_parse(object)?;
            Ok(file
                .section_data(&file.section_header_by_name(".text")?.ok_or("it has no code")?)?
                .0)
        };
        let code = text_section().map_err(|error| Error::tool("reading the code object", error))?;
        let [triple, cpu] = [crate::triple(target.vendor), &target.name].map(c_string);
        // SAFETY: the strings outlive the call, and the callbacks are optional.
        let context = unsafe {
            (self.CreateDisasmCPU)(triple.as_ptr(), cpu.as_ptr(), null_mut(), 0, null(), null())
        };
        if context.is_null() {
            return Err(Error::tool("LLVM", format!("it cannot disassemble {}", target.name)));
        }
        let (mut instructions, mut offset, mut line) = (Vec::new(), 0, [0; 256]);
        while let rest @ [_, ..] = &code[offset..] {
            // SAFETY: the context is live, and each pointer comes with its length.
            let size = unsafe {
                (self.DisasmInstruction)(
                    context,
                    rest.as_ptr(),
                    rest.len() as u64,
                    0,
                    line.as_mut_ptr(),
                    line.len(),
                )
            };
            let Some(text) = CStr::from_bytes_until_nul(&line).ok().filter(|_| size != 0) else {
                break;
            };
            instructions.push(Instruction { offset, text: text.to_string_lossy().trim().into() });
            offset += size;
        }
        // SAFETY: this is the context's last use.
        unsafe { (self.DisasmDispose)(context) };
        if offset < code.len() {
            return Err(Error::tool("LLVM", format!("there is no instruction at byte {offset}")));
        }
        Ok(instructions)
    }
}
