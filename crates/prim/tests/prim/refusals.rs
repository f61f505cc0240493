//! Bad arguments get an error that names them, and leave the data and the queue as they were.

use crate::queues;
use prim::{Call, Order, Sum};

#[track_caller]
pub(crate) fn assert_says<T>(result: Result<T, impl Into<prim::Error>>, part: &str) {
    let message = result.err().expect("the call should be refused").into().to_string();
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}

#[test]
fn bad_arguments() {
    for queue in &queues() {
        let mut keys = queue.upload(&[3u32, 1, 2]).unwrap();
        let mut floats = queue.upload(&[1.0f32, 0.0]).unwrap();
        let mut pair = queue.alloc::<u64>(2).unwrap();
        let ascending = Order::ASCENDING;

        assert_says(
            prim::sort_pairs(queue, &mut keys, &mut pair, ascending),
            "`values` has 2 items, but must have 3",
        );
        assert_says(prim::argsort(queue, &keys, &mut pair, ascending), "`indices` has 2");
        assert_says(prim::inclusive_scan(queue, &keys, &mut pair, prim::WideSum), "`output` has 2");
        assert_says(prim::reduce_into(queue, &keys, &mut pair, prim::ArgMin), "must have 1");
        assert_says(prim::sort(Call::on(queue).len(&pair), &mut keys), "`len` has 2");
        assert_says(prim::sort_with(queue, &mut keys, ascending.bits(8..33)), "8..33");
        assert_says(prim::sort_with(queue, &mut floats, ascending.bits(0..8)), "f32");
        assert_says(
            prim::histogram_even(queue, &keys, pair.slice_mut(..0).unwrap(), 0..4),
            "not 0",
        );
        assert_says(prim::histogram_even(queue, &keys, &mut pair, 4..4), "4..4");
        assert_says(prim::histogram_even(queue, &keys, &mut pair, 0..i128::MAX), "2^90");
        assert_says(prim::histogram_even(queue, &floats, &mut pair, 0.0..f64::NAN), "NaN");
        assert_says(prim::histogram_even(queue, &floats, &mut pair, 0.0..f64::INFINITY), "finite");

        assert_eq!(queue.download(&keys).unwrap(), [3, 1, 2]);
        prim::sort(queue, &mut keys).unwrap();
        assert_eq!(queue.download(&keys).unwrap(), [1, 2, 3]);
    }
}

#[test]
fn length_past_the_end() {
    for queue in &queues() {
        let (mut keys, len) =
            (queue.upload(&[3u32, 1, 2]).unwrap(), queue.upload(&[4u64]).unwrap());
        let finish = |enqueued: prim::Result<()>| enqueued.and_then(|()| Ok(queue.synchronize()?));
        let call = || Call::on(queue).len(&len);
        assert_says(finish(prim::sort(call(), &mut keys)), "held on the device");
        assert_says(
            finish(prim::inclusive_scan_in_place(call(), &mut keys, Sum)),
            "held on the device",
        );
        assert_eq!(queue.download(&keys).unwrap(), [3, 1, 2]);
        assert_eq!(prim::reduce(queue, &keys, Sum).unwrap().get().unwrap(), 6);
    }
}

#[test]
fn scratch_that_is_too_small() {
    let [_, queue, _] = &queues();
    let unsorted = Vec::from_iter((0..20_000u32).rev());
    let mut keys = queue.upload(&unsorted).unwrap();
    let needed = prim::scratch_bytes(queue, |call| prim::sort(call, &mut keys)).unwrap();
    assert_eq!(queue.download(&keys).unwrap(), unsorted);
    let mut scratch = queue.alloc(needed - 1).unwrap();
    assert_says(
        prim::sort(Call::on(queue).scratch(&mut scratch), &mut keys),
        &format!("needs {needed}"),
    );
}

#[test]
fn memory_of_another_queue() {
    let [cpu, sim32, sim64] = &queues();
    let mut keys = sim32.upload(&[2u8, 1]).unwrap();
    assert!(matches!(prim::sort(sim64, &mut keys), Err(prim::Error::Device(_))));
    assert!(matches!(prim::sort(cpu, &mut keys), Err(prim::Error::Device(_))));

    let mut plain = [2u8, 1];
    assert!(matches!(prim::sort(sim32, &mut plain), Err(prim::Error::Device(_))));
    prim::sort(cpu, &mut plain).unwrap();
    assert_eq!(plain, [1, 2]);
}
