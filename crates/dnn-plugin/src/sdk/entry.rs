//! The C entry points of an [`Engine`].
//!
//! Each is called as hipDNN's ABI demands: a pointer is null, or valid for what the ABI says it
//! points to; handles and contexts come from this engine; and one thread uses a handle at a time.
//! "The ABI" in the safety comments refers to these promises.
#![allow(clippy::extra_unused_type_parameters, reason = "all entry points are named alike")]

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::instance::{Context, Instance};
use super::{Engine, EngineError};
use crate::abi::{Data, DeviceBuffer, ENGINE_PLUGIN, Logger, Opaque, Status, engine_id};
use crate::{EngineConfig, EngineDetails, Graph, Override, Uid};

type Result<T> = std::result::Result<T, EngineError>;

thread_local! {
    /// The last error or refusal on this thread.
    static MESSAGE: RefCell<CString> = RefCell::default();
}

fn remember(error: &EngineError) {
    MESSAGE.set(CString::new(error.to_string().replace('\0', " ")).unwrap_or_default());
}

/// Turns an error or a panic into a status and a message.
fn guard(body: impl FnOnce() -> Result<()>) -> Status {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        Err(EngineError::Failed(format!("the engine panicked: {text}")))
    });
    outcome.inspect_err(remember).map_or_else(|error| error.status(), |()| Status::SUCCESS)
}

fn null() -> EngineError {
    EngineError::Invalid("an argument is null".into())
}

fn id<E: Engine>() -> i64 {
    engine_id(E::NAME.to_bytes())
}

fn check_id<E: Engine>(asked: i64) -> Result<()> {
    let unknown = || EngineError::Unsupported(format!("this plugin has no engine {asked}"));
    (asked == id::<E>()).then_some(()).ok_or_else(unknown)
}

/// Stores what `body` returns through an out-pointer, which is null or writable.
unsafe fn answer<T>(out: *mut T, body: impl FnOnce() -> Result<T>) -> Status {
    guard(|| {
        let out = std::ptr::NonNull::new(out).ok_or_else(null)?;
        // SAFETY: the caller's promise.
        body().map(|value| unsafe { out.write(value) })
    })
}

/// The `T` behind a handle or context, which is null or a live `T` that nothing else uses.
unsafe fn object<'a, T>(pointer: Opaque) -> Result<&'a mut T> {
    // SAFETY: the caller's promise.
    unsafe { pointer.cast::<T>().as_mut() }.ok_or_else(null)
}

/// An array argument, which is null or holds `count` items.
unsafe fn array<'a, T>(first: *const T, count: u32) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(null()),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count as usize) }),
    }
}

/// A serialised argument, which is null or readable.
unsafe fn bytes<'a>(data: *const Data) -> Result<&'a [u8]> {
    // SAFETY: the caller's promise.
    unsafe { data.as_ref().and_then(|data| data.bytes()) }.ok_or_else(null)
}

/// Lists the engine in `ids`, which is null or holds `capacity` items.
unsafe fn list<E: Engine>(ids: *mut i64, capacity: u32) -> Result<u32> {
    if capacity > 0 {
        // SAFETY: the caller's promise.
        *unsafe { ids.as_mut() }.ok_or_else(null)? = id::<E>();
    }
    Ok(1)
}

/// Plans a graph; the arguments are as the ABI demands.
unsafe fn plan<E: Engine>(
    handle: Opaque,
    config: *const Data,
    graph: *const Data,
) -> Result<Context<E>> {
    // SAFETY: the caller's promise.
    let (instance, config, graph) =
        unsafe { (object::<Instance<E>>(handle)?, bytes(config)?, bytes(graph)?) };
    let config = EngineConfig::from_wire(config)?;
    check_id::<E>(config.engine_id)?;
    instance.context(Graph::from_wire(graph)?, &config.settings)
}

/// Defines entry points whose bodies rest on the ABI's promises alone.
macro_rules! entry_points {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)? $body:block)*) => {$(
        pub(crate) unsafe extern "C" fn $name<E: Engine>($($argument: $type),*) $(-> $output)? {
            // SAFETY: the ABI, which is what each helper above asks of its arguments.
            unsafe { $body }
        }
    )*};
}

entry_points! {
    fn name(out: *mut *const c_char) -> Status {
        answer(out, || Ok(E::NAME.as_ptr()))
    }

    fn version(out: *mut *const c_char) -> Status {
        answer(out, || Ok(E::VERSION.as_ptr()))
    }

    fn api_version(out: *mut *const c_char) -> Status {
        answer(out, || Ok(E::API_VERSION.as_ptr()))
    }

    fn plugin_type(out: *mut c_int) -> Status {
        answer(out, || Ok(ENGINE_PLUGIN))
    }

    fn device(out: *mut c_int) -> Status {
        answer(out, || Ok(E::DEVICE as c_int))
    }

    fn last_error(out: *mut *const c_char) {
        answer(out, || Ok(MESSAGE.with_borrow(|message| message.as_ptr())));
    }

    fn last_refusal(out: *mut *const c_char) {
        last_error::<E>(out);
    }

    fn engine_ids(ids: *mut i64, capacity: u32, count: *mut u32) -> Status {
        answer(count, || list::<E>(ids, capacity))
    }

    fn engine_name(asked: i64, out: *mut *const c_char) -> Status {
        answer(out, || check_id::<E>(asked).map(|()| E::NAME.as_ptr()))
    }

    fn create(out: *mut Opaque) -> Status {
        answer(out, || Ok(Box::into_raw(Box::new(Instance::<E>::new())).cast()))
    }

    fn destroy(handle: Opaque) -> Status {
        guard(|| object::<Instance<E>>(handle).map(|instance| drop(Box::from_raw(instance))))
    }

    fn set_stream(handle: Opaque, stream: Opaque) -> Status {
        guard(|| object::<Instance<E>>(handle).map(|instance| instance.stream = stream))
    }

    fn applicable_ids(
        handle: Opaque, graph: *const Data, ids: *mut i64, capacity: u32, count: *mut u32
    ) -> Status {
        answer(count, || {
            let (instance, graph) = (object::<Instance<E>>(handle)?, bytes(graph)?);
            // A graph with operations unknown here is one to decline, not an error.
            let graph = Graph::from_wire(graph).map_err(EngineError::from);
            match graph.and_then(|graph| instance.accepting(&graph)).inspect_err(remember) {
                Ok(_) => list::<E>(ids, capacity),
                Err(_) => Ok(0),
            }
        })
    }

    fn details(handle: Opaque, engine_id: i64, graph: *const Data, out: *mut Data) -> Status {
        answer(out, || {
            check_id::<E>(engine_id)?;
            let graph = Graph::from_wire(bytes(graph)?)?;
            let knobs = object::<Instance<E>>(handle)?.accepting(&graph)?.knobs(&graph)?;
            let wire = Box::into_raw(EngineDetails { engine_id, knobs }.to_wire().into_boxed_slice());
            Ok(Data { ptr: wire.cast(), size: wire.len() })
        })
    }

    fn destroy_details(_handle: Opaque, details: *mut Data) -> Status {
        answer(details, || {
            let Data { ptr, size } = *details;
            if !ptr.is_null() {
                drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(ptr.cast_mut(), size)));
            }
            Ok(Data::NULL)
        })
    }

    fn estimate_workspace(
        handle: Opaque, config: *const Data, graph: *const Data, out: *mut usize
    ) -> Status {
        answer(out, || Ok(plan::<E>(handle, config, graph)?.workspace))
    }

    fn create_context(
        handle: Opaque, config: *const Data, graph: *const Data, out: *mut Opaque
    ) -> Status {
        answer(out, || Ok(Box::into_raw(Box::new(plan::<E>(handle, config, graph)?)).cast()))
    }

    fn destroy_context(_handle: Opaque, context: Opaque) -> Status {
        guard(|| object::<Context<E>>(context).map(|context| drop(Box::from_raw(context))))
    }

    fn workspace(_handle: Opaque, context: Opaque, out: *mut usize) -> Status {
        answer(out, || Ok(object::<Context<E>>(context)?.workspace))
    }

    fn execute(
        handle: Opaque, context: Opaque, workspace: Opaque, buffers: *const DeviceBuffer, count: u32
    ) -> Status {
        guard(|| {
            let instance = object::<Instance<E>>(handle)?;
            instance.execute(object(context)?, workspace, array(buffers, count)?, Vec::new())
        })
    }

    fn execute_with_overrides(
        handle: Opaque, context: Opaque, workspace: Opaque, buffers: *const DeviceBuffer,
        count: u32, overridden: u32, uids: *const i64, ranks: *const u32,
        dims: *const *const i64, strides: *const *const i64
    ) -> Status {
        guard(|| {
            let (uids, ranks) = (array(uids, overridden)?, array(ranks, overridden)?);
            let (dims, strides) = (array(dims, overridden)?, array(strides, overridden)?);
            let read = |index: usize| {
                // A negative size becomes 0, which validation refuses.
                let sizes = |list| array::<i64>(list, ranks[index])
                    .map(|sizes| sizes.iter().map(|&size| size.max(0) as usize).collect());
                let (dims, strides) = (sizes(dims[index])?, sizes(strides[index])?);
                Ok(Override { uid: Uid(uids[index]), dims, strides })
            };
            let overrides = (0..uids.len()).map(read).collect::<Result<_>>()?;
            let instance = object::<Instance<E>>(handle)?;
            instance.execute(object(context)?, workspace, array(buffers, count)?, overrides)
        })
    }
}

// Engines speak through their errors alone, so there is no log to direct.
pub(crate) extern "C" fn set_logger<E: Engine>(_logger: Option<Logger>) -> Status {
    Status::SUCCESS
}

pub(crate) extern "C" fn set_log_level<E: Engine>(_level: c_int) -> Status {
    Status::SUCCESS
}
