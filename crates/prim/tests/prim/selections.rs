//! Selections and elementwise calls: their refusals, and faults known from elsewhere.

use crate::queues;
use crate::refusals::assert_says;
use offload::Queue;
use prim::Compare::{Equal, Greater, Less, NotEqual};

/// A GPU finds some faults only when the call runs.
fn finish(queue: &Queue, enqueued: prim::Result<()>) -> prim::Result<()> {
    enqueued.and_then(|()| Ok(queue.synchronize()?))
}

#[test]
fn an_output_that_is_too_short_is_not_overrun() {
    for queue in &queues() {
        let items = queue.upload(&Vec::from_iter(1..=20_000u32)).unwrap();
        let (mut output, mut count) = (queue.alloc::<u32>(20).unwrap(), queue.alloc(1).unwrap());
        let mut lengths = queue.alloc::<u32>(10).unwrap();

        let short = output.slice_mut(..10).unwrap();
        let selected = prim::select_if(queue, &items, short, &mut count, Greater(5));
        assert_says(finish(queue, selected), "room");
        let short = output.slice_mut(..10).unwrap();
        let encoded =
            prim::run_lengths(queue, &items, short, &mut lengths, &mut count, prim::Equal);
        assert_says(finish(queue, encoded), "room");
        assert_eq!(queue.download(&output).unwrap()[10..], [0; 10]);

        prim::select_if(queue, &items, &mut lengths, &mut count, Less(11)).unwrap();
        assert_eq!(queue.download(&lengths).unwrap(), Vec::from_iter(1..=10));
    }
}

#[test]
fn an_index_past_the_end_is_refused() {
    for queue in &queues() {
        let (items, indices) = (queue.upload(b"ab").unwrap(), queue.upload(&[0u64, 2]).unwrap());
        let mut output = queue.alloc::<u8>(3).unwrap();
        let gathered = prim::gather(queue, &items, &indices, output.slice_mut(..2).unwrap());
        assert_says(finish(queue, gathered), "past the end");
        let scattered = prim::scatter(queue, &items, &indices, output.slice_mut(..2).unwrap());
        assert_says(finish(queue, scattered), "past the end");
        assert_eq!(queue.download(&output).unwrap()[2], 0);
    }
}

#[test]
fn lengths_that_differ_are_refused() {
    for queue in &queues() {
        let (three, two) = (queue.upload(b"abc").unwrap(), queue.upload(b"ab").unwrap());
        let (mut output, mut counts) = (queue.alloc::<u8>(3).unwrap(), queue.alloc(2).unwrap());
        assert_says(
            prim::zip(queue, &three, &two, &mut output, prim::Arithmetic::Add),
            "`right` has 2",
        );
        assert_says(
            prim::select_flagged(queue, &three, &two, &mut output, &mut counts),
            "`values` has 2",
        );
        assert_says(
            prim::select_if(queue, &three, &mut output, &mut counts, Equal(0)),
            "`count` has 2",
        );
        assert_says(prim::cast(queue, &two, &mut output), "`output` has 3");
    }
}

/// A later tile must not overwrite what an earlier one has yet to read.
#[test]
fn selecting_in_place_keeps_records_whole() {
    let record = |first: u64| first << 32 | (3 * first);
    let kept = |index: &u64| index.is_multiple_of(2);
    let records = Vec::from_iter((0..100_000).map(|i| record(i) | u64::from(!kept(&i)) << 63));
    for queue in &queues() {
        let (mut items, mut count) = (queue.upload(&records).unwrap(), queue.alloc(1).unwrap());
        prim::select_if_in_place(queue, &mut items, &mut count, Less(1 << 63)).unwrap();
        assert_eq!(queue.download(&count).unwrap(), [50_000]);
        let expected = Vec::from_iter((0..100_000).filter(kept).map(record));
        assert!(queue.download(&items).unwrap()[..50_000] == expected);
    }
}

#[test]
fn partitioning_nothing_counts_zero() {
    for queue in &queues() {
        let [items, mut selected, mut rejected] = [(); 3].map(|()| queue.alloc::<f32>(0).unwrap());
        let mut count = queue.upload(&[7]).unwrap();
        prim::partition_if(queue, &items, &mut selected, &mut rejected, &mut count, NotEqual(0.0))
            .unwrap();
        assert_eq!(queue.download(&count).unwrap(), [0]);
    }
}

/// Each of these is off by one step if it is rounded twice.
#[test]
fn casts_round_once() {
    for queue in &queues() {
        let integer = (1u64 << 60) + (1 << 36) + 1;
        let mut single = queue.alloc::<f32>(1).unwrap();
        prim::cast(queue, &queue.upload(&[integer]).unwrap(), &mut single).unwrap();
        assert_eq!(queue.download(&single).unwrap(), [integer as f32]);

        let above_a_tie = queue.upload(&[1.0 + 2f64.powi(-11) + 2f64.powi(-40)]).unwrap();
        let mut half = queue.alloc::<prim::f16>(1).unwrap();
        prim::cast(queue, &above_a_tie, &mut half).unwrap();
        assert_eq!(queue.download(&half).unwrap()[0].to_bits(), 0x3c01);
    }
}
