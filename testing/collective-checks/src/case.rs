//! What a block is asked to do, and where it writes its answers.

use prim_kernels::block::Arrangement;
use prim_kernels::wave::Group;
use simt::Global;

/// Stands for items that do not exist. No input holds it, and operators trap on it.
pub const PADDING: u32 = u32::MAX;

/// Passes on an item that an operator was given.
#[inline(always)]
pub(crate) fn real(item: u32) -> u32 {
    assert!(item != PADDING, "an operator was given padding");
    item
}

/// The threads that share a tile.
#[derive(Clone, Copy, Debug)]
pub enum Team {
    /// The block.
    Block,
    /// Each wave.
    Wave,
    /// Each group of this many lanes.
    Lanes(u32),
}

prim_kernels::plain! {
    /// One block's task.
    #[derive(Debug)]
    pub struct Case {
        len: u32,
        team: u32,
        /// What to do; each kernel has its own modes.
        pub mode: u32,
    }
}

impl Case {
    /// A case whose first tile has `len` items.
    pub fn new(len: usize, team: Team, mode: u32) -> Self {
        let team = match team {
            Team::Block => 0,
            Team::Wave => u32::MAX,
            Team::Lanes(lanes) => lanes,
        };
        Self { len: len as u32, team, mode }
    }

    /// The threads that share a tile.
    #[inline(always)]
    pub fn team(self) -> Team {
        match self.team {
            0 => Team::Block,
            u32::MAX => Team::Wave,
            lanes => Team::Lanes(lanes),
        }
    }

    /// How many items a team has, so that neighbours differ.
    #[inline(always)]
    pub fn len(self, team: usize, capacity: usize) -> usize {
        ((self.len + 5 * team as u32) % (capacity as u32 + 1)) as usize
    }
}

/// The parameters of every kernel.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// A case for each block.
    pub cases: Global<Case>,
    /// A full tile for each block.
    pub input: Global<u32>,
    /// `rows` rows of `columns` answers for each block.
    pub output: Global<u32>,
    /// The rows of a block's answers.
    pub rows: usize,
    /// The answers in a row.
    pub columns: usize,
}

impl Params {
    #[inline(always)]
    pub(crate) fn of_block<const N: usize>(&self) -> Task<N> {
        let (block, tile) = (simt::block_index(), simt::block_threads() * N);
        let case = self.cases.read(block);
        let group = match case.team() {
            Team::Block => None,
            Team::Wave => Some(Group::WAVE),
            Team::Lanes(lanes) => Some(Group::of(lanes as usize)),
        };
        let (team, member, threads) = match group {
            Some(group) => (group.index(), group.lane(), group.present_lanes()),
            None => (0, simt::thread_index(), simt::block_threads()),
        };
        let start = (simt::thread_index() - member) * N;
        let answers = self.rows * self.columns;
        Task {
            mode: case.mode,
            group,
            member,
            len: case.len(team, threads * N),
            full: self.input.slice(block * tile + start, threads * N),
            start,
            output: self.output.slice(block * answers, answers),
            columns: self.columns,
        }
    }
}

/// A case as one thread sees it, with `N` items per thread.
#[derive(Clone, Copy)]
pub(crate) struct Task<const N: usize> {
    pub(crate) mode: u32,
    pub(crate) group: Option<Group>,
    /// This thread's position in its team.
    pub(crate) member: usize,
    pub(crate) len: usize,
    /// The team's tile, as if it were full.
    pub(crate) full: Global<u32>,
    /// The column of the team's first item.
    start: usize,
    output: Global<u32>,
    columns: usize,
}

impl<const N: usize> Task<N> {
    #[inline(always)]
    pub(crate) fn input(self) -> Global<u32> {
        self.full.slice(0, self.len)
    }

    #[inline(always)]
    pub(crate) fn lanes(self) -> Group {
        self.group.unwrap_or(Group::WAVE)
    }

    #[inline(always)]
    pub(crate) fn arranged(self, arrangement: Arrangement) -> Arrangement {
        self.group.map_or(arrangement, |group| arrangement.in_groups(group))
    }

    /// The arrangement that the mode's base-3 digit of this `weight` names.
    #[inline(always)]
    pub(crate) fn arrangement(self, weight: u32) -> Arrangement {
        self.arranged(match self.mode / weight % 3 {
            0 => Arrangement::BLOCKED,
            1 => Arrangement::STRIPED,
            _ => Arrangement::WAVE_STRIPED,
        })
    }

    #[inline(always)]
    pub(crate) fn items(self) -> [u32; N] {
        self.arranged(Arrangement::BLOCKED).load(self.input(), PADDING)
    }

    /// The team's first `len` answers in a row.
    #[inline(always)]
    pub(crate) fn row(self, row: usize, len: usize) -> Global<u32> {
        self.output.slice(row * self.columns + self.start, len)
    }

    /// Answers with this thread's real blocked items.
    #[inline(always)]
    pub(crate) fn put_items(self, row: usize, items: [u32; N]) {
        self.arranged(Arrangement::BLOCKED).store(self.row(row, self.len), items);
    }

    /// Answers with all of this thread's items.
    #[inline(always)]
    pub(crate) fn put_all(self, row: usize, items: [u32; N]) {
        self.arranged(Arrangement::BLOCKED).store(self.row(row, self.full.len()), items);
    }

    /// Answers in the column of this thread's position in the block.
    #[inline(always)]
    pub(crate) fn put(self, row: usize, answer: impl Into<Option<u32>>) {
        if let Some(answer) = answer.into() {
            self.output.write(row * self.columns + simt::thread_index(), answer);
        }
    }
}
