//! Selections and elementwise calls: their refusals, and faults known from elsewhere.

use crate::queues;
use crate::refusals::assert_says;
use offload::Queue;
use prim::Compare::{Equal, Greater, Less, NotEqual};

/// A GPU finds some faults only when the call runs.
pub(crate) fn finish(queue: &Queue, enqueued: prim::Result<()>) -> prim::Result<()> {
    enqueued.and_then(|()| Ok(queue.synchronize()?))
}

#[track_caller]
pub(crate) fn assert_overflows(queue: &Queue, enqueued: prim::Result<()>, expected: [usize; 2]) {
    let error = finish(queue, enqueued).expect_err("the results should not fit");
    let prim::Error::OutputTooShort { results, capacity, .. } = error else { panic!("{error}") };
    assert_eq!([results, capacity], expected, "on {}", queue.device());
}

#[test]
fn an_output_that_is_too_short_holds_the_first_results() -> prim::Result<()> {
    for queue in &queues() {
        let items = queue.upload(&Vec::from_iter((0..20_000u32).map(|at| at / 2)))?;
        let (mut output, mut count) = (queue.alloc::<u32>(4)?, queue.alloc(1)?);
        let (mut other, mut counts) = (queue.alloc::<u32>(3)?, queue.alloc(2)?);

        let call = prim::select_if(queue, &items, output.slice_mut(..3)?, &mut count, Greater(4));
        assert_overflows(queue, call, [19_990, 3]);
        assert_eq!(queue.download(&output)?, [5, 5, 6, 0]);
        assert_eq!(queue.download(&count)?, [3]);

        let call = prim::positions_if(queue, &items, &mut output, &mut count, Greater(4));
        assert_overflows(queue, call, [19_990, 4]);
        assert_eq!(queue.download(&output)?, [10, 11, 12, 13]);
        assert_eq!(queue.download(&count)?, [4]);

        let call = prim::partition_if(queue, &items, &mut output, &mut other, &mut count, Less(1));
        assert_overflows(queue, call, [19_998, 3]);
        assert_eq!(queue.download(&other)?, [1, 1, 2]);
        assert_eq!(queue.download(&count)?, [2]);

        let parts = [&mut output, &mut other, &mut queue.alloc(1)?];
        let call = prim::partition_three_way(queue, &items, parts, &mut counts, [Less(1), Less(9)]);
        assert_overflows(queue, call, [16, 3]);
        assert_eq!(queue.download(&counts)?, [2, 3]);

        let short = output.slice_mut(..3)?;
        let call = prim::run_lengths(queue, &items, short, &mut other, &mut count, prim::Equal);
        assert_overflows(queue, call, [10_000, 3]);
        assert_eq!(
            [queue.download(&other)?, queue.download(&output)?],
            [&[2; 3][..], &[0, 1, 2, 13]]
        );

        let short = output.slice_mut(..3)?;
        let call =
            prim::non_trivial_runs(queue, &items, short, &mut other, &mut count, prim::Equal);
        assert_overflows(queue, call, [10_000, 3]);
        assert_eq!(
            [queue.download(&other)?, queue.download(&output)?],
            [&[2; 3][..], &[0, 2, 4, 13]]
        );

        let short = output.slice_mut(..3)?;
        let call =
            prim::reduce_by_key(queue, &items, &items, short, &mut other, &mut count, prim::Sum);
        assert_overflows(queue, call, [10_000, 3]);
        assert_eq!(queue.download(&other)?, [0, 2, 4]);
        assert_eq!(queue.download(&count)?, [3]);

        prim::select_if(queue, &items, &mut output, &mut count, Less(2))?;
        assert_eq!(queue.download(&output)?, [0, 0, 1, 1]);
    }
    Ok(())
}

#[test]
fn a_simulator_reports_any_repeated_index_of_a_scatter() -> prim::Result<()> {
    fn scatter<T: bytemuck::Pod + Send + Sync>(queue: &Queue, repeat: usize) -> prim::Result<()> {
        let mut indices = Vec::from_iter(0..1100u32);
        indices[repeat] = 0;
        let (items, mut target) = (queue.alloc::<T>(1100)?, queue.alloc::<T>(1100)?);
        finish(queue, prim::scatter(queue, &items, &queue.upload(&indices)?, &mut target))
    }
    for queue in &queues()[1..] {
        scatter::<u8>(queue, 0)?;
        for repeat in [1, 64, 128, 256, 1024] {
            assert_says(scatter::<u8>(queue, repeat), "races");
            assert_says(scatter::<[u64; 2]>(queue, repeat), "races");
        }
    }
    Ok(())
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
