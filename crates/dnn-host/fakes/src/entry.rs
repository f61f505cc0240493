//! The fake's entry points, written without the SDK, which would not let them misbehave.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::io::Write;
use std::path::PathBuf;
use std::slice::from_raw_parts;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use dnn_plugin::abi::{Data, DeviceBuffer, DeviceKind, ENGINE_PLUGIN, Opaque, Status};
use dnn_plugin::{EngineConfig, EngineDetails, Graph, Knob, Storage, Uid};

use crate::{Fake, knobs};

const OK: Status = Status::SUCCESS;

static FILE: LazyLock<PathBuf> = LazyLock::new(|| {
    // SAFETY: the address is in this library, so `dladdr` fills in its file's name.
    unsafe {
        let mut info = std::mem::zeroed();
        libc::dladdr((&raw const FILE).cast(), &mut info);
        CStr::from_ptr(info.dli_fname).to_str().unwrap().into()
    }
});
static FAKE: LazyLock<Fake> =
    LazyLock::new(|| crate::find(FILE.file_stem().unwrap().to_str().unwrap()).unwrap());
static NAME: LazyLock<CString> = LazyLock::new(|| CString::new(FAKE.name).unwrap());

thread_local! {
    static ERROR: Cell<&'static CStr> = const { Cell::new(c"") };
}

fn fail(status: Status, message: &'static CStr) -> Status {
    ERROR.set(message);
    status
}

fn record(line: String) {
    let file =
        std::fs::File::options().create(true).append(true).open(FILE.with_extension("calls"));
    // A test that does not read the calls may have removed the folder.
    if let Ok(mut file) = file {
        file.write_all((line + "\n").as_bytes()).unwrap();
    }
}

struct Context {
    config: EngineConfig,
    graph: Graph,
}

impl Context {
    fn is_priming(&self) -> bool {
        self.config.settings.get(Knob::BENCHMARKING) == Some(&1.into())
    }

    /// Fails if another thread is using the handle.
    fn execute(&self, busy: &AtomicBool, call: String) -> Status {
        if busy.swap(true, SeqCst) {
            return fail(Status::INTERNAL_ERROR, c"two threads are in one handle");
        }
        record(format!(
            "{} {call}{}",
            self.config.engine_id,
            if self.is_priming() { " priming" } else { "" }
        ));
        busy.store(false, SeqCst);
        match self.config.engine_id {
            -6 | -21 | -104 => fail(Status::INTERNAL_ERROR, c"execution always fails"),
            -22 if self.is_priming() => fail(Status::INTERNAL_ERROR, c"priming fails"),
            _ => OK,
        }
    }
}

macro_rules! export {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, reason = "some touch no pointer")]
        unsafe extern "C" fn $name($($argument: $type),*) $(-> $output)? {
            // SAFETY: the host under test follows the ABI.
            unsafe { $body }
        }
    )*};
}

export! {
    fn hipdnnPluginGetName(name: &mut *const c_char) -> Status {
        *name = if FAKE.name == "NullName" { std::ptr::null() } else { NAME.as_ptr() };
        OK
    }

    fn hipdnnPluginGetVersion(version: &mut *const c_char) -> Status {
        *version = c"1.0.0".as_ptr();
        OK
    }

    fn hipdnnPluginGetApiVersion(version: &mut *const c_char) -> Status {
        *version = FAKE.api_version.as_ptr();
        OK
    }

    fn hipdnnPluginGetType(kind: &mut c_int) -> Status {
        *kind = ENGINE_PLUGIN;
        OK
    }

    fn ironstoneEnginePluginGetDevice(kind: &mut c_int) -> Status {
        *kind = DeviceKind::Cpu as c_int;
        OK
    }

    fn hipdnnPluginGetLastErrorString(message: &mut *const c_char) {
        *message = if FAKE.name == "NullError" { std::ptr::null() } else { ERROR.get().as_ptr() };
    }

    fn hipdnnEnginePluginGetEngineName(_id: i64, name: &mut *const c_char) -> Status {
        *name = NAME.as_ptr();
        if FAKE.name == "Misnamed" { OK } else { Status::NOT_APPLICABLE }
    }

    fn hipdnnEnginePluginGetAllEngineIds(ids: *mut i64, capacity: u32, count: &mut u32) -> Status {
        FAKE.engines.iter().take(capacity as usize).enumerate().for_each(|(at, &id)| *ids.add(at) = id);
        *count = match FAKE.name {
            "CountsTooMany" => 3,
            "HugeCount" => u32::MAX,
            _ => FAKE.engines.len() as u32,
        };
        OK
    }

    fn hipdnnEnginePluginCreate(handle: &mut *mut AtomicBool) -> Status {
        *handle = Box::into_raw(Box::default());
        OK
    }

    fn hipdnnEnginePluginDestroy(_handle: Box<AtomicBool>) -> Status {
        OK
    }

    fn hipdnnEnginePluginSetStream(_handle: Opaque, _stream: Opaque) -> Status {
        OK
    }

    fn hipdnnEnginePluginGetApplicableEngineIds(
        _handle: Opaque, _graph: &Data, ids: *mut i64, capacity: u32, count: &mut u32
    ) -> Status {
        hipdnnEnginePluginGetAllEngineIds(ids, capacity, count);
        match FAKE.name {
            "NoApplicableEnginesA" | "NoApplicableEnginesB" => *count = 0,
            "TooManyApplicable" => *count = 1000,
            "ForeignApplicable" => *ids = -2,
            _ => {}
        }
        OK
    }

    fn hipdnnEnginePluginGetEngineDetails(
        _handle: Opaque, engine_id: i64, _graph: &Data, details: &mut Data
    ) -> Status {
        let mut wire = EngineDetails { engine_id, knobs: knobs(engine_id) }.to_wire();
        match FAKE.name {
            "NullDetails" => return OK,
            "DamagedDetails" => wire.truncate(wire.len() / 2),
            _ => {}
        }
        *details = Data::new(Box::leak(wire.into_boxed_slice()));
        OK
    }

    fn hipdnnEnginePluginDestroyEngineDetails(_handle: Opaque, details: &mut Data) -> Status {
        if !details.ptr.is_null() {
            drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(details.ptr.cast_mut(), details.size)));
        }
        *details = Data::NULL;
        OK
    }

    fn hipdnnEnginePluginGetWorkspaceSize(
        _handle: Opaque, _config: &Data, _graph: &Data, size: &mut usize
    ) -> Status {
        *size = 1024;
        OK
    }

    fn hipdnnEnginePluginCreateExecutionContext(
        _handle: Opaque, config: &Data, graph: &Data, context: &mut *mut Context
    ) -> Status {
        let config = EngineConfig::from_wire(config.bytes().unwrap()).unwrap();
        _ = std::fs::write(FILE.with_extension("graph"), graph.bytes().unwrap());
        let graph = Graph::from_wire(graph.bytes().unwrap()).unwrap();
        let is_wrong = |knob: &Knob| config.settings.get(&knob.id).is_some_and(|value| knob.check(value).is_err());
        if config.engine_id == -10 && knobs(-10).iter().any(is_wrong) {
            return fail(Status::INVALID_VALUE, c"a knob has the wrong type");
        }
        record(format!("{} plan {:?}", config.engine_id, config.settings));
        *context = Box::into_raw(Box::new(Context { config, graph }));
        OK
    }

    fn hipdnnEnginePluginDestroyExecutionContext(_handle: Opaque, _context: Box<Context>) -> Status {
        OK
    }

    fn hipdnnEnginePluginGetWorkspaceSizeFromExecutionContext(
        _handle: Opaque, context: &Context, size: &mut usize
    ) -> Status {
        *size = if context.config.engine_id == -23 && context.is_priming() { 8192 } else { 1024 };
        OK
    }

    fn hipdnnEnginePluginExecuteOpGraph(
        handle: &AtomicBool, context: &Context, _workspace: Opaque, buffers: *const DeviceBuffer, count: u32
    ) -> Status {
        let describe = |buffer: &DeviceBuffer| match &context.graph[Uid(buffer.uid)] {
            tensor if tensor.storage == Storage::Scalar => {
                let value = tensor.data_type.read(from_raw_parts(buffer.ptr.cast(), tensor.bytes()));
                format!(" {}={value}", buffer.uid)
            }
            _ => format!(" {}", buffer.uid),
        };
        let buffers = String::from_iter(from_raw_parts(buffers, count as usize).iter().map(describe));
        context.execute(handle, format!("execute{buffers}"))
    }

    fn hipdnnEnginePluginExecuteOpGraphWithOverrides(
        handle: &AtomicBool, context: &Context, workspace: Opaque, _buffers: Opaque, _count: u32,
        overrides: u32, uids: *const i64, ranks: *const u32, dims: *const *const i64,
        strides: *const *const i64
    ) -> Status {
        let describe = |at: usize| {
            let [dims, strides] = [dims, strides].map(|list| from_raw_parts(*list.add(at), *ranks.add(at) as usize));
            format!(" {}:{dims:?}{strides:?}", *uids.add(at))
        };
        let overrides = String::from_iter((0..overrides as usize).map(describe));
        context.execute(handle, format!("override in {workspace:?}{overrides}"))
    }
}
