//! Safe calls on a plugin's handle and execution contexts.
//!
//! "The ABI" below is the promise made when the plugin was loaded. Every call holds the handle's
//! lock, since hipDNN's plugins need not be thread-safe.

use std::sync::{Arc, Mutex, MutexGuard};

use dnn_plugin::abi::{Data, DeviceBuffer, DeviceKind, Opaque, Status, copy_string};
use dnn_plugin::{EngineConfig, EngineDetails, Graph, Knob, Override};
use offload::Queue;

use crate::plugin::UNWRITTEN;
use crate::{Error, Plugin, Result, lock};

/// A plugin's pointer, used only under its handle's lock.
#[derive(Debug)]
struct Raw(Opaque);

// SAFETY: the ABI lets any thread use a handle or context, one at a time.
unsafe impl Send for Raw {}
// SAFETY: as above; sharing the address alone does nothing.
unsafe impl Sync for Raw {}

#[derive(Debug)]
pub(crate) struct Handle {
    pub(crate) plugin: Arc<Plugin>,
    raw: Mutex<Raw>,
    /// Keeps the handle's stream alive, and at one address.
    queue: Option<Box<Queue>>,
}

impl Plugin {
    fn failure(&self, action: &'static str, status: Status, message: String) -> Error {
        Error::Plugin { plugin: self.name.clone(), action, status, message }
    }

    #[inline]
    fn check(&self, action: &'static str, status: Status) -> Result<()> {
        if status == Status::SUCCESS {
            Ok(())
        } else {
            Err(self.failure(action, status, self.last_error()))
        }
    }

    fn nonsense(&self, action: &'static str, message: String) -> Error {
        self.failure(action, Status::INTERNAL_ERROR, message)
    }
}

impl Handle {
    /// A handle on a queue of the plugin's device, or without one on its default stream.
    pub(crate) fn new(plugin: Arc<Plugin>, queue: Option<&Queue>) -> Result<Self> {
        let kept = queue.cloned().map(Box::new);
        // Plugins start on the thread's current GPU, which any call on the queue selects.
        queue.map(Queue::record).transpose()?;
        let mut raw = std::ptr::null_mut();
        // SAFETY: the ABI.
        plugin.check("start", unsafe { (plugin.api.create)(&mut raw) })?;
        if raw.is_null() {
            return Err(plugin.nonsense("start", "its handle is null".into()));
        }
        let handle = Self { plugin, raw: Mutex::new(Raw(raw)), queue: kept };
        let stream = handle.queue.as_deref().and_then(|queue| match handle.plugin.device {
            DeviceKind::Queue => Some(std::ptr::from_ref(queue).cast_mut().cast()),
            _ => queue.raw_stream(),
        });
        // SAFETY: the ABI, and no other thread has the handle yet.
        let status = unsafe { (handle.plugin.api.set_stream)(raw, stream.unwrap_or_default()) };
        handle.plugin.check("take a stream", status).map(|()| handle)
    }

    /// For each of the plugin's engines, its knobs for a graph or the reason it will not run it.
    pub(crate) fn answers(&self, graph: &Graph, wire: &[u8]) -> Vec<Result<Vec<Knob>, String>> {
        let Plugin { api_version, api, engines, .. } = &*self.plugin;
        let applicable = if *api_version < graph.required_api() {
            Err(format!(
                "the graph needs plugin API {}, but it has {api_version}",
                graph.required_api()
            ))
        } else if graph.is_overridable() && api.execute_with_overrides.is_none() {
            Err("the graph enables overrides, but it lacks the entry point for them".into())
        } else {
            self.applicable(wire).map_err(|error| error.to_string())
        };
        let refusal = self.last_refusal();
        let answer = |id| match &applicable {
            Ok(ids) if ids.contains(&id) => self.knobs(id, wire).map_err(|error| error.to_string()),
            Ok(_) => Err(refusal.clone()),
            Err(reason) => Err(reason.clone()),
        };
        engines.iter().map(|engine| answer(engine.id)).collect()
    }

    fn applicable(&self, graph: &[u8]) -> Result<Vec<i64>> {
        const ACTION: &str = "list its applicable engines";
        let Plugin { api, engines, .. } = &*self.plugin;
        let (mut ids, mut count) = (vec![UNWRITTEN; engines.len()], 0);
        // SAFETY: the ABI; `ids` has the capacity given.
        self.plugin.check(ACTION, unsafe {
            (api.applicable_ids)(
                lock(&self.raw).0,
                &Data::new(graph),
                ids.as_mut_ptr(),
                ids.len() as u32,
                &mut count,
            )
        })?;
        let is_own = |id: &i64| engines.iter().any(|engine| engine.id == *id);
        match ids.get(..count as usize) {
            Some(listed) if listed.iter().all(is_own) => Ok(listed.into()),
            Some(_) => {
                Err(self.plugin.nonsense(ACTION, "it names an engine that is not its own".into()))
            }
            None => {
                Err(self.plugin.nonsense(ACTION, format!("it counts {count} of its {}", ids.len())))
            }
        }
    }

    fn last_refusal(&self) -> String {
        let mut text = std::ptr::null();
        // SAFETY: the ABI: it stores a string, or nothing.
        let text = unsafe {
            self.plugin.api.last_refusal.map(|get| get(&mut text)).and_then(|()| copy_string(text))
        };
        text.filter(|text| !text.is_empty()).unwrap_or_else(|| "it declines the graph".into())
    }

    fn knobs(&self, id: i64, graph: &[u8]) -> Result<Vec<Knob>> {
        const ACTION: &str = "describe its engine";
        let (api, raw, mut data) = (&self.plugin.api, lock(&self.raw), Data::NULL);
        // SAFETY: the ABI: the details are readable until they are destroyed.
        let details = unsafe {
            self.plugin.check(ACTION, (api.details)(raw.0, id, &Data::new(graph), &mut data))?;
            let details = data.bytes().map(EngineDetails::from_wire);
            (api.destroy_details)(raw.0, &mut data);
            details
        };
        let problem = match details {
            Some(Ok(details)) if details.engine_id == id => return Ok(details.knobs),
            Some(Ok(details)) => {
                format!("the details are of engine {}, not {id}", details.engine_id)
            }
            Some(Err(error)) => error.to_string(),
            None => "the details are null, or of an impossible size".into(),
        };
        Err(self.plugin.nonsense(ACTION, problem))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the ABI; its contexts, which each hold it, are gone.
        unsafe { (self.plugin.api.destroy)(lock(&self.raw).0) };
    }
}

/// The lock of the handle that executed last. Taking it again for each of a plan's parts would be
/// a large share of what the host adds to an execution.
#[derive(Default)]
pub(crate) struct Turn<'a>(Option<(&'a Handle, MutexGuard<'a, Raw>)>);

impl<'a> Turn<'a> {
    #[inline]
    fn at(&mut self, handle: &'a Handle) -> Opaque {
        // The last lock is let go first, since plans may take theirs in different orders.
        self.0.take_if(|(held, _)| !std::ptr::eq(*held, handle));
        self.0.get_or_insert_with(|| (handle, lock(&handle.raw))).1.0
    }
}

/// A graph that an engine has prepared.
#[derive(Debug)]
pub(crate) struct Context {
    handle: Arc<Handle>,
    raw: Raw,
    /// In bytes, as compiled; the plugin's earlier estimate may be less, so it is never asked for.
    pub(crate) workspace: usize,
}

impl Context {
    pub(crate) fn new(handle: &Arc<Handle>, config: &EngineConfig, graph: &[u8]) -> Result<Self> {
        const ACTION: &str = "plan the graph";
        let (plugin, config, mut raw) = (&handle.plugin, config.to_wire(), std::ptr::null_mut());
        // SAFETY: the ABI.
        plugin.check(ACTION, unsafe {
            (plugin.api.create_context)(
                lock(&handle.raw).0,
                &Data::new(&config),
                &Data::new(graph),
                &mut raw,
            )
        })?;
        if raw.is_null() {
            return Err(plugin.nonsense(ACTION, "its context is null".into()));
        }
        let mut context = Self { handle: handle.clone(), raw: Raw(raw), workspace: 0 };
        // SAFETY: the ABI.
        let status =
            unsafe { (plugin.api.workspace)(lock(&handle.raw).0, raw, &mut context.workspace) };
        plugin.check(ACTION, status).map(|()| context)
    }

    /// # Safety
    /// `buffers` hold every argument of the graph at the shapes of `overrides`, which are valid for
    /// it, and `workspace` holds its bytes. All are on the queue, and none that is written overlaps
    /// another.
    #[inline]
    pub(crate) unsafe fn execute<'a>(
        &'a self,
        turn: &mut Turn<'a>,
        workspace: Opaque,
        buffers: &[DeviceBuffer],
        overrides: Option<&Overrides>,
    ) -> Result<()> {
        let (plugin, handle) = (&*self.handle.plugin, turn.at(&self.handle));
        let (first, count) = (buffers.as_ptr(), buffers.len() as u32);
        // SAFETY: the ABI, and the caller's promise.
        let status = unsafe {
            match (
                overrides.filter(|overrides| !overrides.uids.is_empty()),
                plugin.api.execute_with_overrides,
            ) {
                (None, _) => (plugin.api.execute)(handle, self.raw.0, workspace, first, count),
                (Some(Overrides { uids, ranks, dims, strides, .. }), Some(execute)) => execute(
                    handle,
                    self.raw.0,
                    workspace,
                    first,
                    count,
                    uids.len() as u32,
                    uids.as_ptr(),
                    ranks.as_ptr(),
                    dims.as_ptr(),
                    strides.as_ptr(),
                ),
                (Some(_), None) => Status::NOT_APPLICABLE,
            }
        };
        plugin.check("execute", status)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Enqueued work may still use the context's kernels and memory.
        if let Some(queue) = &self.handle.queue {
            _ = queue.record().and_then(|event| event.synchronize());
        }
        // SAFETY: the ABI; this is the context's last use.
        unsafe { (self.handle.plugin.api.destroy_context)(lock(&self.handle.raw).0, self.raw.0) };
    }
}

/// Overrides as the ABI's parallel arrays.
#[derive(Debug, Default)]
pub(crate) struct Overrides {
    uids: Vec<i64>,
    ranks: Vec<u32>,
    dims: Vec<*const i64>,
    strides: Vec<*const i64>,
    /// What `dims` and `strides` point into.
    storage: Vec<Vec<i64>>,
}

// SAFETY: its pointers lead only to its own storage, which is never written.
unsafe impl Send for Overrides {}

impl Overrides {
    pub(crate) fn push(&mut self, Override { uid, dims, strides }: &Override) {
        let sizes =
            self.storage.push_mut(dims.iter().chain(strides).map(|&size| size as i64).collect());
        self.uids.push(uid.0);
        self.ranks.push(dims.len() as u32);
        self.dims.push(sizes.as_ptr());
        self.strides.push(sizes[dims.len()..].as_ptr());
    }
}
