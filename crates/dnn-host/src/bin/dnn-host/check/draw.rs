//! Values for a case's inputs.

use dnn_host::{DataType, Tensor};

/// The element at row-major `index` of an input, whose name says what kind it should be.
pub(super) fn draw(tensor: &Tensor, index: usize, random: &mut fastrand::Rng) -> f64 {
    let (columns, size) = (tensor.dims[tensor.dims.len() - 1], tensor.elements());
    let (row, column) = (index / columns, index % columns);
    let rows = tensor.dims.iter().rev().nth(1).copied().unwrap_or(1);
    let (least, greatest): (f64, f64) =
        if tensor.data_type == DataType::F16 { (1e-4, 6e4) } else { (1e-30, 3e38) };
    let any = 2.6 * random.f64() - 1.3;
    match tensor.name.as_str() {
        "any" => any,
        "positive" => 0.25 + 1.25 * random.f64(),
        "tiny" => 1e-3 * random.f64(),
        "ties" => random.i8(-1..=1).into(),
        "factor" => [0.0, -1.0, 0.9, 1.1, 1.0][random.usize(..5)],
        "mask" if random.u8(..4) == 0 => f64::NEG_INFINITY,
        "mask" => any,
        "angle" => 300.0 * any,
        "distinct" => ((index * 13 % size) as f64 - 0.5 * size as f64 + 0.5) / 8.0,

        "huge" => any / 1.3 * greatest,
        "huge and positive" => (0.5 + 0.5 * random.f64()) * greatest,
        "minute" => any * least,
        "huge, then minute" if column < columns / 2 => (2.0 + any.abs()) / least,
        "huge, then minute" => least / (2.0 + any.abs()),
        "huge, then cancelling" => [0.5, 0.5, -0.5, -0.25][column * 4 / columns] * greatest,
        "every size" | "every angle" => {
            let greatest = if tensor.name == "every angle" { 4e5 } else { greatest };
            let size = least * (greatest / least).powf(index as f64 / size as f64);
            size.copysign(any)
        }
        "far from zero" => 20_000.0 + column as f64 / 512.0,
        "equal in a row" => 0.1 + 7.3 * row as f64,
        "some NaN" if random.u8(..4) == 0 => f64::NAN,
        "some NaN" => any,
        "NaN in the last row" if row % rows == rows - 1 => f64::NAN,
        "infinite in the last row" if row % rows == rows - 1 => f64::INFINITY.copysign(any),
        "NaN in the last row" | "infinite in the last row" => any,
        "lowest" if row % 4 < 2 => f64::NEG_INFINITY,
        "lowest" if tensor.data_type == DataType::F32 => f32::MIN.into(),
        "lowest" if tensor.data_type == DataType::F16 => -65504.0,
        "lowest" => -greatest,
        "first half" => (column < columns / 2).into(),
        "hiding the last" if column == columns - 1 => f64::NEG_INFINITY,
        "hiding the last" => any,
        "one strong" => 17.0 * f64::from(index == 0),
        list => {
            let number = list.split(',').cycle().nth(index % list.split(',').count());
            number.and_then(|number| number.parse().ok()).expect("any other kind lists numbers")
        }
    }
}
