//! Queues: the order in which a device does its work.

mod cache;
#[cfg(feature = "cudarc")]
mod cudarc;
mod event;
mod family;
mod graph;
mod host_word;
mod memory;
mod scratch;
mod stream;

#[cfg(feature = "cudarc")]
pub use cudarc::{CudarcItems, CudarcItemsMut, CudarcScope};
pub use event::Event;
pub(crate) use family::Family;
pub use graph::Graph;
pub use host_word::HostWord;
pub use scratch::Scratch;

use crate::raw::{self, Address, Driver};
use crate::slice::Owner;
use crate::{Backend, Device, Error, Kernel, Result, lock};
use std::ffi::c_void;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use stream::Stream;

/// Work for one device, which runs in the order it was enqueued. Clones are the same queue.
///
/// On a GPU a call returns once its work is enqueued, unless it touches host memory. On the CPU and
/// the simulators the work runs on the caller's thread.
#[derive(Clone)]
pub struct Queue(Arc<Inner>);

struct Inner {
    device: Device,
    owner: Owner,
    stream: Stream,
    /// Keeps the stream alive, if it is cudarc's.
    #[cfg(feature = "cudarc")]
    cudarc: std::sync::OnceLock<Arc<::cudarc::driver::CudaStream>>,
    fault_word: &'static family::FaultRecord,
    pools: Mutex<scratch::Pools>,
    is_capturing: AtomicBool,
    /// Held to begin a capture, and by a trim, which may come from any thread and would spoil one.
    capture_gate: Mutex<()>,
    /// Memory dropped during a capture, which would have recorded its release.
    unreleased: Mutex<Vec<Address>>,
}

impl Queue {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        Self::on(device, Stream::create(device)?)
    }

    /// A queue on another library's `CUstream` or `hipStream_t`; null is the default stream.
    ///
    /// Keep it for as long as the stream is in use: it holds the scratch pool, which only its own
    /// [`trim`](Self::trim) gives back.
    ///
    /// With the per-thread default stream, work goes to the calling thread's. A use by another
    /// thread than the last, even dropping a buffer, first waits for the device.
    ///
    /// # Safety
    /// The stream must belong to `device` (on CUDA, to its primary context), and outlive the queue
    /// and all that is made from it. Its owner must not begin a capture during a call on the queue.
    pub unsafe fn from_raw_stream(device: &Device, stream: *mut c_void) -> Result<Self> {
        match device.backend() {
            Backend::Cuda | Backend::Hip => {
                // SAFETY: the caller's contract.
                Self::on(device, unsafe { Stream::borrow(device, raw::Stream(stream)) })
            }
            backend => Err(Error::Unsupported { backend, operation: "borrow a GPU stream" }),
        }
    }

    fn on(device: &Device, stream: Stream) -> Result<Self> {
        static OWNERS: AtomicU64 = AtomicU64::new(Owner::HOST.0 + 1);
        let queue = Self(Arc::new(Inner {
            fault_word: device.family().take_fault_word(device)?,
            device: device.clone(),
            owner: Owner(OWNERS.fetch_add(1, Relaxed)),
            stream,
            #[cfg(feature = "cudarc")]
            cudarc: Default::default(),
            pools: Mutex::default(),
            is_capturing: AtomicBool::new(false),
            capture_gate: Mutex::default(),
            unreleased: Mutex::default(),
        }));
        // Another thread's trim keeps a listed queue alive, which a borrowed stream need not be.
        if !queue.0.stream.is_borrowed() {
            device.family().add(&queue);
        }
        Ok(queue)
    }

    /// The device that it runs on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Its `CUstream` or `hipStream_t`; `None` if it is not on a GPU.
    pub fn raw_stream(&self) -> Option<*mut c_void> {
        matches!(self.device().backend(), Backend::Cuda | Backend::Hip)
            .then_some(self.0.stream.handle().0)
    }

    /// Enqueues `blocks` blocks of `kernel`, passing it a copy of `params`.
    ///
    /// # Safety
    /// `P` must be laid out as the kernel's parameters, and the kernel must keep [simt]'s rules
    /// with them. Memory that it reads must come from [`global`](Self::global), and memory that it
    /// writes from [`global_mut`](Self::global_mut), of this queue and still borrowed.
    #[inline]
    pub unsafe fn launch<P: Copy>(&self, kernel: &Kernel, blocks: usize, params: &P) -> Result<()> {
        self.device().check_owns("kernel", kernel.device())?;
        let launch = kernel.shape(blocks, std::ptr::from_ref(params).cast(), size_of::<P>())?;
        if blocks == 0 {
            return Ok(());
        }
        // SAFETY: the caller's contract, and the kernel is this device's.
        self.0.stream.with(|driver, stream| unsafe {
            match kernel.awaits_earlier() {
                true => driver.launch_early(stream, kernel.function(), &launch),
                false => driver.launch(stream, kernel.function(), &launch),
            }
        })
    }

    /// Waits for all the work enqueued so far, and returns any fault that it met.
    pub fn synchronize(&self) -> Result<()> {
        self.0.refuse_in_capture("synchronise")?;
        self.0.drain()?;
        if self.0.fault_word[0].load(Relaxed) == 0 {
            return Ok(());
        }
        let [code, halves @ ..] = self.0.fault_word.each_ref().map(|word| word.swap(0, Relaxed));
        let [results, capacity] =
            [0, 2].map(|low| u64::from(halves[low + 1]) << 32 | u64::from(halves[low]));
        match simt::Fault::from_code(code) {
            Some(simt::Fault::OutputTooShort) if results > capacity => {
                Err(Error::OutputTooShort { results, capacity })
            }
            Some(fault) => Err(Error::Fault(fault)),
            // Another thread's synchronisation has just reported it.
            None if code == 0 => Ok(()),
            None => Err(Error::UnknownFault(code)),
        }
    }

    /// One word in which a kernel may store the code of a [`simt::Fault`].
    ///
    /// The next [`synchronize`](Self::synchronize), [`download`](Self::download) or
    /// [`read`](Self::read) clears it and returns the fault. It is host memory that the device
    /// maps, so checking it costs nothing.
    #[inline]
    pub fn fault_word(&self) -> simt::Global<u32> {
        self.fault_record().slice(0, 1)
    }

    /// The fault word, and the numbers that follow it.
    #[doc(hidden)]
    #[inline]
    pub fn fault_record(&self) -> simt::Global<u32> {
        let words = self.0.fault_word;
        // SAFETY: the words last as long as the queue, which a launch must keep anyway.
        unsafe { simt::Global::from_raw_parts(words.as_ptr().cast_mut().cast(), words.len()) }
    }

    #[inline]
    pub(crate) fn owner(&self) -> Owner {
        self.0.owner
    }

    #[inline]
    fn driver(&self) -> &dyn Driver {
        self.0.device.driver()
    }
}

impl Inner {
    fn is_capturing(&self) -> bool {
        // A borrowed stream's owner may capture it too.
        self.is_capturing.load(Relaxed)
            // SAFETY: the stream outlives the queue.
            || self.stream.is_borrowed() && unsafe { self.device.driver().is_capturing(self.stream.handle()) }.unwrap_or(false)
    }

    fn refuse_in_capture(&self, operation: &'static str) -> Result<()> {
        if self.is_capturing() { Err(Error::Capturing { operation }) } else { Ok(()) }
    }

    /// Waits for the stream, leaving the fault word as it is.
    fn drain(&self) -> Result<()> {
        let released = self.cache().map(|cache| (cache, lock(cache).take_pending(self.owner)));
        // SAFETY: the stream outlives the queue.
        let result =
            self.stream.with(|driver, stream| unsafe { driver.synchronize_stream(stream) });
        if let (Ok(()), Some((cache, blocks))) = (&result, released) {
            lock(cache).settle(blocks);
        }
        // A kernel that was stopped half way has not left its stamps in order.
        result.inspect_err(|_| self.release_idle_scratch())
    }

    /// # Safety
    /// `address` must be an allocation from the pool, with no use after this queue's work so far.
    unsafe fn release(&self, address: Address) {
        if self.is_capturing() {
            return lock(&self.unreleased).push(address);
        }
        if let Some(cache) = self.cache() {
            return lock(cache).release(self.owner, address);
        }
        // SAFETY: the caller's contract. Only a lost device fails this, and its memory is gone.
        _ = self.stream.with(|driver, stream| unsafe { driver.free_on(stream, address) });
    }

    /// What stands in for the driver's pool, if it has none.
    fn cache(&self) -> Option<&Mutex<cache::Cache>> {
        (!self.device.driver().has_pool()).then(|| &self.device.family().cache)
    }

    /// Returns what the queue keeps to the device's pool.
    fn trim(&self) -> Result<()> {
        let _gate = lock(&self.capture_gate);
        if self.is_capturing() {
            return Ok(());
        }
        self.release_idle_scratch();
        self.release_deferred();
        match self.device.backend() {
            Backend::Cuda | Backend::Hip => self.drain(),
            // The host frees at once, and a wait there would take another queue's report.
            Backend::Cpu | Backend::Sim => Ok(()),
        }
    }

    fn release_deferred(&self) {
        let addresses = std::mem::take(&mut *lock(&self.unreleased));
        for address in addresses {
            // SAFETY: it was passed to `release` before.
            unsafe { self.release(address) };
        }
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.release_idle_scratch();
        self.release_deferred();
        self.device.family().remove(self);
    }
}

impl PartialEq for Queue {
    fn eq(&self, other: &Self) -> bool {
        self.owner() == other.owner()
    }
}

impl Eq for Queue {}

impl fmt::Debug for Queue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Queue({} on {})", self.owner().0, self.device())
    }
}
