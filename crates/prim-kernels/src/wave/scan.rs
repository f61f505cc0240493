//! Wave scans.

use simt::wave;

/// Gives each lane the combination of its value and those of all earlier lanes.
#[inline(always)]
pub fn inclusive_scan<T: Copy>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for step in 0..wave::lanes().ilog2() {
        let distance = 1 << step;
        let earlier = wave::shuffle_up(value, distance);
        if wave::lane() >= distance {
            value = combine(earlier, value);
        }
    }
    value
}

/// Turns an inclusive scan into an exclusive one. Lane 0 has nothing before it.
#[inline(always)]
pub fn exclusive_from_inclusive<T: Copy>(inclusive: T) -> Option<T> {
    let earlier = wave::shuffle_up(inclusive, 1);
    (wave::lane() > 0).then_some(earlier)
}
