//! One loaded plugin, and the checks that it passed to get there.

use std::collections::BTreeSet;
use std::ffi::{c_char, c_int};
use std::fmt;
use std::path::{Path, PathBuf};

use dnn_plugin::abi::{Api, DeviceKind, ENGINE_PLUGIN, Status, Version, copy_string, engine_id};
use dnn_plugin::{Graph, Knob};

use crate::handle::Handle;

/// More engines than this in one plugin means that its count is garbage.
const MOST_ENGINES: u32 = 4096;

/// The names that hipDNN gives to engines whose plugins may not name them.
pub(crate) const AMD_ENGINES: [&str; 5] = [
    "MIOPEN_ENGINE",
    "ASM_SDPA_ENGINE",
    "ROCKE_ENGINE",
    "HIPBLASLT_ENGINE",
    "MIOPEN_ENGINE_DETERMINISTIC",
];

/// An engine's identity.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EngineInfo {
    /// Unique among the loaded plugins.
    pub id: i64,
    /// Its own name, or else its plugin's name and its ID.
    pub name: String,
}

impl fmt::Display for EngineInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A plugin that was loaded or linked in.
#[derive(Debug)]
#[non_exhaustive]
pub struct Plugin {
    /// Its file; `None` if it is linked into the program.
    pub path: Option<PathBuf>,
    /// What it calls itself.
    pub name: String,
    /// Its own version.
    pub version: String,
    /// The version of the plugin API that it implements.
    pub api_version: Version,
    /// Where its engines' buffers live.
    pub device: DeviceKind,
    /// Its engines.
    pub engines: Vec<EngineInfo>,
    pub(crate) api: Api,
}

impl Plugin {
    /// Loads a library, which stays loaded: its threads and thread-locals may outlive any host.
    ///
    /// # Safety
    /// Its code is sound, and whichever of hipDNN's symbols it has follow the ABI.
    pub(crate) unsafe fn load(path: &Path) -> Result<Self, String> {
        use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
        check_complete(path)?;
        // SAFETY: the caller's promise.
        let library =
            unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map_err(|error| {
                let cause = std::error::Error::source(&error).unwrap_or(&error);
                format!("it cannot be loaded: {cause}")
            })?;
        let library = std::mem::ManuallyDrop::new(library);
        // SAFETY: the caller's promise, and the library is never unloaded.
        unsafe {
            let api = Api::resolve(|name| library.get(name).ok().map(|symbol| *symbol));
            Self::new(api.map_err(|name| format!("it lacks the symbol {name}"))?, Some(path.into()))
        }
    }

    /// # Safety
    /// `api`'s functions follow the ABI.
    pub(crate) unsafe fn new(api: Api, path: Option<PathBuf>) -> Result<Self, String> {
        let asker = Asker(api);
        let kind = asker.value("type", api.plugin_type, 0)?;
        if kind != ENGINE_PLUGIN {
            return Err(format!("it is a plugin of type {kind}, not an engine plugin"));
        }
        let api_version = match api.api_version {
            Some(get) => {
                asker.string("API version", get)?.parse().map_err(|error| format!("{error}"))?
            }
            None => Version::BASE,
        };
        if api_version.0 > Version::BASE.0 {
            return Err(format!(
                "its API version is {api_version}, but this host's major version is 1"
            ));
        }
        let device = api
            .device
            .map_or(Ok(DeviceKind::Hip as c_int), |get| asker.value("device", get, -1))?;
        let device = DeviceKind::from_code(device)
            .filter(|&kind| kind != DeviceKind::Queue || path.is_none())
            .ok_or_else(|| format!("its device, {device}, is unknown"))?;
        let (name, version) =
            (asker.string("name", api.name)?, asker.string("version", api.version)?);
        let engine = |id| Ok(EngineInfo { id, name: asker.engine_name(id, &name)? });
        let engines = asker.engine_ids()?.into_iter().map(engine).collect::<Result<_, String>>()?;
        asker.direct_log();
        Ok(Self { path, name, version, api_version, device, engines, api })
    }

    /// The knobs that an engine offers for `graph` on its default device, or why it gives none.
    pub fn knobs(
        self: &std::sync::Arc<Self>,
        engine: i64,
        graph: &Graph,
    ) -> Result<Vec<Knob>, String> {
        let handle = Handle::new(self.clone(), None).map_err(|error| error.to_string())?;
        let answer = handle
            .answers(graph, &graph.to_wire())
            .into_iter()
            .zip(&self.engines)
            .find(|(_, each)| each.id == engine);
        answer.ok_or_else(|| format!("the plugin has no engine {engine}"))?.0
    }

    /// What it said of its last failure on this thread.
    pub(crate) fn last_error(&self) -> String {
        Asker(self.api).last_error()
    }
}

/// The loader maps segments unchecked, so a file that was cut short would crash it.
fn check_complete(path: &Path) -> Result<(), String> {
    let file = std::fs::File::open(path).map_err(|error| format!("it cannot be read: {error}"))?;
    let len = file.metadata().map_or(0, |metadata| metadata.len());
    let library = elf::ElfStream::<elf::endian::AnyEndian, _>::open_stream(file)
        .map_err(|error| format!("it is not a shared library, or is cut short: {error}"))?;
    let complete =
        library.segments().iter().all(|each| each.p_offset.saturating_add(each.p_filesz) <= len);
    complete.then_some(()).ok_or_else(|| "it is cut short".into())
}

/// Asks a plugin, whose functions follow the ABI, about itself.
struct Asker(Api);

impl Asker {
    fn last_error(&self) -> String {
        let mut text = std::ptr::null();
        // SAFETY: the ABI: it stores a string, or nothing.
        let text = unsafe {
            (self.0.last_error)(&mut text);
            copy_string(text)
        };
        text.filter(|text| !text.is_empty()).unwrap_or_else(|| "it gave no message".into())
    }

    fn check(&self, what: &str, status: Status) -> Result<(), String> {
        match status {
            Status::SUCCESS => Ok(()),
            _ => Err(format!("asked for its {what}, it returned {status}: {}", self.last_error())),
        }
    }

    fn value<T>(
        &self,
        what: &str,
        get: unsafe extern "C" fn(*mut T) -> Status,
        mut value: T,
    ) -> Result<T, String> {
        // SAFETY: the ABI: it stores one `T`.
        self.check(what, unsafe { get(&mut value) }).map(|()| value)
    }

    fn string(
        &self,
        what: &str,
        get: unsafe extern "C" fn(*mut *const c_char) -> Status,
    ) -> Result<String, String> {
        let text = self.value(what, get, std::ptr::null())?;
        // SAFETY: the ABI: it stored a string, or nothing.
        unsafe { copy_string(text) }.ok_or_else(|| format!("its {what} is null"))
    }

    fn engine_ids(&self) -> Result<Vec<i64>, String> {
        let mut count = 0;
        // SAFETY: the ABI: with a capacity of 0, it only counts.
        self.check("engines", unsafe { (self.0.engine_ids)(std::ptr::null_mut(), 0, &mut count) })?;
        if !(1..=MOST_ENGINES).contains(&count) {
            return Err(format!("it counts {count} engines, not 1 to {MOST_ENGINES}"));
        }
        let (mut ids, mut listed) = (vec![UNWRITTEN; count as usize], 0);
        // SAFETY: the ABI: it stores at most `count` IDs.
        self.check("engines", unsafe {
            (self.0.engine_ids)(ids.as_mut_ptr(), count, &mut listed)
        })?;
        let written = ids.iter().filter(|&&id| id != UNWRITTEN).count();
        if listed != count || written != ids.len() {
            return Err(format!("it counts {count} engines, then {listed}, and lists {written}"));
        }
        if BTreeSet::from_iter(&ids).len() < ids.len() {
            return Err(format!("it lists an engine twice: {ids:?}"));
        }
        Ok(ids)
    }

    fn engine_name(&self, id: i64, plugin: &str) -> Result<String, String> {
        let mut text = std::ptr::null();
        // SAFETY: the ABI: on success it stores a string.
        let status =
            self.0.engine_name.map_or(Status::NOT_APPLICABLE, |get| unsafe { get(id, &mut text) });
        if status == Status::NOT_APPLICABLE {
            let known = AMD_ENGINES.into_iter().find(|name| engine_id(name.as_bytes()) == id);
            return Ok(known.map_or_else(|| format!("{plugin}:{id}"), String::from));
        }
        self.check("engine's name", status)?;
        // SAFETY: it has succeeded.
        match unsafe { copy_string(text) } {
            Some(name) if engine_id(name.as_bytes()) == id => Ok(name),
            Some(name) => Err(format!("engine ID {id} is not the hash of its name, {name:?}")),
            None => Err(format!("the name of engine {id} is null")),
        }
    }

    /// Sends the plugin's log to stderr if `HIPDNN_LOG_LEVEL` asks for it.
    fn direct_log(&self) {
        unsafe extern "C" fn log(_severity: c_int, message: *const c_char) {
            use std::io::Write;
            // SAFETY: the ABI: plugins log strings.
            let message = unsafe { copy_string(message) }.unwrap_or_default();
            _ = writeln!(std::io::stderr(), "{message}");
        }
        let wanted = std::env::var("HIPDNN_LOG_LEVEL").unwrap_or_default();
        let levels = ["info", "warn", "error", "fatal"];
        let level = levels.iter().position(|level| level.eq_ignore_ascii_case(&wanted));
        // SAFETY: the ABI. A plugin that fails to log still works, so statuses are dropped.
        unsafe {
            self.0.set_log_level.map(|set| set(level.unwrap_or(levels.len()) as c_int));
            level.and(self.0.set_logger).map(|set| set(Some(log)));
        }
    }
}

/// Fills a list of IDs beforehand, to show which entries a plugin left alone.
pub(crate) const UNWRITTEN: i64 = i64::MIN;
