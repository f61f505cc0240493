//! A resident block: what its threads share, and the turns that its waves take.

use super::grid::Grid;
use super::memory::{Order, SharedMemory};
use super::stacks::Stack;
use super::thread::{Reason, Thread};
use super::wave::{self, GaveWay, Wave};
use super::{Kind, Location, Report};
use core::cell::{Cell, RefCell};
use fastrand::Rng;
use std::vec::Vec;

/// The part of a block that its running threads reach.
pub(super) struct Block<'a> {
    pub(super) grid: &'a Grid,
    pub(super) index: u32,
    pub(super) state: RefCell<State>,
    pub(super) fault: Cell<Option<Report>>,
}

pub(super) struct State {
    pub(super) order: Order,
    pub(super) shared: SharedMemory,
    /// For each thread, the copies that it has not awaited, from the oldest on.
    pub(super) copies: Vec<Vec<PendingCopy>>,
}

#[derive(Clone)]
pub(super) struct PendingCopy {
    /// `None` stands for zeros.
    pub(super) from: Option<*const u8>,
    pub(super) to: *mut u8,
    pub(super) bytes: usize,
    /// How many batches have been closed since it started.
    pub(super) age: u32,
}

impl Block<'_> {
    pub(super) fn report(&self, thread: u32, location: Location, kind: Kind) -> Report {
        Report { kernel: self.grid.kernel.name, block: self.index, thread, location, kind }
    }
}

/// How a block's turn ended.
pub(super) enum Turn {
    PassedBarrier,
    GaveWay(GaveWay),
    Finished,
}

/// A place for one resident block, with the threads to run it.
pub(super) struct Slot<'a> {
    waves: Vec<Wave<'a>>,
    pub(super) block: Block<'a>,
}

impl<'a> Slot<'a> {
    /// # Safety
    /// As for [`launch`](super::launch), for as long as the slot lives.
    pub(super) unsafe fn new(grid: &'a Grid, params: *const u8, stacks: &'a mut [Stack]) -> Self {
        let waves = stacks.chunks_mut(grid.lanes as usize).zip(0..).map(|(stacks, wave)| {
            // SAFETY: the caller's contract.
            let thread = |stack| unsafe { Thread::new(stack, grid.kernel.entry, params) };
            Wave::new(wave * grid.lanes, stacks.iter_mut().map(thread).collect())
        });
        let info = grid.kernel.info;
        let state = RefCell::new(State {
            order: Order::new(grid.blocks, info.threads, grid.lanes),
            shared: SharedMemory::new(info.shared_bytes as usize),
            copies: std::vec![Vec::new(); info.threads as usize],
        });
        let block = Block { grid, index: 0, state, fault: Cell::new(None) };
        Self { waves: waves.collect(), block }
    }

    /// Makes this the place of block `index`.
    pub(super) fn start(&mut self, index: u32) {
        self.block.index = index;
        let state = self.block.state.get_mut();
        state.order.restart(self.block.grid.global.borrow_mut().admit(index));
        state.shared.poison();
        state.copies.iter_mut().for_each(Vec::clear);
        self.waves.iter_mut().for_each(Wave::wake);
    }

    /// Gives each ready wave one step, in a fresh order.
    pub(super) fn turn(&mut self, rng: &mut Rng) -> Result<Turn, Report> {
        rng.shuffle(&mut self.waves);
        let mut turn = None;
        for wave in self.waves.iter_mut().filter(|wave| wave.is_ready()) {
            if let Some(gave_way) = wave.step(&self.block, rng)?
                && (gave_way.paused || turn.is_none())
            {
                turn = Some(Turn::GaveWay(gave_way));
            }
        }
        turn.map_or_else(|| self.meet(), Ok)
    }

    /// Settles a block all of whose waves have arrived.
    fn meet(&mut self) -> Result<Turn, Report> {
        let mut leaders = self.waves.iter().map(|wave| (wave.first_thread, &wave.lanes[0]));
        let first = (self.waves[0].first_thread, &self.waves[0].lanes[0]);
        if let Some(other) = leaders.find(|(_, leader)| !leader.stop.meets(&first.1.stop)) {
            return Err(wave::divergence(&self.block, [first, other]));
        }
        if first.1.stop.reason == Reason::Exit {
            return Ok(Turn::Finished);
        }
        self.block.state.get_mut().order.sync_block();
        self.waves.iter_mut().for_each(Wave::wake);
        Ok(Turn::PassedBarrier)
    }
}
