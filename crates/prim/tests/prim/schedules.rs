//! Blocks may start in any order, and as few as one at a time.

use offload::{Device, Queue};
use prim::Sum;
use simt::sim::{BlockOrder, Options};

pub(crate) fn hostile_queues() -> impl Iterator<Item = Queue> {
    [
        (32, BlockOrder::Reversed, 1),
        (64, BlockOrder::Reversed, 3),
        (32, BlockOrder::Shuffled, 40),
        (64, BlockOrder::Shuffled, 1),
    ]
    .into_iter()
    .map(|(lanes, order, resident)| {
        let options = Options::new(lanes).with_order(order).with_resident_blocks(resident);
        Device::simulator(options.with_seed(resident.into())).queue().unwrap()
    })
}

#[test]
fn sort_finishes() {
    let mut random = fastrand::Rng::with_seed(1);
    let keys: Vec<_> = (0..50_000).map(|_| random.u32(..)).collect();
    let mut expected = keys.clone();
    expected.sort_unstable();
    for queue in hostile_queues() {
        let mut keys = queue.upload(&keys).unwrap();
        prim::sort(&queue, &mut keys).unwrap();
        assert_eq!(queue.download(&keys).unwrap(), expected);
    }
}

#[test]
fn a_histogram_clears_its_counts_once() {
    let samples = Vec::from_iter(0..50_000u32);
    for queue in hostile_queues() {
        let (samples, mut counts) = (queue.upload(&samples).unwrap(), queue.alloc(100).unwrap());
        for _ in 0..2 {
            prim::histogram_even(&queue, &samples, &mut counts, 0..50_000).unwrap();
        }
        assert_eq!(queue.download(&counts).unwrap(), [500; 100]);
    }
}

#[test]
fn float_scan_gives_the_same_bits_under_every_schedule() {
    // Enough tiles for several look-back groups at both wave widths.
    let tenths = vec![0.1f64; 500_000];
    let scans: Vec<_> = hostile_queues()
        .map(|queue| {
            let mut items = queue.upload(&tenths).unwrap();
            prim::inclusive_scan_in_place(&queue, &mut items, Sum).unwrap();
            queue.download(&items).unwrap()
        })
        .collect();
    assert!(scans[0] == scans[2] && scans[1] == scans[3]);
    for scan in scans {
        assert!(
            scan.iter().zip(1..).all(|(sum, count)| (sum - f64::from(count) / 10.0).abs() < 1e-6)
        );
    }
}
