//! What comes before a thread's items in a scan.
//!
//! Most operators get that as one total. A sum of floats keeps it in parts, one for each level of the
//! scan, and an item's result is `groups + (tiles + (waves + (lanes + own)))`. Every level adds its
//! members one by one, so the last result of a member is exactly where the next one starts. Rounding
//! keeps order, so while items are not negative the results never fall, and a zero repeats the result
//! before it. A tree of additions promises neither.

use super::segmented::Stretch;
use super::{LookBack, Visitor};
use crate::block::{self, Broadcast};
use crate::operator::Operator;
use simt::{Arena, Shared, wave};

/// The totals of what came before, at `N` levels, the nearest first.
#[derive(Clone, Copy)]
pub(super) struct Prefix<Op: Operator, const N: usize = 5> {
    pub(super) operator: Op,
    pub(super) parts: [Option<Op::Total>; N],
}

impl<Op: Operator, const N: usize> Prefix<Op, N> {
    #[inline(always)]
    pub(super) fn none(operator: Op) -> Self {
        Self { operator, parts: [None; N] }
    }

    /// Where the thread's own running total starts.
    #[inline(always)]
    pub(super) fn start(self) -> Option<Op::Total> {
        if Op::FLOAT_ZERO.is_some() {
            return Op::FLOAT_ZERO;
        }
        let mut total = None;
        for level in 0..N {
            total = self.operator.merge(self.parts[level], total);
        }
        total
    }

    /// The whole total, given the thread's `own` that ran from the [`start`](Self::start).
    #[inline(always)]
    pub(super) fn around(self, mut own: Op::Total) -> Op::Total {
        if let Some(zero) = Op::FLOAT_ZERO {
            for level in 0..N {
                own = self.operator.combine(self.parts[level].unwrap_or(zero), own);
            }
        }
        own
    }
}

/// The storage with which the threads of a tile learn their prefixes.
#[derive(Clone, Copy)]
pub(super) struct TileScan<Op: Operator> {
    tree: block::Scan<Stretch<Op::Total>>,
    thread_totals: Shared<Op::Total>,
    wave_totals: Shared<Stretch<Op::Total>>,
    earlier_tiles: Broadcast<[Option<Op::Total>; 3]>,
}

/// What a thread knows of its own tile.
#[derive(Clone, Copy)]
pub(super) struct InTile<T> {
    lanes: Option<T>,
    waves: Option<T>,
    /// Whether an earlier thread has a head, which cuts this one off from earlier tiles.
    is_cut: bool,
    /// The whole tile's. Its `heads` only says whether there are any.
    pub(super) total: Stretch<T>,
}

impl<T: Copy> InTile<T> {
    /// The thread's prefix, given the parts of its tile's.
    #[inline(always)]
    pub(super) fn after<Op>(self, earlier: [Option<T>; 3], operator: Op) -> Prefix<Op>
    where
        Op: Operator<Total = T>,
    {
        let [tiles, error, groups] = if self.is_cut { [None; 3] } else { earlier };
        Prefix { operator, parts: [self.lanes, self.waves, tiles, error, groups] }
    }
}

impl<Op: Operator> TileScan<Op> {
    const NESTS: bool = Op::FLOAT_ZERO.is_some();

    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, threads: usize) -> Self {
        assert!(threads.is_multiple_of(64), "blocks must be whole waves");
        let nested_threads = if Self::NESTS { threads } else { 0 };
        Self {
            tree: block::Scan::new(arena, threads),
            thread_totals: arena.take(nested_threads),
            wave_totals: arena.take(block::max_waves(nested_threads)),
            earlier_tiles: Broadcast::new(arena),
        }
    }

    /// Scans what the first `threads` threads `own`. Has a barrier.
    #[inline(always)]
    pub(super) fn scan(
        self,
        own: Stretch<Op::Total>,
        threads: usize,
        operator: Op,
    ) -> InTile<Op::Total> {
        if let Some(zero) = Op::FLOAT_ZERO {
            let nothing = Stretch { heads: 0, total: zero };
            let own = if simt::thread_index() < threads { own } else { nothing };
            return self.scan_one_by_one(own, nothing, operator);
        }
        let scanned = self.tree.scan_first(own, threads, |a, b| a.then(b, operator));
        let before = scanned.before.filter(|_| simt::thread_index() < threads);
        let is_cut = before.is_none_or(|before| before.heads != 0) && simt::thread_index() != 0;
        InTile { lanes: before.map(|it| it.total), waves: None, is_cut, total: scanned.total }
    }

    #[inline(always)]
    fn scan_one_by_one(
        self,
        own: Stretch<Op::Total>,
        nothing: Stretch<Op::Total>,
        operator: Op,
    ) -> InTile<Op::Total> {
        const BATCH: usize = 4;
        self.thread_totals.write(simt::thread_index(), own.total);
        let heads = wave::ballot(own.heads != 0) & wave::lanes_below();
        let counted = wave::lanes_below() & !0 << heads.checked_ilog2().unwrap_or(0);
        wave::sync();
        let mut lanes = nothing.total;
        for batch in 0..wave::lanes() / BATCH {
            let first = wave::index() * wave::lanes() + batch * BATCH;
            let totals = self.thread_totals.read_array::<BATCH>(first);
            for at in 0..BATCH {
                if counted >> (batch * BATCH + at) & 1 == 1 {
                    lanes = operator.combine(lanes, totals[at]);
                }
            }
        }
        if wave::lane() == wave::lanes() - 1 {
            let before = Stretch { heads: (heads != 0).into(), total: lanes };
            self.wave_totals.write(wave::index(), before.then(own, operator));
        }
        simt::barrier();

        let (mut total, mut waves) = (nothing, nothing);
        for wave in 0..block::waves() {
            if wave == wave::index() {
                waves = total;
            }
            total = total.then(self.wave_totals.read(wave), operator);
        }
        let is_cut = heads != 0 || waves.heads != 0;
        InTile { lanes: Some(lanes), waves: (heads == 0).then_some(waves.total), is_cut, total }
    }

    /// Posts the `total` of `tile`, and gives every thread the parts of its prefix. Has a barrier.
    #[inline(always)]
    pub(super) fn look_back(
        self,
        look_back: LookBack<Op>,
        tile: usize,
        total: Op::Total,
        operator: Op,
    ) -> [Option<Op::Total>; 3] {
        self.share(
            operator,
            #[inline(always)]
            || {
                look_back.post(tile, total);
                look_back.await_parts(tile, total, Self::NESTS)
            },
        )
    }

    /// Gives every thread the parts of a tile's prefix, which the first wave `find`s. Has a barrier.
    #[inline(always)]
    pub(super) fn share(
        self,
        operator: Op,
        find: impl FnOnce() -> [Option<Op::Total>; 3],
    ) -> [Option<Op::Total>; 3] {
        let parts = self.earlier_tiles.from_first_wave(
            #[inline(always)]
            || match find() {
                parts if Self::NESTS => parts,
                parts => [Prefix { operator, parts }.start(), None, None],
            },
        );
        if Self::NESTS { parts } else { [parts[0], None, None] }
    }
}

/// Writes the result of each item that a thread visits into workgroup memory.
pub(super) struct Rescan<Op: Operator> {
    prefix: Prefix<Op>,
    running: Option<Op::Total>,
    exclusive: bool,
    results: Shared<Op::Output>,
    first_position: usize,
}

impl<Op: Operator> Rescan<Op> {
    /// The first of `results` is that of the item at `first_position`. A thread that starts an
    /// exclusive scan has its `initial` total, and an empty prefix.
    #[inline(always)]
    pub(super) fn new(
        prefix: Prefix<Op>,
        initial: Option<Op::Total>,
        exclusive: bool,
        results: Shared<Op::Output>,
        first_position: usize,
    ) -> Self {
        Self { prefix, running: initial.or(prefix.start()), exclusive, results, first_position }
    }
}

impl<Op: Operator> Visitor<Op::Item> for Rescan<Op> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [Op::Item; N], first: usize) {
        let operator = self.prefix.operator;
        let results: [_; N] = core::array::from_fn(|at| {
            let through = operator.extend(self.running, operator.lift(items[at], first + at));
            let before = self.running.replace(through);
            let own = before.filter(|_| self.exclusive).unwrap_or(through);
            operator.finish(self.prefix.around(own))
        });
        self.results.write_array(first - self.first_position, results);
    }
}
