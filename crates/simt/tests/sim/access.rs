//! Bounds and alignment.

use crate::harness::{Buffer, WORDS, launch, run, twins, with_shared};
use simt::sim::{Kind, Memory, Options};
use simt::{Arena, block_index, thread_index};

#[test]
fn a_write_past_the_end_is_reported_in_full_and_not_made() {
    let buffer = Buffer::new(128);
    let items = buffer.global().slice(0, 127);
    let line = line!() + 1;
    let body = || items.write(block_index() * 64 + thread_index(), 1);
    let report = run(2, 64, &Options::new(32), &body).unwrap_err();
    let (file, column) = (file!(), report.location.column);
    assert_eq!(
        report.to_string(),
        format!(
            "kernel `planted`, block 1, thread 63, at {file}:{line}:{column}: \
             1 item(s) at index 127 are out of bounds of 127, in global memory"
        )
    );
    assert_eq!(buffer.to_vec()[127], 0);
    assert_eq!(run(1, 127, &Options::new(32), &body), Ok(()));
}

#[test]
fn workgroup_bounds() {
    twins(1, 1, &|bug| WORDS.write_array(1021 + usize::from(bug), [0; 3]), &|report| {
        report.kind
            == Kind::OutOfBounds { memory: Memory::Shared, index: 1022, count: 3, len: 1024 }
    });
    twins(1, 1, &|bug| _ = WORDS.slice(1, if bug { usize::MAX } else { 1023 }), &|report| {
        matches!(report.kind, Kind::OutOfBounds { count: usize::MAX, .. })
    });
}

#[test]
fn workgroup_memory_ends_where_the_kernel_says() {
    const MOST: usize = 227 * 1024;
    let body = || Arena::new().take::<u8>(MOST).write(MOST - 1, 0);
    let report = launch(with_shared(1, MOST - 1), 1, &Options::new(32), &body).unwrap_err();
    assert_eq!(report.kind, Kind::SharedNotProvided { needed: MOST, provided: MOST - 1 });
    assert_eq!(launch(with_shared(1, MOST), 1, &Options::new(32), &body), Ok(()));
}

#[test]
fn vectors_atomics_and_copies_must_be_aligned() {
    let buffer = Buffer::new(16);
    let items = buffer.global();
    let misaligned = |memory, alignment, body: &dyn Fn(usize)| {
        twins(1, 1, &|bug| body(usize::from(bug)), &|report| {
            report.kind == Kind::Misaligned { memory, alignment, excess: 4 }
        });
    };
    misaligned(Memory::Global, 16, &|at| _ = items.read_array::<4>(at));
    misaligned(Memory::Global, 16, &|at| _ = items.stream_array::<4>(at));
    misaligned(Memory::Shared, 16, &|at| WORDS.write_array(at, [0; 8]));
    misaligned(Memory::Global, 8, &|at| _ = items.slice(at, 2).cast::<u64>().load(0));
    misaligned(Memory::Shared, 16, &|at| WORDS.slice(at, 4).cast().start_copy(items.cast(), 0));
}

#[test]
#[should_panic = "2 items at 3 of 4"]
fn the_host_s_own_slices_panic() {
    Buffer::new(4).global().slice(3, 2);
}
