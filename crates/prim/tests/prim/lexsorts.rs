//! Sorts by several columns, against a stable sort of tuples.

use crate::keys::{assert_same, keys};
use crate::queues;
use crate::refusals::assert_says;
use fastrand::Rng;
use prim::{Call, KeyColumn, Nulls, Order, f16};
use prim_kernels::device::sort::ties::UNIT_ROWS;
use std::cmp::Reverse;

#[test]
fn columns_have_their_own_directions_and_nulls() {
    const LEN: usize = 5000;
    let mut rng = Rng::with_seed(1);
    let (small, wide) = (keys::<i8>(2, LEN, &mut rng), keys::<i64>(2, LEN, &mut rng));
    let (halves, masked) = (keys::<f16>(10, LEN, &mut rng), keys::<u32>(0, LEN, &mut rng));
    let bitmaps = [(); 2].map(|()| keys::<u8>(0, LEN / 8, &mut rng));
    let is_valid = |bitmap: usize, row: usize| bitmaps[bitmap][row / 8] >> (row % 8) & 1 != 0;
    let rank = |half: f16| match half.to_bits() {
        _ if half.is_nan() => i32::MAX,
        bits => i32::from(bits & 0x7fff) * if half.is_sign_negative() { -1 } else { 1 },
    };
    let mut expected = Vec::from_iter(0..LEN as i32);
    expected.sort_by_key(|&row| {
        let row = row as usize;
        let nulls_last = (!is_valid(0, row), is_valid(0, row).then_some(Reverse(small[row])));
        (
            nulls_last,
            is_valid(1, row).then_some(wide[row]),
            Reverse(rank(halves[row])),
            masked[row] >> 7 & 7,
        )
    });
    for queue in &queues() {
        let (small, wide) = (queue.upload(&small).unwrap(), queue.upload(&wide).unwrap());
        let (given, masked) = (queue.upload(&halves).unwrap(), queue.upload(&masked).unwrap());
        let bitmaps = [0, 1].map(|at| queue.upload(&bitmaps[at]).unwrap());
        let (mut rows, mut sorted) = (queue.alloc::<i32>(LEN).unwrap(), queue.alloc(LEN).unwrap());
        let mut sort = |call: Call<'_>| {
            let columns = [
                KeyColumn::new(&small, Order::DESCENDING).with_nulls(&bitmaps[0], Nulls::Last),
                KeyColumn::new(&wide, Order::ASCENDING).with_nulls(&bitmaps[1], Nulls::First),
                KeyColumn::sorted_into(&given, &mut sorted, Order::DESCENDING),
                KeyColumn::new(&masked, Order::ASCENDING.bits(7..10)),
            ];
            prim::lexsort(call, columns, &mut rows)
        };
        let mut scratch =
            queue.alloc::<u8>(prim::scratch_bytes(queue, &mut sort).unwrap()).unwrap();
        sort(Call::on(queue).scratch(&mut scratch)).unwrap();
        assert_same(&queue.download(&rows).unwrap(), &expected, "rows");
        let moved = Vec::from_iter(expected.iter().map(|&row| halves[row as usize]));
        assert_same(&queue.download(&sorted).unwrap(), &moved, "keys");
    }
}

#[test]
fn keys_of_128_bits() {
    let mut rng = Rng::with_seed(2);
    let mut key = |_| i128::from(rng.i8(-2..2)) << 64 | i128::from(rng.u64(..));
    let items = Vec::from_iter((0..3000).map(&mut key));
    let mut expected = items.clone();
    expected[..2900].sort_by_key(|&key| Reverse(key));
    for queue in &queues() {
        let (keys, mut sorted) = (queue.upload(&items).unwrap(), queue.upload(&items).unwrap());
        let (len, mut rows) =
            (queue.upload(&[2900u32]).unwrap(), queue.alloc::<u64>(3000).unwrap());
        let column = KeyColumn::sorted_into(&keys, &mut sorted, Order::DESCENDING);
        prim::lexsort(Call::on(queue).len(&len), [column], &mut rows).unwrap();
        assert_same(&queue.download(&sorted).unwrap(), &expected, "keys");
    }
}

/// The leading column ties in short runs alone; also in one long run, which a sample misses; or
/// everywhere.
#[test]
fn long_columns_whatever_the_first_ones_ties() {
    let (mut rng, [cpu, sim32, sim64]) = (Rng::with_seed(3), queues());
    let capacity = UNIT_ROWS * sim32.device().compute_units() as usize;
    for (queue, len, longest, values) in [
        (&sim32, 20_000, 8, i64::MAX),
        (&sim64, 20_000, 9, i64::MAX),
        (&sim32, 9000, 2, 100),
        (&sim64, 100, 8, i64::MAX),
        (&cpu, capacity, 9, 100),
    ] {
        let mut firsts = Vec::from_iter((0..capacity).map(|_| rng.i64(-values..values)));
        let mut start = 0;
        for run in (2..=longest).chain([2; 20]) {
            let value = firsts[start];
            firsts[start..start + run].fill(value);
            start += run;
        }
        rng.shuffle(&mut firsts[..len]);
        let seconds = Vec::from_iter((0..capacity).map(|_| rng.u8(..2)));
        let thirds = Vec::from_iter((0..capacity).map(|_| rng.i16(-1..2)));
        let mut expected = Vec::from_iter(0..len as u32);
        expected.sort_by_key(|&row| {
            let row = row as usize;
            (Reverse(firsts[row]), seconds[row], Reverse(thirds[row]))
        });

        let (given, held) = (queue.upload(&firsts).unwrap(), queue.upload(&[len as u32]).unwrap());
        let (seconds, thirds) = (queue.upload(&seconds).unwrap(), queue.upload(&thirds).unwrap());
        let (mut rows, mut sorted) =
            (queue.alloc::<u32>(capacity).unwrap(), queue.alloc(capacity).unwrap());
        let mut sort = |call: Call<'_>| {
            let columns = [
                KeyColumn::sorted_into(&given, &mut sorted, Order::DESCENDING),
                KeyColumn::new(&seconds, Order::ASCENDING),
                KeyColumn::new(&thirds, Order::DESCENDING),
            ];
            prim::lexsort(call.len(&held), columns, &mut rows)
        };
        let mut scratch =
            queue.alloc::<u8>(prim::scratch_bytes(queue, &mut sort).unwrap()).unwrap();
        sort(Call::on(queue).scratch(&mut scratch)).unwrap();
        assert_same(&queue.download(&rows).unwrap()[..len], &expected, "rows");
        let moved = Vec::from_iter(expected.iter().map(|&row| firsts[row as usize]));
        assert_same(&queue.download(&sorted).unwrap()[..len], &moved, "keys");
    }
}

#[test]
fn bad_columns() {
    for queue in &queues() {
        let (keys, mut rows) = (queue.upload(&[1u8; 9]).unwrap(), queue.alloc::<u32>(9).unwrap());
        let column = || KeyColumn::new(&keys, Order::ASCENDING);
        assert_says(prim::lexsort(queue, [], &mut rows), "at least one column");
        let short_bitmap = column().with_nulls(keys.slice(..1).unwrap(), Nulls::Last);
        assert_says(prim::lexsort(queue, [short_bitmap], &mut rows), "`validity` has 1 items");
        assert_says(
            prim::lexsort(queue, [column()], rows.slice_mut(..8).unwrap()),
            "`columns` has 9",
        );
    }
}
