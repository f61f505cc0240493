//! Which thread holds which items of a tile, and moving them straight to and from global memory.

use super::team::Team;
use crate::wave::Group;
use simt::{Global, VECTOR_BYTES};

/// How a tile is dealt out to threads that hold `N` items each.
///
/// Nothing here waits for other threads, so any thread may call it alone.
#[derive(Clone, Copy, Debug)]
pub struct Arrangement {
    pattern: Pattern,
    team: Team,
}

#[derive(Clone, Copy, Debug)]
enum Pattern {
    Blocked,
    Striped,
    WaveStriped,
}

impl Arrangement {
    /// Each thread holds `N` consecutive items.
    pub const BLOCKED: Self = Self { pattern: Pattern::Blocked, team: Team::Block };
    /// Neighbouring threads hold neighbouring items, which makes global accesses coalesce.
    pub const STRIPED: Self = Self { pattern: Pattern::Striped, team: Team::Block };
    /// Each wave holds consecutive items, striped across its lanes.
    pub const WAVE_STRIPED: Self = Self { pattern: Pattern::WaveStriped, team: Team::Block };

    /// The same pattern, where each group of lanes has a tile of its own.
    #[inline(always)]
    pub const fn in_groups(self, group: Group) -> Self {
        self.of_team(Team::Lanes(group))
    }

    #[inline(always)]
    pub(super) const fn of_team(self, team: Team) -> Self {
        Self { team, ..self }
    }

    /// Whether each wave holds the items that it would if they were blocked.
    #[inline(always)]
    pub(super) fn keeps_to_waves(self) -> bool {
        !matches!(self.pattern, Pattern::Striped)
    }

    /// The position of this thread's first item, and the distance to its next.
    #[inline(always)]
    fn first_and_stride<const N: usize>(self) -> (usize, usize) {
        let member = self.team.member();
        match (self.pattern, self.team) {
            (Pattern::Blocked, _) => (member * N, 1),
            (Pattern::WaveStriped, Team::Block) => {
                let lane = simt::wave::lane();
                ((member - lane) * N + lane, crate::wave::present_lanes())
            }
            _ => (member, self.team.threads()),
        }
    }

    /// Where in the tile this thread's item number `item` is.
    #[inline(always)]
    pub fn position<const N: usize>(self, item: usize) -> usize {
        let (first, stride) = self.first_and_stride::<N>();
        first + item * stride
    }

    /// How many of this thread's items are among the tile's first `len`.
    #[inline(always)]
    pub fn present<const N: usize>(self, len: usize) -> usize {
        let (first, stride) = self.first_and_stride::<N>();
        let ahead = len.saturating_sub(first).min(N * stride) as u32;
        ahead.div_ceil(stride as u32) as usize
    }

    /// Reads this thread's items of the tile that `source` starts with. Those past its end are
    /// `padding`. Blocked items move as vectors where size and address allow.
    #[inline(always)]
    #[track_caller]
    pub fn load<T: Copy, const N: usize>(self, source: Global<T>, padding: T) -> [T; N] {
        let (first, stride) = self.first_and_stride::<N>();
        let present = self.present::<N>(source.len());
        let own = source.skip(first.min(source.len()));
        let mut items = [padding; N];
        if present == N && self.moves_vectors::<T, N>(source) {
            items = own.read_array(0);
        } else {
            for_each_present::<N>(present, |item| items[item] = own.read(item * stride));
        }
        items
    }

    /// Writes this thread's items to the tile that `target` starts with, as far as it reaches.
    #[inline(always)]
    #[track_caller]
    pub fn store<T: Copy, const N: usize>(self, target: Global<T>, items: [T; N]) {
        let (first, stride) = self.first_and_stride::<N>();
        let present = self.present::<N>(target.len());
        let own = target.skip(first.min(target.len()));
        if present == N && self.moves_vectors::<T, N>(target) {
            own.write_array(0, items);
        } else {
            for_each_present::<N>(present, |item| own.write(item * stride, items[item]));
        }
    }

    #[inline(always)]
    fn moves_vectors<T, const N: usize>(self, tile: Global<T>) -> bool {
        matches!(self.pattern, Pattern::Blocked)
            && size_of::<[T; N]>().is_multiple_of(VECTOR_BYTES)
            && tile.is_vector_aligned()
    }
}

/// Visits `0..present` with constant indices, and without a test for each if all `N` are present.
#[inline(always)]
pub(super) fn for_each_present<const N: usize>(present: usize, mut visit: impl FnMut(usize)) {
    if present == N {
        for item in 0..N {
            visit(item);
        }
    } else {
        for item in 0..N {
            if (item as u32) < present as u32 {
                visit(item);
            }
        }
    }
}
