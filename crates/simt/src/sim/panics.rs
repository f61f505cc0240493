//! Turns a kernel's panic into a report, and keeps it off stderr.

use super::{Kind, Location, thread};
use core::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::string::{String, ToString};
use std::sync::Once;

/// How `core` words the panics that abort the process. No report can follow them, so they are
/// printed; a hook has no stable way to ask whether a panic unwinds.
const ABORTING: [&str; 3] = ["unsafe precondition", "misaligned pointer", "null pointer"];

std::thread_local! {
    static PANICKED_AT: Cell<Option<Location>> = const { Cell::new(None) };
}

/// Wraps the process's panic hook, once. Panics outside kernels reach it as before.
pub(super) fn install_hook() {
    static INSTALLED: Once = Once::new();
    if cfg!(panic = "abort") || std::thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let outer = panic::take_hook();
        panic::set_hook(std::boxed::Box::new(move |info| {
            let message = info.payload_as_str().unwrap_or_default();
            if !thread::in_kernel() || ABORTING.iter().any(|start| message.starts_with(start)) {
                return outer(info);
            }
            PANICKED_AT.set(info.location().map(|site| Location {
                file: site.file().to_string().into(),
                line: site.line(),
                column: site.column(),
            }));
        }));
    });
}

/// Runs `body`, and says where and why it panicked if it did.
pub(super) fn catch(body: impl FnOnce()) -> Result<(), (Location, Kind)> {
    panic::catch_unwind(AssertUnwindSafe(body)).map_err(|payload| {
        let message = match payload.downcast::<String>() {
            Ok(message) => *message,
            Err(payload) => payload.downcast_ref::<&str>().unwrap_or(&"no message").to_string(),
        };
        // The place is lost if the program has replaced the hook.
        let unknown = Location { file: "unknown".into(), line: 0, column: 0 };
        (PANICKED_AT.take().unwrap_or(unknown), Kind::Panic { message })
    })
}
