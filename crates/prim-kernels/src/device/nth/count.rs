//! One digit of a radix select: every block counts, and the last to finish picks the digit.
//!
//! Small integers and a lone key have most digits in common. A pass over 64-bit keys notes in which
//! bits they differ, so that the passes for such digits read nothing.

use super::{Batch, DIGITS, Pivot, Sieve};
use crate::bits::Bits;
use crate::block::{self, BinTable, Broadcast};
use crate::config::DigitCountConfig;
use crate::device::histogram::Each;
use crate::device::{Board, sweep_share};
use crate::wave::Group;
use simt::{Arena, Global, KernelInfo, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The rows.
    pub batch: Batch<B>,
    /// The rank that is sought. One past the last key means the last key.
    pub rank: usize,
    /// The pivot that the pass before left, or zeros, and then room for this pass's.
    pub pivots: Global<u64>,
    /// [`DIGITS`] zeros.
    pub counts: Global<u64>,
    /// For its tickets.
    pub board: Board,
    /// What to count.
    pub sieve: Sieve<B>,
}

/// This kernel's shape. A block may count under 2^32 keys.
pub const fn info<B>(config: DigitCountConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::new(&mut arena, config);
    config.sweep().info::<B>(arena)
}

struct Storage {
    table: BinTable,
    scan: block::Scan<u64>,
    is_last: Broadcast<bool>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: DigitCountConfig) -> Self {
        Self {
            table: BinTable::new(arena, config.counters),
            scan: block::Scan::new(arena, config.threads),
            is_last: Broadcast::new(arena),
        }
    }
}

/// Counts this block's share of its row.
#[inline(always)]
pub fn run<B: Bits, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: DigitCountConfig,
) {
    let Params { batch, sieve, .. } = *params;
    let storage = Storage::new(&mut Arena::new(), config);
    let ((row, block, keys), blocks) = (batch.share(), batch.row_blocks as usize);
    let (counts, board) =
        (params.counts.skip(row * batch.row_words), params.board.skip(row * batch.row_words));
    let pivot_words = params.pivots.skip(row * batch.row_words);
    let (pivots, notes_bits) = (pivot_words.cast::<Pivot>(), B::BITS == u64::BITS);
    let bit_words = Pivot::BIT_WORDS.map(|word| size_of::<Pivot>() / size_of::<u64>() + word);
    let pivot = pivots.read(0);
    if keys.is_empty() {
        return;
    }
    if notes_bits && let Some(digit) = sieve.common_digit(pivot) {
        if block == 0 && simt::thread_index() == 0 {
            pivots.write(1, sieve.narrow(pivot, digit, pivot.less, pivot.equal));
        }
        return;
    }

    // After the first digit, few keys are left to count.
    let expected = if pivot.equal == 0 { keys.len() } else { pivot.equal as usize };
    let table = storage.table.with_bins(DIGITS, expected >> blocks.ilog2() >> DIGITS.ilog2());
    table.clear();
    let (mut ones, mut zeros) = (B::ZERO, B::ZERO);
    let mut count = Each(|item| {
        if let Some(digit) = sieve.digit(pivot, item) {
            table.count(digit);
            (ones, zeros) = (ones | sieve.order.key(item), zeros | !sieve.order.key(item));
        }
    });
    sweep_share::<_, _, LANES, VECTORS>(keys, block, blocks, &mut count);
    if notes_bits {
        raise_bits(pivot_words, bit_words[0], ones.into());
        raise_bits(pivot_words, bit_words[1], zeros.into());
    }
    table.for_each_count(|digit, count| {
        counts.fetch_add(digit, count.into());
    });

    simt::publish_block();
    let is_last = storage.is_last.from_first_thread(|| {
        let ticket = board.draw_ticket(blocks);
        simt::acquire_fence();
        ticket == blocks - 1
    });
    if !is_last {
        return;
    }

    let share = DIGITS.div_ceil(config.threads);
    let first = simt::thread_index() * share;
    let count = |at| if first + at < DIGITS { counts.load(first + at) } else { 0 };
    let own = (0..share).map(count).sum();
    let mut less = pivot.less + storage.scan.scan(own, |a, b| a + b).before.unwrap_or(0);
    let rank = params.rank.min(keys.len() - 1) as u64;
    for at in 0..share {
        let equal = count(at);
        if (less..less + equal).contains(&rank) {
            let [ones, zeros] = bit_words.map(|word| pivot_words.load(word));
            pivots.write(1, sieve.narrow(Pivot { ones, zeros, ..pivot }, first + at, less, equal));
        }
        less += equal;
    }
}

/// Sets in one of the `words` the bits that any lane has. A whole wave must call it.
#[inline(always)]
fn raise_bits(words: Global<u64>, word: usize, own: u64) {
    let bits = Group::WAVE.reduce(own, |a, b| a | b);
    if wave::lane() == 0 && bits & !words.load(word) != 0 {
        words.fetch_or(word, bits);
    }
}
