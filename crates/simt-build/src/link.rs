//! From a program's bitcode to one module of machine code per kernel.

use crate::error::{At, Error, check_name, run};
use crate::llvm::{Context, Linkage, Llvm, Machine, Module, Output};
use crate::toolchain::Toolchain;
use crate::{KernelFault, Program, Target, Vendor, confine, prelude, usage};
use simt::{KernelInfo, pack};
use std::fs;
use std::path::Path;

// The symbols that `simt::kernels!` exports.
const BODY: &str = "simt_body_";
const INFO: &str = "simt_info_";
const ABI: &str = "simt_abi";

const MAX_THREADS: u32 = 1024;
const MAX_PARAMS_BYTES: u32 = 4096;

/// A kernel that is yet to be linked.
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) info: KernelInfo,
    pub(crate) params_alignment: u64,
}

pub(crate) struct Linker<'a> {
    llvm: &'static Llvm,
    toolchain: &'a Toolchain,
    folder: &'a Path,
    target: &'a Target,
    max_shared_bytes: u32,
    abi: u32,
    entries: Vec<Entry>,
    /// Nothing in it is external, so linking it reads only what an entry point reaches.
    library: Vec<u8>,
}

impl<'a> Linker<'a> {
    /// Finds the kernels in `bitcode`, and does the work that they share.
    pub(crate) fn new(
        toolchain: &'a Toolchain,
        folder: &'a Path,
        program: &Program,
        target: &'a Target,
        bitcode: &[u8],
    ) -> Result<Self, Error> {
        let llvm = Llvm::load(&toolchain.llvm_library()?)?;
        let machine = Machine::new(llvm, target)?;
        let context = Context::new(llvm, &program.name);
        let mut module = context.parse(bitcode, &machine)?;

        let entries = find_entries(&module, program)?;
        let abi = module.constant(ABI).map_or(0, |[abi]| abi);
        let is_wanted =
            |name: &str| name.strip_prefix(BODY).is_some_and(|name| program.wants(name));
        module.internalize(is_wanted);
        module.run_passes("globaldce", &machine)?;
        let escaping = confine::check_and_strip(&mut module);
        if let Some(entry) =
            entries.iter().find(|it| escaping.contains(&format!("{BODY}{}", it.name)))
        {
            return Err(KernelFault::Confined.of(&entry.name, &target.name));
        }
        for function in module.functions().filter(|function| function.is_defined()) {
            // Otherwise LLVM may duplicate a call that hides a barrier into divergent branches.
            function.add_attribute("convergent");
            // `core` was compiled for another processor.
            function.remove_attribute("target-cpu");
            function.remove_attribute("target-features");
            if is_wanted(&function.name()) {
                function.add_attribute("alwaysinline");
                function.set_linkage(Linkage::OnDemand);
            }
        }
        let max_shared_bytes = if program.allows_oversize { u32::MAX } else { target.shared_bytes };
        let library = module.to_bitcode();
        Ok(Self { llvm, toolchain, folder, target, max_shared_bytes, abi, entries, library })
    }

    pub(crate) fn abi(&self) -> u32 {
        self.abi
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn link(&self, entry: &Entry) -> Result<pack::Module, KernelFault> {
        check_shape(entry.info, self.max_shared_bytes)?;
        let machine = Machine::new(self.llvm, self.target)?;
        let context = Context::new(self.llvm, &entry.name);
        let mut module = context.parse(prelude::render(entry, self.target).as_bytes(), &machine)?;
        module.link(&self.library)?;
        module.internalize(|name| name == entry.name);
        module.run_passes("default<O3>", &machine)?;
        // LLVM keeps a struct's padding on the stack if its size is not a power of two.
        if module.load_and_store_short_copies() {
            module.run_passes("function(sroa,instcombine<no-verify-fixpoint>,adce)", &machine)?;
        }
        if self.target.vendor == Vendor::Amd {
            clear_stack(&mut module, &machine)?;
        }
        check_self_contained(&module, &entry.name)?;

        let (code, usage) = match self.target.vendor {
            Vendor::Nvidia => {
                // ptxas holds a register from the kernel's start for each value that some path
                // leaves unset.
                module.functions().for_each(|function| function.define_joined_values());
                let ptx = module.emit(Output::Assembly, &machine)?;
                let usage = usage::from_ptx(&String::from_utf8_lossy(&ptx))?;
                (ptx, usage)
            }
            Vendor::Amd => {
                // On gfx11, LLVM 22 leaves the rest of a kernel half lowered if a trap ends a block.
                if let Some(trap) = module.functions().find(|f| f.name() == "llvm.trap") {
                    trap.fence_after_calls();
                }
                let code =
                    self.code_object(&entry.name, &module.emit(Output::Object, &machine)?)?;
                let usage = usage::from_code_object(&code)?;
                (code, usage)
            }
        };
        Ok(pack::Module::new(&entry.name, entry.info, usage, &code).map_err(Error::from)?)
    }

    fn code_object(&self, name: &str, object: &[u8]) -> Result<Vec<u8>, Error> {
        let [input, output] = ["o", "hsaco"].map(|end| self.folder.join(name).with_extension(end));
        fs::write(&input, object).at(&input)?;
        run(self
            .toolchain
            .lld()
            .args(["-shared", "--no-undefined", "-o"])
            .args([&output, &input]))?;
        fs::read(&output).at(&output)
    }
}

fn find_entries(module: &Module, program: &Program) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    for body in module.functions() {
        let symbol = body.name();
        let Some(name) = symbol.strip_prefix(BODY).filter(|name| program.wants(name)) else {
            continue;
        };
        check_name(name)?;
        let words = module.constant(&format!("{INFO}{name}"));
        let words =
            words.ok_or_else(|| Error::tool("linking", format!("{INFO}{name} is missing")))?;
        let (info, params_alignment) = (KernelInfo::from_words(words), body.argument_alignment());
        entries.push(Entry { name: name.into(), info, params_alignment });
    }
    if entries.is_empty() {
        return Err(Error::NoKernels {
            program: program.name.clone(),
            filter: program.filter.clone(),
        });
    }
    Ok(entries)
}

fn check_shape(info: KernelInfo, max_shared_bytes: u32) -> Result<(), KernelFault> {
    for (what, value, least, most) in [
        ("threads per block", info.threads, 1, MAX_THREADS),
        ("bytes of parameters", info.params_bytes, 1, MAX_PARAMS_BYTES),
        ("bytes of workgroup memory", info.shared_bytes, 0, max_shared_bytes),
    ] {
        if !(least..=most).contains(&value) {
            return Err(KernelFault::OutOfRange { what, value, least, most });
        }
    }
    Ok(())
}

/// LLVM does not fold Rust's "this reference is not null" for AMD's stack, where null is not address 0.
/// The assumption then counts as a use of the address, and keeps the variable out of registers.
fn clear_stack(module: &mut Module, machine: &Machine) -> Result<(), Error> {
    // Freeing a closure brings out the same assumption about what it borrows.
    const MAX_DEPTH: usize = 4;
    for _ in 0..MAX_DEPTH {
        if !module.functions().any(|function| function.has_stack_variables()) {
            break;
        }
        module.erase_calls("llvm.assume");
        module.run_passes("default<O3>", machine)?;
    }
    Ok(())
}

/// The optimiser drops what is unused, so any other function that is left is called.
fn check_self_contained(module: &Module, kernel: &str) -> Result<(), KernelFault> {
    if module.functions().any(|function| function.calls_through_a_pointer()) {
        return Err(KernelFault::IndirectCall);
    }
    let undefined_data = module.variables().filter(|variable| !variable.is_defined());
    for symbol in module.functions().chain(undefined_data) {
        let name = symbol.name();
        if name != kernel && name != prelude::WORKGROUP_MEMORY && !name.starts_with("llvm.") {
            let fault =
                if symbol.is_defined() { KernelFault::Call } else { KernelFault::Undefined };
            return Err(fault(name));
        }
    }
    Ok(())
}
