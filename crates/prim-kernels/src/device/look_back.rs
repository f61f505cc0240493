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

use super::board::{ROW, Reading};
use super::{Board, Mailboxes};
use crate::Plain;
use crate::operator::Operator;
use crate::wave::Group;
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

    /// After the tiles' mailboxes, rows of group totals and of running totals take turns. So a group's
    /// running total is a [`ROW`] after this.
    #[inline(always)]
    fn group_total(self, group: u32) -> usize {
        const WIDTH: u32 = ROW as u32;
        ((self.tiles as u32).next_multiple_of(WIDTH) + group + group / WIDTH * WIDTH) as usize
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
    ///
    /// Every later tile waits on this one wave's instructions, so it keeps values and their presence
    /// apart: shuffling `Option`s takes three times as many.
    #[inline(always)]
    pub fn await_prefix(self, tile: usize, total: Op::Total) -> Option<Op::Total> {
        let Self { operator, mailboxes, .. } = self;
        let (lane, lanes) = (wave::lane() as u32, wave::lanes() as u32);
        let (group, place) = (tile as u32 / lanes, tile as u32 % lanes);
        let posts_for_group = place == lanes - 1 && lane == place;
        if tile == 0 {
            return None;
        }

        // Lane `l` watches tile `l` of this group, and the group `l + 1` before this one.
        let (mut neighbour, mut lacks_neighbour) = (Reading::NOTHING, lane < place);
        let mut earlier =
            Watched::new(self.group_total(group.saturating_sub(lane + 1)), lane < group);
        let (mut scanned, mut is_scanned) = (total, false);
        let mut nearest = None;
        while !is_scanned || group > 0 && nearest.is_none() {
            if self.pause != 0 {
                simt::pause(self.pause);
            }
            if lacks_neighbour {
                neighbour = mailboxes.read((group * lanes + lane) as usize);
            }
            earlier.poll(mailboxes);

            lacks_neighbour &= !mailboxes.is_complete(&neighbour);
            if !is_scanned && !wave::any(lacks_neighbour) {
                let own = if lane < place { neighbour.value() } else { total };
                let combine = |a, b| operator.combine(a, b);
                scanned = Group::WAVE.inclusive_scan_first(own, place as usize + 1, combine);
                is_scanned = true;
                self.fence();
                if posts_for_group {
                    mailboxes.post(self.group_total(group), scanned);
                }
            }
            nearest = earlier.settle(mailboxes);
        }

        let groups = nearest.map(|nearest| earlier.fold(nearest, operator));
        self.fence();
        if posts_for_group {
            mailboxes.post(self.group_total(group) + ROW, operator.extend(groups, scanned));
        }
        let in_group = wave::shuffle(scanned, place.wrapping_sub(1) as usize);
        if place == 0 { groups } else { Some(operator.extend(groups, in_group)) }
    }
}

/// What one lane knows of one earlier group.
struct Watched<T> {
    mailbox: usize,
    total: Reading<T>,
    running: Reading<T>,
    /// Whether polling again could help. Every waiting block polls the same few cache lines.
    is_wanted: bool,
}

impl<T: Plain> Watched<T> {
    #[inline(always)]
    fn new(mailbox: usize, is_wanted: bool) -> Self {
        Self { mailbox, total: Reading::NOTHING, running: Reading::NOTHING, is_wanted }
    }

    #[inline(always)]
    fn poll(&mut self, mailboxes: Mailboxes<T>) {
        if self.is_wanted {
            self.total = mailboxes.read(self.mailbox);
            self.running = mailboxes.read(self.mailbox + ROW);
        }
    }

    /// The nearest lane with a running total, if all nearer ones have their groups' totals.
    #[inline(always)]
    fn settle(&mut self, mailboxes: Mailboxes<T>) -> Option<u32> {
        let with_running = wave::ballot(mailboxes.is_complete(&self.running));
        let nearest = with_running.trailing_zeros();
        let is_lacking = (wave::lane() as u32) < nearest && !mailboxes.is_complete(&self.total);
        self.is_wanted &= with_running == 0 || is_lacking;
        (!wave::any(self.is_wanted) && with_running != 0).then_some(nearest)
    }

    /// The total of all earlier groups.
    #[inline(always)]
    fn fold(&self, nearest: u32, operator: impl Operator<Total = T>) -> T {
        let mut total = wave::shuffle(self.running.value(), nearest as usize);
        for lane in (0..nearest).rev() {
            total = operator.combine(total, wave::shuffle(self.total.value(), lane as usize));
        }
        total
    }
}
