//! Races, unwritten bytes and copies in workgroup memory.

use crate::harness::{Buffer, WORDS, run, twins};
use simt::sim::{AccessKind, Kind, Options, Report};
use simt::{await_copies, barrier, block_index, thread_index, wave};

fn race(one: AccessKind, another: AccessKind) -> impl Fn(&Report) -> bool {
    move |report| {
        matches!(report.kind, Kind::SharedRace { access, other_access, other_thread, .. }
            if other_thread != report.thread
                && [(one, another), (another, one)].contains(&(access, other_access)))
    }
}

fn zero_own_word() {
    WORDS.write(thread_index(), 0);
    barrier();
}

#[test]
fn only_a_barrier_orders_waves() {
    let body = |bug: bool| {
        zero_own_word();
        WORDS.write(thread_index(), thread_index() as u32);
        if bug {
            wave::sync()
        } else {
            barrier()
        }
        assert!(WORDS.read(thread_index() ^ 64) as usize == thread_index() ^ 64 || bug);
    };
    twins(2, 128, &body, &race(AccessKind::Read, AccessKind::Write));
}

#[test]
fn a_wave_sync_orders_lanes_but_votes_and_shuffles_do_not() {
    let body = |bug: bool| {
        WORDS.write(thread_index(), 1);
        wave::shuffle(wave::ballot(true), 0);
        if !bug {
            wave::sync();
        }
        WORDS.read(thread_index() ^ 1);
    };
    twins(1, 128, &body, &race(AccessKind::Read, AccessKind::Write));
}

#[test]
fn a_write_must_wait_for_every_reader() {
    // The writer's own wave reads last, and syncs; one earlier reader is in another wave.
    let body = |bug: bool| {
        zero_own_word();
        if thread_index() == 127 {
            WORDS.read(0);
        }
        if !bug {
            barrier();
        }
        if wave::index() == 0 {
            simt::pause(0);
            WORDS.read(0);
            wave::sync();
        }
        if thread_index() == 0 {
            WORDS.write(0, 1);
        }
    };
    twins(1, 128, &body, &race(AccessKind::Read, AccessKind::Write));
}

#[test]
fn equal_writes_race() {
    let body = |bug: bool| {
        if bug || thread_index() == 0 {
            WORDS.write(0, 7);
        }
    };
    twins(1, 2, &body, &race(AccessKind::Write, AccessKind::Write));
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    for plain in [AccessKind::Read, AccessKind::Write] {
        let body = |bug: bool| {
            zero_own_word();
            WORDS.fetch_add(0, 1);
            if !bug {
                barrier();
            }
            match (thread_index(), plain) {
                (0, AccessKind::Read) => assert_eq!(WORDS.read(0), 255),
                (0, _) => WORDS.write(0, 0),
                _ => {}
            }
        };
        twins(1, 255, &body, &race(plain, AccessKind::AtomicWrite));
    }
}

#[test]
fn races_are_exact_to_the_byte() {
    let body = |bug: bool| {
        zero_own_word();
        WORDS.cast::<u8>().write(thread_index() + 4, 1);
        if thread_index() == 0 {
            WORDS.cast::<u16>().read(if bug { 2 } else { 1 });
        }
    };
    twins(1, 4, &body, &|report| matches!(report.kind, Kind::SharedRace { offset: 5, .. }));
}

#[test]
fn unwritten_bytes() {
    let part_of_a_word = |bug: bool| {
        (0..if bug { 3 } else { 4 }).for_each(|byte| WORDS.cast::<u8>().write(byte, 0));
        WORDS.read(0);
    };
    twins(1, 1, &part_of_a_word, &|report| report.kind == Kind::Uninitialized { offset: 3 });

    let left_by_another_block = |bug: bool| {
        if !bug || block_index() != 11 {
            WORDS.write(300, 0);
        }
        WORDS.fetch_add(300, 1);
    };
    twins(16, 1, &left_by_another_block, &|report| {
        report.block == 11 && report.kind == Kind::Uninitialized { offset: 1200 }
    });
}

#[test]
fn a_copy_is_its_thread_s_write_once_awaited() {
    let buffer = Buffer::new(256);
    let items = buffer.global();
    run(1, 256, &Options::new(32), &|| items.write(thread_index(), thread_index() as u32)).unwrap();
    let copy_then = |first: fn(), second: fn()| {
        WORDS.cast().start_copy(items.cast(), 16 * thread_index());
        first();
        second();
        let word = 4 * (thread_index() ^ 1) + 3;
        assert_eq!(WORDS.read(word), word as u32);
    };
    let never_awaited = |bug| copy_then(if bug { || () } else { || await_copies() }, || barrier());
    twins(
        2,
        64,
        &never_awaited,
        &|report| matches!(report.kind, Kind::CopyInFlight { other_thread, .. } if other_thread == report.thread ^ 1),
    );

    let awaited_after_the_barrier = |bug: bool| {
        let await_and_vote = || {
            await_copies();
            wave::any(true);
        };
        if bug {
            copy_then(|| barrier(), await_and_vote)
        } else {
            copy_then(await_and_vote, || barrier())
        }
    };
    twins(2, 64, &awaited_after_the_barrier, &race(AccessKind::Read, AccessKind::Write));
}

#[test]
fn only_the_older_batches_of_copies_arrive() {
    let buffer = Buffer::new(64);
    let items = buffer.global();
    run(1, 64, &Options::new(32), &|| items.write(thread_index(), 7)).unwrap();
    let pipeline = |bug: bool| {
        let own = thread_index();
        WORDS.start_fill::<1>(own, items, own.is_multiple_of(2).then_some(own));
        simt::close_copy_batch();
        WORDS.start_fill::<1>(64 + own, items, Some(own));
        simt::close_copy_batch();
        simt::await_copy_batches(1);
        assert_eq!(WORDS.read(own), if own.is_multiple_of(2) { 7 } else { 0 });
        simt::await_copy_batches(bug.into());
        assert_eq!(WORDS.read(64 + own), 7);
    };
    twins(2, 64, &pipeline, &|report| matches!(report.kind, Kind::CopyInFlight { .. }));
}
