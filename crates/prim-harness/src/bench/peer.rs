//! Another library to time on the same buffers, behind the C functions of `peer/cub.cu`.

use crate::workload::Workload;
use anyhow::{Context, Result, bail};
use libloading::Library;
use offload::Buffer;
use prim_jobs::job::Job;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

/// The size of a count in a peer's histogram.
pub(super) const COUNTER_BYTES: usize = 4;

#[repr(C)]
struct Arguments {
    inputs: [*const u8; 2],
    outputs: [*mut u8; 3],
    scratch: *mut u8,
    scratch_bytes: usize,
    stream: *mut c_void,
    items: c_int,
    bins: c_int,
    second_input_bytes: usize,
}

type Function = unsafe extern "C" fn(&mut Arguments) -> *const c_char;

pub struct Peer {
    library: Library,
    pub(super) name: String,
}

/// One of a peer's algorithms, with its scratch.
pub(super) struct Rival<'a> {
    function: libloading::Symbol<'a, Function>,
    scratch: Option<Buffer<u8>>,
    pub(super) scratch_bytes: usize,
}

impl Peer {
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: whoever names the library vouches for its code, and `peer_v1_name` for its having
        // the interface of `peer/cub.cu`, where the name is a static C string.
        unsafe {
            let library = Library::new(std::path::absolute(path)?)?;
            let name = library.get::<unsafe extern "C" fn() -> *const c_char>("peer_v1_name")?();
            Ok(Self { name: CStr::from_ptr(name).to_string_lossy().into(), library })
        }
    }

    pub(super) fn rival(&self, function: &str, workload: &mut Workload) -> Result<Rival<'_>> {
        // SAFETY: every algorithm of a peer has this type.
        let function = unsafe { self.library.get(function) }?;
        let mut rival = Rival { function, scratch: None, scratch_bytes: 0 };
        rival.run(workload)?;
        rival.scratch = Some(workload.queue.alloc(rival.scratch_bytes.max(1))?);
        Ok(rival)
    }
}

impl Rival<'_> {
    /// Enqueues the workload's job, or with no scratch yet, learns how much it needs.
    pub(super) fn run(&mut self, workload: &mut Workload) -> Result<()> {
        let mut arguments = Arguments {
            inputs: [null(); 2],
            outputs: [null_mut(); 3],
            scratch: null_mut(),
            scratch_bytes: self.scratch_bytes,
            stream: workload.queue.raw_stream().context("a peer needs a GPU")?,
            items: workload.len.try_into().context("a peer takes fewer than 2^31 items")?,
            bins: if let Job::Histogram { bins, .. } = workload.job { bins.try_into()? } else { 0 },
            second_input_bytes: workload.inputs.get(1).map_or(0, Buffer::len),
        };
        for (pointer, input) in arguments.inputs.iter_mut().zip(&workload.inputs) {
            *pointer = input.as_slice().as_ptr();
        }
        for (pointer, output) in arguments.outputs.iter_mut().zip(&mut workload.outputs) {
            *pointer = output.as_slice_mut().as_mut_ptr();
        }
        if let Some(scratch) = &mut self.scratch {
            arguments.scratch = scratch.as_slice_mut().as_mut_ptr();
        }
        // SAFETY: the row pairs this function with the job, so the buffers are large enough for it,
        // and it uses them on their own queue's stream.
        let failure = unsafe { (self.function)(&mut arguments) };
        if !failure.is_null() {
            // SAFETY: a failure is a static C string.
            bail!("{}", unsafe { CStr::from_ptr(failure) }.to_string_lossy());
        }
        self.scratch_bytes = arguments.scratch_bytes;
        Ok(())
    }
}
