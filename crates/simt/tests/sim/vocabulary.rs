//! The portable layer, on full and short waves.

use crate::harness::{WORDS, run};
use half::{bf16, f16};
use simt::sim::Options;
use simt::{barrier, block_threads, float, thread_index, wave};
use std::cell::Cell;
use std::fmt::Debug;
use std::ops::Range;

fn on_every_shape(body: &dyn Fn()) {
    for lanes in [32, 64] {
        for threads in [1, 31, 64, 129, 162, 255, 1024] {
            let finished = Cell::new(0);
            let counted = || {
                body();
                finished.set(finished.get() + 1);
            };
            assert_eq!(run(2, threads, &Options::new(lanes), &counted), Ok(()));
            assert_eq!(finished.get(), 2 * threads);
        }
    }
}

/// The threads of the caller's wave.
fn wave_threads() -> Range<usize> {
    let first = wave::index() * wave::lanes();
    first..block_threads().min(first + wave::lanes())
}

fn lanes_where(test: impl Fn(usize) -> bool) -> u64 {
    wave_threads().enumerate().map(|(lane, thread)| u64::from(test(thread)) << lane).sum()
}

#[test]
fn votes_count_the_lanes_that_exist() {
    on_every_shape(&|| {
        let me = thread_index();
        assert_eq!(simt::grid_blocks(), 2);
        assert_eq!(wave::lanes_below(), lanes_where(|thread| thread < me));
        assert_eq!(wave::ballot(me % 3 == 1), lanes_where(|thread| thread % 3 == 1));
        assert_eq!(wave::any(me == 128), wave_threads().contains(&128));
        assert_eq!(wave::all(me != 128), !wave_threads().contains(&128));
    });
}

#[test]
fn peers_agree_in_the_low_bits() {
    fn check<const BITS: u32>() {
        let label = |thread| (thread as u32 % 23).wrapping_mul(0x9e37_79b9) & 0x8101_03a7;
        let mine = label(thread_index());
        let expected = lanes_where(|thread| (label(thread) ^ mine).trailing_zeros() >= BITS);
        assert_eq!(wave::peers::<BITS>(mine), expected);
    }
    on_every_shape(&|| {
        [check::<0>, check::<1>, check::<8>, check::<11>, check::<32>]
            .iter()
            .for_each(|check| check());
    });
}

#[test]
fn shuffles_move_values_of_any_size() {
    fn check<T: Copy + PartialEq + Debug>(value: fn(usize) -> T) {
        let (me, lane, lanes) = (thread_index(), wave::lane(), wave::lanes());
        let of_lane = |lane: usize| value(wave_threads().nth(lane % lanes).unwrap_or(me));
        assert_eq!(wave::shuffle(value(me), 7 * lane + 70), of_lane(7 * lane + 70));
        assert_eq!(wave::shuffle_up(value(me), 3), of_lane(lane + lanes - 3));
        assert_eq!(wave::shuffle_down(value(me), 5), of_lane(lane + 5));
    }
    on_every_shape(&|| {
        check(|_| ());
        check(|thread| thread as u8);
        check(|thread| [thread as u8, 1, !thread as u8]);
        check(|thread| [1, 2, thread as u16]);
        check(|thread| (thread as u8, !thread as u64));
        check(|thread| u128::MAX / (thread as u128 + 1));
    });
}

#[test]
fn arrays_move_whole_as_items_or_as_vectors() {
    let body = || {
        let (me, other) = (thread_index() as u32, thread_index() ^ 1);
        WORDS.write_array(12 * thread_index(), [0, 1, 2, 3, 4, 5, 6, me]);
        WORDS.write_array(12 * thread_index() + 8, [8, me, 10]);
        barrier();
        assert_eq!(WORDS.read_array(12 * other + 4), [4, 5, 6, me ^ 1]);
        assert_eq!(WORDS.read_array(12 * other + 6), [6, me ^ 1, 8, me ^ 1, 10]);
    };
    assert_eq!(run(1, 64, &Options::new(32), &body), Ok(()));
}

#[test]
fn float_conversions_match_the_half_crate() {
    let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    for bits in 0..=u16::MAX {
        assert!(same(float::f16_to_f32(bits), f16::from_bits(bits).to_f32()));
        assert!(same(float::bf16_to_f32(bits), bf16::from_bits(bits).to_f32()));
        // Exact values, and both sides of each format's ties.
        for low in [0, 1, 0x0fff, 0x1000, 0x1001, 0x3000, 0x7fff, 0x8000, 0x8001, 0xffff] {
            let value = f32::from_bits(u32::from(bits) << 16 | low);
            assert_eq!(float::f32_to_f16(value), f16::from_f32(value).to_bits());
            assert_eq!(float::f32_to_bf16(value), bf16::from_f32(value).to_bits());
        }
    }
}
