//! The part of LLVM's C API that linking needs, loaded from the toolchain's own library.

use crate::Error;
use libloading::Library;
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::sync::OnceLock;

/// Any of the API's opaque references.
pub(super) type Ref = *mut c_void;
type Text = *const c_char;
type Message = *mut c_char;

const OPTIONS: [&CStr; 6] = [
    c"simt-build",
    // Arrays stay in registers only if every loop over them is unrolled, and every call inlined.
    c"-unroll-threshold=20000",
    c"-inline-threshold=100000",
    c"-inline-cold-callsite-threshold=100000",
    c"-amdgpu-inline-max-bb=0",
    // 32-bit pointers into workgroup memory.
    c"-nvptx-short-ptr",
];

macro_rules! api {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        /// LLVM, ready to compile for both vendors.
        #[allow(non_snake_case, reason = "LLVM's own names")]
        pub(crate) struct Llvm {
            $(pub(super) $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Llvm {
            /// # Safety
            /// `library` must be LLVM 22.
            unsafe fn resolve(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of that version's `llvm-c` headers.
                unsafe { Ok(Self { $($name: *library.get(concat!("LLVM", stringify!($name)))?,)* }) }
            }
        }
    };
}

api! {
    ParseCommandLineOptions(c_int, *const Text, Text);
    InstallFatalErrorHandler(unsafe extern "C" fn(Text));
    DisposeMessage(Message);
    GetErrorMessage(Ref) -> Message;
    DisposeErrorMessage(Message);

    ContextCreate() -> Ref;
    ContextDispose(Ref);
    ContextSetDiagnosticHandler(Ref, unsafe extern "C" fn(Ref, *mut c_void), *mut c_void);
    GetDiagInfoDescription(Ref) -> Message;
    GetDiagInfoSeverity(Ref) -> c_int;

    CreateMemoryBufferWithMemoryRange(*const u8, usize, Text, c_int) -> Ref;
    CreateMemoryBufferWithMemoryRangeCopy(*const u8, usize, Text) -> Ref;
    GetBufferStart(Ref) -> *const u8;
    GetBufferSize(Ref) -> usize;
    DisposeMemoryBuffer(Ref);

    ParseIRInContext(Ref, Ref, &mut Ref, &mut Message) -> c_int;
    GetBitcodeModuleInContext2(Ref, Ref, &mut Ref) -> c_int;
    WriteBitcodeToMemoryBuffer(Ref) -> Ref;
    LinkModules2(Ref, Ref) -> c_int;
    SetTarget(Ref, Text);
    SetModuleDataLayout(Ref, Ref);

    GetFirstFunction(Ref) -> Ref;
    GetNextFunction(Ref) -> Ref;
    GetFirstGlobal(Ref) -> Ref;
    GetNextGlobal(Ref) -> Ref;
    GetNamedGlobalWithLength(Ref, *const u8, usize) -> Ref;
    GetValueName2(Ref, &mut usize) -> *const u8;
    IsDeclaration(Ref) -> c_int;
    SetLinkage(Ref, c_int);
    GetInitializer(Ref) -> Ref;
    GetAggregateElement(Ref, c_uint) -> Ref;
    IsAConstantInt(Ref) -> Ref;
    ConstIntGetZExtValue(Ref) -> u64;

    GetFirstBasicBlock(Ref) -> Ref;
    GetNextBasicBlock(Ref) -> Ref;
    GetFirstInstruction(Ref) -> Ref;
    IsACallInst(Ref) -> Ref;
    IsAPHINode(Ref) -> Ref;
    IsAAllocaInst(Ref) -> Ref;
    InstructionEraseFromParent(Ref);
    GetNumOperands(Ref) -> c_int;
    GetOperand(Ref, c_uint) -> Ref;
    SetOperand(Ref, c_uint, Ref);
    IsUndef(Ref) -> c_int;
    TypeOf(Ref) -> Ref;
    ConstNull(Ref) -> Ref;
    GetCalledValue(Ref) -> Ref;
    IsAFunction(Ref) -> Ref;
    IsAInlineAsm(Ref) -> Ref;
    GetFirstUse(Ref) -> Ref;
    GetNextUse(Ref) -> Ref;
    GetUser(Ref) -> Ref;
    IsAInstruction(Ref) -> Ref;
    GetInstructionParent(Ref) -> Ref;
    GetBasicBlockParent(Ref) -> Ref;
    GetNextInstruction(Ref) -> Ref;
    CreateBuilderInContext(Ref) -> Ref;
    DisposeBuilder(Ref);
    PositionBuilderBefore(Ref, Ref);
    BuildFence(Ref, c_int, c_int, Text) -> Ref;
    BuildLoad2(Ref, Ref, Ref, Text) -> Ref;
    BuildStore(Ref, Ref, Ref) -> Ref;
    SetAlignment(Ref, c_uint);
    IntTypeInContext(Ref, c_uint) -> Ref;

    GetEnumAttributeKindForName(*const u8, usize) -> c_uint;
    CreateEnumAttribute(Ref, c_uint, u64) -> Ref;
    AddAttributeAtIndex(Ref, c_uint, Ref);
    GetEnumAttributeAtIndex(Ref, c_uint, c_uint) -> Ref;
    GetEnumAttributeValue(Ref) -> u64;
    RemoveEnumAttributeAtIndex(Ref, c_uint, c_uint);
    RemoveCallSiteEnumAttribute(Ref, c_uint, c_uint);
    RemoveStringAttributeAtIndex(Ref, c_uint, *const u8, c_uint);

    GetTargetFromTriple(Text, &mut Ref, &mut Message) -> c_int;
    CreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    DisposeTargetMachine(Ref);
    CreateTargetDataLayout(Ref) -> Ref;
    DisposeTargetData(Ref);
    CreatePassBuilderOptions() -> Ref;
    DisposePassBuilderOptions(Ref);
    RunPasses(Ref, Text, Ref, Ref) -> Ref;
    CreateDisasmCPU(Text, Text, *mut c_void, c_int, *const c_void, *const c_void) -> Ref;
    DisasmInstruction(Ref, *const u8, u64, u64, *mut u8, usize) -> usize;
    DisasmDispose(Ref);
    TargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, &mut Message, &mut Ref) -> c_int;
}

impl Llvm {
    /// Loads the pinned toolchain's library at `path`, once for the process.
    pub(crate) fn load(path: &Path) -> Result<&'static Self, Error> {
        static LOADED: OnceLock<Result<Llvm, libloading::Error>> = OnceLock::new();
        // SAFETY: the pinned toolchain has LLVM 22. It is set up before any other use, and the
        // `LLVMInitialize*` functions take and return nothing.
        let loaded = LOADED.get_or_init(|| unsafe {
            let library = Box::leak(Box::new(Library::new(path)?));
            for target in ["NVPTX", "AMDGPU"] {
                for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
                    library.get::<extern "C" fn()>(format!("LLVMInitialize{target}{part}"))?();
                }
            }
            library.get::<extern "C" fn()>("LLVMInitializeAMDGPUDisassembler")?();
            let llvm = Self::resolve(library)?;
            let options = OPTIONS.map(CStr::as_ptr);
            (llvm.ParseCommandLineOptions)(options.len() as c_int, options.as_ptr(), c"".as_ptr());
            (llvm.InstallFatalErrorHandler)(report_fatal_error);
            Ok(llvm)
        });
        loaded.as_ref().map_err(|error| Error::tool("loading LLVM", format!("{error:?}")))
    }

    /// # Safety
    /// `message` must be one that LLVM has handed over, to be freed by `dispose`.
    pub(super) unsafe fn take_text(
        message: Message,
        dispose: unsafe extern "C" fn(Message),
    ) -> String {
        // SAFETY: the caller's contract.
        unsafe {
            let text = CStr::from_ptr(message).to_string_lossy().into();
            dispose(message);
            text
        }
    }

    /// # Safety
    /// `message` must be one that LLVM has handed over.
    pub(super) unsafe fn take_error(&self, message: Message) -> Error {
        // SAFETY: the caller's contract.
        Error::tool("LLVM", unsafe { Self::take_text(message, self.DisposeMessage) })
    }

    /// # Safety
    /// `buffer` must be a memory buffer that LLVM has handed over.
    pub(super) unsafe fn take_buffer(&self, buffer: Ref) -> Vec<u8> {
        // SAFETY: the caller's contract; the bytes are copied before they are freed.
        unsafe {
            let (start, size) = ((self.GetBufferStart)(buffer), (self.GetBufferSize)(buffer));
            let bytes = std::slice::from_raw_parts(start, size).to_vec();
            (self.DisposeMemoryBuffer)(buffer);
            bytes
        }
    }
}

thread_local! {
    /// What this thread is compiling.
    pub(super) static SUBJECT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// LLVM cannot go on after this, so all that can be done is to name the kernel.
unsafe extern "C" fn report_fatal_error(reason: Text) {
    // SAFETY: LLVM passes a C string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    eprintln!("error: LLVM cannot compile `{}`: {reason}", SUBJECT.take());
}
