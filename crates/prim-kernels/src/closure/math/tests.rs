//! Each function against the host's own, over every range of its argument.

extern crate std;

use super::Math;
use std::vec::Vec;

/// Special values, then seeded ones: any bits at all, and numbers of ordinary sizes.
fn arguments(seed: u64) -> Vec<f64> {
    let special = [
        0.0,
        1.0,
        2.0,
        3.0,
        0.5,
        88.7,
        89.4,
        709.7,
        710.4,
        745.0,
        1e-310,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let special = special.into_iter().flat_map(|x| [x, -x]);
    // Seeds 0 and 1, side by side, give every pair of them.
    let with_each = |x| special.clone().map(move |other| if seed == 0 { x } else { other });
    let mut all = Vec::from_iter(special.clone().flat_map(with_each));
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..4000 {
        all.extend([f64::from_bits(random.u64(..)), f32::from_bits(random.u32(..)).into()]);
        all.extend([0.01, 1.0, 4.0, 100.0, 750.0].map(|size| (2.0 * random.f64() - 1.0) * size));
        all.push(1.0 + random.f64() * 0.4);
    }
    all
}

/// How many floats apart two results are; none, if both are NaN.
macro_rules! distance {
    ($a:expr, $b:expr) => {
        match ($a, $b) {
            (a, b) if a.is_nan() && b.is_nan() => 0,
            (a, b) => u64::from(a.to_bits().abs_diff(b.to_bits())),
        }
    };
}

macro_rules! within {
    ($($name:ident($($second:ident)?) $narrow:literal $wide:literal $(by $reference:expr)?;)*) => {$(
        #[test]
        fn $name() {
            let reference = f64::$name;
            $(let reference = { let _ = reference; $reference };)?
            let mut worst = [(0, 0.0); 2];
            for (x, _y) in arguments(0).into_iter().zip(arguments(1)) {
                $(let $second = _y;)?
                let wide = distance!(Math::$name(x $(, $second)?), reference(x $(, $second)?));
                let exact = reference(f64::from(x as f32) $(, f64::from($second as f32))?);
                let narrow = distance!(Math::$name(x as f32 $(, $second as f32)?), exact as f32);
                for (worst, error) in worst.iter_mut().zip([narrow, wide]) {
                    *worst = if error > worst.0 { (error, x) } else { *worst };
                }
            }
            assert!(worst[0].0 <= $narrow && worst[1].0 <= $wide, "(ulp, argument): {worst:?}");
        }
    )*};
}

// The host's inverse hyperbolic functions lose digits, or overflow, where these formulas do not.
within! {
    exp() 1 1;
    exp2() 1 1;
    exp_m1() 2 2;
    ln() 1 1;
    ln_1p() 2 2;
    log2() 2 2;
    log10() 2 2;
    powf(power) 1 2;
    cbrt() 1 2;
    hypot(other) 1 1;
    sinh() 2 2;
    cosh() 2 2;
    tanh() 2 4;
    asinh() 4 4 by |x: f64| if x.abs() > 1e9 { (x.abs().ln() + 2f64.ln()).copysign(x) } else { x.asinh() };
    acosh() 4 4 by |x: f64| if x > 1e9 { x.ln() + 2f64.ln() } else if x < 1.0 { f64::NAN } else { (x - 1.0 + ((x - 1.0) * (x + 1.0)).sqrt()).ln_1p() };
    atanh() 4 4 by |x: f64| 0.5 * (x.ln_1p() - (-x).ln_1p());
    sin() 1 2;
    cos() 1 2;
    tan() 1 4;
    asin() 1 4;
    acos() 1 4;
    atan() 1 2;
    atan2(other) 1 2;
}
