//! Sorts by several columns: their forms, and their reference.

use super::algorithms::{Algorithm, random_order};
use super::reference::{bytes, pick, rank};
use crate::pattern::Pattern::{self, Awkward, Bits, Constant, Few, Zipf};
use prim::Nulls;
use prim_jobs::job::Job;
use prim_jobs::job::lexsort::Lexsort;
use prim_jobs::scalar::{Scalar, load};
use prim_kernels::device::sort::ties::UNIT_ROWS;

pub(super) const LEXSORT: Algorithm = Algorithm {
    name: "lexsort",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        let nulls =
            [[None; 2], [Some(Nulls::First), None], [Some(Nulls::Last), Some(Nulls::First)]];
        let mut column = |nulls| (random_order(scalar, rng), nulls);
        nulls.map(|nulls| Job::Lexsort(Lexsort(nulls.map(&mut column)))).into()
    },
    // The second column is random, and counts only where the first ties.
    patterns: |_, _, _| {
        vec![Pattern::RANDOM, Few(20), Zipf(50_000), Bits(1), Awkward(2), Constant(3)]
    },
    long_lengths: |tile, compute_units| vec![9 * tile + 1, UNIT_ROWS * compute_units + 1],
    huge: &[],
};

/// The bytes that each output must start with.
pub(super) fn outputs(
    columns: &Lexsort,
    scalar: Scalar,
    inputs: &[Vec<u8>],
    len: usize,
) -> Vec<Vec<u8>> {
    let place = |column: usize, row: usize| {
        let (order, nulls) = &columns.0[column];
        match nulls.filter(|_| inputs[2 + column][row / 8] >> (row % 8) & 1 == 0) {
            Some(Nulls::First) => (-1, 0),
            Some(Nulls::Last) => (1, 0),
            None => {
                let key = load(&inputs[column][row * scalar.bytes()..][..scalar.bytes()]);
                (0, rank(key, scalar, order))
            }
        }
    };
    let mut rows = Vec::from_iter(0..len);
    rows.sort_by_cached_key(|&row| [place(0, row), place(1, row)]);
    let [first, second] = [0, 1].map(|column| pick(&inputs[column], scalar.bytes(), &rows));
    vec![first, second, bytes(rows.into_iter().map(|row| row as u64), Scalar::U32)]
}
