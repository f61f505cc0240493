//! What there is to check: each algorithm's forms, the data that suits them, and where it changes
//! its ways.

use super::{elementwise, ordering, segmented, selection};
use crate::pattern::Pattern::{self, Awkward, Bits, Constant, Fractions, Ramp, Whole, Zeros};
use fastrand::Rng;
use prim_jobs::job::{Job, Operator, Order, Payload};
use prim_jobs::scalar::Number::{Float, Integer};
use prim_jobs::scalar::Scalar;
use prim_kernels::config::SortConfig;

pub(super) struct Algorithm {
    pub(super) name: &'static str,
    /// Every form for one type. Options that are too many to list are drawn afresh on each call.
    pub(super) forms: fn(Scalar, &mut Rng) -> Vec<Job>,
    /// Data for a form with this many items.
    pub(super) patterns: fn(&Job, Scalar, usize) -> Vec<Pattern>,
    /// The tile sizes of one of its kernels.
    pub(super) tiles: fn(&simt::KernelInfo, Scalar) -> Vec<usize>,
    /// Lengths of many tiles that matter, given the items of a tile and the compute units.
    pub(super) long_lengths: fn(usize, usize) -> Vec<usize>,
    /// Jobs on bytes, to run on more than 2^32 of them.
    pub(super) huge: &'static [(Job, Pattern)],
}

pub(super) const OPERATORS: [Operator; 4] =
    [Operator::Sum, Operator::WideSum, Operator::Min, Operator::Max];

pub(super) const ALGORITHMS: &[Algorithm] = &[
    Algorithm {
        name: "reduce",
        tiles: super::tiles::usual,
        forms: |_, _| [&OPERATORS.map(Job::Reduce)[..], &[Job::ArgMin, Job::ArgMax]].concat(),
        patterns: operands,
        long_lengths: several_tiles_a_block,
        huge: &[(Job::Reduce(Operator::WideSum), Pattern::RANDOM)],
    },
    Algorithm {
        name: "scan",
        tiles: super::tiles::short_and_usual,
        forms: |_, rng| {
            let initials = [None, Some(Integer(rng.i128(-3..=3)))];
            let forms = OPERATORS.map(|operator| initials.map(|first| Job::Scan(operator, first)));
            forms.concat()
        },
        patterns: operands,
        long_lengths: |tile, compute_units| {
            [around_look_back_groups(tile), vec![super::tiles::past_short(tile, compute_units)]]
                .concat()
        },
        huge: &[(Job::Scan(Operator::Sum, None), Pattern::RANDOM)],
    },
    Algorithm {
        name: "histogram",
        tiles: super::tiles::usual,
        forms: |scalar, rng| [histograms(scalar, rng), super::images::forms(scalar, rng)].concat(),
        patterns: |_, scalar, _| {
            let spread = if scalar.is_float() { Fractions } else { Bits(0xffff) };
            vec![Pattern::RANDOM, spread, Pattern::Zipf(50_000), Awkward(4), Constant(2), Ramp]
        },
        long_lengths: several_tiles_a_block,
        // One count passes 2^32.
        huge: &[(Job::unit_bins(256), Constant(77))],
    },
    Algorithm {
        name: "sort",
        tiles: super::tiles::usual,
        forms: sorts,
        patterns: |_, _, _| {
            let few_bits = [Bits(0x0301), Bits(0x8000_ff00_00ff_0080), Constant(-3)];
            let real = [Pattern::Normal, Pattern::TIMESTAMPS, Pattern::Between(-1000, 1001)];
            let odd = [Pattern::Splats, Awkward(2), Ramp];
            [&[Pattern::RANDOM; 3][..], &few_bits, &real, &odd, &Pattern::ADVERSE].concat()
        },
        // Small tiles serve until medium ones would keep half of the compute units busy.
        long_lengths: |tile, compute_units| {
            let (medium, large) =
                (tile * compute_units / 2, SortConfig::LARGE_ITEMS * compute_units);
            vec![medium - 1, medium + 2 * tile + 1, large.next_multiple_of(tile) + 1]
        },
        // Each of four buckets passes 2^30.
        huge: &[(Job::Sort(Order::ASCENDING), Bits(0x81))],
    },
    super::lexsort::LEXSORT,
    selection::SELECT,
    selection::RUNS,
    elementwise::TRANSFORM,
    elementwise::GATHER,
    super::grouping::ACCUMULATE,
    super::grouping::EXPAND,
    ordering::MERGE,
    ordering::MERGE_SORT,
    ordering::BOUNDS,
    ordering::SETS,
    ordering::TOP_K,
    ordering::FIND,
    segmented::REDUCE,
    segmented::SCAN,
    segmented::AXIS,
    segmented::SORT,
    super::ranking::RANKS,
    segmented::REDUCE_BY_KEY,
    segmented::BATCHED_COPY,
];

/// A look-back reads a wave's worth of tiles at a time.
pub(super) fn around_look_back_groups(tile: usize) -> Vec<usize> {
    vec![32 * tile + 1, 33 * tile + 1, 64 * tile + 1, 66 * tile - 1]
}

pub(super) fn several_tiles_a_block(tile: usize, compute_units: usize) -> Vec<usize> {
    vec![9 * compute_units * tile + 1]
}

pub(super) fn operands(job: &Job, scalar: Scalar, len: usize) -> Vec<Pattern> {
    // A NaN or a limit hides all that follows it, so these come about once in the whole input.
    let awkward = Awkward(len as u64 + 1);
    match job {
        Job::Reduce(Operator::Sum | Operator::WideSum)
        | Job::Scan(Operator::Sum | Operator::WideSum, _) => match scalar.is_float() {
            true => vec![Whole, Whole, Fractions, Fractions, awkward, Zeros],
            false => vec![Pattern::RANDOM],
        },
        _ if scalar.is_float() => {
            vec![Pattern::RANDOM, Fractions, Ramp, awkward, Awkward(9), Zeros]
        }
        _ => vec![Pattern::RANDOM, Pattern::RANDOM, Ramp, awkward, Constant(-1)],
    }
}

pub(super) fn histograms(scalar: Scalar, rng: &mut Rng) -> Vec<Job> {
    /// More than any GPU's workgroup memory holds.
    const MANY: usize = 70_001;
    let (few, some) = (rng.usize(1..20), rng.usize(257..5000));
    if scalar.is_float() {
        let forms = [(14, -7.0, 7.0), (few, -1.0, 1.0), (some, -0.7, 2.1), (MANY, -1.0, 300.0)];
        let job = |(bins, low, high)| Job::Histogram { bins, range: Float(low)..Float(high) };
        return forms.map(job).into();
    }
    let [least, greatest] = scalar.limits().map(i128::from);
    let forms = [
        (256, least, greatest + 1),
        (7, 0, 12),
        (few, least - 1000, greatest / 2),
        (some, -5, greatest + 77),
        (MANY, -20_000, MANY as i128 - 20_000),
    ];
    forms
        .map(|(bins, low, high)| Job::Histogram { bins, range: Integer(low)..Integer(high) })
        .into()
}

pub(super) fn random_order(scalar: Scalar, rng: &mut Rng) -> Order {
    let begin = rng.u32(..=scalar.bits());
    let end = if rng.bool() { scalar.bits() } else { rng.u32(begin..=scalar.bits()) };
    let has_bits = !scalar.is_float() && rng.u8(..3) == 0;
    Order { descending: rng.bool(), bits: has_bits.then_some(begin..end) }
}

fn sorts(scalar: Scalar, rng: &mut Rng) -> Vec<Job> {
    let mut order = || random_order(scalar, rng);
    let payloads = [Payload::U8, Payload::ThreeU8, Payload::U32, Payload::U64, Payload::ThreeU32];
    let mut forms = vec![Job::Sort(order()), Job::Sort(order())];
    forms.extend([Scalar::U32, Scalar::U64].map(|index| Job::Argsort(order(), index)));
    forms.extend(payloads.map(|payload| Job::SortPairs(order(), payload)));
    forms
}
