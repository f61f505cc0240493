//! Putting off the signals that end a process until its files are in order.

use libc::{SIG_DFL, c_int, sighandler_t};
use std::io::{self, Write};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, PoisonError};

#[cfg(unix)]
const FATAL: &[c_int] = &[libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGXFSZ];
#[cfg(not(unix))]
const FATAL: &[c_int] = &[libc::SIGINT, libc::SIGTERM];

/// The most that is written between two looks for a signal.
const STEP_BYTES: usize = 16 << 20;

/// The signal that has been put off, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);
/// How many deferrals exist.
static DEFERRALS: Mutex<usize> = Mutex::new(0);

/// While one exists, a signal that would end the process waits. It ends it when the last is dropped.
///
/// A signal that the program handles or ignores is left alone, so a library may use this too.
pub(crate) struct Deferral(());

impl Deferral {
    pub(crate) fn begin() -> Self {
        let mut deferrals = DEFERRALS.lock().unwrap_or_else(PoisonError::into_inner);
        if *deferrals == 0 {
            exchange_handlers(SIG_DFL, noting_handler());
        }
        *deferrals += 1;
        Self(())
    }

    /// A writer that fails once a signal is waiting.
    pub(crate) fn watch(&self, writer: impl Write) -> impl Write {
        Watched(writer)
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        let mut deferrals = DEFERRALS.lock().unwrap_or_else(PoisonError::into_inner);
        *deferrals -= 1;
        if *deferrals == 0 {
            exchange_handlers(noting_handler(), SIG_DFL);
            let signal = PENDING.swap(0, Ordering::SeqCst);
            if signal != 0 {
                // SAFETY: `raise` has no preconditions.
                unsafe { libc::raise(signal) };
            }
        }
    }
}

struct Watched<W>(W);

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match PENDING.load(Ordering::SeqCst) {
            0 => self.0.write(&bytes[..bytes.len().min(STEP_BYTES)]),
            signal => Err(io::Error::other(format!("stopped by signal {signal}"))),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn noting_handler() -> sighandler_t {
    extern "C" fn note(signal: c_int) {
        PENDING.store(signal, Ordering::SeqCst);
    }
    // A static has one address, where a function may have several.
    static NOTE: extern "C" fn(c_int) = note;
    NOTE as sighandler_t
}

/// Gives `new` to each fatal signal that has `old`. Each is `SIG_DFL` or [`noting_handler`].
fn exchange_handlers(old: sighandler_t, new: sighandler_t) {
    for &signal in FATAL.iter().filter(|&&signal| handler(signal) == old) {
        // SAFETY: `new` is the default, or only stores to an atomic, which a handler may do.
        unsafe { libc::signal(signal, new) };
    }
}

#[cfg(unix)]
fn handler(signal: c_int) -> sighandler_t {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action);
        action.sa_sigaction
    }
}

#[cfg(not(unix))]
fn handler(signal: c_int) -> sighandler_t {
    // SAFETY: `SIG_GET` changes nothing.
    unsafe { libc::signal(signal, libc::SIG_GET) }
}
