//! Top-k, nth and top-p of segments, against a stable sort of each.

use crate::keys::{DISTRIBUTIONS, assert_same, keys, offsets, ranking};
use crate::queues;
use crate::refusals::assert_says;
use fastrand::Rng;
use offload::Queue;
use prim::{Element, Order, Segments};

/// Checks the first `k` ranks, and rank `nth`, of rows of these lengths.
fn check<K: Element + PartialOrd>(
    queue: &Queue,
    items: &[K],
    lengths: &[usize],
    k: usize,
    nth: usize,
    order: Order,
) {
    let case = format!("k = {k} and nth = {nth} of {lengths:?} on {}", queue.device().name());
    let (bounds, mut firsts, mut nths) = (offsets(0, lengths), Vec::new(), Vec::new());
    for ends in bounds.windows(2) {
        let row = &items[ends[0] as usize..ends[1] as usize];
        let ranking = ranking(row, order);
        let entry =
            |rank: usize| ranking.get(rank).map_or((K::zeroed(), -1), |&at| (row[at], at as i32));
        firsts.extend((0..k).map(entry));
        nths.push(entry(nth.min(row.len().saturating_sub(1))));
    }
    let (keys, bounds) = (queue.upload(items).unwrap(), queue.upload(&bounds).unwrap());
    let are_equal = lengths.iter().all(|&len| len == lengths[0]);
    let rows = if are_equal { Segments::rows(lengths[0]) } else { Segments::offsets(&bounds) };
    for (expected, is_top) in [(firsts, true), (nths, false)] {
        let (mut top, mut indices) =
            (queue.alloc(expected.len()).unwrap(), queue.alloc(expected.len()).unwrap());
        match is_top {
            true => prim::segmented_top_k(queue, &keys, rows, k, &mut top, &mut indices, order),
            false => prim::segmented_nth(queue, &keys, rows, nth, &mut top, &mut indices, order),
        }
        .unwrap();
        let (expected_keys, expected_indices): (Vec<K>, Vec<i32>) = expected.into_iter().unzip();
        assert_same(&queue.download(&indices).unwrap(), &expected_indices, &case);
        assert_same(&queue.download(&top).unwrap(), &expected_keys, &case);
    }
}

fn every_distribution<K: Element + PartialOrd>(seed: u64) {
    let (mut rng, queues) = (Rng::with_seed(seed), queues());
    for distribution in 0..DISTRIBUTIONS {
        let order = if rng.bool() { Order::ASCENDING } else { Order::DESCENDING };
        let (short, long) = (rng.usize(1..500), rng.usize(5_000..12_000));
        for (lengths, k) in
            [(vec![short; 5], rng.usize(1..=short)), (vec![long, 0, 3, short], 1 << rng.u32(..11))]
        {
            let items = keys::<K>(distribution, lengths.iter().sum(), &mut rng);
            let nth = rng.usize(..lengths[0]);
            for queue in [&queues[0], &queues[1 + distribution % 2]] {
                check(queue, &items, &lengths, k, nth, order);
            }
        }
    }
}

#[test]
fn ranks_of_narrow_keys() {
    every_distribution::<u8>(0);
    every_distribution::<prim::f16>(1);
}

#[test]
fn ranks_of_wide_keys() {
    every_distribution::<f32>(2);
    every_distribution::<i64>(3);
}

#[test]
fn many_rows_take_small_blocks() {
    let mut rng = Rng::with_seed(5);
    for queue in &queues() {
        let lengths =
            Vec::from_iter((0..2 * queue.device().compute_units() + 3).map(|_| rng.usize(..3000)));
        check(
            queue,
            &keys::<f32>(11, lengths.iter().sum(), &mut rng),
            &lengths,
            40,
            700,
            Order::DESCENDING,
        );
    }
}

#[test]
fn long_rows_are_cut_into_parts() {
    let mut rng = Rng::with_seed(6);
    for (queue, distribution) in queues().iter().zip([4, 2, 5]) {
        for lengths in [&[140_000][..], &[5, 140_000, 70_000]] {
            let items = keys::<u64>(distribution, lengths.iter().sum(), &mut rng);
            check(
                queue,
                &items,
                lengths,
                33,
                if lengths.len() == 1 { 77_777 } else { 0 },
                Order::ASCENDING,
            );
        }
    }
    check(
        &queues()[0],
        &keys::<i16>(5, 600_000, &mut rng),
        &[600_000],
        100,
        299_999,
        Order::DESCENDING,
    );
}

/// More ranks than a block holds are sorted out of what the sieve keeps.
#[test]
fn many_ranks_of_a_lone_row() {
    let (len, k, queue) = (1_100_000, 5_000, &queues()[1]);
    check_top(queue, &keys::<u64>(4, len, &mut Rng::with_seed(9)), k);
}

/// The keys fall to the end, but every third or so is far too great.
#[test]
fn winners_that_lie_together() {
    let mut rng = Rng::with_seed(14);
    let keys = (0..1_100_000).rev().map(|key| key | u64::from(rng.u8(..3) == 0) << 40);
    check_top(&queues()[2], &Vec::from_iter(keys), 5_000);
}

/// A key with no equal is found without the tiles' counts, and one with an equal by them.
#[test]
fn one_rank_of_a_row_that_blocks_share() {
    let mut items = Vec::from_iter((0..150_000u64).chain([90_000]));
    Rng::with_seed(15).shuffle(&mut items);
    for (queue, nth) in queues()[1..].iter().zip([70_000, 90_001]) {
        check(queue, &items, &[items.len()], 1, nth, Order::ASCENDING);
    }
}

/// Digits that all the remaining keys share come first, in the middle, and last.
#[test]
fn a_select_skips_common_digits() {
    let mut rng = Rng::with_seed(16);
    let kinds: [fn(&mut Rng) -> i64; 3] = [
        |rng| rng.i64(-1000..1000),
        |rng| rng.i64(..) & !(0x3f_ffff << 20) | 0x12_3456 << 20,
        |rng| rng.i64(0..50) << 40 | 0x1234_5678,
    ];
    for (queue, key) in queues()[1..].iter().cycle().zip(kinds) {
        let items = Vec::from_iter((0..140_000).map(|_| key(&mut rng)));
        check(queue, &items, &[140_000], 1, rng.usize(1..140_000), Order::DESCENDING);
    }
}

#[test]
fn several_blocks_sample_each_of_a_few_long_rows() {
    let mut rng = Rng::with_seed(13);
    for (queue, distribution) in crate::schedules::hostile_queues().take(2).zip([0, 2]) {
        let items = keys::<u32>(distribution, 2 * 530_000, &mut rng);
        check(&queue, &items, &[530_000; 2], 70, 0, Order::DESCENDING);
    }
}

fn check_top(queue: &Queue, items: &[u64], k: usize) {
    let (keys, mut expected) = (queue.upload(items).unwrap(), ranking(items, Order::ASCENDING));
    let (mut top, mut indices) = (queue.alloc(k).unwrap(), queue.alloc::<u64>(k).unwrap());
    prim::top_k(queue, &keys, &mut top, &mut indices, Order::ASCENDING).unwrap();
    expected.truncate(k);
    let found = queue.download(&indices).unwrap();
    assert!(found.iter().map(|&at| at as usize).eq(expected.iter().copied()), "k = {k}");
    assert!(queue.download(&top).unwrap().into_iter().eq(expected.iter().map(|&at| items[at])));
}

/// Low samples give a bound with too few keys under it, and high ones a bound with too many.
#[test]
fn a_misled_sieve_is_made_good() {
    use prim_kernels::{device::rank::sieve::Sampling, instance::HasRows};
    let (queue, mut rng) = (&queues()[2], Rng::with_seed(10));
    let info = u64::SIEVE.host().unwrap().info;
    for (len, k, sampled) in [(140_000, 200, 0), (140_000, 200, 2), (1_100_000, 5_000, 0)] {
        let mut items = Vec::from_iter((0..len).map(|_| 1 << 32 | rng.u64(..1 << 32)));
        for position in Sampling::new(&info, len as u32, k, len > 1 << 19).positions() {
            items[position] = sampled << 32 | rng.u64(..1 << 32);
        }
        check_top(queue, &items, k);
    }
}

#[test]
fn scratch_that_was_measured_with_no_length_does_for_any() {
    let (queue, mut rng) = (&queues()[1], Rng::with_seed(11));
    for (row_len, k, held) in [(10_000, 4_700, 14_000), (4_000, 3_500, 5_000)] {
        let items = keys::<i32>(5, 3 * row_len, &mut rng);
        let (keys, len) = (queue.upload(&items).unwrap(), queue.upload(&[held as u64]).unwrap());
        let (mut top, mut indices) = (queue.alloc(3 * k).unwrap(), queue.alloc(3 * k).unwrap());
        let mut run = |call: prim::Call<'_>| {
            let (rows, order) = (Segments::rows(row_len), Order::ASCENDING);
            prim::segmented_top_k::<_, i32>(call, &keys, rows, k, &mut top, &mut indices, order)
        };
        let mut scratch = queue.alloc(prim::scratch_bytes(queue, &mut run).unwrap()).unwrap();
        run(prim::Call::on(queue).len(&len).scratch(&mut scratch)).unwrap();
        let expected = [&items[..row_len], &items[row_len..held], &[]].map(|row| {
            let positions = ranking(row, Order::ASCENDING).into_iter().map(|at| at as i32);
            Vec::from_iter(positions.chain(std::iter::repeat(-1)).take(k))
        });
        assert_same(&queue.download(&indices).unwrap(), &expected.concat(), "positions");
    }
}

#[test]
fn many_short_ragged_rows_are_sorted() {
    let (queue, mut rng) = (&queues()[2], Rng::with_seed(12));
    let lengths = Vec::from_iter((0..20 * queue.device().compute_units()).map(|_| rng.usize(..90)));
    let items = keys::<f32>(11, lengths.iter().sum(), &mut rng);
    check(queue, &items, &lengths, 3, 40, Order::DESCENDING);
}

#[test]
fn a_wave_finds_the_first_few_of_a_short_row() {
    let (mut rng, queues) = (Rng::with_seed(8), queues());
    for distribution in 0..DISTRIBUTIONS {
        let (queue, k) = (&queues[1 + distribution % 2], rng.usize(1..=32));
        let lengths = [rng.usize(4 * k..=2400 * 8 / (8 + k)); 3];
        check(
            queue,
            &keys::<f32>(distribution, 3 * lengths[0], &mut rng),
            &lengths,
            k,
            0,
            Order::DESCENDING,
        );
        check(
            queue,
            &keys::<u64>(distribution, 3 * lengths[0], &mut rng),
            &lengths,
            k,
            0,
            Order::ASCENDING,
        );
    }
}

#[test]
fn more_ranks_than_a_block_can_sample_or_hold() {
    let mut rng = Rng::with_seed(7);
    for queue in &queues() {
        check(queue, &keys::<i32>(5, 20_000, &mut rng), &[10_000; 2], 4_700, 0, Order::DESCENDING);
        for k in [2_500, 4_000] {
            check(
                queue,
                &keys::<u32>(7, 14_000, &mut rng),
                &[11_000, 3_000],
                k,
                0,
                Order::ASCENDING,
            );
        }
    }
}

/// Checks top-p of rows with these `lengths`, whose kinds of weight take turns from `first_kind` on.
fn check_top_p<K: Element>(
    queue: &Queue,
    (first_kind, lengths): (usize, &[usize]),
    narrow: fn(f64) -> K,
) {
    let mut rng = Rng::with_seed(size_of::<K>() as u64);
    // Small integers times powers of two are exact in every type, and so are their sums here.
    let weight = |rng: &mut Rng, kind: usize| match kind % 4 {
        0 => f64::from(rng.u8(..)) / f64::from(1 << rng.u32(..12)),
        1 => 0.25,
        2 => [0.0, -1.0, f64::NAN, 3.0, 0.5][rng.usize(..5)],
        _ => 0.0,
    };
    let rows = Vec::from_iter(
        (first_kind..)
            .zip(lengths)
            .map(|(kind, &len)| Vec::from_iter((0..len).map(|_| weight(&mut rng, kind)))),
    );
    let items = Vec::from_iter(rows.concat().into_iter().map(narrow));
    let (weights, bounds) =
        (queue.upload(&items).unwrap(), queue.upload(&offsets(0, lengths)).unwrap());
    for p in [0.0, rng.f64(), 0.9, 1.0] {
        let mut expected = (Vec::new(), Vec::new(), Vec::new());
        for row in &rows {
            let masses = Vec::from_iter(row.iter().map(|weight| weight.max(0.0)));
            let (ranking, needed) =
                (ranking(&masses, Order::DESCENDING), p * masses.iter().sum::<f64>());
            let mut sum = 0.0;
            let cut = ranking.iter().position(|&at| {
                sum += masses[at];
                sum >= needed
            });
            expected.0.push(cut.map_or(0, |cut| cut as i64 + 1));
            expected.1.push(narrow(cut.map_or(0.0, |cut| row[ranking[cut]])));
            expected.2.push(cut.map_or(-1, |cut| ranking[cut] as i64));
        }
        let (mut counts, mut last) =
            (queue.alloc::<i64>(rows.len()).unwrap(), queue.alloc(rows.len()).unwrap());
        let (mut cutoffs, segments) =
            (queue.alloc(rows.len()).unwrap(), Segments::offsets(&bounds));
        prim::segmented_top_p(queue, &weights, segments, p, &mut counts, &mut cutoffs, &mut last)
            .unwrap();
        let case = format!("p = {p} on {}", queue.device().name());
        assert_eq!(queue.download(&counts).unwrap(), expected.0, "{case}");
        assert_eq!(queue.download(&last).unwrap(), expected.2, "{case}");
        assert_same(&queue.download(&cutoffs).unwrap(), &expected.1, &case);
    }
}

#[test]
fn top_p_keeps_the_fewest_that_reach_the_share() {
    let rows = (0, &[9_000, 5_000, 6_000, 5_000, 0, 1, 300, 7, 50][..]);
    let [cpu, sim32, sim64] = queues();
    for (narrow_queue, wide_queue) in [(&cpu, &cpu), (&sim64, &sim32)] {
        check_top_p(narrow_queue, rows, prim::bf16::from_f64);
        check_top_p(wide_queue, rows, |weight| weight as f32);
        check_top_p(narrow_queue, rows, |weight| weight);
    }
}

/// Spread weights are found by the team. Where too many are equal, one of its blocks goes on.
#[test]
fn top_p_of_a_row_that_blocks_share() {
    let [_, sim32, sim64] = queues();
    for kind in 0..3 {
        check_top_p(&sim32, (kind, &[25_001]), |weight| weight as f32);
    }
    check_top_p(&sim64, (0, &[25_001]), prim::bf16::from_f64);
    check_top_p(&sim64, (0, &[25_001]), |weight| weight);

    // A held length can leave the team a few items, or none.
    let weights = sim32.upload(&[0.5f32; 25_001]).unwrap();
    let (mut count, mut last) = (sim32.alloc::<u32>(1).unwrap(), sim32.alloc(1).unwrap());
    let (mut cutoff, row) = (sim32.alloc(1).unwrap(), Segments::rows(25_001));
    for (len, kept) in [(0u64, 0), (1, 1), (7, 4), (2_001, 1_001)] {
        let held = sim32.upload(&[len]).unwrap();
        let call = prim::Call::on(&sim32).len(&held);
        prim::segmented_top_p(call, &weights, row, 0.5, &mut count, &mut cutoff, &mut last)
            .unwrap();
        assert_eq!(sim32.download(&count).unwrap(), [kept]);
        assert_eq!(sim32.download(&last).unwrap(), [kept.wrapping_sub(1)]);
    }
    let bytes = prim::scratch_bytes(&sim32, |call| {
        prim::segmented_top_p(call, &weights, row, 0.5, &mut count, &mut cutoff, &mut last)
    });
    assert_ne!(bytes.unwrap(), 0, "only a team needs scratch");
}

#[test]
fn bad_arguments() {
    for queue in &queues() {
        let (weights, rows) = (queue.upload(&[0.5f32; 6]).unwrap(), Segments::rows(3));
        let (mut two, mut keys) = (queue.alloc::<u32>(2).unwrap(), queue.alloc::<f32>(2).unwrap());
        let mut last = queue.alloc::<u32>(2).unwrap();
        let refusal =
            prim::segmented_top_k(queue, &weights, rows, 2, &mut keys, &mut two, Order::ASCENDING);
        assert_says(refusal, "`top` has 2 items, but must have 4");
        let refusal =
            prim::segmented_top_p(queue, &weights, rows, f64::NAN, &mut two, &mut keys, &mut last);
        assert_says(refusal, "from 0 to 1, not NaN");

        let offsets = queue.upload(&[4u32, 2, 9]).unwrap();
        let ragged = Segments::offsets(&offsets);
        let enqueued = prim::segmented_top_k(
            queue,
            &weights,
            ragged,
            1,
            &mut keys,
            &mut two,
            Order::ASCENDING,
        );
        assert_says(enqueued.and_then(|()| Ok(queue.synchronize()?)), "segment offsets");
    }
}
