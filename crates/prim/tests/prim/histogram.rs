//! Histograms: each kernel, many bins, edges at the limits of their types, and refusals.

use crate::queues;
use crate::refusals::assert_says;
use offload::Queue;
use prim::{Call, Channel, Edges, Element, Pixels, f16};

fn between<T: Element>(queue: &Queue, samples: &[T], edges: &[T::Wide]) -> prim::Result<Vec<u64>> {
    let mut counts = queue.alloc(edges.len() - 1)?;
    prim::histogram_range(queue, &queue.upload(samples)?, &mut counts, &queue.upload(edges)?)?;
    Ok(queue.download(&counts)?)
}

#[test]
fn edges_are_compared_exactly() -> prim::Result<()> {
    const INFINITY: f64 = f64::INFINITY;
    for queue in &queues() {
        assert_eq!(between(queue, &[0u8, 9, 10, 255], &[0, 10, 10, 256])?, [2, 0, 2]);
        assert_eq!(between(queue, &[-128i8, -1, 0, 127], &[-300, -1, 127])?, [1, 2]);
        let top = [u64::MAX - 2, u64::MAX - 1, u64::MAX];
        assert_eq!(between(queue, &top, &top)?, [1, 1]);
        // 0.1f32 lies above 0.1, and 0.7f32 below 0.7.
        let samples = [0.1f32, 0.7, -0.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
        assert_eq!(between(queue, &samples, &[-INFINITY, 0.0, 0.1, 0.7, INFINITY])?, [1, 1, 2, 0]);
    }
    Ok(())
}

/// Returns the scratch that two channels of `bins` each took.
fn two_of_three_channels(queue: &Queue, bins: usize, rows: usize) -> prim::Result<usize> {
    let (columns, stride) = (1000, 3001);
    let mut random = fastrand::Rng::with_seed(bins as u64);
    let image: Vec<_> = (0..rows * stride).map(|_| random.u32(..bins as u32 + 9)).collect();
    let mut expected = vec![0; 2 * bins];
    for pixel in image.chunks(stride).flat_map(|row| row.chunks_exact(3)) {
        for channel in (0..2).filter(|&channel| pixel[channel] < bins as u32) {
            expected[channel * bins + pixel[channel] as usize] += 1;
        }
    }

    let (image, edges) = (queue.upload(&image)?, queue.upload(&Vec::from_iter(0..=bins as u64))?);
    let mut counts = queue.upload(&vec![77; 2 * bins])?;
    let mut count = |call: Call<'_>| {
        let (first, second) = counts.as_slice_mut().split_at(bins)?;
        let channels = [Channel::even(first, 0..bins as i128), Channel::range(second, &edges)];
        prim::histogram_channels(
            call,
            &image,
            Pixels::new(3).region(columns, rows, stride),
            channels,
        )
    };
    let scratch = prim::scratch_bytes(queue, &mut count)?;
    count(queue.into())?;
    assert!(queue.download(&counts)? == expected, "{bins} bins on {}", queue.device());
    Ok(scratch)
}

#[test]
fn channels_count_in_a_table_or_through_a_cache() -> prim::Result<()> {
    let [cpu, simulators @ ..] = &queues();
    two_of_three_channels(cpu, 5000, 300)?;
    for queue in simulators {
        assert_eq!(two_of_three_channels(queue, 100, 9)?, 0);
        assert_eq!(two_of_three_channels(queue, 5000, 20)?, 0);
    }
    Ok(())
}

/// Samples below `limit`: uniform, skewed, sorted, and all the same after a uniform start.
pub(crate) fn distributions(len: usize, limit: u32) -> [Vec<u32>; 4] {
    let mut random = fastrand::Rng::with_seed(len as u64);
    let uniform = Vec::from_iter((0..len).map(|_| random.u32(..limit)));
    let skewed = uniform.iter().map(|&sample| sample >> random.u32(..32)).collect();
    let (mut sorted, mut drifting) = (uniform.clone(), uniform.clone());
    sorted.sort_unstable();
    drifting[len / 4..].fill(limit / 2);
    [uniform, skewed, sorted, drifting]
}

#[test]
fn many_bins_give_the_same_counts_with_and_without_scratch() -> prim::Result<()> {
    // On a simulator these take all the workgroup memory, two windows, and a cache.
    for (queue, (bins, len)) in queues().iter().flat_map(|queue| {
        [(16_383, 20_000), (16_385, 40_001), (1_100_000, 9000)].map(|shape| (queue, shape))
    }) {
        for (kind, samples) in distributions(len, bins + 99).iter().enumerate() {
            let mut expected = vec![0; bins as usize];
            samples[kind..]
                .iter()
                .filter(|&&bin| bin < bins)
                .for_each(|&bin| expected[bin as usize] += 1);
            let (samples, mut none) = (queue.upload(samples)?, queue.alloc(0)?);
            for call in [Call::on(queue), Call::on(queue).scratch(&mut none)] {
                let mut counts = queue.upload(&vec![77; bins as usize])?;
                prim::histogram_even(call, samples.slice(kind..)?, &mut counts, 0..bins.into())?;
                let device = queue.device();
                assert!(
                    queue.download(&counts)? == expected,
                    "{bins} bins, kind {kind}, on {device}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_closed_range_keeps_its_end() -> prim::Result<()> {
    for queue in &queues() {
        let mut counts = queue.alloc(4)?;
        prim::histogram_even(
            queue,
            &queue.upload(&[1i32, 2, 3, 4, 5, 5, 5, 6])?,
            &mut counts,
            1..=5,
        )?;
        assert_eq!(queue.download(&counts)?, [1, 1, 1, 4]);
        let floats = queue.upload(&[1.0, 4.0, 5.0, 5f32.next_up(), f32::NAN])?;
        prim::histogram_even(queue, &floats, &mut counts, 1.0..=5.0)?;
        assert_eq!(queue.download(&counts)?, [1, 0, 0, 2]);
        let top = queue.upload(&[0, u64::MAX - 1, u64::MAX])?;
        prim::histogram_even(queue, &top, &mut counts, 0..=u64::MAX.into())?;
        assert_eq!(queue.download(&counts)?, [1, 0, 0, 2]);
        assert_says(prim::histogram_even(queue, &top, &mut counts, 5..=5), "5..=5");

        let (bytes, mut counts) = (queue.upload(&[254u8, 255])?, queue.alloc(255)?);
        prim::histogram_even(queue, &bytes, &mut counts, 0..=255)?;
        assert_eq!(queue.download(&counts)?[254], 2);

        let (edges, mut counts) = (queue.upload(&[-0.5, 1.5, 3.0])?, queue.alloc(2)?);
        let integers = queue.upload(&[-1, 0, 1, 2, 3, 4])?;
        prim::histogram_range(queue, &integers, &mut counts, Edges::real(&edges).closed())?;
        assert_eq!(queue.download(&counts)?, [2, 2]);
    }
    Ok(())
}

/// Bins are estimated in `f32`, so the samples here are the few values on both sides of each edge.
#[test]
fn samples_beside_edges_fall_as_in_f64() -> prim::Result<()> {
    fn check<T: Element<Level = f64, Wide = f64> + Into<f64>>(
        queue: &Queue,
        (low, high, bins): (f64, f64, usize),
        near: fn(f64, i8) -> T,
    ) -> prim::Result<()> {
        let mut edges =
            Vec::from_iter((0..=bins).map(|i| low + i as f64 * ((high - low) / bins as f64)));
        edges[bins] = high;
        let chosen = edges.iter().rev().step_by(bins / 300 + 1).chain([&low]);
        let samples =
            Vec::from_iter(chosen.flat_map(|&edge| (-2..=2).map(move |step| near(edge, step))));
        let mut expected = vec![0; bins];
        for value in
            samples.iter().map(|&sample| sample.into()).filter(|value| (low..=high).contains(value))
        {
            expected[edges[..bins].partition_point(|&edge| edge <= value) - 1] += 1;
        }
        let (samples, edges, mut counts) =
            (queue.upload(&samples)?, queue.upload(&edges)?, queue.alloc(bins)?);
        prim::histogram_even(queue, &samples, &mut counts, low..=high)?;
        assert!(
            queue.download(&counts)? == expected,
            "{bins} in {low}..={high} on {}",
            queue.device()
        );
        prim::histogram_range(queue, &samples, &mut counts, Edges::new(&edges).closed())?;
        assert!(
            queue.download(&counts)? == expected,
            "{bins} edges from {low} on {}",
            queue.device()
        );
        Ok(())
    }
    let shapes = [
        (0.0, 1.0, 10),
        (-4.0, 4.0, 64),
        (-3.3, 7.1, 5000),
        (1000.1, 1000.2, 77),
        (0.0, 1e6, 1_000_000),
        (-1.0, 0.3, 1_500_000),
        (1e9, 1e9 + 1.0, 100),
        (-3e38, 3e38, 9),
        (0.0, 1e-42, 7),
    ];
    for (queue, shape) in queues()[..2].iter().flat_map(|queue| shapes.map(|shape| (queue, shape)))
    {
        check(queue, shape, |edge, step| {
            f32::from_bits((edge as f32).to_bits().wrapping_add_signed(step.into()))
        })?;
        check(queue, shape, |edge, step| {
            f64::from_bits(edge.to_bits().wrapping_add_signed(step.into()))
        })?;
        if shape.2 < 10_000 {
            check(queue, shape, |edge, step| {
                f16::from_bits(f16::from_f64(edge).to_bits().wrapping_add_signed(step.into()))
            })?;
        }
    }
    Ok(())
}

#[test]
fn millions_of_bins_need_no_scratch() -> prim::Result<()> {
    let [cpu, sim32, _] = &queues();
    for queue in [cpu, sim32] {
        assert_eq!(two_of_three_channels(queue, 1_100_000, 2)?, 0);
    }
    Ok(())
}

#[test]
fn an_empty_region_counts_nothing() -> prim::Result<()> {
    for queue in &queues() {
        let (sample, mut counts) = (queue.upload(&[1u8])?, queue.upload(&[7])?);
        let (pixels, channel) = (Pixels::new(1).region(4, 0, 4), Channel::even(&mut counts, 0..2));
        prim::histogram_channels(queue, &sample, pixels, [channel])?;
        assert_eq!(queue.download(&counts)?, [0]);
    }
    Ok(())
}

#[test]
fn edges_out_of_order() {
    let mut descending = Vec::from_iter(0..20_000);
    descending.swap(19_998, 19_999);
    for queue in &queues() {
        assert_says(between(queue, &[1u8, 4, 200], &[0, 5, 3, 256]), "in order");
        assert_says(between(queue, &[1i32, 19_999], &descending), "in order");
        assert_says(between(queue, &[0.5f64], &[0.0, f64::NAN, 1.0]), "NaN");
        assert_says(between::<u16>(queue, &[], &[9, 0]), "in order");
        assert_eq!(between(queue, &[1u8], &[0, 2]).unwrap(), [1]);
    }
}

#[test]
fn bad_shapes() -> prim::Result<()> {
    for queue in &queues() {
        let (samples, edges) = (queue.upload(&[1u8; 10])?, queue.upload(&[0, 1, 2])?);
        let mut counts = queue.upload(&[7])?;
        assert_says(between(queue, &[1u8], &[0]), "not 0");
        assert_says(prim::histogram_range(queue, &samples, &mut counts, &edges), "`edges` has 3");
        assert_says(prim::histogram_channels(queue, &samples, Pixels::new(2), []), "0 of 2");
        for (pixels, message) in [
            (Pixels::new(0), "1 of 0 channels"),
            (Pixels::new(5), "1 of 5 channels"),
            (Pixels::new(3), "10 samples are not whole pixels"),
            (Pixels::new(2).region(2, 2, 3), "2 rows of 4 samples, 3 apart"),
            (Pixels::new(2).region(2, 2, 7), "do not fit in 10"),
            (Pixels::new(4).region(usize::MAX, usize::MAX, usize::MAX), "do not fit in 10"),
        ] {
            let channel = Channel::even(&mut counts, 0..2);
            assert_says(prim::histogram_channels(queue, &samples, pixels, [channel]), message);
        }
        assert_eq!(queue.download(&counts)?, [7]);
    }
    Ok(())
}

#[test]
fn dropped_samples_stay_out_of_a_full_table() -> prim::Result<()> {
    // A simulator's table has 8192 counters.
    for (queue, bins) in queues().iter().flat_map(|queue| [8191i32, 8192, 8193].map(|n| (queue, n)))
    {
        let samples = queue.upload(&Vec::from_iter(-100..bins + 100))?;
        let mut counts = queue.alloc(bins as usize)?;
        prim::histogram_even(queue, &samples, &mut counts, 0..bins.into())?;
        let is_flat = queue.download(&counts)?.iter().all(|&count| count == 1);
        assert!(is_flat, "{bins} bins on {}", queue.device());
    }
    Ok(())
}
