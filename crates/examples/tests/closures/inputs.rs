//! Each kind of lazy input, alone and under a closure.

use crate::{LEN, error_of, numbers, on_each_device};
use offload::Queue;
use prim::{Call, Input, Segments, Sum, Tuple2, Tuple3, op};

fn items<T: prim_kernels::Plain>(
    queue: &Queue,
    input: impl Input<T>,
    len: usize,
) -> anyhow::Result<Vec<T>> {
    let mut output = queue.alloc(len)?;
    prim::copy(queue, input, &mut output)?;
    Ok(queue.download(&output)?)
}

#[test]
fn each_column_gives_its_items_with_and_without_a_closure() {
    on_each_device(|queue| {
        let (values, picks) = (numbers(LEN, 1 << 30), numbers(LEN, LEN as u32));
        let mut offsets = numbers(500, LEN as u32 - 9);
        offsets.sort();
        let wide_picks = Vec::from_iter(picks.iter().map(|&pick| i64::from(pick)));
        let (on_device, narrow) = (queue.upload(&values)?, queue.upload(&picks)?);
        let (wide, bounds) = (queue.upload(&wide_picks)?, queue.upload(&offsets)?);

        let of_segment = |at: usize| {
            let passed = offsets.partition_point(|&offset| offset as usize <= at);
            if (1..500).contains(&passed) { values[passed - 1] } else { 0 }
        };
        let (ragged, rows) = (Segments::offsets(&bounds), Segments::of_size(7));
        let cases: [(_, _, &dyn Fn(usize) -> u32); 9] = [
            (prim::per_segment(on_device.slice(..60)?, Segments::axis(7, 5), 420), 420, &|at| {
                values[at / 35 * 5 + at % 5]
            }),
            (prim::counting(5u32, u32::MAX, LEN), LEN, &|at| 5u32.wrapping_sub(at as u32)),
            (prim::constant(9, LEN), LEN, &|_| 9),
            (prim::constant(9, 0), 0, &|_| 9),
            (prim::strided(&on_device, 3), LEN.div_ceil(3), &|at| values[3 * at]),
            (prim::gathered(&on_device, &narrow), LEN, &|at| values[picks[at] as usize]),
            (prim::gathered(&on_device, &wide), LEN, &|at| values[picks[at] as usize]),
            (prim::per_segment(on_device.slice(..499)?, ragged, LEN), LEN, &of_segment),
            (prim::per_segment(on_device.slice(..LEN.div_ceil(7))?, rows, LEN), LEN, &|at| {
                values[at / 7]
            }),
        ];
        for (column, len, expected) in cases {
            assert_eq!(
                items(queue, column, len)?,
                Vec::from_iter((0..len).map(expected)),
                "{column:?}"
            );
            let inverted = column.map(op!(|item: u32| -> u32 { !item }));
            assert_eq!(
                items(queue, inverted, len)?,
                Vec::from_iter((0..len).map(|at| !expected(at)))
            );
        }
        Ok(())
    });
}

#[test]
fn a_bitmap_masks_a_sum_from_any_bit_on() {
    on_each_device(|queue| {
        let values = numbers(LEN, 1000);
        let bitmap = Vec::from_iter(numbers(LEN / 8 + 2, 256).into_iter().map(|byte| byte as u8));
        let is_valid = |at: &usize| bitmap[(at + 5) / 8] >> ((at + 5) % 8) & 1 == 1;
        let (on_device, validity) = (queue.upload(&values)?, queue.upload(&bitmap)?);
        let valid = prim::bits(&validity, 5..5 + LEN);
        let kept = prim::zip2(&on_device, valid)
            .map(op!(|(value, is_valid): (u32, bool)| -> u32 { if is_valid { value } else { 0 } }));
        let expected: u32 = (0..LEN).filter(is_valid).map(|at| values[at]).sum();
        assert_eq!(prim::reduce(queue, kept, Sum)?.get()?, expected);
        let count = (0..LEN).filter(is_valid).count() as u64;
        assert_eq!(prim::reduce(queue, valid, prim::WideSum)?.get()?, count);
        Ok(())
    });
}

#[test]
fn inputs_nest_and_tuples_of_any_alignment_pass_through_memory() {
    on_each_device(|queue| {
        let values = numbers(LEN, 1 << 20);
        let on_device = queue.upload(&values)?;
        let low = prim::map(&on_device, op!(|value: u32| -> u8 { value as u8 }));
        let zipped = prim::zip3(low, prim::counting(0u64, 1, LEN), &on_device);
        let stored = items(queue, zipped, LEN)?;
        let expected = |at: usize| Tuple3(values[at] as u8, at as u64, values[at]);
        assert_eq!(stored, Vec::from_iter((0..LEN).map(expected)));

        let stored = queue.upload(&stored)?;
        let pairs = prim::map(
            &stored,
            op!(|a: u8, b: u64, c: u32| -> (u64, bool) { (b + u64::from(c), a > 99) }),
        );
        let expected =
            |at: usize| Tuple2(at as u64 + u64::from(values[at]), u8::from(values[at] as u8 > 99));
        assert_eq!(items(queue, pairs, LEN)?, Vec::from_iter((0..LEN).map(expected)));
        let chained = pairs.map(op!(|(sum, keeps): (u64, bool)| -> u64 { sum * u64::from(keeps) }));
        let total = (0..LEN).map(|at| expected(at).0 * u64::from(expected(at).1)).sum::<u64>();
        assert_eq!(prim::reduce(queue, chained, Sum)?.get()?, total);
        Ok(())
    });
}

#[test]
fn a_stored_input_takes_the_callers_scratch_and_a_held_length() {
    on_each_device(|queue| {
        // The index past the held length is bad, and must not be read.
        let (values, picks) = (queue.upload(&[7u32, 3, 5])?, queue.upload(&[0u32, 2, 1, 99])?);
        let (len, mut sorted) = (queue.upload(&[3u64])?, queue.alloc(4)?);
        let mut sort = |call: Call| {
            let keys = prim::gathered(&values, &picks);
            prim::merge_sort_into(call.len(&len), keys, &mut sorted, prim::Order::ASCENDING)
        };
        let bytes = prim::scratch_bytes(queue, &mut sort)?;
        let mut scratch = queue.alloc::<u8>(bytes + 1)?;
        sort(Call::on(queue).scratch(scratch.slice_mut(1..)?))?;
        let too_little = sort(Call::on(queue).scratch(scratch.slice_mut(..bytes - 1)?));
        assert!(matches!(too_little, Err(prim::Error::ScratchTooSmall { .. })));
        assert_eq!(queue.download(&sorted)?, [3, 5, 7, 0]);
        Ok(())
    });
}

#[test]
fn bad_inputs_are_errors() {
    on_each_device(|queue| {
        let (values, picks) = (queue.upload(&[7u32, 3])?, queue.upload(&[0i32, -1])?);
        let error = |input: prim::Column<u32>| error_of(queue, prim::reduce(queue, input, Sum));
        assert!(error(prim::gathered(&values, &picks)).contains("past the end"));
        assert!(error(prim::strided(&values, 0)).contains("must not be 0"));
        assert!(error(prim::per_segment(&values, Segments::rows(2), 6)).contains("must have 3"));

        let bitmap = queue.upload(&[1u8])?;
        let bits = prim::reduce(queue, prim::bits(&bitmap, 1..9), Sum);
        assert!(error_of(queue, bits).contains("bitmap of 1 bytes"));
        let uneven = items(queue, prim::zip2(&values, &bitmap), 2).unwrap_err();
        assert_eq!(uneven.to_string(), "`second` has 1 items, but must have 2");

        for table in [values.as_slice(), values.slice(..0)?] {
            let looked_up =
                prim::map(&values, op!([table: &[u32]] |at: u32| -> u32 { table[at as usize] }));
            assert!(error_of(queue, prim::reduce(queue, looked_up, Sum)).contains("past the end"));
        }
        let foreign = offload::Device::open("sim64")?.queue()?.upload(&[1u32])?;
        let foreign = op!([foreign: &[u32]] |at: u32| -> bool { foreign[0] == at });
        let mut position = queue.alloc(1)?;
        assert!(
            error_of(queue, prim::find_if(queue, &values, &mut position, foreign))
                .contains("queue")
        );
        Ok(())
    });
}

#[test]
fn a_histogram_counts_results_without_storing_them() {
    on_each_device(|queue| {
        let values = numbers(LEN, 100_000);
        let on_device = queue.upload(&values)?;
        // The most bins are more than workgroup memory holds, and so take scratch on a GPU.
        for bins in [10, 100_000] {
            let (mut counts, mut expected) = (queue.alloc(bins)?, vec![0; bins]);
            values.iter().for_each(|&value| expected[value as usize % bins] += 1);
            let modulus = bins as u32;
            let mut count = |call: Call<'_>| {
                let remainders =
                    prim::map(&on_device, op!([modulus: u32] |x: u32| -> u32 { x % modulus }));
                prim::histogram_even(call, remainders, &mut counts, 0..bins as i128)
            };
            assert!(bins > 10 || prim::scratch_bytes(queue, &mut count)? == 0);
            count(queue.into())?;
            assert!(queue.download(&counts)? == expected);
        }

        let (odd, mut counts) = (op!(|x: u32| -> u8 { x as u8 & 1 }), queue.alloc(1)?);
        prim::histogram_even(queue, prim::map(&on_device, odd), &mut counts, 1..2)?;
        assert_eq!(
            queue.download(&counts)?,
            [values.iter().map(|&x| u64::from(x & 1)).sum::<u64>()]
        );
        Ok(())
    });
}
