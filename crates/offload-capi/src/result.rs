//! Errors, and how they cross to C.

use crate::{Handle, lock};
use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

/// Reports are never freed. Past this many, new ones lose their details.
const MAX_REPORTS: usize = 4096;

/// The values of `ol_errc_t` that this library returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[repr(u32)]
#[allow(missing_docs, reason = "the header explains them")]
pub enum Code {
    Unknown = 1,
    InvalidBinary = 3,
    InvalidNullPointer = 4,
    InvalidArgument = 5,
    NotFound = 6,
    OutOfResources = 7,
    InvalidSize = 8,
    InvalidEnumeration = 9,
    InvalidValue = 11,
    Unsupported = 13,
    BackendFailure = 17,
    Uninitialized = 18,
    InvalidNullHandle = 19,
    InvalidPlatform = 20,
    InvalidDevice = 21,
    InvalidQueue = 22,
    InvalidEvent = 23,
    SymbolKind = 24,
}

/// `ol_error_struct_t`.
#[derive(Debug)]
#[repr(C)]
pub struct Report {
    /// What went wrong.
    pub code: Code,
    /// The same in words.
    pub details: *const c_char,
}

// SAFETY: `details` is a constant string that is never freed.
unsafe impl Sync for Report {}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Error(Code, String);

impl Code {
    pub(crate) fn because(self, details: impl Into<String>) -> Error {
        Error(self, details.into())
    }

    /// Fails with this code unless `condition` holds.
    #[inline]
    pub(crate) fn unless(self, condition: bool, details: &str) -> Result {
        if condition { Ok(()) } else { Err(self.because(details)) }
    }

    pub(crate) fn not_one_of<T>(value: u32, enumeration: &str) -> Result<T> {
        Err(Self::InvalidEnumeration.because(format!("{value} is not an {enumeration}")))
    }
}

impl From<offload::Error> for Error {
    fn from(error: offload::Error) -> Self {
        use offload::Error::*;
        let code = match &error {
            BadImage { .. } => Code::InvalidBinary,
            Unsupported { .. } => Code::Unsupported,
            // These statuses are the same in CUDA and HIP.
            Driver(driver) if driver.code == 1 => Code::InvalidValue,
            Driver(driver) if matches!(driver.code, 2 | 701) => Code::OutOfResources,
            _ => Code::BackendFailure,
        };
        Self(code, error.to_string())
    }
}

/// Identical errors share one report, as in LLVM.
fn intern(mut error: Error) -> &'static Report {
    static REPORTS: Mutex<BTreeMap<Error, &'static Report>> = Mutex::new(BTreeMap::new());
    let mut reports = lock(&REPORTS);
    if reports.len() >= MAX_REPORTS && !reports.contains_key(&error) {
        error.1 = format!("{:?}", error.0);
    }
    reports.entry(error).or_insert_with_key(|Error(code, details)| {
        let details = CString::new(details.replace('\0', " ")).unwrap_or_default().into_raw();
        Box::leak(Box::new(Report { code: *code, details }))
    })
}

/// Runs an entry point's body, letting nothing unwind into C.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> Option<&'static Report> {
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    result.unwrap_or_else(|_| Err(Code::Unknown.because("a bug in Ironstone"))).err().map(intern)
}

/// An argument that may be null.
pub(crate) trait Nullable: Copy {
    const CODE: Code;
    fn is_missing(self) -> bool;
}

impl Nullable for Handle {
    const CODE: Code = Code::InvalidNullHandle;
    fn is_missing(self) -> bool {
        self == Self::NULL
    }
}

impl<T> Nullable for *const T {
    const CODE: Code = Code::InvalidNullPointer;
    fn is_missing(self) -> bool {
        self.is_null()
    }
}

impl<T> Nullable for *mut T {
    const CODE: Code = Code::InvalidNullPointer;
    fn is_missing(self) -> bool {
        self.is_null()
    }
}

#[inline]
pub(crate) fn check_present<T: Nullable>(argument: T, details: &str) -> Result {
    T::CODE.unless(!argument.is_missing(), details)
}

/// Fails at the first argument that is null. LLVM checks handles before pointers.
macro_rules! not_null {
    ($($argument:ident),*) => {
        $($crate::result::check_present($argument, concat!("`", stringify!($argument), "` is null"))?;)*
    };
}
pub(crate) use not_null;
