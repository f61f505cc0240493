//! The library that stands in for both drivers.
//!
//! Its numbers and layouts are written out from the vendors' headers, not shared with offload.

#![allow(
    unsafe_op_in_unsafe_fn,
    clippy::undocumented_unsafe_blocks,
    reason = "like a driver, every function trusts its caller's pointers"
)]

mod devices;
mod emulator;
mod kernels;
mod memory;
mod streams;

use crate::{Seen, Vendor};
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;
use std::sync::{LazyLock, Mutex};
use std::thread::ThreadId;

/// The error is a `CUresult` or `hipError_t`.
type Result<T = ()> = std::result::Result<T, u32>;

const INVALID_VALUE: u32 = 1;
const OUT_OF_MEMORY: u32 = 2;
const NO_DEVICE: u32 = 100;
const INVALID_CONTEXT: u32 = 201;
const INVALID_HANDLE: u32 = 400;
const NOT_FOUND: u32 = 500;
const NOT_READY: u32 = 600;
const ILLEGAL_ADDRESS: u32 = 700;
const LAUNCH_FAILED: u32 = 719;
const CAPTURE_UNSUPPORTED: u32 = 900;

fn require(condition: bool, status: u32) -> Result {
    if condition { Ok(()) } else { Err(status) }
}

#[derive(Default)]
struct Driver {
    is_hip: bool,
    settings: HashMap<String, String>,
    emulator: Option<emulator::Emulator>,
    seen: Seen,
    last_handle: usize,
    /// Once a kernel has died, every call for the device fails.
    fault: Option<u32>,
    allocations: BTreeMap<usize, memory::Allocation>,
    /// Bytes that were freed to the pool, and that nothing can use until it is trimmed.
    pooled: usize,
    streams: HashMap<usize, streams::Stream>,
    /// The stream behind each device's default one, and behind each thread's.
    default_streams: HashMap<(i32, Option<ThreadId>), usize>,
    events: HashMap<usize, streams::Event>,
    graphs: HashMap<usize, Vec<streams::Work>>,
    modules: HashMap<usize, kernels::Module>,
    functions: HashMap<usize, kernels::Function>,
}

thread_local! {
    /// HIP starts on device 0, and CUDA on none.
    static SELECTED: [Cell<i32>; 2] = const { [Cell::new(-1), Cell::new(0)] };
}

static DRIVERS: LazyLock<[Mutex<Driver>; 2]> = LazyLock::new(|| {
    [("MOCK_CUDA", false), ("MOCK_HIP", true)].map(|(variable, is_hip)| {
        let text = std::env::var(variable).unwrap_or_default();
        let pairs = text.split_whitespace().filter_map(|word| word.split_once('='));
        let settings: HashMap<_, String> =
            pairs.map(|(key, value)| (key.into(), value.into())).collect();
        let emulator = settings.get("emulator").map(|path| emulator::Emulator::open(path));
        Mutex::new(Driver { is_hip, settings, emulator, ..Driver::default() })
    })
});

impl Driver {
    /// A setting, or else its default for CUDA or for HIP.
    fn setting<T: FromStr>(&self, key: &str, defaults: [T; 2]) -> T {
        let given = self.settings.get(key).map(|text| text.parse().ok().expect("a valid setting"));
        given.or_else(|| defaults.into_iter().nth(self.is_hip.into())).unwrap()
    }

    fn selected(&self) -> i32 {
        SELECTED.with(|selected| selected[usize::from(self.is_hip)].get())
    }

    fn select(&self, device: i32) -> Result {
        SELECTED.with(|selected| selected[usize::from(self.is_hip)].set(device));
        Ok(())
    }

    /// The selected device, if it works.
    fn device(&self) -> Result<i32> {
        require(self.selected() >= 0, INVALID_CONTEXT)?;
        self.fault.map_or(Ok(self.selected()), Err)
    }

    /// For what the real HIP runtime does not survive. The device is lost, so that a caller which
    /// ignores this status still fails.
    fn fatal_on_hip(&mut self, reason: &str) -> Result {
        if self.is_hip {
            eprintln!("the real HIP runtime would not survive this: {reason}");
            self.fault = Some(ILLEGAL_ADDRESS);
        }
        require(!self.is_hip, ILLEGAL_ADDRESS)
    }

    fn handle(&mut self) -> usize {
        self.last_handle += 1;
        streams::PER_THREAD + self.last_handle
    }
}

fn call(vendor: Vendor, name: &str, body: impl FnOnce(&mut Driver) -> Result) -> u32 {
    let mut driver = DRIVERS[vendor as usize].lock().unwrap();
    driver.seen.calls += 1;
    match driver.setting(name, [0, 0]) {
        0 => body(&mut driver).err().unwrap_or(0),
        status => status,
    }
}

/// Exports each body under every name before it, as CUDA's function or HIP's by its prefix.
macro_rules! export {
    ($($($name:ident)|+ ($($arguments:tt)*) => |$driver:ident| $body:expr;)*) => {
        $(export!(@each [$($name)+] ($($arguments)*) $driver $body);)*
    };
    (@each [$($name:ident)+] $arguments:tt $driver:ident $body:expr) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name $arguments -> u32 {
            let name = stringify!($name);
            let vendor = if name.starts_with("hip") { $crate::Vendor::Hip } else { $crate::Vendor::Cuda };
            $crate::driver::call(vendor, name, |$driver| $body)
        }
    )+};
}
use export;

unsafe fn put<T>(place: *mut T, value: T) -> Result {
    place.write(value);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn mock_seen(vendor: Vendor) -> Seen {
    let driver = DRIVERS[vendor as usize].lock().unwrap();
    let Driver { allocations, streams, events, graphs, modules, .. } = &*driver;
    Seen {
        modules: modules.len(),
        objects: allocations.len() + streams.len() + events.len() + graphs.len() + modules.len(),
        selected: driver.selected(),
        ..driver.seen
    }
}
