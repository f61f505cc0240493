//! The jobs that memory should bound, against plain sequential and rayon versions and a copy.

use crate::race::{Contestant, Meeting, Race};
use crate::{any_u32, random};
use offload::Queue;
use prim::{Compare, Sum};
use rayon::prelude::*;
use std::hint::black_box;

/// The items of one task in the rayon versions.
const CHUNK: usize = 1 << 16;

pub(crate) fn hold(meeting: &mut Meeting) {
    meeting.race("reduce u32", &reduce);
    meeting.race("scan u32", &scan);
    meeting.race("select u32, half kept", &select);
    meeting.race("histogram u8", &histogram);
}

fn copy<'a>(race: &Race<'_>, items: &'a [u32]) -> Contestant<'a> {
    let mut copy = items.to_vec();
    race.enter("copy", move || black_box(&mut copy).copy_from_slice(items))
}

fn sum(items: &[u32]) -> u32 {
    items.iter().fold(0, |sum, &item| sum.wrapping_add(item))
}

fn reduce(race: Race<'_>, queue: &Queue) {
    let (items, mut total) = (random(race.len, any_u32), [0]);
    let ours = race
        .enter("prim", || prim::reduce_into(queue, black_box(&items), &mut total, Sum).unwrap());
    let mut peers = vec![race.enter("std", || sum(black_box(&items)))];
    if race.is_large() {
        let in_chunks = || items.par_chunks(CHUNK).map(sum).reduce(|| 0, u32::wrapping_add);
        peers.extend([race.enter("rayon", in_chunks), copy(&race, &items)]);
    }
    race.run(ours, peers);
}

fn scan_from(mut running: u32, items: &[u32], sums: &mut [u32]) {
    for (sum, &item) in black_box(sums).iter_mut().zip(items) {
        running = running.wrapping_add(item);
        *sum = running;
    }
}

fn scan(race: Race<'_>, queue: &Queue) {
    let [items, mut our_sums, mut std_sums, mut sums] = [(); 4].map(|()| random(race.len, any_u32));
    let ours = race.enter("prim", || {
        prim::inclusive_scan(queue, black_box(&items), &mut our_sums, Sum).unwrap()
    });
    let mut peers = vec![race.enter("std", || scan_from(0, &items, &mut std_sums))];
    if race.is_large() {
        let in_chunks = || {
            let chunks = items.par_chunks(CHUNK);
            let totals: Vec<_> = chunks.clone().map(sum).collect();
            let mut starts = vec![0; totals.len()];
            scan_from(0, &totals, &mut starts[1..]);
            let chunks = chunks.zip(sums.par_chunks_mut(CHUNK)).zip(starts);
            chunks.for_each(|((items, sums), start)| scan_from(start, items, sums));
        };
        peers.extend([race.enter("rayon", in_chunks), copy(&race, &items)]);
    }
    race.run(ours, peers);
}

const HALF: u32 = 1 << 31;

/// With no branch to mispredict. `kept` is as long as `items`.
fn keep_lower_half(items: &[u32], kept: &mut [u32]) -> usize {
    items.iter().fold(0, |count, &item| {
        kept[count] = item;
        count + usize::from(item < HALF)
    })
}

fn select(race: Race<'_>, queue: &Queue) {
    let [items, mut our_kept, mut kept] = [(); 3].map(|()| random(race.len, any_u32));
    let ours = race.enter("prim", || {
        prim::select_if(queue, black_box(&items), &mut our_kept, &mut [0], Compare::Less(HALF))
            .unwrap()
    });
    let mut peers =
        vec![race.enter("std", || keep_lower_half(black_box(&items), black_box(&mut kept)))];
    if race.is_large() {
        let filter = || items.par_iter().copied().filter(|&item| item < HALF).collect::<Vec<_>>();
        peers.extend([race.enter("rayon", filter), copy(&race, &items)]);
    }
    race.run(ours, peers);
}

fn count(bytes: &[u8]) -> [u64; 256] {
    let mut counts = [0; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    counts
}

fn histogram(race: Race<'_>, queue: &Queue) {
    let (bytes, mut counts) = (random(race.len, || fastrand::u8(..)), [0; 256]);
    let ours = race.enter("prim", || {
        prim::histogram_even(queue, &bytes, &mut counts, black_box(0..256)).unwrap()
    });
    let mut peers = vec![race.enter("std", || count(black_box(&bytes)))];
    if race.is_large() {
        let merge = |a: [u64; 256], b: [u64; 256]| std::array::from_fn(|bin| a[bin] + b[bin]);
        let bytes = &bytes;
        peers.push(race.enter("rayon", move || {
            bytes.par_chunks(4 * CHUNK).map(count).reduce(|| [0; 256], merge)
        }));
    }
    race.run(ours, peers);
}
