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
    safe fn simt_opaque(word: u32) -> u32;
    safe fn simt_rolled(counter: u32) -> u32;
    safe fn simt_fence_release_device();
    safe fn simt_fence_acquire_device();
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
    #[cfg(target_arch = "amdgpu")]
    super::await_write_back();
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
    macro_rules! call {
        ($word:ty, $suffix:literal) => {{
            unsafe extern "C" {
                #[link_name = concat!("simt_load_", $suffix)]
                fn load(word: *mut u8) -> $word;
                #[link_name = concat!("simt_store_", $suffix)]
                fn store(word: *mut u8, value: $word);
                #[link_name = concat!("simt_add_", $suffix)]
                fn add(word: *mut u8, value: $word) -> $word;
                #[link_name = concat!("simt_or_", $suffix)]
                fn or(word: *mut u8, value: $word) -> $word;
                #[link_name = concat!("simt_max_", $suffix)]
                fn max(word: *mut u8, value: $word) -> $word;
                #[link_name = concat!("simt_swap_", $suffix)]
                fn swap(word: *mut u8, value: $word) -> $word;
                #[link_name = concat!("simt_claim_", $suffix)]
                fn claim(word: *mut u8, value: $word) -> $word;
            }
            let value = operand as $word;
            // SAFETY: the caller's contract; the arm below matches the word's width and space.
            u64::from(unsafe {
                match operation {
                    Atomic::Load => load(word),
                    Atomic::Store => {
                        store(word, value);
                        0
                    }
                    Atomic::Add => add(word, value),
                    Atomic::Or => or(word, value),
                    Atomic::Max => max(word, value),
                    Atomic::Swap => swap(word, value),
                    Atomic::Claim => claim(word, value),
                }
            })
        }};
    }
    match (space, bytes) {
        (Space::Global, 4) => call!(u32, "device_32"),
        (Space::Global, _) => call!(u64, "device_64"),
        (Space::Shared, 4) => call!(u32, "workgroup_32"),
        (Space::Shared, _) => call!(u64, "workgroup_64"),
    }
}

/// `start_copy`, on a GPU that has no instruction for it.
///
/// # Safety
/// `to` must be an aligned word or vector of `bytes`, and so must `from` if it `is_read`.
#[inline(always)]
pub(crate) unsafe fn copy_through_registers(
    from: *const u8,
    to: *mut u8,
    bytes: usize,
    is_read: bool,
) {
    // SAFETY: the caller's contract.
    unsafe {
        if bytes == size_of::<u32>() {
            to.cast::<u32>().write(if is_read { from.cast::<u32>().read() } else { 0 });
        } else {
            let vector = if is_read { from.cast::<Vector>().read() } else { Vector([0; 4]) };
            to.cast::<Vector>().write(vector);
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

#[inline(always)]
pub(crate) fn opaque(word: u32) -> u32 {
    simt_opaque(word)
}

#[inline(always)]
pub(crate) fn rolled(counter: u32) -> u32 {
    simt_rolled(counter)
}
