//! Reductions of segments and of runs of keys, in one launch that reads each item once.
//!
//! Only two things in a tile depend on earlier tiles: the total of the first segment that ends in it,
//! and the numbers of its runs. All else is done before the look-back's result is there.

mod runs;
mod walk;

pub use runs::Runs;

use super::carry::{Carry, Stretch};
use super::launch::{Launch, Storage};
use super::{Heads, Input};
use crate::block::{self, Broadcast};
use crate::config::ScanConfig;
use crate::operator::Operator;
use crate::source::Source;
use runs::{HeadIndex, Room, Route};
use simt::{Arena, Global, KernelInfo, wave};
use walk::Walk;

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator, S = Global<<Op as Operator>::Item>> {
    /// The items, and their segments or keys. Flags give no results.
    pub input: Input<Op, S>,
    /// A place for each segment; or for each run of keys, as far as it goes.
    pub output: Global<Op::Output>,
    /// What else keys give.
    pub runs: Runs,
    /// The result of a segment with no items, if `has_empty`; otherwise its place is left as it is.
    pub empty: Op::Output,
    /// See `empty`.
    pub has_empty: bool,
}

/// This kernel's shape, from which [`Tiling`](crate::device::Tiling) gives its grid. Any more
/// blocks help to check offsets.
pub const fn info<Op: Operator>(config: ScanConfig) -> KernelInfo {
    let mut arena = Arena::new();
    let storage = Storage::<Op>::new(&mut arena, config);
    Extra::new(&mut arena, config, &storage);
    storage.info(arena, config)
}

/// The workgroup memory that a reduction needs beyond its [`Storage`].
struct Extra<Op: Operator> {
    room: Room,
    scan: block::Scan<Stretch<Op::Total>>,
    prefix: Broadcast<Carry<Op::Total>>,
}

impl<Op: Operator> Extra<Op> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: ScanConfig, storage: &Storage<Op>) -> Self {
        let tile_items = storage.results.items.len();
        Self {
            room: Room::new::<Op::Item>(arena, config.threads, tile_items),
            scan: block::Scan::new(arena, config.threads),
            prefix: Broadcast::new(arena),
        }
    }
}

/// Reduces the segments or runs that end in the next tile.
#[inline(always)]
pub fn run<Op: Operator, const LANES: usize>(
    params: &Params<Op, impl Source<Item = Op::Item>>,
    config: ScanConfig,
) {
    let Params { input, output, runs, .. } = params;
    let mut arena = Arena::new();
    let storage = Storage::<Op>::new(&mut arena, config);
    let Extra { room, scan, prefix } = Extra::new(&mut arena, config, &storage);
    let (operator, results, bits) = (input.operator, storage.results.items, storage.heads);
    let launch = Launch::new(input, storage, config, |segment| {
        if params.has_empty {
            output.write(segment, params.empty);
        }
    });
    if launch.spares_block() {
        if simt::thread_index() == 0 && simt::block_index() == 0 && !runs.count.is_empty() {
            runs.finish(0, 0, input.length);
        }
        return;
    }

    // Total the items, thread by thread and then across the block.
    let tile = launch.load::<LANES>(room.samples());
    let (chunk, tile_start) = (tile.chunk, tile.chunk.tile_start);
    let mut walk = Walk::new(operator, tile, results);
    launch.visit(tile, &mut walk);
    let (own, threads) = launch.stretch(tile, walk.running);
    let scanned = scan.scan_first(own, threads, |a, b| a.then(b, operator));
    let (look_back, carry) = (launch.look_back(), scanned.total.carry());
    if wave::index() == 0 {
        look_back.post(tile.index as usize, carry);
    }
    let rank = scanned.before.map_or(0, |before| before.heads);
    let lead = walk.mend_lead(scanned.before.map(|before| before.total), chunk.start());

    // Note where the runs are, and learn what came before.
    let index = HeadIndex::new(room, scanned.total.heads);
    if let Heads::Keys(_) = input.heads {
        index.note(tile, rank);
    }
    let prefix = prefix.from_first_wave(
        #[inline(always)]
        || {
            if let Heads::Segments(_) = input.heads
                && let Some(neighbour) = launch.cut_off_by_neighbour(tile.index as usize, carry)
            {
                return neighbour;
            }
            look_back.await_prefix(tile.index as usize, carry).unwrap_or(carry)
        },
    );
    let prefix = Some(prefix).filter(|_| tile.index != 0);

    // One thread knows the total of the tile's items before its first head.
    let ends_tile = chunk.present() != 0 && chunk.start() + chunk.present() == chunk.tile_len;
    let knows_lead = chunk.present() != 0 && rank == 0 && (tile.heads != 0 || ends_tile);
    let carried = prefix.map(|carry| carry.total);
    let keep = |place: usize, total: Option<Op::Total>| {
        if let Some(total) = total.filter(|_| place < output.len()) {
            output.write(place, operator.finish(total));
        }
    };
    match input.heads {
        Heads::Segments(segments) => {
            let write = |segment, result| {
                output.write(segment, operator.count_from(result, segments.origin(segment)));
            };
            let mut ending = bits.ending();
            let continues = tile.index != 0 && bits.onward(0) & 1 == 0;
            if continues
                && let Some(segment) = ending.next()
                && knows_lead
                && segment < output.len()
                && let Some(total) = operator.merge(carried, lead)
            {
                write(segment, operator.finish(total));
            }
            let items = tile_start..tile_start + chunk.tile_len;
            let write = |segment, last| write(segment, results.read(last));
            segments.cut(launch.span.end).for_each_end(ending, items, write);
        }
        Heads::Keys(keys) => {
            // A head ends the run before it, and the end of the input ends the last.
            let earlier = prefix.map_or(0, |carry| carry.heads as usize);
            if knows_lead && tile.heads != 0 && earlier != 0 {
                keep(earlier - 1, operator.merge(carried, lead));
            }
            if ends_tile && tile.index + 1 == launch.tiles {
                let count = earlier + scanned.total.heads as usize;
                keep(count - 1, Some(scanned.total.total_after(carried, operator)));
                runs.finish(count, output.len(), input.length);
            }
            let route = Route {
                keys,
                tile_start,
                tile_len: chunk.tile_len,
                heads: bits,
                results,
                earlier_runs: earlier,
                runs: *runs,
                totals: *output,
            };
            index.write_runs(route);
        }
        Heads::Flags(_) => {}
    }
}
