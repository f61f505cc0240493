//! What float sums promise on every device: order, and accuracy at any length.

use crate::queues;
use fastrand::Rng;
use offload::{Device, Queue};
use prim::{Segments, Sum};

/// The error allowed, relative to the sum of magnitudes.
const TOLERANCE: f64 = 5e-6;

/// The running sums of `items` by every form of scan, each with a name. Where there are segments,
/// `items` is one of them, after another.
fn running_sums(queue: &Queue, items: &[f32]) -> prim::Result<Vec<(&'static str, Vec<f32>)>> {
    const OTHERS: usize = 777;
    let (len, plain) = (items.len(), queue.upload(items)?);
    let (mut output, mut all) = (queue.alloc(len)?, Vec::new());
    prim::inclusive_scan(queue, &plain, &mut output, Sum)?;
    all.push(("plain", queue.download(&output)?));
    prim::inclusive_segmented_scan(queue, &plain, Segments::rows(len), &mut output, Sum)?;
    all.push(("row", queue.download(&output)?));

    let (padded, mut output) = (queue.upload(&[items, &[0.0]].concat())?, queue.alloc(len + 1)?);
    prim::exclusive_scan(queue, &padded, &mut output, 0.0, Sum)?;
    all.push(("exclusive", queue.download(output.slice(1..)?)?));

    let later = queue.upload(&[&[0.3; OTHERS], items].concat())?;
    let keys = queue.upload(&[vec![0u8; OTHERS], vec![1; len]].concat())?;
    let mut output = queue.alloc(OTHERS + len)?;
    prim::inclusive_scan_by_key(queue, &keys, &later, &mut output, Sum)?;
    all.push(("by key", queue.download(output.slice(OTHERS..)?)?));

    let pairs = queue.upload(&Vec::from_iter(items.iter().flat_map(|&item| [item, 1.0])))?;
    let mut output = queue.alloc(2 * len)?;
    prim::inclusive_segmented_scan(queue, &pairs, Segments::axis(len, 2), &mut output, Sum)?;
    all.push(("axis", queue.download(&output)?.into_iter().step_by(2).collect()));
    Ok(all)
}

/// The sum of `items` by every form of reduction.
fn totals(queue: &Queue, items: &[f32]) -> prim::Result<Vec<(&'static str, f32)>> {
    let (len, input, mut total) = (items.len(), queue.upload(items)?, queue.alloc(1)?);
    let mut all = vec![("plain", prim::reduce(queue, &input, Sum)?.get()?)];
    let ends = queue.upload(&[0, len as u64])?;
    for (form, segments) in [("row", Segments::rows(len)), ("ragged", Segments::offsets(&ends))] {
        prim::segmented_reduce(queue, &input, segments, &mut total, Sum)?;
        all.push((form, queue.download(&total)?[0]));
    }
    let (keys, mut key, mut count) = (queue.alloc::<u8>(len)?, queue.alloc(1)?, queue.alloc(1)?);
    prim::reduce_by_key(queue, &keys, &input, &mut key, &mut total, &mut count, Sum)?;
    all.push(("by key", queue.download(&total)?[0]));
    let mut halves = queue.alloc(2)?;
    prim::segmented_reduce(queue, &input, Segments::axis(len / 2, 2), &mut halves, Sum)?;
    all.push(("axis", queue.download(&halves)?.iter().sum()));
    Ok(all)
}

/// Checks every form on an even number of `items` that are not negative.
fn check(queue: &Queue, items: &[f32]) {
    let device = queue.device();
    for (form, sums) in running_sums(queue, items).unwrap() {
        let (mut exact, mut before) = (0.0, 0.0);
        for (at, (&item, sum)) in items.iter().zip(sums).enumerate() {
            exact += f64::from(item);
            let is_in_order = if item == 0.0 { sum == before } else { sum >= before };
            assert!(is_in_order, "{form} on {device}: {before} + {item} gave {sum} at {at}");
            let is_close = (f64::from(sum) - exact).abs() <= TOLERANCE * exact;
            assert!(is_close, "{form} on {device}: {sum} at {at}, not {exact}");
            before = sum;
        }
    }
    let exact: f64 = items.iter().copied().map(f64::from).sum();
    for (form, total) in totals(queue, items).unwrap() {
        let is_close = (f64::from(total) - exact).abs() <= TOLERANCE * exact;
        assert!(is_close, "{form} on {device}: {total}, not {exact}");
    }
}

/// Mostly zeros, and else of any size from a millionth to 1.
fn masked(len: usize) -> Vec<f32> {
    let mut rng = Rng::with_seed(1);
    let mut item = || if rng.u8(..3) == 0 { 1e-6f32.powf(rng.f32()) } else { 0.0 };
    (0..len).map(|_| item()).collect()
}

#[test]
fn running_sums_never_fall_and_a_zero_repeats() {
    let thirds = Vec::from_iter((0..1000).map(|at| if at % 3 == 0 { 0.1 } else { 0.0 }));
    // Enough for more than one group of tiles.
    for (queue, len) in queues().iter().zip([400_000, 340_000, 30_000]) {
        check(queue, &thirds);
        check(queue, &masked(len));
    }
}

#[test]
fn a_million_tenths_keep_their_digits() {
    let queue = &queues()[0];
    check(queue, &vec![0.1; 1_000_000]);
    let (tenths, mut sums) = (vec![0.1f64; 1_000_000], vec![0.0; 1_000_000]);
    prim::inclusive_scan(queue, &tenths, &mut sums, Sum).unwrap();
    assert!(sums.is_sorted());
}

#[test]
fn infinities_and_negative_zeros_survive_long_sums() {
    for (queue, len) in queues().iter().zip([140_000, 170_000]) {
        for (first, rest) in [(f32::INFINITY, 1.0), (-0.0, -0.0)] {
            let mut items = vec![rest; len];
            items[0] = first;
            let mut items = queue.upload(&items).unwrap();
            assert_eq!(
                prim::reduce(queue, &items, Sum).unwrap().get().unwrap().to_bits(),
                first.to_bits()
            );
            prim::inclusive_scan_in_place(queue, &mut items, Sum).unwrap();
            assert!(
                queue.download(&items).unwrap().iter().all(|sum| sum.to_bits() == first.to_bits())
            );
        }
    }
}

#[test]
#[ignore = "needs 6 GB and an optimised build"]
fn a_hundred_million_items_keep_their_digits() {
    const LEN: usize = 100_000_000;
    let mut rng = Rng::with_seed(2);
    let random = Vec::from_iter((0..LEN).map(|_| rng.f32() * f32::from(rng.u8(..2))));
    for device in [Device::best(), Device::open("cpu")] {
        let queue = device.unwrap().queue().unwrap();
        check(&queue, &vec![0.1; LEN]);
        check(&queue, &random);
    }
}
