//! What the launches of one sort share: flags, histograms, and lists of the work that is left.

use super::plan::Variety;
use crate::block::DIGITS;
use crate::device::segmented::partition_point;
use simt::{Global, wave};

/// Consecutive items that are sorted together.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Span {
    pub(super) start: usize,
    pub(super) len: usize,
}

impl Span {
    #[inline(always)]
    pub(super) fn of<T>(self, items: Global<T>) -> Global<T> {
        items.slice(self.start, self.len)
    }
}

/// Spans that each fit one block's workgroup memory, in no order.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SpanList {
    summary: Global<u64>,
    /// The word of the summary that counts the spans.
    counter: usize,
    spans: Global<Span>,
    /// No span is longer.
    pub(super) longest: usize,
}

impl SpanList {
    /// No list.
    pub const NONE: Self =
        Self { summary: Global::EMPTY, counter: 0, spans: Global::EMPTY, longest: 0 };

    #[inline(always)]
    pub(super) fn exists(self) -> bool {
        self.longest != 0
    }

    /// Only overlapping segments, from bad offsets, can overfill the list.
    #[inline(always)]
    pub(super) fn push(self, span: Span) {
        let at = self.summary.fetch_add(self.counter, 1) as usize;
        if at < self.spans.len() {
            self.spans.write(at, span);
        }
    }

    /// Pushes the spans of a whole wave's lanes with one atomic. The list must have room.
    #[inline(always)]
    pub(super) fn push_from_wave(self, span: Option<Span>) {
        let (lanes, mut first) = (wave::ballot(span.is_some()), 0);
        if wave::lane() == 0 && lanes != 0 {
            first = self.summary.fetch_add(self.counter, lanes.count_ones().into()) as u32;
        }
        let at = wave::shuffle(first, 0) + (lanes & wave::lanes_below()).count_ones();
        if let Some(span) = span {
            self.spans.write(at as usize, span);
        }
    }

    #[inline(always)]
    pub(super) fn spans(self) -> Global<Span> {
        let is_void = self.summary.read(FLAGS) & (flags::REFUSED | flags::WHOLE) != 0;
        self.spans.slice(0, if is_void { 0 } else { self.summary.read(self.counter) as usize })
    }
}

/// A span that takes the radix sort.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LongSpan {
    pub(super) span: Span,
    /// The number of its first tile among those of all long spans.
    pub(super) first_tile: usize,
}

/// One tile of a pass.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct TileSpan {
    pub(super) span: Span,
    /// Where its long span starts, and that span's number.
    pub(super) origin: usize,
    pub(super) owner: usize,
}

/// What one launch tells the later ones.
#[doc(hidden)]
pub mod flags {
    /// The offsets are bad, and nothing may move.
    pub const REFUSED: u64 = 1;
    /// Some segment is too long for a [sorting network](crate::device::sort::local).
    pub const NOT_ALL_TINY: u64 = 1 << 1;
    /// The passes over bytes sort the whole input, and the lists count for nothing.
    pub const WHOLE: u64 = 1 << 2;
    /// The items are in their targets, in the order of their buckets.
    pub const PARTITIONED: u64 = 1 << 3;
    /// Each bucket but the first and the last has only one key.
    pub const EXACT: u64 = 1 << 4;
    /// The buckets do not suit the sample, but it was in order.
    pub const UNEVEN: u64 = 1 << 5;
    pub const SAMPLE_IN_ORDER: u64 = 1 << 6;
    /// Some key belongs before the one before it.
    pub const OUT_OF_ORDER: u64 = 1 << 7;
    /// Some bucket was left to the passes over bytes.
    pub const LONG_BUCKET: u64 = 1 << 8;
    /// The keys have few values, and some digits that vary may get no pass.
    pub const FEW_VALUES: u64 = 1 << 9;

    /// Once the keys have been counted.
    #[inline(always)]
    pub(crate) fn are_in_order(flags: u64) -> bool {
        flags & (SAMPLE_IN_ORDER | OUT_OF_ORDER) == SAMPLE_IN_ORDER
    }
}

// The summary's words. Each pass's ticket counter comes first, in a cache line apart from these.
const VARYING: usize = 16;
const FLAGS: usize = 17;
/// The number of long spans, above that of their tiles, so that one atomic takes both.
const LONG_SPANS: usize = 18;
const UNTIED: usize = 19;
const DESCENDS: usize = 20;
const SPAN_LISTS: usize = 21;
const SPARED: usize = 23;
const HEADER_WORDS: usize = 32;

/// The scratch of one sort.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct State {
    /// [`summary_words`](Self::summary_words) words, zero at the start.
    pub summary: Global<u64>,
    /// [`DIGITS`] words for each tile, which [`count`](super::count) clears.
    pub look_back: Global<u64>,
    /// Room for the long spans. With none, the passes sort the whole input.
    pub long_spans: Global<LongSpan>,
    /// [`DIGITS`] words for each pass of each long span.
    pub histograms: Global<u64>,
    /// Room for the long spans' tiles.
    pub tile_spans: Global<TileSpan>,
    /// The size of a pass's tiles.
    pub tile_items: u32,
    /// How many passes the host launches.
    pub passes: u32,
}

impl State {
    /// For a kernel that needs none.
    pub const NONE: Self = Self {
        summary: Global::EMPTY,
        look_back: Global::EMPTY,
        long_spans: Global::EMPTY,
        histograms: Global::EMPTY,
        tile_spans: Global::EMPTY,
        tile_items: 0,
        passes: 0,
    };

    /// The word of the summary that says which ways a sort took.
    #[doc(hidden)]
    pub const FLAGS_WORD: usize = FLAGS;

    /// The length of [`summary`](Self::summary), which has the whole input's histograms.
    pub const fn summary_words(passes: u32) -> usize {
        HEADER_WORDS + passes as usize * DIGITS
    }

    /// List number `list`, of 2, for spans of up to `longest` items.
    pub const fn span_list(self, list: usize, spans: Global<Span>, longest: usize) -> SpanList {
        SpanList { summary: self.summary, counter: SPAN_LISTS + list, spans, longest }
    }

    #[inline(always)]
    pub(super) fn flags(self) -> u64 {
        if self.summary.is_empty() { 0 } else { self.summary.read(FLAGS) }
    }

    /// [`flags`](Self::flags), in a launch that raises some.
    #[inline(always)]
    pub(super) fn changing_flags(self) -> u64 {
        self.summary.load(FLAGS)
    }

    #[inline(always)]
    pub(super) fn raise(self, flags: u64) {
        if flags & !self.summary.load(FLAGS) != 0 {
            self.summary.fetch_or(FLAGS, flags);
        }
    }

    /// How the keys within each span differ.
    #[inline(always)]
    pub(super) fn variety(self) -> Variety {
        let word = |at| self.summary.read(at);
        Variety { varying: word(VARYING), untied: word(UNTIED), descends: word(DESCENDS) != 0 }
    }

    #[inline(always)]
    pub(super) fn add_variety(self, Variety { varying, untied, descends }: Variety) {
        self.summary.fetch_or(VARYING, varying);
        self.summary.fetch_or(UNTIED, untied & !self.summary.read(SPARED));
        self.summary.fetch_or(DESCENDS, descends.into());
    }

    /// Before the keys are counted, says that only the `deciding` bits need a pass.
    #[inline(always)]
    pub(super) fn spare_all_but(self, deciding: u64) {
        self.summary.write(SPARED, !deciding);
        self.raise(flags::FEW_VALUES);
    }

    /// The next tile of `pass`. A block that waits for earlier tiles thus waits for running blocks.
    #[inline(always)]
    pub(super) fn draw_ticket(self, pass: u32) -> usize {
        self.summary.fetch_add(pass as usize, 1) as usize
    }

    /// Leaves `span` to the passes, and says whether the list had room.
    #[inline(always)]
    pub(super) fn list_long_span(self, span: Span) -> bool {
        let tiles = span.len.div_ceil(self.tile_items as usize) as u64;
        let before = self.summary.fetch_add(LONG_SPANS, 1 << 32 | tiles);
        let (at, first_tile) = ((before >> 32) as usize, before as u32 as usize);
        if at >= self.long_spans.len() {
            return false;
        }
        self.long_spans.write(at, LongSpan { span, first_tile });
        let histograms = self.histograms_of(at);
        for pair in 0..histograms.len() / 2 {
            histograms.write_array(2 * pair, [0; 2]);
        }
        true
    }

    #[inline(always)]
    fn histograms_of(self, long_span: usize) -> Global<u64> {
        let words = self.passes as usize * DIGITS;
        self.histograms.slice(long_span * words, words)
    }

    /// What the passes have to sort, in an input of `len` items.
    #[inline(always)]
    pub(super) fn scope(self, len: usize) -> Scope {
        if self.long_spans.is_empty() || self.flags() & flags::WHOLE != 0 {
            let tiles = len.div_ceil(self.tile_items as usize);
            return self.scope_of(Extent { len, listed: 0, tiles: tiles as u32 });
        }
        let counts =
            if self.flags() & flags::REFUSED == 0 { self.summary.read(LONG_SPANS) } else { 0 };
        self.scope_of(Extent { len, listed: (counts >> 32) as u32, tiles: counts as u32 })
    }

    /// The scope that has this `extent`.
    #[inline(always)]
    pub(super) fn scope_of(self, Extent { len, listed, tiles }: Extent) -> Scope {
        Scope { state: self, len, listed, tiles }
    }
}

/// All that a [`Scope`] has learned from global memory.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    len: usize,
    listed: u32,
    tiles: u32,
}

/// The tiles of each pass: the whole input's, or the long spans'.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    state: State,
    len: usize,
    /// How many long spans there are, or 0 for the whole input.
    listed: u32,
    pub(super) tiles: u32,
}

impl Scope {
    #[inline(always)]
    pub(super) fn extent(self) -> Extent {
        Extent { len: self.len, listed: self.listed, tiles: self.tiles }
    }

    #[inline(always)]
    pub(super) fn is_whole(self) -> bool {
        self.listed == 0
    }

    /// The number of the long span that has `tile`.
    #[inline(always)]
    pub(super) fn owner(self, tile: usize) -> usize {
        let has_started = |at| self.state.long_spans.read(at).first_tile <= tile;
        partition_point(1..self.listed as usize, has_started) - 1
    }

    /// Once [`count`](super::count) has listed the tiles.
    #[inline(always)]
    pub(super) fn tile(self, tile: usize) -> TileSpan {
        if self.is_whole() {
            let (start, most) = (tile * self.state.tile_items as usize, self.state.tile_items);
            let span = Span { start, len: (self.len - start).min(most as usize) };
            return TileSpan { span, origin: 0, owner: 0 };
        }
        self.state.tile_spans.read(tile)
    }

    /// How many keys of a long span have each digit, pass after pass.
    #[inline(always)]
    pub(super) fn histograms(self, owner: usize) -> Global<u64> {
        if self.is_whole() {
            self.state.summary.skip(HEADER_WORDS)
        } else {
            self.state.histograms_of(owner)
        }
    }
}
