//! What each job must give, worked out the plainest way. None of this shares code with the library.

use prim_jobs::job::{Job, Operator, Order};
use prim_jobs::scalar::{Number, Scalar, load};
use std::ops::Range;

/// The bytes that each output must start with, for the first `len` items of `inputs`.
pub(super) fn outputs(job: &Job, scalar: Scalar, inputs: &[Vec<u8>], len: usize) -> Vec<Vec<u8>> {
    let items = inputs[0].chunks_exact(scalar.bytes()).take(len).map(load);
    let numbers = items.clone().map(|item| scalar.decode(item));
    let output = job.output_type(scalar);
    let position = |index: usize| Number::Integer(index as i128);
    let gather = |order| {
        let positions = sorted_positions(items.clone(), scalar, order);
        let columns = inputs.iter().zip(job.inputs(scalar, len)).map(|(input, shape)| {
            let width = shape.item_bytes;
            pick(input, width, &positions)
        });
        columns.collect()
    };

    let results: Vec<Number> = match job {
        Job::Reduce(operator) => {
            let is_sum = matches!(operator, Operator::Sum | Operator::WideSum);
            let total = numbers.reduce(|a, b| combine(*operator, a, b));
            total.or(is_sum.then_some(Number::Integer(0))).into_iter().collect()
        }
        Job::ArgMin => first_extreme(numbers, 1).map(position).into_iter().collect(),
        Job::ArgMax => first_extreme(numbers, -1).map(position).into_iter().collect(),
        Job::Scan(operator, initial) => {
            let initial = initial.map(|initial| output.decode(output.encode(initial)));
            let mut total = None;
            let totals = initial.into_iter().chain(numbers).map(|number| {
                *total.insert(total.map_or(number, |total| combine(*operator, total, number)))
            });
            return vec![encode(output, totals.take(len))];
        }
        Job::Histogram { bins, range } => {
            let mut counts = vec![0; *bins];
            numbers.filter_map(|sample| bin(sample, range, *bins)).for_each(|bin| counts[bin] += 1);
            counts.into_iter().map(Number::Integer).collect()
        }
        Job::Image(image) => {
            super::images::counts(image, numbers, inputs[0].len() / scalar.bytes())
        }
        Job::Sort(order) | Job::SortPairs(order, _) => return gather(order),
        Job::Ordering(form, order) => {
            return super::ordering::outputs(*form, order, scalar, inputs, len);
        }
        Job::Lexsort(columns) => return super::lexsort::outputs(columns, scalar, inputs, len),
        Job::Selection(form) => return super::selection::outputs(*form, scalar, inputs, len),
        Job::Elementwise(form) => {
            return vec![super::elementwise::output(*form, scalar, inputs, len)];
        }
        Job::Grouping(_) | Job::Segmented(_) => {
            unreachable!("its reference needs the outputs as they were")
        }
        Job::Argsort(order, _) => {
            let positions = sorted_positions(items, scalar, order);
            return vec![encode(output, positions.into_iter().map(position))];
        }
    };
    vec![encode(output, results.into_iter())]
}

/// The items of `column` at `positions`.
pub(super) fn pick(column: &[u8], width: usize, positions: &[usize]) -> Vec<u8> {
    // With a fixed width, the loads of many items are under way at once.
    fn of_width<const WIDTH: usize>(column: &[u8], positions: &[usize]) -> Vec<u8> {
        let items = column.as_chunks::<WIDTH>().0;
        Vec::from_iter(positions.iter().map(|&from| items[from])).into_flattened()
    }
    match width {
        1 => of_width::<1>(column, positions),
        2 => of_width::<2>(column, positions),
        3 => of_width::<3>(column, positions),
        4 => of_width::<4>(column, positions),
        6 => of_width::<6>(column, positions),
        8 => of_width::<8>(column, positions),
        12 => of_width::<12>(column, positions),
        _ => unreachable!("no job has items of {width} bytes"),
    }
}

pub(super) fn encode(scalar: Scalar, numbers: impl Iterator<Item = Number>) -> Vec<u8> {
    bytes(numbers.map(|number| scalar.encode(number)), scalar)
}

pub(super) fn bytes(items: impl IntoIterator<Item = u64>, scalar: Scalar) -> Vec<u8> {
    let items = items.into_iter();
    let mut bytes = Vec::with_capacity(items.size_hint().0 * scalar.bytes());
    items.for_each(|item| match scalar.bytes() {
        1 => bytes.push(item as u8),
        2 => bytes.extend((item as u16).to_ne_bytes()),
        4 => bytes.extend((item as u32).to_ne_bytes()),
        _ => bytes.extend(item.to_ne_bytes()),
    });
    bytes
}

#[inline]
pub(crate) fn combine(operator: Operator, a: Number, b: Number) -> Number {
    let is_less = || match (a, b) {
        (Number::Float(a), Number::Float(b)) => a.total_cmp(&b).is_lt(),
        _ => a.rank() < b.rank(),
    };
    match operator {
        Operator::Sum | Operator::WideSum => a + b,
        _ if a.is_nan() => a,
        _ if b.is_nan() => b,
        _ if is_less() == (operator == Operator::Min) => a,
        _ => b,
    }
}

/// The position of the first NaN, or else of the first least of the numbers times `sign`.
fn first_extreme(numbers: impl Iterator<Item = Number>, sign: i128) -> Option<usize> {
    numbers.enumerate().min_by_key(|&(_, number)| extreme_key(number, sign)).map(|(index, _)| index)
}

pub(crate) fn extreme_key(number: Number, sign: i128) -> Option<i128> {
    (!number.is_nan()).then(|| sign * number.rank())
}

pub(crate) fn bin(sample: Number, range: &Range<Number>, bins: usize) -> Option<usize> {
    match sample {
        Number::Integer(sample) => {
            let (low, high) = (i128::from(range.start), i128::from(range.end));
            let bin = || match high - low == bins as i128 {
                true => sample - low,
                false => (sample - low) * bins as i128 / (high - low),
            };
            (low..high).contains(&sample).then(|| bin() as usize)
        }
        Number::Float(sample) => {
            let (low, high) = (f64::from(range.start), f64::from(range.end));
            if !(low..high).contains(&sample) {
                return None;
            }
            // The last bin whose edge is not above the sample, sought from a guess.
            let width = (high - low) / bins as f64;
            let edge = |bin: usize| low + bin as f64 * width;
            let mut bin = (((sample - low) / width) as usize).min(bins - 1);
            while bin + 1 < bins && edge(bin + 1) <= sample {
                bin += 1;
            }
            while edge(bin) > sample {
                bin -= 1;
            }
            Some(bin)
        }
    }
}

/// A number whose ascending order is `order`.
#[inline]
pub(crate) fn rank(key: u64, scalar: Scalar, order: &Order) -> i128 {
    let rank = match &order.bits {
        None => scalar.decode(key).rank(),
        // The field's top bit is a sign only where it is the key's.
        Some(bits) if bits.end == scalar.bits() && !bits.is_empty() => {
            scalar.decode(key).rank() >> bits.start
        }
        Some(bits) => (i128::from(key) & ((1 << bits.end) - 1)) >> bits.start,
    };
    if order.descending { -rank } else { rank }
}

pub(super) fn sorted_positions(
    keys: impl Iterator<Item = u64>,
    scalar: Scalar,
    order: &Order,
) -> Vec<usize> {
    // Each key's rank, with NaN's brought within 2^64 of the others, is packed above its position.
    const POSITION_BITS: u32 = 40;
    let ranks = keys.map(|key| rank(key, scalar, order).clamp(-1 << 64, 1 << 64));
    let mut ranked: Vec<_> = ranks.zip(0..).map(|(rank, at)| rank << POSITION_BITS | at).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|packed| (packed & ((1 << POSITION_BITS) - 1)) as usize).collect()
}
