//! Finding and loading kernels: the built-in ones, and those of users' crates.

use crate::{Error, Result};
use offload::{Backend, Device, Program, Queue};
use prim_kernels::instance::{ABI, Instance, Packs, is_this_version};
use rayon::prelude::*;
use simt::Library;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

static BUILT_IN: Program = program(&simt::library!(), ABI);

const fn program(library: &Library, abi: u32) -> Program {
    Program::new(library.name, library.packs, &[]).with_abi(abi)
}

/// The best device that has the built-in kernels: [`Device::best`], passing over a GPU for which none
/// were built.
pub fn best_device() -> Result<Device> {
    // A pack that is there but unusable is an error at the first call, and no reason to go slowly.
    Ok(Device::best_for(|gpu| match BUILT_IN.check(gpu) {
        Err(missing @ offload::Error::NoPack { .. }) => Err(missing),
        _ => Ok(()),
    })?)
}

/// Loads every built-in kernel now, on all cores, so that no later call waits for the driver to
/// compile one. A server might do this as it starts.
pub fn load_kernels(device: &Device) -> Result<()> {
    let names = BUILT_IN.packed_kernels(device)?.into_par_iter().with_max_len(1);
    Ok(names.try_for_each(|name| BUILT_IN.kernel(device, &name).map(drop))?)
}

/// The program of a user's crate. Like the crate, it lasts as long as the process.
fn program_of(packs: &'static Packs) -> &'static Program {
    static KNOWN: Mutex<Vec<(&Packs, &Program)>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, program)) = known.iter().find(|(other, _)| std::ptr::eq(*other, packs)) {
        return program;
    }
    let program = Box::leak(Box::new(program(packs.library(), packs.abi())));
    known.push((packs, program));
    program
}

/// Of the two things that a user's ABI number covers, names the one that differs.
fn explain(error: offload::Error) -> Error {
    match error {
        offload::Error::PackAbi { pack, found, .. } if is_this_version(found) => {
            Error::LayoutsDiffer { pack }
        }
        other => other.into(),
    }
}

thread_local! {
    static LOADED: RefCell<Option<Vec<simt::KernelInfo>>> = const { RefCell::new(None) };
}

/// The shapes of the kernels that `calls` loads or considers on this thread, so that tests can aim at
/// the edges of their tiles.
pub fn kernels_loaded(calls: impl FnOnce()) -> Vec<simt::KernelInfo> {
    let outer = LOADED.replace(Some(Vec::new()));
    calls();
    LOADED.replace(outer).unwrap_or_default()
}

fn owner<P>(instance: &Instance<P>) -> &'static Program {
    instance.library().map_or(&BUILT_IN, program_of)
}

/// The kernel, if it comes from no pack: a tuner's, or the simulator's.
fn unpacked<P>(
    device: &Device,
    instance: &Instance<P>,
) -> Option<offload::Result<offload::Kernel>> {
    let host = instance.host().filter(|_| device.backend() == Backend::Sim);
    let simulated = || host.map(|host| offload::Kernel::simulated(device, host));
    offload::substitute(instance.name()).map(Ok).or_else(simulated)
}

fn note(info: simt::KernelInfo) {
    // The list is gone only while the thread ends, when nobody is watching.
    let _ = LOADED.try_with(|list| list.borrow_mut().as_mut().map(|it| it.push(info)));
}

/// A loaded kernel whose parameters are a `P`.
pub(super) struct Kernel<P> {
    loaded: offload::Kernel,
    params: PhantomData<fn(P)>,
}

impl<P: Copy> Kernel<P> {
    pub(super) fn load(device: &Device, instance: Instance<P>) -> Result<Self> {
        let loaded = match unpacked(device, &instance) {
            Some(kernel) => kernel,
            None => owner(&instance).kernel(device, instance.name()),
        }
        .map_err(explain)?;
        note(loaded.info());
        Ok(Self { loaded, params: PhantomData })
    }

    /// The shape of a kernel that may not be launched, without the wait for the driver to compile it.
    pub(super) fn shape(device: &Device, instance: &Instance<P>) -> Result<simt::KernelInfo> {
        match unpacked(device, instance) {
            Some(kernel) => kernel.map(|kernel| kernel.info()),
            None => owner(instance).info(device, instance.name()),
        }
        .map_err(explain)
        .inspect(|&info| note(info))
    }

    /// The kernel, if a block of it takes `len` items at a time.
    pub(super) fn holding(
        device: &Device,
        instance: Instance<P>,
        len: usize,
    ) -> Result<Option<Self>> {
        let fits = len <= prim_kernels::device::tile_items(&Self::shape(device, &instance)?);
        fits.then(|| Self::load(device, instance)).transpose()
    }

    pub(super) fn info(&self) -> simt::KernelInfo {
        self.loaded.info()
    }

    /// The items that a block takes at a time.
    pub(super) fn tile_items(&self) -> usize {
        prim_kernels::device::tile_items(&self.loaded.info()).max(1)
    }

    /// The grid that has a block for each tile of `len` items. Even with none, one block checks a
    /// length held on the device.
    pub(super) fn tiles(&self, len: usize) -> usize {
        len.div_ceil(self.tile_items()).max(1)
    }

    /// The grid of a kernel that sweeps `len` items: no more blocks than run at once.
    pub(super) fn sweep_blocks(&self, len: usize) -> usize {
        self.tiles(len).min(self.resident_blocks())
    }

    /// How many blocks run at once.
    pub(super) fn resident_blocks(&self) -> usize {
        self.loaded.resident_blocks() as usize
    }

    /// # Safety
    /// `params` and `blocks` must be as the kernel's documentation asks, and the memory the queue's.
    pub(super) unsafe fn launch(&self, queue: &Queue, blocks: usize, params: &P) -> Result<()> {
        // SAFETY: the instance's type says that these are its parameters; the rest is the caller's.
        Ok(unsafe { queue.launch(&self.loaded, blocks, params) }?)
    }
}
