//! The general histogram as a value: channels, rows with padding, and bins of either kind.

use crate::scalar::{Number, Scalar};
use offload::{Slice, SliceMut};
use prim::{Call, Channel, Element, Pixels, Result};
use std::ops::Range;

#[derive(Clone, Debug)]
pub enum Bins {
    Even(usize, Range<Number>),
    Between(Vec<Number>),
}

/// Its second input is the channels' [`edges`](Self::edges), and its output their counts, end to end.
#[derive(Clone, Debug)]
pub struct Image {
    pub channels: usize,
    /// The columns and the row stride. Without them there is one row.
    pub rows: Option<(usize, usize)>,
    pub active: Vec<Bins>,
}

impl Bins {
    pub fn count(&self) -> usize {
        match self {
            Self::Even(bins, _) => *bins,
            Self::Between(edges) => edges.len() - 1,
        }
    }
}

impl Image {
    pub fn bins(&self) -> usize {
        self.active.iter().map(Bins::count).sum()
    }

    pub fn edges(&self, scalar: Scalar) -> Vec<u8> {
        let edges = self.active.iter().flat_map(|bins| match bins {
            Bins::Even(..) => &[][..],
            Bins::Between(edges) => edges,
        });
        edges.flat_map(|&edge| scalar.wide().encode(edge).to_ne_bytes()).collect()
    }

    /// The columns, rows and row stride of all the whole rows in `len` samples.
    pub fn region(&self, len: usize) -> [usize; 3] {
        let Some((columns, stride)) = self.rows else { return [len / self.channels, 1, len] };
        [columns, (len + stride - columns * self.channels) / stride, stride]
    }

    pub fn run<'a, T: Element<Level: From<Number>>>(
        &self,
        call: Call<'a>,
        samples: Slice<'a, T>,
        mut edges: Slice<'a, T::Wide>,
        mut counts: SliceMut<'a, u64>,
    ) -> Result<()> {
        let mut channels = Vec::new();
        for bins in &self.active {
            let (own_counts, own_edges);
            (own_counts, counts) = counts.split_at(bins.count())?;
            channels.push(match bins {
                Bins::Even(_, range) => {
                    Channel::even(own_counts, range.start.into()..range.end.into())
                }
                Bins::Between(values) => {
                    (own_edges, edges) = edges.split_at(values.len())?;
                    Channel::range(own_counts, own_edges)
                }
            });
        }
        let [columns, rows, stride] = self.region(samples.len());
        let pixels = Pixels::new(self.channels).region(columns, rows, stride);
        prim::histogram_channels(call, samples, pixels, channels)
    }
}
