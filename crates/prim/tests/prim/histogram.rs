//! Histograms: each strategy, many bins, edges at the limits of their types, and refusals.

use crate::queues;
use crate::refusals::assert_says;
use offload::Queue;
use prim::{Call, Channel, Element, Pixels};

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
fn every_strategy_gives_the_same_counts() -> prim::Result<()> {
    let [cpu, simulators @ ..] = &queues();
    two_of_three_channels(cpu, 5000, 300)?;
    for queue in simulators {
        let many_rows = 7 * queue.device().compute_units() as usize;
        assert_eq!(two_of_three_channels(queue, 100, 9)?, 0, "shared");
        assert_eq!(two_of_three_channels(queue, 5000, 3)?, 0, "direct");
        assert!(two_of_three_channels(queue, 5000, many_rows)? > 0, "private");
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
