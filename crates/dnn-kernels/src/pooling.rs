//! Max and mean pooling, with a thread for each run of a pixel's channels.

use crate::data::Data;
use crate::layout::{ABSENT, Divisor, Place};
use crate::operand::{Elements, Operand};
use crate::window::Window;
use crate::{RUN, grid_thread, rolled, run_len, shifted, unrolled};

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pooling {
    pub threads: u32,
    pub channels: u32,
    pub taps: u32,
    /// Neighbouring threads take neighbouring channels, or else neighbouring pixels. `neighbours`
    /// is how many runs or pixels there are.
    pub is_channels_last: bool,
    pub neighbours: Divisor,
    pub is_max: bool,
    /// Whether padding counts, as zeros.
    pub counts_padding: bool,
    pub window: Window,
    pub x: Data,
    /// These are in the order of pixels and then channels.
    pub out: Operand,
    pub indices: Operand,
}

impl Pooling {
    #[inline(always)]
    pub(crate) fn run(&self) {
        let thread = grid_thread() as u32;
        if thread >= self.threads {
            return;
        }
        let (slow, fast) = self.neighbours.split(thread);
        let (pixel, run) = if self.is_channels_last { (slow, fast) } else { (fast, slow) };
        let channel = run * RUN as u32;
        let (position, len) = (pixel * self.channels + channel, run_len(channel, self.channels));

        let (mut sums, mut peaks, mut winners) = ([0.0; RUN], [f32::NEG_INFINITY; RUN], [-1; RUN]);
        let (mut count, corner) = (0u32, self.window.corner(pixel, channel));
        for tap in rolled(0..self.taps) {
            let under = corner.plus(self.window.reach(tap, 0));
            let (offset, index) = match self.window.offset(under) {
                Some(offset) => (offset, self.window.index_in_plane(under) as i32),
                None if self.counts_padding => (ABSENT, -1),
                None => continue,
            };
            let place = Place { offset, step: self.window.channel_stride, room: u32::MAX };
            let x = self.x.read(self.x.access(len, |_| place));
            if self.is_max {
                for at in 0..RUN {
                    if count == 0 || x[at] > peaks[at] || x[at].is_nan() && !peaks[at].is_nan() {
                        (peaks[at], winners[at]) = (x[at], index);
                    }
                }
            } else {
                sums = unrolled(|at| sums[at] + f64::from(x[at]));
            }
            count += 1;
        }

        if !self.is_max {
            let share = 1.0 / f64::from(count.max(1));
            peaks = unrolled(|at| (sums[at] * share) as f32);
        }
        self.out.write(position, len, peaks);
        for at in rolled(0..if self.indices.data.is_missing() { 0 } else { len }) {
            let offset = self.indices.layout.place(position + at).offset;
            self.indices.data.write_integer(offset, winners[0]);
            winners = shifted(winners, winners[0]);
        }
    }
}
