//! Queues, events and host functions.

use crate::*;
use std::sync::Barrier;

unsafe extern "C" fn meet(barrier: *mut c_void) {
    (*barrier.cast::<Barrier>()).wait();
}

unsafe extern "C" fn double(word: *mut c_void) {
    *word.cast::<u32>() *= 2;
}

#[test]
fn host_functions_run_in_order_and_outlive_their_queue() {
    with_devices(|devices| unsafe {
        for device in devices.each() {
            let (queue, word) =
                (queue_on(device), made(|address| olMemAlloc(device, 0, 4, address)));
            ok(olMemFill(queue, word, 4, from(&3u32), 4));
            (0..4).for_each(|_| ok(olLaunchHostFunction(queue, Some(double), word)));
            let event = made(|event| olCreateEvent(queue, event));
            assert_eq!(info::<Handle, _>(olGetQueueInfo, queue, 0), device);
            ok(olDestroyQueue(queue));
            ok(olSyncEvent(event));
            assert_eq!((*word.cast::<u32>(), info(olGetEventInfo, event, 1)), (48, true));
            assert_eq!(info::<Handle, _>(olGetEventInfo, event, 0), queue);
        }
    });
}

#[test]
fn a_blocked_host_queue_holds_up_its_waiters_and_not_its_caller() {
    with_devices(|Devices { host, .. }| unsafe {
        let (first, second, barrier) = (queue_on(host), queue_on(host), Barrier::new(2));
        let (word, mut copy) = (allocate(host, 4), 0u32);
        ok(olLaunchHostFunction(first, Some(meet), from(&barrier).cast_mut()));
        ok(olMemFill(first, word, 4, from(&9u32), 4));
        let event = made(|event| olCreateEvent(first, event));
        ok(olWaitEvents(second, &event, 1));
        ok(olMemcpy(second, to(&mut copy), host, word, host, 4));
        assert_eq!(
            [info::<bool, _>(olGetEventInfo, event, 1), info(olGetQueueInfo, second, 1)],
            [false, false]
        );

        barrier.wait();
        ok(olMemFree(word)); // which waits, as on a GPU
        assert_eq!((copy, info(olGetQueueInfo, second, 1)), (9, true));
    });
}

#[test]
fn a_gpu_queue_says_whether_it_is_empty() {
    with_devices(|Devices { hip, .. }| unsafe {
        let queue = queue_on(hip);
        ok(olMemFill(queue, allocate(hip, 1), 1, from(&0u8), 1));
        assert!(!info::<bool, _>(olGetQueueInfo, queue, 1));
        ok(olSyncQueue(queue));
        assert!(info::<bool, _>(olGetQueueInfo, queue, 1));
        assert_eq!(made(|size| olGetQueueInfoSize(queue, 1, size)), 1);
    });
}
