//! A stand-in for the CUDA driver and the HIP runtime, and the means to run a test on it.
//!
//! The mock is as late and as strict as a driver may be. Work runs only when something waits for
//! it, new memory holds garbage, a call needs its device selected, and touching memory that is not
//! allocated is a fault. As HIP, it loses the device on what the real runtime does not survive: its
//! memory pools, and events of a destroyed stream or of `hipStreamLegacy`.
//!
//! It runs no GPU code: it knows two of simt-build's fixture kernels by name,
//! `add` and `wave_ranks` (which traps), and only records other launches. Given an `emulator`, it
//! hands that every launch.

mod driver;
pub mod image;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};
use tempfile::TempDir;

const IN_CHILD: &str = "MOCK_DRIVER_FOLDER";

/// Which driver is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Vendor {
    /// `libcuda`.
    Cuda,
    /// `libamdhip64`.
    Hip,
}

/// The last launch that a driver was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs, reason = "the launch function's arguments")]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: usize,
    pub params_bytes: usize,
    pub params: [u64; 8],
    /// Whether it may start before the launch before it ends.
    pub starts_early: bool,
}

/// What a driver has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Seen {
    /// Calls of any function.
    pub calls: usize,
    /// Calls that waited for a stream, an event or the device.
    pub waits: usize,
    /// Modules that are loaded.
    pub modules: usize,
    /// Allocations, registrations, streams, events, graphs and modules that are alive.
    pub objects: usize,
    /// The device that the asking thread has selected, or -1.
    pub selected: i32,
    /// The last launch.
    pub launch: Launch,
}

/// What the mock that this process has loaded has seen.
pub fn seen(vendor: Vendor) -> Seen {
    // SAFETY: the library is this crate, which gives the function this type.
    unsafe {
        let library = libloading::Library::new(library()).expect("the mock loads");
        library.get::<extern "C" fn(Vendor) -> Seen>("mock_seen").expect("the mock exports it")(
            vendor,
        )
    }
}

/// Within [`Machine::run`], the folder that is on the library path and `IRONSTONE_KERNEL_PATH`.
pub fn folder() -> PathBuf {
    env::var_os(IN_CHILD).expect("only within Machine::run").into()
}

/// Cargo builds the library beside the tests that depend on this crate.
fn library() -> PathBuf {
    env::current_exe().expect("a test has a path").with_file_name("libmock_driver.so")
}

/// A machine whose drivers are mocks, which hide any real ones.
///
/// Each driver takes settings as `key=value` words: `devices`, `version`, `target`, `uuid` (as hex
/// for CUDA, text for HIP), `memory`, `shared`, `units`, `pools`, `emulator`, and
/// `FUNCTION=STATUS` to fail one.
pub struct Machine {
    folder: TempDir,
    settings: [String; 2],
}

impl Default for Machine {
    /// One GPU of each vendor.
    fn default() -> Self {
        Self::new("", "")
    }
}

impl Machine {
    /// A machine with these settings for each driver.
    pub fn new(cuda: &str, hip: &str) -> Self {
        let machine = Self { folder: TempDir::new().unwrap(), settings: [cuda.into(), hip.into()] };
        for name in ["libcuda.so.1", "libamdhip64.so.7"] {
            std::os::unix::fs::symlink(library(), machine.path().join(name)).unwrap();
        }
        machine
    }

    /// A machine on which no driver can be opened.
    pub fn without_drivers() -> Self {
        let names = [
            "libcuda.so",
            "libcuda.so.1",
            "libamdhip64.so",
            "libamdhip64.so.6",
            "libamdhip64.so.7",
        ];
        names.into_iter().fold(Self::default(), |machine, name| machine.with_file(name, b""))
    }

    /// Puts a file on the library path, in place of any other of that name.
    pub fn with_file(self, name: &str, contents: &[u8]) -> Self {
        _ = fs::remove_file(self.path().join(name));
        fs::write(self.path().join(name), contents).unwrap();
        self
    }

    /// Makes the library `name` a mock that lacks each of `symbols`.
    pub fn with_library(self, name: &str, lacking: &[&str]) -> Self {
        let mut bytes = fs::read(library()).unwrap();
        for symbol in lacking {
            let name = format!("\0{symbol}\0");
            let place = bytes.windows(name.len()).position(|window| window == name.as_bytes());
            bytes[place.expect("the mock exports it") + 1] = b'_';
        }
        self.with_file(name, &bytes)
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A command that sees this machine's drivers.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in ["LD_LIBRARY_PATH", "ROCM_PATH", "IRONSTONE_KERNEL_PATH", IN_CHILD] {
            command.env(name, self.path());
        }
        command.env("MOCK_CUDA", &self.settings[0]).env("MOCK_HIP", &self.settings[1]);
        command.env_remove("GPU_ENABLE_WGP_MODE");
        command
    }

    /// Runs the calling test again in a process that sees this machine, and there calls `body`.
    ///
    /// The loader reads its path only as a process starts.
    pub fn run<E: std::error::Error>(self, body: impl FnOnce() -> Result<(), E>) {
        if env::var_os(IN_CHILD).is_some() {
            return body().unwrap_or_else(|error| panic!("{error}"));
        }
        let test = thread::current().name().expect("a test's thread has its name").to_owned();
        let mut child = self.command(env::current_exe().unwrap());
        let output = child.args(["--exact", "--include-ignored", &test]).output().unwrap();
        let [out, error] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(
            output.status.success() && out.contains(" 1 passed"),
            "{}\n{out}{error}",
            output.status
        );
    }
}
