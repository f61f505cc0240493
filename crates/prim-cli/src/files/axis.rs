//! Working along one axis of an array.

use super::dtype::Dtype;
use super::input::Input;
use super::output::{self, Array};
use anyhow::{Context, Result};
use offload::Buffer;
use output_file::Output;
use prim::Strided;
use prim_jobs::job::Job;
use prim_jobs::job::segmented::{Cuts, Form, Segmented};
use prim_jobs::scalar::{Scalar, with_type};

#[derive(clap::Args)]
pub(super) struct Choice {
    /// Work along this axis, where -1 is the last [default: flatten the array]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    axis: Option<isize>,
}

/// An array's shape, and the axis along which its lines run. A flattened array is one line.
#[derive(Clone, PartialEq)]
pub(super) struct Axis {
    pub(super) shape: Vec<usize>,
    index: usize,
}

impl Choice {
    pub(super) fn of(&self, Input { path, shape, len, .. }: &Input) -> Result<Axis> {
        let Some(axis) = self.axis else { return Ok(Axis { shape: vec![*len], index: 0 }) };
        let index =
            if axis < 0 { shape.len().checked_add_signed(axis) } else { Some(axis as usize) };
        let index = index.filter(|&index| index < shape.len()).with_context(|| {
            format!("{} has shape {shape:?}, and so no axis {axis}", path.display())
        })?;
        Ok(Axis { shape: shape.clone(), index })
    }
}

impl Axis {
    /// The items in each line.
    pub(super) fn len(&self) -> usize {
        self.shape[self.index]
    }

    pub(super) fn lines(&self) -> usize {
        self.other_axes().iter().product()
    }

    /// The shape of an array with one item for each line.
    pub(super) fn other_axes(&self) -> Vec<usize> {
        [&self.shape[..self.index], &self.shape[self.index + 1..]].concat()
    }

    /// The same lines, with `len` items each.
    pub(super) fn with_len(&self, len: usize) -> Self {
        let mut axis = self.clone();
        axis.shape[self.index] = len;
        axis
    }

    /// A reduction or a scan of each line, where it lies.
    pub(super) fn job(&self, form: Form) -> Job {
        self.cut(form, Cuts::Axis { len: self.len(), stride: self.stride() })
    }

    /// A job on each line, after [`lines_to_rows`](Self::lines_to_rows).
    pub(super) fn job_on_rows(&self, form: Form) -> Job {
        self.cut(form, Cuts::Rows(self.len().max(1)))
    }

    /// Puts each line's items side by side.
    pub(super) fn lines_to_rows(&self, scalar: Scalar, items: Buffer<u8>) -> Result<Buffer<u8>> {
        transpose(scalar, items, self.len(), self.stride())
    }

    /// Undoes [`lines_to_rows`](Self::lines_to_rows) for each result, and saves it in this shape.
    pub(super) fn save_rows(
        &self,
        outputs: &[Output],
        results: impl IntoIterator<Item = (Dtype, Buffer<u8>)>,
    ) -> Result<()> {
        let turn = |(dtype, rows): (Dtype, _)| {
            Ok((dtype, transpose(dtype.scalar(), rows, self.stride(), self.len())?))
        };
        let results: Vec<_> = results.into_iter().map(turn).collect::<Result<_>>()?;
        let arrays = (results.iter())
            .map(|(dtype, items)| Ok(Array::on_device(*dtype, items)?.reshape(self.shape.clone())));
        output::save(outputs, &arrays.collect::<Result<Vec<_>>>()?)
    }

    fn stride(&self) -> usize {
        self.shape[self.index + 1..].iter().product()
    }

    fn cut(&self, form: Form, cuts: Cuts) -> Job {
        let job = Segmented { form, cuts };
        // With one line or no items, the job on the whole array does. Rankings have no such job.
        let is_flat = self.lines() == 1 || self.shape.contains(&0);
        if is_flat && !matches!(job.form, Form::Rank(_)) {
            job.plain()
        } else {
            Job::Segmented(job)
        }
    }
}

/// Transposes each of the matrices in `items`.
fn transpose(scalar: Scalar, items: Buffer<u8>, rows: usize, columns: usize) -> Result<Buffer<u8>> {
    if items.is_empty() || rows == 1 || columns == 1 {
        return Ok(items);
    }
    let shape = [items.len() / scalar.bytes() / (rows * columns), columns, rows];
    let strides = [rows * columns, 1, columns].map(usize::cast_signed);
    let (queue, layout) = (items.queue(), Strided::new(0, &shape, &strides));
    let mut turned = queue.alloc::<u8>(items.len())?;
    with_type!(scalar, T => {
        prim::copy_strided(queue, items.as_slice().cast::<T>()?, layout, turned.as_slice_mut().cast()?)
    })?;
    Ok(turned)
}
