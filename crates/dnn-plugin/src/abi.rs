//! hipDNN's engine plugin C ABI, API 1.2, and two optional symbols of Ironstone's own.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt;
use std::str::FromStr;

/// What every fallible entry point returns. Not an enum, since a plugin may return any integer.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub c_int);

impl Status {
    /// The call worked.
    pub const SUCCESS: Self = Self(0);
    /// An argument is null or malformed.
    pub const BAD_PARAM: Self = Self(1);
    /// An argument is well formed, but its value is not allowed.
    pub const INVALID_VALUE: Self = Self(2);
    /// The plugin, or a library under it, failed.
    pub const INTERNAL_ERROR: Self = Self(3);
    /// The engine does not do what was asked.
    pub const NOT_APPLICABLE: Self = Self(5);
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            0 => "SUCCESS",
            1 => "BAD_PARAM",
            2 => "INVALID_VALUE",
            3 => "INTERNAL_ERROR",
            4 => "ALLOC_FAILED",
            5 => "NOT_APPLICABLE",
            6 => "NOT_INITIALIZED",
            other => return write!(f, "status {other}"),
        })
    }
}

/// The type that `hipdnnPluginGetType` reports for an engine plugin.
#[doc(hidden)]
pub const ENGINE_PLUGIN: c_int = 1;

/// The alignment, in bytes, that a GPU engine may assume of every tensor.
pub const GPU_ALIGNMENT: usize = 16;

/// Where an engine's buffers live, as `ironstoneEnginePluginGetDevice` reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// An AMD GPU. A plugin without the symbol is taken to be of this kind.
    Hip = 0,
    /// Host memory, aligned for its elements. Execution ends before the call returns.
    Cpu = 1,
    /// An NVIDIA GPU.
    Cuda = 2,
    /// Any GPU or simulator, for an engine that is linked into the host. Its stream is the address
    /// of the host's `offload::Queue`.
    Queue = 3,
}

impl DeviceKind {
    /// The kind that a plugin's answer stands for.
    #[doc(hidden)]
    pub fn from_code(code: c_int) -> Option<Self> {
        [Self::Hip, Self::Cpu, Self::Cuda, Self::Queue]
            .into_iter()
            .find(|&kind| kind as c_int == code)
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Hip => "hip",
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Queue => "any GPU",
        })
    }
}

/// A version of the engine plugin API: major, minor and patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// The first version, assumed of a plugin that reports none.
    pub const BASE: Self = Self(1, 0, 0);
    /// The version that added shape overrides.
    pub const OVERRIDES: Self = Self(1, 1, 0);
    /// The version that added scalars passed by value at execution.
    pub const RUNTIME_SCALARS: Self = Self(1, 2, 0);
    /// The version that added ragged tensors, and alignments other than 16.
    pub const ANY_LAYOUT: Self = Self(1, 3, 0);
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// Text that is not a [`Version`].
#[derive(Debug, thiserror::Error)]
#[error("API version {0:?} is not of the form MAJOR.MINOR.PATCH")]
pub struct VersionError(String);

impl FromStr for Version {
    type Err = VersionError;

    /// Reads `MAJOR.MINOR.PATCH`, ignoring an alphanumeric `.TWEAK` after it.
    fn from_str(text: &str) -> Result<Self, VersionError> {
        let mut parts = text.splitn(4, '.');
        let mut number = || parts.next().filter(|part| !part.starts_with('+'))?.parse().ok();
        let is_tweak = |part: &str| !part.is_empty() && part.chars().all(char::is_alphanumeric);
        match (number(), number(), number()) {
            (Some(major), Some(minor), Some(patch)) if parts.next().is_none_or(is_tweak) => {
                Ok(Self(major, minor, patch))
            }
            _ => Err(VersionError(text.into())),
        }
    }
}

/// The ID of the engine called `name`: its 64-bit FNV-1a hash.
pub fn engine_id(name: &[u8]) -> i64 {
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.iter().fold(0xcbf2_9ce4_8422_2325, mix) as i64
}

/// A serialised graph, configuration or description: `hipdnnPluginConstData_t`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Data {
    /// The first byte.
    pub ptr: *const u8,
    /// The number of bytes.
    pub size: usize,
}

impl Data {
    /// No data.
    pub const NULL: Self = Self { ptr: std::ptr::null(), size: 0 };

    /// Points at `bytes`, which must outlive every use of the result.
    pub fn new(bytes: &[u8]) -> Self {
        Self { ptr: bytes.as_ptr(), size: bytes.len() }
    }

    /// The bytes, unless the pointer is null or the size is more than FlatBuffers can hold.
    ///
    /// # Safety
    /// Any other pointer is readable for `size` bytes during `'a`.
    pub unsafe fn bytes<'a>(self) -> Option<&'a [u8]> {
        let plausible = !self.ptr.is_null() && self.size <= i32::MAX as usize;
        // SAFETY: the caller's promise.
        plausible.then(|| unsafe { std::slice::from_raw_parts(self.ptr, self.size) })
    }
}

/// A tensor's address for one execution: `hipdnnPluginDeviceBuffer_t`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct DeviceBuffer {
    /// The tensor.
    pub uid: i64,
    /// Device memory, or host memory for a scalar passed by value.
    pub ptr: *mut c_void,
}

// SAFETY: this is an address and no more; whoever dereferences it answers for that.
unsafe impl Send for DeviceBuffer {}

/// A plugin's handle or execution context, or a stream.
pub type Opaque = *mut c_void;

/// Receives a plugin's log messages, with a severity from 0 (information) to 3 (fatal).
#[doc(hidden)]
pub type Logger = unsafe extern "C" fn(c_int, *const c_char);

/// Calls `$callback!` with the list of entry points: the one place that spells them out.
#[doc(hidden)]
#[macro_export]
macro_rules! with_entry_points {
    ($callback:path, $($context:tt)*) => {
        $callback! {
            [$($context)*]
            required {
                name = hipdnnPluginGetName(name: *mut *const c_char) -> Status;
                version = hipdnnPluginGetVersion(version: *mut *const c_char) -> Status;
                plugin_type = hipdnnPluginGetType(kind: *mut c_int) -> Status;
                last_error = hipdnnPluginGetLastErrorString(message: *mut *const c_char);
                engine_ids = hipdnnEnginePluginGetAllEngineIds(
                    ids: *mut i64, capacity: u32, count: *mut u32) -> Status;
                create = hipdnnEnginePluginCreate(handle: *mut Opaque) -> Status;
                destroy = hipdnnEnginePluginDestroy(handle: Opaque) -> Status;
                set_stream = hipdnnEnginePluginSetStream(handle: Opaque, stream: Opaque) -> Status;
                applicable_ids = hipdnnEnginePluginGetApplicableEngineIds(
                    handle: Opaque, graph: *const Data, ids: *mut i64, capacity: u32,
                    count: *mut u32) -> Status;
                details = hipdnnEnginePluginGetEngineDetails(
                    handle: Opaque, id: i64, graph: *const Data, details: *mut Data) -> Status;
                destroy_details = hipdnnEnginePluginDestroyEngineDetails(
                    handle: Opaque, details: *mut Data) -> Status;
                estimate_workspace = hipdnnEnginePluginGetWorkspaceSize(
                    handle: Opaque, config: *const Data, graph: *const Data,
                    size: *mut usize) -> Status;
                create_context = hipdnnEnginePluginCreateExecutionContext(
                    handle: Opaque, config: *const Data, graph: *const Data,
                    context: *mut Opaque) -> Status;
                destroy_context = hipdnnEnginePluginDestroyExecutionContext(
                    handle: Opaque, context: Opaque) -> Status;
                workspace = hipdnnEnginePluginGetWorkspaceSizeFromExecutionContext(
                    handle: Opaque, context: Opaque, size: *mut usize) -> Status;
                execute = hipdnnEnginePluginExecuteOpGraph(
                    handle: Opaque, context: Opaque, workspace: Opaque,
                    buffers: *const DeviceBuffer, count: u32) -> Status;
            }
            optional {
                api_version = hipdnnPluginGetApiVersion(version: *mut *const c_char) -> Status;
                set_logger = hipdnnPluginSetLoggingCallback(logger: Option<Logger>) -> Status;
                set_log_level = hipdnnPluginSetLogLevel(level: c_int) -> Status;
                execute_with_overrides = hipdnnEnginePluginExecuteOpGraphWithOverrides(
                    handle: Opaque, context: Opaque, workspace: Opaque,
                    buffers: *const DeviceBuffer, count: u32, overrides: u32, uids: *const i64,
                    ranks: *const u32, dims: *const *const i64,
                    strides: *const *const i64) -> Status;
                engine_name = hipdnnEnginePluginGetEngineName(
                    id: i64, name: *mut *const c_char) -> Status;
                device = ironstoneEnginePluginGetDevice(kind: *mut c_int) -> Status;
                last_refusal = ironstoneEnginePluginGetLastRefusal(reason: *mut *const c_char);
            }
        }
    };
}

macro_rules! define_api {
    (
        []
        required { $($r:ident = $r_symbol:ident($($r_arg:tt)*) $(-> $r_out:ty)?;)* }
        optional { $($o:ident = $o_symbol:ident($($o_arg:tt)*) $(-> $o_out:ty)?;)* }
    ) => {
        /// A plugin's entry points.
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        #[doc(hidden)]
        pub struct Api {
            $(#[doc = concat!("`", stringify!($r_symbol), "`")]
            pub $r: unsafe extern "C" fn($($r_arg)*) $(-> $r_out)?,)*
            $(#[doc = concat!("`", stringify!($o_symbol), "`")]
            pub $o: Option<unsafe extern "C" fn($($o_arg)*) $(-> $o_out)?>,)*
        }

        impl Api {
            /// Looks up every entry point, or names the first required one that is missing.
            ///
            /// # Safety
            /// What `find` returns for a name is that function, with hipDNN's signature.
            pub unsafe fn resolve(
                find: impl Fn(&str) -> Option<unsafe extern "C" fn()>,
            ) -> Result<Self, &'static str> {
                // SAFETY: the caller's promise; only a function pointer's signature changes.
                unsafe {
                    Ok(Self {
                        $($r: std::mem::transmute_copy(
                            &find(stringify!($r_symbol)).ok_or(stringify!($r_symbol))?
                        ),)*
                        $($o: std::mem::transmute_copy(&find(stringify!($o_symbol))),)*
                    })
                }
            }

            /// The entry points of an engine that is linked into this program.
            pub const fn of<E: crate::Engine>() -> Self {
                use crate::sdk::entry;
                Self { $($r: entry::$r::<E>,)* $($o: Some(entry::$o::<E>),)* }
            }
        }
    };
}

with_entry_points!(define_api,);

/// Copies a string that a plugin owns, or gives `None` for a null pointer.
///
/// # Safety
/// Any other pointer leads to a NUL-terminated string.
#[doc(hidden)]
pub unsafe fn copy_string(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
