//! How rows are dealt out to blocks and threads.

use crate::block::Broadcast;
use crate::config::{ScanConfig, lanes};
use crate::device::Board;
use crate::device::segmented::Segments;
use simt::{Arena, KernelInfo, wave};

/// The tiles and teams of one launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Plan {
    pub(super) row_len: usize,
    pub(super) rows: usize,
    /// The tiles of each row, if that is more than one.
    pub(super) pieces: usize,
    rows_per_tile: u32,
    /// The logarithm of a team's threads.
    team_shift: u32,
    /// The items of each member.
    pub(super) chunk: u32,
    /// A little over 2^32 divided by the length of a row.
    pub(super) reciprocal: u32,
    is_local: bool,
    /// Whether one block takes all of a row's pieces in turn.
    pub(super) is_serial: bool,
}

/// One block's part of the input.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) tile: usize,
    pub(super) first_row: usize,
    pub(super) rows: u32,
    pub(super) piece: usize,
    /// Where its items start, and how many of them count.
    pub(super) start: usize,
    pub(super) len: u32,
    /// The items that it has of each whole row.
    pub(super) width: u32,
    /// Whether its last row has no more items that count.
    pub(super) ends_row: bool,
}

/// One thread's chunk of a row.
#[derive(Clone, Copy)]
pub(super) struct Share {
    /// The row's number in the tile.
    pub(super) row: u32,
    /// The first item's place in the tile's part of the row.
    pub(super) column: u32,
    pub(super) len: u32,
    /// What the operator is told of that item.
    pub(super) position: usize,
}

impl Plan {
    /// The plan of a kernel with this `info`, for `segments` that have one size.
    pub fn new(info: &KernelInfo, segments: Segments, compute_units: usize) -> Self {
        let [tile_items, lanes, ..] = info.config.map(|word| (word as usize).max(1));
        let (row_len, threads) = (segments.size(), info.threads as usize);
        // Chunks of an odd number of vectors, or else of items, meet no bank conflicts.
        let unit = if row_len.is_multiple_of(lanes) { lanes } else { 1 };
        let longest = tile_items / threads - usize::from(unit != lanes);
        let team = row_len.div_ceil(longest).min(threads).next_power_of_two();
        // The pieces of a long row are about equal, so that none holds a tile for a few items.
        let chunks = row_len.div_ceil(longest * team) * team;
        let chunk = match longest.min((row_len.div_ceil(chunks * unit) | 1) * unit) {
            // A gap after each pair of vectors would take a third of the tile, to spare a mild conflict.
            _ if team == 1 && row_len == 2 * lanes => row_len,
            chunk => chunk,
        };
        // A thread that takes whole rows takes no more than leave a tile for each compute unit.
        let rows_each = (segments.count() / (compute_units * threads)).max(1);
        let rows_per_tile =
            if team == 1 { (tile_items / chunk).min(rows_each * threads) } else { threads / team };
        Self {
            row_len,
            rows: segments.count(),
            pieces: row_len.div_ceil(chunk * team),
            rows_per_tile: rows_per_tile as u32,
            team_shift: team.ilog2(),
            chunk: chunk as u32,
            reciprocal: ((1 << u32::BITS) / row_len.max(2) as u64 + 1) as u32,
            is_local: segments.is_local(),
            is_serial: false,
        }
    }

    /// The same plan for a reduction, in which a block takes a whole row if there are rows enough. That
    /// spares it a ticket and a wait, and a wave has a lane for the total of each piece.
    pub fn serial_if_many(self, compute_units: usize) -> Self {
        const ROWS_PER_UNIT: usize = 8;
        let is_serial = (2..=wave::MIN_LANES).contains(&self.pieces)
            && self.rows >= ROWS_PER_UNIT * compute_units;
        Self { is_serial, ..self }
    }

    /// How many tiles there are. Even with no rows, one checks a length held on the device.
    pub fn tiles(self) -> usize {
        let blocks_each = if self.is_serial { 1 } else { self.pieces };
        (self.rows.div_ceil(self.rows_per_tile as usize) * blocks_each).max(1)
    }

    /// The shape of a kernel whose items are `T`s, with its storage in `arena`.
    pub(super) const fn info<T>(config: ScanConfig, arena: Arena) -> KernelInfo {
        let tile_items = config.threads * config.vectors * lanes::<T>();
        assert!(
            config.threads.is_power_of_two() && config.threads >= 64,
            "teams must fill a block"
        );
        assert!(tile_items <= 1 << u16::BITS, "a place in a tile must fit 16 bits");
        config.info(arena, tile_items).with_config([tile_items, lanes::<T>()])
    }

    /// The threads of each row.
    #[inline(always)]
    pub(super) fn team(self) -> u32 {
        1 << self.team_shift
    }

    /// This thread's place in its team.
    #[inline(always)]
    pub(super) fn member(self) -> u32 {
        simt::thread_index() as u32 & (self.team() - 1)
    }

    /// This block's window on the first `len` items. Pieces wait for each other, so they draw tickets.
    #[inline(always)]
    pub(super) fn window(self, len: usize, board: Board, ticket: Broadcast<usize>) -> Window {
        let (mut tile, per_tile) = (simt::block_index(), self.rows_per_tile as usize);
        let (mut first_row, mut piece) = (tile * per_tile, 0);
        if self.pieces > 1 && !self.is_serial {
            tile = ticket.from_first_thread(|| board.draw_ticket(simt::grid_blocks()));
            first_row = (tile as u32 / self.pieces as u32) as usize;
            piece = tile - first_row * self.pieces;
        }
        self.window_at(len, tile, first_row, piece)
    }

    /// The window on a `piece` of the rows from `first_row` on.
    #[inline(always)]
    pub(super) fn window_at(
        self,
        len: usize,
        tile: usize,
        first_row: usize,
        piece: usize,
    ) -> Window {
        let (rows, piece_len) = (
            (self.rows_per_tile as usize).min(self.rows - first_row),
            self.chunk << self.team_shift,
        );
        let column = piece * piece_len as usize;
        let width = (self.row_len - column).min(piece_len as usize);
        let start = (first_row * self.row_len + column).min(len);
        let end = len.min(start + rows * width);
        let ends_row = piece + 1 == self.pieces || end == len;
        let (rows, len, width) = (rows as u32, (end - start) as u32, width as u32);
        Window { tile, first_row, rows, piece, start, len, width, ends_row }
    }

    /// The row that this thread starts with. One that is a team by itself goes on a block further.
    #[inline(always)]
    pub(super) fn first_row(self) -> u32 {
        simt::thread_index() as u32 >> self.team_shift
    }

    /// This thread's chunk of the window's `row`, which is empty if there is no such row.
    #[inline(always)]
    pub(super) fn share(self, window: Window, row: u32) -> Share {
        let (column, row_start) = (self.member() * self.chunk, row * window.width);
        let present = window.len.saturating_sub(row_start).min(window.width);
        let position = match self.is_local {
            true => window.piece * (self.chunk << self.team_shift) as usize,
            false => window.start + row_start as usize,
        };
        let len = present.saturating_sub(column).min(self.chunk);
        Share { row, column, len, position: position + column as usize }
    }
}
