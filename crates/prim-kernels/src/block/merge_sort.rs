//! Stable sorting and merging by a comparator.

use super::team::Team;
use super::{Arrangement, merge_path, merge_steps};
use crate::wave::Group;
use simt::{Arena, Shared};

/// Sorts a tile of `N` [blocked](Arrangement::BLOCKED) keys per thread, each with a value `V` or
/// none. An odd `N` avoids bank conflicts.
///
/// `less` is given only keys among the first `len`. If it is not a strict weak order, the result is
/// some of those items in some order, perhaps with repeats; no access strays.
#[derive(Clone, Copy, Debug)]
pub struct MergeSort<K, const N: usize, V = ()> {
    /// Room for the tile's keys, in order. Callers may stage a tile here on its way in or out.
    pub keys: Shared<K>,
    /// Room for their values.
    pub values: Shared<V>,
    team: Team,
}

impl<K: Copy, const N: usize> MergeSort<K, N> {
    /// [`sort_pairs`](Self::sort_pairs) without values.
    #[inline(always)]
    pub fn sort(self, keys: &mut [K; N], len: usize, less: impl Fn(K, K) -> bool) {
        self.sort_pairs(keys, &mut [(); N], len, less);
    }
}

impl<K: Copy, const N: usize, V: Copy> MergeSort<K, N, V> {
    const HAS_VALUES: bool = size_of::<V>() != 0;

    /// Takes storage for blocks of up to `threads` threads.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, threads: usize) -> Self {
        Self { keys: arena.take(threads * N), values: arena.take(threads * N), team: Team::Block }
    }

    /// The same storage, divided so that each group of lanes has a tile and a `len` of its own.
    /// Then only whole waves must call it, and a [`simt::wave::sync`] stands for every barrier.
    #[inline(always)]
    pub fn in_groups(self, group: Group) -> Self {
        let team = Team::Lanes(group);
        let (start, len) = (team.first_thread() * N, team.threads() * N);
        Self { keys: self.keys.slice(start, len), values: self.values.slice(start, len), team }
    }

    /// Sorts the tile's first `len` items, stably. Each thread gets its blocked share of the
    /// result; items past `len` are left unspecified. Has barriers.
    ///
    /// A thread first writes only its own `N` places of the storage, so it may just have read them.
    #[inline(always)]
    pub fn sort_pairs(
        self,
        keys: &mut [K; N],
        values: &mut [V; N],
        len: usize,
        less: impl Fn(K, K) -> bool,
    ) {
        let present = Arrangement::BLOCKED.of_team(self.team).present::<N>(len);
        if present != 0 {
            sort_in_thread(keys, values, present, &less);
        }

        let (member, len, items) = (self.team.member() as u32, len as u32, N as u32);
        let mut run_threads = 1;
        while self.team.any_in_step(run_threads * items < len) {
            if run_threads > 1 {
                self.team.sync_runs(run_threads as usize);
            }
            self.stage(keys, values);
            self.team.sync_runs(2 * run_threads as usize);

            let start = (member & !(2 * run_threads - 1)) * items;
            let middle = start + run_threads * items;
            if present != 0 && middle < len {
                let end = len.min(middle + run_threads * items);
                self.merge_runs([start, middle, end], keys, values, &less);
            }
            run_threads *= 2;
        }
    }

    /// Merges two sorted runs that the caller has put side by side in [`keys`](Self::keys) and
    /// [`values`](Self::values), at `0..middle` and `middle..len`, before a barrier. Among equals,
    /// the first run's come first. Each thread gets its blocked share. Has no barrier.
    #[inline(always)]
    pub fn merge(
        self,
        keys: &mut [K; N],
        values: &mut [V; N],
        middle: usize,
        len: usize,
        less: impl Fn(K, K) -> bool,
    ) {
        if self.team.member() * N < len {
            self.merge_runs([0, middle as u32, len as u32], keys, values, less);
        }
    }

    /// Writes this thread's blocked items to their places in the storage. Has no barrier.
    #[inline(always)]
    pub fn stage(self, keys: &[K; N], values: &[V; N]) {
        let first = self.team.member() * N;
        for item in 0..N {
            self.keys.write(first + item, keys[item]);
            if Self::HAS_VALUES {
                self.values.write(first + item, values[item]);
            }
        }
    }

    /// Makes this thread's share, which must start before `end`, of the merge of two staged runs.
    #[inline(always)]
    fn merge_runs(
        self,
        [start, middle, end]: [u32; 3],
        keys: &mut [K; N],
        values: &mut [V; N],
        less: impl Fn(K, K) -> bool,
    ) {
        let key = |at: u32| self.keys.read(at as usize);
        let taken = (self.team.member() * N) as u32 - start;
        let from_first = merge_path(taken, middle - start, end - middle, |first, second| {
            less(key(middle + second), key(start + first))
        });

        let (first, second) = (start + from_first..middle, middle + taken - from_first..end);
        let last = end - 1;
        merge_steps::<K, N>(
            first,
            second,
            |at| key(at.min(last)),
            less,
            |item, key, place| {
                keys[item] = key;
                if Self::HAS_VALUES {
                    values[item] = self.values.read(place.min(last) as usize);
                }
            },
        );
    }
}

/// Odd-even transposition: it swaps only neighbours, which keeps it stable.
#[inline(always)]
fn sort_in_thread<K: Copy, V: Copy, const N: usize>(
    keys: &mut [K; N],
    values: &mut [V; N],
    present: usize,
    less: impl Fn(K, K) -> bool,
) {
    // Copies of the greatest item stay behind the others, and spare the network any tests. Skipping
    // this in full threads would save little, and cost registers.
    let mut greatest = (keys[0], values[0]);
    for item in 1..N {
        let pair =
            if (item as u32) < present as u32 { (keys[item], values[item]) } else { greatest };
        (keys[item], values[item]) = pair;
        greatest = if less(greatest.0, pair.0) { pair } else { greatest };
    }
    let mut order_pairs_from = |first: usize| {
        for pair in 0..(N - first) / 2 {
            let (low, high) = (first + 2 * pair, first + 2 * pair + 1);
            let (a, b) = ((keys[low], values[low]), (keys[high], values[high]));
            let swaps = less(b.0, a.0);
            (keys[low], values[low]) = if swaps { b } else { a };
            (keys[high], values[high]) = if swaps { a } else { b };
        }
    };
    for _ in 0..N / 2 {
        order_pairs_from(0);
        order_pairs_from(1);
    }
    if N % 2 == 1 {
        order_pairs_from(0);
    }
}
