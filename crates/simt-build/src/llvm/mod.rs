//! Owning types over LLVM's C API. A context and all that it holds stay on one thread.

mod api;
mod disassemble;
mod symbol;

pub(crate) use api::Llvm;
pub use disassemble::Instruction;
pub(crate) use symbol::{Linkage, Symbol};

use crate::{Error, Target};
use api::Ref;
use std::cell::RefCell;
use std::ffi::{CString, c_int, c_void};
use std::ptr::null_mut;
use std::rc::Rc;

/// The code generator for one target.
pub(crate) struct Machine {
    llvm: &'static Llvm,
    raw: Ref,
    triple: CString,
}

impl Machine {
    pub(crate) fn new(llvm: &'static Llvm, target: &Target) -> Result<Self, Error> {
        const AGGRESSIVE: c_int = 3;
        const DEFAULT: c_int = 0;
        let features = match target.ptx {
            Some(version) => format!("+ptx{version}"),
            None => format!("+wavefrontsize{}", target.wave),
        };
        let [triple, cpu, features] =
            [crate::triple(target.vendor), &target.name, &features].map(c_string);
        let (mut back_end, mut message) = (null_mut(), null_mut());
        // SAFETY: the strings outlive the calls, and a failed lookup sets the message.
        let raw = unsafe {
            if (llvm.GetTargetFromTriple)(triple.as_ptr(), &mut back_end, &mut message) != 0 {
                return Err(llvm.take_error(message));
            }
            let [triple, cpu, features] = [&triple, &cpu, &features].map(|text| text.as_ptr());
            (llvm.CreateTargetMachine)(
                back_end, triple, cpu, features, AGGRESSIVE, DEFAULT, DEFAULT,
            )
        };
        Ok(Self { llvm, raw, triple })
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: this owns the machine, and no module keeps a reference to one.
        unsafe { (self.llvm.DisposeTargetMachine)(self.raw) }
    }
}

/// Owns modules, and collects their errors, on which LLVM would otherwise end the process.
pub(crate) struct Context {
    llvm: &'static Llvm,
    raw: Ref,
    diagnostics: Rc<Diagnostics>,
}

struct Diagnostics {
    llvm: &'static Llvm,
    errors: RefCell<Vec<String>>,
}

impl Context {
    /// A context for work on `subject`, which a fatal error will name.
    pub(crate) fn new(llvm: &'static Llvm, subject: &str) -> Self {
        api::SUBJECT.set(subject.into());
        let diagnostics = Rc::new(Diagnostics { llvm, errors: RefCell::default() });
        // SAFETY: `diagnostics` does not move, and outlives the context.
        let raw = unsafe {
            let raw = (llvm.ContextCreate)();
            (llvm.ContextSetDiagnosticHandler)(
                raw,
                collect,
                Rc::as_ptr(&diagnostics).cast_mut().cast(),
            );
            raw
        };
        Self { llvm, raw, diagnostics }
    }

    /// Reads bitcode or textual IR as a module for `machine`.
    pub(crate) fn parse(&self, source: &[u8], machine: &Machine) -> Result<Module<'_>, Error> {
        let llvm = self.llvm;
        let (mut raw, mut message) = (null_mut(), null_mut());
        // SAFETY: the parser consumes the buffer, and sets either the module or the message.
        unsafe {
            let buffer = (llvm.CreateMemoryBufferWithMemoryRangeCopy)(
                source.as_ptr(),
                source.len(),
                c"simt".as_ptr(),
            );
            if (llvm.ParseIRInContext)(self.raw, buffer, &mut raw, &mut message) != 0 {
                return Err(llvm.take_error(message));
            }
            let layout = (llvm.CreateTargetDataLayout)(machine.raw);
            (llvm.SetTarget)(raw, machine.triple.as_ptr());
            (llvm.SetModuleDataLayout)(raw, layout);
            (llvm.DisposeTargetData)(layout);
        }
        Ok(Module { context: self, raw })
    }

    fn check(&self, failed: bool) -> Result<(), Error> {
        let errors = self.diagnostics.errors.take();
        if failed || !errors.is_empty() {
            Err(Error::tool("LLVM", errors.join("\n")))
        } else {
            Ok(())
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this owns the context, and every module of it borrows `self`.
        unsafe { (self.llvm.ContextDispose)(self.raw) }
    }
}

unsafe extern "C" fn collect(diagnostic: Ref, state: *mut c_void) {
    const ERROR: c_int = 0;
    // SAFETY: `state` is what `Context::new` registered, and the description is ours to free.
    unsafe {
        let Diagnostics { llvm, errors } = &*state.cast();
        if (llvm.GetDiagInfoSeverity)(diagnostic) == ERROR {
            let description = (llvm.GetDiagInfoDescription)(diagnostic);
            errors.borrow_mut().push(Llvm::take_text(description, llvm.DisposeMessage));
        }
    }
}

/// `LLVMCodeGenFileType`.
pub(crate) enum Output {
    Assembly = 0,
    Object = 1,
}

/// A module, which its context frees.
pub(crate) struct Module<'a> {
    context: &'a Context,
    raw: Ref,
}

impl Module<'_> {
    /// Links in what this module needs of `bitcode`, without reading the rest.
    pub(crate) fn link(&mut self, bitcode: &[u8]) -> Result<(), Error> {
        let Context { llvm, raw: context, .. } = *self.context;
        let mut library = null_mut();
        // SAFETY: the library takes the buffer, and linking frees both while `bitcode` is borrowed.
        self.context.check(unsafe {
            let buffer = (llvm.CreateMemoryBufferWithMemoryRange)(
                bitcode.as_ptr(),
                bitcode.len(),
                c"kernels".as_ptr(),
                0,
            );
            (llvm.GetBitcodeModuleInContext2)(context, buffer, &mut library) != 0
                || (llvm.LinkModules2)(self.raw, library) != 0
        })
    }

    /// Runs a pipeline, written as for `opt -passes`.
    pub(crate) fn run_passes(&mut self, passes: &str, machine: &Machine) -> Result<(), Error> {
        let llvm = self.context.llvm;
        // SAFETY: no symbol is borrowed. The options and any error are each freed once.
        unsafe {
            let options = (llvm.CreatePassBuilderOptions)();
            let error = (llvm.RunPasses)(self.raw, c_string(passes).as_ptr(), machine.raw, options);
            (llvm.DisposePassBuilderOptions)(options);
            if !error.is_null() {
                let text = Llvm::take_text((llvm.GetErrorMessage)(error), llvm.DisposeErrorMessage);
                return Err(Error::tool("LLVM", text));
            }
        }
        self.context.check(false)
    }

    pub(crate) fn emit(self, output: Output, machine: &Machine) -> Result<Vec<u8>, Error> {
        let llvm = self.context.llvm;
        let (mut message, mut buffer) = (null_mut(), null_mut());
        // SAFETY: the call always hands over a buffer, and a message if it fails.
        unsafe {
            let emit = llvm.TargetMachineEmitToMemoryBuffer;
            let failed =
                emit(machine.raw, self.raw, output as c_int, &mut message, &mut buffer) != 0;
            let code = llvm.take_buffer(buffer);
            if failed {
                Err(llvm.take_error(message))
            } else {
                self.context.check(false).map(|()| code)
            }
        }
    }

    pub(crate) fn to_bitcode(&self) -> Vec<u8> {
        let llvm = self.context.llvm;
        // SAFETY: the module is live, and the call hands over a buffer.
        unsafe { llvm.take_buffer((llvm.WriteBitcodeToMemoryBuffer)(self.raw)) }
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("the names of targets and passes hold no NUL")
}
