//! Binary searches by tree and by row, linear searches by vector, and set operations.

use crate::queues;
use crate::refusals::assert_says;
use crate::selections::assert_overflows;
use offload::Queue;
use prim::{Call, Compare, Order, Tables};

fn sorted(random: &mut fastrand::Rng, len: usize, limit: i32) -> Vec<i32> {
    let mut items = Vec::from_iter((0..len).map(|_| random.i32(-limit..limit)));
    items.sort_unstable();
    items
}

fn check_bounds(queue: &Queue, tables: &[i32], needles: &[i32], rows: usize) -> prim::Result<()> {
    let (table_len, row_len) = (tables.len() / rows, needles.len() / rows);
    let expected = |answer: fn(&[i32], i32) -> usize| {
        let table = |at: usize| &tables[at / row_len * table_len..][..table_len];
        Vec::from_iter((0..needles.len()).map(|at| answer(table(at), needles[at]) as u32))
    };
    let label = format!("{rows} rows of {row_len} in {table_len} on {}", queue.device());
    let (on_device, needles) = (queue.upload(tables)?, queue.upload(needles)?);
    let (tables, order) = (Tables::rows(&on_device, rows), Order::ASCENDING);
    let (mut positions, mut found) =
        (queue.alloc::<u32>(needles.len())?, queue.alloc(needles.len())?);
    prim::lower_bound(queue, tables, &needles, &mut positions, order)?;
    let lower = expected(|table, needle| table.partition_point(|&item| item < needle));
    assert!(queue.download(&positions)? == lower, "{label}");
    prim::upper_bound(queue, tables, &needles, &mut positions, order)?;
    let upper = expected(|table, needle| table.partition_point(|&item| item <= needle));
    assert!(queue.download(&positions)? == upper, "{label}");
    prim::binary_search(queue, tables, &needles, &mut found, order)?;
    let present = lower.iter().zip(&upper).map(|(lower, upper)| u8::from(lower < upper));
    assert!(queue.download(&found)?.into_iter().eq(present), "{label}");
    Ok(())
}

#[test]
fn needles_in_any_order_and_tables_of_any_size() -> prim::Result<()> {
    let mut random = fastrand::Rng::with_seed(4);
    for queue in &queues() {
        // So many needles take the kernel with a tree, which holds 4095 items.
        let count = 2100 * queue.device().compute_units().min(8) as usize;
        for len in [0, 1, 1000, 4095, 4096, 50_001, 140_000] {
            let table = sorted(&mut random, len, 20_000);
            let mut needles = sorted(&mut random, count, 21_000);
            needles[..count / 3].reverse();
            random.shuffle(&mut needles[2 * count / 3..]);
            check_bounds(queue, &table, &needles, 1)?;
        }
    }
    Ok(())
}

#[test]
fn needles_enough_for_a_deep_tree() -> prim::Result<()> {
    let mut random = fastrand::Rng::with_seed(6);
    for (queue, len) in queues().iter().zip([5000, 8191, 30_000]) {
        let (table, count) =
            (sorted(&mut random, len, 20_000), queue.device().compute_units() << 14);
        let needles = Vec::from_iter((0..count + 1).map(|_| random.i32(-21_000..21_000)));
        check_bounds(queue, &table, &needles, 1)?;
    }
    Ok(())
}

#[test]
fn each_row_has_its_own_table() -> prim::Result<()> {
    let mut random = fastrand::Rng::with_seed(5);
    for queue in &queues() {
        for (rows, table_len, row_len) in
            [(700, 9, 1), (40, 0, 3), (17, 300, 1100), (7, 5000, 2500)]
        {
            let tables =
                Vec::from_iter((0..rows).flat_map(|_| sorted(&mut random, table_len, 900)));
            let needles = Vec::from_iter((0..rows * row_len).map(|_| random.i32(-999..999)));
            check_bounds(queue, &tables, &needles, rows)?;
        }
        let (table, needles) = (queue.upload(&[1, 2, 3, 4])?, queue.upload(&[9, 9, 9])?);
        let mut positions = queue.alloc::<u32>(3)?;
        for (rows, message) in
            [(2, "`needles` has 3"), (3, "`sorted` has 4"), (0, "not 0 equal rows")]
        {
            let tables = Tables::rows(&table, rows);
            assert_says(
                prim::lower_bound(queue, tables, &needles, &mut positions, Order::ASCENDING),
                message,
            );
        }
    }
    Ok(())
}

#[test]
fn a_match_is_found_at_any_place_in_a_vector() -> prim::Result<()> {
    for queue in &queues() {
        for (place, skipped) in [(0, 0), (3, 0), (1027, 0), (4095, 0), (4096, 1), (8998, 0)] {
            let mut items = Vec::from_iter(0..9000);
            items[place..place + 2].fill(-1);
            let (items, mut position) = (queue.upload(&items)?, queue.alloc(1)?);
            let (items, expected) = (items.slice(skipped..)?, [(place - skipped) as u64]);
            prim::find_if(queue, items, &mut position, Compare::Less(0))?;
            assert_eq!(queue.download(&position)?, expected);
            prim::adjacent_find(queue, items, &mut position, prim::Equal)?;
            assert_eq!(queue.download(&position)?, expected);
        }
    }
    Ok(())
}

/// Keys are the high half. The low half tells which of the equal items was kept.
#[test]
fn set_operations_pair_equal_items_in_order() -> prim::Result<()> {
    let (mut random, order) = (fastrand::Rng::with_seed(6), Order::ASCENDING.bits(20..32));
    let shapes =
        [(0, 0, 1), (5, 0, 3), (0, 5, 3), (9000, 4000, 1), (3000, 9000, 5), (5000, 5000, 4000)];
    for (device, queue) in queues().iter().enumerate() {
        for (left_len, right_len, keys) in
            shapes.into_iter().chain((device == 0).then_some((150_000, 90_000, 99)))
        {
            let [left, right] = [(left_len, 0), (right_len, 1 << 19)].map(|(len, side)| {
                let mut items =
                    Vec::from_iter((0..len).map(|at| random.u32(..keys) << 20 | side | at));
                items.sort_unstable();
                items
            });
            let mut expected = [const { Vec::new() }; 4];
            for key in 0..keys {
                let [a, b] = [&left, &right].map(|side| {
                    let start = side.partition_point(|item| item >> 20 < key);
                    &side[start..side.partition_point(|item| item >> 20 <= key)]
                });
                let ((paired, lone_a), lone_b) =
                    (a.split_at(a.len().min(b.len())), &b[a.len().min(b.len())..]);
                expected[0].extend([a, lone_b].concat());
                expected[1].extend(paired);
                expected[2].extend(lone_a);
                expected[3].extend([lone_a, lone_b].concat());
            }

            let (left, right, mut count) =
                (queue.upload(&left)?, queue.upload(&right)?, queue.alloc(1)?);
            for (operation, expected) in expected.iter().enumerate() {
                let mut output = queue.alloc::<u32>(expected.len())?;
                let run = [
                    prim::set_union,
                    prim::set_intersection,
                    prim::set_difference,
                    prim::set_symmetric_difference,
                ];
                run[operation](queue, &left, &right, &mut output, &mut count, order)?;
                assert_eq!(queue.download(&count)?, [expected.len() as u64]);
                assert!(
                    queue.download(&output)? == *expected,
                    "{operation} of {keys} keys on {}",
                    queue.device()
                );
            }
        }
    }
    Ok(())
}

#[test]
fn sets_that_do_not_fit_or_are_not_sorted() -> prim::Result<()> {
    let mut random = fastrand::Rng::with_seed(7);
    for queue in &queues() {
        let (left, right) = (queue.upload(&[1, 3, 5, 6])?, queue.upload(&[2, 3])?);
        let (mut output, mut count, three) =
            (queue.alloc(2)?, queue.alloc(1)?, queue.upload(&[3u64])?);
        let call = Call::on(queue).len(&three);
        let union = prim::set_union(call, &left, &right, &mut output, &mut count, Order::ASCENDING);
        assert_overflows(queue, union, [4, 2]);
        assert_eq!((queue.download(&output)?, queue.download(&count)?), (vec![1, 2], vec![2]));

        let unsorted = queue.upload(&Vec::from_iter((0..9000).map(|_| random.i32(1..50))))?;
        let mut output = queue.alloc(18_000)?;
        prim::set_union(queue, &unsorted, &unsorted, &mut output, &mut count, Order::DESCENDING)?;
        let kept = queue.download(&count)?[0] as usize;
        assert!(queue.download(&output)?[..kept].iter().all(|item| (1..50).contains(item)));
    }
    Ok(())
}
