//! The algorithms over segments: their forms, and a reference that treats each segment as a whole.

use super::algorithms::{Algorithm, OPERATORS, operands, random_order};
use super::reference;
use crate::pattern::Pattern::{self, Awkward, Bits, Constant, Fractions, Ramp};
use fastrand::Rng;
use prim_jobs::job::ranking::Wanted;
use prim_jobs::job::segmented::{Cuts, Form, Lengths, Segmented};
use prim_jobs::job::{Job, Operator, Order, Payload};
use prim_jobs::scalar::Number::Integer;
use prim_jobs::scalar::Scalar::{self, U32, U64};
use prim_jobs::scalar::{load, store};
use prim_kernels::device::batched_copy::RANGE_COST;
use prim_kernels::device::tile_items;
use std::ops::Range;

pub(super) const REDUCE: Algorithm = Algorithm {
    name: "segmented reduce",
    tiles: super::tiles::short_and_usual,
    forms: |_, rng| reductions().map(|form| job(form, numbered(rng))).collect(),
    patterns: items,
    long_lengths: past_a_look_back_group,
    huge: &[huge(Form::Reduce(Operator::WideSum), Cuts::Offsets(Lengths::PowerLaw, U64))],
};

pub(super) const REDUCE_BY_KEY: Algorithm = Algorithm {
    name: "reduce by key",
    tiles: super::tiles::short_and_usual,
    forms: |_, rng| reductions().map(|form| job(form, Cuts::Keys(lengths(rng)))).collect(),
    patterns: items,
    long_lengths: past_a_look_back_group,
    huge: &[huge(Form::Reduce(Operator::WideSum), Cuts::Keys(Lengths::Between(1, 5000)))],
};

pub(super) const SCAN: Algorithm = Algorithm {
    name: "segmented scan",
    tiles: super::tiles::short_and_usual,
    forms: |_, rng| {
        let mut forms = Vec::new();
        for operator in OPERATORS {
            for cuts in [numbered(rng), Cuts::Flags(lengths(rng)), Cuts::Keys(lengths(rng))] {
                let initial = rng.bool().then(|| Integer(rng.i128(-3..=3)));
                forms.push(job(Form::Scan(operator, initial), cuts));
            }
        }
        forms
    },
    patterns: items,
    long_lengths: past_a_look_back_group,
    huge: &[huge(Form::Scan(Operator::Sum, None), Cuts::Size(1_000_003))],
};

pub(super) const AXIS: Algorithm = Algorithm {
    name: "axis",
    tiles: super::tiles::usual,
    forms: |_, rng| {
        let scans =
            OPERATORS.map(|it| Form::Scan(it, rng.bool().then(|| Integer(rng.i128(-3..=3)))));
        let axis = |form| {
            let (len_bits, all_bits) = (rng.u32(..=9), rng.u32(9..=13));
            let (len, stride) =
                (rng.usize(1..=1 << len_bits), rng.usize(..1 << (all_bits - len_bits)));
            // Whole vectors of columns take another path.
            let stride = (2 + stride).next_multiple_of([1, 16][rng.usize(..2)]);
            job(form, Cuts::Axis { len, stride })
        };
        reductions().chain(scans).map(axis).collect()
    },
    patterns: items,
    long_lengths: past_a_look_back_group,
    huge: &[],
};

pub(super) const SORT: Algorithm = Algorithm {
    name: "segmented sort",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        use Payload::{ThreeU8, ThreeU32, U16};
        let payloads = [U16, ThreeU8, Payload::U32, Payload::U64, ThreeU32].map(Some);
        let sort = |payload| job(Form::Sort(random_order(scalar, rng), payload), numbered(rng));
        let mut forms: Vec<_> = [None; 2].into_iter().chain(payloads).map(sort).collect();
        // On both sides of the longest that one lane sorts.
        let most = rng.usize(15..18);
        let cuts = [Cuts::Size(most), Cuts::InnerOffsets(Lengths::Between(0, most))];
        let order = Order { descending: rng.bool(), bits: None };
        forms.push(job(Form::Sort(order, None), cuts[rng.usize(..2)]));
        forms
    },
    patterns: |_, _, _| {
        let plain =
            [Pattern::RANDOM, Pattern::Normal, Bits(0x0301), Awkward(2), Constant(-3), Ramp];
        [&plain[..], &plain, &Pattern::ADVERSE].concat()
    },
    // Odd and even numbers of merge passes, with stretches that have no partner.
    long_lengths: |tile, compute_units| vec![5 * tile + 129, (compute_units + 9) * tile - 1],
    huge: &[huge(Form::Sort(Order::ASCENDING, None), Cuts::Size(100))],
};

pub(super) const BATCHED_COPY: Algorithm = Algorithm {
    name: "batched copy",
    tiles: |kernel, scalar| vec![tile_items(kernel) / (RANGE_COST + scalar.bytes())],
    forms: |_, rng| {
        let offsets = [U32, U64].map(|index| Cuts::Offsets(lengths(rng), index));
        let others = [Cuts::InnerOffsets(lengths(rng)), Cuts::Size(1), Cuts::Size(80)];
        offsets.into_iter().chain(others).map(|cuts| job(Form::Reverse, cuts)).collect()
    },
    patterns: |_, _, _| vec![Pattern::RANDOM],
    // A block takes several tiles.
    long_lengths: |tile, compute_units| vec![9 * compute_units * tile + 1],
    huge: &[],
};

pub(super) const fn job(form: Form, cuts: Cuts) -> Job {
    Job::Segmented(Segmented { form, cuts })
}

const fn huge(form: Form, cuts: Cuts) -> (Job, Pattern) {
    (job(form, cuts), Pattern::RANDOM)
}

fn reductions() -> impl Iterator<Item = Form> {
    OPERATORS.map(Form::Reduce).into_iter().chain([Form::ArgMin, Form::ArgMax])
}

fn lengths(rng: &mut Rng) -> Lengths {
    match rng.u8(..10) {
        0 => Lengths::WHOLE,
        1 => Lengths::Sparse,
        2 | 3 => Lengths::PowerLaw,
        4 => Lengths::Between(0, 2),
        // On both sides of the longest that a sort counts.
        5 => Lengths::Between(1, rng.usize(30..36)),
        6 => Lengths::TINY,
        7 => Lengths::Between(0, 400),
        _ => Lengths::Between(0, 20_000),
    }
}

/// Cuts that give the segments numbers.
pub(super) fn numbered(rng: &mut Rng) -> Cuts {
    match rng.u8(..9) {
        // Rows of every magnitude, for lanes, waves, blocks and several blocks.
        5 | 6 => Cuts::Rows(1 + (rng.usize(..1 << 15) >> rng.u32(..15))),
        7 => Cuts::Rows(1 << rng.u32(..15)),
        8 => Cuts::LocalOffsets(lengths(rng)),
        0 => Cuts::Size([1, 32, rng.usize(1..300), rng.usize(1..9000)][rng.usize(..4)]),
        1 => Cuts::InnerOffsets(lengths(rng)),
        2 => Cuts::Offsets(lengths(rng), [U64, Scalar::I64][rng.usize(..2)]),
        _ => Cuts::Offsets(lengths(rng), U32),
    }
}

fn items(job: &Job, scalar: Scalar, len: usize) -> Vec<Pattern> {
    let mut patterns = operands(&job.plain(), scalar, len);
    // Runs that round are compared whole, and items in no segment hold noise.
    if matches!(job, Job::Segmented(Segmented { cuts: Cuts::InnerOffsets(_), .. })) {
        patterns.retain(|pattern| !matches!(pattern, Fractions));
    }
    patterns
}

fn past_a_look_back_group(tile: usize, compute_units: usize) -> Vec<usize> {
    vec![33 * tile + 1, super::tiles::past_short(tile, compute_units)]
}

/// The bytes that each output must start with, given those that it had `before`.
pub(super) fn outputs(
    job: &Segmented,
    scalar: Scalar,
    inputs: &[Vec<u8>],
    len: usize,
    before: &[&[u8]],
) -> Vec<Vec<u8>> {
    if let Cuts::Axis { len: row_len, stride } = job.cuts {
        let rows = Segmented { cuts: Cuts::Rows(row_len), ..job.clone() };
        let inputs = [transpose(&inputs[0], scalar, [row_len, stride]), Vec::new()];
        let results = outputs(&rows, scalar, &inputs, len, before).remove(0);
        let output = job.plain().output_type(scalar);
        return vec![if job.reduces() {
            results
        } else {
            transpose(&results, output, [stride, row_len])
        }];
    }
    let (plain, capacity) = (job.plain(), inputs[0].len() / scalar.bytes());
    let marks = &inputs[inputs.len() - 1];
    let segments = segments(job, scalar, marks, capacity, len);
    let shapes = match job.form {
        Form::Rank(_) => Job::Segmented(job.clone()).outputs(scalar, 0),
        _ => plain.outputs(scalar, 0),
    };
    let mut outputs = vec![Vec::new(); shapes.len()];
    let mut put = |column: usize, at: usize, bytes: &[u8]| {
        let (output, start): (&mut Vec<u8>, _) =
            (&mut outputs[column], at * shapes[column].item_bytes);
        let end = start + bytes.len();
        output.extend(&before[column][output.len().min(end)..end]);
        output[start..end].copy_from_slice(bytes);
    };

    for (segment, items) in segments.iter().enumerate() {
        let part = |(input, width): (&Vec<u8>, usize)| {
            input[items.start * width..items.end * width].to_vec()
        };
        let widths = plain.inputs(scalar, 0).into_iter().map(|shape| shape.item_bytes);
        let parts = Vec::from_iter(inputs.iter().zip(widths).map(part));
        if let Form::Reverse = job.form {
            put(0, capacity - items.end, &parts[0]);
            continue;
        }
        if let Form::Rank(ranking) = &job.form {
            let first = match ranking.wanted {
                Wanted::Positions | Wanted::Sorted => items.start,
                Wanted::Top(k) => segment * k,
                Wanted::Nth(_) | Wanted::Nucleus(_) => segment,
            };
            let results =
                super::ranking::outputs(ranking, scalar, &parts[0]).into_iter().enumerate();
            results
                .filter(|(_, it)| !it.is_empty())
                .for_each(|(column, it)| put(column, first, &it));
            continue;
        }
        let results = reference::outputs(&plain, scalar, &parts, items.len());
        for (column, mut result) in results.into_iter().enumerate().filter(|(_, it)| !it.is_empty())
        {
            if matches!(job.form, Form::ArgMin | Form::ArgMax) && !job.cuts.is_local() {
                store(load(&result) + items.start as u64, &mut result);
            }
            put(column, if job.reduces() { segment } else { items.start }, &result);
        }
    }

    if let (true, Cuts::Keys(_)) = (job.reduces(), job.cuts) {
        let first_key = |run: &Range<usize>| &marks[run.start * scalar.bytes()..][..scalar.bytes()];
        outputs.push(segments.iter().flat_map(first_key).copied().collect());
        outputs.push((segments.len() as u64).to_ne_bytes().into());
    }
    outputs
}

/// Each of some matrices of this shape, transposed.
fn transpose(matrices: &[u8], scalar: Scalar, [rows, columns]: [usize; 2]) -> Vec<u8> {
    let (len, size) = (matrices.len() / scalar.bytes(), rows * columns);
    let source = |at: usize| at / size * size + at % rows * columns + at % size / rows;
    reference::pick(matrices, scalar.bytes(), &Vec::from_iter((0..len).map(source)))
}

/// The items of each segment, where a call covers `len` of `capacity`.
fn segments(
    job: &Segmented,
    scalar: Scalar,
    marks: &[u8],
    capacity: usize,
    len: usize,
) -> Vec<Range<usize>> {
    let mut offsets = job.cuts.offsets(capacity);
    match job.cuts {
        // The length counts ranges, and each segment's has the number of its first item.
        _ if matches!(job.form, Form::Reverse) => {
            offsets.truncate(offsets.partition_point(|&start| start < len) + 1);
        }
        Cuts::Keys(_) => {
            let rank =
                |at| scalar.decode(load(&marks[at * scalar.bytes()..][..scalar.bytes()])).rank();
            offsets =
                (0..=len).filter(|&at| at == 0 || at == len || rank(at - 1) != rank(at)).collect();
        }
        _ => offsets.iter_mut().for_each(|offset| *offset = len.min(*offset)),
    }
    offsets.windows(2).map(|pair| pair[0]..pair[1]).collect()
}
