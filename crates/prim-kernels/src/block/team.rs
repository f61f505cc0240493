//! The threads that share a tile.

use crate::wave::Group;
use simt::wave;

/// The whole block, or each group of lanes by itself.
#[derive(Clone, Copy, Debug)]
pub(super) enum Team {
    Block,
    Lanes(Group),
}

impl Team {
    /// This thread's position in the team.
    #[inline(always)]
    pub(super) fn member(self) -> usize {
        match self {
            Self::Block => simt::thread_index(),
            Self::Lanes(group) => group.lane(),
        }
    }

    #[inline(always)]
    pub(super) fn threads(self) -> usize {
        match self {
            Self::Block => simt::block_threads(),
            Self::Lanes(group) => group.present_lanes(),
        }
    }

    /// The position in the block of the team's first thread.
    #[inline(always)]
    pub(super) fn first_thread(self) -> usize {
        simt::thread_index() - self.member()
    }

    /// Orders memory within the team.
    #[inline(always)]
    #[track_caller]
    pub(super) fn sync(self) {
        self.sync_runs(usize::MAX);
    }

    /// Orders memory within each aligned run of `threads` threads, a power of two.
    #[inline(always)]
    #[track_caller]
    pub(super) fn sync_runs(self, threads: usize) {
        match self {
            Self::Block if threads > wave::lanes() => simt::barrier(),
            _ => wave::sync(),
        }
    }

    /// Whether `condition`, which is the same across a team, holds for any team that must keep in
    /// step with this one.
    #[inline(always)]
    pub(super) fn any_in_step(self, condition: bool) -> bool {
        match self {
            Self::Block => condition,
            Self::Lanes(_) => wave::any(condition),
        }
    }
}
