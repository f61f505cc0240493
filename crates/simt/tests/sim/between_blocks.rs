//! Data that passes between the blocks of one launch.

use crate::harness::{Buffer, machines, run};
use simt::sim::{AccessKind, Kind};
use simt::{
    Global, acquire_fence, barrier, block_index, pause, publish_block, release_fence, thread_index,
    wave,
};

/// `body(bug, data, flags)` must race as `kinds`, the later access first, and pass without the bug.
#[track_caller]
fn twins(blocks: u32, kinds: [AccessKind; 2], body: &dyn Fn(bool, Global<u32>, Global<u32>)) {
    for options in machines() {
        let outcome = |bug| {
            let (data, flags) = (Buffer::new(1024), Buffer::new(4));
            run(blocks, 128, &options, &|| body(bug, data.global(), flags.global()))
        };
        let report = outcome(true).expect_err("the bug went unseen");
        assert!(
            matches!(report.kind, Kind::GlobalRace { access, other_access, other_block, .. }
                if [access, other_access] == kinds && other_block != report.block),
            "{report}"
        );
        assert_eq!(outcome(false), Ok(()));
    }
}

const READ_AFTER_WRITE: [AccessKind; 2] = [AccessKind::Read, AccessKind::Write];

fn wait_for(flags: Global<u32>, flag: usize) {
    while flags.load(flag) == 0 {
        pause(10);
    }
}

/// Thread 0 of block 0 releases after `before`; thread 0 of block 1 acquires ahead of `after`.
fn hand_over(flags: Global<u32>, fenced: bool, before: &dyn Fn(), after: &dyn Fn()) {
    if block_index() == 0 {
        before();
    }
    match (block_index(), thread_index()) {
        (0, 0) => {
            release_fence();
            flags.store(0, 1);
        }
        (_, 0) => {
            wait_for(flags, 0);
            if fenced {
                acquire_fence();
            }
        }
        _ => {}
    }
    if block_index() == 1 {
        after();
    }
}

#[test]
fn the_release_comes_between_the_write_and_the_flag() {
    for fence_too_early in [false, true] {
        twins(2, READ_AFTER_WRITE, &|bug, data, flags| match (block_index(), thread_index()) {
            (0, 0) => {
                if fence_too_early {
                    release_fence();
                }
                data.write(0, 7);
                if !bug {
                    release_fence();
                }
                flags.store(0, 1);
            }
            (1, 0) => {
                wait_for(flags, 0);
                acquire_fence();
                assert_eq!(data.read(0), 7);
            }
            _ => {}
        });
    }
}

#[test]
fn every_conflict_needs_the_acquire() {
    use AccessKind::{AtomicRead, AtomicWrite, Read, Write};
    let touch = |kind, data: Global<u32>| match kind {
        _ if thread_index() != 0 => {}
        Read => _ = data.read(0),
        Write => data.write(0, 1),
        AtomicRead => _ = data.load(0),
        _ => _ = data.fetch_add(0, 1),
    };
    let pairs = [
        [Read, Write],
        [Write, Write],
        [Read, AtomicWrite],
        [Write, AtomicRead],
        [Write, AtomicWrite],
    ];
    for [later, earlier] in pairs.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
        twins(2, [later, earlier], &|bug, data, flags| {
            hand_over(flags, !bug, &|| touch(earlier, data), &|| touch(later, data));
        });
    }
}

#[test]
fn barriers_and_wave_syncs_extend_the_chain_at_both_ends() {
    // Thread 1 shares a wave with thread 0, which has the fences; thread 127 does not.
    type Meeting = fn();
    let cases: [(usize, [Meeting; 2]); 3] = [
        (1, [|| _ = wave::any(true), || wave::sync()]),
        (1, [|| _ = wave::any(true), || barrier()]),
        (127, [|| wave::sync(), || publish_block()]),
    ];
    for (thread, [too_weak, enough]) in cases {
        for faulty_block in 0..2 {
            twins(2, READ_AFTER_WRITE, &|bug, data, flags| {
                let meet = if bug && block_index() == faulty_block { too_weak } else { enough };
                let write = || {
                    if thread_index() == thread {
                        data.write(0, 7);
                    }
                    meet();
                };
                hand_over(flags, true, &write, &|| {
                    meet();
                    if thread_index() == thread {
                        wait_for(flags, 0);
                        data.read(0);
                    }
                });
            });
        }
    }
}

#[test]
fn a_barrier_and_one_fence_do_not_publish_another_waves_writes() {
    type Use = fn(Global<u32>);
    let plain: [Use; 2] = [|data| data.write(0, 7), |data| _ = data.read(0)];
    let atomic: [Use; 2] = [|data| _ = data.fetch_add(0, 7), |data| _ = data.load(0)];
    for options in machines() {
        let outcome = |[earlier, later]: [Use; 2], meet: fn()| {
            let (data, flags) = (Buffer::new(4), Buffer::new(4));
            let by = |thread, act: Use| (thread_index() == thread).then(|| act(data.global()));
            let before = || {
                by(127, earlier);
                meet();
            };
            run(2, 128, &options, &|| {
                hand_over(flags.global(), true, &before, &|| _ = by(0, later))
            })
        };
        for uses in [plain, atomic] {
            let report = outcome(uses, barrier).expect_err("the bug went unseen");
            assert!(matches!(report.kind, Kind::Unpublished { other_thread: 127, .. }), "{report}");
            assert_eq!(outcome(uses, publish_block), Ok(()));
        }
        assert_eq!(outcome([plain[1], plain[0]], barrier), Ok(()), "a barrier is enough for reads");
    }
}

#[test]
fn the_last_block_gathers_what_a_counter_carried() {
    const BLOCKS: u32 = 300;
    twins(BLOCKS, READ_AFTER_WRITE, &|bug, data, flags| {
        if thread_index() == 0 {
            data.write(block_index(), 1);
            if !bug || block_index() % 100 != 23 {
                release_fence();
            }
            if flags.fetch_add(0, 1) == BLOCKS - 1 {
                acquire_fence();
                assert_eq!((0..BLOCKS).map(|block| data.read(block as usize)).sum::<u32>(), BLOCKS);
            }
        }
    });
}

#[test]
fn a_chain_passes_through_a_block_that_acquires_and_then_releases() {
    twins(3, READ_AFTER_WRITE, &|bug, data, flags| {
        if thread_index() == 0 {
            let block = block_index();
            if block > 0 {
                wait_for(flags, block - 1);
            }
            if !bug || block != 1 {
                acquire_fence();
            }
            match block {
                0 => data.write(0, 7),
                1 => {}
                _ => assert_eq!(data.read(0), 7),
            }
            release_fence();
            flags.store(block, 1);
        }
    });
}

#[test]
fn blocks_may_share_a_word_but_not_a_byte() {
    twins(2, [AccessKind::Write; 2], &|bug, data, _| {
        if thread_index() == 0 {
            data.cast::<u8>()
                .write_array(3 * block_index() + usize::from(bug) * (1 - block_index()), [1; 3]);
        }
    });
}

#[test]
fn common_reads_and_relaxed_atomics_need_no_order() {
    for options in machines() {
        let buffer = Buffer::new(4);
        let items = buffer.global();
        let body = || {
            items.fetch_add(1, items.read(0) + items.load(0) + 1);
            items.cast::<u64>().fetch_or(1, 1 << (8 * block_index()));
        };
        run(8, 33, &options, &body).unwrap();
        assert_eq!(buffer.to_vec(), [0, 8 * 33, 0x0101_0101, 0x0101_0101]);
    }
}

#[test]
fn threads_of_one_block_race_in_global_memory_too() {
    for (other, sync) in [(1, wave::sync as fn()), (100, barrier)] {
        for options in machines() {
            let outcome = |is_ordered: bool| {
                let buffer = Buffer::new(1);
                run(1, 128, &options, &|| {
                    if thread_index() == 0 || thread_index() == other {
                        buffer.global().read(0);
                    }
                    if is_ordered {
                        sync();
                    }
                    if thread_index() == other {
                        buffer.global().write(0, 1);
                    }
                })
            };
            let report = outcome(false).expect_err("the race went unseen");
            assert!(matches!(report.kind, Kind::GlobalRace { other_block: 0, .. }), "{report}");
            assert_eq!(outcome(true), Ok(()));
        }
    }
}

#[test]
fn maxima_swaps_and_claims() {
    for options in machines() {
        let buffer = Buffer::new(4);
        let items = buffer.global();
        let body = || {
            let own = (block_index() * 33 + thread_index() + 1) as u32;
            items.fetch_max(0, own);
            items.fetch_add(2, items.swap(1, own));
            if items.claim(3, own) == 0 {
                items.fetch_add(2, 1_000_000);
            }
        };
        run(3, 33, &options, &body).unwrap();
        let words = buffer.to_vec();
        assert_eq!([words[0], words[1] + words[2]], [99, 1_000_000 + 99 * 100 / 2]);
    }
}
