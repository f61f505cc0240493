//! Traps, panics, refused launches, and the state that they leave behind.

use crate::harness::{Buffer, launch, machines, run, twins, with_shared};
use simt::sim::{Kind, Options, Report};
use simt::{barrier, block_index, thread_index};
use std::process::Command;

#[test]
fn a_trap_is_a_report() {
    let body = |bug: bool| {
        barrier();
        if bug && (block_index(), thread_index()) == (5, 77) {
            simt::trap();
        }
        barrier();
    };
    twins(8, 128, &body, &|report| {
        (report.block, report.thread, &report.kind) == (5, 77, &Kind::Trap)
    });
}

#[test]
fn a_panic_is_a_report() {
    let line = line!() + 1;
    let body = |bug: bool| assert!(!bug || thread_index() != 9, "thread {}", thread_index());
    twins(1, 64, &body, &|report| {
        report.location.line == line && report.kind == Kind::Panic { message: "thread 9".into() }
    });
    assert!(!std::thread::panicking());
}

#[test]
#[should_panic = "outside a launch"]
fn kernel_code_panics_outside_a_launch_even_after_a_fault() {
    run(1, 1, &Options::new(32), &|| simt::trap()).unwrap_err();
    thread_index();
}

#[test]
fn only_the_host_s_panics_reach_stderr() {
    let stderr_of = |test| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command.args(["--exact", test, "--nocapture"]).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(stderr_of("faults::a_panic_is_a_report"), "");
    let host = stderr_of("faults::kernel_code_panics_outside_a_launch_even_after_a_fault");
    assert!(host.contains("outside a launch"), "{host}");
}

#[test]
fn impossible_launches_are_refused_and_empty_ones_do_nothing() {
    let kind = |threads, bytes, lanes, blocks| {
        let result =
            launch(with_shared(threads, bytes), blocks, &Options::new(lanes), &|| simt::trap());
        result.err().map(|report| report.kind)
    };
    assert_eq!(kind(1, 0, 16, 1), Some(Kind::WaveWidth { lanes: 16 }));
    assert_eq!(kind(0, 0, 32, 1), Some(Kind::BlockSize { threads: 0 }));
    assert_eq!(kind(1025, 0, 32, 1), Some(Kind::BlockSize { threads: 1025 }));
    assert_eq!(kind(1, 232_449, 32, 1), Some(Kind::SharedSize { bytes: 232_449 }));
    assert_eq!(kind(1, 0, 32, 0), None);
    assert_eq!(kind(1, 0, 32, u32::MAX), Some(Kind::Trap));
}

#[test]
fn host_threads_launch_at_once_and_faults_return_their_stacks() {
    // Together these want more stacks than the pool may hold.
    let options = Options::new(64).with_resident_blocks(6);
    let fail_then_count = || -> Report {
        let report = run(6, 1024, &options, &|| simt::trap()).unwrap_err();
        let count = Buffer::new(1);
        run(6, 1024, &options, &|| _ = count.global().fetch_add(0, 1)).unwrap();
        assert_eq!(count.to_vec(), [6 * 1024]);
        report
    };
    std::thread::scope(|scope| {
        let reports =
            [(); 4].map(|()| scope.spawn(fail_then_count)).map(|host| host.join().unwrap());
        assert!(reports.iter().all(|report| *report == reports[0]));
    });
}

#[test]
fn confined_code_may_only_compute() {
    let buffer = Buffer::new(4);
    let items = buffer.global();
    let forbidden: [&dyn Fn(); 5] = [
        &|| _ = items.read(0),
        &|| _ = items.fetch_add(0, 1),
        &|| simt::Arena::new().take::<u8>(1).write(0, 1),
        &|| simt::barrier(),
        &|| _ = simt::wave::any(true),
    ];
    for options in machines() {
        for code in forbidden {
            let report = run(1, 1, &options, &|| simt::confined(code)).unwrap_err();
            assert_eq!(report.kind, Kind::Confined);
            // SAFETY: the one thread stays in bounds.
            let vouched = || simt::confined(|| unsafe { simt::unconfined(code) });
            assert_eq!(run(1, 1, &options, &vouched), Ok(()));
        }
    }
}
