//! The [`Driver`] of the CPU and the simulators, whose device memory is host memory.
//!
//! A stream's handle is a boxed `Arc<HostStream>`, an event's a boxed [`Moment`], a graph's a boxed
//! `Vec<Step>`, and a function's a `&'static HostKernel`.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "each unsafe method reads its caller's handles as the types above and uses its \
              addresses, under the trait's one contract"
)]

mod facts;
mod memory;
mod stream;

use crate::device::Discovery;
use crate::raw::{
    Address, Direction, Driver, Event, Function, Graph, HostFunction, Launch, Memory, Module,
    Stream, sealed,
};
use crate::{Backend, Device, Error, Properties, Result};
use std::ffi::{CStr, c_void};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use stream::{HostStream, Step};

/// Enough for grids that are sized by the device to have blocks that wait for each other.
const SIMULATED_UNITS: u32 = 2;

/// When an event completed.
type Moment = Arc<OnceLock<Instant>>;

#[derive(Default)]
struct Host {
    #[cfg(feature = "sim")]
    simulator: Option<simt::sim::Options>,
    properties: OnceLock<Properties>,
}

pub(crate) fn discover_cpu() -> Discovery {
    let threads = facts::hardware_threads();
    let cpu = Device::new(Backend::Cpu, "cpu".into(), "cpu".into(), threads, Host::default());
    Discovery { devices: vec![cpu], problem: None, misses_a_gpu: false }
}

pub(crate) fn discover_simulators() -> Discovery {
    cfg_select! {
        feature = "sim" => {
            let devices = [32, 64].map(|lanes| simulator(simt::sim::Options::new(lanes)));
            Discovery { devices: devices.into(), problem: None, misses_a_gpu: false }
        }
        _ => {
            let problem = Some(crate::Unavailable::NotBuilt);
            Discovery { devices: Vec::new(), problem, misses_a_gpu: false }
        }
    }
}

#[cfg(feature = "sim")]
pub(crate) fn simulator(options: simt::sim::Options) -> Device {
    let label = format!("sim{}", options.lanes);
    let host = Host { simulator: Some(options), ..Host::default() };
    Device::new(Backend::Sim, label, "sim".into(), SIMULATED_UNITS, host)
}

fn into_handle<T>(value: T) -> *mut c_void {
    Box::into_raw(Box::new(value)).cast()
}

unsafe fn host_stream<'a>(stream: Stream) -> &'a Arc<HostStream> {
    &*stream.0.cast()
}

unsafe fn moment<'a>(event: Event) -> &'a Moment {
    &*event.0.cast()
}

impl Host {
    fn backend(&self) -> Backend {
        #[cfg(feature = "sim")]
        if self.simulator.is_some() {
            return Backend::Sim;
        }
        Backend::Cpu
    }

    fn cannot<T>(&self, operation: &'static str) -> Result<T> {
        Err(Error::Unsupported { backend: self.backend(), operation })
    }
}

impl sealed::Sealed for Host {}

impl Driver for Host {
    fn properties(&self) -> &Properties {
        #[cfg(feature = "sim")]
        if let Some(options) = &self.simulator {
            return self.properties.get_or_init(|| facts::simulator(options.lanes));
        }
        self.properties.get_or_init(facts::cpu)
    }

    fn synchronize(&self) -> Result<()> {
        stream::synchronize_all();
        Ok(())
    }

    fn allocate(&self, _: Memory, bytes: usize) -> Result<Option<Address>> {
        // The system grants more than it has, and kills the process that touches it. Small requests
        // skip the check, so that they need not wait for the properties.
        let is_hopeless =
            bytes > 1 << 30 && (1..bytes as u64).contains(&self.properties().max_allocation_bytes);
        Ok(if is_hopeless { None } else { memory::allocate(bytes) })
    }

    unsafe fn free(&self, _: Memory, address: Address) -> Result<()> {
        // Programs written for GPUs count on this wait.
        stream::synchronize_all();
        memory::free(address);
        Ok(())
    }

    fn has_pool(&self) -> bool {
        true
    }

    unsafe fn allocate_on(&self, _: Stream, bytes: usize) -> Result<Option<Address>> {
        self.allocate(Memory::Device, bytes)
    }

    unsafe fn free_on(&self, stream: Stream, address: Address) -> Result<()> {
        host_stream(stream).in_order(move || memory::free(address));
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        Ok(())
    }

    unsafe fn register(&self, address: Address, _: usize) -> Result<Address> {
        Ok(address)
    }

    unsafe fn unregister(&self, _: Address) -> Result<()> {
        Ok(())
    }

    unsafe fn copy(
        &self,
        stream: Stream,
        _: Direction,
        from: Address,
        to: Address,
        bytes: usize,
    ) -> Result<()> {
        host_stream(stream).submit(move || {
            let (from, to) = (from, to);
            to.0.copy_from(from.0, bytes);
            Ok(())
        });
        Ok(())
    }

    unsafe fn fill(&self, stream: Stream, to: Address, pattern: &[u8], count: usize) -> Result<()> {
        let pattern = pattern.to_vec();
        host_stream(stream).submit(move || {
            memory::fill(to, &pattern, count);
            Ok(())
        });
        Ok(())
    }

    fn create_stream(&self) -> Result<Stream> {
        Ok(Stream(into_handle(Arc::<HostStream>::default())))
    }

    unsafe fn destroy_stream(&self, stream: Stream) -> Result<()> {
        drop(Box::from_raw(stream.0.cast::<Arc<HostStream>>()));
        Ok(())
    }

    unsafe fn synchronize_stream(&self, stream: Stream) -> Result<()> {
        host_stream(stream).synchronize()
    }

    unsafe fn is_idle(&self, stream: Stream) -> Result<bool> {
        Ok(!host_stream(stream).state().has_worker)
    }

    unsafe fn call_host(&self, stream: Stream, function: HostFunction) -> Result<()> {
        host_stream(stream).defer(function).or_else(|_| self.cannot("start another thread"))
    }

    unsafe fn record(&self, stream: Stream, _: bool) -> Result<Event> {
        let moment = Moment::default();
        let event = Event(into_handle(moment.clone()));
        host_stream(stream).in_order(move || _ = moment.set(Instant::now()));
        Ok(event)
    }

    unsafe fn destroy_event(&self, event: Event) -> Result<()> {
        drop(Box::from_raw(event.0.cast::<Moment>()));
        Ok(())
    }

    unsafe fn wait(&self, stream: Stream, event: Event) -> Result<()> {
        if self.is_complete(event)? {
            return Ok(());
        }
        let moment = moment(event).clone();
        self.call_host(stream, Box::new(move || _ = moment.wait()))
    }

    unsafe fn synchronize_event(&self, event: Event) -> Result<()> {
        moment(event).wait();
        Ok(())
    }

    unsafe fn is_complete(&self, event: Event) -> Result<bool> {
        Ok(moment(event).get().is_some())
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration> {
        Ok(moment(end).wait().saturating_duration_since(*moment(start).wait()))
    }

    unsafe fn begin_capture(&self, stream: Stream) -> Result<()> {
        // Libraries do their work for the CPU themselves, where no stream could record it.
        if self.backend() == Backend::Cpu {
            return self.cannot("capture a graph");
        }
        host_stream(stream).state().capture = Some(Vec::new());
        Ok(())
    }

    unsafe fn is_capturing(&self, stream: Stream) -> Result<bool> {
        Ok(host_stream(stream).state().capture.is_some())
    }

    unsafe fn end_capture(&self, stream: Stream) -> Result<Graph> {
        Ok(Graph(into_handle(host_stream(stream).state().capture.take().unwrap_or_default())))
    }

    unsafe fn replay(&self, stream: Stream, graph: Graph) -> Result<()> {
        for step in (*graph.0.cast::<Vec<Step>>()).clone() {
            host_stream(stream).submit(move || step());
        }
        Ok(())
    }

    unsafe fn destroy_graph(&self, graph: Graph) -> Result<()> {
        drop(Box::from_raw(graph.0.cast::<Vec<Step>>()));
        Ok(())
    }

    fn check_image(&self, _: &[u8]) -> Result<()> {
        self.cannot("load GPU code")
    }

    unsafe fn load(&self, _: &[u8]) -> Result<Module> {
        self.cannot("load GPU code")
    }

    unsafe fn unload(&self, _: Module) -> Result<()> {
        self.cannot("load GPU code")
    }

    unsafe fn function(&self, _: Module, _: &CStr) -> Result<Option<Function>> {
        self.cannot("load GPU code")
    }

    unsafe fn variable(&self, _: Module, _: &CStr) -> Result<Option<(Address, usize)>> {
        self.cannot("load GPU code")
    }

    unsafe fn arguments_end(&self, _: Function) -> Result<Option<usize>> {
        Ok(None)
    }

    unsafe fn allow_shared(&self, _: Function, _: u32) -> Result<()> {
        Ok(())
    }

    unsafe fn resident_blocks(&self, _: Function, _: u32, _: u32) -> Result<u32> {
        Ok(SIMULATED_UNITS)
    }

    unsafe fn best_block_size(&self, function: Function, _: usize) -> Result<u32> {
        Ok((*function.0.cast::<simt::HostKernel>()).info.threads)
    }

    #[cfg_attr(not(feature = "sim"), allow(unused_variables, reason = "only simulators launch"))]
    unsafe fn launch(&self, stream: Stream, function: Function, launch: &Launch) -> Result<()> {
        #[cfg(feature = "sim")]
        if let Some(options) = self.simulator.clone() {
            #[repr(C, align(256))]
            struct Aligned([u8; 256]);

            let (kernel, blocks) = (*function.0.cast::<simt::HostKernel>(), launch.grid[0]);
            let mut params = Box::<[Aligned]>::new_uninit_slice(launch.params_bytes.div_ceil(256));
            params.as_mut_ptr().cast::<u8>().copy_from(launch.params, launch.params_bytes);
            host_stream(stream).submit(move || {
                simt::sim::launch(&kernel, blocks, params.as_ptr().cast(), &options)
                    .map_err(|report| Error::Simulator(report.into()))
            });
            return Ok(());
        }
        self.cannot("run kernels")
    }
}
