//! Entry points, and what a launch must know about them.

/// The shape that a kernel was compiled with.
///
/// It travels with the code, so the host launches a retuned kernel without being rebuilt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct KernelInfo {
    /// Threads in each block.
    pub threads: u32,
    /// Blocks that should fit one compute unit at once, which bounds registers; 0 for no bound.
    pub min_blocks: u32,
    /// Workgroup memory of each block, in bytes.
    pub shared_bytes: u32,
    /// The size of the parameter struct, in bytes.
    pub params_bytes: u32,
    /// Whatever else the kernel tells its host, such as items per thread. Unused places are 0.
    pub config: [u32; 8],
}

impl KernelInfo {
    /// A kernel of `threads` threads per block, with no workgroup memory.
    pub const fn new(threads: usize) -> Self {
        let threads = threads as u32;
        Self { threads, min_blocks: 0, shared_bytes: 0, params_bytes: 0, config: [0; 8] }
    }

    /// Sets [`min_blocks`](Self::min_blocks).
    pub const fn with_min_blocks(self, blocks: usize) -> Self {
        Self { min_blocks: blocks as u32, ..self }
    }

    /// Provides the workgroup memory that was taken from `arena`.
    pub const fn with_shared(self, arena: crate::Arena) -> Self {
        Self { shared_bytes: arena.bytes() as u32, ..self }
    }

    /// Sets the first places of [`config`](Self::config).
    pub const fn with_config<const N: usize>(mut self, values: [usize; N]) -> Self {
        let mut place = 0;
        while place < N {
            self.config[place] = values[place] as u32;
            place += 1;
        }
        self
    }

    #[doc(hidden)]
    pub const fn with_params<P>(self) -> Self {
        Self { params_bytes: size_of::<P>() as u32, ..self }
    }
}

/// The fields in order, as packs and compiled kernels hold them.
#[cfg(feature = "pack")]
#[doc(hidden)]
impl KernelInfo {
    pub const WORDS: usize = size_of::<Self>() / size_of::<u32>();

    pub const fn from_words(words: [u32; Self::WORDS]) -> Self {
        let [threads, min_blocks, shared_bytes, params_bytes, config @ ..] = words;
        Self { threads, min_blocks, shared_bytes, params_bytes, config }
    }

    pub(crate) fn to_words(self) -> [u32; Self::WORDS] {
        let head = [self.threads, self.min_blocks, self.shared_bytes, self.params_bytes];
        core::array::from_fn(|at| if at < 4 { head[at] } else { self.config[at - 4] })
    }
}

/// A kernel compiled for the host, which the simulator can run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HostKernel {
    /// The name that it also has in a pack.
    pub name: &'static str,
    /// Its shape.
    pub info: KernelInfo,
    /// Runs one thread, given the address of the parameter struct.
    #[doc(hidden)]
    pub entry: unsafe fn(*const u8),
}

impl HostKernel {
    #[doc(hidden)]
    pub const fn new(name: &'static str, info: KernelInfo, entry: unsafe fn(*const u8)) -> Self {
        Self { name, info, entry }
    }

    /// Whether `name` starts with one of the `prefixes`, which commas part, or there is no list.
    #[doc(hidden)]
    pub const fn is_listed(name: &str, prefixes: Option<&str>) -> bool {
        let Some(prefixes) = prefixes else { return true };
        let (mut list, mut rest, mut agrees) = (prefixes.as_bytes(), name.as_bytes(), true);
        loop {
            (list, rest, agrees) = match (list, rest) {
                ([] | [b',', ..], _) if agrees => return true,
                ([], _) => return false,
                ([b',', list @ ..], _) => (list, name.as_bytes(), true),
                ([wanted, list @ ..], [own, rest @ ..]) => (list, rest, agrees && *wanted == *own),
                ([_, list @ ..], []) => (list, rest, false),
            };
        }
    }
}

/// Declares a crate's kernels: for each a name, a `#[repr(C)]` parameter struct, a constant
/// [`KernelInfo`] and a body. The [crate's first example](crate) shows the form.
///
/// On the host the named static lists them as [`HostKernel`]s. On a GPU each becomes a pair of
/// symbols, `simt_body_NAME` and `simt_info_NAME`, from which `simt-build` makes the entry point.
///
/// A program gives its own ABI number, a constant `u32`, by opening one such list with
/// `pub static KERNELS, abi = ABI;`. Its packs carry the number (0 if none is given), so that the
/// host can refuse a pack whose kernels take other parameters.
#[macro_export]
macro_rules! kernels {
    (
        $(#[$attribute:meta])* $visibility:vis static $table:ident $(, abi = $abi:expr)?;
        $($name:ident($params:ident: $type:ty), $info:expr => $body:block)*
    ) => {
        $(#[$attribute])*
        #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
        $visibility static $table: &[$crate::HostKernel] =
            &[$($crate::__host_kernel!(stringify!($name), $params: $type, $info => $body)),*];

        $($crate::export_abi!($abi);)?
        $($crate::__export_kernel!(stringify!($name), $params: $type, $info => $body);)*
    };
}

/// Declares one kernel where a constant is expected, for macros that make kernels.
///
/// The name is a string literal, or a `concat!`. The value is an `Option<&HostKernel>`, which is
/// `None` unless there is a simulator, so that other host builds compile no kernel code.
#[doc(hidden)]
#[macro_export]
macro_rules! kernel {
    ($name:expr, $params:ident: $type:ty, $info:expr => $body:block) => {{
        $crate::__export_kernel!($name, $params: $type, $info => $body);
        $crate::__if_simulated!(&$crate::__host_kernel!($name, $params: $type, $info => $body))
    }};
}

/// Gives a program its ABI number, if no [`kernels!`] list does.
#[doc(hidden)]
#[macro_export]
macro_rules! export_abi {
    ($abi:expr) => {
        #[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
        const _: () = {
            #[unsafe(export_name = "simt_abi")]
            static SIMT_ABI: u32 = $abi;
        };
    };
}

// A macro's items hide the caller's of the same name, hence the odd names here and below.
#[doc(hidden)]
#[macro_export]
macro_rules! __host_kernel {
    ($name:expr, $params:ident: $type:ty, $info:expr => $body:block) => {{
        unsafe fn __simt_entry(params: *const u8) {
            // SAFETY: a launch passes the address of this kernel's parameter struct.
            let $params = unsafe { &*params.cast::<$type>() };
            // rustc generates no code for a branch that a constant rules out.
            if const { $crate::HostKernel::is_listed($name, option_env!("SIMT_SIMULATED")) } $body
            else {
                panic!("SIMT_SIMULATED left this kernel out of the build");
            }
        }
        $crate::HostKernel::new($name, $info.with_params::<$type>(), __simt_entry)
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __export_kernel {
    ($name:expr, $params:ident: $type:ty, $info:expr => $body:block) => {
        #[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
        const _: () = {
            #[unsafe(export_name = concat!("simt_info_", $name))]
            static __SIMT_INFO: $crate::KernelInfo = $info.with_params::<$type>();

            #[unsafe(export_name = concat!("simt_body_", $name))]
            extern "C" fn __simt_body($params: &$type) {
                // rustc generates no code for a branch that a constant rules out.
                if const {
                    option_env!("SIMT_ONLY").is_none()
                        || option_env!(concat!("SIMT_ONLY_", $name)).is_some()
                } $body
            }
        };
    };
}

#[cfg(feature = "sim")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_simulated {
    ($kernel:expr) => {
        Some($kernel)
    };
}

#[cfg(not(feature = "sim"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_simulated {
    ($kernel:expr) => {
        None
    };
}
