//! Packs the keys of several columns into one word for each row.

use super::for_each;
use crate::lexsort::Source;
use crate::{Index, Result};
use offload::Queue;

/// The words that one thread makes at a time.
const SHARE: usize = 1 << 14;

pub(crate) fn pack_keys<W: Index, I: Index>(
    queue: &Queue,
    fields: &[Source<'_>],
    rows: Option<&[I]>,
    words: &mut [W],
) -> Result<()> {
    let mut sources = Vec::new();
    for source in fields {
        let validity = source.validity.map(|bitmap| queue.host(bitmap)).transpose()?;
        sources.push((source.field, queue.host(source.items)?, validity));
    }
    for_each(&mut Vec::from_iter(words.chunks_mut(SHARE)), &|share, words| {
        for (at, word) in (share * SHARE..).zip(words.iter_mut()) {
            let row = rows.map_or(at, |rows| rows[at].widen() as usize);
            *word = W::truncate(sources.iter().fold(0, |word, (field, items, validity)| {
                let bytes = &items[row * (field.stride * field.item_bytes) as usize..];
                let item = match field.item_bytes {
                    8 => bytemuck::pod_read_unaligned(&bytes[..8]),
                    4 => bytemuck::pod_read_unaligned::<u32>(&bytes[..4]).into(),
                    2 => bytemuck::pod_read_unaligned::<u16>(&bytes[..2]).into(),
                    _ => bytes[0].into(),
                };
                let is_valid = validity.is_none_or(|bitmap| bitmap[row / 8] >> (row % 8) & 1 != 0);
                field.append(word, is_valid.then_some(item))
            }));
        }
    });
    Ok(())
}
