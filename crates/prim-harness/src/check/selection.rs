//! What to check of selections and runs, and what they must give.

use super::algorithms::{Algorithm, around_look_back_groups};
use crate::pattern::Pattern::{self, Awkward, Bits, Constant, Ramp, Runs, Zeros};
use fastrand::Rng;
use prim::Compare::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
use prim_jobs::job::Job;
use prim_jobs::job::selection::Form::{self, *};
use prim_jobs::job::selection::Test;
use prim_jobs::scalar::Number::{Float, Integer};
use prim_jobs::scalar::Scalar::{self, U32, U64};
use prim_jobs::scalar::load;
use prim_kernels::config::{LARGE_RUNS, LARGE_SELECTION};

pub(super) const SELECT: Algorithm = Algorithm {
    name: "select",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        let mut test = || random_test(scalar, rng);
        let forms = [
            Select(test()),
            Select(test()),
            SelectByKey(test()),
            Positions(test(), U32),
            Positions(test(), U64),
            Partition(test()),
            PartitionByKey(test()),
            ThreeWay(test(), test()),
        ];
        forms.map(Job::Selection).into()
    },
    patterns: |_, _, _| vec![Pattern::RANDOM, Awkward(3), Awkward(50), Constant(1), Ramp, Zeros],
    long_lengths: |tile, compute_units| in_both_shapes(tile, LARGE_SELECTION * compute_units),
    huge: &[
        // The count passes 2^32; and then only the last item is kept.
        (Job::Selection(Select(Test(GreaterOrEqual(()), Integer(0)))), Pattern::RANDOM),
        (Job::Selection(Select(Test(NotEqual(()), Integer(0)))), Runs(super::HUGE_LEN - 1)),
    ],
};

pub(super) const RUNS: Algorithm = Algorithm {
    name: "runs",
    tiles: super::tiles::usual,
    forms: |_, _| {
        let forms = [
            Unique,
            UniqueByKey,
            RunLengths(U32),
            RunLengths(U64),
            NonTrivialRuns(U32),
            NonTrivialRuns(U64),
        ];
        forms.map(Job::Selection).into()
    },
    patterns: |_, _, len| {
        vec![Pattern::RANDOM, Bits(1), Awkward(1), Zeros, Runs(2), Runs(len / 3 + 1)]
    },
    long_lengths: |tile, compute_units| in_both_shapes(tile, LARGE_RUNS * compute_units),
    // The second run starts past 2^32.
    huge: &[(Job::Selection(Unique), Runs((1 << 32) + 1))],
};

fn in_both_shapes(tile: usize, large: usize) -> Vec<usize> {
    let past_edges = [tile, 32 * tile].map(|step| large.next_multiple_of(step) + 1);
    [&around_look_back_groups(tile)[..], &[large - 1], &past_edges].concat()
}

pub(super) fn random_test(scalar: Scalar, rng: &mut Rng) -> Test {
    let comparisons = [Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater];
    let value = match rng.u8(..8) {
        0 => scalar.limits()[rng.usize(..2)],
        1 => Float([-0.0, f64::NAN][rng.usize(..2)]),
        2 => scalar.decode(rng.u64(..) & scalar.mask()),
        _ => Integer(rng.i128(-3..=3)),
    };
    Test(comparisons[rng.usize(..comparisons.len())](()), value)
}

/// The bytes that each output must start with.
pub(super) fn outputs(form: Form, scalar: Scalar, inputs: &[Vec<u8>], len: usize) -> Vec<Vec<u8>> {
    let keys: Vec<_> = inputs[0].chunks_exact(scalar.bytes()).take(len).map(load).collect();
    let split = |test: Test, among: Vec<usize>| -> (Vec<_>, Vec<_>) {
        among.into_iter().partition(|&at| test.passes(scalar, keys[at]))
    };
    let all = Vec::from_iter(0..len);
    let rows = |column: usize, positions: &[usize]| -> Vec<u8> {
        let width = Job::Selection(form).inputs(scalar, 0)[column].item_bytes;
        super::reference::pick(&inputs[column], width, positions)
    };
    let numbers = |index: Scalar, numbers: &[usize]| {
        super::reference::encode(index, numbers.iter().map(|&number| Integer(number as i128)))
    };
    let runs = |shortest: usize| -> (Vec<_>, Vec<_>) {
        let runs =
            all.chunk_by(|&a, &b| scalar.decode(keys[a]).rank() == scalar.decode(keys[b]).rank());
        runs.filter(|run| run.len() >= shortest).map(|run| (run[0], run.len())).unzip()
    };

    let (mut columns, counts) = match form {
        Select(test) | SelectByKey(test) | Partition(test) | PartitionByKey(test) => {
            let ((passing, failing), column) = (split(test, all), inputs.len() - 1);
            let rejected =
                matches!(form, Partition(_) | PartitionByKey(_)).then(|| rows(column, &failing));
            ([rows(column, &passing)].into_iter().chain(rejected).collect(), vec![passing.len()])
        }
        Positions(test, index) => {
            let (passing, _) = split(test, all);
            (vec![numbers(index, &passing)], vec![passing.len()])
        }
        ThreeWay(first, second) => {
            let (first, others) = split(first, all);
            let (second, third) = split(second, others);
            (
                vec![rows(0, &first), rows(0, &second), rows(0, &third)],
                vec![first.len(), second.len()],
            )
        }
        Unique | UniqueByKey => {
            let (starts, _) = runs(1);
            ((0..inputs.len()).map(|column| rows(column, &starts)).collect(), vec![starts.len()])
        }
        RunLengths(index) => {
            let (starts, lengths) = runs(1);
            (vec![rows(0, &starts), numbers(index, &lengths)], vec![starts.len()])
        }
        NonTrivialRuns(index) => {
            let (starts, lengths) = runs(2);
            (vec![numbers(index, &starts), numbers(index, &lengths)], vec![starts.len()])
        }
    };
    columns.push(numbers(U64, &counts));
    columns
}
