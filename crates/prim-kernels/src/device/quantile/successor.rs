//! One read of each row, after a selection of one rank, that finds the key of the next.

use crate::bits::Bits;
use crate::comparator::NumberOrder;
use crate::config::SweepConfig;
use crate::device::Visitor;
use crate::device::sweep::{Sweeper, sweep_range};
use crate::wave::Group;
use simt::{Global, KernelInfo};

/// The threads that read a share of a row together.
pub const TEAM: usize = simt::wave::MIN_LANES;

/// How some keys lie around a selected one.
#[derive(Clone, Copy, Debug)]
pub struct Tally<B> {
    /// How many are no greater than it.
    reached: u64,
    /// The least of the others.
    next: B,
    greatest: B,
}

impl<B: Bits> Tally<B> {
    /// Of no keys.
    pub const NONE: Self = Self { reached: 0, next: B::MAX, greatest: B::ZERO };
    /// The words that a row's takes in memory, where zeros mean [`NONE`](Self::NONE).
    pub const WORDS: usize = 3;

    /// Of one key.
    #[inline(always)]
    pub fn of(key: B, selected: B) -> Self {
        let next = if key <= selected { B::MAX } else { key };
        Self { reached: (key <= selected).into(), next, greatest: key }
    }

    /// Of the keys of both.
    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self {
            reached: self.reached + other.reached,
            next: self.next.min(other.next),
            greatest: self.greatest.max(other.greatest),
        }
    }

    /// A whole row's item of `rank`, which is that of the `selected` one or the next, and its greatest.
    #[inline(always)]
    pub fn items(self, selected: B, rank: usize, order: NumberOrder<B>) -> [B; 2] {
        let item = if self.reached > rank as u64 { selected } else { order.some_item(self.next) };
        [item, order.some_item(self.greatest)]
    }

    #[inline(always)]
    fn add_to(self, tallies: Global<u64>, row: usize) {
        tallies.fetch_add(row * Self::WORDS, self.reached);
        tallies.fetch_max(row * Self::WORDS + 1, (!self.next).into());
        tallies.fetch_max(row * Self::WORDS + 2, self.greatest.into());
    }

    #[inline(always)]
    pub(super) fn read(tallies: Global<u64>, row: usize) -> Self {
        let word = |at: usize| tallies.read(row * Self::WORDS + at);
        Self { reached: word(0), next: !B::truncate(word(1)), greatest: B::truncate(word(2)) }
    }
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// Whole rows.
    pub keys: Global<B>,
    /// The items in a row.
    pub row_len: usize,
    /// How many teams share a row: at least one.
    pub row_teams: usize,
    /// The selected item of each row.
    pub selected: Global<B>,
    /// [`Tally::WORDS`] zeros for each row.
    pub tallies: Global<u64>,
    /// The keys' order.
    pub order: NumberOrder<B>,
}

/// This kernel's shape, whose tile is a team's. Any grid works.
pub const fn info<B>(config: SweepConfig) -> KernelInfo {
    let team = SweepConfig { threads: TEAM, ..config };
    KernelInfo::new(config.threads).with_config([team.tile_items::<B>()])
}

struct Reader<B> {
    order: NumberOrder<B>,
    selected: B,
    tally: Tally<B>,
}

impl<B: Bits> Visitor<B> for Reader<B> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [B; N], _: usize) {
        for at in 0..N {
            self.tally = self.tally.join(Tally::of(self.order.key(items[at]), self.selected));
        }
    }
}

/// Tallies the shares of this block's teams.
#[inline(always)]
pub fn run<B: Bits, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: SweepConfig,
) {
    let Params { keys, row_len, row_teams, selected, tallies, order } = *params;
    let (team, block_teams) = (Group::of(TEAM), config.threads / TEAM);
    let mut first = simt::block_index() * block_teams;
    while first < selected.len() * row_teams {
        let (row, share) = ((first + team.index()) / row_teams, (first + team.index()) % row_teams);
        let mut tally = Tally::NONE;
        if row < selected.len() {
            let mut reader = Reader { order, selected: order.key(selected.read(row)), tally };
            let sweeper =
                Sweeper { thread: team.lane(), threads: TEAM, team: share, teams: row_teams };
            let items = row * row_len..(row + 1) * row_len;
            sweep_range::<_, _, LANES, VECTORS>(keys, items, sweeper, &mut reader);
            tally = reader.tally;
        }
        // Lanes exchange whole words.
        let Tally { reached, next, greatest } = tally;
        let wide = Tally::<u64> { reached, next: next.into(), greatest: greatest.into() };
        let Tally { reached, next, greatest } = team.reduce(wide, Tally::join);
        if row < selected.len() && team.lane() == 0 {
            Tally { reached, next: B::truncate(next), greatest: B::truncate(greatest) }
                .add_to(tallies, row);
        }
        first += simt::grid_blocks() * block_teams;
    }
}
