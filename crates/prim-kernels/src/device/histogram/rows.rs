//! Reading rows of pixels, with padding between them, on every thread of a grid.

use simt::{Global, VECTOR_BYTES};

/// Where the samples that count lie in a buffer.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rows {
    /// Samples in a row: whole pixels, and at least one.
    pub width: usize,
    /// From the start of one row to the next: at least `width`.
    pub stride: usize,
    /// The end of the last row.
    pub end: usize,
    /// Samples in a pixel: 1 to 4.
    pub channels: u32,
}

impl Rows {
    /// The one channel that [`for_each_sample`](Self::for_each_sample) gives this thread.
    #[inline(always)]
    pub(super) fn own_channel(self) -> usize {
        (grid_thread() % self.channels) as usize
    }

    /// Gives every sample to one thread, which has `ITEMS` loads in flight.
    #[inline(always)]
    pub(super) fn for_each_sample<T: Copy, const ITEMS: usize>(
        self,
        samples: Global<T>,
        visit: impl FnMut(T),
    ) {
        // Steps of whole pixels keep a thread in its channel.
        let threads = grid_threads() - grid_threads() % self.channels;
        let load = |row: Global<T>, column| (column < row.len()).then(|| row.read(column));
        self.for_each_slot::<_, _, ITEMS>(samples, self.width, threads, load, visit);
    }

    /// Gives every byte, with its channel, to one thread, which has `VECTORS` loads in flight.
    #[inline(always)]
    pub(super) fn for_each_byte<const VECTORS: usize>(
        self,
        samples: Global<u8>,
        visit: impl Fn(u32, u8),
    ) {
        // The channels of 32 columns, two bits each. Every pattern repeats after twelve.
        let pattern: u64 = match self.channels {
            1 => 0,
            2 => 0x4444_4444_4444_4444,
            3 => 0x4924_9249_2492_4924,
            _ => 0xe4e4_e4e4_e4e4_e4e4,
        };
        let channels_from = |column: usize| (pattern >> (2 * (column % 12))) as u32;
        let head = |row: Global<u8>| row.as_ptr().addr().wrapping_neg() % VECTOR_BYTES;

        let load_vector = |row: Global<u8>, slot| {
            let column = head(row) + slot * VECTOR_BYTES;
            let words = || row.slice(column, VECTOR_BYTES).cast::<u32>().read_array::<4>(0);
            (column + VECTOR_BYTES <= row.len()).then(|| (channels_from(column), words()))
        };
        let visit_vector = |(channels, words): (u32, [u32; 4])| {
            for at in 0..VECTOR_BYTES {
                visit(channels >> (2 * at) & 3, (words[at / 4] >> (8 * (at % 4))) as u8);
            }
        };
        let (slots, threads) = (self.width.div_ceil(VECTOR_BYTES), grid_threads());
        self.for_each_slot::<_, _, VECTORS>(samples, slots, threads, load_vector, visit_vector);

        // Less than a vector is left at each end of a row.
        let load_byte = |row: Global<u8>, slot| {
            let body = row.len().saturating_sub(head(row)) / VECTOR_BYTES * VECTOR_BYTES;
            let column = if slot < head(row) { slot } else { body + slot };
            (column < row.len()).then(|| (channels_from(column) & 3, row.read(column)))
        };
        let slots = self.width.min(2 * VECTOR_BYTES);
        self.for_each_slot::<_, _, 1>(samples, slots, threads, load_byte, |(channel, byte)| {
            visit(channel, byte);
        });
    }

    /// Deals the `slots` of each row in turn to the grid's first `threads` threads. What `load` finds
    /// for `N` slots is then visited together. `samples` may end within a row.
    #[inline(always)]
    fn for_each_slot<T, V: Copy, const N: usize>(
        self,
        samples: Global<T>,
        slots: usize,
        threads: u32,
        load: impl Fn(Global<T>, usize) -> Option<V>,
        mut visit: impl FnMut(V),
    ) {
        let end = self.end.min(samples.len());
        // No thread's number reaches 2^32 - 1, so a narrower division gives the same.
        let divisor = slots.min(u32::MAX as usize) as u32;
        let place = |number: u32| {
            (((number / divisor) as usize * self.stride).min(end), (number % divisor) as usize)
        };
        let ((mut row, mut slot), (row_step, slot_step)) = (place(grid_thread()), place(threads));
        while grid_thread() < threads && row < end {
            let mut batch = [None; N];
            for at in 0..N {
                if row < end {
                    batch[at] = load(samples.slice(row, self.width.min(end - row)), slot);
                }
                (row, slot) = (row + row_step, slot + slot_step);
                if slot >= slots {
                    (row, slot) = (row + self.stride, slot - slots);
                }
            }
            for at in 0..N {
                if let Some(loaded) = batch[at] {
                    visit(loaded);
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn grid_thread() -> u32 {
    (simt::block_index() * simt::block_threads() + simt::thread_index()) as u32
}

#[inline(always)]
pub(super) fn grid_threads() -> u32 {
    (simt::grid_blocks() * simt::block_threads()) as u32
}
