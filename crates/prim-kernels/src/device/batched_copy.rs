//! Copying many ranges in one launch.
//!
//! Waves take equal shares of all the ranges laid end to end, so their lengths hardly matter. Each
//! lane looks at one range: it copies a short one itself, a team of lanes copies a middling one, and the
//! wave copies the others together.

use super::{Indices, Length};
use crate::config::SweepConfig;
use crate::{Plain, block};
use simt::{Fault, Global, KernelInfo, VECTOR_BYTES, wave};

/// The bytes that a range counts for besides its own, so that empty ones are shared out too.
pub const RANGE_COST: usize = 16;
/// The words that a lane loads at once.
const WORDS: usize = 16;
/// The most bytes that a lane copies alone.
const SHORT: usize = 4 * WORDS;
/// The lanes of a team, and the most bytes that it copies.
const TEAM: usize = 8;
const MIDDLING: usize = 2 * TEAM * SHORT;
/// The least batches of loads in a wave's share, which must outweigh the search for its first range.
const BATCHES: usize = 4;
/// Shares grow for as long as each wave still gets so many.
const SHARES: usize = 4;

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// The items to copy from.
    pub source: Global<u8>,
    /// Where they go.
    pub target: Global<u8>,
    /// How many items the source has, and the target.
    pub capacities: [usize; 2],
    /// The size of an item.
    pub item_bytes: usize,
    /// For each range its start in the source.
    pub source_starts: Indices,
    /// Its start in the target.
    pub target_starts: Indices,
    /// Its length.
    pub lengths: Indices,
    /// The wrapping sum of its length and all earlier ones.
    pub ends: Global<u64>,
    /// How many of the ranges count.
    pub length: Length,
}

/// This kernel's shape, whose tile is in bytes. Any grid works.
pub const fn info(config: SweepConfig) -> KernelInfo {
    KernelInfo::new(config.threads)
        .with_min_blocks(config.min_blocks)
        .with_config([config.threads * thread_bytes(config)])
}

#[inline(always)]
const fn thread_bytes(config: SweepConfig) -> usize {
    BATCHES * config.vectors * VECTOR_BYTES
}

/// Some bytes of the source, and where they go.
#[derive(Clone, Copy, Default)]
struct Piece {
    from: usize,
    to: usize,
    len: usize,
}

/// Copies each wave's shares.
#[inline(always)]
pub fn run<const VECTORS: usize>(params: &Params, config: SweepConfig) {
    let ends = params.length.of(params.ends);
    let Some(last) = ends.len().checked_sub(1) else { return };
    let end_of = |range: usize| {
        let bytes = (ends.read(range) as usize).wrapping_mul(params.item_bytes);
        bytes.wrapping_add((range + 1) * RANGE_COST)
    };

    // Ranges that have more items than the target cannot all be in it, side by side.
    let all_fit = ends.read(last) as usize <= params.capacities[1];
    let mut range = simt::block_index() * config.threads + simt::thread_index();
    while range <= last {
        if !all_fit || params.piece(range).is_none() {
            params.length.report(Fault::RangeOutOfBounds);
        }
        range += simt::grid_blocks() * config.threads;
    }

    let total = if all_fit { end_of(last) } else { 0 };
    let (waves, least) =
        (simt::grid_blocks() * block::waves(), wave::lanes() * thread_bytes(config));
    let share = least.max(total.div_ceil(SHARES * waves).next_multiple_of(VECTOR_BYTES));
    let mut start = (simt::block_index() * block::waves() + wave::index()) * share;
    while start < total {
        let first = crate::wave::partition_point(0..last, |range| end_of(range) <= start);
        let mut range = first + wave::lane();
        loop {
            let (mut piece, mut goes_on) = (Piece::default(), false);
            if range <= last {
                let end = end_of(range).wrapping_sub(start);
                piece = params.piece(range).unwrap_or_default().within(end, share);
                goes_on = end < share;
            }
            params.copy_all::<VECTORS>(piece);
            if !wave::all(goes_on) {
                break;
            }
            range += wave::lanes();
        }
        start += waves * share;
    }
}

impl Piece {
    /// The part in a share of `share` bytes, if the whole ends `end` bytes after that one's start.
    #[inline(always)]
    fn within(self, end: usize, share: usize) -> Self {
        let skipped = self.len.saturating_sub(end);
        let len = self.len.saturating_sub(end.saturating_sub(share)) - skipped;
        Self { from: self.from + skipped, to: self.to + skipped, len }
    }
}

impl Params {
    /// The whole of a range, unless it is out of bounds.
    #[inline(always)]
    fn piece(&self, range: usize) -> Option<Piece> {
        let (len, size) = (self.lengths.read(range), self.item_bytes);
        let (from, to) = (self.source_starts.read(range), self.target_starts.read(range));
        let fits = |start: usize, capacity: usize| start <= capacity && len <= capacity - start;
        (fits(from, self.capacities[0]) && fits(to, self.capacities[1])).then(|| Piece {
            from: from * size,
            to: to * size,
            len: len * size,
        })
    }

    /// Copies the pieces of all lanes.
    #[inline(always)]
    fn copy_all<const BATCH: usize>(&self, piece: Piece) {
        let lane = wave::lane();
        if piece.len <= SHORT {
            self.copy::<BATCH>(piece, 0, 1);
        }
        let mut middling = wave::ballot(piece.len > SHORT && piece.len <= MIDDLING);
        while middling != 0 {
            // Each team takes the first that is left among its own lanes.
            let choice = middling & ((1 << TEAM) - 1) << (lane - lane % TEAM);
            let source = choice.trailing_zeros() as usize;
            let chosen = wave::shuffle(piece, source % wave::lanes());
            if choice != 0 {
                self.copy::<BATCH>(chosen, lane % TEAM, TEAM);
            }
            middling &= !wave::ballot(lane == source);
        }
        let mut long = wave::ballot(piece.len > MIDDLING);
        while long != 0 {
            let piece = wave::shuffle(piece, long.trailing_zeros() as usize);
            self.copy::<BATCH>(piece, lane, wave::lanes());
            long &= long - 1;
        }
    }

    /// Copies as one `member` of a `team`, in the widest units that the two addresses allow.
    #[inline(always)]
    fn copy<const BATCH: usize>(&self, piece: Piece, member: usize, team: usize) {
        let from = self.source.slice(piece.from, piece.len);
        let to = self.target.slice(piece.to, piece.len);
        let unit = match (from.as_ptr().addr() ^ to.as_ptr().addr()) % VECTOR_BYTES {
            0 if team > TEAM => VECTOR_BYTES,
            skew if skew.is_multiple_of(4) => 4,
            _ => 1,
        };
        let head = (to.as_ptr().addr().wrapping_neg() & (unit - 1)).min(piece.len);
        let body = if unit == 1 { 0 } else { (piece.len - head) & !(unit - 1) };
        let (source, target) = (from.slice(head, body), to.slice(head, body));
        if unit == VECTOR_BYTES {
            in_batches::<[u32; 4], BATCH>(
                [member, team, body / VECTOR_BYTES],
                |at| source.cast().read_array(4 * at),
                |at, vector| target.cast().write_array(4 * at, vector),
            );
        } else {
            in_batches::<u32, WORDS>(
                [member, team, body / 4],
                |at| source.cast().read(at),
                |at, word| target.cast().write(at, word),
            );
        }
        let index = |at| if at < head { at } else { at + body };
        in_batches::<u8, { WORDS / 2 }>(
            [member, team, piece.len - body],
            |at| from.read(index(at)),
            |at, byte| to.write(index(at), byte),
        );
    }
}

/// Moves every `stride`th of `len` things from `first` on, with `BATCH` loads in flight.
#[inline(always)]
fn in_batches<T: Plain, const BATCH: usize>(
    [mut first, stride, len]: [usize; 3],
    read: impl Fn(usize) -> T,
    write: impl Fn(usize, T),
) {
    while first < len {
        let mut batch = [T::zeroed(); BATCH];
        let left = (len - first).min(BATCH * stride) as u32;
        let is_there = |step: usize| (step as u32 * stride as u32) < left;
        for step in 0..BATCH {
            if is_there(step) {
                batch[step] = read(first + step * stride);
            }
        }
        for step in 0..BATCH {
            if is_there(step) {
                write(first + step * stride, batch[step]);
            }
        }
        first += simt::rolled((BATCH * stride) as u32) as usize;
    }
}
