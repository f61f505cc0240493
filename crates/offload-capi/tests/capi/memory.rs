//! Allocations, copies and fills. LLVM 22 crashes on any of them for the host.

use crate::*;
use Code::*;

unsafe fn read<const N: usize>(
    devices: Devices,
    device: Handle,
    address: *const c_void,
) -> [u8; N] {
    let mut bytes = [0; N];
    ok(olMemcpy(NULL, to(&mut bytes), devices.host, address, device, N));
    bytes
}

#[test]
fn allocations_are_known_by_any_address_within() {
    with_devices(|devices| unsafe {
        for (device, kind) in devices.each().into_iter().flat_map(|d| (0..3).map(move |k| (d, k))) {
            let start = made(|address| olMemAlloc(device, kind, 100, address));
            let last = start.byte_add(99).cast_const();
            assert_eq!(info::<Handle, _>(olGetMemInfo, last, 0), device);
            assert_eq!(
                [1, 2].map(|property| info::<usize, _>(olGetMemInfo, last, property)),
                [start.addr(), 100]
            );
            assert_eq!(info::<u32, _>(olGetMemInfo, last, 3), kind);
            fails(InvalidEnumeration, olGetMemInfoSize(last, 4, &mut 0));
            fails(NotFound, olGetMemInfoSize(last.byte_add(1), 0, &mut 0));
            fails(InvalidArgument, olMemFree(last.cast_mut()));
            ok(olMemFree(start));
            fails(InvalidArgument, olMemFree(start));
            fails(OutOfResources, olMemAlloc(device, kind, usize::MAX, &mut ptr::null_mut()));
        }
    });
}

#[test]
fn copies_keep_their_order_between_any_devices_on_any_queue() {
    with_devices(|devices| unsafe {
        let all = [devices.hip, devices.cuda, devices.other_cuda, devices.host];
        for (source, target) in all.into_iter().flat_map(|a| all.map(|b| (a, b))) {
            let (from_here, to_here) = (allocate(source, 6), allocate(target, 6));
            for (mark, owner) in all.into_iter().enumerate() {
                let (filling, queue) = (queue_on(source), queue_on(owner));
                let pattern = [mark as u8, 7, 8];
                ok(olMemFill(filling, from_here, 3, from(&pattern), 6));
                ok(olWaitEvents(queue, &made(|event| olCreateEvent(filling, event)), 1));
                let outcome = olMemcpy(queue, to_here, target, from_here, source, 6);
                if [source, target] == [devices.host; 2] && owner != devices.host {
                    fails(InvalidArgument, outcome);
                    continue;
                }
                ok(outcome);
                ok(olSyncQueue(queue));
                assert_eq!(read::<6>(devices, target, to_here)[..], pattern.repeat(2));
            }
            fails(InvalidSize, olMemcpy(NULL, to_here.byte_add(1), target, from_here, source, 6));
        }
    });
}

#[test]
fn a_long_copy_between_vendors_is_staged_in_parts() {
    with_devices(|devices| unsafe {
        let bytes = 9_000_000;
        let (source, target) = (allocate(devices.cuda, bytes), allocate(devices.hip, bytes));
        ok(olMemFill(NULL, source, 3, from(&[1u8, 2, 3]), bytes));
        ok(olMemcpy(NULL, target, devices.hip, source, devices.cuda, bytes));
        assert_eq!(read(devices, devices.hip, target.byte_add(bytes - 4)), [3, 1, 2, 3]);
    });
}

/// LLVM 22 crashes on an empty pattern, and on a null queue.
#[test]
fn fills_need_a_pattern_and_no_queue() {
    with_devices(|devices| unsafe {
        for device in devices.each() {
            let (memory, pattern) = (allocate(device, 4), from(&[1u8, 2]));
            ok(olMemFill(NULL, memory, 2, pattern, 4));
            ok(olMemFill(NULL, memory, 1, pattern, 0));
            fails(InvalidSize, olMemFill(queue_on(device), memory, 0, pattern, 4));
            fails(InvalidSize, olMemFill(NULL, memory, 0, pattern, 0));
            fails(InvalidSize, olMemFill(NULL, memory, 2, pattern, 3));
            fails(InvalidSize, olMemFill(NULL, memory, 2, pattern, 6));
            fails(InvalidArgument, olMemFill(NULL, to(&mut [0u8; 2]), 2, pattern, 2));
            assert_eq!(read(devices, device, memory), [1, 2, 1, 2]);
        }
        fails(
            InvalidDevice,
            olMemFill(queue_on(devices.host), allocate(devices.cuda, 1), 1, from(&0u8), 1),
        );
    });
}

#[test]
fn registrations_nest_and_do_not_overlap() {
    with_devices(|devices| unsafe {
        let mut bytes = [0u8; 64];
        let start = to(&mut bytes);
        for device in devices.each() {
            let register = |offset, size| {
                made(|pinned| olMemRegister(device, start.byte_add(offset), size, 0, pinned))
            };
            assert_eq!(
                [register(8, 32), register(16, 8)],
                [8, 16].map(|offset| start.byte_add(offset))
            );
            for (offset, size) in [(0, 9), (39, 2), (0, 64)] {
                fails(
                    InvalidArgument,
                    olMemRegister(device, start.byte_add(offset), size, 0, &mut ptr::null_mut()),
                );
            }
            ok(olMemUnregister(device, start.byte_add(8)));
            ok(olMemUnregister(device, start.byte_add(16)));
            fails(InvalidArgument, olMemUnregister(device, start.byte_add(8)));
        }
        assert_eq!(mock_driver::seen(mock_driver::Vendor::Cuda).objects, 0);
    });
}
