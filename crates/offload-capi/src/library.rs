//! All that exists between `olInit` and the last `olShutDown`.

use crate::device::Device;
use crate::lock;
use crate::memory::{Allocations, Registrations};
use crate::program::{Program, Symbol};
use crate::queue::{Event, Queue};
use crate::result::{Code, Result};
use offload::Platform;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Any of the API's handle types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    /// No object.
    pub const NULL: Self = Self(0);
}

/// The live objects of one kind, oldest first.
pub(crate) struct Table<T> {
    objects: Mutex<BTreeMap<Handle, Arc<T>>>,
    /// What any other handle gives.
    refusal: (Code, &'static str),
}

impl<T> Table<T> {
    fn new(code: Code, kind: &'static str) -> Self {
        Self { objects: Mutex::default(), refusal: (code, kind) }
    }

    pub(crate) fn add(&self, object: T) -> Handle {
        // Far from small integers, which are the likeliest garbage.
        static NEXT: AtomicUsize = AtomicUsize::new(0x1f0 << (usize::BITS - 16));
        let handle = Handle(NEXT.fetch_add(1, Relaxed));
        lock(&self.objects).insert(handle, Arc::new(object));
        handle
    }

    pub(crate) fn get(&self, handle: Handle) -> Result<Arc<T>> {
        self.found(lock(&self.objects).get(&handle).cloned())
    }

    /// The object goes when the last call that is using it returns.
    pub(crate) fn remove(&self, handle: Handle) -> Result<Arc<T>> {
        self.found(lock(&self.objects).remove(&handle))
    }

    pub(crate) fn handles(&self) -> Vec<Handle> {
        lock(&self.objects).keys().copied().collect()
    }

    fn found(&self, object: Option<Arc<T>>) -> Result<Arc<T>> {
        let (code, kind) = self.refusal;
        object.ok_or_else(|| code.because(format!("the handle is not that of a live {kind}")))
    }
}

/// The fields are in the order in which they are released.
pub(crate) struct Library {
    pub(crate) events: Table<Event>,
    pub(crate) queues: Table<Queue>,
    pub(crate) symbols: Table<Symbol>,
    pub(crate) programs: Table<Program>,
    pub(crate) registrations: Registrations,
    pub(crate) allocations: Allocations,
    pub(crate) devices: Table<Device>,
    pub(crate) platforms: Table<Platform>,
}

/// The library, and how many `olInit`s are outstanding.
static CURRENT: Mutex<Option<(Arc<Library>, usize)>> = Mutex::new(None);

fn uninitialized() -> crate::result::Error {
    Code::Uninitialized.because("call olInit first")
}

impl Library {
    pub(crate) fn current() -> Result<Arc<Self>> {
        lock(&CURRENT).as_ref().map(|(library, _)| library.clone()).ok_or_else(uninitialized)
    }

    pub(crate) fn init() -> Result {
        lock(&CURRENT).get_or_insert_with(|| (Arc::new(Self::new()), 0)).1 += 1;
        Ok(())
    }

    pub(crate) fn shut_down(&self) -> Result {
        let mut current = lock(&CURRENT);
        current.as_mut().ok_or_else(uninitialized)?.1 -= 1;
        // The caller's `Arc` releases everything, outside the lock.
        current.take_if(|(_, users)| *users == 0);
        Ok(())
    }

    fn new() -> Self {
        // LLVM has no code for a bad program or symbol.
        let library = Self {
            events: Table::new(Code::InvalidEvent, "event"),
            queues: Table::new(Code::InvalidQueue, "queue"),
            symbols: Table::new(Code::InvalidArgument, "symbol"),
            programs: Table::new(Code::InvalidArgument, "program"),
            registrations: Registrations::default(),
            allocations: Allocations::default(),
            devices: Table::new(Code::InvalidDevice, "device"),
            platforms: Table::new(Code::InvalidPlatform, "platform"),
        };
        for family in offload::Device::all().chunk_by(|a, b| a.backend() == b.backend()) {
            let platform = library.platforms.add(family[0].backend().platform());
            for device in family {
                library.devices.add(Device::new(device.clone(), platform));
            }
        }
        library
    }
}

impl Drop for Library {
    /// No host function may run once the program has shut the library down.
    fn drop(&mut self) {
        lock(&self.devices.objects).values().for_each(|device| device.finish());
    }
}
