//! Matmul and convolution.

use dnn_kernels::THREADS;
use dnn_kernels::data::Kind;
use dnn_kernels::product::{Matrix, Patches, Product};
use dnn_plugin::schema::{Attributes, Convolution, Matmul};
use dnn_plugin::{ConvolutionMode, Tensor};
use offload::Backend;

use super::{Lowering, divisor, operands, window};
use crate::launch::{Launch, Params};
use crate::{PROGRAM, Result, failed};

pub(crate) const TILES: [usize; 2] = [64, 128];

/// Only the small tile keeps the digits of a longer sum.
const LONGEST_PLAIN_SUM: usize = 8192;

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

fn matrix(tensor: &Tensor, batches: Axes, rows: Axes, depth: Axes) -> Result<Matrix> {
    let [batches, rows, depth] = [batches, rows, depth].map(operands::layout);
    let (rows, depth) = (rows?, depth?);
    let runs_along_rows = rows.axes[0].stride == 1 && depth.axes[0].stride != 1;
    let [outer, inner] = if runs_along_rows { [depth, rows] } else { [rows, depth] };
    Ok(Matrix { data: operands::buffer(tensor)?, runs_along_rows, batches: batches?, outer, inner })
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

    /// The large tile if it fills the device. `None` if the graph has no product, or no choice.
    pub(crate) fn usual_tile(&self) -> Option<usize> {
        let Shape { batches, rows, columns, depth } = self.shape()?;
        let [small, large] = TILES;
        let units = self.queue.map_or(1, |queue| queue.device().compute_units() as usize);
        let fills = batches * rows.div_ceil(large) * columns.div_ceil(large) >= units;
        (depth <= LONGEST_PLAIN_SUM).then_some(if fills && rows.min(columns) > small {
            large
        } else {
            small
        })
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
        self.product(
            "matmul",
            (a, a.data.kind),
            b,
            steps,
            &order,
            out_rows.1 == 1 && out_columns.1 != 1,
        )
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
            channels: divisor(w.dims[1]),
            window: window::window(x, &w.dims[2..], &op.movement(), out)?,
        };
        let (steps, order) = ([shape.columns, out.dims[1]], window::channels_last(out));
        self.product("convolution", (a, a.data.kind), b, steps, &order, out.strides[1] != 1)
    }

    /// `steps` and `order` say how the chain counts the result's elements.
    fn product<A: 'static>(
        &self,
        name: &str,
        (a, kind): (A, Kind),
        b: Matrix,
        steps: [usize; 2],
        order: &[usize],
        is_column_major: bool,
    ) -> Result<Launch>
    where
        Product<A>: Params,
    {
        let Shape { batches, rows, columns, depth } = self.shape().expect("it is a product");
        let tile = self.usual_tile().map_or(TILES[0], |usual| self.tile.unwrap_or(usual));
        let tiles = [columns, rows].map(|len| len.div_ceil(tile));
        let mut kernel = format!("{name}_{tile}");
        let narrow = format!("{kernel}_narrow");
        if kind == b.data.kind && matches!(kind, Kind::F16 | Kind::Bf16) && self.prefers(&narrow)? {
            kernel = narrow;
        }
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
        Ok(Launch::new(&kernel, batches * tiles[0] * tiles[1] * THREADS, params))
    }

    /// Whether to take a kernel of matrix instructions. The simulator of 32 lanes does, and that of
    /// 64 does not, so that both ways are checked.
    fn prefers(&self, kernel: &str) -> Result<bool> {
        let Some(device) = self.queue.map(|queue| queue.device()) else { return Ok(false) };
        Ok(match device.backend() {
            Backend::Cuda => PROGRAM.kernel(device, kernel).map_err(failed)?.info().config[0] != 0,
            Backend::Sim => device.uid() == "SIM-32",
            _ => false,
        })
    }
}
