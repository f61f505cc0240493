//! How the samples of an image lie in their buffer.

use crate::{Error, Result};
use prim_kernels::device::histogram::Rows;
use prim_kernels::device::histogram::channels::MAX_CHANNELS;

/// The layout of samples for [`histogram_channels`](super::histogram_channels).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Pixels {
    channels: usize,
    region: Option<Region>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Region {
    columns: usize,
    rows: usize,
    row_stride: usize,
}

impl Pixels {
    /// Pixels of 1 to 4 interleaved samples, which fill the buffer.
    pub const fn new(channels: usize) -> Self {
        Self { channels, region: None }
    }

    /// Only `rows` rows of `columns` pixels. Each starts `row_stride` samples (not bytes) after the
    /// one before. Whatever lies between or after them is ignored.
    pub const fn region(self, columns: usize, rows: usize, row_stride: usize) -> Self {
        Self { region: Some(Region { columns, rows, row_stride }), ..self }
    }

    /// The rows within `len` samples, of which `active` channels are counted. Rows that touch are
    /// joined into one.
    pub(super) fn rows(self, len: usize, active: usize) -> Result<Rows> {
        let Self { channels, region } = self;
        if channels > MAX_CHANNELS || !(1..=channels).contains(&active) {
            return Err(Error::ChannelCount { channels, active });
        }
        let joined = |end: usize| {
            let width = end.max(channels);
            Rows { width, stride: width, end, channels: channels as u32 }
        };
        let Some(Region { columns, rows, row_stride }) = region else {
            let is_whole = len.is_multiple_of(channels);
            return is_whole.then(|| joined(len)).ok_or(Error::PartialPixel { len, channels });
        };
        if columns == 0 || rows == 0 {
            return Ok(joined(0));
        }
        let width = columns.saturating_mul(channels);
        let end = (rows - 1).saturating_mul(row_stride).saturating_add(width);
        if row_stride < width || end > len {
            return Err(Error::Region { rows, width, row_stride, len });
        }
        let touch = end == rows * width;
        Ok(if touch { joined(end) } else { Rows { width, stride: row_stride, ..joined(end) } })
    }
}
