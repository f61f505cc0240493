//! Reductions along any set of axes.

use dnn_plugin::ReductionMode;
use rayon::prelude::*;

use crate::GRAIN;
use crate::layout::{Operand, Walk, offset};

/// Folds a slice in f64, in independent lanes so that the loop vectorises.
pub(crate) fn fold(
    values: &[f32],
    identity: f64,
    map: impl Fn(f64) -> f64,
    combine: impl Fn(f64, f64) -> f64,
) -> f64 {
    let (mut lanes, (chunks, rest)) = ([identity; 8], values.as_chunks::<8>());
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| combine(lanes[lane], map(chunk[lane].into())));
    }
    lanes.into_iter().chain(rest.iter().map(|&value| map(value.into()))).fold(identity, combine)
}

pub(crate) fn reduce(x: &Operand, mode: ReductionMode, out: &mut [f32], dims: &[usize]) {
    use ReductionMode::*;
    let (add, same) = (|a, b| a + b, |a| a);
    let max = |a: f64, b| if a > b || a.is_nan() { a } else { b };
    let min = |a: f64, b| if a < b || a.is_nan() { a } else { b };
    let count = (x.data.len() / out.len()) as f64;
    let axes = Axes::new(x, dims);
    match mode {
        Sum => axes.reduce(out, 0.0, same, add, same),
        Mean => axes.reduce(out, 0.0, same, add, |sum| sum / count),
        Norm1 => axes.reduce(out, 0.0, f64::abs, add, same),
        Norm2 => axes.reduce(out, 0.0, |a| a * a, add, f64::sqrt),
        Product => axes.multiply(out, same),
        NonzeroProduct => axes.multiply(out, |a| if a == 0.0 { 1.0 } else { a }),
        Min => axes.reduce(out, f64::INFINITY, same, min, same),
        Max => axes.reduce(out, f64::NEG_INFINITY, same, max, same),
        AbsMax => axes.reduce(out, 0.0, f64::abs, max, same),
        _ => unreachable!("{mode} is not known"),
    }
}

struct Axes<'a> {
    x: &'a Operand<'a>,
    kept: &'a [usize],
    reduced: Walk,
    /// How many neighbouring outputs come from neighbouring inputs.
    row: usize,
}

impl<'a> Axes<'a> {
    fn new(x: &'a Operand, kept: &'a [usize]) -> Self {
        let reduced = Vec::from_iter(x.dims.iter().zip(kept).map(|(all, kept)| all / kept));
        let row = x
            .dims
            .iter()
            .zip(kept)
            .rev()
            .take_while(|(all, kept)| all == kept)
            .map(|(all, _)| all)
            .product();
        Self { x, kept, reduced: Walk::new(&reduced, std::slice::from_ref(&x.strides)), row }
    }

    /// Products, with their exponents kept apart, since even f64's range ends after a few factors.
    fn multiply(&self, out: &mut [f32], map: impl Fn(f64) -> f64 + Sync) {
        let (count, step) = (self.x.data.len() / out.len(), self.reduced.step(0));
        out.par_iter_mut().with_min_len(GRAIN.div_ceil(count)).enumerate().for_each(
            |(index, out)| {
                let x = &self.x.data[offset(index, self.kept, &self.x.strides)..];
                let (mut product, mut exponent) = (1.0f64, 0i64);
                self.reduced.runs(0, count, count, |_, len, at| {
                    for index in 0..len {
                        product *= map(x[at[0] + index * step].into());
                        if !(1e-200..1e200).contains(&product.abs()) {
                            let (fraction, power) = libm::frexp(product);
                            (product, exponent) = (fraction, exponent + i64::from(power));
                        }
                    }
                });
                *out = libm::ldexp(product, exponent.clamp(-4096, 4096) as i32) as f32;
            },
        );
    }

    fn reduce(
        &self,
        out: &mut [f32],
        identity: f64,
        map: impl Fn(f64) -> f64 + Sync,
        combine: impl Fn(f64, f64) -> f64 + Sync,
        finish: impl Fn(f64) -> f64 + Sync,
    ) {
        const LANES: usize = 256;
        let (count, step) = (self.x.data.len() / out.len(), self.reduced.step(0));
        let rows = out.par_chunks_mut(self.row).with_min_len(GRAIN.div_ceil(count * self.row));
        rows.enumerate().for_each(|(row, out)| {
            let x = &self.x.data[offset(row * self.row, self.kept, &self.x.strides)..];
            if let [out] = out {
                let mut total = identity;
                self.reduced.runs(0, count, count, |_, len, at| {
                    total = combine(total, fold(&x[at[0]..][..len], identity, &map, &combine));
                });
                return *out = finish(total) as f32;
            }
            out.par_chunks_mut(LANES).enumerate().for_each(|(chunk, out)| {
                let totals = &mut [identity; LANES][..out.len()];
                self.reduced.runs(0, count, count, |_, len, at| {
                    for x in (0..len).map(|index| &x[at[0] + index * step + chunk * LANES..]) {
                        totals
                            .iter_mut()
                            .zip(x)
                            .for_each(|(total, &x)| *total = combine(*total, map(x.into())));
                    }
                });
                out.iter_mut().zip(totals).for_each(|(out, total)| *out = finish(*total) as f32);
            });
        });
    }
}
