//! One thread's pass over its items.

use crate::device::Visitor;
use crate::device::segmented::launch::Tile;
use crate::operator::Operator;
use crate::plain::zeroed;
use simt::Shared;

/// Leaves at each item the total since the thread's last head. That is final wherever a segment ends,
/// except at the end of the *lead*: the items before the thread's first head.
pub(super) struct Walk<Op: Operator> {
    operator: Op,
    /// The next item's bit is the lowest.
    heads: u64,
    taken: u32,
    lead_len: u32,
    pub(super) running: Option<Op::Total>,
    lead: Op::Total,
    results: Shared<Op::Output>,
    tile_start: usize,
}

impl<Op: Operator> Walk<Op> {
    #[inline(always)]
    pub(super) fn new<const LANES: usize>(
        operator: Op,
        Tile { chunk, heads, .. }: Tile<Op::Item, LANES>,
        results: Shared<Op::Output>,
    ) -> Self {
        let lead_len = heads.trailing_zeros().min(chunk.present() as u32);
        let tile_start = chunk.tile_start;
        Self {
            operator,
            heads,
            taken: 0,
            lead_len,
            running: None,
            lead: zeroed(),
            results,
            tile_start,
        }
    }

    /// Adds what came `before` in the tile to the lead, which starts at `place`, and returns their total.
    #[inline(always)]
    pub(super) fn mend_lead(&self, before: Option<Op::Total>, place: usize) -> Option<Op::Total> {
        if self.lead_len == 0 {
            return before;
        }
        let total = self.operator.extend(before, self.lead);
        self.results.write(place + self.lead_len as usize - 1, self.operator.finish(total));
        Some(total)
    }
}

impl<Op: Operator> Visitor<Op::Item> for Walk<Op> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [Op::Item; N], first: usize) {
        let operator = self.operator;
        let results: [_; N] = core::array::from_fn(|at| {
            let before = self.running.filter(|_| self.heads & 1 == 0);
            let through = operator.extend(before, operator.lift(items[at], first + at));
            self.running = Some(through);
            (self.heads, self.taken) = (self.heads >> 1, self.taken + 1);
            self.lead = if self.taken == self.lead_len { through } else { self.lead };
            operator.finish(through)
        });
        self.results.write_array(first - self.tile_start, results);
    }
}
