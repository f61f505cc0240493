//! Brings an operand's slices to workgroup memory. A *slice* is a tile's rows, over one step's depth.

use simt::{Shared, VECTOR_BYTES};

use super::cores::Core;
use super::sides::Side;
use crate::data::Access;
use crate::layout::ABSENT;
use crate::{RUN, rolled, unrolled};

/// The most threads that stand side by side along a slice's rows.
const MOST_ABREAST: usize = 32;

/// One operand, for one block.
pub(super) struct Feed<'a, S: Side> {
    side: &'a S,
    /// Its part of each row's place.
    rows: Shared<S::Part>,
    /// The operand's whole depth.
    depth: u32,
    march: March,
}

/// How a thread's pieces follow each other in a slice that lies wholly within a plain matrix. Nearly
/// all of a large product's slices do, and then take an addition or two for each copy.
#[derive(Clone, Copy)]
struct March {
    /// How many slices are such.
    steps: u32,
    /// The first piece's offset, and what each piece and each step add to it.
    from: [u32; 3],
    /// Its index in a slice, and what each piece adds to that.
    to: [u32; 2],
}

/// Neighbouring elements that a thread moves together.
#[derive(Clone, Copy)]
struct Piece {
    row: usize,
    k: usize,
    offset: Option<u32>,
}

impl<'a, S: Side> Feed<'a, S> {
    /// For the tile from row `first` on. A barrier must follow.
    #[inline(always)]
    pub(super) fn new<C: Core>(
        side: &'a S,
        table: Shared<S::Part>,
        batch: u32,
        first: u32,
        [rows, depth]: [u32; 2],
    ) -> Self {
        let (grain, mut at) = (side.grain(), simt::thread_index());
        // Rows past the end repeat earlier ones, whose sums are then dropped.
        let in_run = if grain.has_runs && grain.is_along_rows { RUN as u32 - 1 } else { 0 };
        while at < table.len() {
            let row = first + simt::rolled(at as u32);
            table.write(at, side.row(batch, if row < rows { row } else { row & in_run }));
            at += simt::block_threads();
        }

        let mut feed =
            Self { side, rows: table, depth, march: March { steps: 0, from: [0; 3], to: [0; 2] } };
        let len = feed.marching_len::<C>();
        let is_even = !grain.is_along_rows || table.len() / len <= MOST_ABREAST;
        if let Some(strides) = side.strides()
            && first + table.len() as u32 <= rows
            && C::holds(side.data().kind)
            && (len == 1 || feed.has_runs() && is_even)
        {
            let place = |thread, nth| match grain.is_along_rows {
                true => feed.place::<C, true>(thread, len, nth),
                false => feed.place::<C, false>(thread, len, nth),
            };
            let (own, onward) = (place(simt::thread_index(), 0), place(0, 1));
            let corner = side.join(side.row(batch, first), side.depth(0)).unwrap_or(0);
            let offset = |[row, k]: [usize; 2]| {
                (row as u32)
                    .wrapping_mul(strides[0])
                    .wrapping_add((k as u32).wrapping_mul(strides[1]))
            };
            let index = |place| C::index(table.len(), feed.is_transposed::<C>(), place) as u32;
            let from =
                [corner.wrapping_add(offset(own)), offset(onward), offset([0, C::CONFIG.depth])];
            let to = [index(own), index(onward)];
            feed.march = March { steps: depth / C::CONFIG.depth as u32, from, to };
        }
        feed
    }

    #[inline(always)]
    fn has_runs(&self) -> bool {
        self.side.grain().has_runs && self.side.data().bytes.is_vector_aligned()
    }

    /// The elements in a piece of a [`March`]: a vector's, unless they must be transposed.
    #[inline(always)]
    fn marching_len<C: Core>(&self) -> usize {
        let is_turned = C::ALWAYS_TRANSPOSES && !self.side.grain().is_along_rows;
        if is_turned { 1 } else { VECTOR_BYTES / size_of::<C::Item>() }
    }

    /// Whether its slices have a line for each depth, and not for each row.
    #[inline(always)]
    pub(super) fn is_transposed<C: Core>(&self) -> bool {
        C::ALWAYS_TRANSPOSES || self.side.grain().is_along_rows
    }

    /// Fills `slice` for a `step`, or starts copies that will.
    #[inline(always)]
    pub(super) fn fill<C: Core>(&self, slice: Shared<C::Item>, step: u32) {
        let start = step * C::CONFIG.depth as u32;
        if step < self.march.steps && self.marching_len::<C>() == 1 {
            self.march::<C, { size_of::<f32>() }>(slice, step);
        } else if step < self.march.steps {
            self.march::<C, VECTOR_BYTES>(slice, step);
        } else if self.side.grain().is_along_rows {
            self.fill_along::<C, true>(slice, start);
        } else {
            self.fill_along::<C, false>(slice, start);
        }
    }

    /// Starts a copy of `BYTES` for each piece.
    #[inline(always)]
    fn march<C: Core, const BYTES: usize>(&self, slice: Shared<C::Item>, step: u32) {
        let (March { from, to, .. }, size) = (self.march, size_of::<C::Item>());
        let first = from[0].wrapping_add(step.wrapping_mul(from[2]));
        for nth in 0..(self.rows.len() * C::CONFIG.depth * size / BYTES / C::THREADS) as u32 {
            let offset = first.wrapping_add(nth.wrapping_mul(from[1])) as usize * size;
            let index = (to[0] + nth * to[1]) as usize * size;
            slice.cast::<u8>().start_fill::<BYTES>(index, self.side.data().bytes, Some(offset));
        }
    }

    #[inline(always)]
    fn fill_along<C: Core, const ROWS: bool>(&self, slice: Shared<C::Item>, start: u32) {
        let (data, has_runs) = (self.side.data(), self.has_runs());
        let is_stored_alike = C::holds(data.kind);
        let index = |row, k| C::index(self.rows.len(), C::ALWAYS_TRANSPOSES || ROWS, [row, k]);
        let elements = self.rows.len() * C::CONFIG.depth / C::THREADS;
        let pieces = |len| self.pieces::<C, ROWS>(start, len);

        if has_runs && is_stored_alike && (ROWS || !C::ALWAYS_TRANSPOSES) {
            let (bytes, size) = (slice.cast::<u8>(), size_of::<C::Item>());
            let len = VECTOR_BYTES / size;
            in_batches(elements / len, pieces(len), |Piece { row, k, offset }| {
                let offset = offset.map(|offset| offset as usize * size);
                bytes.start_fill::<VECTOR_BYTES>(index(row, k) * size, data.bytes, offset);
            });
        } else if const { size_of::<C::Item>() == size_of::<u32>() } && is_stored_alike {
            in_batches(elements, pieces(1), |Piece { row, k, offset }| {
                let offset = offset.map(|offset| offset as usize);
                slice.cast::<u32>().start_fill::<1>(index(row, k), data.bytes.cast(), offset);
            });
        } else if C::ALWAYS_TRANSPOSES && has_runs {
            let piece = pieces(RUN);
            for nth in rolled(0..(elements / RUN) as u32) {
                let Piece { row, k, offset } = piece(nth as usize);
                let run = C::read(data, offset.map_or(Access::Apart([ABSENT; RUN]), Access::Dense));
                for at in 0..RUN {
                    let index = if ROWS { index(row + at, k) } else { index(row, k + at) };
                    slice.write(index, run[at]);
                }
            }
        } else {
            let piece = pieces(1);
            for turn in rolled(0..(elements / RUN) as u32) {
                let pieces = unrolled(|at| piece(turn as usize * RUN + at));
                let offsets = unrolled(|at| pieces[at].offset.unwrap_or(ABSENT));
                let items = C::read(data, Access::Apart(offsets));
                for at in 0..RUN {
                    slice.write(index(pieces[at].row, pieces[at].k), items[at]);
                }
            }
        }
    }

    /// The row and the depth of a thread's `nth` piece of `len` elements. Neighbouring threads take
    /// neighbours in memory, and each thread keeps to one depth for as long as it can.
    #[inline(always)]
    fn place<C: Core, const ROWS: bool>(
        &self,
        thread: usize,
        len: usize,
        nth: usize,
    ) -> [usize; 2] {
        let rows = self.rows.len();
        let abreast = if ROWS { MOST_ABREAST.min(rows / len) } else { C::CONFIG.depth / len };
        let (along, line, lines) = (thread % abreast, thread / abreast, C::THREADS / abreast);
        let turns = (rows / len / abreast).max(1);
        // Either order of rows keeps the writes of a wave in different banks.
        match len {
            _ if ROWS => [(along + nth % turns * abreast) * len, line + nth / turns * lines],
            1 => [line + nth * lines, along],
            _ => [line * (rows / lines) + nth, along * len],
        }
    }

    /// Finds this thread's `nth` piece of the slice from depth `start` on.
    #[inline(always)]
    fn pieces<C: Core, const ROWS: bool>(&self, start: u32, len: usize) -> impl Fn(usize) -> Piece {
        // Slices at the edges are few, and their places are not worth registers.
        let thread = simt::opaque(simt::thread_index() as u32) as usize;
        let depth_at = move |k: usize| self.side.depth(start + k as u32);
        let only_depth = (!ROWS).then(|| depth_at(self.place::<C, ROWS>(thread, len, 0)[1]));
        #[inline(always)]
        move |nth| {
            let [row, k] = self.place::<C, ROWS>(thread, len, nth);
            let offset =
                self.side.join(self.rows.read(row), only_depth.unwrap_or_else(|| depth_at(k)));
            Piece { row, k, offset: offset.filter(|_| start + (k as u32) < self.depth) }
        }
    }
}

/// Finds several of `count` pieces before it copies any, since reads of workgroup memory and copies
/// to it wait for each other.
#[inline(always)]
fn in_batches(count: usize, piece: impl Fn(usize) -> Piece, copy: impl Fn(Piece)) {
    for batch in 0..count.div_ceil(RUN) {
        let pieces = unrolled(|at| piece((batch * RUN + at).min(count - 1)));
        for at in 0..RUN {
            if batch * RUN + at < count {
                copy(pieces[at]);
            }
        }
    }
}
