//! The 35 functions. Each has a twin that also takes the caller's place in its source, and ignores it.

#![allow(non_snake_case, reason = "LLVM's names")]
#![allow(clippy::missing_safety_doc, reason = "the header gives each function's contract")]

use crate::library::{Handle, Library};
use crate::program::LaunchSize;
use crate::result::{Report, guard};
use std::ffi::{c_char, c_void};

macro_rules! export {
    ($name:ident | $twin:ident ($($argument:ident: $type:ty),*) $body:block) => {
        #[doc = concat!("`", stringify!($name), "`, as the header describes it.")]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> Option<&'static Report> {
            guard(|| $body)
        }

        #[doc = concat!("The same as [`", stringify!($name), "`].")]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $twin($($argument: $type,)* _location: *const c_void) -> Option<&'static Report> {
            $name($($argument),*)
        }
    };
}

/// Functions that call a method of the initialised library.
macro_rules! methods {
    ($($name:ident | $twin:ident $arguments:tt => $method:ident $passed:tt;)*) => {
        $(export!($name | $twin $arguments { Library::current()?.$method $passed });)*
    };
}

/// Pairs of functions that give a property's value and its size.
macro_rules! queries {
    ($($subject:ty => $query:ident: $value:ident | $value_twin:ident, $size:ident | $size_twin:ident;)*) => {$(
        methods! {
            $value | $value_twin (subject: $subject, property: u32, size: usize, value: *mut c_void)
                => info(Library::$query, subject, property, size, value);
            $size | $size_twin (subject: $subject, property: u32, size: *mut usize)
                => info_size(Library::$query, subject, property, size);
        }
    )*};
}

export!(olInit | olInitWithCodeLoc () { Library::init() });

methods! {
    olShutDown | olShutDownWithCodeLoc () => shut_down();
    olIterateDevices | olIterateDevicesWithCodeLoc
        (callback: Option<unsafe extern "C" fn(Handle, *mut c_void) -> bool>, data: *mut c_void)
        => iterate_devices(callback, data);
    olMemAlloc | olMemAllocWithCodeLoc
        (device: Handle, kind: u32, size: usize, address: *mut *mut c_void)
        => allocate(device, kind, size, address);
    olMemFree | olMemFreeWithCodeLoc (address: *mut c_void) => free(address);
    olMemRegister | olMemRegisterWithCodeLoc
        (device: Handle, address: *mut c_void, size: usize, _flags: u32, pinned: *mut *mut c_void)
        => register(device, address, size, pinned);
    olMemUnregister | olMemUnregisterWithCodeLoc (device: Handle, address: *mut c_void)
        => unregister(device, address);
    olMemcpy | olMemcpyWithCodeLoc
        (queue: Handle, to: *mut c_void, to_device: Handle,
         from: *const c_void, from_device: Handle, size: usize)
        => copy(queue, (to, to_device), (from, from_device), size);
    olMemFill | olMemFillWithCodeLoc
        (queue: Handle, address: *mut c_void, pattern_size: usize,
         pattern: *const c_void, size: usize)
        => fill(queue, address, pattern_size, pattern, size);
    olCreateQueue | olCreateQueueWithCodeLoc (device: Handle, queue: *mut Handle)
        => create_queue(device, queue);
    olDestroyQueue | olDestroyQueueWithCodeLoc (queue: Handle) => destroy_queue(queue);
    olSyncQueue | olSyncQueueWithCodeLoc (queue: Handle) => sync_queue(queue);
    olWaitEvents | olWaitEventsWithCodeLoc (queue: Handle, events: *const Handle, count: usize)
        => wait_events(queue, events, count);
    olLaunchHostFunction | olLaunchHostFunctionWithCodeLoc
        (queue: Handle, callback: Option<unsafe extern "C" fn(*mut c_void)>, data: *mut c_void)
        => launch_host_function(queue, callback, data);
    olCreateEvent | olCreateEventWithCodeLoc (queue: Handle, event: *mut Handle)
        => create_event(queue, event);
    olDestroyEvent | olDestroyEventWithCodeLoc (event: Handle) => destroy_event(event);
    olSyncEvent | olSyncEventWithCodeLoc (event: Handle) => sync_event(event);
    olIsValidBinary | olIsValidBinaryWithCodeLoc
        (device: Handle, image: *const c_void, size: usize, is_valid: *mut bool)
        => is_valid_binary(device, image, size, is_valid);
    olCreateProgram | olCreateProgramWithCodeLoc
        (device: Handle, image: *const c_void, size: usize, program: *mut Handle)
        => create_program(device, image, size, program);
    olDestroyProgram | olDestroyProgramWithCodeLoc (program: Handle) => destroy_program(program);
    olGetSymbol | olGetSymbolWithCodeLoc
        (program: Handle, name: *const c_char, kind: u32, symbol: *mut Handle)
        => symbol(program, name, kind, symbol);
    olCalculateOptimalOccupancy | olCalculateOptimalOccupancyWithCodeLoc
        (device: Handle, kernel: Handle, shared_bytes: usize, size: *mut usize)
        => optimal_group_size(device, kernel, shared_bytes, size);
    olLaunchKernel | olLaunchKernelWithCodeLoc
        (queue: Handle, device: Handle, kernel: Handle,
         arguments: *const c_void, arguments_size: usize, size: *const LaunchSize)
        => launch(queue, device, kernel, (arguments, arguments_size), size);
}

queries! {
    Handle => platform_info:
        olGetPlatformInfo | olGetPlatformInfoWithCodeLoc,
        olGetPlatformInfoSize | olGetPlatformInfoSizeWithCodeLoc;
    Handle => device_info:
        olGetDeviceInfo | olGetDeviceInfoWithCodeLoc,
        olGetDeviceInfoSize | olGetDeviceInfoSizeWithCodeLoc;
    *const c_void => memory_info:
        olGetMemInfo | olGetMemInfoWithCodeLoc,
        olGetMemInfoSize | olGetMemInfoSizeWithCodeLoc;
    Handle => queue_info:
        olGetQueueInfo | olGetQueueInfoWithCodeLoc,
        olGetQueueInfoSize | olGetQueueInfoSizeWithCodeLoc;
    Handle => event_info:
        olGetEventInfo | olGetEventInfoWithCodeLoc,
        olGetEventInfoSize | olGetEventInfoSizeWithCodeLoc;
    Handle => symbol_info:
        olGetSymbolInfo | olGetSymbolInfoWithCodeLoc,
        olGetSymbolInfoSize | olGetSymbolInfoSizeWithCodeLoc;
}
