//! The [`Driver`] of a GPU.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "each unsafe method passes its caller's handles and addresses on to the driver, \
              under the trait's one contract"
)]

use super::api::{self, Api, Failure, Pool, PoolProperties, Status, output, unless};
use super::{Gpu, Vendor, fill};
use crate::raw::{
    Address, Direction, Driver, Event, Function, Graph, HostFunction, Launch, Memory, Module,
    Stream, sealed,
};
use crate::{Error, Properties, Result, image, lock};
use std::ffi::{CStr, c_void};
use std::time::Duration;

impl<V: Vendor> Gpu<V> {
    /// A pool of our own, so that keeping freed memory does not change how other libraries behave.
    fn pool(&self, api: &Api) -> Result<Pool, Failure> {
        let mut slot = lock(&self.pool);
        if let Some(pool) = *slot {
            return Ok(pool);
        }
        let keep = u64::MAX;
        // SAFETY: the pointers are to live values of the types that these calls take.
        unsafe {
            let pool =
                output(|pool| api.create_pool(pool, &PoolProperties::on_device(self.device)))?;
            *slot = Some(pool);
            api.set_pool_attribute(pool, api::POOL_RELEASE_THRESHOLD, Address::of(&keep))?;
            Ok(pool)
        }
    }

    /// Drivers misjudge sizes that are near overflow, and hang on more managed memory than exists.
    fn could_hold(&self, bytes: usize) -> bool {
        bytes as u64 <= self.properties.max_allocation_bytes
    }
}

impl<V: Vendor> sealed::Sealed for Gpu<V> {}

impl<V: Vendor> Driver for Gpu<V> {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the call takes nothing.
        self.with(|api| unsafe { api.synchronize() })
    }

    fn allocate(&self, memory: Memory, bytes: usize) -> Result<Option<Address>> {
        if bytes > isize::MAX as usize || memory != Memory::Pinned && !self.could_hold(bytes) {
            return Ok(None);
        }
        self.with(|api| {
            // SAFETY: each call gets a place for its result.
            let address = output(|address| unsafe {
                match memory {
                    Memory::Device => api.allocate(address, bytes),
                    Memory::Pinned => api.allocate_pinned(address, bytes, api::PORTABLE_AND_MAPPED),
                    Memory::Managed => api.allocate_managed(address, bytes, api::ATTACH_GLOBAL),
                }
            });
            unless(Status::OUT_OF_MEMORY, address)
        })
    }

    unsafe fn free(&self, memory: Memory, address: Address) -> Result<()> {
        self.with(|api| match memory {
            Memory::Pinned => api.free_pinned(address),
            Memory::Device | Memory::Managed => api.free(address),
        })
    }

    fn has_pool(&self) -> bool {
        self.has_pools
    }

    unsafe fn allocate_on(&self, stream: Stream, bytes: usize) -> Result<Option<Address>> {
        if !self.could_hold(bytes) {
            return Ok(None);
        }
        self.with(|api| {
            let address =
                output(|address| api.allocate_on(address, bytes, self.pool(api)?, stream));
            unless(Status::OUT_OF_MEMORY, address)
        })
    }

    unsafe fn free_on(&self, stream: Stream, address: Address) -> Result<()> {
        self.with(|api| api.free_on(address, stream))
    }

    fn trim(&self) -> Result<()> {
        let pool = *lock(&self.pool);
        // SAFETY: the pool is never destroyed.
        pool.map_or(Ok(()), |pool| self.with(|api| unsafe { api.trim_pool(pool, 0) }))
    }

    unsafe fn register(&self, address: Address, bytes: usize) -> Result<Address> {
        self.with(|api| {
            api.register(address, bytes, api::PORTABLE_AND_MAPPED)?;
            output(|mapped| api.mapped_address(mapped, address, 0))
                .inspect_err(|_| _ = api.unregister(address))
        })
    }

    unsafe fn unregister(&self, address: Address) -> Result<()> {
        self.with(|api| api.unregister(address))
    }

    unsafe fn copy(
        &self,
        stream: Stream,
        direction: Direction,
        from: Address,
        to: Address,
        bytes: usize,
    ) -> Result<()> {
        self.with(|api| match direction {
            Direction::ToDevice => api.copy_to_device(to, from, bytes, stream),
            Direction::ToHost => api.copy_to_host(to, from, bytes, stream),
            Direction::OnDevice => api.copy_on_device(to, from, bytes, stream),
        })
    }

    unsafe fn fill(&self, stream: Stream, to: Address, pattern: &[u8], count: usize) -> Result<()> {
        self.with(|api| fill::fill(api, stream, to, pattern, count))
    }

    fn create_stream(&self) -> Result<Stream> {
        // SAFETY: the call gets a place for its result.
        self.with(|api| output(|out| unsafe { api.create_stream(out, api::STREAM_NON_BLOCKING) }))
    }

    unsafe fn destroy_stream(&self, stream: Stream) -> Result<()> {
        self.with(|api| api.destroy_stream(stream))
    }

    unsafe fn synchronize_stream(&self, stream: Stream) -> Result<()> {
        self.with(|api| api.synchronize_stream(stream))
    }

    unsafe fn is_idle(&self, stream: Stream) -> Result<bool> {
        self.with(|api| Ok(unless(Status::NOT_READY, api.query_stream(stream))?.is_some()))
    }

    unsafe fn call_host(&self, stream: Stream, function: HostFunction) -> Result<()> {
        unsafe extern "C" fn run(function: *mut c_void) {
            Box::from_raw(function.cast::<HostFunction>())();
        }
        let function = Box::into_raw(Box::new(function));
        self.with(|api| api.call_host(stream, Some(run), Address::of(function)))
            .inspect_err(|_| drop(Box::from_raw(function)))
    }

    unsafe fn record(&self, stream: Stream, timed: bool) -> Result<Event> {
        let flags = if timed { 0 } else { api::EVENT_DISABLE_TIMING };
        self.with(|api| {
            let event = output(|event| api.create_event(event, flags))?;
            api.record(event, stream).inspect_err(|_| _ = api.destroy_event(event))?;
            Ok(event)
        })
    }

    unsafe fn destroy_event(&self, event: Event) -> Result<()> {
        self.with(|api| api.destroy_event(event))
    }

    unsafe fn wait(&self, stream: Stream, event: Event) -> Result<()> {
        self.with(|api| api.wait(stream, event, 0))
    }

    unsafe fn synchronize_event(&self, event: Event) -> Result<()> {
        self.with(|api| api.synchronize_event(event))
    }

    unsafe fn is_complete(&self, event: Event) -> Result<bool> {
        self.with(|api| Ok(unless(Status::NOT_READY, api.query_event(event))?.is_some()))
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration> {
        let milliseconds = self.with(|api| output(|time| api.elapsed(time, start, end)))?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    unsafe fn begin_capture(&self, stream: Stream) -> Result<()> {
        // Relaxed, so that a kernel's first use may load its module during the capture.
        self.with(|api| api.begin_capture(stream, api::CAPTURE_RELAXED))
    }

    unsafe fn is_capturing(&self, stream: Stream) -> Result<bool> {
        self.with(|api| Ok(output(|status| api.capture_status(stream, status))? != 0))
    }

    unsafe fn end_capture(&self, stream: Stream) -> Result<Graph> {
        self.with(|api| {
            let recording = output(|recording| api.end_capture(stream, recording))?;
            let graph = output(|graph| api.instantiate(graph, recording, 0));
            _ = api.destroy_recording(recording);
            graph
        })
    }

    unsafe fn replay(&self, stream: Stream, graph: Graph) -> Result<()> {
        self.with(|api| api.replay(graph, stream))
    }

    unsafe fn destroy_graph(&self, graph: Graph) -> Result<()> {
        self.with(|api| api.destroy_graph(graph))
    }

    fn check_image(&self, image: &[u8]) -> Result<()> {
        image::check(image, &self.target)
            .map_err(|cause| Error::BadImage { target: self.target.clone(), cause })
    }

    unsafe fn load(&self, image: &[u8]) -> Result<Module> {
        self.check_image(image)?;
        // Drivers take no length: they read PTX up to a NUL, and ELF headers in place.
        let mut padded = vec![0u64; image.len() / 8 + 1];
        bytemuck::cast_slice_mut(&mut padded)[..image.len()].copy_from_slice(image);
        let start = Address::of(padded.as_ptr());
        let (module, code) = self.with(|_| self.vendor.load_module(start))?;
        lock(&self.images).insert(module.0.addr(), super::Image { code, _words: padded });
        Ok(module)
    }

    unsafe fn unload(&self, module: Module) -> Result<()> {
        // Taken first, since the handle may be another module's as soon as it is free.
        let Some(image) = lock(&self.images).remove(&module.0.addr()) else { return Ok(()) };
        self.with(|_| self.vendor.unload(image.code)).inspect_err(|_| std::mem::forget(image))
    }

    unsafe fn function(&self, module: Module, name: &CStr) -> Result<Option<Function>> {
        self.with(|api| {
            unless(Status::NOT_FOUND, output(|out| api.function(out, module, name.as_ptr())))
        })
    }

    unsafe fn variable(&self, module: Module, name: &CStr) -> Result<Option<(Address, usize)>> {
        self.with(|api| {
            let mut bytes = 0;
            let address = output(|out| api.variable(out, &mut bytes, module, name.as_ptr()));
            Ok(unless(Status::NOT_FOUND, address)?.map(|address| (address, bytes)))
        })
    }

    unsafe fn arguments_end(&self, function: Function) -> Result<Option<usize>> {
        self.with(|_| Ok(self.vendor.arguments_end(function)))
    }

    unsafe fn allow_shared(&self, function: Function, bytes: u32) -> Result<()> {
        self.with(|_| self.vendor.allow_shared(function, bytes))
    }

    unsafe fn resident_blocks(&self, function: Function, threads: u32, shared: u32) -> Result<u32> {
        let each = self.with(|api| {
            output(|blocks| api.occupancy(blocks, function, threads.cast_signed(), shared as usize))
        })?;
        Ok(each.cast_unsigned().saturating_mul(self.multiprocessors))
    }

    unsafe fn best_block_size(&self, function: Function, shared: usize) -> Result<u32> {
        self.with(|_| self.vendor.best_block_size(function, shared).map(i32::cast_unsigned))
    }

    unsafe fn launch(&self, stream: Stream, function: Function, launch: &Launch) -> Result<()> {
        self.with(|_| self.vendor.launch(stream, function, launch))
    }

    unsafe fn launch_early(
        &self,
        stream: Stream,
        function: Function,
        launch: &Launch,
    ) -> Result<()> {
        self.with(|_| self.vendor.launch_early(stream, function, launch))
    }
}
