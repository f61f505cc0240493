//! Chains of pointwise functions, each compiled by cuDNN into one kernel.
//!
//! That kernel walks a dense `[batch, rows, columns]` shape, and broadcasts only an operation's
//! second operand. The batch is always 1 here: cuDNN 9.19 accepts an operand that is broadcast along
//! it, but then reads past that operand's end.

use dnn_plugin::schema::Rope;
use dnn_plugin::{DataType, Node, Op, PointwiseMode, Uid};

use super::Lowering;
use super::program::{Program, Term};
use crate::Result;
use crate::view::View;

/// A launch grid's limit on columns, in tiles of 16 or more.
const MOST_COLUMNS: usize = 16 * 65_535;

/// After this many instructions, the rest of a chain starts another kernel.
const LONG_PROGRAM: usize = 32;

/// An instruction's input, as the kernel has it.
#[derive(Clone, Copy, Debug)]
enum Input {
    Argument(usize),
    Result(usize),
}

impl Lowering<'_> {
    /// Computes elementwise `nodes`, given where the result that they follow on from is.
    pub(super) fn chain(&mut self, nodes: &[Node], head: Option<(Uid, View)>) -> Result<()> {
        use PointwiseMode::{Add, Mul, Rsqrt, Sub};
        let mut program = Program::default();
        let mut previous = head.map(|(uid, view)| (uid, Term::Operand(view)));
        let out = self.view(nodes[nodes.len() - 1].output);
        for node in nodes {
            if let Some((_, term)) = previous.as_mut().filter(|_| program.0.len() > LONG_PROGRAM) {
                let so_far = self.temporary(DataType::F32, &out.dims, &out.order())?;
                self.elementwise(std::mem::take(&mut program), &so_far)?;
                *term = so_far.into();
            }
            let mut terms =
                Vec::from_iter(node.op.inputs().into_iter().map(|uid| match &previous {
                    Some((link, term)) if *link == uid => term.clone(),
                    _ => Term::Operand(self.view(uid)),
                }));
            if !matches!(node.op, Op::Pointwise { .. }) {
                for term in &mut terms[1..5] {
                    if let Term::Operand(parameter) = term {
                        *parameter = parameter.along_channels(out.dims.len());
                    }
                }
            }
            if let Op::BatchnormVariance { variance, epsilon, .. } = node.op {
                // Once per channel, unless the variance is itself the chain's result.
                let variance = self.view(variance).along_channels(out.dims.len());
                let mut own = Program::default();
                let is_apart = matches!(terms[2], Term::Operand(_));
                let target = if is_apart { &mut own } else { &mut program };
                let sum = target.push(Add, [terms[2].clone(), self.view(epsilon).trimmed().into()]);
                terms[2] = target.push(Rsqrt, [sum]);
                if is_apart {
                    let inverse =
                        self.temporary(DataType::F32, &variance.dims, &variance.order())?;
                    self.elementwise(own, &inverse)?;
                    terms[2] = Term::Operand(inverse);
                }
            }
            let result = match node.op {
                Op::Pointwise { function, .. } => program.function(function, terms),
                _ => {
                    let stages = [Sub, Mul, Mul, Add].into_iter().zip(&terms[1..]);
                    stages.fold(terms[0].clone(), |x, (mode, parameter)| {
                        program.push(mode, [x, parameter.clone()])
                    })
                }
            };
            previous = Some((node.output, result));
        }
        self.elementwise(program, &out)
    }

    /// Each element's position along `axis`.
    pub(super) fn index(&mut self, axis: usize, out: &View) -> Result<()> {
        let mut dims = vec![1; out.dims.len()];
        dims[axis] = out.dims[axis];
        let positions = self.table(&dims, (0..).map(|position: usize| position as f32))?;
        let full = self.expand(&positions, &out.dims, &out.order())?;
        self.deliver(&full, out)
    }

    /// The last result of the program that `build` writes, in a row-major f32 temporary.
    pub(super) fn compute<T>(
        &mut self,
        dims: &[usize],
        build: impl FnOnce(&mut Program) -> T,
    ) -> Result<View> {
        let result = self.floats(dims)?;
        self.compute_into(&result, build).map(|()| result)
    }

    pub(super) fn compute_into<T>(
        &mut self,
        out: &View,
        build: impl FnOnce(&mut Program) -> T,
    ) -> Result<()> {
        let mut program = Program::default();
        build(&mut program);
        self.elementwise(program, out)
    }

    /// Computes a further result of these dims, if the node has a tensor for it.
    pub(super) fn save<T>(
        &mut self,
        uid: Option<Uid>,
        dims: &[usize],
        build: impl FnOnce(&mut Program) -> T,
    ) -> Result<()> {
        uid.map_or(Ok(()), |uid| self.compute_into(&self.view(uid).with_ones(dims), build))
    }

    pub(super) fn rope(&mut self, op: &Rope, out: &View) -> Result<()> {
        use PointwiseMode::{Add, Mul, Sub};
        let (x, freqs) = (self.view(op.x), self.view(op.freqs));
        let (axis, features) = (x.dims.len() - 1, x.dims[x.dims.len() - 1]);
        let segment = op.segment(features);
        for (start, len) in [(0, segment.start), (segment.end, features - segment.end)] {
            if len > 0 {
                let [from, to] = [&x, out].map(|view| view.narrowed(axis, start, len));
                self.compute_into(&to, |program| {
                    program.push(Mul, [from.into(), op.output_scale.into()])
                })?;
            }
        }
        let half = segment.len() / 2;
        for (own, other, combine) in [(0, half, Sub), (half, 0, Add)] {
            let angles = freqs.narrowed(freqs.dims.len() - 1, own, half);
            let sines = self.compute(&angles.dims, |program| program.sine((&angles).into()))?;
            let cosines = self.compute(&angles.dims, |program| program.cosine((&angles).into()))?;
            let part = |view: &View, start| view.narrowed(axis, segment.start + start, half);
            self.compute_into(&part(out, own), |program| {
                let along = program.push(Mul, [part(&x, own).into(), cosines.into()]);
                let across = program.push(Mul, [part(&x, other).into(), sines.into()]);
                let turned = program.push(combine, [along, across]);
                program.push(Mul, [turned, op.output_scale.into()])
            })?;
        }
        Ok(())
    }

    pub(super) fn elementwise(&mut self, program: Program, out: &View) -> Result<()> {
        use PointwiseMode::{Add, Max, Min, Mul};
        let (dims, order) = (&out.dims, out.order());
        let is_full = |term: &Term| match term {
            Term::Operand(view) => view.elements() == out.elements() && !view.is_number(),
            Term::Result(_) => true,
        };
        let (mut arguments, mut instructions) = (Vec::<View>::new(), Vec::new());
        for (function, mut terms) in program.0 {
            if matches!(function.mode, Add | Mul | Max | Min) && !is_full(&terms[0]) {
                terms.reverse();
            }
            let mut inputs = Vec::new();
            for (position, term) in terms.iter().enumerate() {
                inputs.push(match term {
                    Term::Result(index) => Input::Result(*index),
                    Term::Operand(view) => {
                        let (view, broadcasts) = (
                            view.raised(0, dims.len()),
                            position == 1 && !function.mode.is_backward(),
                        );
                        arguments.push(match is_full(term) || broadcasts {
                            true if view.is_number() => view,
                            true => self.dense(&view, view.float_type(), &order)?,
                            false => self.expand(&view, dims, &order)?,
                        });
                        Input::Argument(arguments.len() - 1)
                    }
                });
            }
            instructions.push((function, inputs));
        }

        let result = arguments.push_mut(self.staging(out, out.float_type(), &order)?).clone();
        let shapes = self.matrices(arguments, out)?;
        self.kernel(&instructions, &shapes, |graph, tensors| {
            let (mut results, last) = (Vec::new(), shapes.len() - 1);
            for (function, inputs) in &instructions {
                let is_last = results.len() + 1 == instructions.len();
                let result = if is_last {
                    tensors[last].clone()
                } else {
                    graph.intermediate(&shapes[last])?
                };
                let operands = Vec::from_iter(inputs.iter().map(|input| match *input {
                    Input::Argument(index) => tensors[index].clone(),
                    Input::Result(index) => Clone::clone(&results[index]),
                }));
                graph.pointwise(*function, &operands, results.push_mut(result))?;
            }
            Ok(())
        })?;
        self.deliver(&result, out)
    }

    /// Each argument as a matrix with the shape of `out`, or as one row, column or element of it.
    /// Whichever is none of these is expanded until it is.
    fn matrices(&mut self, mut arguments: Vec<View>, out: &View) -> Result<Vec<View>> {
        let (dims, order) = (&out.dims, out.order());
        let Some(axes) = column_axes(&arguments, dims, &order) else {
            for view in
                arguments.iter_mut().filter(|view| view.dims != *dims && view.elements() > 1)
            {
                *view = self.expand(view, dims, &order)?;
            }
            return Ok(flat_shapes(&arguments, out.elements()));
        };
        let matrix = |view: View| {
            let columns: usize = axes.iter().map(|&axis| view.dims[axis]).product();
            let mut full = dims.clone();
            axes.iter().for_each(|&axis| full[axis] = view.dims[axis]);
            let is_whole = view.elements() == columns || view.dims == full;
            let view = if is_whole { view } else { self.expand(&view, &full, &order)? };
            Ok(view.reshaped(&[1, view.elements() / columns, columns]))
        };
        arguments.into_iter().map(matrix).collect()
    }
}

/// The innermost axes along which each argument either runs on or is broadcast, if those are neither
/// all of the axes nor too long for a launch.
fn column_axes(arguments: &[View], dims: &[usize], order: &[usize]) -> Option<Vec<usize>> {
    let axes = Vec::from_iter(order.iter().copied().filter(|&axis| dims[axis] > 1));
    let is_alike = |&a: &usize, &b: &usize| {
        arguments.iter().all(|view| (view.dims[a] == 1) == (view.dims[b] == 1))
    };
    let columns = axes.chunk_by(is_alike).next_back()?;
    let len: usize = columns.iter().map(|&axis| dims[axis]).product();
    (columns.len() < axes.len() && len <= MOST_COLUMNS).then(|| columns.into())
}

/// Arguments of `len` elements, or one, folded into rows: the kernel's tiles are two-dimensional.
fn flat_shapes(arguments: &[View], len: usize) -> Vec<View> {
    let divisors = || (1..=1024).rev().filter(|&columns| len.is_multiple_of(columns));
    let columns = divisors().find(|columns| columns % 8 == 0).or(divisors().next()).unwrap_or(1);
    let shape = |view: &View| {
        view.reshaped(&if view.elements() == 1 { [1; 3] } else { [1, len / columns, columns] })
    };
    arguments.iter().map(shape).collect()
}
