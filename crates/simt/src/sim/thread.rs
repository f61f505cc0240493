//! A simulated thread: a coroutine that runs the kernel from one stop to the next.

use super::block::Block;
use super::stacks::Stack;
use super::{Kind, Location, panics};
use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ptr;
use corosensei::{Coroutine, CoroutineResult, Yielder};

pub(super) type Site = &'static core::panic::Location<'static>;

/// Why a thread handed control back, narrowest wait first.
///
/// A full word, because copying a [`Stop`] with padding stalls every switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(usize)]
pub(super) enum Reason {
    /// It is about to use a global atomic, and others may go first.
    Atomic,
    Pause,
    Ballot,
    Peers,
    Shuffle,
    WaveSync,
    Barrier,
    Exit,
    /// It left a report with its block, and must not run again.
    Fault,
}

/// What a thread and its scheduler tell each other at a stop.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub(super) reason: Reason,
    pub(super) site: Site,
    /// A vote, a label or a source lane.
    pub(super) operand: u32,
    /// What a shuffle offers.
    pub(super) word: MaybeUninit<u32>,
}

impl Stop {
    #[track_caller]
    pub(super) fn new(reason: Reason, operand: u32) -> Self {
        Self { reason, site: core::panic::Location::caller(), operand, word: MaybeUninit::uninit() }
    }

    /// Whether two threads wait at the same call.
    #[inline]
    pub(super) fn meets(&self, other: &Self) -> bool {
        self.reason == other.reason && (ptr::eq(self.site, other.site) || self.site == other.site)
    }

    /// Where the thread waits, unless it has left.
    pub(super) fn location(&self) -> Option<Location> {
        (self.reason != Reason::Exit).then(|| self.site.into())
    }
}

/// The result of a wave operation: `mask` for a vote, `word` for a shuffle.
#[derive(Clone, Copy)]
pub(super) union Reply {
    pub(super) mask: u64,
    pub(super) word: MaybeUninit<u32>,
}

std::thread_local! {
    // These describe the running thread. `BLOCK` is null whenever none runs.
    static BLOCK: Cell<*const Block<'static>> = const { Cell::new(ptr::null()) };
    static INDEX: Cell<u32> = const { Cell::new(0) };
    static IS_CONFINED: Cell<bool> = const { Cell::new(false) };
    static YIELDER: Cell<*const Yielder<Reply, Stop>> = const { Cell::new(ptr::null()) };
}

/// One thread of a resident block. It goes on to serve the blocks that take that block's place.
pub(super) struct Thread<'a> {
    coroutine: Coroutine<Reply, Stop, (), &'a mut Stack>,
    pub(super) stop: Stop,
    pub(super) reply: Reply,
}

impl<'a> Thread<'a> {
    /// # Safety
    /// `entry(params)` must be sound to call, and to abandon, for as long as the thread lives.
    pub(super) unsafe fn new(
        stack: &'a mut Stack,
        entry: unsafe fn(*const u8),
        params: *const u8,
    ) -> Self {
        let body = move |yielder: &Yielder<Reply, Stop>, _| {
            YIELDER.set(yielder);
            loop {
                // SAFETY: the contract of `new`.
                if let Err((location, kind)) = panics::catch(|| unsafe { entry(params) }) {
                    fail_at(location, kind);
                }
                stop(Stop::new(Reason::Exit, 0));
            }
        };
        // SAFETY: `body` borrows nothing, and `Drop` ends the coroutine while its stack is borrowed.
        let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, body) };
        Self { coroutine, stop: Stop::new(Reason::Exit, 0), reply: Reply { mask: 0 } }
    }

    /// Runs to the next stop, as thread `index` of `block`.
    #[inline]
    pub(super) fn resume(&mut self, block: &Block<'_>, index: u32) -> Reason {
        BLOCK.set(ptr::from_ref(block).cast());
        INDEX.set(index);
        // A confined thread stops only with a fault, and never resumes.
        IS_CONFINED.set(false);
        if let CoroutineResult::Yield(stop) = self.coroutine.resume(self.reply) {
            self.stop = stop;
        }
        BLOCK.set(ptr::null());
        self.stop.reason
    }
}

impl Drop for Thread<'_> {
    fn drop(&mut self) {
        // SAFETY: at a stop the simulator's frames own nothing, and by the contract of `new` the
        // kernel's may be abandoned.
        unsafe { self.coroutine.force_reset() }
    }
}

#[inline]
pub(super) fn in_kernel() -> bool {
    !BLOCK.get().is_null()
}

/// Runs `code` confined, or not.
#[inline(always)]
pub(super) fn with_confinement<R>(is_confined: bool, code: impl FnOnce() -> R) -> R {
    /// Also when a panic unwinds, since `code`'s caller may catch it.
    struct Restore(bool);
    impl Drop for Restore {
        #[inline(always)]
        fn drop(&mut self) {
            IS_CONFINED.set(self.0);
        }
    }
    let _restore = Restore(IS_CONFINED.replace(is_confined));
    code()
}

#[inline(always)]
pub(super) fn is_confined() -> bool {
    IS_CONFINED.get()
}

/// Calls `action` with the running thread's block and index.
#[inline(always)]
#[track_caller]
pub(super) fn current<R>(action: impl FnOnce(&Block<'_>, u32) -> R) -> R {
    // SAFETY: `resume` borrows the block for as long as `BLOCK` points to it, and a block outlives
    // its threads' frames.
    let block = unsafe { BLOCK.get().as_ref() };
    action(block.expect("kernel code was called outside a launch"), INDEX.get())
}

/// Hands control to the scheduler, and returns its reply.
#[inline(always)]
pub(super) fn stop(stop: Stop) -> Reply {
    assert!(in_kernel(), "kernel code was called outside a launch");
    if is_confined() && !matches!(stop.reason, Reason::Exit | Reason::Fault) {
        fail_at(stop.site.into(), Kind::Confined);
    }
    let yielder = YIELDER.get();
    // SAFETY: a thread is running, and each sets `YIELDER` to its own when it starts or resumes.
    let reply = unsafe { &*yielder }.suspend(stop);
    YIELDER.set(yielder);
    reply
}

/// Ends the launch with a report about the running thread.
#[cold]
#[track_caller]
pub(super) fn fail(kind: Kind) -> ! {
    fail_at(core::panic::Location::caller().into(), kind)
}

#[cold]
fn fail_at(location: Location, kind: Kind) -> ! {
    current(|block, thread| {
        let first = block.fault.take();
        block.fault.set(first.or_else(|| Some(block.report(thread, location, kind))));
    });
    // Nobody has vouched that confined code's frames may be abandoned, so they are unwound.
    if is_confined() && cfg!(panic = "unwind") {
        std::panic::resume_unwind(std::boxed::Box::new(()));
    }
    loop {
        stop(Stop::new(Reason::Fault, 0));
    }
}
