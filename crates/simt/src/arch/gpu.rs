//! What both GPU vendors share. The `simt_*` functions are LLVM IR that `simt-build` links in,
//! because Rust cannot spell address spaces or scopes.

use super::{Access, Atomic, Space};

/// Sixteen bytes that the compiler keeps together.
#[derive(Clone, Copy)]
#[repr(simd)]
pub(crate) struct Vector(pub(super) [u32; 4]);

unsafe extern "C" {
    // Markers, which `simt-build` follows through the call graph and then deletes.
    safe fn simt_mark_confined();
    safe fn simt_mark_unconfined();
    safe fn simt_mark_privileged();

    safe fn simt_workgroup_memory() -> *mut u8;
    safe fn simt_block_threads() -> u32;
    safe fn simt_fence_release_device();
    safe fn simt_fence_acquire_device();
    fn simt_load_device_32(word: *mut u8) -> u32;
    fn simt_load_device_64(word: *mut u8) -> u64;
    fn simt_store_device_32(word: *mut u8, value: u32);
    fn simt_store_device_64(word: *mut u8, value: u64);
    fn simt_add_device_32(word: *mut u8, value: u32) -> u32;
    fn simt_add_device_64(word: *mut u8, value: u64) -> u64;
    fn simt_or_device_32(word: *mut u8, value: u32) -> u32;
    fn simt_or_device_64(word: *mut u8, value: u64) -> u64;
    fn simt_add_workgroup_32(word: *mut u8, value: u32) -> u32;
    fn simt_or_workgroup_32(word: *mut u8, value: u32) -> u32;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    trap()
}

#[inline(always)]
pub(crate) fn trap() -> ! {
    core::intrinsics::abort()
}

/// A function of its own until `simt-build` has checked what it calls.
#[inline(never)]
pub(crate) fn confined<R>(code: impl FnOnce() -> R) -> R {
    simt_mark_confined();
    code()
}

#[inline(never)]
pub(crate) fn unconfined<R>(code: impl FnOnce() -> R) -> R {
    simt_mark_unconfined();
    code()
}

/// Marks an operation that confined code may not use.
#[inline(always)]
pub(crate) fn privileged() {
    simt_mark_privileged();
}

#[inline(always)]
pub(crate) fn workgroup_memory() -> *mut u8 {
    simt_workgroup_memory()
}

/// A constant: the link step knows each kernel's block size.
#[inline(always)]
pub(crate) fn block_threads() -> u32 {
    simt_block_threads()
}

#[inline(always)]
pub(crate) fn release_fence() {
    simt_fence_release_device();
}

#[inline(always)]
pub(crate) fn acquire_fence() {
    simt_fence_acquire_device();
}

/// Checks nothing, and every access to memory passes here.
#[inline(always)]
pub(crate) fn check_bounds(_: Space, _index: usize, _count: usize, _len: usize) {
    privileged();
}

#[inline(always)]
pub(crate) fn observe(_: Access, _: Space, _first: *mut u8, _bytes: usize, _alignment: usize) {}

/// # Safety
/// `word` must be an aligned word of `bytes` bytes in `space`.
#[inline(always)]
pub(crate) unsafe fn atomic(
    operation: Atomic,
    space: Space,
    word: *mut u8,
    bytes: usize,
    operand: u64,
) -> u64 {
    let narrow = operand as u32;
    // SAFETY: the caller's contract; each arm matches the word's width and space.
    unsafe {
        match (operation, space, bytes) {
            (Atomic::Add, Space::Shared, _) => simt_add_workgroup_32(word, narrow).into(),
            (Atomic::Or, Space::Shared, _) => simt_or_workgroup_32(word, narrow).into(),
            (Atomic::Load, _, 4) => simt_load_device_32(word).into(),
            (Atomic::Load, ..) => simt_load_device_64(word),
            (Atomic::Add, _, 4) => simt_add_device_32(word, narrow).into(),
            (Atomic::Add, ..) => simt_add_device_64(word, operand),
            (Atomic::Or, _, 4) => simt_or_device_32(word, narrow).into(),
            (Atomic::Or, ..) => simt_or_device_64(word, operand),
            (Atomic::Store, _, 4) => {
                simt_store_device_32(word, narrow);
                0
            }
            (Atomic::Store, ..) => {
                simt_store_device_64(word, operand);
                0
            }
        }
    }
}

#[inline(always)]
pub(crate) fn f16_to_f32(bits: u16) -> f32 {
    f16::from_bits(bits) as f32
}

#[inline(always)]
pub(crate) fn f32_to_f16(value: f32) -> u16 {
    (value as f16).to_bits()
}
