//! Host memory that is zeroed, aligned like a GPU's, and freed by its address alone.

use crate::ALIGNMENT;
use crate::raw::Address;
use std::alloc::{self, Layout};

/// Sits just before an allocation's first byte.
#[repr(C)]
struct Header {
    padding: usize,
    bytes: usize,
}

/// With this small alignment the allocator maps zero pages; with a larger one it writes them.
fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.checked_add(ALIGNMENT)?, size_of::<Header>()).ok()
}

pub(super) fn allocate(bytes: usize) -> Option<Address> {
    // SAFETY: the layout is never empty.
    let base = unsafe { alloc::alloc_zeroed(layout(bytes)?) };
    if base.is_null() {
        return None;
    }
    #[cfg(target_os = "linux")]
    prefer_huge_pages(base, bytes);
    let padding = ALIGNMENT - base.addr() % ALIGNMENT;
    // SAFETY: `base` is aligned to a header's size, so the padding holds at least one.
    unsafe {
        let start = base.add(padding);
        start.cast::<Header>().sub(1).write(Header { padding, bytes });
        Some(Address(start.cast()))
    }
}

/// Most systems give huge pages only to those who ask. A first touch then costs one fault, not 512.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    if bytes >= 2 * HUGE_PAGE {
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let whole = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: this advice changes no contents, and it is no harm if the system refuses it.
        unsafe { libc::madvise(start.wrapping_add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
    }
}

/// # Safety
/// `address` must be a live result of [`allocate`].
pub(super) unsafe fn free(address: Address) {
    // SAFETY: `allocate` wrote the header, after making this same layout.
    unsafe {
        let Header { padding, bytes } = address.0.cast::<Header>().sub(1).read();
        alloc::dealloc(address.0.cast::<u8>().sub(padding), layout(bytes).unwrap_unchecked());
    }
}

/// # Safety
/// `to` must be writable for `count` patterns.
pub(super) unsafe fn fill(to: Address, pattern: &[u8], count: usize) {
    /// Copies of about this size find their source in the first-level cache.
    const STEP: usize = 16 << 10;
    let (to, bytes) = (to.0.cast::<u8>(), pattern.len() * count);
    // SAFETY: every write lies within the `bytes` at `to`, and past the part that it copies.
    unsafe {
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            return to.write_bytes(pattern[0], bytes);
        }
        to.copy_from_nonoverlapping(pattern.as_ptr(), pattern.len());
        let (mut filled, longest) = (pattern.len(), STEP.next_multiple_of(pattern.len()));
        while filled < bytes {
            let step = filled.min(longest).min(bytes - filled);
            to.add(filled).copy_from_nonoverlapping(to, step);
            filled += step;
        }
    }
}
