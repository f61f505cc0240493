//! Lays out buffers with known lifetimes in one workspace.

use std::collections::{BTreeMap, BTreeSet};

/// Hands out ranges of a workspace at planning time, reusing those that were released.
#[derive(Clone, Debug, Default)]
pub struct Arena {
    /// The start and end of each live range.
    live: BTreeMap<usize, usize>,
    /// The length and start of each gap before a live range.
    gaps: BTreeSet<(usize, usize)>,
    size: usize,
}

impl Arena {
    /// Every range starts at a multiple of this many bytes.
    pub const ALIGNMENT: usize = 256;

    /// Reserves `bytes` in the smallest gap that fits them, or at the end, and returns their offset.
    pub fn reserve(&mut self, bytes: usize) -> usize {
        let bytes = bytes.max(1).next_multiple_of(Self::ALIGNMENT);
        let start = match self.gaps.range((bytes, 0)..).next() {
            Some(&(len, start)) => {
                self.gaps.remove(&(len, start));
                self.gaps.extend((len > bytes).then_some((len - bytes, start + bytes)));
                start
            }
            None => self.live.last_key_value().map_or(0, |(_, &end)| end),
        };
        let end = start.saturating_add(bytes);
        self.live.insert(start, end);
        self.size = self.size.max(end);
        start
    }

    /// Frees the range that starts at `offset`.
    pub fn release(&mut self, offset: usize) {
        let Some(end) = self.live.remove(&offset) else { return };
        let start = self.live.range(..offset).next_back().map_or(0, |(_, &end)| end);
        self.gaps.remove(&(offset - start, start));
        if let Some((&next, _)) = self.live.range(offset..).next() {
            self.gaps.remove(&(next - end, end));
            self.gaps.insert((next - start, start));
        }
    }

    /// The bytes that the workspace must hold.
    pub fn size(&self) -> usize {
        self.size
    }
}
