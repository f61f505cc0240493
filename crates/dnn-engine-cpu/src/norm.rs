//! Layernorm and RMSNorm.

use rayon::prelude::*;

use crate::GRAIN;
use crate::reduction::fold;

/// Normalises each row as long as `scale`, about its mean if `centred` and otherwise about zero.
pub(crate) fn rows(
    x: &[f32],
    scale: &[f32],
    bias: Option<&[f32]>,
    epsilon: f32,
    centred: bool,
    out: &mut [f32],
) {
    let len = scale.len();
    let rows = out.par_chunks_mut(len).zip(x.par_chunks(len)).with_min_len(GRAIN.div_ceil(len));
    rows.for_each(|(out, x)| {
        let mean = if centred { fold(x, 0.0, |x| x, |a, b| a + b) / len as f64 } else { 0.0 };
        let variance = fold(x, 0.0, |x| (x - mean) * (x - mean), |a, b| a + b) / len as f64;
        let (mean, gain) = (mean as f32, (variance + f64::from(epsilon)).sqrt().recip() as f32);
        for (out, (x, scale)) in out.iter_mut().zip(x.iter().zip(scale)) {
            *out = (x - mean) * gain * scale;
        }
        out.iter_mut().zip(bias.unwrap_or_default()).for_each(|(out, bias)| *out += bias);
    });
}
