//! Barriers and wave operations that not everyone reaches.

use crate::harness::twins;
use simt::sim::Kind;
use simt::{barrier, thread_index, wave};

#[test]
fn threads_leave_before_a_barrier() {
    // Part of a wave, a whole wave, and the one lane of a short wave.
    for (threads, stay) in [(64, 5), (128, 64), (129, 128)] {
        let body = |bug: bool| {
            if !bug || thread_index() < stay {
                barrier();
            }
        };
        twins(2, threads, &body, &|report| {
            (report.thread as usize) < stay
                && matches!(report.kind, Kind::BarrierDivergence { other_thread, other_location: None }
                    if other_thread as usize >= stay)
        });
    }
}

#[test]
fn threads_wait_at_different_barriers() {
    for split in [1, 64] {
        let body = |bug: bool| {
            if bug && thread_index() < split {
                return barrier();
            }
            barrier();
        };
        twins(1, 128, &body, &|report| {
            matches!(&report.kind, Kind::BarrierDivergence { other_location: Some(other), .. }
                if other.line.abs_diff(report.location.line) == 2)
        });
    }
}

#[test]
fn a_lane_skips_a_wave_operation() {
    let operations: [fn(); 4] = [
        || wave::sync(),
        || _ = wave::any(true),
        || _ = wave::peers::<8>(1),
        || _ = wave::shuffle(1, 0),
    ];
    for operation in operations {
        let body = |bug: bool| {
            if !bug || thread_index() != 70 {
                operation();
            }
            barrier();
        };
        twins(1, 162, &body, &|report| {
            matches!(
                report.kind,
                Kind::WaveDivergence { other_thread: 70, other_location: Some(_) }
            )
        });
    }
}

#[test]
fn waves_may_differ_but_lanes_may_not() {
    let body = |bug: bool| {
        if (if bug { wave::lane() } else { wave::index() }) == 0 {
            assert!(wave::all(true));
        } else {
            assert!(!wave::all(false));
        }
    };
    twins(1, 128, &body, &|report| matches!(report.kind, Kind::WaveDivergence { .. }));
}
