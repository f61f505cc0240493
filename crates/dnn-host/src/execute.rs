//! Checks an execution's arguments and hands them to the engines, without allocating.

use std::collections::BTreeMap;

use dnn_plugin::abi::{DeviceBuffer, GPU_ALIGNMENT, Opaque};
use dnn_plugin::{DataType, Graph, Override, Storage, Uid};
use offload::Queue;

use crate::argument::Role;
use crate::handle::{Overrides, Turn};
use crate::select::Split;
use crate::{Argument, Error, Plan, Result, lock};

/// How many sets of overrides a plan remembers having checked.
const KEPT_SHAPES: usize = 16;

/// The tables that an execution fills in.
#[derive(Debug)]
pub(crate) struct Bindings {
    /// The graph's arguments, in order of uid.
    slots: Vec<Slot>,
    /// The slot of the argument at each position last time; callers rarely change their order.
    hints: Vec<usize>,
    steps: Vec<Step>,
    /// The most recently used last.
    shapes: Vec<Shapes>,
}

#[derive(Debug)]
struct Slot {
    buffer: DeviceBuffer,
    data_type: DataType,
    bytes: usize,
    /// The bits that must be clear in its address.
    misalignment: usize,
    is_output: bool,
    /// The host memory of a scalar passed by value.
    scalar: Option<u64>,
}

#[derive(Debug)]
struct Step {
    buffers: Vec<DeviceBuffer>,
    sources: Vec<Source>,
    /// How many bytes past its source each buffer starts, if it is a view.
    offsets: Vec<usize>,
}

#[derive(Debug)]
enum Source {
    Slot(usize),
    Workspace(usize),
}

/// Overrides that have been checked, and what follows from them.
#[derive(Debug)]
struct Shapes {
    given: Vec<Override>,
    /// By slot.
    bytes: Vec<usize>,
    /// By step.
    overrides: Vec<Overrides>,
    /// By step, in place of its own.
    offsets: Vec<Vec<usize>>,
}

impl Plan {
    /// Runs the graph on the CPU, or enqueues it on a GPU. Each buffer and scalar of the graph must
    /// be among the `arguments` once, and each buffer must hold its tensor's whole extent.
    pub fn execute(&self, arguments: &mut [Argument<'_>]) -> Result<()> {
        self.execute_with_overrides(arguments, &[])
    }

    /// Executes at other shapes. Every buffer whose shape changes is listed, outputs included.
    pub fn execute_with_overrides(
        &self,
        arguments: &mut [Argument<'_>],
        overrides: &[Override],
    ) -> Result<()> {
        let (plan, bindings) = (&*self.0, &mut *lock(&self.0.bindings));
        if !overrides.is_empty() {
            bindings.recall_shapes(&plan.graph, overrides)?;
        }
        let Bindings { slots, hints, steps, shapes } = bindings;
        let shapes = shapes.last().filter(|_| !overrides.is_empty());
        let given = self.bind(slots, hints, shapes, arguments)?;

        let mut scratch = (given.is_none() && plan.workspace > 0)
            .then(|| plan.queue.scratch(plan.workspace))
            .transpose()?;
        let pooled = scratch.as_mut().map(|scratch| scratch.as_slice_mut().as_mut_ptr().cast());
        let workspace: Opaque = given.or(pooled).unwrap_or_default();
        let mut turn = Turn::default();
        for (index, (step, context)) in steps.iter_mut().zip(&plan.contexts).enumerate() {
            let offsets = shapes.map_or(&step.offsets, |shapes| &shapes.offsets[index]);
            for ((buffer, source), &offset) in
                step.buffers.iter_mut().zip(&step.sources).zip(offsets)
            {
                let base = match *source {
                    Source::Slot(slot) => slots[slot].buffer.ptr,
                    Source::Workspace(start) => workspace.wrapping_byte_add(start),
                };
                buffer.ptr = base.wrapping_byte_add(offset);
            }
            let own = workspace.wrapping_byte_add(plan.intermediates);
            let overrides = shapes.map(|shapes| &shapes.overrides[index]);
            // SAFETY: `bind` has checked every buffer's queue and extent at these shapes, and has
            // outputs by exclusive borrow. Intermediates that are live together do not overlap, only
            // shrink under overrides, and end where the engine's own workspace starts. A view lies
            // within its base, which an earlier step wrote if any did.
            unsafe { context.execute(&mut turn, own, &step.buffers, overrides) }?;
        }
        Ok(())
    }

    /// Fills every slot, and returns the caller's workspace if there is one.
    fn bind(
        &self,
        slots: &mut [Slot],
        hints: &mut [usize],
        shapes: Option<&Shapes>,
        arguments: &mut [Argument<'_>],
    ) -> Result<Option<Opaque>> {
        let (graph, queue, mut workspace) = (&self.0.graph, &self.0.queue, None);
        let wrong = |uid: Uid, cause: String| Error::Argument {
            argument: graph
                .tensor(uid)
                .map_or_else(|| format!("uid {}", uid.0), ToString::to_string),
            cause,
        };
        slots.iter_mut().for_each(|slot| slot.buffer.ptr = std::ptr::null_mut());
        for (position, Argument(role)) in arguments.iter_mut().enumerate() {
            let uid = match role {
                Role::Buffer { uid, .. } | Role::Scalar(uid, _) => *uid,
                Role::Workspace(bytes) => {
                    workspace = Some(self.check_workspace(bytes)?);
                    continue;
                }
            };
            let hint = &mut hints[position.min(slots.len())];
            if slots.get(*hint).is_none_or(|slot| slot.buffer.uid != uid.0) {
                let found = slots.binary_search_by_key(&uid.0, |slot| slot.buffer.uid);
                *hint =
                    found.map_err(|_| wrong(uid, "it is not an argument of the graph".into()))?;
            }
            let slot = &mut slots[*hint];
            if !slot.buffer.ptr.is_null() {
                return Err(wrong(uid, "it is given twice".into()));
            }
            let needed = shapes.map_or(slot.bytes, |shapes| shapes.bytes[*hint]);
            slot.buffer.ptr =
                slot.address(role, needed, queue).map_err(|cause| wrong(uid, cause))?;
        }
        match slots.iter().find(|slot| slot.buffer.ptr.is_null()) {
            Some(missing) => Err(wrong(Uid(missing.buffer.uid), "it was not given".into())),
            None => Ok(workspace),
        }
    }

    fn check_workspace(&self, bytes: &mut offload::SliceMut<'_, u8>) -> Result<Opaque> {
        self.0.queue.global(bytes.as_slice())?;
        let (address, len, needed) = (bytes.as_mut_ptr(), bytes.len(), self.0.workspace);
        let cause = if len < needed {
            format!("it holds {len} bytes, but the plan needs {needed}")
        } else if needed > 0 && !address.addr().is_multiple_of(offload::ALIGNMENT) {
            format!("its address is not a multiple of {}", offload::ALIGNMENT)
        } else {
            return Ok(address.cast());
        };
        Err(Error::Argument { argument: "the workspace".into(), cause })
    }
}

impl Slot {
    #[inline]
    fn address(&mut self, role: &Role<'_>, needed: usize, queue: &Queue) -> Result<Opaque, String> {
        match (role, &mut self.scalar) {
            (&Role::Scalar(_, value), Some(scalar)) => {
                self.data_type.write(value, bytemuck::bytes_of_mut(scalar));
                Ok(std::ptr::from_mut(scalar).cast())
            }
            (&Role::Buffer { bytes, item_size, is_writable, .. }, None) => {
                queue.global(bytes).map_err(|error| error.to_string())?;
                if self.is_output && !is_writable {
                    Err("it is an output, but was given as an input".into())
                } else if item_size != 1 && item_size != self.data_type.size() {
                    Err(format!(
                        "it is {}, but its buffer has items of {item_size} bytes",
                        self.data_type
                    ))
                } else if needed == 0 {
                    // An empty buffer's own address may be null, which stands for a missing one.
                    Ok(std::ptr::without_provenance_mut(offload::ALIGNMENT))
                } else if bytes.len() < needed {
                    Err(format!("it spans {needed} bytes, but its buffer holds {}", bytes.len()))
                } else if bytes.as_ptr().addr() & self.misalignment != 0 {
                    Err(format!("its address is not a multiple of {}", self.misalignment + 1))
                } else {
                    Ok(bytes.as_ptr().cast_mut().cast())
                }
            }
            (_, Some(_)) => Err("it is a scalar, but was given a buffer".into()),
            (_, None) => Err("it is a buffer, but was given a scalar".into()),
        }
    }
}

impl Bindings {
    pub(crate) fn new(graph: &Graph, split: &Split, queue: &Queue) -> Self {
        let unbound = |uid: Uid| DeviceBuffer { uid: uid.0, ptr: std::ptr::null_mut() };
        let slots = Vec::from_iter(graph.arguments().map(|tensor| Slot {
            buffer: unbound(tensor.uid),
            data_type: tensor.passed_type(),
            bytes: tensor.bytes(),
            misalignment: match (tensor.alignment, queue.raw_stream()) {
                (GPU_ALIGNMENT, None) => tensor.data_type.size() - 1,
                (alignment, _) => alignment - 1,
            },
            is_output: graph.writer(tensor.uid).is_some(),
            scalar: (tensor.storage == Storage::Scalar).then_some(0),
        }));
        let views = graph.views();
        let source = |uid: Uid| {
            let base = views.get(&uid).map_or(uid, |&(base, _)| base);
            match slots.binary_search_by_key(&base.0, |slot| slot.buffer.uid) {
                Ok(slot) => Source::Slot(slot),
                Err(_) => Source::Workspace(split.offsets[&base]),
            }
        };
        let steps = Vec::from_iter(split.pieces.iter().map(|piece| {
            let (buffers, sources): (Vec<_>, _) =
                piece.graph.arguments().map(|each| (unbound(each.uid), source(each.uid))).unzip();
            Step { offsets: offsets(&buffers, &views), buffers, sources }
        }));
        Self { hints: vec![0; slots.len() + 1], slots, steps, shapes: Vec::new() }
    }

    /// Makes the shapes for `overrides` the last, checking them if they are new.
    fn recall_shapes(&mut self, graph: &Graph, overrides: &[Override]) -> Result<()> {
        if let Some(position) = self.shapes.iter().rposition(|shapes| shapes.given == overrides) {
            self.shapes[position..].rotate_left(1);
            return Ok(());
        }
        let shaped = graph.with_overrides(overrides)?;
        let views = shaped.views();
        let for_step = |step: &Step| {
            let mut list = Overrides::default();
            let uses =
                |uid: Uid| step.buffers.binary_search_by_key(&uid.0, |each| each.uid).is_ok();
            overrides.iter().filter(|each| uses(each.uid)).for_each(|each| list.push(each));
            for tensor in step.buffers.iter().map(|buffer| &shaped[Uid(buffer.uid)]) {
                if tensor.storage == Storage::Virtual && *tensor != graph[tensor.uid] {
                    list.push(&Override {
                        uid: tensor.uid,
                        dims: tensor.dims.clone(),
                        strides: tensor.strides.clone(),
                    });
                }
            }
            list
        };
        let shapes = Shapes {
            given: overrides.into(),
            bytes: shaped.arguments().map(|tensor| tensor.bytes()).collect(),
            overrides: self.steps.iter().map(for_step).collect(),
            offsets: self.steps.iter().map(|step| offsets(&step.buffers, &views)).collect(),
        };
        self.shapes.drain(..self.shapes.len().saturating_sub(KEPT_SHAPES - 1));
        self.shapes.push(shapes);
        Ok(())
    }
}

fn offsets(buffers: &[DeviceBuffer], views: &BTreeMap<Uid, (Uid, usize)>) -> Vec<usize> {
    buffers.iter().map(|buffer| views.get(&Uid(buffer.uid)).map_or(0, |view| view.1)).collect()
}
