//! What must hold on every device. The tests run it on the CPU, the simulators and the mock drivers,
//! and the `check` example on a real GPU.

use offload::{Backend, Buffer, Device, Error, Program, Queue, Result, Slice, SliceMut};
use simt::{Fault, Global};
use std::thread;

/// A check, and its name.
pub(crate) type Check = (&'static str, fn(&Queue) -> Result<()>);

macro_rules! named {
    ($($check:ident),*) => { &[$((stringify!($check), $check)),*] };
}

pub(crate) const MEMORY: &[Check] = named![
    moves_items,
    fills_any_pattern,
    new_buffers_are_zero,
    uncleared_buffers_are_ordinary,
    events_outlive_their_queue,
    dropped_memory_waits_for_its_work,
    refuses_bad_arguments,
    hands_buffers_over,
    survives_running_out_of_memory,
    pools_scratch,
    stamps_scratch
];

/// For the devices that run kernels.
pub(crate) const KERNELS: &[Check] = named![
    launches,
    times_work,
    reports_faults,
    lends_host_words,
    replays_graphs,
    shares_a_queue_between_threads
];

pub(crate) static FIXTURE: Program = Program::new("custom", &[], fixture::KERNELS).with_abi(7);

/// The fixture's parameters.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Params(pub(crate) Global<u32>, pub(crate) Global<u32>, pub(crate) u32);

macro_rules! assert_fails {
    ($result:expr, $error:pat) => {
        match $result {
            Err($error) => {}
            other => panic!("expected {}, found {:?}", stringify!($error), other.map(drop)),
        }
    };
}
pub(crate) use assert_fails;

/// Enqueues `output = input + operand`.
pub(crate) fn add<'a>(
    queue: &Queue,
    input: impl Into<Slice<'a, u32>>,
    output: impl Into<SliceMut<'a, u32>>,
    operand: u32,
) -> Result<()> {
    let params = Params(queue.global(input)?, queue.global_mut(output)?, operand);
    assert_eq!(params.0.len(), params.1.len());
    // SAFETY: these are the kernel's parameters, and it stays within the input's length.
    unsafe { queue.launch(&FIXTURE.kernel(queue.device(), "add")?, 3, &params) }
}

fn moves_items(queue: &Queue) -> Result<()> {
    let mut items = queue.upload(&[1u16, 2, 3, 4, 5, 6, 7])?;
    let (front, mut back) = items.as_slice_mut().split_at(4)?;
    queue.copy(front.slice(1..=2)?, back.slice_mut(1..)?)?;
    queue.write(items.slice_mut(..1)?, &[9])?;
    queue.zero(items.slice_mut(3..4)?)?;
    assert_eq!(queue.download(&items)?, [9, 2, 3, 0, 5, 2, 3]);
    let mut words = [0u32];
    queue.read(items.slice(4..6)?.cast()?, &mut words)?;
    assert_eq!(words, [2 << 16 | 5]);

    let mut empty = queue.upload::<u64>(&[])?;
    queue.fill(&mut empty, 1)?;
    assert_eq!(queue.download(&empty)?, []);
    assert_eq!(queue.download(&queue.alloc::<()>(3)?)?.len(), 3);
    Ok(())
}

fn fills_any_pattern(queue: &Queue) -> Result<()> {
    fn check<const N: usize>(queue: &Queue, period: usize) -> Result<()>
    where
        [u8; N]: bytemuck::Pod,
    {
        let pattern: [u8; N] = std::array::from_fn(|place| (place % period % 251) as u8 + 1);
        for (offset, count) in [(0, 1), (1, 5), (2, 37), (4, 40_000 / N)] {
            let mut bytes = queue.alloc::<u8>(offset + count * N + 1)?;
            queue.fill(bytes.slice_mut(offset..offset + count * N)?.cast()?, pattern)?;
            let expected = [vec![0; offset], pattern.repeat(count), vec![0]].concat();
            assert!(queue.download(&bytes)? == expected, "{count} of {N} bytes at {offset}");
        }
        Ok(())
    }
    for period in [1, 2, 4, usize::MAX] {
        [check::<1>, check::<2>, check::<3>, check::<4>, check::<8>, check::<12>, check::<2048>]
            .iter()
            .try_for_each(|check| check(queue, period))?;
    }
    Ok(())
}

fn new_buffers_are_zero(queue: &Queue) -> Result<()> {
    drop(queue.upload(&[u32::MAX; 1000])?);
    let items = queue.alloc::<u32>(1000)?;
    assert_eq!(items.as_slice().as_ptr().addr() % offload::ALIGNMENT, 0);
    assert_eq!(queue.download(&items)?, [0; 1000]);
    Ok(())
}

fn uncleared_buffers_are_ordinary(queue: &Queue) -> Result<()> {
    let mut items = queue.alloc_uncleared::<u16>(1000)?;
    let before = queue.download(&items)?;
    assert!(queue.device().backend() != Backend::Sim || before == [0xa5a5; 1000]);
    queue.fill(items.slice_mut(1..)?, 3)?;
    assert_eq!(queue.download(&items)?, [&before[..1], &[3; 999]].concat());
    assert_eq!(queue.alloc_uncleared::<()>(2)?.len(), 2);
    Ok(())
}

fn events_outlive_their_queue(queue: &Queue) -> Result<()> {
    let event = queue.device().queue()?.record()?;
    queue.wait(&event)?;
    event.synchronize()?;
    assert!(event.is_complete()?);
    queue.device().queue()?.synchronize()
}

fn dropped_memory_waits_for_its_work(queue: &Queue) -> Result<()> {
    let other = queue.device().queue()?;
    let (mut doomed, mut copy) = (other.alloc::<u32>(9000)?, other.alloc::<u32>(9000)?);
    other.fill(&mut doomed, 1)?;
    other.copy(&doomed, &mut copy)?;
    drop(doomed);
    let fresh = queue.upload(&[2u32; 9000])?;
    assert_eq!((other.download(&copy)?, queue.download(&fresh)?), (vec![1; 9000], vec![2; 9000]));
    Ok(())
}

fn refuses_bad_arguments(queue: &Queue) -> Result<()> {
    let mut items = queue.upload(&[1u16, 2, 3, 4])?;
    assert_fails!(items.slice(2..5), Error::OutOfRange { start: 2, end: 5, len: 4, .. });
    assert_fails!(items.slice(5..), Error::OutOfRange { start: 5, .. });
    assert_fails!(items.slice(..=usize::MAX), Error::OutOfRange { .. });
    assert_fails!(items.slice(1..3)?.cast::<u32>(), Error::BadCast { alignment: 4, .. });
    assert_fails!(items.slice(..3)?.cast::<u32>(), Error::BadCast { bytes: 6, .. });
    assert_fails!(items.as_slice().cast::<()>(), Error::BadCast { size: 0, .. });
    assert_fails!(queue.write(&mut items, &[0; 3]), Error::LengthMismatch { from: 3, to: 4, .. });
    assert_fails!(queue.read(&items, &mut [0; 5]), Error::LengthMismatch { from: 4, to: 5, .. });
    let mut host = vec![0; 4];
    if queue.device().backend() == Backend::Cpu {
        queue.host_mut(&mut items)?[0] = 8;
        queue.copy(&items, &mut host)?;
        assert_eq!(queue.host(&host)?, [8, 2, 3, 4]);
    } else {
        assert_fails!(queue.copy(&items, &mut host), Error::HostMemory { .. });
        assert_fails!(queue.host(&items), Error::Unsupported { .. });
    }
    assert_eq!(queue.download(items.slice(1..)?)?, [2, 3, 4]);
    Ok(())
}

fn hands_buffers_over(queue: &Queue) -> Result<()> {
    let other = queue.device().queue()?;
    let mut items = other.alloc::<u32>(1 << 20)?;
    other.fill(&mut items, 7)?;
    assert_fails!(queue.download(&items), Error::ForeignBuffer);
    assert_fails!(queue.global_mut(&mut items), Error::ForeignBuffer);
    queue.adopt(&mut items)?;
    assert!(queue.download(&items)?.iter().all(|&item| item == 7));
    assert_fails!(other.zero(&mut items), Error::ForeignBuffer);

    if queue.device().backend() != Backend::Cpu {
        let cpu = Device::open("cpu")?.queue()?;
        assert_fails!(cpu.adopt(&mut items), Error::ForeignDevice { what: "buffer", .. });
        assert_fails!(cpu.host(&items), Error::ForeignBuffer);
    }
    Ok(())
}

fn survives_running_out_of_memory(queue: &Queue) -> Result<()> {
    let all = queue.device().properties().memory_bytes as usize;
    assert_fails!(queue.alloc::<u64>(usize::MAX), Error::OutOfMemory { .. });
    assert_fails!(queue.alloc::<u8>(all + 1), Error::OutOfMemory { .. });
    assert_fails!(queue.scratch(usize::MAX), Error::OutOfMemory { .. });
    if queue.raw_stream().is_some() {
        // Each fits only if the one before is given back: by another queue's pool, then the driver's.
        let (other, most) = (queue.device().queue()?, all / 5 * 3);
        drop(other.scratch(most)?);
        drop(queue.alloc::<u8>(most)?);
        let _held = other.alloc::<u8>(most)?;
        assert_fails!(queue.alloc::<u8>(most), Error::OutOfMemory { .. });
    }
    assert_eq!(queue.download(&queue.upload(&[5u8])?)?, [5]);
    queue.trim()
}

fn pools_scratch(queue: &Queue) -> Result<()> {
    let addresses = |sizes: [usize; 2]| -> Result<_> {
        let lent = [queue.scratch(sizes[0])?, queue.scratch(sizes[1])?];
        Ok(lent.map(|mut scratch| scratch.as_slice_mut().as_mut_ptr().addr()))
    };
    let [small, large] = addresses([100, 50_000])?;
    assert!(small != large && small % 256 == 0 && large % 256 == 0);
    assert_eq!(addresses([40_000, 0])?, [large, small]);
    assert_eq!(queue.scratch(100)?.as_slice_mut().len(), 100);
    Ok(())
}

fn stamps_scratch(queue: &Queue) -> Result<()> {
    // SAFETY: no kernel relies on this queue's stamps.
    let borrow = |bytes| unsafe { queue.stamped_scratch(bytes) };
    let mut first = borrow(64)?;
    assert_eq!((first.generation(), queue.download(first.as_slice_mut())?), (1, vec![0; 64]));
    queue.fill(first.as_slice_mut(), 1)?;
    drop(first);
    queue.fill(queue.scratch(64)?.as_slice_mut(), 9)?;

    let mut second = borrow(100)?;
    let expected = [vec![1; 64], vec![0; 36]].concat();
    assert_eq!((second.generation(), queue.download(second.as_slice_mut())?), (2, expected));
    drop(second);
    let mut grown = borrow(5000)?;
    assert_eq!((grown.generation(), queue.download(grown.as_slice_mut())?), (1, vec![0; 5000]));
    Ok(())
}

fn launches(queue: &Queue) -> Result<()> {
    let input = queue.upload(&Vec::from_iter(0..1000))?;
    let mut output = queue.alloc(1001)?;
    add(queue, &input, output.slice_mut(1..)?, 1)?;
    drop(input);
    assert_eq!(queue.download(&output)?, Vec::from_iter(0..1001));

    let kernel = FIXTURE.kernel(queue.device(), "add")?;
    assert!(
        kernel.info().threads == 128 && kernel.resident_blocks() >= queue.device().compute_units()
    );
    let nothing = Params(Global::EMPTY, Global::EMPTY, 0);
    // SAFETY: none of these runs.
    unsafe {
        queue.launch(&kernel, 0, &nothing)?;
        assert_fails!(
            queue.launch(&kernel, 1, &0u64),
            Error::ParamsSize { expected: 40, given: 8, .. }
        );
        assert_fails!(queue.launch(&kernel, 1 << 31, &nothing), Error::TooManyBlocks { .. });
        let cpu = Device::open("cpu")?.queue()?;
        assert_fails!(
            cpu.launch(&kernel, 1, &nothing),
            Error::ForeignDevice { what: "kernel", .. }
        );
    }
    assert_fails!(FIXTURE.kernel(queue.device(), "subtract"), Error::NoSymbol { .. });
    queue.synchronize()
}

fn times_work(queue: &Queue) -> Result<()> {
    let (input, mut output) = (queue.alloc(10_000)?, queue.alloc(10_000)?);
    let start = queue.record()?;
    add(queue, &input, &mut output, 1)?;
    let end = queue.record()?;
    assert!(!end.elapsed_since(&start)?.is_zero() && end.is_complete()?);
    assert!(start.elapsed_since(&end)?.is_zero());
    Device::open("cpu")?.queue()?.wait(&end)
}

fn reports_faults(queue: &Queue) -> Result<()> {
    let zero = queue.alloc::<u32>(1)?;
    let raise = |code| {
        let params = Params(queue.global(&zero)?, queue.fault_word(), code);
        // SAFETY: these are the kernel's parameters, and both slices hold one word.
        unsafe { queue.launch(&FIXTURE.kernel(queue.device(), "add")?, 1, &params) }
    };
    raise(Fault::LengthExceedsCapacity as u32)?;
    queue.upload(&[1u8])?;
    queue.device().queue()?.synchronize()?;
    assert_fails!(queue.download(&zero), Error::Fault(Fault::LengthExceedsCapacity));
    raise(77)?;
    assert_fails!(queue.synchronize(), Error::UnknownFault(77));
    assert_eq!(queue.download(&zero)?, [0]);
    Ok(())
}

fn lends_host_words(queue: &Queue) -> Result<()> {
    let mut words = [queue.host_word()?, queue.host_word()?];
    for (word, value) in words.iter_mut().zip([7 << 40 | 1, 9]) {
        queue.copy(&queue.upload(&[value])?, word.as_slice_mut())?;
    }
    assert_eq!([words[0].wait()?, words[1].wait()?], [7 << 40 | 1, 9]);

    // A word that is dropped before its store is not lent again until after it.
    let (mut abandoned, value) = (queue.host_word()?, queue.upload(&[5])?);
    queue.copy(&value, abandoned.as_slice_mut())?;
    drop(abandoned);
    assert_eq!(queue.host_word()?.wait()?, 0);
    Ok(())
}

fn replays_graphs(queue: &Queue) -> Result<()> {
    let (mut count, mut next) = (queue.alloc::<u32>(500)?, queue.alloc::<u32>(500)?);
    let (mut wide, doomed) = (queue.alloc::<u64>(9)?, queue.alloc::<u8>(1)?);
    let step = || {
        add(queue, &count, &mut next, 2)?;
        drop(doomed);
        assert_fails!(queue.alloc::<u8>(1), Error::Capturing { .. });
        assert_fails!(queue.scratch(1), Error::Capturing { .. });
        assert_fails!(queue.write(wide.slice_mut(..1)?, &[1]), Error::Capturing { .. });
        assert_fails!(queue.download(&count), Error::Capturing { .. });
        queue.fill(&mut wide, 1 << 40)?;
        queue.copy(&next, &mut count)
    };
    // SAFETY: the buffers outlive the graph, and are not borrowed during a replay.
    let graph = unsafe { queue.capture(step) }?;
    assert_eq!(queue.download(&count)?, [0; 500]);
    (0..3).try_for_each(|_| graph.replay())?;
    assert_eq!((queue.download(&count)?, queue.download(&wide)?), (vec![6; 500], vec![1 << 40; 9]));

    // SAFETY: no graph comes of it.
    assert_fails!(unsafe { queue.capture(|| queue.synchronize()) }, Error::Capturing { .. });
    queue.synchronize()
}

fn shares_a_queue_between_threads(queue: &Queue) -> Result<()> {
    let work = |thread: u32| -> Result<()> {
        let own = queue.device().queue()?;
        for round in 0..20 {
            let input = queue.upload(&[thread; 100])?;
            let mut output: Buffer<u32> = queue.alloc(100)?;
            let mut scratch = queue.scratch(400)?;
            add(queue, &input, scratch.as_slice_mut().cast()?, round)?;
            add(queue, scratch.as_slice_mut().cast()?, &mut output, 1000)?;
            drop(scratch);
            own.adopt(&mut output)?;
            assert_eq!(own.download(&output)?, [thread + round + 1000; 100]);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|thread| scope.spawn(move || work(thread))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

/// Launches a kernel that traps, and returns what the next synchronisation says.
pub(crate) fn trap(queue: &Queue) -> Result<()> {
    let (input, mut output) = (queue.alloc(128)?, queue.alloc(128)?);
    let params = Params(queue.global(&input)?, queue.global_mut(&mut output)?, 0);
    // SAFETY: these are the kernel's parameters, with an item for each thread.
    unsafe { queue.launch(&FIXTURE.kernel(queue.device(), "wave_ranks")?, 1, &params) }.unwrap();
    queue.synchronize()
}

/// Makes and drops a queue, a buffer, scratch and an event, this many times.
pub(crate) fn cycle(device: &Device, cycles: usize, scratch_bytes: usize) -> Result<()> {
    (0..cycles).try_for_each(|_| {
        let queue = device.queue()?;
        let _held = (queue.alloc::<u8>(64)?, queue.scratch(scratch_bytes)?);
        queue.record()?.is_complete().map(drop)
    })
}
