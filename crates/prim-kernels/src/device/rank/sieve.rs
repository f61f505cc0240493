//! One read of long rows, by many blocks, that keeps little more than their first ranks.
//!
//! The blocks with a row's first [parts](Parts) sample the whole row for a bound, while the others
//! prefetch. Each then marks its entries under the bound in a bitmap, and copies those out in order.
//! What is kept makes a short row with the same first ranks as the long one, and the same ties.

use super::marks::Marks;
use super::parts::Part;
pub use super::sample::SAMPLERS;
use super::sample::{Plan, Sampler};
use super::{Bounds, Entry, Parts, Row, checked_rows, prefetch_start};
use crate::bits::Bits;
use crate::block::{Broadcast, for_each_index};
use crate::comparator::NumberOrder;
use crate::config::RankConfig;
use crate::device::segmented::Segments;
use crate::device::{Board, Length, LookBack, Mailboxes};
use crate::operator::WrappingSum;
use crate::wave::Group;
use simt::{Arena, Global, KernelInfo, Shared};

type Counts = LookBack<WrappingSum<u64>>;

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The keys.
    pub keys: Global<B>,
    /// How many of them count.
    pub length: Length,
    /// At least one, each of under 2^32 items.
    pub rows: Segments,
    /// How many ranks of each are wanted: at least one.
    pub wanted: usize,
    /// None is longer than a tile.
    pub parts: Parts<B>,
    /// Of [`board_words`] words.
    pub board: Board,
    /// Nothing, or for a lone row two words. The first gets how many items were kept, if that will do.
    /// Otherwise the second gets the row's length. The other is left as it is.
    pub verdict: Global<u64>,
    /// The keys' order.
    pub order: NumberOrder<B>,
}

/// The words that the board needs: a look-back over the parts, and some entries for each.
pub const fn board_words(info: &KernelInfo, parts: usize) -> usize {
    Board::words::<u64>(Counts::mailboxes(parts) + 2 * parts * part_entries(info.threads as usize))
}

/// A part's bound, and the least sample of each of its groups of lanes.
#[inline(always)]
const fn part_entries(threads: usize) -> usize {
    1 + threads / SAMPLERS
}

/// How a kernel with this `info` samples a row of `len`, with or without [`SAMPLERS`].
#[derive(Clone, Copy)]
pub struct Sampling {
    plan: Plan,
    threads: u32,
    len: u32,
    wanted: usize,
}

impl Sampling {
    /// For a row of at least [`least_len`].
    pub fn new(info: &KernelInfo, len: u32, wanted: usize, is_spread: bool) -> Self {
        let plan = Plan::for_many_blocks(len, wanted as u32, info.threads, is_spread);
        Self { plan, threads: info.threads, len, wanted }
    }

    /// The room that what is kept needs, unless the sample is freakish.
    pub fn room(self) -> usize {
        self.plan.most_under_bound(self.len, self.threads).clamp(self.wanted, self.len as usize)
    }

    /// The positions that are sampled, so that tests can mislead the sieve.
    pub fn positions(self) -> impl Iterator<Item = usize> {
        let Self { plan, threads, len, .. } = self;
        (0..plan.draws * threads)
            .map(move |at| plan.position(len, threads, at % threads, at / threads) as usize)
    }
}

/// The shortest row that is sieved for `wanted` ranks.
pub const fn least_len(wanted: usize) -> usize {
    Plan::least_len(wanted)
}

/// This kernel's shape. The grid needs a block for each part.
pub const fn info<B: Bits>(config: RankConfig) -> KernelInfo {
    let mut arena = Arena::new();
    let storage = Storage::<B>::new(&mut arena, config);
    config.info(arena).with_config([storage.marks.capacity()])
}

/// The [entries](part_entries) of each part, after the look-back's mailboxes.
#[derive(Clone, Copy)]
struct EntryBoard(Mailboxes<u64>);

impl EntryBoard {
    const BOUND: usize = 0;
    const SAMPLES: usize = 1;

    #[inline(always)]
    fn of(board: Board) -> Self {
        Self(board.mailboxes().skip(Counts::mailboxes(simt::grid_blocks())))
    }

    #[inline(always)]
    fn mailbox(part: usize, at: usize) -> usize {
        2 * (part * part_entries(simt::block_threads()) + at)
    }

    #[inline(always)]
    fn post<B: Bits>(self, part: usize, at: usize, entry: Entry<B>) {
        self.0.post(Self::mailbox(part, at), entry.key.into());
        self.0.post(Self::mailbox(part, at) + 1, entry.tie.into());
    }

    #[inline(always)]
    fn wait<B: Bits>(self, part: usize, at: usize) -> Entry<B> {
        let mailbox = Self::mailbox(part, at);
        loop {
            match (self.0.poll(mailbox), self.0.poll(mailbox + 1)) {
                (Some(key), Some(tie)) => return Entry { key: B::truncate(key), tie: tie as u32 },
                _ => simt::pause(100),
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Storage<B> {
    /// The block's ticket, and its part. Here they take no registers.
    task: Shared<(usize, Option<Part>)>,
    bound: Broadcast<Entry<B>>,
    sampler: Sampler<B>,
    /// A bit for each item of the part.
    marks: Marks,
    earlier: Broadcast<u64>,
}

impl<B: Bits> Storage<B> {
    #[inline(always)]
    const fn new(arena: &mut Arena, RankConfig { threads, .. }: RankConfig) -> Self {
        Self {
            task: arena.take(1),
            bound: Broadcast::new(arena),
            sampler: Sampler::new(arena, threads),
            marks: Marks::new(arena, threads),
            earlier: Broadcast::new(arena),
        }
    }

    /// The bound of the part's row; or for a part that only samples, anything. Has barriers.
    #[inline(always)]
    fn bound(self, params: &Params<B>, number: usize, part: Part) -> Entry<B> {
        let (entries, is_spread) = (EntryBoard::of(params.board), params.parts.samplers != 0);
        let leader = params.parts.leader(part);
        if number > leader {
            return self.bound.from_first_thread(|| entries.wait(leader, EntryBoard::BOUND));
        }

        let (thread, threads) = (simt::thread_index(), simt::block_threads());
        let items = params.keys.slice(part.row_start, part.row_len as usize);
        let row = Row::<_, _, 1, 1> { items, keying: params.order };
        let plan =
            Plan::for_many_blocks(row.len(), params.wanted as u32, threads as u32, is_spread);
        let (team, groups) = (Group::of(SAMPLERS), threads / SAMPLERS);
        let (sampler, draw, step) = match is_spread {
            true => ((number - part.first) * groups + team.index(), team.lane(), SAMPLERS),
            false => (thread, 0, 1),
        };
        let mut least = plan.least(row, sampler as u32, draw as u32, step as u32);
        if is_spread {
            let (key, tie) =
                team.reduce((least.key.into(), u64::from(least.tie)), <(u64, u64)>::min);
            if team.lane() == 0 {
                let least = Entry { key: B::truncate(key), tie: tie as u32 };
                entries.post(number, EntryBoard::SAMPLES + team.index(), least);
            }
            if number != leader {
                return Entry::FIRST;
            }
            // Its own samples are among those that it waits for.
            simt::barrier();
            least =
                entries.wait(part.first + thread / groups, EntryBoard::SAMPLES + thread % groups);
        }
        let bound = self.sampler.choose(least, plan, row.len());
        for_each_index(1, |_| entries.post(number, EntryBoard::BOUND, bound));
        bound
    }

    /// Marks the entries of `part` up to `bound`, whose tie-breaker counts from `start` items earlier.
    #[inline(always)]
    fn mark<const LANES: usize, const VECTORS: usize>(
        self,
        part: Row<B, NumberOrder<B>, LANES, VECTORS>,
        start: u32,
        bound: Entry<B>,
    ) {
        let last = match bound.tie.checked_sub(start) {
            Some(tie) => Entry { tie, ..bound },
            None if bound.key == B::ZERO => return,
            None => Entry { key: bound.key.wrapping_sub(B::truncate(1)), ..Entry::LAST },
        };
        let bounds = Bounds { first: Entry::FIRST, last };
        part.for_each_within::<true>(bounds, |entry| self.marks.set(entry.tie));
    }
}

/// Sieves the next part.
#[inline(always)]
pub fn run<B: Bits, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: RankConfig,
) {
    let Params { keys, wanted, parts, board, verdict, order, .. } = *params;
    let storage = Storage::<B>::new(&mut Arena::new(), config);
    let (rows, blocks) =
        (checked_rows(params.rows, params.length, keys.len()), simt::grid_blocks());
    let items_of = |part: Part| keys.slice(part.row_start + part.start as usize, part.len as usize);

    // Mark the entries to keep.
    storage.marks.clear();
    for_each_index(1, |_| {
        let number = board.draw_ticket(blocks);
        let part = parts.locate(rows, number, wanted);
        // Bad offsets can make any part seem to lead a later one's row.
        if part.is_none_or(|part| parts.leader(part) != number) {
            EntryBoard::of(board).post(number, EntryBoard::BOUND, Entry::<B>::FIRST);
        }
        storage.task.write(0, (number, part.inspect(|&part| prefetch_start(items_of(part)))));
    });
    simt::barrier();
    if let (number, Some(part)) = storage.task.read(0) {
        let bound = storage.bound(params, number, part);
        let Some(part) = storage.task.read(0).1 else { return };
        let row = Row::<_, _, LANES, VECTORS> { items: items_of(part), keying: order };
        storage.mark(row, part.start, bound);
    }

    // Learn where they go.
    let count = storage.marks.count();
    let (number, part) = storage.task.read(0);
    let earlier = storage.earlier.from_first_wave(|| {
        let look_back = Counts::new(WrappingSum::default(), board, blocks, 0);
        look_back.prefix(number, count.into()).unwrap_or(0)
    }) as usize;
    for_each_index(1, |_| {
        let end = earlier + count as usize;
        parts.ends.write(number, end as u64);
        if number == blocks - 1 && !verdict.is_empty() {
            match parts.suffice(0..end, wanted) {
                true => verdict.write(0, end as u64),
                false => verdict.write(1, params.length.resolve(keys.len()) as u64),
            }
        }
    });

    // Copy them.
    let Some(part) = part.filter(|_| earlier + count as usize <= parts.keys.len()) else { return };
    storage.marks.share(count, |batch| {
        let items = batch.places.map(|place| items_of(part).read(place as usize));
        for at in 0..items.len() {
            if let Some(number) = batch.number(at) {
                parts.keys.write(earlier + number, items[at]);
                parts.positions.write(earlier + number, part.start + batch.places[at]);
            }
        }
    });
}
