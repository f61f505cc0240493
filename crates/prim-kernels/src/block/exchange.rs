//! Moving items between threads.

use super::Arrangement;
use super::team::Team;
use crate::wave::Group;
use simt::{Arena, Global, Shared};

const BANKS: usize = 32;

/// Moves the items of a tile, `N` per thread, between threads.
#[derive(Clone, Copy, Debug)]
pub struct Exchange<T, const N: usize> {
    slots: Shared<T>,
    team: Team,
}

impl<T: Copy, const N: usize> Exchange<T, N> {
    /// Takes storage for blocks of up to `threads` threads.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, threads: usize) -> Self {
        Self { slots: arena.take(Self::skew(threads * N)), team: Team::Block }
    }

    /// The same storage, divided so that each group of lanes has a tile of its own. Then only whole
    /// waves must call it, and a [`simt::wave::sync`] stands for every barrier.
    #[inline(always)]
    pub const fn in_groups(self, group: Group) -> Self {
        Self { team: Team::Lanes(group), ..self }
    }

    /// With an even `N`, blocked threads would meet in a few banks unless each row is shifted.
    #[inline(always)]
    const fn skew(position: usize) -> usize {
        if N.is_multiple_of(2) { position + position / BANKS } else { position }
    }

    #[inline(always)]
    fn slot(self, position: usize) -> usize {
        Self::skew(self.team.first_thread() * N + position)
    }

    #[inline(always)]
    fn put(self, items: [T; N], position: impl Fn(usize) -> Option<usize>) {
        for item in 0..N {
            if let Some(position) = position(item) {
                self.slots.write(self.slot(position), items[item]);
            }
        }
    }

    #[inline(always)]
    fn fetch(self, mut items: [T; N], position: impl Fn(usize) -> Option<usize>) -> [T; N] {
        for item in 0..N {
            if let Some(position) = position(item) {
                items[item] = self.slots.read(self.slot(position));
            }
        }
        items
    }

    #[inline(always)]
    fn position(self, arrangement: Arrangement, item: usize) -> usize {
        arrangement.of_team(self.team).position::<N>(item)
    }

    /// Gives each thread its items of the same tile in another arrangement. Has a barrier, unless
    /// both are blocked or wave-striped.
    #[inline(always)]
    pub fn rearrange(self, items: [T; N], from: Arrangement, to: Arrangement) -> [T; N] {
        self.put(items, |item| Some(self.position(from, item)));
        if from.keeps_to_waves() && to.keeps_to_waves() {
            simt::wave::sync();
        } else {
            self.team.sync();
        }
        self.fetch(items, |item| Some(self.position(to, item)))
    }

    /// Sends this thread's item `i` to position `target(i)` of a new tile, or nowhere, and gives each
    /// thread its share of that tile. The targets must cover `0..len` and lie in the tile, none twice.
    /// Items past `len` are left as they were. Has a barrier.
    #[inline(always)]
    pub fn scatter(
        self,
        items: [T; N],
        target: impl Fn(usize) -> Option<usize>,
        len: usize,
        to: Arrangement,
    ) -> [T; N] {
        self.put(items, target);
        self.team.sync();
        self.fetch(items, |item| Some(self.position(to, item)).filter(|&at| at < len))
    }

    /// Replaces this thread's item `i` with the one at position `source(i)` of the tile, if there is
    /// such a source. Has a barrier.
    #[inline(always)]
    pub fn gather(
        self,
        items: [T; N],
        from: Arrangement,
        source: impl Fn(usize) -> Option<usize>,
    ) -> [T; N] {
        self.put(items, |item| Some(self.position(from, item)));
        self.team.sync();
        self.fetch(items, source)
    }

    /// [`Arrangement::load`] of blocked items, with coalesced reads. Has no barrier.
    #[inline(always)]
    pub fn load(self, source: Global<T>, padding: T) -> [T; N] {
        let striped = Arrangement::WAVE_STRIPED.of_team(self.team);
        self.rearrange(striped.load(source, padding), striped, Arrangement::BLOCKED)
    }

    /// [`Arrangement::store`] of blocked items, with coalesced writes. Has no barrier.
    #[inline(always)]
    pub fn store(self, target: Global<T>, items: [T; N]) {
        let striped = Arrangement::WAVE_STRIPED.of_team(self.team);
        striped.store(target, self.rearrange(items, Arrangement::BLOCKED, striped));
    }
}
