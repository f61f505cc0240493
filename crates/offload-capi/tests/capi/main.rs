//! The C API, called as C would, on a machine with mock GPUs of both vendors.

#![allow(
    unsafe_op_in_unsafe_fn,
    clippy::undocumented_unsafe_blocks,
    reason = "every pointer is to a live local, or is a wrong one that the call must refuse"
)]

mod lifetimes;
mod memory;
mod programs;
mod queries;
mod queues;

use mock_driver::Machine;
use offload_capi::*;
use std::convert::Infallible;
use std::ffi::{CStr, c_void};
use std::ptr;

type Outcome = Option<&'static Report>;
type Query<S> = unsafe extern "C" fn(S, u32, usize, *mut c_void) -> Outcome;

const NULL: Handle = Handle::NULL;
const NOWHERE: *mut c_void = ptr::null_mut();
const BAD_ENUM: u32 = 0x7fff_ffff;

#[derive(Clone, Copy)]
struct Devices {
    hip: Handle,
    cuda: Handle,
    other_cuda: Handle,
    host: Handle,
}

impl Devices {
    unsafe fn list() -> Self {
        unsafe extern "C" fn push(device: Handle, list: *mut c_void) -> bool {
            (*list.cast::<Vec<Handle>>()).push(device);
            true
        }
        let mut list = Vec::<Handle>::new();
        ok(olIterateDevices(Some(push), to(&mut list)));
        let [hip, cuda, other_cuda, host] = list.try_into().unwrap();
        Self { hip, cuda, other_cuda, host }
    }

    /// One of each platform.
    fn each(self) -> [Handle; 3] {
        [self.hip, self.cuda, self.host]
    }
}

/// Runs `test` between `olInit` and `olShutDown`, in a process of its own.
fn with_devices(test: impl FnOnce(Devices)) {
    Machine::new("devices=2", "").run(|| unsafe {
        ok(olInit());
        test(Devices::list());
        ok(olShutDown());
        Ok::<_, Infallible>(())
    });
}

#[track_caller]
fn ok(outcome: Outcome) {
    if let Some(report) = outcome {
        panic!("{:?}: {:?}", report.code, unsafe { CStr::from_ptr(report.details) });
    }
}

#[track_caller]
fn fails(code: Code, outcome: Outcome) {
    assert_eq!(outcome.map(|report| report.code), Some(code));
}

fn to<T: ?Sized>(value: &mut T) -> *mut c_void {
    ptr::from_mut(value).cast()
}

fn from<T: ?Sized>(value: &T) -> *const c_void {
    ptr::from_ref(value).cast()
}

/// What a call writes through its last argument.
#[track_caller]
fn made<T: Default>(call: impl FnOnce(*mut T) -> Outcome) -> T {
    let mut value = T::default();
    ok(call(&mut value));
    value
}

#[track_caller]
unsafe fn info<T: Default, S>(query: Query<S>, subject: S, property: u32) -> T {
    made(|value: *mut T| query(subject, property, size_of::<T>(), value.cast()))
}

unsafe fn queue_on(device: Handle) -> Handle {
    made(|queue| olCreateQueue(device, queue))
}

unsafe fn allocate(device: Handle, bytes: usize) -> *mut c_void {
    made(|address| olMemAlloc(device, 1, bytes, address))
}
