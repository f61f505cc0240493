//! A wave finds the first few ranks of one short row, with no barrier and no workgroup memory.
//!
//! Each lane keeps the two first entries of its share. The wave takes the first of all, again and
//! again, and reads the row once more whenever a lane has given up both.

use super::Entry;
use super::window::Outputs;
use crate::bits::Bits;
use crate::block::words::wave_min;
use crate::comparator::NumberOrder;
use crate::config::SearchConfig;
use crate::device::Length;
use simt::{Global, KernelInfo, wave};

/// The most ranks that it finds: each goes to a lane.
pub const MOST_RANKS: usize = wave::MIN_LANES;

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The keys. The last row may be short.
    pub keys: Global<B>,
    /// How many of them count.
    pub length: Length,
    /// The items in a row.
    pub row_len: u32,
    /// The first ranks, at least one, and where they go.
    pub outputs: Outputs<B>,
    /// The keys' order.
    pub order: NumberOrder<B>,
}

/// This kernel's shape, whose tile is the fewest rows that keep a block busy. Any grid works.
pub const fn info<B>(config: SearchConfig) -> KernelInfo {
    KernelInfo::new(config.threads).with_config([config.threads.div_ceil(64)])
}

/// Finds and writes the ranks of this wave's share of the rows.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, _: SearchConfig) {
    let Params { keys, outputs, order, .. } = *params;
    let (len, row_len) = (params.length.resolve(keys.len()), params.row_len as usize);
    let (waves, lane) = (crate::block::waves(), wave::lane());
    let mut row = simt::block_index() * waves + wave::index();
    while row * row_len < keys.len() {
        let start = len.min(row * row_len);
        let items = keys.slice(start, row_len.min(len - start));
        let wanted = outputs.len.min(items.len()) as u32;

        let mut held = first_two::<B, ITEMS>(items, order, |_| true);
        let (mut own, mut rank) = (Entry::LAST, 0);
        while rank < wanted {
            let key = wave_min(held[0].key);
            let taken = Entry {
                key,
                tie: wave_min(if held[0].key == key { held[0].tie } else { u32::MAX }),
            };
            own = if rank == lane as u32 { taken } else { own };
            rank = simt::rolled(rank + 1);
            let is_taken = held[0].tie == taken.tie;
            held = if is_taken { [held[1], Entry::LAST] } else { held };
            let may_have_more = items.len() > 2 * wave::lanes() && rank < wanted;
            if may_have_more && wave::any(is_taken && held[0].tie == u32::MAX) {
                held = first_two::<B, ITEMS>(items, order, |entry| taken.is_before(entry));
            }
        }

        if (lane as u32) < wanted {
            let bits = order.item(own.key).unwrap_or_else(|| items.read(own.tie as usize));
            outputs.write(row, lane, bits, own.tie as usize);
        } else if lane < outputs.len {
            outputs.pad(row, lane);
        }
        row += simt::grid_blocks() * waves;
    }
}

/// The first two of this lane's entries that are `eligible`; [`Entry::LAST`] for any that it lacks.
#[inline(always)]
fn first_two<B: Bits, const ITEMS: usize>(
    items: Global<B>,
    order: NumberOrder<B>,
    eligible: impl Fn(Entry<B>) -> bool,
) -> [Entry<B>; 2] {
    let (lanes, mut held) = (wave::lanes(), [Entry::LAST; 2]);
    // From the end, so that an equal key always wins, even against `Entry::LAST`.
    let mut left = (items.len() as i32) - wave::lane() as i32;
    while left > 0 {
        left = simt::rolled(left as u32) as i32;
        let is_present = |step: usize| ((step * lanes) as i32) < left;
        let mut batch = [B::ZERO; ITEMS];
        for step in 0..ITEMS {
            if is_present(step) {
                batch[step] = items.read(left as usize - 1 - step * lanes);
            }
        }
        for step in 0..ITEMS {
            if !is_present(step) {
                break;
            }
            let entry =
                Entry { key: order.key(batch[step]), tie: left as u32 - 1 - (step * lanes) as u32 };
            if eligible(entry) & (entry.key <= held[1].key) {
                held = if entry.key <= held[0].key { [entry, held[0]] } else { [held[0], entry] };
            }
        }
        left -= (ITEMS * lanes) as i32;
    }
    held
}
