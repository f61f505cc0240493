//! Sorts of uniformly random keys.

use crate::race::{Contestant, Meeting, Race};
use crate::{any_u32, random};
use prim::{Element, Order};
use rayon::prelude::*;
use rdst::{RadixKey, RadixSort as _};
use std::cmp::Ordering;
use std::process::{Command, Stdio};
use std::time::Duration;
use voracious_radix_sort::{RadixSort as _, Radixable};

pub(crate) fn hold(meeting: &mut Meeting) {
    keys(meeting, "uint32", any_u32, u32::cmp);
    keys(meeting, "uint64", || fastrand::u64(..), u64::cmp);
    keys(meeting, "float32", || 2.0 * fastrand::f32() - 1.0, f32::total_cmp);
    meeting.race("sort pairs", &|race, queue| {
        let ours = race.enter_with(
            "prim",
            |len| (random(len, any_u32), random(len, any_u32)),
            |(keys, values)| prim::sort_pairs(queue, keys, values, Order::ASCENDING).unwrap(),
        );
        // NumPy's fastest way is to have each pair packed into one number.
        let pair = || Pair { key: any_u32(), _value: any_u32() };
        against_peers(race, ours, "uint64", pair, |a, b| a.key.cmp(&b.key));
    });
}

fn keys<T: Element + RadixKey + Radixable<K>, K: voracious_radix_sort::RadixKey>(
    meeting: &mut Meeting,
    dtype: &str,
    key: fn() -> T,
    compare: impl Fn(&T, &T) -> Ordering + Sync,
) {
    meeting.race(&format!("sort {}", std::any::type_name::<T>()), &|race, queue| {
        let ours = race.enter_with(
            "prim",
            |len| random(len, key),
            |keys| prim::sort(queue, keys).unwrap(),
        );
        against_peers(race, ours, dtype, key, &compare);
    });
}

fn against_peers<T: RadixKey + Radixable<K>, K: voracious_radix_sort::RadixKey>(
    race: Race<'_>,
    ours: Contestant<'_>,
    dtype: &str,
    item: fn() -> T,
    compare: impl Fn(&T, &T) -> Ordering + Sync,
) {
    let (len, make) = (race.len, |len| random(len, item));
    if !race.is_large() {
        let std = race.enter_with("std", make, |items| items.sort_unstable_by(&compare));
        return race.run(ours, vec![std]);
    }
    let threads = rayon::current_num_threads();
    let mut peers = vec![
        race.enter_with("rayon", make, |items| items.par_sort_unstable_by(&compare)),
        race.enter_with("rdst", make, |items| items.radix_sort_unstable()),
        race.enter_with("voracious", make, |items| items.voracious_mt_sort(threads)),
        Contestant::timed("numpy", || numpy(dtype, len, "")),
    ];
    // NumPy's AVX-512 sort is several times slower than its AVX2 one on some AMD processors.
    if cfg!(target_arch = "x86_64") {
        let avx512 = "X86_V4 AVX512_ICL AVX512_SPR";
        peers.push(Contestant::timed("avx2 numpy", || numpy(dtype, len, avx512)));
    }
    race.run(ours, peers);
}

fn numpy(dtype: &str, len: usize, disabled_features: &str) -> Duration {
    const NEEDS: &str = "NumPy is a peer: put a `python3` that has it on PATH";
    let output = Command::new("python3")
        .args(["-c", include_str!("numpy_sort.py"), dtype, &len.to_string()])
        .env("NPY_DISABLE_CPU_FEATURES", disabled_features)
        .stderr(Stdio::inherit())
        .output()
        .expect(NEEDS);
    assert!(output.status.success(), "{NEEDS}");
    let seconds = String::from_utf8(output.stdout).unwrap();
    Duration::from_secs_f64(seconds.trim().parse().unwrap())
}

/// The peers sort records, and unstably, which both favour them.
#[derive(Clone, Copy)]
struct Pair {
    key: u32,
    _value: u32,
}

impl RadixKey for Pair {
    const LEVELS: usize = u32::LEVELS;

    fn get_level(&self, level: usize) -> u8 {
        self.key.get_level(level)
    }
}

impl Radixable<u32> for Pair {
    type Key = u32;

    fn key(&self) -> u32 {
        self.key
    }
}

impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl PartialOrd for Pair {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.key.partial_cmp(&other.key)
    }
}
