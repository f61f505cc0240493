//! Hostile orders, and waits that cannot end.

use crate::harness::{Buffer, WORDS, machines, run};
use simt::sim::{BlockOrder, Kind, Options, Report};
use simt::{barrier, block_index, pause, thread_index, wave};
use std::cell::{Cell, RefCell};
use std::collections::HashSet;

fn starts(options: Options) -> Vec<usize> {
    let starts = RefCell::new(Vec::new());
    run(50, 1, &options.with_resident_blocks(1), &|| starts.borrow_mut().push(block_index()))
        .unwrap();
    starts.into_inner()
}

#[test]
fn blocks_start_in_the_order_asked_for() {
    let (options, ascending) = (|| Options::new(32), Vec::from_iter(0..50));
    assert_eq!(starts(options().with_order(BlockOrder::InOrder)), ascending);
    assert_eq!(starts(options().with_order(BlockOrder::Reversed)), Vec::from_iter((0..50).rev()));

    let mut shuffled = starts(options());
    assert_eq!(shuffled, starts(options()));
    assert_ne!(shuffled, starts(options().with_seed(1)));
    assert_ne!(shuffled, ascending);
    shuffled.sort_unstable();
    assert_eq!(shuffled, ascending);
}

#[test]
fn resident_blocks_interleave_up_to_their_limit() {
    for resident in [1, 3] {
        let (live, most) = (Cell::new(0), Cell::new(0));
        let body = || {
            live.set(live.get() + 1);
            most.set(most.get().max(live.get()));
            (0..8).for_each(|_| barrier());
            live.set(live.get() - 1);
        };
        run(40, 1, &Options::new(64).with_resident_blocks(resident), &body).unwrap();
        assert_eq!(most.get(), resident);
    }
}

#[test]
fn lanes_take_their_turns_at_an_atomic_in_varying_orders() {
    let firsts = RefCell::new(HashSet::new());
    let body = || {
        WORDS.write(thread_index(), 0);
        barrier();
        if WORDS.fetch_add(0, 1) == 0 {
            firsts.borrow_mut().insert(thread_index());
        }
    };
    run(2000, 64, &Options::new(32), &body).unwrap();
    assert_eq!(firsts.into_inner().len(), 64);
}

/// Each block's first wave waits for the tile before its own, while the others sit at a barrier.
/// Returns how often a wave had to wait.
fn chain(options: &Options, by_ticket: bool) -> Result<u32, Report> {
    const TILES: usize = 40;
    let (buffer, waits) = (Buffer::new(TILES + 1), Cell::new(0));
    let (done, ticket) = (buffer.global().slice(0, TILES), buffer.global().slice(TILES, 1));
    run(TILES as u32, 129, options, &|| {
        if wave::index() == 0 {
            let draws = by_ticket && wave::lane() == 0;
            let tile = wave::shuffle(
                if draws { ticket.fetch_add(0, 1) as usize } else { block_index() },
                0,
            );
            while tile > 0 && wave::any(done.load(tile - 1) == 0) {
                waits.set(waits.get() + 1);
                pause(20);
            }
            done.store(tile, 1);
        }
        barrier();
    })?;
    Ok(waits.get())
}

#[test]
fn waiting_for_a_block_that_cannot_start_is_reported() {
    for (lanes, resident_blocks) in [(32, 1), (64, 4)] {
        let options = Options::new(lanes).with_resident_blocks(resident_blocks);
        let reversed = options.clone().with_order(BlockOrder::Reversed);
        let report = chain(&reversed, false).unwrap_err();
        let unstarted_blocks = 40 - resident_blocks;
        assert_eq!(report.kind, Kind::EndlessWait { resident_blocks, unstarted_blocks });
        assert!(report.block >= unstarted_blocks && report.thread < lanes, "{report}");
        assert_eq!(report.location.file, file!());

        chain(&reversed, true).unwrap();
        chain(&options.with_order(BlockOrder::InOrder), false).unwrap();
    }
}

#[test]
fn look_back_really_waits() {
    for options in machines() {
        assert!(chain(&options, true).unwrap() > 0);
    }
}

#[test]
fn endless_waits_of_other_shapes_are_reported() {
    let buffer = Buffer::new(1);
    let flag = buffer.global();
    let without_a_pause = || while flag.load(0) == 0 {};
    let across_barriers = || loop {
        if thread_index() == 0 {
            WORDS.write(0, flag.fetch_or(0, 0));
            pause(1);
        }
        barrier();
    };
    let options = Options::new(32).with_spin_limit(100);
    for body in [&without_a_pause as &dyn Fn(), &across_barriers] {
        let report = run(2, 40, &options, body).unwrap_err();
        assert_eq!(report.kind, Kind::EndlessWait { resident_blocks: 2, unstarted_blocks: 0 });
    }
}

#[test]
fn a_wait_may_give_up_or_outlast_a_slow_block() {
    let options = Options::new(32).with_spin_limit(100);
    assert_eq!(run(9, 1, &options, &|| (0..100).for_each(|_| pause(1))), Ok(()));

    let buffer = Buffer::new(1);
    let body = || {
        if block_index() == 0 {
            (0..10_000).for_each(|_| barrier());
            buffer.global().store(0, 1);
        }
        while buffer.global().load(0) == 0 {
            pause(1);
        }
    };
    assert_eq!(run(2, 1, &options, &body), Ok(()));
}
