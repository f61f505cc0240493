//! What depends on the processor.

use bytemuck::Pod;

/// Runs `work` compiled for AVX2, if this processor has it.
///
/// Only what is inlined gains, so mark the closure and all that it calls `#[inline(always)]`. Results
/// are the same either way: Rust neither regroups nor fuses float arithmetic.
#[inline(always)]
pub(super) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if has_avx2() {
            // SAFETY: the processor has those features.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

/// [`vectorised`], with AVX-512 where there is that: for loops that are bound by their vectors alone.
#[inline(always)]
pub(super) fn widely_vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f")]
        fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if is_x86_feature_detected!("avx512f") {
            // SAFETY: the processor has that feature.
            return unsafe { with_avx512(work) };
        }
    }
    vectorised(work)
}

/// Whether there is AVX2, and the bit instructions of its generation.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

/// Copies the `items` whose bits are set in `marks` to the start of `target`, and spoils the rest of it.
/// Returns `false`, having done nothing, if no vector instruction suits.
#[inline(always)]
pub(super) fn compress<T: Pod>(items: &[T; 64], marks: u64, target: &mut [T; 64]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if matches!(size_of::<T>(), 4 | 8) && has_avx2() {
        // SAFETY: the processor has the features.
        unsafe { compress_with_avx2(items, marks, target) };
        return true;
    }
    let _ = (items, marks, target);
    false
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,popcnt")]
#[inline]
fn compress_with_avx2<T: Pod>(items: &[T; 64], mut marks: u64, target: &mut [T; 64]) {
    use bytemuck::{bytes_of, cast, cast_slice, cast_slice_mut, pod_read_unaligned};
    use std::arch::x86_64::{_mm256_cvtepu8_epi32, _mm256_permutevar8x32_epi32};

    /// For each set of a vector's items, which of its eight lanes they fill.
    const fn lanes_of_sets(item_lanes: usize) -> [u64; 256] {
        let (mut table, mut step) = ([0; 256], 256 * 8);
        while step > 0 {
            step -= 1;
            let (set, lane) = (step / 8, step % 8);
            if set & 1 << (lane / item_lanes) != 0 {
                table[set] = table[set] << 8 | lane as u64;
            }
        }
        table
    }

    let (per_vector, mut kept) = (32 / size_of::<T>(), 0);
    let table = const { &lanes_of_sets(if size_of::<T>() == 8 { 2 } else { 1 }) };
    for items in items.chunks_exact(per_vector) {
        let set = marks as usize % (1 << per_vector);
        let lanes = _mm256_cvtepu8_epi32(cast([table[set], 0]));
        let packed = _mm256_permutevar8x32_epi32(pod_read_unaligned(cast_slice(items)), lanes);
        cast_slice_mut(&mut target[kept..kept + per_vector]).copy_from_slice(bytes_of(&packed));
        (marks, kept) = (marks >> per_vector, kept + set.count_ones() as usize);
    }
}

/// Fills `target` without reading it into the caches first, which saves a third of a copy's traffic.
/// `fill` gets one piece after another, with its place; all but the last are whole groups.
#[inline(always)]
pub(super) fn stream_into<T: Pod, const GROUP: usize>(
    target: &mut [T],
    mut fill: impl FnMut(usize, &mut [T]),
) {
    #[cfg(target_arch = "x86_64")]
    if (1..=size_of::<u128>()).contains(&size_of::<T>()) {
        use bytemuck::{cast, cast_slice_mut, pod_align_to_mut};
        use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

        struct Fence;
        impl Drop for Fence {
            fn drop(&mut self) {
                // SAFETY: every x86-64 has SSE.
                unsafe { _mm_sfence() }
            }
        }

        let (mut buffer, _fence) = ([0u128; 64], Fence);
        let piece_len = size_of_val(&buffer) / size_of::<T>() / GROUP * GROUP;
        for (index, target) in target.chunks_mut(piece_len).enumerate() {
            let piece = &mut cast_slice_mut(&mut buffer)[..size_of_val(target)];
            fill(index * piece_len, cast_slice_mut(piece));
            let (head, vectors, tail) = pod_align_to_mut::<u8, __m128i>(cast_slice_mut(target));
            let (for_head, rest) = piece.split_at(head.len());
            let (for_vectors, for_tail) = rest.split_at(size_of_val(vectors));
            head.copy_from_slice(for_head);
            for (vector, &bytes) in vectors.iter_mut().zip(for_vectors.as_chunks::<16>().0) {
                // SAFETY: a reference is valid and aligned, and `target` stays borrowed, with no other
                // access to these bytes, until the fence is dropped.
                unsafe { _mm_stream_si128(vector, cast(bytes)) };
            }
            tail.copy_from_slice(for_tail);
        }
        return;
    }
    fill(0, target);
}

/// Asks for what lies a page past `items`, where the hardware does not look by itself.
#[inline(always)]
pub(super) fn prefetch_next_page<T>(items: &[T]) {
    prefetch_past(items, 4096);
}

/// Asks for what lies so many `bytes` past each of `items`.
#[inline(always)]
pub(super) fn prefetch_past<T>(items: &[T], bytes: usize) {
    const LINE: usize = 64;
    let ahead = items.as_ptr().cast::<u8>().wrapping_add(bytes);
    (0..size_of_val(items)).step_by(LINE).for_each(|at| prefetch(ahead.wrapping_add(at)));
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch cannot fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    let _ = address;
}
