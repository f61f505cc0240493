//! What only large inputs reach: threads, and the sort's buckets.

use super::*;
use fastrand::Rng;
use prim_kernels::Combine;
use prim_kernels::binning::IntegerBins;
use prim_kernels::bits::Encoding;
use prim_kernels::device::histogram::Rows;
use prim_kernels::operator::{ArgFirst, RealSum};
use prim_kernels::order::{FloatOrder, IntegerOrder, KeyOrder};
use std::ops::Range;

fn with_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn draw<T>(len: usize, mut item: impl FnMut(&mut Rng, usize) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(len as u64);
    (0..len).map(|index| item(&mut rng, index)).collect()
}

#[test]
fn float_sums_ignore_thread_count_offset_and_place() {
    let items = draw(1_200_001, |rng, _| rng.f32() - 0.5);
    let sums = |threads: usize| {
        let (mut shifted, sum) = ([&vec![0.0; threads][..], &items].concat(), RealSum::default());
        let (shifted, mut scanned) = (&mut shifted[threads..], vec![0.0f32; items.len()]);
        with_threads(threads, || {
            let total = reduce(shifted, sum).map(f32::to_bits);
            scan(Io::Apart(shifted, &mut scanned), None, sum);
            scan(Io::InPlace(shifted), None, sum);
            assert!(shifted == scanned);
            (total, scanned)
        })
    };
    let alone = sums(1);
    assert!(sums(2) == alone && sums(5) == alone);
}

#[test]
fn scans_keep_their_operands_in_order() {
    /// Composes maps `x -> a * x + b`.
    #[derive(Clone, Copy)]
    struct Compose;
    impl Combine for Compose {
        type Item = [u32; 2];
        fn combine(self, [a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
            [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
        }
    }
    let maps = draw(1_100_003, |rng, _| [rng.u32(..) | 1, rng.u32(..)]);
    let (mut scanned, mut running) = (maps.clone(), [3, 5]);
    with_threads(2, || scan(Io::InPlace(&mut scanned), Some(running), Compose));
    for (map, found) in maps.into_iter().zip(scanned) {
        assert_eq!(found, running);
        running = Compose.combine(running, map);
    }
}

#[test]
fn a_scan_that_writes_past_the_caches_gives_the_same_bits() {
    let mut items = draw((1 << 22) + 11, |rng, _| rng.f64() - 0.5);
    let mut scanned = vec![0.0f64; items.len()];
    scan(Io::Apart(&items, &mut scanned), None, RealSum::default());
    scan(Io::InPlace(&mut items), None, RealSum::default());
    assert!(items == scanned);
}

#[test]
fn streaming_fills_exactly_its_target_at_any_alignment() {
    let items = draw(1000, |rng, _| [(); 3].map(|()| rng.u8(1..)));
    for (offset, len) in (0..16).zip([0, 1, 5, 336, 337, 1000].into_iter().cycle()) {
        let mut found = vec![[0; 3]; offset + len + 8];
        simd::stream_into::<_, 8>(&mut found[offset..][..len], |start, piece| {
            assert_eq!(start % 8, 0);
            piece.copy_from_slice(&items[start..][..piece.len()]);
        });
        assert_eq!(found, [&vec![[0; 3]; offset], &items[..len], &[[0; 3]; 8]].concat());
    }
}

#[test]
fn a_selection_carries_its_count_from_round_to_round() {
    // Ever fewer pass, so that both ways to copy a word come up.
    let items = draw(1_200_001, |rng, index| rng.u32(..=index as u32));
    let expected = Vec::from_iter(items.iter().copied().filter(|&item| item < 50_000));
    let select = |room: usize| -> crate::Result<_> {
        let (mut kept, mut count) = (vec![0; room], [0]);
        let queue = offload::Device::open("cpu")?.queue()?;
        crate::select_if(&queue, &items, &mut kept, &mut count, crate::Compare::Less(50_000))?;
        Ok((kept, count))
    };
    let results = expected.len();
    let refusal = with_threads(2, || select(60_000)).unwrap_err().to_string();
    assert!(refusal.contains(&format!("{results} results")), "{refusal}");
    assert!(with_threads(2, || select(results)).unwrap() == (expected, [results as u64]));
}

#[test]
fn positions_count_from_the_whole_input() {
    let mut items = vec![9u64; 300_000];
    (items[200_001], items[299_999]) = (1, 1);
    let least = ArgFirst(IntegerOrder::<u64>::new(Encoding::Unsigned, false));
    let position =
        reduce(&items, least).map(|total| prim_kernels::operator::Operator::finish(least, total));
    assert_eq!(position, Some(200_001));
}

#[test]
fn threads_share_a_histogram() {
    let samples = draw(700_001, |rng, _| rng.u16(..));
    let (mut counts, mut expected) = ([0; 3], [0; 3]);
    let thirds = IntegerBins::<u16>::new(Encoding::Unsigned, 0, 60_000, false, 3).unwrap();
    let rows =
        Rows { width: samples.len(), stride: samples.len(), end: samples.len(), channels: 1 };
    with_threads(3, || channel_histogram(&samples, rows, 0, &mut counts, thirds));
    for sample in samples.into_iter().filter(|&sample| sample < 60_000) {
        expected[usize::from(sample / 20_000)] += 1;
    }
    assert_eq!(counts, expected);
}

/// Rows that all come from the input and strictly increase are its stable sort.
#[track_caller]
fn sorts<O: KeyOrder<Bits = u64>>(keys: &[u64], order: O, bits: Range<u32>) {
    let positions = Vec::from_iter(0..keys.len() as u32);
    let (mut sorted, mut from) = (vec![0; keys.len()], vec![0; keys.len()]);
    let mut scratch = vec![u64::MAX; sort_scratch::<u64, u32>(keys.len()).div_ceil(8)];
    let (scratch, values) =
        (bytemuck::cast_slice_mut(&mut scratch), Io::Apart(&positions[..], &mut from));
    sort_pairs(Io::Apart(keys, &mut sorted), values, order, bits.clone(), scratch);

    let rank = |key| order.key(key) << (64 - bits.end) >> (64 - bits.end + bits.start);
    assert!(sorted.iter().zip(&from).all(|(&key, &from)| key == keys[from as usize]));
    assert!(
        sorted.iter().zip(from).map(|(&key, from)| (rank(key), from)).is_sorted_by(|a, b| a < b)
    );
    let mut alone = keys.to_vec();
    sort(Io::InPlace(&mut alone), order, bits, scratch);
    assert!(alone == sorted);
}

#[test]
fn sorts_skewed_keys() {
    let patterns: [fn(&mut Rng, usize) -> u64; 12] = [
        |rng, _| rng.u64(..),
        // Narrow spans, the widest that is counted among them.
        |rng, _| u64::MAX - rng.u64(..5),
        |rng, index| [0, 0xffff].get(index).copied().unwrap_or(rng.u64(..0xffff)) + 99,
        // Narrow at both ends, but not between.
        |rng, index| if index == 99_999 { 1 << 16 } else { rng.u64(..5) },
        // In order, but for one step between two threads' shares.
        |_, index| (index as u64 % (1 << 17)) << 20,
        |_, _| 7,
        |_, index| !(index as u64),
        // Outliers that a sample misses, among equal keys and among close ones.
        |_, index| [0, u64::MAX].get(index).copied().unwrap_or(1 << 40),
        |rng, index| [0, u64::MAX].get(index).copied().unwrap_or(rng.u64(99..9999)),
        // A bucket that is too large, at several depths.
        |rng, _| rng.u64(..) >> [0, 20, 40, 60].get(rng.usize(..30)).unwrap_or(&63),
        // Long runs that tie in their leading bits.
        |rng, _| rng.u64(..) & 0xf000_0f00_0000_0fff,
        |rng, _| rng.u64(..) >> rng.u32(..64),
    ];
    let integers = IntegerOrder::<u64>::new(Encoding::Unsigned, false);
    for len in [24, 25, 5000, 1 << 17, 200_003] {
        patterns.iter().for_each(|pattern| sorts(&draw(len, pattern), integers, 0..64));
    }
    sorts(&draw(140_000, patterns[0]), integers, 13..37);
    sorts(&draw(140_000, patterns[0]), integers, 0..9);
    let near_zero = draw(140_000, |rng, _| rng.i64(-1000..=1000) as u64);
    sorts(&near_zero, IntegerOrder::<u64>::new(Encoding::Signed, true), 0..64);
    let floats =
        draw(140_000, |rng, at| if at % 9 == 0 { f64::NAN } else { rng.f64() - 0.5 }.to_bits());
    sorts(&floats, FloatOrder::new(f64::INFINITY.to_bits(), true), 0..64);
}
