//! Inputs on which other libraries of primitives have gone wrong, with the right results.

use crate::queues;
use bytemuck::Pod;
use offload::Queue;
use prim::{ArgMax, ArgMin, Call, Element, Max, Min, Order, Sum, bf16};
use std::ops::Range;

fn histogram<T: Element>(
    queue: &Queue,
    samples: &[T],
    bins: usize,
    range: Range<T::Level>,
) -> Vec<u64> {
    const GUARD: u64 = 0xfeed;
    let (samples, mut counts) =
        (queue.upload(samples).unwrap(), queue.upload(&vec![GUARD; bins + 8]).unwrap());
    prim::histogram_even(queue, &samples, counts.slice_mut(..bins).unwrap(), range).unwrap();
    let mut counts = queue.download(&counts).unwrap();
    assert_eq!(counts.split_off(bins), [GUARD; 8]);
    counts
}

fn sorted<K: Element>(queue: &Queue, keys: &[K], order: Order) -> (Vec<K>, Vec<u32>) {
    let positions: Vec<_> = (0..keys.len() as u32).collect();
    let (mut keys, mut values) = (queue.upload(keys).unwrap(), queue.upload(&positions).unwrap());
    prim::sort_pairs(queue, &mut keys, &mut values, order).unwrap();
    (queue.download(&keys).unwrap(), queue.download(&values).unwrap())
}

fn bytes<T: Pod>(items: &[T]) -> &[u8] {
    bytemuck::cast_slice(items)
}

#[test]
fn range_that_the_bins_do_not_divide() {
    for queue in queues() {
        assert_eq!(
            histogram(&queue, &[2i32, 6, 7, 2, 3, 0, 2, 2, 6, 999], 7, 0..12),
            [1, 5, 0, 2, 1, 0, 0]
        );
        assert_eq!(histogram(&queue, &[0u8, 1, 2], 5, 0..2), [1, 0, 1, 0, 0]);
    }
}

#[test]
fn levels_that_span_or_pass_the_whole_type() {
    const THIRD: u64 = u64::MAX / 3;
    for queue in queues() {
        let edges = [0, THIRD, THIRD + 1, 2 * THIRD, 2 * THIRD + 1, u64::MAX];
        assert_eq!(histogram(&queue, &edges, 3, 0..1 << 64), [2, 2, 2]);
        assert_eq!(histogram(&queue, &[i32::MIN, -1, 0, i32::MAX], 2, -1 << 80..1 << 80), [2, 2]);
        assert_eq!(histogram(&queue, &[1u8, 255], 2, 256..512), [0, 0]);
    }
}

#[test]
fn more_bins_than_the_sample_type_can_number() {
    let every: Vec<i16> = (-20_000..20_000).collect();
    let whole: Vec<_> = (0..256u16).map(|value| bf16::from_f32(value.into())).collect();
    for queue in queues() {
        assert_eq!(histogram(&queue, &every, 40_000, -20_000..20_000), [1; 40_000]);
        assert_eq!(histogram(&queue, &whole, 300, 0.0..300.0), [&[1; 256][..], &[0; 44]].concat());
    }
}

#[test]
fn floats_at_the_edges_of_bins() {
    let edges: Vec<_> = (0..49).map(|bin| f64::from(49 * bin)).collect();
    for queue in queues() {
        assert_eq!(histogram(&queue, &[0.999_999_94f32, 1.0, f32::NAN], 2, -1.0..1.0), [0, 1]);
        assert_eq!(histogram(&queue, &edges, 49, 0.0..2401.0), [1; 49]);
    }
}

#[test]
fn signed_zeros_keep_their_order_and_bits() {
    for queue in queues() {
        let (keys, values) = sorted(&queue, &[0.0f32, -0.0, 0.0, -1.0], Order::ASCENDING);
        assert_eq!(values, [3, 0, 1, 2]);
        assert_eq!(bytes(&keys), bytes(&[-1.0f32, 0.0, -0.0, 0.0]));
    }
}

#[test]
fn every_nan_is_greatest() {
    let keys = [-f64::NAN, f64::INFINITY, f64::NAN, f64::NEG_INFINITY];
    for queue in queues() {
        assert_eq!(sorted(&queue, &keys, Order::ASCENDING).1, [3, 1, 0, 2]);
        assert_eq!(sorted(&queue, &keys, Order::DESCENDING).1, [0, 2, 1, 3]);
    }
}

#[test]
fn bit_range_that_ends_at_the_top_bit() {
    let keys = [0x2_0000_0001u64, 0x1_0000_0009, 0x1_0000_0003];
    for queue in queues() {
        assert_eq!(
            sorted(&queue, &keys, Order::ASCENDING.bits(32..64)).0,
            [keys[1], keys[2], keys[0]]
        );
    }
}

#[test]
fn nan_wins_every_extreme() {
    for queue in queues() {
        let items = queue.upload(&[1.0, f32::NAN, 3.0, -f32::NAN]).unwrap();
        assert!(prim::reduce(&queue, &items, Min).unwrap().get().unwrap().unwrap().is_nan());
        assert!(prim::reduce(&queue, &items, Max).unwrap().get().unwrap().unwrap().is_nan());
        assert_eq!(prim::reduce(&queue, &items, ArgMin).unwrap().get().unwrap(), Some(1));
        assert_eq!(prim::reduce(&queue, &items, ArgMax).unwrap().get().unwrap(), Some(1));
    }
}

#[test]
fn scratch_and_input_at_any_offset() {
    const LEN: usize = 20_000;
    let expected: Vec<_> = (0..LEN as u32).collect();
    for queue in queues() {
        let (ones, mut sums) = (queue.upload(&[1u32; LEN + 3]).unwrap(), queue.alloc(LEN).unwrap());
        for offset in 0..8 {
            let ones = ones.slice(offset % 4..offset % 4 + LEN).unwrap();
            let mut scan = |call: Call<'_>| prim::exclusive_scan(call, ones, &mut sums, 0, Sum);
            let needed = prim::scratch_bytes(&queue, &mut scan).unwrap();
            let mut scratch = queue.upload(&vec![1u8; offset + needed]).unwrap();
            scan(Call::on(&queue).scratch(scratch.slice_mut(offset..).unwrap())).unwrap();
            assert_eq!(queue.download(&sums).unwrap(), expected);
        }
    }
}

#[test]
fn empty_input_succeeds() {
    for queue in queues() {
        assert_eq!(sorted::<u32>(&queue, &[], Order::ASCENDING), (vec![], vec![]));
        assert_eq!(histogram::<f32>(&queue, &[], 2, 0.0..1.0), [0, 0]);
        let mut nothing = queue.alloc::<i16>(0).unwrap();
        prim::inclusive_scan_in_place(&queue, &mut nothing, Max).unwrap();
        assert_eq!(prim::reduce(&queue, &nothing, Sum).unwrap().get().unwrap(), 0);
        assert_eq!(prim::reduce(&queue, &nothing, ArgMax).unwrap().get().unwrap(), None);
    }
}

#[test]
fn gathered_values_survive_a_sort_with_nothing_to_order() {
    for queue in queues() {
        for order in [Order::ASCENDING, Order::ASCENDING.bits(3..3), Order::ASCENDING.bits(0..3)] {
            let mut keys = queue.upload(&[7u16; 3]).unwrap();
            let mut values = queue.upload(b"abc").unwrap();
            prim::sort_pairs(&queue, &mut keys, &mut values, order).unwrap();
            assert_eq!(queue.download(&values).unwrap(), b"abc");
        }
    }
}
