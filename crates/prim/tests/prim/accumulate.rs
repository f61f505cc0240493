//! Weighted histograms, and scatters that combine.

use crate::histogram::distributions;
use crate::queues;
use crate::refusals::assert_says;
use crate::schedules::hostile_queues;
use crate::selections::finish;
use bytemuck::{Pod, cast_slice};
use offload::Queue;
use prim::{Element, First, Max, Min, ScatterOperator, Sum, Totals, f16};

fn weigh<W: Element>(
    queue: &Queue,
    bins: &[u32],
    weights: &[W],
    count: usize,
) -> prim::Result<Vec<W::Wide>> {
    let (bins, weights) = (queue.upload(bins)?, queue.upload(weights)?);
    let mut sums = queue.upload(cast_slice(&vec![77u64; count]))?;
    prim::histogram_even(queue, &bins, Totals::weighted(&weights, &mut sums), 0..count as i128)?;
    Ok(queue.download(&sums)?)
}

fn scatter<T: Pod + Send + Sync>(
    queue: &Queue,
    (input, indices): (&[T], &[u32]),
    target: &[T],
    operator: impl ScatterOperator<T>,
) -> prim::Result<Vec<T>> {
    let mut target = queue.upload(target)?;
    prim::scatter_with(
        queue,
        &queue.upload(input)?,
        &queue.upload(indices)?,
        &mut target,
        operator,
    )?;
    Ok(queue.download(&target)?)
}

#[test]
fn every_fold_agrees_with_a_loop() -> prim::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let values = Vec::from_iter((0..9000).map(|_| random.i64(..)));
    // Bins that all have entries in workgroup memory, that compete for them, and that are hashed.
    for (queue, bins) in
        queues().iter().flat_map(|queue| [7, 6000, 80_000].map(|bins| (queue, bins)))
    {
        for indices in &distributions(values.len(), bins as u32)[1..] {
            let target = Vec::from_iter((0..bins).map(|_| random.i64(..)));
            let looped = |combine: fn(i64, i64) -> i64| {
                let mut target = target.clone();
                for (&index, &value) in indices.iter().zip(&values).rev() {
                    target[index as usize] = combine(target[index as usize], value);
                }
                target
            };
            let pairs = (&values[..], &indices[..]);
            assert!(scatter(queue, pairs, &target, Sum)? == looped(i64::wrapping_add));
            assert!(scatter(queue, pairs, &target, Min)? == looped(i64::min));
            assert!(scatter(queue, pairs, &target, First)? == looped(|_, earlier| earlier));

            // These sums are exact in any order.
            let weights = Vec::from_iter(values.iter().map(|&value| (value >> 44) as f32 / 1024.0));
            let mut expected = vec![0.0; bins - 1];
            for (&index, &weight) in indices.iter().zip(&weights) {
                expected
                    .get_mut(index as usize)
                    .into_iter()
                    .for_each(|sum| *sum += f64::from(weight));
            }
            assert!(
                weigh(queue, indices, &weights, bins - 1)? == expected,
                "{bins} on {}",
                queue.device()
            );
        }
    }
    Ok(())
}

#[test]
fn each_bin_keeps_its_own_digits_and_special_values() -> prim::Result<()> {
    const INFINITY: f64 = f64::INFINITY;
    let bins: [(&[f64], f64); 8] = [
        (&[1e300, 1e300], 2e300),
        (&[1e-300, 1e-300, 0.0], 2e-300),
        (&[5e-324, 5e-324, -5e-324], 5e-324),
        (&[1.0, -1.0 - f64::EPSILON], -f64::EPSILON),
        (&[f64::MAX, f64::MAX], INFINITY),
        (&[-INFINITY, 1.0, -INFINITY], -INFINITY),
        (&[INFINITY, -INFINITY], f64::NAN),
        (&[2.0, f64::NAN], f64::NAN),
    ];
    let pairs = (0..)
        .zip(bins)
        .flat_map(|(bin, (weights, _))| weights.iter().map(move |&weight| (bin, weight)));
    let (indices, weights): (Vec<u32>, Vec<f64>) = pairs.unzip();
    for queue in &queues() {
        let sums = weigh(queue, &indices, &weights, bins.len())?;
        assert_eq!(format!("{sums:?}"), format!("{:?}", bins.map(|(_, sum)| sum)));
        assert_eq!(weigh(queue, &[1, 1, 5], &[-128i8, -1, 9], 2)?, [0, -129]);
        assert_eq!(weigh::<f32>(queue, &[], &[], 2)?, [0.0; 2]);
    }
    Ok(())
}

#[test]
fn float_sums_are_close_and_the_same_under_every_schedule() -> prim::Result<()> {
    let mut random = fastrand::Rng::with_seed(2);
    let weights = Vec::from_iter((0..6000).map(|_| (random.f64() * 20.0).exp()));
    let bins = Vec::from_iter((0..6000).map(|at| at % 2));
    let first = weigh(&queues()[1], &bins, &weights, 2)?;
    assert!((first[0] / weights.iter().step_by(2).sum::<f64>() - 1.0).abs() < 1e-14);
    for queue in hostile_queues() {
        assert_eq!(weigh(&queue, &bins, &weights, 2)?, first);
    }
    Ok(())
}

#[test]
fn a_bin_of_small_floats_keeps_its_digits_beside_one_of_large() -> prim::Result<()> {
    let small = 1.0 + f32::EPSILON;
    // Up to 2^38 times as large, one unit serves both bins.
    for large in [0.0, 2f32.powi(38), 2f32.powi(39), 1e30, f32::INFINITY] {
        let weights = [small, 0.0, -large].repeat(16_384);
        let bins = [0, 1, 2].repeat(16_384);
        for queue in &queues() {
            let expected = [small, 0.0, -large, 0.0].map(|weight| f64::from(weight) * 16_384.0);
            assert_eq!(weigh(queue, &bins, &weights, 4)?, expected);
        }
    }
    Ok(())
}

#[test]
fn scatters_of_narrow_numbers_and_of_records() -> prim::Result<()> {
    for queue in &queues() {
        // A running sum in `f16` would stop at 2048.
        let ones = (&[f16::ONE; 3000][..], &[1; 3000][..]);
        assert_eq!(
            scatter(queue, ones, &[f16::ONE, f16::ZERO], Sum)?,
            [f16::ONE, f16::from_f32(3000.0)]
        );
        assert_eq!(scatter(queue, (&[200u8, 100], &[0, 0]), &[1, 2], Sum)?, [45, 2]);

        let floats = (&[f32::NAN, 3.0, -0.0, 0.0, -7.0, 1.0][..], &[0, 0, 1, 1, 2, 3][..]);
        let target = [1.0, -1.0, -9.0, f32::NAN];
        assert_eq!(format!("{:?}", scatter(queue, floats, &target, Max)?), "[NaN, 0.0, -7.0, NaN]");
        assert_eq!(
            format!("{:?}", scatter(queue, floats, &target, Min)?),
            "[NaN, -1.0, -9.0, NaN]"
        );

        let records = (&[*b"one", *b"two", *b"six"][..], &[2, 0, 2][..]);
        assert_eq!(scatter(queue, records, &[*b"old"; 3], First)?, [*b"two", *b"old", *b"one"]);
    }
    Ok(())
}

#[test]
fn bad_indices_and_lengths() -> prim::Result<()> {
    for queue in &queues() {
        assert_says(scatter(queue, (&[1, 2], &[0, 2]), &[0, 0], Sum), "past the end");
        assert_says(scatter(queue, (&[1], &[0]), &[], First), "past the end");
        let (values, negative) = (queue.upload(&[1.0f32])?, queue.upload(&[-1i64])?);
        let call = prim::scatter_with(queue, &values, &negative, &mut queue.alloc(4)?, Max);
        assert_says(finish(queue, call), "past the end");
        assert_says(weigh(queue, &[0, 1], &[1.0f32], 2), "`weights` has 1");
    }
    Ok(())
}
