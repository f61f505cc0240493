//! The jobs that memory should bound, against plain sequential and rayon versions and a copy.

use crate::race::{Meeting, Race};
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

fn enter_copy(race: &mut Race<'_>, items: &[u32]) {
    let mut copy = items.to_vec();
    race.enter("copy", || black_box(&mut copy).copy_from_slice(items));
}

fn sum(items: &[u32]) -> u32 {
    items.iter().fold(0, |sum, &item| sum.wrapping_add(item))
}

fn reduce(race: &mut Race<'_>, queue: &Queue) {
    let (items, mut total) = (random(race.len, any_u32), [0]);
    race.enter("prim", || prim::reduce_into(queue, black_box(&items), &mut total, Sum).unwrap());
    race.enter("std", || sum(black_box(&items)));
    if race.is_large() {
        race.enter("rayon", || items.par_chunks(CHUNK).map(sum).reduce(|| 0, u32::wrapping_add));
        enter_copy(race, &items);
    }
}

fn scan_from(mut running: u32, items: &[u32], sums: &mut [u32]) {
    for (sum, &item) in black_box(sums).iter_mut().zip(items) {
        running = running.wrapping_add(item);
        *sum = running;
    }
}

fn scan(race: &mut Race<'_>, queue: &Queue) {
    let (items, mut sums) = (random(race.len, any_u32), random(race.len, any_u32));
    race.enter("prim", || prim::inclusive_scan(queue, black_box(&items), &mut sums, Sum).unwrap());
    race.enter("std", || scan_from(0, &items, &mut sums));
    if race.is_large() {
        race.enter("rayon", || {
            let chunks = items.par_chunks(CHUNK);
            let totals: Vec<_> = chunks.clone().map(sum).collect();
            let mut starts = vec![0; totals.len()];
            scan_from(0, &totals, &mut starts[1..]);
            let chunks = chunks.zip(sums.par_chunks_mut(CHUNK)).zip(starts);
            chunks.for_each(|((items, sums), start)| scan_from(start, items, sums));
        });
        enter_copy(race, &items);
    }
}

const HALF: u32 = 1 << 31;

/// With no branch to mispredict. `kept` is as long as `items`.
fn keep_lower_half(items: &[u32], kept: &mut [u32]) -> usize {
    items.iter().fold(0, |count, &item| {
        kept[count] = item;
        count + usize::from(item < HALF)
    })
}

fn select(race: &mut Race<'_>, queue: &Queue) {
    let (items, mut kept, mut count) = (random(race.len, any_u32), random(race.len, any_u32), [0]);
    race.enter("prim", || {
        prim::select_if(queue, black_box(&items), &mut kept, &mut count, Compare::Less(HALF))
            .unwrap()
    });
    race.enter("std", || keep_lower_half(black_box(&items), black_box(&mut kept)));
    if race.is_large() {
        race.enter("rayon", || {
            items.par_iter().copied().filter(|&item| item < HALF).collect::<Vec<_>>()
        });
        enter_copy(race, &items);
    }
}

fn count(bytes: &[u8]) -> [u64; 256] {
    let mut counts = [0; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    counts
}

fn histogram(race: &mut Race<'_>, queue: &Queue) {
    let (bytes, mut counts) = (random(race.len, || fastrand::u8(..)), [0; 256]);
    race.enter("prim", || {
        prim::histogram_even(queue, &bytes, &mut counts, black_box(0..256)).unwrap()
    });
    race.enter("std", || count(black_box(&bytes)));
    if race.is_large() {
        let merge = |a: [u64; 256], b: [u64; 256]| std::array::from_fn(|bin| a[bin] + b[bin]);
        race.enter("rayon", || bytes.par_chunks(4 * CHUNK).map(count).reduce(|| [0; 256], merge));
    }
}
