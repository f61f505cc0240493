//! A host's engines on one queue.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use dnn_plugin::Graph;
use dnn_plugin::abi::DeviceKind;
use offload::{Backend, Queue};

use crate::handle::Handle;
use crate::tune::Store;
use crate::{Host, Plan, PlanOptions, Plugin, Result, lock};

/// How many plans a session keeps.
const CACHED_PLANS: usize = 256;

/// Plans and tunes graphs for one queue.
///
/// Threads may share a session, but then take turns in each plugin. Sessions do not wait for one
/// another.
#[derive(Debug)]
pub struct Session {
    pub(crate) plugins: Vec<Attached>,
    pub(crate) store: Store,
    /// The most recently used first.
    pub(crate) cache: Mutex<VecDeque<(Vec<u8>, PlanOptions, Plan)>>,
    pub(crate) queue: Queue,
}

/// A plugin, and its handle once a graph has been put to it.
#[derive(Debug)]
pub(crate) struct Attached {
    pub(crate) plugin: Arc<Plugin>,
    handle: OnceLock<Result<Arc<Handle>, String>>,
}

impl Attached {
    /// The one way to a handle that can execute, so that memory never reaches another device's engine.
    pub(crate) fn handle(&self, queue: &Queue) -> Result<&Arc<Handle>, String> {
        let start = || match (self.plugin.device, queue.device().backend()) {
            (DeviceKind::Cpu, Backend::Cpu)
            | (DeviceKind::Cuda, Backend::Cuda)
            | (DeviceKind::Hip, Backend::Hip)
            | (DeviceKind::Queue, Backend::Cuda | Backend::Hip | Backend::Sim) => {
                let handle = Handle::new(self.plugin.clone(), Some(queue));
                handle.map(Arc::new).map_err(|error| error.to_string())
            }
            (kind, _) => Err(format!("it runs on {kind}, but the queue is on {}", queue.device())),
        };
        self.handle.get_or_init(start).as_ref().map_err(String::clone)
    }
}

impl Session {
    pub(crate) fn new(host: &Host, queue: &Queue) -> Self {
        let attach =
            |plugin: &Arc<Plugin>| Attached { plugin: plugin.clone(), handle: OnceLock::new() };
        Self {
            plugins: host.plugins().map(attach).collect(),
            store: Store::new(host.tuning_dir.clone(), queue.device()),
            cache: Mutex::default(),
            queue: queue.clone(),
        }
    }

    /// The queue that its plans run on.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Chooses engines for a graph and prepares it, or returns the plan from an earlier such call.
    ///
    /// A graph that no engine takes whole is split into the longest runs of nodes that one does.
    pub fn plan(&self, graph: &Graph, options: &PlanOptions) -> Result<Plan> {
        let wire = graph.to_wire();
        let cached = {
            let mut cache = lock(&self.cache);
            let position = cache.iter().position(|entry| entry.0 == wire && entry.1 == *options);
            let entry = position.and_then(|position| cache.remove(position));
            entry.map(|entry| cache.push_front_mut(entry).2.clone())
        };
        if let Some(plan) = cached {
            return Ok(plan);
        }
        let plan = Plan::new(self, graph, options)?;
        let mut cache = lock(&self.cache);
        cache.truncate(CACHED_PLANS - 1);
        cache.push_front((wire, options.clone(), plan.clone()));
        Ok(plan)
    }
}
