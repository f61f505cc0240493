//! Reading a .npy file, a piece at a time.

use super::PIECE_BYTES;
use super::dtype::Dtype;
use crate::report;
use anyhow::{Context, Result, anyhow, ensure};
use npyz::Order;
use offload::{Backend, Buffer, Queue};
use prim_jobs::scalar::{load, store};
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

/// A file whose header has been read and checked.
pub(super) struct Input {
    pub(super) path: PathBuf,
    pub(super) dtype: Dtype,
    pub(super) shape: Vec<usize>,
    pub(super) len: usize,
    /// What follows the array in a regular file.
    pub(super) surplus_bytes: u64,
    file: File,
    is_swapped: bool,
    /// The axes longer than one, if the file runs along the first of them fastest.
    fortran_axes: Vec<usize>,
}

impl Input {
    pub(super) fn open(path: &Path) -> Result<Self> {
        Self::read_header(path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn read_header(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let header = readers::npy::read_header(&mut file)?;
        let (dtype, is_swapped) = Dtype::parse(&header.dtype())?;
        let (shape, item_bytes) = (header.shape(), dtype.scalar().bytes());
        let bytes = shape.iter().fold(item_bytes as u64, |bytes, &axis| bytes.saturating_mul(axis));
        ensure!(isize::try_from(bytes).is_ok(), "its shape {shape:?} is larger than any memory");

        let metadata = file.metadata()?;
        let held = match metadata.is_file() {
            true => metadata.len().saturating_sub(file.stream_position()?),
            false => bytes,
        };
        let surplus_bytes = held.checked_sub(bytes).with_context(|| {
            format!("it is truncated: shape {shape:?} needs {bytes} bytes, and it has {held}")
        })?;
        let is_fortran = header.order() == Order::Fortran && bytes > 0;
        let axes = shape.iter().filter(|&&axis| is_fortran && axis > 1);
        let fortran_axes = axes.map(|&axis| axis as usize).collect();
        let len = bytes as usize / item_bytes;
        let shape = shape.iter().map(|&axis| usize::try_from(axis)).collect::<Result<_, _>>()?;
        Ok(Self {
            path: path.into(),
            dtype,
            shape,
            len,
            surplus_bytes,
            file,
            is_swapped,
            fortran_axes,
        })
    }

    /// The items in C order, on the device.
    pub(super) fn upload(&mut self, queue: &Queue) -> Result<Buffer<u8>> {
        let width = self.dtype.scalar().bytes();
        let buffer = queue.alloc::<u8>(self.len * width);
        let mut buffer = buffer.with_context(|| format!("cannot load {}", self.path.display()))?;
        if queue.device().backend() == Backend::Cpu && self.fortran_axes.len() < 2 {
            let pieces = queue.host_mut(&mut buffer)?.chunks_mut(PIECE_BYTES);
            let progress = report::progress(pieces.len());
            progress.wrap_iter(pieces).try_for_each(|piece| self.read(piece))?;
            return Ok(buffer);
        }
        self.for_each_piece_in_order(PIECE_BYTES, |start, piece| {
            Ok(queue.write(buffer.slice_mut(start..start + piece.len())?, piece)?)
        })?;
        Ok(buffer)
    }

    /// [`for_each_piece`](Self::for_each_piece), in C order.
    pub(super) fn for_each_piece_in_order(
        &mut self,
        piece_bytes: usize,
        mut take: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        if self.fortran_axes.len() < 2 {
            return self.for_each_piece(piece_bytes, take);
        }

        let width = self.dtype.scalar().bytes();
        let mut stored = Vec::new();
        let cannot_reorder = || format!("cannot put {} in C order", self.path.display());
        stored.try_reserve_exact(self.len * width).with_context(cannot_reorder)?;
        self.for_each_piece(PIECE_BYTES, |_, piece| {
            stored.extend_from_slice(piece);
            Ok(())
        })?;
        let mut piece = self.piece(piece_bytes)?;
        for start in (0..stored.len()).step_by(piece_bytes) {
            const SHARE_BYTES: usize = PIECE_BYTES / 16;
            piece.truncate(stored.len() - start);
            piece.par_chunks_mut(SHARE_BYTES).enumerate().for_each(|(share, items)| {
                let places =
                    fortran_places(&self.fortran_axes, (start + share * SHARE_BYTES) / width);
                for (item, place) in items.chunks_exact_mut(width).zip(places) {
                    store(load(&stored[place * width..][..width]), item);
                }
            });
            take(start, &piece)?;
        }
        Ok(())
    }

    /// Gives `take` the items in the file's order and this machine's form, with their offset in bytes.
    pub(super) fn for_each_piece(
        &mut self,
        piece_bytes: usize,
        mut take: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let width = self.dtype.scalar().bytes();
        let (bytes, mut piece) = (self.len * width, self.piece(piece_bytes)?);
        let progress = report::progress(bytes.div_ceil(piece_bytes));
        for start in (0..bytes).step_by(piece_bytes) {
            piece.truncate(bytes - start);
            self.read(&mut piece)?;
            take(start, &piece)?;
            progress.inc(1);
        }
        Ok(())
    }

    /// Fills `piece` with the next items, in this machine's form.
    fn read(&mut self, piece: &mut [u8]) -> Result<()> {
        let width = self.dtype.scalar().bytes();
        let read = self.file.read_exact(piece).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                anyhow!("it is truncated: it needs {} bytes", self.len * width)
            }
            _ => error.into(),
        });
        read.with_context(|| format!("cannot read {}", self.path.display()))?;
        match (self.dtype, self.is_swapped, width) {
            (Dtype::Bool, ..) => piece.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0)),
            (_, true, 2) => reverse_each::<2>(piece),
            (_, true, 4) => reverse_each::<4>(piece),
            (_, true, 8) => reverse_each::<8>(piece),
            _ => {}
        }
        Ok(())
    }

    /// Room for a piece of the items.
    fn piece(&self, piece_bytes: usize) -> Result<Vec<u8>> {
        let bytes = piece_bytes.min(self.len * self.dtype.scalar().bytes());
        bytemuck::try_zeroed_vec(bytes).map_err(|()| {
            anyhow!("there is no memory for {bytes} bytes of {}", self.path.display())
        })
    }
}

fn reverse_each<const N: usize>(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<N>().0.iter_mut().for_each(|item| item.reverse());
}

/// Where a file in Fortran order keeps each item of C order, from item `start` on.
fn fortran_places(axes: &[usize], start: usize) -> impl Iterator<Item = usize> {
    struct Wheel {
        len: usize,
        stride: usize,
        at: usize,
    }
    let (mut stride, mut rest) = (axes.iter().product::<usize>(), start);
    let wheels = axes.iter().rev().map(|&len| {
        let at = rest % len;
        (stride, rest) = (stride / len, rest / len);
        Wheel { len, stride, at }
    });
    let mut wheels: Vec<_> = wheels.collect();
    let first = wheels.iter().map(|wheel| wheel.at * wheel.stride).sum();
    std::iter::successors(Some(first), move |&(mut place)| {
        for wheel in &mut wheels {
            wheel.at += 1;
            if wheel.at < wheel.len {
                return Some(place + wheel.stride);
            }
            wheel.at = 0;
            place -= (wheel.len - 1) * wheel.stride;
        }
        None
    })
}
