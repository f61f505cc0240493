//! The total of all earlier tiles, found within a single pass and always grouped the same way.
//!
//! Tiles form *groups* of one per lane. A tile's prefix has two parts, which its first wave polls
//! for at the same time:
//!
//! - the earlier tiles of its own group, combined by a wave scan;
//! - all earlier groups, combined one after another from the left. A group's last tile posts the
//!   group's total and then the running total, so a reader starts at the nearest running total and
//!   adds the groups since. Wherever it starts, it does the same operations in the same order.
//!
//! Float sums therefore give the same bits on every run, and one round of loads reaches back over
//! a thousand tiles, which is more than a GPU holds at once.

use super::board::ROW;
use super::{Board, Mailboxes};
use crate::operator::Operator;
use simt::wave;

/// One tile's view of the look-back.
#[derive(Clone, Copy)]
pub struct LookBack<Op: Operator> {
    operator: Op,
    mailboxes: Mailboxes<Op::Total>,
    tiles: usize,
    pause: u32,
    orders_memory: bool,
}

impl<Op: Operator> LookBack<Op> {
    /// The words that the board needs for `tiles` tiles.
    pub const fn board_words(tiles: usize) -> usize {
        let groups = tiles.div_ceil(wave::MIN_LANES);
        Board::words::<Op::Total>(tiles.next_multiple_of(ROW) + 2 * groups.next_multiple_of(ROW))
    }

    /// A look-back over `tiles` tiles, which waits `pause` nanoseconds before each poll.
    #[inline(always)]
    pub fn new(operator: Op, board: Board, tiles: usize, pause: u32) -> Self {
        Self { operator, mailboxes: board.mailboxes(), tiles, pause, orders_memory: false }
    }

    /// If `wanted`, what earlier tiles did before their look-back happens before what this one does
    /// after its own. That lets a tile overwrite their input.
    #[inline(always)]
    pub fn ordering(self, wanted: bool) -> Self {
        Self { orders_memory: wanted, ..self }
    }

    /// Passes on what any lane has seen to whoever sees this wave's next post.
    #[inline(always)]
    fn fence(self) {
        if self.orders_memory {
            simt::acquire_fence();
            wave::sync();
            simt::release_fence();
        }
    }

    /// After the tiles' mailboxes, rows of group totals and of running totals take turns.
    #[inline(always)]
    fn group_total(self, group: usize) -> usize {
        self.tiles.next_multiple_of(ROW) + group + group / ROW * ROW
    }

    #[inline(always)]
    fn running_total(self, group: usize) -> usize {
        self.group_total(group) + ROW
    }

    /// Posts the `total` of `tile`, and returns that of all earlier tiles. One whole wave must call
    /// it with the same arguments, and every lane gets the result.
    #[inline(always)]
    pub fn prefix(self, tile: usize, total: Op::Total) -> Option<Op::Total> {
        self.post(tile, total);
        self.await_prefix(tile, total)
    }

    /// The first half of [`prefix`](Self::prefix), for a wave that has other work before it waits.
    #[inline(always)]
    pub fn post(self, tile: usize, total: Op::Total) {
        self.fence();
        if wave::lane() == 0 {
            self.mailboxes.post(tile, total);
        }
    }

    /// The second half.
    #[inline(always)]
    pub fn await_prefix(self, tile: usize, total: Op::Total) -> Option<Op::Total> {
        let Self { operator, mailboxes, .. } = self;
        let lane = wave::lane();
        let (group, place) = (tile / wave::lanes(), tile % wave::lanes());
        let posts_for_group = place == wave::lanes() - 1 && lane == place;
        if tile == 0 {
            return None;
        }

        // Lane `l` watches tile `l` of this group, and the group `l + 1` before this one.
        let mut neighbour = (lane >= place).then_some(total);
        let mut earlier = Watched::default();
        let (mut scanned, mut groups) = (None, None);
        let scanned = loop {
            simt::pause(self.pause);
            if neighbour.is_none() {
                neighbour = mailboxes.poll(tile - place + lane);
            }
            if lane < group && groups.is_none() && !earlier.settled {
                earlier.total = mailboxes.poll(self.group_total(group - 1 - lane));
                earlier.running = mailboxes.poll(self.running_total(group - 1 - lane));
            }

            if scanned.is_none() && wave::all(neighbour.is_some()) {
                let own = neighbour.filter(|_| lane <= place);
                scanned = crate::wave::inclusive_scan(own, |a, b| operator.merge(a, b));
                self.fence();
                if let Some(group_total) = scanned.filter(|_| posts_for_group) {
                    mailboxes.post(self.group_total(group), group_total);
                }
            }
            if group > 0 && groups.is_none() {
                groups = earlier.fold(operator);
            }
            if let Some(scanned) = scanned.filter(|_| group == 0 || groups.is_some()) {
                break scanned;
            }
        };

        self.fence();
        if posts_for_group {
            mailboxes.post(self.running_total(group), operator.extend(groups, scanned));
        }
        let in_group = wave::shuffle(scanned, place.wrapping_sub(1));
        operator.merge(groups, (place > 0).then_some(in_group))
    }
}

/// What one lane knows of one earlier group.
struct Watched<T> {
    total: Option<T>,
    running: Option<T>,
    /// Polling again would not help; every waiting block polls the same few cache lines.
    settled: bool,
}

impl<T> Default for Watched<T> {
    #[inline(always)]
    fn default() -> Self {
        Self { total: None, running: None, settled: false }
    }
}

impl<T: Copy> Watched<T> {
    /// The total of all earlier groups, if the lanes together know enough.
    #[inline(always)]
    fn fold(&mut self, operator: impl Operator<Total = T>) -> Option<T> {
        let with_running = wave::ballot(self.running.is_some());
        if with_running == 0 {
            return None;
        }
        let nearest = with_running.trailing_zeros() as usize;
        let known = self.running.or(self.total);
        self.settled = known.is_some() || wave::lane() > nearest;
        if !wave::all(self.settled) {
            return None;
        }
        let mut total = None;
        for lane in (0..nearest + 1).rev() {
            total = operator.merge(total, wave::shuffle(known, lane));
        }
        total
    }
}
