//! Reductions and scans along rows, strided axes and long ragged segments.

use crate::queues;
use crate::refusals::assert_says;
use crate::schedules::hostile_queues;
use bytemuck::Pod;
use fastrand::Rng;
use offload::Queue;
use prim::{ArgMax, ArgMin, Call, Element, Max, Order, Segments, Sum, WideSum};
use std::fmt::Debug;

/// `[slabs, len, stride]`. Rows for a thread, part of a wave, waves and several blocks, in whole vectors
/// and not; then axes with one to three levels, wide and narrow.
const SHAPES: [[usize; 3]; 19] = [
    [0, 4, 1],
    [70, 1, 1],
    [3000, 3, 1],
    [500, 16, 1],
    [150, 48, 1],
    [70, 101, 1],
    [9, 1024, 1],
    [5, 2501, 1],
    [3, 10_256, 1],
    [2, 21_001, 1],
    [0, 3, 2],
    [2, 1, 5],
    [90, 3, 4],
    [3, 40, 7],
    [1, 33, 4000],
    [2, 300, 8],
    [1, 1100, 3],
    [1, 130, 2100],
    [1, 66_000, 2],
];

/// The positions of each segment's items.
fn columns([slabs, len, stride]: [usize; 3]) -> Vec<Vec<usize>> {
    let column =
        |index| (0..len).map(move |row| (index / stride * len + row) * stride + index % stride);
    (0..slabs * stride).map(|index| column(index).collect()).collect()
}

/// Checks reductions and scans of `items`, placed `skew` items into their buffer, against plain loops.
fn check<T>(queue: &Queue, items: &[T], segments: Segments<'_>, places: &[Vec<usize>], skew: usize)
where
    T: Element<Wide = u64> + Ord + Into<u64> + Debug,
{
    let (mut sums, mut firsts) = (Vec::new(), Vec::new());
    let (mut before, mut greatest) = (vec![0; items.len()], vec![T::zeroed(); items.len()]);
    for places in places {
        let (mut sum, mut first) = (0u64, 0);
        for (row, &place) in places.iter().enumerate() {
            before[place] = sum.wrapping_add(7);
            sum = sum.wrapping_add(items[place].into());
            first = if items[place] > items[places[first]] { row } else { first };
            greatest[place] = items[places[first]];
        }
        sums.push(sum);
        firsts.push(first as u64);
    }

    let buffer = queue.upload(&[&vec![T::zeroed(); skew], items].concat()).unwrap();
    let (input, case) =
        (buffer.slice(skew..).unwrap(), format!("{segments:?} on {}", queue.device()));
    let (mut found, mut places) =
        (queue.alloc(sums.len()).unwrap(), queue.alloc(sums.len()).unwrap());
    prim::segmented_reduce(queue, input, segments, &mut found, WideSum).unwrap();
    assert!(queue.download(&found).unwrap() == sums, "sums of {case}");
    prim::segmented_reduce(queue, input, segments, &mut places, ArgMax).unwrap();
    assert!(queue.download(&places).unwrap() == firsts, "positions in {case}");
    let (mut wide, mut narrow) =
        (queue.alloc(items.len()).unwrap(), queue.alloc(items.len()).unwrap());
    prim::exclusive_segmented_scan(queue, input, segments, &mut wide, 7, WideSum).unwrap();
    assert!(queue.download(&wide).unwrap() == before, "running sums of {case}");
    prim::inclusive_segmented_scan(queue, input, segments, &mut narrow, Max).unwrap();
    assert!(queue.download(&narrow).unwrap() == greatest, "running maxima of {case}");
}

fn draw<T>(len: usize, mut item: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(len as u64);
    (0..len).map(|_| item(&mut rng)).collect()
}

#[test]
fn every_shape_agrees_with_plain_loops() {
    for (turn, queue) in queues().iter().enumerate() {
        for (index, shape @ [slabs, len, stride]) in SHAPES.into_iter().enumerate() {
            let (segments, places) = (Segments::axis(len, stride), columns(shape));
            let items = draw(slabs * len * stride, |rng| rng.u32(..2000));
            check(queue, &items, segments, &places, 0);
            // The simulators share the other cases between them.
            if turn == 0 || index % 2 == turn % 2 {
                check(
                    queue,
                    &Vec::from_iter(items.iter().map(|&item| item as u8)),
                    segments,
                    &places,
                    index % 3,
                );
            }
        }
    }
}

#[test]
fn long_ragged_segments_may_hide_crowds_of_tiny_ones() {
    let lengths = [vec![0, 5000, 1], draw(100, |rng| rng.u32(..3)), vec![70_001, 0, 300, 1024, 0]];
    let mut offsets = vec![3];
    lengths.concat().iter().for_each(|len| offsets.push(offsets[offsets.len() - 1] + len));
    let places = Vec::from_iter(
        offsets.windows(2).map(|ends| (ends[0] as usize..ends[1] as usize).collect()),
    );
    let items = draw(offsets[offsets.len() - 1] as usize + 2, |rng| rng.u32(..2000));
    for (skew, queue) in queues().into_iter().chain(hostile_queues()).enumerate() {
        let given = queue.upload(&offsets).unwrap();
        check(&queue, &items, Segments::offsets(&given).local(), &places, skew % 2);

        let backward = queue.upload(&[0u32, 70_000, 9, 60_000, 5, 76_000]).unwrap();
        let (items, mut sums) = (queue.upload(&items).unwrap(), queue.alloc(5).unwrap());
        let sums =
            prim::segmented_reduce(&queue, &items, Segments::offsets(&backward), &mut sums, Sum);
        assert_says(sums.and_then(|()| Ok(queue.synchronize()?)), "offset");
    }
}

#[test]
fn a_few_long_segments_may_be_even_or_not() {
    for lengths in [vec![700, 0, 1301], vec![300], vec![900, 60_000]] {
        let offsets = crate::keys::offsets(5, &lengths);
        let places = offsets.windows(2).map(|ends| (ends[0] as usize..ends[1] as usize).collect());
        let places = Vec::from_iter(places);
        let items = draw(offsets[lengths.len()] as usize + 2, |rng| rng.u32(..2000));
        for (skew, queue) in queues().iter().enumerate() {
            let given = queue.upload(&offsets).unwrap();
            check(queue, &items, Segments::offsets(&given).local(), &places, skew % 2);
        }
    }
}

/// The sums and the running sums of `items`.
fn sums<T: Element + Pod>(queue: &Queue, items: &[T], len: usize, stride: usize) -> [Vec<T>; 2] {
    let (input, segments) = (queue.upload(items).unwrap(), Segments::axis(len, stride));
    let (mut totals, mut running) =
        (queue.alloc(items.len() / len).unwrap(), queue.alloc(items.len()).unwrap());
    prim::segmented_reduce(queue, &input, segments, &mut totals, Sum).unwrap();
    prim::inclusive_segmented_scan(queue, &input, segments, &mut running, Sum).unwrap();
    [totals, running].map(|buffer| queue.download(&buffer).unwrap())
}

#[test]
fn equal_rows_give_equal_bits_whatever_the_batch() {
    for queue in &queues() {
        // With so many, a block takes all the pieces of its row.
        let many = 8 * queue.device().compute_units() as usize;
        let shapes = [(7, 900), (50, 130), (100, 70), (1001, 7), (4096, 3), (20_001, 3)];
        for (len, batch) in shapes.into_iter().chain([(9001, many)]) {
            let row = draw(len, |rng| rng.f32() - 0.3);
            let [total, running] = sums(queue, &row, len, 1);
            assert!(
                sums(queue, &row.repeat(batch), len, 1)
                    == [total.repeat(batch), running.repeat(batch)]
            );
        }
    }
}

#[test]
fn equal_columns_give_equal_bits_whatever_the_stride() {
    let spread =
        |items: &[f32], stride| Vec::from_iter(items.iter().flat_map(|&item| vec![item; stride]));
    for queue in &queues() {
        for (len, stride) in [(1100, 5), (1100, 8), (70, 3200), (70, 3201), (300, 1001)] {
            let column = draw(len, |rng| rng.f32() - 0.3);
            let narrow = sums(queue, &spread(&column, 2), len, 2);
            let expected =
                narrow.map(|sums| spread(&Vec::from_iter(sums.into_iter().step_by(2)), stride));
            assert!(sums(queue, &spread(&column, stride), len, stride) == expected);
        }
    }
}

#[test]
fn a_length_on_the_device_cuts_rows_short() {
    for queue in &queues() {
        for (size, covered) in
            [(16, 37), (1000, 1500), (12_000, 17_121), (12_000, 5120), (12_000, 0)]
        {
            let (ones, len) =
                (queue.upload(&vec![1u32; 3 * size]), queue.upload(&[covered as u64]));
            let (ones, len, rows) = (ones.unwrap(), len.unwrap(), Segments::rows(size));
            let (mut sums, mut ranks) =
                (queue.upload(&[9; 3]).unwrap(), queue.alloc(3 * size).unwrap());
            prim::segmented_reduce(Call::on(queue).len(&len), &ones, rows, &mut sums, Sum).unwrap();
            let expected =
                [0, 1, 2].map(|row| usize::saturating_sub(covered, row * size).min(size) as u32);
            assert_eq!(queue.download(&sums).unwrap(), expected);
            prim::inclusive_segmented_scan(Call::on(queue).len(&len), &ones, rows, &mut ranks, Sum)
                .unwrap();
            let expected =
                (0..3 * size).map(|at| if at < covered { (at % size) as u32 + 1 } else { 0 });
            assert!(queue.download(&ranks).unwrap().into_iter().eq(expected));
        }
    }
}

#[test]
fn a_length_on_the_device_cuts_one_of_many_long_rows() {
    const SIZE: usize = 9000;
    for queue in &queues() {
        let count = 8 * queue.device().compute_units() as usize;
        let ones = queue.upload(&vec![1u32; count * SIZE]).unwrap();
        for covered in [SIZE, SIZE + 7, 3 * SIZE - 1] {
            let (len, mut sums) = (queue.upload(&[covered as u64]), queue.upload(&vec![9; count]));
            let (len, sums) = (len.unwrap(), sums.as_mut().unwrap());
            let (call, rows) = (Call::on(queue).len(&len), Segments::rows(SIZE));
            prim::segmented_reduce(call, &ones, rows, &mut *sums, Sum).unwrap();
            let expected =
                (0..count).map(|row| covered.saturating_sub(row * SIZE).min(SIZE) as u32);
            assert!(queue.download(&*sums).unwrap().into_iter().eq(expected));
        }
    }
}

#[test]
fn an_axis_refuses_what_it_cannot_serve() {
    for queue in &queues() {
        let (mut items, len) = (queue.upload(&[1u32; 12]).unwrap(), queue.upload(&[6u64]).unwrap());
        let (axis, mut sums) = (Segments::axis(3, 2), queue.alloc(4).unwrap());
        assert_says(
            prim::segmented_sort(queue, &mut items, axis, Order::ASCENDING),
            "only reductions and scans",
        );
        let mut reduce = |call: Call<'_>, segments: Segments<'_>| {
            prim::segmented_reduce(call, &items, segments, &mut sums, Sum)
        };
        assert_says(reduce(Call::on(queue).len(&len), axis), "cannot cut a strided axis");
        assert_says(
            reduce(Call::on(queue), Segments::axis(4, 2)),
            "12 items are not whole rows of 8",
        );
        assert_says(reduce(Call::on(queue), Segments::axis(4, 0)), "must not be 0");
    }
}

#[test]
fn the_first_nan_or_zero_wins_in_every_float_type() {
    fn check<T: Element>(convert: fn(f32) -> T) {
        let (nan, infinity) = (f32::NAN, f32::INFINITY);
        let rows = [
            [-1.0, -0.0, 0.0, -2.0, -infinity, -infinity, 0.0, -0.5],
            [infinity, -infinity, 1.0, -nan, 2.0, nan, 3.0, nan],
            [0.0, 6e-8, 1.2e-7, -0.0, 1.2e-7, 0.0, 0.0, 0.0],
        ];
        for queue in &queues() {
            let items =
                queue.upload(&Vec::from_iter(rows.concat().into_iter().map(convert))).unwrap();
            let mut places = queue.alloc(3).unwrap();
            prim::segmented_reduce(queue, &items, Segments::rows(8), &mut places, ArgMax).unwrap();
            assert_eq!(queue.download(&places).unwrap(), [1, 3, 2]);
            prim::segmented_reduce(queue, &items, Segments::rows(8), &mut places, ArgMin).unwrap();
            assert_eq!(queue.download(&places).unwrap(), [4, 3, 0]);
            assert_eq!(prim::reduce(queue, &items, ArgMin).unwrap().get().unwrap(), Some(11));
        }
    }
    check(half::f16::from_f32);
    check(half::bf16::from_f32);
    check(f32::from);
    check(f64::from);
}
