//! Where a tile's items of one digit go: a look-back with a thread for each digit.

use crate::block::{self, Bucket, DIGITS};
use simt::{Arena, Global, Shared, wave};

/// A word holds a number below 2^56, under a tag that says which pass wrote it and what it is.
/// Tags grow from pass to pass, so the words are cleared only once.
const NUMBER_BITS: u32 = 56;

/// One thread's view of the look-back, for the digit that is its index.
#[derive(Clone, Copy)]
pub(super) struct DigitLookBack {
    words: Global<u64>,
    tile: usize,
    /// The tag of a tile's own count. The next tag is that of the place where its items end.
    count_tag: u32,
}

impl DigitLookBack {
    #[inline(always)]
    pub(super) fn new(words: Global<u64>, pass: u32, tile: usize) -> Self {
        Self { words, tile, count_tag: 2 * pass + 1 }
    }

    #[inline(always)]
    fn post(self, tag: u32, number: u64) {
        let word = u64::from(tag) << NUMBER_BITS | number;
        self.words.store(self.tile * DIGITS + simt::thread_index(), word);
    }

    /// Tells later tiles how many items this one has. A span's first tile only ever posts its end.
    #[inline(always)]
    pub(super) fn post_count(self, count: u32) {
        self.post(self.count_tag, count.into());
    }

    /// Tells later tiles where this one's items end.
    #[inline(always)]
    fn post_end(self, end: u64) {
        self.post(self.count_tag + 1, end);
    }

    /// Where the items of the tile before end. It reads `WINDOW` tiles at a time, because a tile
    /// finishes many times in the time of one load.
    #[inline(always)]
    fn start<const WINDOW: usize>(self) -> u64 {
        let mut sum = 0u64;
        let mut unread = self.tile as u32;
        loop {
            let window: [u64; WINDOW] = core::array::from_fn(|step| {
                let tile = unread.saturating_sub(1 + step as u32) as usize;
                self.words.load(tile * DIGITS + simt::thread_index())
            });
            for step in 0..WINDOW {
                let tag = (window[step] >> NUMBER_BITS) as u32;
                if tag < self.count_tag {
                    simt::pause(100);
                    break;
                }
                // Tags pile up above the number, and are dropped at the end.
                sum = sum.wrapping_add(window[step]);
                if tag > self.count_tag {
                    return sum & ((1 << NUMBER_BITS) - 1);
                }
                unread -= 1;
            }
        }
    }
}

/// For each digit, what turns a rank in the tile into a position in the output.
#[derive(Clone, Copy)]
pub(super) struct Destinations {
    offsets: Shared<usize>,
    histogram_scan: block::Scan<u64>,
}

impl Destinations {
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena) -> Self {
        Self { offsets: arena.take(DIGITS), histogram_scan: block::Scan::new(arena, DIGITS) }
    }

    #[inline(always)]
    pub(super) fn offset(self, digit: u32) -> usize {
        self.offsets.read(digit as usize)
    }

    /// Works out where each digit's run goes. A span's first tile starts from the span's start and
    /// its `histogram`. Ends with a barrier.
    #[inline(always)]
    pub(super) fn find<const WINDOW: usize>(
        self,
        look_back: DigitLookBack,
        histogram: Option<(u64, Global<u64>)>,
        bucket: Bucket,
    ) {
        let digit = simt::thread_index();
        let first_start = histogram.map(|(origin, histogram)| {
            let (waves, count) = (DIGITS / wave::lanes(), || histogram.read(digit));
            origin + self.histogram_scan.scan_waves(waves, count, |a, b| a + b).before.unwrap_or(0)
        });
        if digit < DIGITS {
            let start = first_start.unwrap_or_else(|| look_back.start::<WINDOW>());
            look_back.post_end(start + u64::from(bucket.count));
            // It wraps only for digits above a short tile's padding, which no key has.
            self.offsets.write(digit, (start as usize).wrapping_sub(bucket.start as usize));
        }
        simt::barrier();
    }
}
