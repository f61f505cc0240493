//! Hands launches to an instruction emulator, which the setting `emulator` names as a shared library.

use super::{LAUNCH_FAILED, Result, require};
use crate::Launch;
use std::ffi::{CStr, c_char};

/// `emulate_launch`, as `docs/kernels.md` declares it.
type Entry = unsafe extern "C" fn(
    image: *const u8,
    image_bytes: usize,
    kernel: *const c_char,
    blocks: u32,
    threads: u32,
    shared_bytes: u32,
    params: *const u8,
    params_bytes: usize,
) -> i32;

pub(super) struct Emulator {
    entry: Entry,
    _library: libloading::Library,
}

impl Emulator {
    pub(super) fn open(path: &str) -> Self {
        let open = || unsafe {
            let library = libloading::Library::new(path)?;
            Ok(Self { entry: *library.get("emulate_launch")?, _library: library })
        };
        open().unwrap_or_else(|error: libloading::Error| panic!("the emulator {path}: {error}"))
    }

    pub(super) unsafe fn run(
        &self,
        image: &[u8],
        kernel: &CStr,
        launch: &Launch,
        params: &[u8],
    ) -> Result {
        let Launch { grid: [blocks, 1, 1], block: [threads, 1, 1], shared_bytes, .. } = *launch
        else {
            return Err(LAUNCH_FAILED);
        };
        let status = (self.entry)(
            image.as_ptr(),
            image.len(),
            kernel.as_ptr(),
            blocks,
            threads,
            shared_bytes,
            params.as_ptr(),
            params.len(),
        );
        require(status == 0, LAUNCH_FAILED)
    }
}
