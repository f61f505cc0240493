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
//! a thousand tiles, which is more than a GPU holds at once. For `f32` the running total is
//! [`Compensated`], so its error does not grow with the number of groups.

use super::board::{ROW, Reading};
use super::{Board, Mailboxes};
use crate::operator::{Compensated, Operator};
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
    /// A group's mailboxes: its total, the running total, and perhaps the error of that.
    const PER_GROUP: usize = if Op::COMPENSATED { 3 } else { 2 };

    /// The words that the board needs for `tiles` tiles.
    pub const fn board_words(tiles: usize) -> usize {
        Board::words::<Op::Total>(Self::mailboxes(tiles))
    }

    /// The mailboxes of `tiles` tiles: whole rows.
    #[inline(always)]
    pub(super) const fn mailboxes(tiles: usize) -> usize {
        let groups = tiles.div_ceil(wave::MIN_LANES);
        tiles.next_multiple_of(ROW) + Self::PER_GROUP * groups.next_multiple_of(ROW)
    }

    /// The look-back of scan number `scan`, among several of as many tiles that share the board.
    #[inline(always)]
    pub(super) fn of_scan(self, scan: usize) -> Self {
        Self { mailboxes: self.mailboxes.skip(scan * Self::mailboxes(self.tiles)), ..self }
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

    /// After the tiles' mailboxes, rows of each kind of a group's take turns. So its running total is
    /// a [`ROW`] after this, and the error two.
    #[inline(always)]
    fn group_total(self, group: u32) -> usize {
        const WIDTH: u32 = ROW as u32;
        let skipped = group / WIDTH * WIDTH * (Self::PER_GROUP as u32 - 1);
        ((self.tiles as u32).next_multiple_of(WIDTH) + group + skipped) as usize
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

    /// The total of the tile before, for one that may then need no more. `None` if there is no such tile,
    /// or if later ones count on this one to await its whole prefix.
    #[inline(always)]
    pub(super) fn await_neighbour(self, tile: usize) -> Option<Op::Total> {
        let may_stop = tile != 0 && !(tile + 1).is_multiple_of(wave::lanes());
        may_stop.then(|| self.mailboxes.wait(tile - 1))
    }

    /// The second half.
    #[inline(always)]
    pub fn await_prefix(self, tile: usize, total: Op::Total) -> Option<Op::Total> {
        let [tiles, _, groups] = self.await_parts(tile, total, false);
        self.operator.merge(groups, tiles)
    }

    /// [`await_prefix`](Self::await_prefix) in its parts, nearest first: the earlier tiles of this
    /// group, and the error and the total of earlier groups. With `one_by_one`, tiles are added as a
    /// [`Prefix`](super::prefix::Prefix) needs.
    ///
    /// Every later tile waits on this one wave's instructions, so it keeps values and their presence
    /// apart: shuffling `Option`s takes three times as many.
    #[inline(always)]
    pub(super) fn await_parts(
        self,
        tile: usize,
        total: Op::Total,
        one_by_one: bool,
    ) -> [Option<Op::Total>; 3] {
        let Self { operator, mailboxes, .. } = self;
        let (lane, lanes) = (wave::lane() as u32, wave::lanes() as u32);
        let (group, place) = (tile as u32 / lanes, tile as u32 % lanes);
        let posts_for_group = place == lanes - 1 && lane == place;
        if tile == 0 {
            return [None; 3];
        }

        // Lane `l` watches tile `l` of this group, and the group `l + 1` before this one.
        let (mut neighbour, mut lacks_neighbour) = (Reading::NOTHING, lane < place);
        let mut earlier =
            Watched::<Op>::new(self.group_total(group.saturating_sub(lane + 1)), lane < group);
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
                scanned = match one_by_one {
                    true => scan_one_by_one(own, place, combine),
                    false => Group::WAVE.inclusive_scan_first(own, place as usize + 1, combine),
                };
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
            let running = Compensated::extend(groups, scanned, operator);
            mailboxes.post(self.group_total(group) + ROW, running.total);
            if Op::COMPENSATED {
                let error = running.error.unwrap_or(running.total);
                mailboxes.post(self.group_total(group) + 2 * ROW, error);
            }
        }
        let in_group = wave::shuffle(scanned, place.wrapping_sub(1) as usize);
        let error = groups.and_then(|groups| groups.error);
        [(place != 0).then_some(in_group), error, groups.map(|groups| groups.total)]
    }
}

/// An inclusive scan of the lanes up to `last`, in which each lane adds from left to right.
#[inline(always)]
fn scan_one_by_one<T: Copy>(own: T, last: u32, combine: impl Fn(T, T) -> T) -> T {
    let (mut total, last) = (wave::shuffle(own, 0), last.min(wave::lane() as u32));
    for lane in 1..wave::lanes() {
        let next = wave::shuffle(own, lane);
        if lane as u32 <= last {
            total = combine(total, next);
        }
    }
    total
}

/// What one lane knows of one earlier group.
struct Watched<Op: Operator> {
    mailbox: usize,
    total: Reading<Op::Total>,
    running: Reading<Op::Total>,
    error: Reading<Op::Total>,
    /// Whether polling again could help. Every waiting block polls the same few cache lines.
    is_wanted: bool,
}

impl<Op: Operator> Watched<Op> {
    #[inline(always)]
    fn new(mailbox: usize, is_wanted: bool) -> Self {
        let [total, running, error] = [Reading::NOTHING; 3];
        Self { mailbox, total, running, error, is_wanted }
    }

    #[inline(always)]
    fn poll(&mut self, mailboxes: Mailboxes<Op::Total>) {
        if self.is_wanted {
            self.total = mailboxes.read(self.mailbox);
            self.running = mailboxes.read(self.mailbox + ROW);
            if Op::COMPENSATED {
                self.error = mailboxes.read(self.mailbox + 2 * ROW);
            }
        }
    }

    /// The nearest lane with a running total, if all nearer ones have their groups' totals.
    #[inline(always)]
    fn settle(&mut self, mailboxes: Mailboxes<Op::Total>) -> Option<u32> {
        let has_error = !Op::COMPENSATED || mailboxes.is_complete(&self.error);
        let with_running = wave::ballot(mailboxes.is_complete(&self.running) & has_error);
        let nearest = with_running.trailing_zeros();
        let is_lacking = (wave::lane() as u32) < nearest && !mailboxes.is_complete(&self.total);
        self.is_wanted &= with_running == 0 || is_lacking;
        (!wave::any(self.is_wanted) && with_running != 0).then_some(nearest)
    }

    /// The total of all earlier groups.
    #[inline(always)]
    fn fold(&self, nearest: u32, operator: Op) -> Compensated<Op::Total> {
        let total = wave::shuffle(self.running.value(), nearest as usize);
        let error = Op::COMPENSATED.then(|| wave::shuffle(self.error.value(), nearest as usize));
        let mut running = Compensated { total, error };
        for lane in (0..nearest).rev() {
            let group = wave::shuffle(self.total.value(), lane as usize);
            running = Compensated::extend(Some(running), group, operator);
        }
        running
    }
}
