//! Launches closures as kernels.

use simt::sim::{self, Options, Report};
use simt::{Arena, Global, HostKernel, KernelInfo, Shared};
use std::cell::Cell;

/// Workgroup memory that every [`run`] provides.
pub(crate) const WORDS: Shared<u32> = Arena::new().take(1024);

pub(crate) fn launch(
    info: KernelInfo,
    blocks: u32,
    options: &Options,
    body: &dyn Fn(),
) -> Result<(), Report> {
    unsafe fn entry(params: *const u8) {
        // SAFETY: `launch` passes the address of `body`.
        unsafe { (*params.cast::<&dyn Fn()>())() }
    }
    let kernel = HostKernel::new("planted", info, entry);
    // SAFETY: the parameters are what `entry` expects, and each test's buffers outlive its launches.
    unsafe { sim::launch(&kernel, blocks, (&raw const body).cast(), options) }
}

pub(crate) fn with_shared(threads: usize, bytes: usize) -> KernelInfo {
    let mut arena = Arena::new();
    arena.take::<u8>(bytes);
    KernelInfo::new(threads).with_shared(arena)
}

pub(crate) fn run(
    blocks: u32,
    threads: usize,
    options: &Options,
    body: &dyn Fn(),
) -> Result<(), Report> {
    launch(with_shared(threads, 4 * WORDS.len()), blocks, options, body)
}

/// Both wave widths, under a few seeds.
pub(crate) fn machines() -> impl Iterator<Item = Options> {
    [32, 64]
        .into_iter()
        .flat_map(|lanes| (0..4).map(move |seed| Options::new(lanes).with_seed(seed)))
}

/// On every machine, `body(true)` must give a report that is `expected` and points into the
/// caller's file, and `body(false)` must pass.
#[track_caller]
pub(crate) fn twins(
    blocks: u32,
    threads: usize,
    body: &dyn Fn(bool),
    expected: &dyn Fn(&Report) -> bool,
) {
    for options in machines() {
        let report =
            run(blocks, threads, &options, &|| body(true)).expect_err("the bug went unseen");
        assert!(expected(&report), "{report}");
        assert_eq!(report.location.file, std::panic::Location::caller().file(), "{report}");
        assert_eq!(run(blocks, threads, &options, &|| body(false)), Ok(()));
    }
}

#[derive(Clone)]
#[repr(align(16))]
struct Vector(Cell<[u32; 4]>);

/// Zeroed, vector-aligned device memory.
pub(crate) struct Buffer(Vec<Vector>, usize);

impl Buffer {
    pub(crate) fn new(words: usize) -> Self {
        Self(vec![Vector(Cell::default()); words.div_ceil(4)], words)
    }

    pub(crate) fn global(&self) -> Global<u32> {
        // SAFETY: the words are in cells, and tests keep the buffer until their launches are done.
        unsafe { Global::from_raw_parts(self.0.as_ptr().cast_mut().cast(), self.1) }
    }

    pub(crate) fn to_vec(&self) -> Vec<u32> {
        self.0.iter().flat_map(|vector| vector.0.get()).take(self.1).collect()
    }
}
