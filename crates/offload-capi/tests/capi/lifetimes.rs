//! Initialisation, dead handles and leaks.

use crate::*;
use Code::*;
use mock_driver::{Vendor, image, seen};

#[test]
fn the_last_shutdown_releases_everything() {
    with_devices(|Devices { cuda, host, .. }| unsafe {
        ok(olInit());
        ok(olShutDown());
        let (queue, memory, code) = (queue_on(cuda), allocate(cuda, 8), image::ptx("sm_90", "k"));
        let mut bytes = [0u8; 8];
        ok(olMemFill(queue, memory, 1, from(&1u8), 8));
        ok(olMemcpy(NULL, to(&mut bytes), host, memory, cuda, 8));
        made(|event| olCreateEvent(queue, event));
        made(|pinned| olMemRegister(cuda, to(&mut bytes), 8, 0, pinned));
        made(|program| olCreateProgram(cuda, from(&*code), code.len(), program));

        ok(olShutDown());
        assert_eq!(seen(Vendor::Cuda).objects, 0);
        fails(Uninitialized, olShutDown());
        fails(Uninitialized, olGetDeviceInfo(NULL, BAD_ENUM, 0, NOWHERE));
        ok(olInit());
        fails(InvalidDevice, olGetDeviceInfoSize(cuda, 0, &mut 0));
        fails(InvalidQueue, olSyncQueue(queue));
        fails(InvalidArgument, olMemFree(memory));
    });
}

#[test]
fn null_stale_and_foreign_handles_are_refused_by_every_function() {
    with_devices(|Devices { cuda, host, .. }| unsafe {
        let code = image::ptx("sm_90", "k");
        let objects = || {
            let queue = queue_on(cuda);
            let program = made(|program| olCreateProgram(cuda, from(&*code), code.len(), program));
            let symbol = made(|symbol| olGetSymbol(program, c"k".as_ptr(), 0, symbol));
            [queue, made(|event| olCreateEvent(queue, event)), program, symbol]
        };
        let (stale, [queue, event, _, kernel]) = (objects(), objects());
        ok(olDestroyQueue(stale[0]));
        ok(olDestroyEvent(stale[1]));
        ok(olDestroyProgram(stale[2]));

        unsafe extern "C" fn nothing(_: *mut c_void) {}
        let size =
            LaunchSize { dimensions: 1, groups: [1; 3], group_size: [1; 3], shared_bytes: 0 };
        let mut space = [0usize; 8];
        let out = to(&mut space);
        let calls: &[(Code, &dyn Fn(Handle) -> Outcome)] = &[
            (InvalidPlatform, &|h| olGetPlatformInfo(h, 0, 64, out)),
            (InvalidPlatform, &|h| olGetPlatformInfoSize(h, 0, out.cast())),
            (InvalidDevice, &|h| olGetDeviceInfo(h, 0, 64, out)),
            (InvalidDevice, &|h| olGetDeviceInfoSize(h, 0, out.cast())),
            (InvalidDevice, &|h| olMemAlloc(h, 0, 1, out.cast())),
            (InvalidDevice, &|h| olMemRegister(h, out, 1, 0, out.cast())),
            (InvalidDevice, &|h| olMemUnregister(h, out)),
            (InvalidDevice, &|h| olMemcpy(NULL, out, h, out, host, 1)),
            (InvalidDevice, &|h| olMemcpy(NULL, out, host, out, h, 1)),
            (InvalidDevice, &|h| olCreateQueue(h, out.cast())),
            (InvalidDevice, &|h| olIsValidBinary(h, out, 1, out.cast())),
            (InvalidDevice, &|h| olCreateProgram(h, out, 1, out.cast())),
            (InvalidDevice, &|h| olCalculateOptimalOccupancy(h, kernel, 0, out.cast())),
            (InvalidDevice, &|h| olLaunchKernel(NULL, h, kernel, NOWHERE, 0, &size)),
            (InvalidQueue, &|h| olDestroyQueue(h)),
            (InvalidQueue, &|h| olSyncQueue(h)),
            (InvalidQueue, &|h| olGetQueueInfo(h, 0, 64, out)),
            (InvalidQueue, &|h| olGetQueueInfoSize(h, 0, out.cast())),
            (InvalidQueue, &|h| olWaitEvents(h, &event, 1)),
            (InvalidQueue, &|h| olLaunchHostFunction(h, Some(nothing), NOWHERE)),
            (InvalidQueue, &|h| olCreateEvent(h, out.cast())),
            (InvalidEvent, &|h| olDestroyEvent(h)),
            (InvalidEvent, &|h| olSyncEvent(h)),
            (InvalidEvent, &|h| olGetEventInfo(h, 0, 64, out)),
            (InvalidEvent, &|h| olGetEventInfoSize(h, 0, out.cast())),
            (InvalidEvent, &|h| olWaitEvents(queue, [event, h].as_ptr(), 2)),
            (InvalidArgument, &|h| olDestroyProgram(h)),
            (InvalidArgument, &|h| olGetSymbol(h, c"k".as_ptr(), 0, out.cast())),
            (InvalidArgument, &|h| olGetSymbolInfo(h, 0, 64, out)),
            (InvalidArgument, &|h| olGetSymbolInfoSize(h, 0, out.cast())),
            (InvalidArgument, &|h| olCalculateOptimalOccupancy(cuda, h, 0, out.cast())),
            (InvalidArgument, &|h| olLaunchKernel(NULL, cuda, h, NOWHERE, 0, &size)),
        ];
        for (place, &(code, call)) in calls.iter().enumerate() {
            eprintln!("call {place}");
            fails(InvalidNullHandle, call(NULL));
            let of_another_type = if code == InvalidEvent { queue } else { event };
            for handle in stale.into_iter().chain([of_another_type, Handle(1), Handle(out.addr())])
            {
                fails(code, call(handle));
            }
        }
        fails(InvalidQueue, olMemcpy(stale[0], out, host, out, cuda, 1));
        fails(InvalidQueue, olMemFill(stale[0], out, 1, out, 1));
        fails(InvalidQueue, olLaunchKernel(stale[0], cuda, kernel, NOWHERE, 0, &size));
    });
}

#[test]
fn a_hundred_thousand_cycles_on_eight_threads_leak_nothing() {
    with_devices(|devices| {
        let cycle = move |round: usize| unsafe {
            let device = devices.each()[round % 3];
            let (queue, memory, mut word) = (queue_on(device), allocate(device, 8), 0);
            ok(olMemFill(queue, memory, 8, from(&round), 8));
            ok(olMemcpy(queue, to(&mut word), devices.host, memory, device, 8));
            let event = made(|event| olCreateEvent(queue, event));
            ok(olSyncEvent(event));
            assert_eq!(round, word);
            ok(olDestroyEvent(event));
            ok(olDestroyQueue(queue));
            ok(olMemFree(memory));
        };
        std::thread::scope(|scope| {
            for thread in 0..8 {
                scope.spawn(move || (thread..100_000).step_by(8).for_each(cycle));
            }
        });
        assert_eq!([Vendor::Cuda, Vendor::Hip].map(|vendor| seen(vendor).objects), [0, 0]);
    });
}

/// ROCm/clr#157
#[test]
fn an_event_outlives_its_queue() {
    with_devices(|devices| unsafe {
        for device in devices.each() {
            let queue = queue_on(device);
            let event = made(|event| olCreateEvent(queue, event));
            ok(olDestroyQueue(queue));
            ok(olSyncEvent(event));
            ok(olDestroyEvent(event));
        }
    });
}
