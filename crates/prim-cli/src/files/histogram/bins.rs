//! The bins that `np.histogram` would count in, in a form that the library takes.

use anyhow::{Context, Result, ensure};
use prim_jobs::scalar::{Number, Scalar};

/// What the user asked for.
pub(super) enum Request {
    Even(usize, [Number; 2]),
    Between(Vec<Number>),
}

/// The last bin of each kind also has its end.
pub(super) enum Bins {
    /// The bits of `f64` edges.
    Real(Vec<u64>),
    /// The bits of edges of the samples' own type, a 64-bit integer.
    Whole(Vec<u64>),
    /// Equal bins over integers that are too close together for `f64`, which NumPy refuses.
    Exact([Number; 2]),
}

impl Request {
    /// As in NumPy, a range of one number reaches half way to the whole numbers beside it.
    pub(super) fn even(bins: usize, [low, high]: [Number; 2]) -> Result<Self> {
        ensure!(
            super::levels::are_in_order(low, high),
            "LO must not be above HI, but {low} is above {high}"
        );
        let widened = [-0.5, 0.5].map(|half| Number::Float(f64::from(low) + half));
        Ok(Self::Even(bins, if low == high { widened } else { [low, high] }))
    }

    pub(super) fn count(&self) -> usize {
        match self {
            Self::Even(bins, _) => *bins,
            Self::Between(edges) => edges.len() - 1,
        }
    }

    /// The bins for samples of this type.
    pub(super) fn bins(&self, scalar: Scalar) -> Result<Bins> {
        let mut bits = Vec::new();
        let count = self.count();
        bits.try_reserve_exact(count + 1)
            .ok()
            .with_context(|| format!("there is no memory for {count} bins"))?;
        let [low, high] = match self {
            Self::Even(_, levels) => *levels,
            Self::Between(edges) if edges.iter().all(|&edge| is_long_integer_of(scalar, edge)) => {
                bits.extend(edges.iter().map(|&edge| scalar.encode(edge)));
                return Ok(Bins::Whole(bits));
            }
            Self::Between(edges) => {
                bits.extend(edges.iter().map(|&edge| f64::from(edge).to_bits()));
                return Ok(Bins::Real(bits));
            }
        };

        // NumPy spaces edges in `f64`, and then rounds them to the type of float samples.
        let (start, end) = (f64::from(low), f64::from(high));
        let step = (end - start) / count as f64;
        let edges = (0..count).map(|bin| bin as f64 * step + start).chain([end]);
        let edges = edges.map(|edge| round_to(scalar, edge));
        if !edges.clone().is_sorted_by(|a, b| a < b) {
            let are_whole = matches!([low, high], [Number::Integer(_), Number::Integer(_)]);
            ensure!(
                are_whole && !scalar.is_float(),
                "{} cannot tell the edges of {count} bins from {low} to {high} apart",
                if scalar.is_float() { scalar } else { Scalar::F64 }
            );
            return Ok(Bins::Exact([low, high]));
        }
        if !is_long_integer_of(scalar, low) || !is_long_integer_of(scalar, high) {
            bits.extend(edges.map(f64::to_bits));
            return Ok(Bins::Real(bits));
        }

        // It compares integers with whole levels exactly, but with the edges between them as `f64`.
        let inner = edges.skip(1).take(count - 1).map(least_integer_reaching);
        let inner = inner.map(|edge| Number::Integer(edge.clamp(low.into(), high.into())));
        bits.extend([low].into_iter().chain(inner).chain([high]).map(|edge| scalar.encode(edge)));
        Ok(Bins::Whole(bits))
    }
}

/// Whether `scalar` has integers that `f64` lacks, and holds `number`.
fn is_long_integer_of(scalar: Scalar, number: Number) -> bool {
    let [least, greatest] = scalar.limits().map(i128::from);
    matches!(scalar, Scalar::U64 | Scalar::I64)
        && matches!(number, Number::Integer(number) if (least..=greatest).contains(&number))
}

/// The least integer whose nearest `f64` is `edge` or more.
fn least_integer_reaching(edge: f64) -> i128 {
    let middle = (edge.next_down().floor() as i128 + edge.ceil() as i128).div_euclid(2);
    if middle as f64 >= edge { middle } else { middle + 1 }
}

/// The nearest value of a float type, rounded once.
fn round_to(scalar: Scalar, value: f64) -> f64 {
    match scalar {
        Scalar::F32 => (value as f32).into(),
        Scalar::F16 => {
            let power = f64::from_bits(value.abs().to_bits() >> 52 << 52);
            let unit = power.max(prim::f16::MIN_POSITIVE.into()) * f64::from(prim::f16::EPSILON);
            prim::f16::from_f64((value / unit).round_ties_even() * unit).into()
        }
        _ => value,
    }
}
