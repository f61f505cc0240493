//! Reading a pack.

use super::std::{borrow::Cow, string::String, vec::Vec};
use super::{Error, FORMAT_VERSION, KERNEL_ABI, Kernel, Limit, MAGIC, UNKNOWN, Usage};
use crate::KernelInfo;
use core::{fmt, ops::Range};

/// A pack whose index has been read and checked.
#[derive(Clone)]
pub struct Pack<'a> {
    bytes: Cow<'a, [u8]>,
    program: String,
    target: String,
    abi: u32,
    kernels: Vec<Kernel>,
    /// In step with `kernels`.
    modules: Vec<Stored>,
}

#[derive(Clone)]
struct Stored {
    range: Range<usize>,
    checksum: u32,
}

impl<'a> Pack<'a> {
    /// Reads the index of a borrowed or owned pack. Nothing is decompressed.
    pub fn parse(bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self, Error> {
        let bytes = bytes.into();
        let mut file = Reader(bytes.strip_prefix(&MAGIC).ok_or(Error::NotAPack)?);
        match file.word()? {
            FORMAT_VERSION => {}
            other => return Err(Error::FormatVersion(other)),
        }
        let (index_bytes, checksum) = (file.size()?, file.word()?);
        let mut index = Reader(file.take(index_bytes)?);
        if crc32fast::hash(index.0) != checksum {
            return Err(Error::DamagedIndex);
        }
        match index.word()? {
            KERNEL_ABI => {}
            other => return Err(Error::KernelAbi(other)),
        }
        let (program, target, abi) = (index.name()?, index.name()?, index.word()?);

        let (mut kernels, mut modules) = (Vec::new(), Vec::new());
        for _ in 0..Limit::KERNELS.check(index.size()?)? {
            kernels.push(index.kernel()?);
            let start = bytes.len() - file.0.len();
            let end = start + file.take(index.size()?)?.len();
            modules.push(Stored { range: start..end, checksum: index.word()? });
        }
        let sorted = kernels.is_sorted_by(|a, b| a.name < b.name);
        if !(sorted && index.0.is_empty() && file.0.is_empty()) {
            return Err(Error::DamagedIndex);
        }
        Ok(Self { bytes, program, target, abi, kernels, modules })
    }

    /// The program whose kernels these are, such as `prim`.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// The GPU target, such as `sm_90` or `gfx942`.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The program's own ABI number, which changes with its kernels' names and parameters.
    pub fn abi(&self) -> u32 {
        self.abi
    }

    /// Every kernel, in order of name.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.position(name).map(|position| &self.kernels[position])
    }

    /// Checks and decompresses a kernel's module. PTX comes without a closing NUL.
    pub fn code(&self, name: &str) -> Result<Vec<u8>, Error> {
        let position = self.position(name).ok_or_else(|| Error::NoSuchKernel(name.into()))?;
        let size = self.kernels[position].code_bytes;
        let code = miniz_oxide::inflate::decompress_to_vec_with_limit(self.stored(position)?, size);
        code.ok().filter(|code| code.len() == size).ok_or_else(|| Error::DamagedCode(name.into()))
    }

    /// Checks every module's checksum now, where [`code`](Self::code) checks one when asked for it.
    pub fn verify(&self) -> Result<(), Error> {
        (0..self.modules.len()).try_for_each(|position| self.stored(position).map(drop))
    }

    /// The whole file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn stored(&self, position: usize) -> Result<&[u8], Error> {
        let Stored { range, checksum } = self.modules[position].clone();
        Some(&self.bytes[range])
            .filter(|stored| crc32fast::hash(stored) == checksum)
            .ok_or_else(|| Error::DamagedCode(self.kernels[position].name.clone()))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.kernels.binary_search_by(|kernel| kernel.name.as_str().cmp(name)).ok()
    }
}

impl fmt::Debug for Pack<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { program, target, abi, kernels, .. } = self;
        write!(f, "Pack({program} for {target}, ABI {abi}, {} kernels)", kernels.len())
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, bytes: usize) -> Result<&'a [u8], Error> {
        self.0.split_off(..bytes).ok_or(Error::Truncated)
    }

    fn word(&mut self) -> Result<u32, Error> {
        let (word, rest) = self.0.split_first_chunk().ok_or(Error::Truncated)?;
        self.0 = rest;
        Ok(u32::from_le_bytes(*word))
    }

    fn size(&mut self) -> Result<usize, Error> {
        Ok(self.word()? as usize)
    }

    fn figure(&mut self) -> Result<Option<u32>, Error> {
        Ok(Some(self.word()?).filter(|&figure| figure != UNKNOWN))
    }

    fn name(&mut self) -> Result<String, Error> {
        let length = Limit::NAME.check(self.size()?)?;
        Ok(str::from_utf8(self.take(length)?).map_err(|_| Error::DamagedIndex)?.into())
    }

    fn kernel(&mut self) -> Result<Kernel, Error> {
        let name = self.name()?;
        let mut words = [0; KernelInfo::WORDS];
        for word in &mut words {
            *word = self.word()?;
        }
        let usage = Usage { registers: self.figure()?, stack_bytes: self.figure()? };
        let code_bytes = Limit::CODE.check(self.size()?)?;
        Ok(Kernel { name, info: KernelInfo::from_words(words), usage, code_bytes })
    }
}
