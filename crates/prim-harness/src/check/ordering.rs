//! Merges, rankings and searches: their forms, the inputs that they need, and their references.

use super::algorithms::{Algorithm, random_order};
use super::reference::{bytes, pick, rank, sorted_positions};
use crate::pattern::Pattern::{self, Awkward, Bits, Constant, Fractions, Ramp, Zeros};
use crate::pattern::Source;
use fastrand::Rng;
use prim_jobs::job::ordering::{Form, Form::*, Portion, Right::*, SOUGHT, SetOperation};
use prim_jobs::job::{Job, Order, Payload};
use prim_jobs::scalar::Scalar::{self, U32, U64};
use prim_jobs::scalar::load;
use std::cmp::Ordering;

pub(super) const MERGE: Algorithm = Algorithm {
    name: "merge",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        let rights =
            [PercentOfLeft(rng.usize(..120)), Items(rng.usize(..5000)), Items(rng.usize(..2))];
        let mut forms = Vec::from(rights.map(|right| Merge(right, None)));
        forms.extend(payloads(rng).map(|payload| Merge(rights[rng.usize(..2)], Some(payload))));
        ordered(forms, scalar, rng)
    },
    patterns: keys,
    // Several tiles for each compute unit. On a large GPU that is too few for a launch of cuts.
    long_lengths: |tile, compute_units| vec![(6 * compute_units + 11) * tile - 1],
    huge: &[],
};

pub(super) const MERGE_SORT: Algorithm = Algorithm {
    name: "merge sort",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        let pairs = payloads(rng).map(|payload| MergeSort(Some(payload)));
        ordered([[MergeSort(None); 2], pairs].concat(), scalar, rng)
    },
    patterns: keys,
    // Tiles are halved, whole, sorted in twos, and at last merged in fours. An H100 does that from
    // 16 tiles for each compute unit.
    long_lengths: |tile, compute_units| {
        let spread = compute_units * tile;
        vec![spread / 2 + 1, spread, spread + 1, 2 * spread + 1, 17 * spread - 1]
    },
    huge: &[(Job::Ordering(MergeSort(None), Order::ASCENDING), Pattern::RANDOM)],
};

pub(super) const BOUNDS: Algorithm = Algorithm {
    name: "bounds",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        // The largest tables do not fit workgroup memory.
        let mut len = || {
            let ranges = [0..3, 0..70, 0..70, 0..3000, 0..3000, 4096..8192, 4096..8192, 0..60_000];
            let choice = rng.usize(..ranges.len());
            rng.usize(ranges[choice].clone())
        };
        let positions =
            [U32, U64].map(|index| [LowerBound(len(), index), UpperBound(len(), index)]);
        let others = [BinarySearch(len()), RowBounds { len: len() % 3000, rows: 1 + len() % 40 }];
        ordered([&positions.concat()[..], &others].concat(), scalar, rng)
    },
    patterns: |job, scalar, len| {
        let in_order = [Pattern::Sorted, Pattern::Reversed, Pattern::NearlySorted];
        [&keys(job, scalar, len)[..], &in_order].concat()
    },
    long_lengths: |tile, compute_units| {
        // The last repays a deep tree.
        vec![3 * tile + 1, 5 * compute_units * tile + 1, (compute_units << 14) + 1]
    },
    huge: &[],
};

pub(super) const SETS: Algorithm = Algorithm {
    name: "sets",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        use SetOperation::*;
        let forms = [Union, Intersection, Difference, SymmetricDifference].map(|operation| {
            let rights =
                [PercentOfLeft(rng.usize(..120)), Items(rng.usize(..5000)), Items(rng.usize(..2))];
            Set(operation, rights[rng.usize(..5) / 2])
        });
        ordered(forms.into(), scalar, rng)
    },
    patterns: keys,
    long_lengths: |tile, _| vec![33 * tile + 1],
    huge: &[],
};

pub(super) const TOP_K: Algorithm = Algorithm {
    name: "top-k",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        let mut portion = || match rng.u8(..8) {
            0 => Portion::Percent(100),
            1 => Portion::UpTo(rng.usize(..2)),
            2..5 => Portion::Percent(rng.usize(..100)),
            _ => Portion::UpTo(rng.usize(..200)),
        };
        let mut forms = Vec::from([Some(U32), Some(U64), None].map(|index| TopK(portion(), index)));
        forms.extend([PartialSort(portion()), NthElement(portion())]);
        ordered(forms, scalar, rng)
    },
    patterns: keys,
    long_lengths: |tile, compute_units| vec![4 * compute_units * tile + 1],
    huge: &[],
};

pub(super) const FIND: Algorithm = Algorithm {
    name: "find",
    tiles: super::tiles::usual,
    forms: |_, rng| {
        let mut forms =
            vec![FindIf(false), FindIf(true), AdjacentFind, FindFirstOf(rng.usize(..6))];
        for len in [rng.usize(..4), rng.usize(4..150)] {
            forms.extend([Search(len), FindEnd(len), SearchN(len)]);
        }
        forms.into_iter().map(|form| Job::Ordering(form, Order::ASCENDING)).collect()
    },
    patterns: |_, _, len| {
        vec![Pattern::RANDOM, Ramp, Bits(1), Constant(0), Zeros, Awkward(len as u64 / 50 + 1)]
    },
    // Each block has several rounds.
    long_lengths: |tile, compute_units| vec![20 * compute_units * tile + 1],
    huge: &[],
};

fn payloads(rng: &mut Rng) -> [Payload; 2] {
    [[Payload::U32, Payload::U64][rng.usize(..2)], Payload::ThreeU8]
}

fn ordered(forms: Vec<Form>, scalar: Scalar, rng: &mut Rng) -> Vec<Job> {
    forms.into_iter().map(|form| Job::Ordering(form, random_order(scalar, rng))).collect()
}

fn keys(_: &Job, _: Scalar, _: usize) -> Vec<Pattern> {
    vec![Pattern::RANDOM, Pattern::RANDOM, Bits(0x0301), Awkward(2), Fractions, Constant(-3), Ramp]
}

fn items(bytes: &[u8], scalar: Scalar) -> Vec<u64> {
    bytes.chunks_exact(scalar.bytes()).map(load).collect()
}

/// Fills the second input, sorts what must be sorted, and plants matches for searches to find.
pub(super) fn prepare(
    form: Form,
    order: &Order,
    source: Source,
    inputs: &mut [Vec<u8>],
    rng: &mut Rng,
) {
    let (scalar, other) = (source.scalar, inputs.len() / 2);
    let sort = |input: &mut Vec<u8>| {
        let positions = sorted_positions(items(input, scalar).into_iter(), scalar, order);
        *input = pick(input, scalar.bytes(), &positions);
    };
    if other > 0 && !matches!(form, MergeSort(_)) {
        // The two inputs share some items.
        source.fill(inputs[0].len() / scalar.bytes() / 2, &mut inputs[other]);
    }
    let sought = |count| bytes(vec![scalar.encode(SOUGHT); count], scalar);
    let planted = match form {
        RowBounds { len, .. } => {
            for table in inputs[other].chunks_mut((len * scalar.bytes()).max(1)) {
                let mut sorted = table.to_vec();
                sort(&mut sorted);
                table.copy_from_slice(&sorted);
            }
            return;
        }
        Merge(..) | Set(..) => {
            return [0, other].into_iter().for_each(|side| sort(&mut inputs[side]));
        }
        LowerBound(..) | UpperBound(..) | BinarySearch(_) => return sort(&mut inputs[other]),
        MergeSort(_) | TopK(..) | PartialSort(_) | NthElement(_) => return,
        FindIf(_) => sought(1),
        AdjacentFind => sought(2),
        SearchN(count) => sought(count),
        FindFirstOf(_) | Search(_) | FindEnd(_) => {
            Source { seed: rng.u64(..), ..source }.fill(rng.usize(..1 << 20), &mut inputs[other]);
            inputs[other].clone()
        }
    };
    // The first copy lacks its last item.
    let Some(room) = inputs[0].len().checked_sub(planted.len()) else { return };
    for copy in 0..rng.usize(..5) {
        let start = if rng.u8(..8) == 0 {
            room
        } else {
            rng.usize(..=room) / scalar.bytes() * scalar.bytes()
        };
        let len = planted.len().saturating_sub(if copy == 0 { scalar.bytes() } else { 0 });
        inputs[0][start..start + len].copy_from_slice(&planted[..len]);
    }
}

/// The other right result, of a form that may sort all its keys in place of splitting them.
pub(super) fn sorted_instead(
    job: &Job,
    scalar: Scalar,
    inputs: &[Vec<u8>],
    len: usize,
) -> Option<Vec<u8>> {
    let Job::Ordering(PartialSort(_) | NthElement(_), order) = job else { return None };
    outputs(MergeSort(None), order, scalar, inputs, len).pop()
}

/// The bytes that each output must start with, for the first `len` items of the first input.
pub(super) fn outputs(
    form: Form,
    order: &Order,
    scalar: Scalar,
    inputs: &[Vec<u8>],
    len: usize,
) -> Vec<Vec<u8>> {
    let capacity = inputs[0].len() / scalar.bytes();
    let keys = &items(&inputs[0], scalar)[..len];
    let ranks = |keys: &[u64]| Vec::from_iter(keys.iter().map(|&key| rank(key, scalar, order)));
    let sorted = |keys: &[u64]| sorted_positions(keys.iter().copied(), scalar, order);
    let pick_keys = |positions: &[usize]| pick(&inputs[0], scalar.bytes(), positions);
    let other = || ranks(&items(&inputs[1], scalar));
    let answers = |index, answer: fn(&[i128], i128) -> usize| {
        let sorted = other();
        vec![bytes(ranks(keys).into_iter().map(|needle| answer(&sorted, needle) as u64), index)]
    };
    // More than the library promises, but what it does unless it [sorts them all](sorted_instead).
    let split_around = |position: usize| {
        let Some(last) = len.checked_sub(1) else { return Vec::new() };
        let (ranks, mut parts) = (ranks(keys), [Vec::new(), Vec::new(), Vec::new()]);
        let pivot = *ranks.clone().select_nth_unstable(position.min(last)).1;
        (0..len).for_each(|at| parts[(ranks[at].cmp(&pivot) as isize + 1) as usize].push(at));
        parts.concat()
    };

    match form {
        Merge(_, payload) | MergeSort(payload) => {
            let widths =
                Vec::from_iter([scalar.bytes()].into_iter().chain(payload.map(Payload::bytes)));
            let joined = widths.iter().enumerate().map(|(column, width)| {
                let right = inputs.get(widths.len() + column).map_or(&[][..], Vec::as_slice);
                [&inputs[column][..len * width], right].concat()
            });
            let joined = Vec::from_iter(joined);
            let positions = sorted(&items(&joined[0], scalar));
            joined
                .iter()
                .zip(widths)
                .map(|(column, width)| pick(column, width, &positions))
                .collect()
        }
        LowerBound(_, index) => {
            answers(index, |all, needle| all.partition_point(|&item| item < needle))
        }
        UpperBound(_, index) => {
            answers(index, |all, needle| all.partition_point(|&item| item <= needle))
        }
        RowBounds { rows, len: each } => {
            let tables = other();
            let found = ranks(keys).into_iter().enumerate().map(|(at, needle)| {
                let table = &tables[at / (capacity / rows) * each..][..each];
                table.partition_point(|&item| item < needle) as u64
            });
            vec![bytes(found, U32)]
        }
        Set(operation, _) => {
            let sides = [keys, &items(&inputs[1], scalar)];
            let kept = combine_sets(operation, sides, |key| rank(key, scalar, order));
            vec![bytes(kept.iter().copied(), scalar), bytes([kept.len() as u64], U64)]
        }
        BinarySearch(_) => {
            answers(Scalar::U8, |all, needle| all.binary_search(&needle).is_ok().into())
        }
        TopK(portion, index) => {
            let top = &sorted(keys)[..portion.of(capacity).min(len)];
            let indices = index.map(|index| bytes(top.iter().map(|&from| from as u64), index));
            [pick_keys(top)].into_iter().chain(indices).collect()
        }
        PartialSort(portion) => {
            let count = portion.of(capacity).min(len);
            let rest = &split_around(count.saturating_sub(1))[count..];
            vec![pick_keys(&[&sorted(keys)[..count], rest].concat())]
        }
        NthElement(portion) => vec![pick_keys(&split_around(portion.position(capacity)))],
        _ => {
            let wanted = if inputs.len() > 1 { other() } else { Vec::new() };
            let sought = rank(scalar.encode(SOUGHT), scalar, order);
            vec![bytes([find(form, &ranks(keys), &wanted, sought).unwrap_or(len) as u64], U64)]
        }
    }
}

/// Equal items pair off from the first on, and a pair counts as its left item.
pub(crate) fn combine_sets(
    operation: SetOperation,
    [mut left, mut right]: [&[u64]; 2],
    rank: impl Fn(u64) -> i128,
) -> Vec<u64> {
    use SetOperation::*;
    let mut kept = Vec::new();
    loop {
        let side = match (left.first(), right.first()) {
            (Some(&a), Some(&b)) => rank(a).cmp(&rank(b)),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => return kept,
        };
        let from_right = if side.is_ge() { right.split_off_first() } else { None };
        let item = if side.is_le() { left.split_off_first() } else { from_right };
        kept.extend(item.filter(|_| match side {
            Ordering::Less => operation != Intersection,
            Ordering::Equal => matches!(operation, Union | Intersection),
            Ordering::Greater => matches!(operation, Union | SymmetricDifference),
        }));
    }
}

fn find(form: Form, items: &[i128], wanted: &[i128], sought: i128) -> Option<usize> {
    const NAN: i128 = i128::MAX;
    let mut starts = 0..=items.len();
    match form {
        FindIf(false) => items.iter().position(|&item| item == sought),
        FindIf(true) => items.iter().position(|&item| item > sought && item != NAN),
        AdjacentFind => items.windows(2).position(|pair| pair[0] == pair[1]),
        FindFirstOf(_) => items.iter().position(|item| wanted.contains(item)),
        Search(_) => starts.find(|&start| items[start..].starts_with(wanted)),
        FindEnd(_) => starts.rfind(|&start| items[start..].starts_with(wanted)),
        SearchN(count) => find(Search(count), items, &vec![sought; count], sought),
        _ => unreachable!("{form:?} is no linear search"),
    }
}
