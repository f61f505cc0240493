//! Writing .npy files, all or nothing.

use super::PIECE_BYTES;
use super::dtype::Dtype;
use super::input::Input;
use crate::report;
use anyhow::{Context, Result};
use npyz::{WriteOptions, WriterBuilder};
use offload::{Backend, Buffer};
use output_file::Output;
use std::io::{self, Write};
use std::path::Path;

/// A result, in C order and this machine's byte order.
pub(super) struct Array<'a> {
    dtype: Dtype,
    shape: Vec<usize>,
    items: Items<'a>,
}

enum Items<'a> {
    Host(&'a [u8]),
    Device(&'a Buffer<u8>),
}

impl<'a> Array<'a> {
    /// A vector of items on the host.
    pub(super) fn on_host(dtype: Dtype, bytes: &'a [u8]) -> Self {
        Self { dtype, shape: vec![bytes.len() / dtype.scalar().bytes()], items: Items::Host(bytes) }
    }

    /// A vector of the items in a buffer, once the work that makes them has succeeded.
    pub(super) fn on_device(dtype: Dtype, buffer: &'a Buffer<u8>) -> Result<Self> {
        let queue = buffer.queue();
        queue.synchronize()?;
        if queue.device().backend() == Backend::Cpu {
            return Ok(Self::on_host(dtype, queue.host(buffer)?));
        }
        let shape = vec![buffer.len() / dtype.scalar().bytes()];
        Ok(Self { dtype, shape, items: Items::Device(buffer) })
    }

    /// The same items in another shape.
    pub(super) fn reshape(self, shape: Vec<usize>) -> Self {
        Self { shape, ..self }
    }

    fn write(&self, mut file: &mut dyn Write) -> Result<()> {
        let shape = Vec::from_iter(self.shape.iter().map(|&len| len as u64));
        let header = WriteOptions::new_header_only().dtype(self.dtype.descr()?).shape(&shape);
        header.writer(&mut file).write_header_only()?;

        let bytes = self.shape.iter().product::<usize>() * self.dtype.scalar().bytes();
        let (progress, mut copy) = (report::progress(bytes.div_ceil(PIECE_BYTES)), Vec::new());
        for start in (0..bytes).step_by(PIECE_BYTES) {
            let piece = start..bytes.min(start + PIECE_BYTES);
            file.write_all(match self.items {
                Items::Host(items) => &items[piece],
                Items::Device(items) => {
                    copy.resize(piece.len(), 0);
                    items.queue().read(items.slice(piece)?, &mut copy)?;
                    &copy
                }
            })?;
            progress.inc(1);
        }
        Ok(())
    }
}

/// Finds out, before any work is done, whether the results of `inputs` can go to `paths`.
pub(super) fn prepare<'a>(
    paths: impl IntoIterator<Item: AsRef<Path>>,
    inputs: impl IntoIterator<Item = &'a Input>,
) -> Result<Vec<Output>> {
    let (mut outputs, mut sources) = (Output::all(paths)?, Vec::new());
    for Input { path, surplus_bytes, .. } in inputs {
        let is_replaced = outputs.iter().any(|output| output.replaces(path));
        readers::npy::check_surplus(path, *surplus_bytes, is_replaced)
            .with_context(|| format!("cannot replace {}", path.display()))?;
        sources.push(path.as_path());
    }
    outputs.iter_mut().for_each(|output| output.derive_from(&sources));
    Ok(outputs)
}

/// Writes each array to its output, or else none.
pub(super) fn save(outputs: &[Output], arrays: &[Array<'_>]) -> Result<()> {
    let write =
        |index: usize, file: &mut dyn Write| arrays[index].write(file).map_err(io::Error::other);
    Ok(output_file::save(outputs, write)?)
}
