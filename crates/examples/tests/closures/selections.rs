//! Selections that compute what they test.

use crate::{LEN, error_of, numbers, on_each_device};
use prim::{Compare, Tuple2, op, zip2};

#[test]
fn two_columns_are_tested_together_and_written_apart_or_as_pairs() {
    on_each_device(|queue| {
        let sizes = numbers(LEN, 1000);
        let kinds = Vec::from_iter(numbers(LEN, 5).into_iter().map(|kind| kind as u8));
        let passing = Vec::from_iter((0..LEN).filter(|&at| sizes[at] < 600 && kinds[at] != 2));
        let (all_sizes, all_kinds) = (queue.upload(&sizes)?, queue.upload(&kinds)?);
        let (rows, limit) = (zip2(&all_sizes, &all_kinds), 600);
        let passes =
            op!([limit: u32] |(size, kind): (u32, u8)| -> bool { size < limit && kind != 2 });

        let (len, mut count) = (passing.len(), queue.alloc(1)?);
        let (mut kept_sizes, mut kept_kinds) = (queue.alloc(len)?, queue.alloc(len)?);
        prim::select_if(queue, rows, zip2(&mut kept_sizes, &mut kept_kinds), &mut count, passes)?;
        assert_eq!(queue.download(&count)?, [len as u64]);
        let expected = Vec::from_iter(passing.iter().map(|&at| sizes[at]));
        assert_eq!(queue.download(&kept_sizes)?, expected);
        assert_eq!(
            queue.download(&kept_kinds)?,
            Vec::from_iter(passing.iter().map(|&at| kinds[at]))
        );

        let (mut pairs, mut rest) = (queue.alloc(len)?, queue.alloc(LEN - len)?);
        prim::partition_if(queue, rows, &mut pairs, &mut rest, &mut count, passes)?;
        let pair = |&at: &usize| Tuple2(sizes[at], kinds[at]);
        assert_eq!(queue.download(&pairs)?, Vec::from_iter(passing.iter().map(pair)));

        let mut positions = queue.alloc::<u64>(len)?;
        prim::positions_if(queue, rows, &mut positions, &mut count, passes)?;
        assert!(queue.download(&positions)?.into_iter().map(|at| at as usize).eq(passing));

        // Too little room still gets the first results, also from pairs that are stored.
        let stored = pairs.as_slice();
        for is_stored in [false, true] {
            let (mut few_sizes, mut few_kinds) = (queue.alloc(9)?, queue.alloc(9)?);
            let few = zip2(&mut few_sizes, &mut few_kinds);
            let outcome = match is_stored {
                true => prim::select_if(queue, stored, few, &mut count, passes),
                false => prim::select_if(queue, rows, few, &mut count, passes),
            };
            assert!(error_of(queue, outcome).contains(&format!("{len} results")));
            assert_eq!(queue.download(&few_sizes)?, expected[..9]);
        }
        Ok(())
    });
}

#[test]
fn a_closures_results_can_be_compared_or_be_flags() {
    on_each_device(|queue| {
        let values = numbers(LEN, 1000);
        let (on_device, held) = (queue.upload(&values)?, queue.upload(&[LEN as u32 - 77])?);
        let (mut kept, mut count) = (queue.alloc(LEN)?, queue.alloc(1)?);
        let call = || prim::Call::on(queue).len(&held);
        let covered = values[..LEN - 77].iter().copied();

        let shifted = prim::map(&on_device, op!(|value: u32| -> i32 { value as i32 - 900 }));
        let mut positive = queue.alloc(LEN)?;
        prim::select_if(call(), shifted, &mut positive, &mut count, Compare::Greater(0))?;
        let expected =
            Vec::from_iter(covered.clone().map(|it| it as i32 - 900).filter(|&it| it > 0));
        assert_eq!(queue.download(&positive)?[..queue.download(&count)?[0] as usize], expected);

        let is_odd = prim::map(&on_device, op!(|value: u32| -> bool { value % 2 == 1 }));
        prim::select_flagged(call(), is_odd, &on_device, &mut kept, &mut count)?;
        let expected = Vec::from_iter(covered.filter(|value| value % 2 == 1));
        assert_eq!(queue.download(&kept)?[..queue.download(&count)?[0] as usize], expected);
        Ok(())
    });
}
