//! Another library to time on the same buffers, behind the C functions of `peer/peer.h`.

use super::task::Task;
use anyhow::{Context, Result, bail, ensure};
use libloading::Library;
use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::null;

const MOST_FORMS: usize = 8;

#[derive(Clone, Copy)]
#[repr(C)]
struct RawForm {
    library: *const c_char,
    function: *const c_char,
    scratch_bytes: usize,
}

type Prepare = unsafe extern "C" fn(&Task, *mut RawForm, &mut usize) -> *const c_char;
type Step = unsafe extern "C" fn(usize) -> *const c_char;

pub struct Peer {
    prepare: Prepare,
    run: Step,
    deliver: Step,
}

/// One of a peer's ways to do its present task.
pub(super) struct Rival<'a> {
    peer: &'a Peer,
    form: usize,
    pub(super) library: String,
    pub(super) function: String,
    pub(super) scratch_bytes: usize,
}

impl Peer {
    /// The library stays loaded, since a runtime inside it may have threads.
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: whoever names the library vouches for its code, and these names for their types.
        unsafe {
            let library = ManuallyDrop::new(Library::new(std::path::absolute(path)?)?);
            let prepare = library.get("peer_v2_prepare");
            Ok(Self {
                prepare: *prepare.context("build it again from this release's sources")?,
                run: *library.get("peer_v2_run")?,
                deliver: *library.get("peer_v2_deliver")?,
            })
        }
    }

    /// Gives the peer its next task.
    ///
    /// # Safety
    /// The task's buffers and queue must outlive the rivals.
    pub(super) unsafe fn rivals(&mut self, task: &Task) -> Result<Vec<Rival<'_>>> {
        let none = RawForm { library: null(), function: null(), scratch_bytes: 0 };
        let (mut forms, mut count) = ([none; MOST_FORMS], 0);
        // SAFETY: there is room for as many forms as the interface allows.
        outcome(unsafe { (self.prepare)(task, forms.as_mut_ptr(), &mut count) })?;
        ensure!(count <= MOST_FORMS, "{count} forms are over the limit of {MOST_FORMS}");
        let peer = &*self;
        let rival = |(form, raw): (usize, &RawForm)| {
            let (library, function) = (text(raw.library), text(raw.function));
            Rival { peer, form, library, function, scratch_bytes: raw.scratch_bytes }
        };
        Ok(forms[..count].iter().enumerate().map(rival).collect())
    }
}

impl Rival<'_> {
    /// Enqueues the task.
    pub(super) fn run(&self) -> Result<()> {
        // SAFETY: the peer listed this form for its present task, whose buffers are still there.
        outcome(unsafe { (self.peer.run)(self.form) })
    }

    /// Enqueues what puts the last run's results into the task's outputs.
    pub(super) fn deliver(&self) -> Result<()> {
        // SAFETY: as in `run`.
        outcome(unsafe { (self.peer.deliver)(self.form) })
    }
}

fn outcome(failure: *const c_char) -> Result<()> {
    if failure.is_null() { Ok(()) } else { bail!("{}", text(failure)) }
}

fn text(from_peer: *const c_char) -> String {
    // SAFETY: a peer's strings are C strings that last until its next task.
    unsafe { CStr::from_ptr(from_peer) }.to_string_lossy().into()
}
