//! Wave reduction.

use simt::wave;

/// Combines the lanes' values in lane order. Only lane 0 gets the result.
#[inline(always)]
pub fn reduce<T: Copy>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for step in 0..wave::lanes().ilog2() {
        let distance = 1 << step;
        let later = wave::shuffle_down(value, distance);
        if wave::lane() + distance < super::present_lanes() {
            value = combine(value, later);
        }
    }
    value
}
