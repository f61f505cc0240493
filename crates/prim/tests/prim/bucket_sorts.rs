//! The sort in three passes with each of its ways back, the join of sorted tiles, and the passes that
//! few values spare, against a stable sort.

use crate::keys::{DISTRIBUTIONS, assert_same, keys, ranking};
use crate::queues;
use crate::schedules::hostile_queues;
use fastrand::Rng;
use offload::Queue;
use prim::{Call, Element, Order};
use prim_kernels::device::sort::State;
use prim_kernels::device::sort::distinct::MOST_KEYS;
use prim_kernels::device::sort::flags::*;

/// Just enough for the simulators to fit buckets.
fn len(queue: &Queue) -> usize {
    queue.device().compute_units() as usize * 4096 + 777
}

/// Sorts in one of five forms. Only the first `len` items count. Returns the flags of the ways taken.
fn check<K: Element + PartialOrd>(
    queue: &Queue,
    items: &[K],
    len: usize,
    form: usize,
    order: Order,
    case: &str,
) -> u64 {
    let case = format!("{case} in form {form} on {}", queue.device().name());
    let origins = [ranking(&items[..len], order), Vec::from_iter(len..items.len())].concat();
    fn moved<T>(origins: &[usize], value: impl Fn(usize) -> T) -> Vec<T> {
        origins.iter().map(|&at| value(at)).collect()
    }
    let (places, held) = (Vec::from_iter(0..items.len()), queue.upload(&[len as u64]).unwrap());
    let mut scratch = queue.alloc::<u8>(64 * items.len()).unwrap();
    let (call, mut keys) =
        (Call::on(queue).len(&held).scratch(&mut scratch), queue.upload(items).unwrap());
    macro_rules! with_values {
        ($value:expr, |$values:ident| $sort:expr) => {{
            let mut $values = queue.upload(&moved(&places, $value)).unwrap();
            $sort.unwrap();
            assert_same(&queue.download(&$values).unwrap(), &moved(&origins, $value), &case);
        }};
    }
    match form % 5 {
        0 => with_values!(|at| at as i64, |values| prim::argsort(call, &keys, &mut values, order)),
        1 => prim::sort_with(call, &mut keys, order).unwrap(),
        2 => with_values!(|at| at as u32, |values| prim::sort_pairs(
            call,
            &mut keys,
            &mut values,
            order
        )),
        3 => with_values!(|at| [at as u16; 3], |values| prim::sort_pairs(
            call,
            &mut keys,
            &mut values,
            order
        )),
        _ => {
            let (source, given) = (
                queue.upload(items).unwrap(),
                queue.upload(&moved(&places, |at| at as u64)).unwrap(),
            );
            with_values!(|at| at as u64, |values| prim::sort_pairs_into(
                call,
                &source,
                &given,
                &mut keys,
                &mut values,
                order
            ));
        }
    }
    let origins = if form.is_multiple_of(5) { &places } else { &origins };
    assert_same(&queue.download(&keys).unwrap(), &moved(origins, |at| items[at]), &case);
    // A sort's state comes first in its scratch, which the simulator aligns.
    bytemuck::pod_read_unaligned(&queue.download(&scratch).unwrap()[8 * State::FLAGS_WORD..][..8])
}

fn every_distribution<K: Element + PartialOrd>(seed: usize) {
    let (mut rng, queues) = (Rng::with_seed(seed as u64), queues());
    for distribution in 0..DISTRIBUTIONS {
        let (queue, order) =
            (&queues[1 + distribution % 2], [Order::ASCENDING, Order::DESCENDING][seed % 2]);
        let items = keys::<K>(distribution, len(queue), &mut rng);
        check(
            queue,
            &items,
            items.len(),
            distribution + seed,
            order,
            &format!("distribution {distribution}"),
        );
    }
}

#[test]
fn wide_integers() {
    every_distribution::<i64>(0);
}

#[test]
fn floats() {
    every_distribution::<f64>(1);
    every_distribution::<f64>(4);
}

#[test]
fn joined_tiles() {
    let (mut rng, queues) = (Rng::with_seed(5), queues());
    for distribution in 0..DISTRIBUTIONS {
        let (queue, case) = (&queues[1 + distribution % 2], format!("distribution {distribution}"));
        let capacity = rng.usize(4700..len(queue) - 777);
        let len = [capacity, rng.usize(..capacity), rng.usize(..300)][distribution % 3];
        check(
            queue,
            &keys::<f32>(distribution, capacity, &mut rng),
            capacity,
            distribution,
            Order::DESCENDING,
            &case,
        );
        check(
            queue,
            &keys::<u64>(distribution, capacity, &mut rng),
            len,
            distribution + 1,
            Order::ASCENDING,
            &case,
        );
    }
}

#[test]
fn narrow_keys_in_order_or_but_for_one() {
    for (turn, queue) in queues()[1..].iter().enumerate() {
        let len = 2 * len(queue);
        for stray in [len, 1, len / 2 + turn, len - 1] {
            let items =
                Vec::from_iter((0..len).map(|at| if at == stray { -9.0 } else { (at / 3) as f32 }));
            for form in 0..5 {
                check(queue, &items, len - turn * 5, form, Order::ASCENDING, "nearly in order");
            }
        }
    }
}

#[test]
fn every_way_back() {
    type Key = fn(usize, &mut Rng) -> i64;
    /// One key in `rarity` is near one of `hubs` numbers.
    fn crowded(rng: &mut Rng, rarity: u32, hubs: i64) -> i64 {
        if rng.u32(..100) < 100 / rarity {
            (rng.i64(0..hubs) << 60) + rng.i64(0..999)
        } else {
            rng.i64(..)
        }
    }
    let ways: [(&str, usize, u64, Key); 10] = [
        ("neighbours in one bucket", 1, WHOLE, |at, _| Rng::with_seed(at as u64 / 50).i64(..)),
        ("few bytes", 1, WHOLE, |_, rng| rng.i64(0..1 << 20)),
        ("a crowded sample", 1, WHOLE, |_, rng| [1 << 50, -7, -7, -7, -7][rng.usize(..5)]),
        ("crowded digits", 1, WHOLE, |_, rng| crowded(rng, 2, 1)),
        ("a bucket for the large tile", 2, PARTITIONED, |_, rng| crowded(rng, 6, 1)),
        ("a bucket for the passes", 5, PARTITIONED | LONG_BUCKET, |_, rng| crowded(rng, 6, 1)),
        ("more such than the list holds", 7, PARTITIONED | LONG_BUCKET | WHOLE, |at, rng| {
            match at % 13 {
                hub @ 0..3 => ((hub as i64) << 60) + rng.i64(0..999),
                _ => rng.i64(..),
            }
        }),
        ("a narrow span with strays", 1, PARTITIONED | EXACT, |at, rng| {
            if at % 9001 == 5 { rng.i64(..) } else { rng.i64(-900..900) }
        }),
        ("in order", 1, SAMPLE_IN_ORDER | UNEVEN, |at, _| at as i64 / 3 * 1_000_003 - 99),
        ("in order but for one", 1, SAMPLE_IN_ORDER | UNEVEN | OUT_OF_ORDER | WHOLE, |at, _| {
            if at == 1234 { -1 } else { at as i64 * 1_000_003 }
        }),
    ];
    let mut rng = Rng::with_seed(3);
    for (turn, queue) in hostile_queues().take(2).enumerate() {
        for (way, (case, size, flags, key)) in ways.into_iter().enumerate() {
            let items = Vec::from_iter((0..size * len(&queue)).map(|at| key(at, &mut rng)));
            assert_eq!(
                check(&queue, &items, items.len() - turn, turn * way, Order::ASCENDING, case),
                flags,
                "{case}"
            );
        }
        let items = keys::<u64>(0, len(&queue), &mut rng);
        assert_eq!(
            check(&queue, &items, 100, turn, Order::ASCENDING, "a short held length"),
            WHOLE
        );
    }
}

/// Draws of `count` random values, enough of them for the sort to look for few.
fn few_values<K: Element>(queue: &Queue, count: usize, rng: &mut Rng) -> Vec<K> {
    let values = keys::<K>(0, count, rng);
    Vec::from_iter((0..32 / size_of::<K>() * len(queue)).map(|_| values[rng.usize(..count)]))
}

#[test]
fn few_values_spare_passes() {
    let mut rng = Rng::with_seed(6);
    for (turn, queue) in hostile_queues().take(2).enumerate() {
        let order = [Order::ASCENDING, Order::DESCENDING][turn];
        for form in (0..5).filter(|form| form % 2 == turn) {
            let items = few_values::<i64>(&queue, 2 + 5 * form, &mut rng);
            let flags = check(&queue, &items, items.len() - turn, form, order, "integers");
            assert_eq!(flags, WHOLE | FEW_VALUES);
        }
        let items = few_values::<u32>(&queue, 30, &mut rng);
        assert_eq!(check(&queue, &items, items.len(), 1 + turn, order, "words"), FEW_VALUES);

        let values = [-0.0, 0.0, 0.1, 0.3, -7.7, f64::NAN, -f64::NAN, f64::INFINITY];
        let items = Vec::from_iter((0..4 * len(&queue)).map(|_| values[rng.usize(..8)]));
        assert_eq!(check(&queue, &items, items.len(), turn, order, "floats"), WHOLE | FEW_VALUES);
    }
}

#[test]
fn values_that_the_sample_misses_get_their_passes() {
    let (mut rng, queues) = (Rng::with_seed(7), queues());
    let queue = &queues[1];
    let common = few_values::<u64>(queue, 3, &mut rng);
    // Each is alone in telling a common key apart by some low digit.
    let mut items = common.clone();
    for (at, bit) in [(0, 9), (items.len() / 2, 0), (items.len() - 1, 35)] {
        items[at] ^= 1 << bit;
    }
    let flags = check(queue, &items, items.len(), 1, Order::ASCENDING, "strays");
    assert_eq!(flags, WHOLE | FEW_VALUES);
    let mut sorted = queue.upload(&items).unwrap();
    prim::sort_with(queue, &mut sorted, Order::ASCENDING.bits(5..61)).unwrap();
    items.sort_by_key(|key| key << 3 >> 8);
    assert_same(&queue.download(&sorted).unwrap(), &items, "strays, by some bits");

    // Too many for all blocks together, and then for each.
    for count in [MOST_KEYS + 99, 8 * MOST_KEYS] {
        let (mut items, gap) = (common.clone(), common.len() / count);
        (0..count).for_each(|number| items[number * gap] ^= 1 + number as u64);
        assert_eq!(check(queue, &items, items.len(), 0, Order::ASCENDING, "many strays"), WHOLE);
    }
}
