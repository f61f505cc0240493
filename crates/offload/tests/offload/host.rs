//! The CPU and the simulators.

use crate::behaviour::{self, FIXTURE, KERNELS, MEMORY, Params, assert_fails};
use crate::run_checks;
use offload::{Backend, Device, DeviceKind, Error, Result};
use simt::sim::{Kind, Options};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

#[test]
fn the_cpu_behaves() -> Result<()> {
    let cpu = Device::open("cpu")?;
    run_checks(&cpu, MEMORY)?;
    assert_fails!(FIXTURE.kernel(&cpu, "add"), Error::Unsupported { .. });
    // SAFETY: no graph comes of it.
    assert_fails!(unsafe { cpu.queue()?.capture(|| Ok(())) }, Error::Unsupported { .. });
    Ok(())
}

#[test]
fn the_simulators_behave() -> Result<()> {
    for device in [Device::open("sim32")?, Device::simulator(Options::new(64).with_seed(5))] {
        assert_eq!((device.backend(), device.compute_units()), (Backend::Sim, 2));
        run_checks(&device, &[MEMORY, KERNELS].concat())?;
    }
    Ok(())
}

#[test]
fn the_cpu_reports_real_facts() -> Result<()> {
    let cpu = Device::open("HOST")?;
    let facts = cpu.properties();
    assert_eq!((facts.kind, cpu.to_string()), (DeviceKind::Host, "cpu".into()));
    assert_eq!(facts.compute_units as usize, std::thread::available_parallelism().unwrap().get());
    assert!(facts.memory_bytes > 1 << 28 && !cpu.name().is_empty());
    Ok(())
}

#[test]
fn a_simulator_report_comes_with_the_next_synchronisation() -> Result<()> {
    let queue = Device::open("sim64")?.queue()?;
    let (input, mut output) = (queue.upload(&[1, 2])?, queue.alloc(1)?);
    let params = Params(queue.global(&input)?, queue.global_mut(&mut output)?, 0);
    // SAFETY: the simulator stops the write that is out of bounds.
    unsafe {
        drop(queue.stamped_scratch(4)?);
        queue.launch(&FIXTURE.kernel(queue.device(), "add")?, 1, &params)?;
    }
    let Err(Error::Simulator(report)) = queue.synchronize() else { panic!("no report") };
    assert!(matches!(report.kind, Kind::OutOfBounds { index: 1, len: 1, .. }));
    // SAFETY: nothing is written.
    assert_eq!(unsafe { queue.stamped_scratch(4) }?.generation(), 1, "stamps are not trusted");
    assert_fails!(behaviour::trap(&queue), Error::Simulator(_));
    assert_eq!(queue.download(&input)?, [1, 2]);
    Ok(())
}

#[test]
fn a_simulator_poisons_scratch_at_each_lending() -> Result<()> {
    let queue = Device::open("sim32")?.queue()?;
    queue.zero(queue.scratch(8)?.as_slice_mut())?;
    assert_eq!(queue.download(queue.scratch(8)?.as_slice_mut())?, [0xa5; 8]);
    Ok(())
}

thread_local! {
    static LIVE_BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it only counts, and leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.set(LIVE_BYTES.get().wrapping_add_unsigned(layout.size()));
        // SAFETY: the caller's contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        LIVE_BYTES.set(LIVE_BYTES.get().wrapping_sub_unsigned(layout.size()));
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_hundred_thousand_cycles_leak_nothing() {
    // In a process of its own, where no other test shares the CPU's lists.
    mock_driver::Machine::default().run(|| -> Result<()> {
        let cpu = Device::open("cpu")?;
        behaviour::cycle(&cpu, 2, 64)?;
        let before = LIVE_BYTES.get();
        behaviour::cycle(&cpu, 100_000, 64)?;
        assert_eq!(LIVE_BYTES.get(), before);
        Ok(())
    });
}
