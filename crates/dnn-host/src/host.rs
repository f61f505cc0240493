//! Finding and loading plugins.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dnn_plugin::Engine;
use dnn_plugin::abi::Api;

use crate::{Plugin, Session};

/// Whether paths add to the default plugin folder or replace it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadMode {
    /// The default folder, and then the paths.
    #[default]
    Additive,
    /// The paths alone.
    Absolute,
}

/// What became of one file, or one engine that is linked in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadReport {
    /// The file; `None` for an engine that is linked in.
    pub path: Option<PathBuf>,
    /// The plugin, or why it was skipped.
    pub outcome: Result<Arc<Plugin>, String>,
}

/// A set of plugins. Threads may share it, each starting [sessions](Self::session) from it.
#[derive(Clone, Debug)]
pub struct Host {
    reports: Vec<LoadReport>,
    pub(crate) tuning_dir: Option<PathBuf>,
}

impl Default for Host {
    fn default() -> Self {
        Self::new()
    }
}

impl Host {
    /// A host with Ironstone's own engines.
    pub fn new() -> Self {
        let mut host = Self::empty();
        host.link_builtin();
        host
    }

    /// A host with no engines.
    pub fn empty() -> Self {
        let default = || Some(dirs::cache_dir()?.join("ironstone/dnn"));
        Self { reports: Vec::new(), tuning_dir: variable("IRONSTONE_DNN_CACHE").or_else(default) }
    }

    /// Adds Ironstone's own engines.
    pub fn link_builtin(&mut self) {
        self.link::<dnn_engine_cpu::CpuEngine>();
        #[cfg(feature = "cuda")]
        self.link::<dnn_engine_cuda::CudaEngine>();
        #[cfg(feature = "simt")]
        self.link::<dnn_engine_simt::SimtEngine>();
    }

    /// Adds an engine that is part of this program.
    pub fn link<E: Engine>(&mut self) {
        // SAFETY: these entry points implement the ABI over the safe trait.
        self.admit(None, unsafe { Plugin::new(Api::of::<E>(), None) });
    }

    /// Loads the plugins in `paths`, each a file or a folder, in order; a folder's go by name. The
    /// default folder is `HIPDNN_PLUGIN_DIR`, or else `hipdnn_plugins/engines`, from the program's.
    ///
    /// A file that cannot be used is skipped, with its reason in [`Self::reports`].
    ///
    /// # Safety
    /// This runs the libraries' code. It must be sound, and follow hipDNN's plugin ABI.
    pub unsafe fn discover(&mut self, mode: LoadMode, paths: &[impl AsRef<Path>]) {
        let default = (mode == LoadMode::Additive).then(default_folder).flatten();
        for path in default.as_deref().into_iter().chain(paths.iter().map(AsRef::as_ref)) {
            let files = files(path).unwrap_or_else(|error| {
                self.admit(Some(path.into()), Err(format!("it cannot be read: {error}")));
                Vec::new()
            });
            for file in files {
                let file = file.canonicalize().unwrap_or(file);
                if self.reports.iter().all(|report| report.path.as_ref() != Some(&file)) {
                    // SAFETY: the caller's promise.
                    let outcome = check_name(&file).and_then(|()| unsafe { Plugin::load(&file) });
                    self.admit(Some(file), outcome);
                }
            }
        }
    }

    /// Sets the folder that keeps tuning results, or with `None` keeps them only in their session.
    /// It starts as `IRONSTONE_DNN_CACHE`, or else `ironstone/dnn` in the user's cache folder.
    pub fn set_tuning_dir(&mut self, directory: Option<PathBuf>) {
        self.tuning_dir = directory;
    }

    /// Everything that was tried, in order.
    pub fn reports(&self) -> &[LoadReport] {
        &self.reports
    }

    /// The plugins in use, in the order in which they were added.
    pub fn plugins(&self) -> impl Iterator<Item = &Arc<Plugin>> {
        self.reports.iter().filter_map(|report| report.outcome.as_ref().ok())
    }

    /// Starts planning, tuning and executing on a queue.
    pub fn session(&self, queue: &offload::Queue) -> Session {
        Session::new(self, queue)
    }

    fn admit(&mut self, path: Option<PathBuf>, outcome: Result<Plugin, String>) {
        let outcome = outcome.and_then(|plugin| {
            for earlier in self.plugins() {
                let is_taken = |id| earlier.engines.iter().any(|engine| engine.id == id);
                if let Some(engine) = plugin.engines.iter().find(|engine| is_taken(engine.id)) {
                    return Err(format!(
                        "duplicate engine ID {}: {} already has it",
                        engine.id, earlier.name
                    ));
                }
            }
            Ok(Arc::new(plugin))
        });
        self.reports.push(LoadReport { path, outcome });
    }
}

/// A path from the environment, which a program with raised privileges must not trust.
fn variable(name: &str) -> Option<PathBuf> {
    // SAFETY: it reads a value that the kernel gave the process.
    let is_privileged = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    std::env::var_os(name).filter(|value| !value.is_empty() && !is_privileged).map(PathBuf::from)
}

/// The default folder. Its absence is worth a report only if the user named it.
fn default_folder() -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    let base = program.parent()?;
    let usual = || Some(base.join("hipdnn_plugins/engines")).filter(|folder| folder.exists());
    variable("HIPDNN_PLUGIN_DIR").map(|folder| base.join(folder)).or_else(usual)
}

fn files(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.metadata()?.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files =
        path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| !file.is_dir());
    files.sort();
    Ok(files)
}

/// Takes `name.so`, and the `name.so.1.2` that such a link may lead to.
fn check_name(file: &Path) -> Result<(), String> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if !name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()).ends_with(".so") {
        Err("its name does not end in .so".into())
    } else if !file.is_file() {
        Err("it is not a regular file".into())
    } else {
        Ok(())
    }
}
