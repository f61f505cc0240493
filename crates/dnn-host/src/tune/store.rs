//! Tuning results that outlive the process.
//!
//! Each result is a file of its own, replaced by a rename. Writers therefore need no lock, cannot
//! undo one another's results, and leave nothing half written when they are killed.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use dnn_plugin::abi::engine_id;
use dnn_plugin::{EngineConfig, Graph, Knob, KnobValue, Settings};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Trial;
use crate::select::Offer;
use crate::{Error, Result, lock};

const FORMAT_VERSION: u32 = 1;
const MAX_BYTES: u64 = 16 << 20;

#[derive(Debug)]
pub(crate) struct Store {
    directory: Option<PathBuf>,
    /// The kind of device: results carry over between like devices.
    device: String,
    /// This session's own results, by file name.
    saved: Mutex<HashMap<String, Record>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    version: u32,
    device: String,
    /// For people who look through the folder, as are the engine's name and the time.
    operations: Vec<String>,
    pub(crate) engine_id: i64,
    engine_name: String,
    plugin_version: String,
    knobs: BTreeMap<String, Value>,
    min_seconds: f64,
}

impl Record {
    /// The winning knobs, if this is the engine, at the version, that won.
    pub(crate) fn knobs_for(self, offer: &Offer) -> Option<Settings> {
        let setting = |(id, value): (String, Value)| {
            let real = || value.as_f64().map(KnobValue::Float);
            let value = value
                .as_str()
                .map(KnobValue::from)
                .or(value.as_i64().map(KnobValue::Int))
                .or_else(real)?;
            offer.knob(&id).map(|_| (id, value))
        };
        let is_same =
            offer.engine.id == self.engine_id && offer.handle.plugin.version == self.plugin_version;
        self.knobs.into_iter().map(setting).collect::<Option<_>>().filter(|_| is_same)
    }
}

impl Store {
    pub(crate) fn new(directory: Option<PathBuf>, device: &offload::Device) -> Self {
        let device =
            format!("{} ({}, {} units)", device.name(), device.target(), device.compute_units());
        Self { directory, device, saved: Mutex::default() }
    }

    /// The key: the device, the graph with its types and layouts, and the knobs that were fixed.
    fn file_name(&self, graph: &Graph, fixed: &Settings) -> String {
        let mut settings = fixed.clone();
        settings.remove(Knob::BENCHMARKING);
        let key = [graph.fingerprint(), EngineConfig { engine_id: 0, settings }.to_wire()].concat();
        format!("{:016x}-{:016x}.json", engine_id(self.device.as_bytes()), engine_id(&key))
    }

    /// A file that is damaged, or of another version, counts as no result.
    pub(crate) fn load(&self, graph: &Graph, fixed: &Settings) -> Option<Record> {
        let implied = || self.load_exactly(&graph.with_implied_scales()?, fixed);
        self.load_exactly(graph, fixed).or_else(implied)
    }

    fn load_exactly(&self, graph: &Graph, fixed: &Settings) -> Option<Record> {
        let name = self.file_name(graph, fixed);
        let read = || {
            let path = self.directory.as_ref()?.join(&name);
            serde_json::from_str(&readers::file::read_text(&path, MAX_BYTES).ok()?).ok()
        };
        let record = lock(&self.saved).get(&name).cloned().or_else(read);
        record.filter(|record| record.version == FORMAT_VERSION && record.device == self.device)
    }

    pub(super) fn save(
        &self,
        graph: &Graph,
        fixed: &Settings,
        offer: &Offer,
        winner: &Trial,
    ) -> Result<()> {
        let record = Record {
            version: FORMAT_VERSION,
            device: self.device.clone(),
            operations: graph.nodes().iter().map(|node| node.op.name().into()).collect(),
            engine_id: offer.engine.id,
            engine_name: offer.engine.name.clone(),
            plugin_version: offer.handle.plugin.version.clone(),
            knobs: winner.knobs.iter().map(|(id, value)| (id.clone(), value.to_json())).collect(),
            min_seconds: winner.outcome.as_ref().map_or(0.0, |timing| timing.min.as_secs_f64()),
        };
        let name = self.file_name(graph, fixed);
        lock(&self.saved).insert(name.clone(), record.clone());
        let Some(directory) = &self.directory else { return Ok(()) };
        let write = || {
            std::fs::create_dir_all(directory)?;
            let mut file = tempfile::NamedTempFile::new_in(directory)?;
            file.write_all(&serde_json::to_vec_pretty(&record)?)?;
            file.as_file().sync_all()?;
            file.persist(directory.join(name))?;
            Ok(())
        };
        write().map_err(|cause| Error::Store { directory: directory.clone(), cause })
    }
}
