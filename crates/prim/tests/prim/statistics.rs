//! Distinct values, quantiles and top-p flags, against plain references.

use crate::keys::{DISTRIBUTIONS, assert_same, keys};
use crate::queues;
use prim::{Call, Error, Interpolation, Occurrences};

#[test]
fn distinct_values_have_their_first_keys_counts_and_inverse() -> prim::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let keys = Vec::from_iter((0..5000).map(|_| random.i32(-300..300)));
    let mut distinct = keys.clone();
    distinct.sort_unstable();
    distinct.dedup();
    let each_value =
        |of: &dyn Fn(i32) -> usize| Vec::from_iter(distinct.iter().map(|&value| of(value) as u32));
    for queue in queues() {
        let (input, mut values, mut count) =
            (queue.upload(&keys)?, queue.alloc(5000)?, queue.alloc(1)?);
        let [mut firsts, mut inverse, mut counts] =
            [(); 3].map(|()| queue.alloc::<u32>(5000).unwrap());
        let mut run = |call: Call<'_>| {
            let wanted = Occurrences::default()
                .firsts(&mut firsts)
                .inverse(&mut inverse)
                .counts(&mut counts);
            prim::unique_all(call, &input, &mut values, &mut count, wanted)
        };
        let mut scratch = queue.alloc::<u8>(prim::scratch_bytes(&queue, &mut run)?)?;
        run(Call::on(&queue).scratch(&mut scratch))?;

        let len = distinct.len();
        assert_eq!(queue.download(&count)?, [len as u64]);
        assert_eq!(queue.download(values.slice(..len)?)?, distinct);
        let first = |value| keys.iter().position(|&key| key == value).unwrap();
        assert_eq!(queue.download(firsts.slice(..len)?)?, each_value(&first));
        let occurrences = |value| keys.iter().filter(|&&key| key == value).count();
        assert_eq!(queue.download(counts.slice(..len)?)?, each_value(&occurrences));
        assert!(queue.download(&inverse)?.iter().map(|&at| &distinct[at as usize]).eq(&keys));
    }
    Ok(())
}

/// A run may be longer than a tile, and a tile may have nothing but heads.
#[test]
fn the_inverse_alone_of_runs_of_any_length() -> prim::Result<()> {
    let mut random = fastrand::Rng::with_seed(2);
    let mut expected = Vec::from_iter((0..12_000).chain([12_000; 20_000]).chain(12_001..12_004));
    random.shuffle(&mut expected);
    let keys = Vec::from_iter(expected.iter().map(|&rank: &i64| 3 * rank as u16));
    for queue in queues() {
        let (keys, mut inverse) = (queue.upload(&keys)?, queue.alloc(keys.len())?);
        let (mut values, mut count) = (queue.alloc(keys.len())?, queue.alloc(1)?);
        let wanted = Occurrences::default().inverse(&mut inverse);
        prim::unique_all(&queue, &keys, &mut values, &mut count, wanted)?;
        assert_same(&queue.download(&inverse)?, &expected, queue.device().name());
    }
    Ok(())
}

#[test]
fn nans_are_one_value_unless_they_are_to_differ() -> prim::Result<()> {
    for queue in queues() {
        let keys = queue.upload(&[f32::NAN, 0.0, -0.0, -f32::NAN, 1.0])?;
        let (mut values, mut count) = (queue.alloc(5)?, queue.alloc(1)?);
        for (wanted, expected) in
            [(Occurrences::<u32>::default(), 3), (Occurrences::default().nans_differ(), 4)]
        {
            prim::unique_all(&queue, &keys, &mut values, &mut count, wanted)?;
            assert_eq!(queue.download(&count)?, [expected]);
        }
    }
    Ok(())
}

#[test]
fn quantiles_interpolate_in_sorted_and_in_selected_rows() -> prim::Result<()> {
    use Interpolation::{Higher, Linear, Lower, Midpoint, Nearest};
    for (queue, len) in queues().into_iter().flat_map(|queue| [(queue.clone(), 6), (queue, 1002)]) {
        // A row counts down to 0, so that each key is its rank. The second has a NaN.
        let mut keys = Vec::from_iter((0..2 * len).map(|at| (len - 1 - at % len) as f32));
        keys[len + 2] = f32::NAN;
        let (keys, mut output) = (queue.upload(&keys)?, queue.alloc(4)?);
        let (below, last) = ((len / 4) as f64, (len - 1) as f64);
        for (method, above) in
            [(Linear, 0.25), (Lower, 0.0), (Higher, 1.0), (Nearest, 0.0), (Midpoint, 0.5)]
        {
            prim::quantiles(&queue, &keys, len, &[0.25, 1.0], &mut output, method)?;
            let found = queue.download(&output)?;
            assert_eq!([found[0], found[2]], [below + above, last], "{method:?} of {len}");
            assert!(found[1].is_nan() && found[3].is_nan());
        }
        let refusal = prim::quantiles(&queue, &keys, len, &[0.5, 1.5], &mut output, Linear);
        assert!(matches!(refusal, Err(Error::Probability { probability: 1.5, .. })));
    }
    Ok(())
}

/// Three quantiles are read from sorted rows, and one is selected.
fn selected_quantiles_are_those_of_a_sort<K: prim::Element>(seed: u64) -> prim::Result<()> {
    let (mut random, queues) = (fastrand::Rng::with_seed(seed), queues());
    for distribution in 0..DISTRIBUTIONS {
        let (row_len, rows) = (random.usize(512..3000), random.usize(1..4));
        let items = keys::<K>(distribution, rows * row_len, &mut random);
        let probabilities = [0.0, random.f64(), 1.0 - 0.5 / row_len as f64];
        for queue in [&queues[0], &queues[1 + distribution % 2]] {
            let (items, mut output) = (queue.upload(&items)?, queue.alloc(3 * rows)?);
            let linear = Interpolation::Linear;
            prim::quantiles(queue, &items, row_len, &probabilities, &mut output, linear)?;
            let expected = queue.download(&output)?;
            for (at, probability) in probabilities.into_iter().enumerate() {
                let results = output.slice_mut(at * rows..(at + 1) * rows)?;
                prim::quantiles(queue, &items, row_len, &[probability], results, linear)?;
            }
            for (found, expected) in queue.download(&output)?.into_iter().zip(expected) {
                let is_same = found == expected || found.is_nan() && expected.is_nan();
                assert!(is_same, "{found} for {expected} in distribution {distribution}");
            }
        }
    }
    Ok(())
}

#[test]
fn selected_quantiles_of_every_width() -> prim::Result<()> {
    selected_quantiles_are_those_of_a_sort::<i8>(3)?;
    selected_quantiles_are_those_of_a_sort::<prim::f16>(4)?;
    selected_quantiles_are_those_of_a_sort::<f32>(5)?;
    selected_quantiles_are_those_of_a_sort::<u64>(6)
}

#[test]
fn top_p_flags_keep_the_earliest_of_equal_weights() -> prim::Result<()> {
    let row = [1.0, f32::NAN, 4.0, 1.0, -9.0, 1.0, 1.0];
    for queue in queues() {
        let (weights, mut flags) = (queue.upload(&row.repeat(700))?, queue.alloc(4900)?);
        prim::top_p_flags(&queue, &weights, 7, 0.7, &mut flags)?;
        assert_eq!(queue.download(&flags)?, [1, 0, 1, 1, 0, 0, 0].repeat(700));

        let (weights, mut flags) = (queue.upload(&[1f32; 10_000])?, queue.alloc(10_000)?);
        prim::top_p_flags(&queue, &weights, 5000, 0.75, &mut flags)?;
        let expected = Vec::from_iter((0..10_000).map(|at| u8::from(at % 5000 < 3750)));
        assert_same(&queue.download(&flags)?, &expected, "rows longer than a tile");
    }
    Ok(())
}
