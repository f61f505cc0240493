//! The process's pool of coroutine stacks. Mapping one costs more than most threads do.

use corosensei::stack::{self, DefaultStack, StackPointer};
use std::sync::{Condvar, Mutex, PoisonError};
use std::{io, vec::Vec};

/// The most stacks in the process. Each takes two of the 65,530 mappings that Linux allows.
pub(super) const LIMIT: usize = 16 * 1024;

/// Room for an unoptimised kernel. Only the pages that it touches take memory.
const STACK_BYTES: usize = 512 * 1024;

struct Pool {
    free: Vec<Stack>,
    leased: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { free: Vec::new(), leased: 0 });
static RETURNED: Condvar = Condvar::new();

pub(super) struct Stack {
    mapping: DefaultStack,
    /// Unused bytes at the top, so that the frames of a wave's lanes fall in different cache sets.
    stagger: usize,
}

// SAFETY: this is the mapping's own stack and guard page, less under 4 KiB at the top. The stagger
// is a multiple of 64, so the base stays aligned.
unsafe impl stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        let top = self.mapping.base();
        StackPointer::new(top.get() - self.stagger).unwrap_or(top)
    }

    fn limit(&self) -> StackPointer {
        self.mapping.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> stack::StackTebFields {
        self.mapping.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.mapping.update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}

/// The stacks of one launch, which go back to the pool when it ends.
pub(super) struct Lease(pub(super) Vec<Stack>);

impl Lease {
    /// Takes `count` stacks, at most [`LIMIT`]. Waits while other launches hold too many.
    pub(super) fn new(count: usize) -> io::Result<Self> {
        let pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pool = RETURNED
            .wait_while(pool, |pool| pool.leased + count > LIMIT)
            .unwrap_or_else(PoisonError::into_inner);
        while pool.free.len() < count {
            let stagger = pool.free.len() * 5 % 64 * 64;
            // A process that has run out of address space needs the idle stacks' share back.
            let mapping = DefaultStack::new(STACK_BYTES).inspect_err(|_| pool.free.clear())?;
            pool.free.push(Stack { mapping, stagger });
        }
        pool.leased += count;
        let kept = pool.free.len() - count;
        Ok(Self(pool.free.split_off(kept)))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        pool.leased -= self.0.len();
        pool.free.append(&mut self.0);
        RETURNED.notify_all();
    }
}
