//! Sorts of segments of every length, against a stable sort of each.

use crate::keys::{DISTRIBUTIONS, assert_same, keys, offsets, ranking};
use crate::queues;
use crate::schedules::hostile_queues;
use bytemuck::Pod;
use fastrand::Rng;
use offload::Queue;
use prim::{Call, Element, Order, Segments};

/// The segments between `offsets`, or those of one size.
enum Rows {
    Ragged(Vec<u32>),
    Equal(usize),
}

/// Sorts `items` for their positions, with `values` in place, and alone. Only the first `len` count.
fn check<K: Element + PartialOrd, V: Pod + Send + Sync>(
    queue: &Queue,
    items: &[K],
    values: &[V],
    rows: &Rows,
    len: usize,
    order: Order,
    case: &str,
) {
    let bounds = match *rows {
        Rows::Ragged(ref offsets) => offsets.clone(),
        Rows::Equal(size) => offsets(0, &vec![size; items.len().div_ceil(size)]),
    };
    let (mut origins, mut local) = (Vec::from_iter(0..items.len()), vec![-7i64; items.len()]);
    let mut apart = vec![K::zeroed(); items.len()];
    for ends in bounds.windows(2) {
        let (start, end) = (len.min(ends[0] as usize), len.min(ends[1] as usize));
        for (at, position) in (start..).zip(ranking(&items[start..end], order)) {
            (origins[at], local[at], apart[at]) =
                (start + position, position as i64, items[start + position]);
        }
    }
    let case = format!("{case} on {}", queue.device().name());
    let (bounds, held) = (queue.upload(&bounds).unwrap(), queue.upload(&[len as u64]).unwrap());
    let segments = if let Rows::Equal(size) = *rows {
        Segments::of_size(size)
    } else {
        Segments::offsets(&bounds)
    };
    let call = || if len == items.len() { Call::on(queue) } else { Call::on(queue).len(&held) };

    let (mut keys, mut sorted) = (queue.upload(items).unwrap(), queue.alloc(items.len()).unwrap());
    let mut indices = queue.upload(&vec![-7i64; items.len()]).unwrap();
    prim::segmented_argsort(
        call(),
        &keys,
        segments,
        Some(sorted.as_slice_mut()),
        &mut indices,
        order,
    )
    .unwrap();
    assert_same(&queue.download(&indices).unwrap(), &local, &case);
    assert_same(&queue.download(&sorted).unwrap(), &apart, &case);
    prim::segmented_sort_into(call(), &keys, segments, &mut sorted, order).unwrap();
    assert_same(&queue.download(&sorted).unwrap(), &apart, &case);

    let mut moved = queue.upload(values).unwrap();
    prim::segmented_sort_pairs(call(), &mut keys, &mut moved, segments, order).unwrap();
    assert_same(
        &queue.download(&keys).unwrap(),
        &Vec::from_iter(origins.iter().map(|&at| items[at])),
        &case,
    );
    assert_same(
        &queue.download(&moved).unwrap(),
        &Vec::from_iter(origins.iter().map(|&at| values[at])),
        &case,
    );
}

fn every_distribution<K: Element + PartialOrd>(seed: u64) {
    let (mut rng, queues) = (Rng::with_seed(seed), queues());
    for distribution in 0..DISTRIBUTIONS {
        let order = if rng.bool() { Order::ASCENDING } else { Order::DESCENDING };
        let size = [rng.usize(1..40), rng.usize(40..700), rng.usize(2100..4600)]
            [(distribution + seed as usize) % 3];
        for (len, rows) in [(size + 2500, size), (1500, 1500)] {
            let (items, values) =
                (keys::<K>(distribution, len, &mut rng), keys::<u32>(0, len, &mut rng));
            for queue in [&queues[0], &queues[1 + distribution % 2]] {
                let case = format!("distribution {distribution} in rows of {rows}");
                check(queue, &items, &values, &Rows::Equal(rows), len, order, &case);
            }
        }
    }
}

#[test]
fn equal_rows_of_narrow_keys() {
    every_distribution::<i8>(0);
    every_distribution::<prim::bf16>(1);
}

#[test]
fn equal_rows_of_wide_keys() {
    every_distribution::<f32>(2);
    every_distribution::<i64>(3);
    every_distribution::<f64>(4);
}

#[test]
fn batches_of_rows_on_the_cpu() {
    fn with<K: Element + PartialOrd>(queue: &Queue, rng: &mut Rng) {
        for distribution in 0..DISTRIBUTIONS {
            let order = if rng.bool() { Order::ASCENDING } else { Order::DESCENDING };
            let longest = [9, 300, 1500][rng.usize(..3)];
            let lengths = Vec::from_iter((0..19).map(|_| rng.usize(longest / 2..=longest)));
            let (len, case) = (lengths.iter().sum(), format!("distribution {distribution}"));
            let (items, values) = (keys::<K>(distribution, len, rng), keys::<u8>(0, len, rng));
            check(queue, &items, &values, &Rows::Ragged(offsets(0, &lengths)), len, order, &case);
        }
    }
    let ([cpu, ..], mut rng) = (queues(), Rng::with_seed(11));
    for with in [with::<i8>, with::<prim::f16>, with::<u32>, with::<f32>, with::<i64>, with::<f64>]
    {
        with(&cpu, &mut rng);
    }
}

#[test]
fn ragged_rows_of_every_class_with_values_of_any_size() {
    fn with<K: Element + PartialOrd, V: Pod + Send + Sync>(
        queue: &Queue,
        seed: u64,
        value: fn(usize) -> V,
    ) {
        let mut rng = Rng::with_seed(seed);
        let mut lengths = vec![0, 0, 1, 17, 33, 1900, 2048, 2049, 4608, 4609, 9000];
        lengths.extend((0..60).map(|_| rng.usize(..60)));
        rng.shuffle(&mut lengths);
        let offsets = offsets(rng.usize(..2500), &lengths);
        let capacity = offsets[lengths.len()] as usize + 5;
        let (items, values) = (
            keys::<K>(seed as usize, capacity, &mut rng),
            Vec::from_iter((0..capacity).map(value)),
        );
        let len = if seed.is_multiple_of(2) { capacity } else { rng.usize(capacity / 2..capacity) };
        check(
            queue,
            &items,
            &values,
            &Rows::Ragged(offsets),
            len,
            Order::DESCENDING,
            &format!("seed {seed}"),
        );
    }
    let [cpu, ..] = queues();
    for (seed, queue) in (0..).step_by(3).zip(hostile_queues().take(3).chain([cpu])) {
        with::<f32, _>(&queue, seed + 10, |at| [at as u8, (at >> 8) as u8, 7]);
        with::<i16, _>(&queue, seed + 5, |at| at as u64);
    }
}

#[test]
fn long_equal_rows_with_a_short_last_one() {
    let mut rng = Rng::with_seed(9);
    for (queue, len) in queues().iter().zip([11_000, 11_000, 6_000]) {
        let (items, values) = (keys::<u32>(9, 11_000, &mut rng), keys::<u16>(0, 11_000, &mut rng));
        check(queue, &items, &values, &Rows::Equal(5_000), len, Order::ASCENDING, "rows of 5,000");
    }
}

#[test]
fn tiny_segments_among_very_many_empty_ones() {
    let mut rng = Rng::with_seed(4);
    let lengths =
        Vec::from_iter((0..30_000).map(|at| if at % 100 == 0 { rng.usize(..=16) } else { 0 }));
    let offsets = offsets(0, &lengths);
    let len = offsets[lengths.len()] as usize;
    let (items, rows) = (keys::<i32>(0, len, &mut rng), Rows::Ragged(offsets));
    for queue in &queues() {
        check(queue, &items, &items, &rows, len, Order::DESCENDING, "tiny segments");
    }
}
