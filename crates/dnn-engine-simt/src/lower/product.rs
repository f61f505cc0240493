//! Matmul and convolution.

use dnn_kernels::RUN;
use dnn_kernels::config::Size;
use dnn_kernels::layout::Layout;
use dnn_kernels::product::{self, Grain, Matrix, Patches, Product};
use dnn_plugin::schema::{Attributes, Convolution, Matmul};
use dnn_plugin::{ConvolutionMode, Tensor};

use super::{Lowering, divisor, operands, window};
use crate::Result;
use crate::launch::{Launch, Params};

/// Only the small tile keeps the digits of a longer sum.
const LONGEST_PLAIN_SUM: usize = 8192;

/// A large tile has a compute unit to itself, which idles as the tile starts and ends. It pays from this depth.
const LEAST_LARGE_DEPTH: usize = 512;

/// Lengths and strides, from the outermost axis on.
type Axes = Vec<(usize, i64)>;

#[derive(Clone, Copy)]
struct Shape {
    batches: usize,
    rows: usize,
    columns: usize,
    depth: usize,
}

fn axes(tensor: &Tensor) -> Axes {
    tensor.dims.iter().copied().zip(operands::strides(tensor, tensor.dims.len())).collect()
}

/// Whether the innermost axis of `along` consists of aligned runs, wherever the `others` put it.
fn has_runs(along: &Layout, others: [&Layout; 2]) -> bool {
    let is_whole = |count: u32| count.is_multiple_of(RUN as u32);
    let mut outer = others.into_iter().flat_map(|it| &it.axes).chain(&along.axes[1..]);
    let inner = along.axes[0];
    inner.stride == 1 && is_whole(inner.len.len) && outer.all(|axis| is_whole(axis.stride))
}

fn matrix(tensor: &Tensor, batches: Axes, rows: Axes, depth: Axes) -> Result<Matrix> {
    let [batches, rows, depth] = [batches, rows, depth].map(operands::layout);
    let (batches, rows, depth) = (batches?, rows?, depth?);
    let is_along_rows = rows.axes[0].stride == 1 && depth.axes[0].stride != 1;
    let [along, across] = if is_along_rows { [&rows, &depth] } else { [&depth, &rows] };
    let has_runs = has_runs(along, [across, &batches]);
    let grain = Grain { is_along_rows, has_runs };
    Ok(Matrix { data: operands::buffer(tensor)?, grain, batches, rows, depth })
}

/// How the patches of `x` lie, if a group has so many `channels`.
fn image_grain(x: &Tensor, channels: usize) -> Grain {
    let strides = operands::strides(x, x.dims.len());
    let mut others = strides[2..].iter().chain(&strides[..1]);
    let has_runs = strides[1] == 1
        && channels.is_multiple_of(RUN)
        && others.all(|stride| stride % RUN as i64 == 0);
    Grain { is_along_rows: strides[1] != 1, has_runs }
}

/// An operand's batch axes at the result's sizes. Each of its matrices serves a run of those.
fn batch_axes(tensor: &Tensor, sizes: &[usize]) -> Axes {
    let own = axes(tensor).into_iter().rev().skip(2).chain(std::iter::repeat((1, 0)));
    let pairs = Vec::from_iter(own.zip(sizes.iter().rev()));
    pairs.into_iter().rev().flat_map(|(own, size)| [own, (size / own.0, 0)]).collect()
}

impl Lowering<'_> {
    fn shape(&self) -> Option<Shape> {
        let (graph, out) = (self.graph, self.out());
        let head = &graph.nodes()[0];
        graph.vacuous_value(head, head.output).is_none().then_some(())?;
        let (batches, columns, depth) = match head.attributes() {
            Attributes::Matmul(op) => {
                let (b, rank) = (&graph[op.b], out.dims.len());
                let (depth, columns) = (b.dims[b.dims.len() - 2], out.dims[rank - 1]);
                // With one right operand for all, the batches are just more rows.
                let is_shared = b.elements() == depth * columns;
                (if is_shared { 1 } else { out.dims[..rank - 2].iter().product() }, columns, depth)
            }
            Attributes::Convolution(op) => {
                let (w, groups) = (&graph[op.w], graph[op.x].dims[1] / graph[op.w].dims[1]);
                (groups, w.dims[0] / groups, w.elements() / w.dims[0])
            }
            _ => return None,
        };
        Some(Shape { batches, rows: out.elements() / batches / columns, columns, depth })
    }

    /// The product's kernel of a size.
    fn kernel(&self, size: Size) -> Result<String> {
        let (name, operands) = match self.graph.nodes()[0].attributes() {
            Attributes::Convolution(op) => ("convolution", [op.x, op.w]),
            Attributes::Matmul(op) => ("matmul", [op.a, op.b]),
            _ => unreachable!("it is a product"),
        };
        let kinds = operands.map(|uid| operands::data(&self.graph[uid]).kind);
        let suffix = if self.are_narrow(&kinds)? { "_narrow" } else { "" };
        Ok(format!("{name}_{}{suffix}", size.name()))
    }

    fn tile_of(&self, size: Size) -> Result<[usize; 2]> {
        Ok(self.info(&self.kernel(size)?)?.map_or([1; 2], |info| product::tile(&info)))
    }

    /// The largest size whose tiles fill the device, and are mostly full themselves. `None` if the
    /// graph has no product, or no choice.
    pub(crate) fn usual_size(&self) -> Result<Option<Size>> {
        let shape = self.shape().filter(|shape| shape.depth <= LONGEST_PLAIN_SUM);
        let Some(Shape { batches, rows, columns, depth }) = shape else { return Ok(None) };
        let units = self.queue.map_or(1, |queue| queue.device().compute_units() as usize);
        let sizes = [Size::Large, Size::Medium];
        for &size in &sizes[usize::from(depth < LEAST_LARGE_DEPTH)..] {
            let [height, width] = self.tile_of(size)?;
            let tiles = rows.div_ceil(height) * columns.div_ceil(width);
            if 4 * batches * tiles >= 3 * units && 5 * rows * columns >= 4 * tiles * height * width
            {
                return Ok(Some(size));
            }
        }
        Ok(Some(Size::Small))
    }

    pub(super) fn matmul(&self, op: &Matmul) -> Result<Launch> {
        let (a, b, out) = (&self.graph[op.a], &self.graph[op.b], self.out());
        let (shape, rank) = (self.shape().expect("it is a product"), out.dims.len());
        let [[rows, across], [down, columns], [out_rows, out_columns]] =
            [a, b, out].map(|tensor| {
                let axes = axes(tensor);
                [axes[axes.len() - 2], axes[axes.len() - 1]]
            });
        let [mut batches, b_batches] = [a, b].map(|each| batch_axes(each, &out.dims[..rank - 2]));
        let mut all_rows =
            if shape.batches == 1 { std::mem::take(&mut batches) } else { Vec::new() };
        all_rows.push(rows);
        let a = matrix(a, batches, all_rows, vec![across])?;
        let b = matrix(b, b_batches, vec![columns], vec![down])?;
        let steps = [shape.rows * shape.columns, shape.columns];
        let order = Vec::from_iter(0..rank);
        self.product(a, b, steps, &order, out_rows.1 == 1 && out_columns.1 != 1)
    }

    pub(super) fn convolution(&self, op: &Convolution) -> Result<Launch> {
        let (x, w, out) = (&self.graph[op.x], &self.graph[op.w], self.out());
        let (shape, filter) = (self.shape().expect("it is a product"), axes(w));
        let sign = if op.mode == ConvolutionMode::Flipped { -1 } else { 1 };
        let taps = filter[2..].iter().map(|&(len, stride)| (len, sign * stride));
        let b = matrix(
            w,
            vec![(shape.batches, shape.columns as i64 * filter[0].1)],
            vec![(shape.columns, filter[0].1)],
            taps.chain([filter[1]]).collect(),
        )?;
        let a = Patches {
            data: operands::buffer(x)?,
            grain: image_grain(x, w.dims[1]),
            channels: divisor(w.dims[1]),
            window: window::window(x, &w.dims[2..], &op.movement(), out)?,
        };
        let (steps, order) = ([shape.columns, out.dims[1]], window::channels_last(out));
        self.product(a, b, steps, &order, out.strides[1] != 1)
    }

    /// `steps` and `order` say how the chain counts the result's elements.
    fn product<A: 'static>(
        &self,
        a: A,
        b: Matrix,
        steps: [usize; 2],
        order: &[usize],
        is_column_major: bool,
    ) -> Result<Launch>
    where
        Product<A>: Params,
    {
        let Shape { batches, rows, columns, depth } = self.shape().expect("it is a product");
        let size = self.usual_size()?.map_or(Size::Small, |usual| self.tile.unwrap_or(usual));
        let [height, width] = self.tile_of(size)?;
        let tiles = [columns.div_ceil(width), rows.div_ceil(height)];
        let params = Product {
            rows: rows as u32,
            columns: columns as u32,
            depth: depth as u32,
            tiles: tiles.map(divisor),
            batch_step: steps[0] as u32,
            row_step: steps[1] as u32,
            is_column_major,
            a,
            b,
            chain: self.chain(&self.graph.nodes()[1..], self.out(), order)?,
        };
        Ok(Launch::of_blocks(&self.kernel(size)?, batches * tiles[0] * tiles[1], params))
    }
}
