//! Lays out buffers with known lifetimes in one workspace.

use std::ops::Range;

/// Hands out ranges of a workspace at planning time, reusing those that were released.
#[derive(Clone, Debug, Default)]
pub struct Arena {
    /// In address order.
    live: Vec<Range<usize>>,
    size: usize,
}

impl Arena {
    /// Every range starts at a multiple of this many bytes.
    pub const ALIGNMENT: usize = 256;

    /// Reserves `bytes` in the first gap that fits them, and returns their offset.
    pub fn reserve(&mut self, bytes: usize) -> usize {
        let bytes = bytes.max(1).next_multiple_of(Self::ALIGNMENT);
        let (mut index, mut start) = (0, 0);
        while let Some(next) = self.live.get(index).filter(|next| next.start - start < bytes) {
            (index, start) = (index + 1, next.end);
        }
        let end = start.saturating_add(bytes);
        self.live.insert(index, start..end);
        self.size = self.size.max(end);
        start
    }

    /// Frees the range that starts at `offset`.
    pub fn release(&mut self, offset: usize) {
        self.live.retain(|range| range.start != offset);
    }

    /// The bytes that the workspace must hold.
    pub fn size(&self) -> usize {
        self.size
    }
}
