//! Zeroing a small output within the launch that counts, which saves a launch.

use crate::device::Board;
use simt::{Global, wave};

/// Who zeroes the counts.
#[derive(Clone, Copy, Debug)]
#[repr(C, u32)]
pub enum Clearing {
    /// They are zero at the launch.
    Done,
    /// The first block to start. The board has [`BOARD_WORDS`](Self::BOARD_WORDS).
    ByFirstBlock(Board),
}

impl Clearing {
    /// The most counts that are worth leaving to one wave.
    pub const MAX_BINS: usize = 4096;
    /// The size of the board.
    pub const BOARD_WORDS: usize = Board::words::<u32>(1);

    /// After the next barrier, each of the `outputs` has been zeroed once in this launch. Only the
    /// last wave waits for that, while the others start to count.
    #[inline(always)]
    pub(super) fn ensure(self, outputs: usize, output: impl Fn(usize) -> Global<u64>) {
        let Self::ByFirstBlock(board) = self else { return };
        if wave::index() != simt::block_threads() / wave::lanes() - 1 {
            return;
        }
        let (blocks, leads) = (simt::grid_blocks(), wave::lane() == 0);
        let is_cleared = board.mailboxes::<u32>();
        if blocks > 1 && !wave::any(leads && board.draw_ticket(blocks) == 0) {
            if leads {
                is_cleared.wait(0);
                simt::acquire_fence();
            }
            return;
        }
        for counts in (0..outputs).map(output) {
            let mut bin = wave::lane();
            while bin < counts.len() {
                counts.write(bin, 0);
                bin += wave::lanes();
            }
        }
        wave::sync();
        if blocks > 1 && leads {
            simt::release_fence();
            is_cleared.post(0, 1);
        }
    }
}
