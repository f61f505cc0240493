//! The launch before top-p by [teams](super::Team): each block weighs its part of a row by the first digit.

pub use super::Params;
use super::Weights;
use crate::bits::Bits;
use crate::config::RankConfig;
use crate::device::rank::narrow::{Cell, Narrower};
use crate::device::rank::{Row, extent};
use simt::{Arena, KernelInfo};

/// This kernel's shape. The grid needs a team for each row.
pub const fn info<B: Bits>(config: RankConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Narrower::<B>::new(&mut arena, config.threads, true);
    config.info(arena)
}

/// Adds this block's part to its team's bins.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize, const LANES: usize, const VECTORS: usize>(
    params: &Params<B>,
    config: RankConfig,
) {
    let (team, (number, member)) = (params.team, params.place());
    let (start, len) = extent(params.rows.cut(params.length.resolve(params.items.len())), number);
    if len == 0 {
        return;
    }
    let items = params.items.slice(start, len);
    let row = Row::<_, _, LANES, VECTORS> { items, keying: params.weights };
    let (own, whole) = (row.part(team.part(member, row.len())), Cell::whole(row.len(), !B::SIGN));
    let narrower = Narrower::new(&mut Arena::new(), config.threads, true);
    let keys = narrower.count::<Weights<B>, _, _>(own, whole.bounds);
    narrower.give_bins(keys, team.bins(number));
}
