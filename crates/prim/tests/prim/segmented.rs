//! Segments, runs of keys and batched copies: faults known from elsewhere, and refusals.

use crate::queues;
use crate::refusals::assert_says;
use crate::schedules::hostile_queues;
use offload::Queue;
use prim::{ArgMax, Max, Order, Segments, Sum};

/// A call's error, whether the host found it or the device.
fn finish(queue: &Queue, enqueued: prim::Result<()>) -> prim::Result<()> {
    enqueued.and_then(|()| Ok(queue.synchronize()?))
}

#[test]
fn float_sums_by_key_give_the_same_bits_under_every_schedule() {
    const LEN: usize = 250_000;
    let run = |queue: Queue| {
        let (keys, tenths) = (queue.upload(&vec![1u8; LEN]), queue.upload(&vec![0.1f64; LEN]));
        let (keys, tenths, mut sums) = (keys.unwrap(), tenths.unwrap(), queue.alloc(LEN).unwrap());
        prim::inclusive_scan_by_key(&queue, &keys, &tenths, &mut sums, Sum).unwrap();
        let sums = queue.download(&sums).unwrap();
        assert!((sums[LEN - 1] - 25_000.0).abs() < 1e-6);
        sums
    };
    let scans: Vec<_> = hostile_queues().map(run).collect();
    assert!(scans[0] == scans[2] && scans[1] == scans[3]);
    let on_cpu = || run(offload::Device::open("cpu").unwrap().queue().unwrap());
    assert!(on_cpu() == on_cpu());
}

#[test]
fn a_long_segment_is_sorted_under_every_schedule() {
    let (keys, expected) = (Vec::from_iter((0..12_000u32).rev()), Vec::from_iter(0..12_000));
    for queue in hostile_queues() {
        let mut keys = queue.upload(&keys).unwrap();
        prim::segmented_sort(&queue, &mut keys, Segments::of_size(usize::MAX), Order::ASCENDING)
            .unwrap();
        assert_eq!(queue.download(&keys).unwrap(), expected);
    }
}

#[test]
fn zeros_and_nans_form_runs_that_keep_their_first_key() {
    let keys = [-0.0f32, 0.0, -f32::NAN, f32::NAN, 1.0];
    for queue in &queues() {
        let (given, values) = (queue.upload(&keys), queue.upload(&[1.0, 2.0, f64::NAN, 9.0, 4.0]));
        let (given, values, mut count) = (given.unwrap(), values.unwrap(), queue.alloc(1).unwrap());
        let (mut unique, mut places) = (queue.alloc(3).unwrap(), queue.alloc(3).unwrap());
        prim::reduce_by_key(queue, &given, &values, &mut unique, &mut places, &mut count, ArgMax)
            .unwrap();
        let unique = queue.download(&unique).unwrap().into_iter().map(f32::to_bits);
        assert!(unique.eq([keys[0], keys[2], keys[4]].map(f32::to_bits)));
        assert_eq!(queue.download(&places).unwrap(), [1, 2, 4]);
    }
}

#[test]
fn long_runs_of_zeros_and_nans_keep_their_first_key_too() {
    fn check<K: prim::Element + std::ops::Neg<Output = K>>(firsts: [K; 3]) {
        let firsts = Vec::from_iter(firsts.into_iter().cycle().take(300));
        let run = |(number, &first): (usize, &K)| {
            let rest = if number % 3 == 2 { first } else { -first };
            std::iter::once(first).chain(std::iter::repeat_n(rest, 36))
        };
        let keys = Vec::from_iter(firsts.iter().enumerate().flat_map(run));
        for queue in &queues() {
            let (ones, keys) = (queue.upload(&vec![1u32; keys.len()]), queue.upload(&keys));
            let (ones, keys, mut count) = (ones.unwrap(), keys.unwrap(), queue.alloc(1).unwrap());
            let (mut unique, mut sums) = (queue.alloc(300).unwrap(), queue.alloc(300).unwrap());
            prim::reduce_by_key(queue, &keys, &ones, &mut unique, &mut sums, &mut count, Sum)
                .unwrap();
            let unique = queue.download(&unique).unwrap();
            assert_eq!(bytemuck::cast_slice::<K, u8>(&unique), bytemuck::cast_slice(&firsts));
            assert_eq!(queue.download(&sums).unwrap(), [37; 300]);
        }
    }
    check([-0.0, f32::NAN, 1.0]);
    check([0.0, -f64::NAN, -2.0]);
}

#[test]
fn signed_zeros_and_top_bits_sort_as_in_a_whole_array() {
    let rows = Segments::of_size(4);
    for queue in &queues() {
        let mut keys = queue.upload(&[0.0f32, -0.0, 0.0, -1.0]).unwrap();
        let mut values = queue.upload(&[0u8, 1, 2, 3]).unwrap();
        prim::segmented_sort_pairs(queue, &mut keys, &mut values, rows, Order::ASCENDING).unwrap();
        assert_eq!(queue.download(&values).unwrap(), [3, 0, 1, 2]);
        assert!(queue.download(&keys).unwrap()[2].is_sign_negative());

        let wide = [0x2_0000_0001u64, 0x1_0000_0009, 0x1_0000_0003];
        let mut keys = queue.upload(&wide).unwrap();
        prim::segmented_sort(queue, &mut keys, rows, Order::ASCENDING.bits(32..64)).unwrap();
        assert_eq!(queue.download(&keys).unwrap(), [wide[1], wide[2], wide[0]]);
    }
}

#[test]
fn empty_segments_need_no_items() {
    for queue in &queues() {
        let (none, offsets) = (queue.alloc::<i32>(0).unwrap(), queue.upload(&[0u64; 3]).unwrap());
        let (segments, mut results) = (Segments::offsets(&offsets), queue.upload(&[7, 7]).unwrap());
        prim::segmented_reduce(queue, &none, segments, &mut results, Max).unwrap();
        assert_eq!(queue.download(&results).unwrap(), [7, 7]);
        prim::segmented_reduce(queue, &none, segments, &mut results, Sum).unwrap();
        assert_eq!(queue.download(&results).unwrap(), [0, 0]);
    }
}

/// The simulator fails on any access outside a buffer, with another message.
#[test]
fn offsets_that_decrease_or_pass_the_end() {
    const LEN: usize = 12_000;
    let (keys, mut random) = (Vec::from_iter((0..LEN as u32).rev()), fastrand::Rng::with_seed(1));
    let end = LEN as u64;
    let mut bad = vec![vec![0, 5, 4, end], vec![0, end + 1], vec![end, 0], vec![u64::MAX]];
    bad.push(vec![0, u64::MAX, 3, end]);
    for count in [9, 3000] {
        let middle = (0..count).map(|_| random.u64(..end + 100));
        bad.push([3].into_iter().chain(middle).chain([end]).collect());
    }
    for queue in &queues() {
        let (mut items, mut sums) = (queue.upload(&keys).unwrap(), queue.alloc(LEN).unwrap());
        for offsets in &bad {
            let mut totals = queue.alloc(offsets.len() - 1).unwrap();
            let offsets = queue.upload(offsets).unwrap();
            let segments = Segments::offsets(&offsets);
            let refused = |enqueued| assert_says(finish(queue, enqueued), "segment offsets");
            refused(prim::segmented_reduce(queue, &items, segments, &mut totals, prim::WideSum));
            refused(prim::inclusive_segmented_scan(queue, &items, segments, &mut sums, Sum));
            refused(prim::segmented_sort(queue, &mut items, segments, Order::ASCENDING));
            assert_eq!(queue.download(&items).unwrap(), keys);
        }
    }
}

#[test]
fn arguments_of_the_wrong_length() {
    for queue in &queues() {
        let (items, mut two) = (queue.upload(&[3u32, 1, 2]).unwrap(), queue.alloc(2).unwrap());
        let mut reduce = |segments| prim::segmented_reduce(queue, &items, segments, &mut two, Sum);
        assert_says(reduce(Segments::of_size(1)), "`output` has 2 items, but must have 3");
        assert_says(reduce(Segments::of_size(0)), "must not be 0");
        assert_says(reduce(Segments::offsets(items.slice(..0).unwrap())), "at least one offset");
        let mut three = queue.alloc(3).unwrap();
        let scanned = prim::inclusive_scan_by_key(queue, &two, &items, &mut three, Sum);
        assert_says(scanned, "`keys` has 2");
        let scanned = prim::inclusive_scan_by_key(queue, &items, &items, &mut two, Sum);
        assert_says(scanned, "`output` has 2");
    }
}

#[test]
fn more_runs_than_the_outputs_hold() {
    let keys = Vec::from_iter((0..12_000u16).map(|at| at / 2));
    for queue in &queues() {
        let (keys, mut count) = (queue.upload(&keys).unwrap(), queue.alloc(1).unwrap());
        for room in [0, 3, 5999] {
            let (mut unique, mut sums) = (queue.alloc(room).unwrap(), queue.alloc(room).unwrap());
            let call =
                prim::reduce_by_key(queue, &keys, &keys, &mut unique, &mut sums, &mut count, Sum);
            assert_says(finish(queue, call), "room for");
            assert_eq!(queue.download(&count).unwrap(), [room as u64]);
            assert!(
                queue.download(&sums).unwrap().into_iter().eq((0..room as u16).map(|key| 2 * key))
            );
        }
    }
}

#[test]
fn ranges_out_of_bounds() {
    const HALF: u64 = 1 << 63;
    for queue in &queues() {
        let source = queue.upload(&[*b"one", *b"two", *b"six"]).unwrap();
        let mut target = queue.upload(&[*b"..."; 4]).unwrap();
        let mut copy = |ranges: [[u64; 2]; 3]| {
            let [from, to, lengths] = ranges.map(|numbers| queue.upload(&numbers).unwrap());
            finish(queue, prim::batched_copy(queue, &source, &from, &mut target, &to, &lengths))
        };
        assert_says(copy([[0, 2], [0, 1], [1, 2]]), "source");
        assert_says(copy([[0, 0], [0, 3], [1, 2]]), "target");
        assert_says(copy([[0, u64::MAX], [0, 1], [1, 2]]), "source");
        assert_says(copy([[0, 0], [0, 0], [HALF, HALF]]), "source");
        assert!(copy([[0, 0], [0, 1], [3, 3]]).is_err());
        copy([[1, 0], [0, 1], [1, 3]]).unwrap();
        assert_eq!(queue.download(&target).unwrap().concat(), b"twoonetwosix");
    }
}

/// Joins ranges of positions. It does not commute, and panics unless the second follows the first.
#[derive(Clone, Copy)]
struct Join;

impl prim_kernels::Combine for Join {
    type Item = [u32; 2];

    fn combine(self, earlier: [u32; 2], later: [u32; 2]) -> [u32; 2] {
        assert!(earlier[0] < earlier[1] && earlier[1] == later[0] && later[0] < later[1]);
        [earlier[0], later[1]]
    }
}

prim_kernels::instances! {
    segmented join_ranges: Join;
}

#[test]
fn an_operator_sees_only_real_neighbours_and_in_order() {
    for queue in &queues() {
        for offsets in [&[0u32, 1][..], &[0, 3, 4, 2560, 9000, 95_001]] {
            let runs = Vec::from_iter(offsets.windows(2).map(|pair| [pair[0], pair[1]]));
            let each =
                || runs.iter().flat_map(|&[start, end]| (start..end).map(move |at| (start, at)));
            let keys = queue.upload(&Vec::from_iter(each().map(|(start, _)| start))).unwrap();
            let items = queue.upload(&Vec::from_iter(each().map(|(_, at)| [at, at + 1]))).unwrap();

            let mut scanned = queue.alloc(items.len()).unwrap();
            prim::inclusive_scan_by_key(queue, &keys, &items, &mut scanned, Join).unwrap();
            let expected = each().map(|(start, at)| [start, at + 1]);
            assert!(queue.download(&scanned).unwrap().into_iter().eq(expected));

            let (offsets, mut totals) =
                (queue.upload(offsets).unwrap(), queue.alloc(runs.len()).unwrap());
            prim::segmented_reduce(queue, &items, Segments::offsets(&offsets), &mut totals, Join)
                .unwrap();
            assert_eq!(queue.download(&totals).unwrap(), runs);
        }
    }
}

#[test]
fn an_operator_sees_rows_and_columns_in_order() {
    let shapes = [(9, 3, 1), (7, 45, 1), (3, 700, 1), (2, 6001, 1), (2, 1100, 3), (1, 300, 4)];
    for queue in &queues() {
        for (slabs, len, stride) in shapes {
            let rows = || (0..slabs * len * stride).map(|at| (at / stride % len) as u32);
            let items =
                queue.upload(&Vec::from_iter(rows().map(|row| [row + 1, row + 2]))).unwrap();
            let (segments, mut scanned) =
                (Segments::axis(len, stride), queue.alloc(items.len()).unwrap());
            prim::exclusive_segmented_scan(queue, &items, segments, &mut scanned, [0, 1], Join)
                .unwrap();
            assert!(
                queue.download(&scanned).unwrap().into_iter().eq(rows().map(|row| [0, row + 1]))
            );
            let mut totals = queue.alloc(slabs * stride).unwrap();
            prim::segmented_reduce(queue, &items, segments, &mut totals, Join).unwrap();
            assert_eq!(queue.download(&totals).unwrap(), vec![[1, len as u32 + 1]; slabs * stride]);
        }
    }
}

#[test]
fn positions_are_local_only_where_that_is_asked() {
    for queue in &queues() {
        let items = queue.upload(&[1u8, 9, 2, 3, 4, 8]).unwrap();
        let (narrow, wide) = (queue.upload(&[1i32, 4, 6]).unwrap(), queue.upload(&[1i64, 4, 6]));
        let wide = wide.unwrap();
        for (segments, expected) in [
            (Segments::rows(3), [1, 2]),
            (Segments::of_size(4), [1, 5]),
            (Segments::of_size(4).local(), [1, 1]),
            (Segments::offsets(&narrow), [1, 5]),
            (Segments::offsets(&wide).local(), [0, 1]),
        ] {
            let mut places = queue.alloc(2).unwrap();
            prim::segmented_reduce(queue, &items, segments, &mut places, ArgMax).unwrap();
            assert_eq!(queue.download(&places).unwrap(), expected);
        }
        let mut sums = queue.alloc(2).unwrap();
        let partial = prim::segmented_reduce(queue, &items, Segments::rows(4), &mut sums, Sum);
        assert_says(partial, "6 items are not whole rows of 4");
    }
}

#[test]
fn negative_offsets_and_indices_are_out_of_range() {
    for queue in &queues() {
        let (items, negative) =
            (queue.upload(&[1u8; 4]).unwrap(), queue.upload(&[0i32, -1]).unwrap());
        let (mut sum, mut pair) = (queue.alloc(1).unwrap(), queue.alloc(2).unwrap());
        let sums =
            prim::segmented_reduce(queue, &items, Segments::offsets(&negative), &mut sum, Sum);
        assert_says(finish(queue, sums), "offset");
        assert_says(finish(queue, prim::gather(queue, &items, &negative, &mut pair)), "index");
    }
}

#[test]
fn short_runs_fill_their_outputs_as_far_as_there_is_room() {
    let mut rng = fastrand::Rng::with_seed(1);
    let runs = Vec::from_iter((0..9000u64).map(|key| (key, rng.u32(1..=3))));
    let keys = Vec::from_iter(runs.iter().flat_map(|&(key, len)| vec![key; len as usize]));
    for queue in &queues() {
        let (keys, ones) =
            (queue.upload(&keys).unwrap(), queue.upload(&vec![1u32; keys.len()]).unwrap());
        for room in [runs.len(), 4321] {
            let (mut unique, mut sums) = (queue.alloc(room).unwrap(), queue.alloc(room).unwrap());
            let mut count = queue.alloc(1).unwrap();
            let call =
                prim::reduce_by_key(queue, &keys, &ones, &mut unique, &mut sums, &mut count, Sum);
            assert_eq!(finish(queue, call).is_ok(), room == runs.len());
            let found =
                queue.download(&unique).unwrap().into_iter().zip(queue.download(&sums).unwrap());
            assert!(found.eq(runs[..room].iter().copied()));
        }
    }
}
