//! Runs the lanes of a wave, and carries out what they do together.

use super::block::Block;
use super::thread::{Reason, Reply, Site, Thread};
use super::{Kind, Report};
use fastrand::Rng;
use std::vec::Vec;

/// A thread that let others go first: at an atomic or, if `paused`, at a pause.
#[derive(Clone, Copy)]
pub(super) struct GaveWay {
    pub(super) thread: u32,
    pub(super) site: Site,
    pub(super) paused: bool,
}

pub(super) struct Wave<'a> {
    pub(super) first_thread: u32,
    pub(super) lanes: Vec<Thread<'a>>,
    /// The lanes that wait for no other.
    ready: u64,
}

impl<'a> Wave<'a> {
    pub(super) fn new(first_thread: u32, lanes: Vec<Thread<'a>>) -> Self {
        Self { first_thread, lanes, ready: 0 }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.ready != 0
    }

    pub(super) fn wake(&mut self) {
        self.ready = u64::MAX >> (64 - self.lanes.len());
    }

    /// Runs through wave operations until a lane gives way, or all are at a barrier or have left.
    pub(super) fn step(
        &mut self,
        block: &Block<'_>,
        rng: &mut Rng,
    ) -> Result<Option<GaveWay>, Report> {
        loop {
            if let Some(gave_way) = self.run_lanes(block, rng)? {
                return Ok(Some(gave_way));
            }
            let first = self.lanes[0].stop;
            if let Some(lane) = self.lanes.iter().position(|lane| !lane.stop.meets(&first)) {
                let both =
                    [0, lane].map(|lane| (self.first_thread + lane as u32, &self.lanes[lane]));
                return Err(divergence(block, both));
            }
            match first.reason {
                Reason::Ballot => self.ballot(),
                Reason::Peers => self.peers(),
                Reason::Shuffle => self.shuffle(),
                Reason::WaveSync => block.state.borrow_mut().order.sync_wave(self.first_thread),
                _ => return Ok(None),
            }
            self.wake();
        }
    }

    /// Runs each ready lane to its next stop, in a fresh order.
    fn run_lanes(&mut self, block: &Block<'_>, rng: &mut Rng) -> Result<Option<GaveWay>, Report> {
        // An odd stride visits every lane of a power of two; the flip hides the pattern.
        let width = self.lanes.len().next_power_of_two();
        let [start, stride, flip, ..] = rng.u64(..).to_le_bytes().map(usize::from);
        let mut gave_way = None;
        for turn in 0..width {
            let lane = ((start + turn * (stride | 1)) ^ flip) & (width - 1);
            if self.ready >> lane & 1 == 0 {
                continue;
            }
            let thread = self.first_thread + lane as u32;
            match self.lanes[lane].resume(block, thread) {
                Reason::Fault => return block.fault.take().map_or(Ok(gave_way), Err),
                reason @ (Reason::Atomic | Reason::Pause) => {
                    let (site, paused) = (self.lanes[lane].stop.site, reason == Reason::Pause);
                    if paused || gave_way.is_none() {
                        gave_way = Some(GaveWay { thread, site, paused });
                    }
                    // Now and then, let other blocks in between the atomics of one wave.
                    if rng.u8(..) == 0 {
                        break;
                    }
                }
                _ => self.ready &= !(1 << lane),
            }
        }
        Ok(gave_way)
    }

    fn ballot(&mut self) {
        let votes = self.lanes.iter().rev().map(|lane| u64::from(lane.stop.operand));
        let mask = votes.fold(0, |mask, vote| mask << 1 | vote);
        self.lanes.iter_mut().for_each(|lane| lane.reply = Reply { mask });
    }

    /// Matches the labels a byte at a time.
    fn peers(&mut self) {
        let used_bits = self.lanes.iter().fold(1, |bits, lane| bits | lane.stop.operand);
        let mut masks = [u64::MAX; 64];
        for shift in (0..=used_bits.ilog2()).step_by(8) {
            let byte = |lane: &Thread<'_>| usize::from((lane.stop.operand >> shift) as u8);
            let mut holders = [0u64; 256];
            for (index, lane) in self.lanes.iter().enumerate() {
                holders[byte(lane)] |= 1 << index;
            }
            for (mask, lane) in masks.iter_mut().zip(&self.lanes) {
                *mask &= holders[byte(lane)];
            }
        }
        self.lanes.iter_mut().zip(masks).for_each(|(lane, mask)| lane.reply = Reply { mask });
    }

    fn shuffle(&mut self) {
        for lane in 0..self.lanes.len() {
            let source = self.lanes[lane].stop.operand as usize;
            self.lanes[lane].reply = Reply { word: self.lanes[source].stop.word };
        }
    }
}

/// Reports two threads that wait for each other in different places.
#[cold]
pub(super) fn divergence(block: &Block<'_>, mut both: [(u32, &Thread<'_>); 2]) -> Report {
    // Blame the narrowest wait.
    both.sort_by_key(|(_, thread)| thread.stop.reason as u8);
    let [(thread, waiting), (other_thread, other)] = both;
    let other_location = other.stop.location();
    let kind = match waiting.stop.reason {
        Reason::Barrier => Kind::BarrierDivergence { other_thread, other_location },
        _ => Kind::WaveDivergence { other_thread, other_location },
    };
    block.report(thread, waiting.stop.site.into(), kind)
}
