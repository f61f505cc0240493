//! The CUDA and HIP back ends, down to the calls that reach a mock driver.

use crate::behaviour::{self, FIXTURE, KERNELS, MEMORY, Params, add, assert_fails};
use crate::{mock_pack, run_checks};
use mock_driver::{Launch, Machine, Vendor, image, seen};
use offload::{Device, Error, Module, Queue, Result, SliceMut};
use simt::{Global, KernelInfo};

/// Runs `test` on the last GPU of each vendor, where both drivers have these settings.
fn on_each_gpu(settings: &str, test: impl Fn(&Device, Vendor) -> Result<()>) {
    let settings = format!("devices=2 {settings}");
    let machine =
        ["sm_90", "gfx942"].iter().fold(Machine::new(&settings, &settings), |machine, target| {
            machine.with_file(&format!("custom-{target}.pack"), &mock_pack(target, 7, |_| {}))
        });
    machine.run(|| {
        test(&Device::open("cuda:1")?, Vendor::Cuda)?;
        test(&Device::open("hip:1")?, Vendor::Hip)
    });
}

#[test]
fn gpus_behave() {
    on_each_gpu("memory=33554432", |gpu, _| run_checks(gpu, &[MEMORY, KERNELS].concat()));
}

#[test]
fn gpus_without_a_stream_ordered_allocator_behave() {
    on_each_gpu("memory=33554432 pools=0", |gpu, _| run_checks(gpu, &[MEMORY, KERNELS].concat()));
}

#[test]
fn a_launch_reaches_the_driver_whole() {
    on_each_gpu("", |gpu, vendor| {
        let mut info = KernelInfo::new(192);
        (info.shared_bytes, info.params_bytes) = (60_000, 24);
        // SAFETY: the mock runs no code.
        let module = unsafe { Module::load(gpu, &image::for_target(gpu.target(), "wide")) }?;
        let (queue, kernel) = (gpu.queue()?, module.kernel("wide", info)?);
        // SAFETY: as above.
        let launch = |blocks| unsafe { queue.launch(&kernel, blocks, &[7, u64::MAX, 9]) };
        launch(70_000)?;
        let expected = Launch {
            grid: [70_000, 1, 1],
            block: [192, 1, 1],
            shared_bytes: 60_000,
            stream: queue.raw_stream().unwrap().addr(),
            params_bytes: 24,
            params: [7, u64::MAX, 9, 0, 0, 0, 0, 0],
            starts_early: false,
        };
        assert_eq!(seen(vendor).launch, expected);
        assert_eq!(kernel.resident_blocks(), 2048 / 192 * gpu.compute_units());

        let most = if vendor == Vendor::Hip { u32::MAX / 192 } else { i32::MAX as u32 };
        launch(most as usize)?;
        assert_fails!(launch(most as usize + 1), Error::TooManyBlocks { .. });
        assert_fails!(module.kernel("narrow", info), Error::NoSymbol { .. });
        drop((kernel, module));
        assert_eq!(seen(vendor).modules, 0);
        queue.synchronize()
    });
}

#[test]
fn a_structs_padding_is_not_passed_to_cuda() {
    on_each_gpu("", |gpu, _| {
        let (queue, info) = (gpu.queue()?, KernelInfo::new(32).with_params::<[u64; 2]>());
        // SAFETY: the mock runs no code.
        unsafe {
            let module = Module::load(gpu, &image::for_target(gpu.target(), "padded"))?;
            queue.launch(&module.kernel("padded", info)?, 1, &[0u64; 2])
        }
    });
}

#[test]
fn warm_calls_neither_wait_nor_reach_the_driver_needlessly() {
    on_each_gpu("", |gpu, vendor| {
        let queue = gpu.queue()?;
        let warm = || {
            // SAFETY: nothing is written.
            let _lent = (queue.scratch(999)?, unsafe { queue.stamped_scratch(9) }?);
            FIXTURE.kernel(gpu, "add")
        };
        warm()?;
        let before = seen(vendor);
        warm()?;
        assert_eq!(seen(vendor).calls, before.calls);
        add(&queue, &queue.alloc(9)?, &mut queue.alloc(9)?, 1)?;
        drop(queue);
        assert_eq!((seen(vendor).waits, before.modules), (before.waits, 1));
        Ok(())
    });
}

#[test]
fn the_threads_own_device_stays_selected() {
    on_each_gpu("", |gpu, vendor| {
        Device::open(&format!("{}:0", gpu.backend()))?.queue()?;
        let queue = gpu.queue()?;
        assert_eq!(queue.download(&queue.upload(&[4u8])?)?, [4]);
        assert_eq!(seen(vendor).selected, 0);
        Ok(())
    });
}

#[test]
fn a_trap_is_an_error() {
    on_each_gpu("", |gpu, _| {
        let queue = gpu.queue()?;
        assert_fails!(behaviour::trap(&queue), Error::DeviceLost(_));
        assert_fails!(queue.alloc::<u8>(1), Error::DeviceLost(_));
        Ok(())
    });
}

#[test]
fn a_status_that_no_header_has_is_an_ordinary_error() {
    on_each_gpu("cuEventRecord=12345 hipEventRecord=12345", |gpu, vendor| {
        let queue = gpu.queue()?;
        let before = seen(vendor).objects;
        let message = queue.record().unwrap_err().to_string();
        assert!(message.contains("EventRecord failed with error 12345"), "{message}");
        assert_eq!(seen(vendor).objects, before);
        queue.synchronize()
    });
}

#[test]
fn streams_and_memory_are_borrowed() {
    on_each_gpu("", |gpu, _| {
        let owner = gpu.queue()?;
        let mut items = owner.alloc::<u32>(4)?;
        // SAFETY: the stream and the items outlive their borrowers, and the graph is not replayed.
        unsafe {
            let guest = Queue::from_raw_stream(gpu, owner.raw_stream().unwrap())?;
            guest
                .fill(SliceMut::from_raw_parts(&guest, items.as_slice_mut().as_mut_ptr(), 3), 5)?;
            assert_fails!(owner.capture(|| guest.scratch(1).map(drop)), Error::Capturing { .. });
            let nothing = Params(Global::EMPTY, Global::EMPTY, 0);
            owner.capture(|| guest.launch(&FIXTURE.kernel(gpu, "add")?, 1, &nothing))?;
        }
        assert_eq!(owner.download(&items)?, [5, 5, 5, 0]);
        Ok(())
    });
}

#[test]
fn default_streams_keep_a_queues_order_on_any_thread() {
    on_each_gpu("", |gpu, _| {
        for handle in [0, 1, 2] {
            // SAFETY: default streams last as long as the device.
            let queue =
                unsafe { Queue::from_raw_stream(gpu, std::ptr::without_provenance_mut(handle)) }?;
            let (mut items, mut next) = (queue.alloc::<u32>(9)?, queue.alloc::<u32>(9)?);
            queue.fill(&mut items, 1)?;
            let elsewhere = || add(&queue, &items, &mut next, 2);
            std::thread::scope(|scope| scope.spawn(elsewhere).join().unwrap())?;
            add(&queue, &next, &mut items, 4)?;
            let other = gpu.queue()?;
            other.adopt(&mut items)?;
            assert_eq!(other.download(&items)?, [7; 9], "stream {handle}");
        }
        Ok(())
    });
}

#[test]
fn without_the_drivers_pool_memory_is_reused_and_growth_is_bounded() {
    on_each_gpu("memory=33554432 pools=0", |gpu, vendor| {
        let address = |queue: &Queue| Ok::<_, Error>(queue.alloc::<u8>(5000)?.as_slice().as_ptr());
        let (queue, other) = (gpu.queue()?, gpu.queue()?);
        let first = address(&queue)?;
        assert_eq!((address(&queue)?, seen(vendor).waits), (first, 0));
        queue.synchronize()?;
        assert_eq!(address(&other)?, first, "its work is done");
        assert_ne!(address(&queue)?, first, "the other's work is not");
        drop(other);
        assert_eq!(address(&gpu.queue()?)?, first);

        let before = seen(vendor).objects;
        (16..32).try_for_each(|size| queue.alloc_uncleared::<u8>(size << 16).map(drop))?;
        assert!(seen(vendor).objects <= before + 3, "{} objects", seen(vendor).objects);
        Ok(())
    });
}

/// ROCm/clr#157. The other tests pass on a mock that is this strict.
#[test]
fn the_mock_hip_dies_of_an_event_whose_stream_is_gone() {
    Machine::default().run(|| -> Result<()> {
        let gpu = Device::open("hip:0")?;
        let driver = gpu.driver();
        let stream = driver.create_stream()?;
        // SAFETY: the mock only looks its handles up.
        unsafe {
            let event = driver.record(stream, false)?;
            driver.destroy_stream(stream)?;
            assert_fails!(driver.is_complete(event), Error::DeviceLost(_));
        }
        Ok(())
    });
}

/// The stream's owner may destroy it as soon as the queue is dropped, even during another's trim.
#[test]
fn only_its_own_trim_touches_a_borrowed_stream() {
    on_each_gpu("", |gpu, vendor| {
        let owner = gpu.queue()?;
        owner.trim()?;
        // SAFETY: the stream outlives its borrower.
        let guest = unsafe { Queue::from_raw_stream(gpu, owner.raw_stream().unwrap()) }?;
        drop(guest.scratch(1)?);
        let before = seen(vendor).objects;
        owner.trim()?;
        assert_eq!(seen(vendor).objects, before);
        guest.trim()?;
        assert_eq!(seen(vendor).objects, before - 1);
        Ok(())
    });
}

#[test]
fn trims_and_first_uses_on_other_threads_do_not_spoil_a_capture() {
    on_each_gpu("", |gpu, _| {
        let start = std::sync::Barrier::new(4);
        let work = || -> Result<()> {
            let queue = gpu.queue()?;
            let (input, mut output) = (queue.alloc(1)?, queue.alloc(1)?);
            start.wait();
            (0..500).try_for_each(|_| {
                // SAFETY: the graph is not replayed.
                unsafe { queue.capture(|| add(&queue, &input, &mut output, 1)) }?;
                queue.trim()
            })
        };
        std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(work)).into_iter().try_for_each(|one| one.join().unwrap())
        })
    });
}

#[test]
fn a_panic_ends_a_capture() {
    on_each_gpu("", |gpu, _| {
        let queue = gpu.queue()?;
        // SAFETY: no graph comes of it.
        let capture = || unsafe { queue.capture::<Error>(|| panic!("planted")) };
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(capture)).is_err());
        queue.synchronize()
    });
}

#[test]
fn a_hundred_thousand_cycles_on_eight_threads_leak_nothing() {
    on_each_gpu("memory=1000000000", |gpu, vendor| {
        behaviour::cycle(gpu, 1, 64)?;
        let before = seen(vendor).objects;
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| behaviour::cycle(gpu, 100_000 / 8, 64).unwrap());
            }
        });
        // Each thread may leave two blocks in the cache.
        assert!(seen(vendor).objects <= before + 16, "{} objects", seen(vendor).objects);
        Ok(())
    });
}

/// The header of a CUDA fat binary that claims a body of this size.
fn fatbin(body_bytes: u64) -> Vec<u8> {
    [&0xba55_ed50u32.to_le_bytes()[..], &[1, 0, 16, 0], &body_bytes.to_le_bytes()].concat()
}

/// ROCm/clr#4
#[test]
fn code_for_another_gpu_or_cut_short_never_reaches_the_driver() {
    on_each_gpu("", |gpu, vendor| {
        let whole = match vendor {
            Vendor::Cuda => image::cubin(7, 90, "k"),
            Vendor::Hip => image::code_object("gfx942:xnack-", "k"),
        };
        let others = [
            image::code_object("gfx1100", "k"),
            image::code_object("gfx94", "k"),
            image::cubin(7, 80, "k"),
            image::ptx("sm_100", "k"),
            image::ptx("sm_80a", "k"),
            fatbin(99),
            std::fs::read("/bin/sh").unwrap(),
        ];
        let before = seen(vendor).calls;
        for bad in (0..whole.len()).map(|len| &whole[..len]).chain(others.iter().map(Vec::as_slice))
        {
            // SAFETY: the mock runs no code.
            assert_fails!(unsafe { Module::load(gpu, bad) }, Error::BadImage { .. });
        }
        assert_eq!(seen(vendor).calls, before);
        // SAFETY: as above.
        unsafe { Module::load(gpu, &whole) }.map(drop)
    });
}

#[test]
fn mutated_images_are_judged_without_a_panic() {
    on_each_gpu("", |gpu, vendor| {
        let samples = match vendor {
            Vendor::Cuda => {
                vec![image::cubin(8, 0x5a04, "k"), image::ptx("sm_90a", "k"), fatbin(0)]
            }
            Vendor::Hip => ["gfx942", "gfx9-4-generic"].map(|t| image::code_object(t, "k")).into(),
        };
        for sample in samples {
            mutants::check(sample, &[], 2000, |bytes| gpu.driver().check_image(bytes).is_ok());
        }
        Ok(())
    });
}

/// llvm/llvm-project#159088
#[test]
fn a_cuda_13_cubin_is_recognised() {
    Machine::new("target=sm_75", "").run(|| {
        let driver = Device::open("cuda:0")?;
        let error = driver.driver().check_image(&image::cubin(8, 0x600_5a04, "k")).unwrap_err();
        assert_eq!(error.to_string(), "this is not code for sm_75: it is a cubin for sm_90");
        driver.driver().check_image(&image::cubin(8, 0x600_4b04, "k"))
    });
}
