//! What stands behind a plugin handle and an execution context.

use super::{Engine, EngineError, Execution};
use crate::abi::{DeviceBuffer, Opaque};
use crate::{Graph, Knob, KnobValue, Override, Settings, Storage};

type Result<T> = std::result::Result<T, EngineError>;

/// How many overridden shapes a context keeps plans for.
const KEPT_SHAPES: usize = 16;

pub(super) struct Instance<E> {
    /// Started at first use, since the ABI gives the stream only after the handle exists.
    engine: Option<E>,
    pub(super) stream: Opaque,
}

struct Planned<E: Engine> {
    graph: Graph,
    plan: E::Plan,
}

pub(super) struct Context<E: Engine> {
    declared: Planned<E>,
    /// For plans at other shapes.
    settings: Settings,
    pub(super) workspace: usize,
    /// The most recently used last.
    overridden: Vec<(Vec<Override>, Planned<E>)>,
}

impl<E: Engine> Instance<E> {
    pub(super) fn new() -> Self {
        Self { engine: None, stream: std::ptr::null_mut() }
    }

    #[inline]
    fn engine(&mut self) -> Result<&mut E> {
        match &mut self.engine {
            Some(engine) => Ok(engine),
            empty => Ok(empty.insert(E::new(self.stream)?)),
        }
    }

    /// The engine, if it accepts `graph`.
    pub(super) fn accepting(&mut self, graph: &Graph) -> Result<&mut E> {
        let engine = self.engine()?;
        engine.check(graph)?;
        Ok(engine)
    }

    pub(super) fn context(&mut self, graph: Graph, given: &Settings) -> Result<Context<E>> {
        let declared = self.plan(graph, given)?;
        let mut settings = given.clone();
        settings.retain(|id, _| !id.starts_with(Knob::TUNABLE_PREFIX));
        // Overrides may leave gaps in buffers that have none now, and an engine may then copy them.
        let gapped = with_gaps(&declared.graph).and_then(|graph| self.plan(graph, &settings).ok());
        let needs = gapped.iter().chain([&declared]).map(|planned| E::workspace(&planned.plan));
        let workspace = needs.max().unwrap_or_default();
        settings.insert(Knob::WORKSPACE_LIMIT.into(), KnobValue::Int(workspace as i64));
        Ok(Context { declared, settings, workspace, overridden: Vec::new() })
    }

    fn plan(&mut self, graph: Graph, given: &Settings) -> Result<Planned<E>> {
        let engine = self.accepting(&graph)?;
        let mut settings = Settings::new();
        for knob in engine.knobs(&graph)? {
            let value = given.get(&knob.id).unwrap_or(&knob.default).clone();
            knob.check(&value).map_err(EngineError::Invalid)?;
            settings.insert(knob.id, value);
        }
        Ok(Planned { plan: engine.plan(&graph, &settings)?, graph })
    }

    /// # Safety
    /// `buffers` and `workspace` are as the ABI demands, for the shapes that `overrides` give.
    #[inline]
    pub(super) unsafe fn execute(
        &mut self,
        context: &mut Context<E>,
        workspace: Opaque,
        buffers: &[DeviceBuffer],
        overrides: Vec<Override>,
    ) -> Result<()> {
        let (stream, workspace_bytes) = (self.stream, context.workspace);
        let Planned { graph, plan } = match overrides.is_empty() {
            true => &mut context.declared,
            false => self.overridden(context, overrides)?,
        };
        let execution =
            Execution { device: E::DEVICE, stream, graph, buffers, workspace, workspace_bytes };
        self.engine()?.execute(plan, execution)
    }

    fn overridden<'a>(
        &mut self,
        context: &'a mut Context<E>,
        overrides: Vec<Override>,
    ) -> Result<&'a mut Planned<E>> {
        let planned = match context.overridden.iter().position(|(kept, _)| *kept == overrides) {
            Some(position) => context.overridden.remove(position).1,
            None => self.plan_again(context, &overrides)?,
        };
        if context.overridden.len() == KEPT_SHAPES {
            context.overridden.remove(0);
        }
        Ok(&mut context.overridden.push_mut((overrides, planned)).1)
    }

    /// Plans for other shapes, within the workspace that the host was told of.
    fn plan_again(&mut self, context: &Context<E>, overrides: &[Override]) -> Result<Planned<E>> {
        let graph = context.declared.graph.with_overrides(overrides)?;
        let again = self.plan(graph, &context.settings)?;
        let needed = E::workspace(&again.plan);
        if needed > context.workspace {
            return Err(EngineError::Unsupported(format!(
                "these shapes need {needed} bytes of workspace, but the plan has {}",
                context.workspace
            )));
        }
        Ok(again)
    }
}

/// A graph with a gap after each element of its buffers, if it allows overrides.
fn with_gaps(graph: &Graph) -> Option<Graph> {
    let buffers = graph.tensors().filter(|tensor| tensor.storage == Storage::Buffer);
    let overrides = buffers.filter(|tensor| !tensor.strides.contains(&0)).map(|tensor| Override {
        uid: tensor.uid,
        dims: tensor.dims.clone(),
        strides: tensor.strides.iter().map(|stride| 2 * stride).collect(),
    });
    graph.with_overrides(&Vec::from_iter(overrides)).ok()
}
