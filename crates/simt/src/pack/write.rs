//! Writing a pack.

use super::std::vec::Vec;
use super::{Error, FORMAT_VERSION, KERNEL_ABI, Kernel, Limit, MAGIC, UNKNOWN, Usage};
use crate::KernelInfo;

const COMPRESSION_LEVEL: u8 = 6;

/// A kernel with its compressed code, ready to be [written](write()).
#[derive(Clone, Debug)]
pub struct Module {
    kernel: Kernel,
    stored: Vec<u8>,
}

impl Module {
    /// Compresses `code`, whose entry symbol is `name`.
    pub fn new(name: &str, info: KernelInfo, usage: Usage, code: &[u8]) -> Result<Self, Error> {
        let code_bytes = Limit::CODE.check(code.len())?;
        let stored = miniz_oxide::deflate::compress_to_vec(code, COMPRESSION_LEVEL);
        Ok(Self { kernel: Kernel { name: name.into(), info, usage, code_bytes }, stored })
    }
}

/// Makes a pack of `modules`, whose order does not matter. `abi` is the program's own ABI number.
pub fn write(program: &str, target: &str, abi: u32, modules: &[Module]) -> Result<Vec<u8>, Error> {
    let mut modules: Vec<_> = modules.iter().collect();
    modules.sort_by_key(|module| &module.kernel.name);
    if let Some([twin, _]) = modules.array_windows().find(|[a, b]| a.kernel.name == b.kernel.name) {
        return Err(Error::DuplicateKernel(twin.kernel.name.clone()));
    }

    let mut index = Writer(Vec::new());
    index.words([KERNEL_ABI]);
    index.name(program)?;
    index.name(target)?;
    index.words([abi, Limit::KERNELS.check(modules.len())? as u32]);
    for Module { kernel, stored } in &modules {
        let Usage { registers, stack_bytes } = kernel.usage;
        index.name(&kernel.name)?;
        index.words(kernel.info.to_words());
        index.words([registers, stack_bytes].map(|figure| figure.unwrap_or(UNKNOWN)));
        index.words([kernel.code_bytes as u32, stored.len() as u32, crc32fast::hash(stored)]);
    }

    let mut file = Writer(MAGIC.into());
    file.words([FORMAT_VERSION, index.0.len() as u32, crc32fast::hash(&index.0)]);
    file.0.extend(index.0);
    for module in modules {
        file.0.extend(&module.stored);
    }
    Ok(file.0)
}

struct Writer(Vec<u8>);

impl Writer {
    fn words<const N: usize>(&mut self, words: [u32; N]) {
        self.0.extend(words.map(u32::to_le_bytes).as_flattened());
    }

    fn name(&mut self, name: &str) -> Result<(), Error> {
        self.words([Limit::NAME.check(name.len())? as u32]);
        self.0.extend(name.as_bytes());
        Ok(())
    }
}
