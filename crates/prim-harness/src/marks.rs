//! The input that tells a job where its segments are.

use crate::pattern::{Pattern, Source, mix};
use prim_jobs::job::segmented::{Cuts, Form, Segmented};
use prim_jobs::scalar::{Scalar, store};

/// The key of the items of a segment. Those of floats are often zeros or NaNs.
pub(crate) fn key(scalar: Scalar, segment: usize) -> u64 {
    match scalar.is_float() {
        true => Source { scalar, pattern: Pattern::Awkward(2), seed: 0, len: 0 }.item(segment),
        false => (segment as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) & scalar.mask(),
    }
}

/// The last input: offsets, flags or keys; for a copy, the three arrays of its ranges.
pub(crate) fn marks(job: &Segmented, scalar: Scalar, len: usize) -> Vec<u8> {
    let is_copy = matches!(job.form, Form::Reverse | Form::ReverseRanges);
    if let (Cuts::Size(_) | Cuts::Rows(_) | Cuts::Axis { .. }, false) = (job.cuts, is_copy) {
        return Vec::new();
    }
    let (offsets, shape) = (job.cuts.offsets(len), job.inputs(scalar, len).pop());
    let shape = shape.expect("every job has an input");
    let mut bytes = vec![0; shape.bytes()];
    let mut set = |at: usize, item: u64| {
        store(item, &mut bytes[at * shape.item_bytes..][..shape.item_bytes]);
    };
    let segments = offsets.windows(2).map(|pair| pair[0]..pair[1]).enumerate();
    let filled = segments.filter(|(_, items)| !items.is_empty());
    match job.cuts {
        _ if is_copy => filled.for_each(|(segment, items)| {
            let range = if let Form::Reverse = job.form { items.start } else { segment };
            for (array, number) in [items.start, len - items.end, items.len()].iter().enumerate() {
                set(array * shape.len / 3 + range, *number as u64);
            }
        }),
        // The first item needs no flag, and any number but 0 is one.
        Cuts::Flags(_) => {
            filled.skip(len % 2).for_each(|(at, items)| set(items.start, 1 << (at % 8)));
        }
        Cuts::Keys(_) => filled.for_each(|(segment, items)| {
            let key = key(scalar, segment);
            let has_two_signs =
                scalar.is_float() && [0, i128::MAX].contains(&scalar.decode(key).rank());
            let sign = u64::from(has_two_signs) << (scalar.bits() - 1);
            items.for_each(|at| set(at, key ^ (mix(at as u64) & sign)));
        }),
        _ => offsets.iter().enumerate().for_each(|(at, &offset)| set(at, offset as u64)),
    }
    bytes
}
