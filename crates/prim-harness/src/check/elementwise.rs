//! What to check of transforms, gathers and scatters, and what they must give.

use super::algorithms::Algorithm;
use super::selection::random_test;
use crate::pattern::Pattern::{self, Awkward, Fractions};
use fastrand::Rng;
use prim::Arithmetic::{self, Add, Multiply, Subtract};
use prim::Neighbour::{Left, Right};
use prim_jobs::job::Job;
use prim_jobs::job::elementwise::Form::{self, *};
use prim_jobs::scalar::Number::{self, Float, Integer};
use prim_jobs::scalar::Scalar::{self, U32, U64};
use prim_jobs::scalar::{load, store};

pub(super) const TRANSFORM: Algorithm = Algorithm {
    name: "transform",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        let operation = [Add, Subtract, Multiply][rng.usize(..3)];
        let mut number = || Integer(rng.i64(..).into());
        let forms = [
            Zip(Add),
            Zip(Subtract),
            Zip(Multiply),
            ZipWithOne(operation),
            Difference(Left),
            Difference(Right),
            Fill(number()),
            Iota(number(), number()),
            Compare(random_test(scalar, rng)),
        ];
        forms.into_iter().chain(Scalar::ALL.map(Cast)).map(Job::Elementwise).collect()
    },
    patterns: |_, _, _| vec![Pattern::RANDOM, Pattern::RANDOM, Awkward(2), Fractions],
    long_lengths: |tile, _| vec![9 * tile + 1],
    huge: &[(Job::Elementwise(Difference(Left)), Pattern::RANDOM)],
};

pub(super) const GATHER: Algorithm = Algorithm {
    name: "gather",
    tiles: super::tiles::usual,
    forms: |_, _| {
        [Gather(U32), Gather(U64), Scatter(U32), Scatter(U64)].map(Job::Elementwise).into()
    },
    patterns: |_, _, _| vec![Pattern::RANDOM],
    long_lengths: |tile, _| vec![9 * tile + 1],
    huge: &[],
};

/// Makes the indices valid. Those of a scatter differ, and the first `len` stay below `len`.
pub(super) fn prepare(form: Form, len: usize, inputs: &mut [Vec<u8>], rng: &mut Rng) {
    let (Gather(index) | Scatter(index)) = form else { return };
    let capacity = inputs[1].len() / index.bytes();
    let mut indices = Vec::from_iter(0..capacity);
    match form {
        Gather(_) => indices.fill_with(|| rng.usize(..capacity)),
        _ => rng.shuffle(&mut indices[..len]),
    }
    for (bytes, position) in inputs[1].chunks_exact_mut(index.bytes()).zip(indices) {
        store(position as u64, bytes);
    }
}

/// The bytes that the output must start with.
pub(super) fn output(form: Form, scalar: Scalar, inputs: &[Vec<u8>], len: usize) -> Vec<u8> {
    let widths = Job::Elementwise(form).inputs(scalar, len).into_iter().map(|it| it.item_bytes);
    let widths = Vec::from_iter(widths);
    let item =
        |column: usize, at: usize| load(&inputs[column][at * widths[column]..][..widths[column]]);
    let width = form.output_type(scalar).bytes();
    let mut output = vec![0; len * width];
    for (place, item) in (0..len).map(|at| result(form, scalar, item, at, len)) {
        store(item, &mut output[place * width..][..width]);
    }
    output
}

/// Where the result for position `at` goes, and what it is, given each `item` by column and position.
pub(crate) fn result(
    form: Form,
    scalar: Scalar,
    item: impl Fn(usize, usize) -> u64,
    at: usize,
    len: usize,
) -> (usize, u64) {
    let own = |at| item(0, at);
    let apply = |operation, a, b| arithmetic(operation, scalar, a, b);
    match form {
        Zip(operation) => (at, apply(operation, own(at), item(1, at))),
        ZipWithOne(operation) => (at, apply(operation, own(at), item(1, 0))),
        Difference(Left) if at > 0 => (at, apply(Subtract, own(at), own(at - 1))),
        Difference(Right) if at + 1 < len => (at, apply(Subtract, own(at), own(at + 1))),
        Difference(_) => (at, own(at)),
        Cast(to) => (at, cast(scalar.decode(own(at)), to)),
        Compare(test) => (at, test.passes(scalar, own(at)).into()),
        Fill(value) => (at, scalar.encode(value)),
        Iota(start, step) => (at, (i128::from(start) + at as i128 * i128::from(step)) as u64),
        Gather(_) => (at, own(item(1, at) as usize)),
        Scatter(_) => (item(1, at) as usize, own(at)),
    }
}

/// One operation in `f64`, rounded again to a type of under half its precision, is rounded right.
fn arithmetic(operation: Arithmetic, scalar: Scalar, a: u64, b: u64) -> u64 {
    let [x, y] = [a, b].map(|item| f64::from(scalar.decode(item)));
    let (float, integer) = match operation {
        Add => (x + y, a.wrapping_add(b)),
        Subtract => (x - y, a.wrapping_sub(b)),
        _ => (x * y, a.wrapping_mul(b)),
    };
    if scalar.is_float() { cast(Float(float), scalar) } else { integer }
}

fn cast(number: Number, to: Scalar) -> u64 {
    match (number, to) {
        (Integer(value), Scalar::F32) => (value as f32).to_bits().into(),
        (_, Scalar::F16 | Scalar::Bf16) => to.encode(round(number, to)),
        (Float(value), _) if !to.is_float() => {
            let [least, greatest] = to.limits().map(i128::from);
            to.encode(Integer((value as i128).clamp(least, greatest)))
        }
        _ => to.encode(number),
    }
}

/// The nearest number that has no more bits than a 16-bit float keeps of it.
fn round(number: Number, to: Scalar) -> Number {
    let (fraction_bits, least_exponent) = if to == Scalar::F16 { (10, -14) } else { (7, -126) };
    let value = f64::from(number);
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(least_exponent, 128);
    let step = 2f64.powi(exponent - fraction_bits);
    // What `f64` lost of a large integer breaks a tie.
    let lost = if let Integer(exact) = number { (exact - value as i128).signum() } else { 0 };
    Float(
        (value / step + lost as f64 / (1u64 << 44) as f64).round_ties_even().copysign(value) * step,
    )
}
