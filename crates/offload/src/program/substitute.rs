//! Other builds of a library's kernels, so that a tuner can compare many in one process.

use super::Kernel;
use std::cell::RefCell;
use std::rc::Rc;

/// Gives the kernel to launch in place of the one of this name, if any.
type Substitutes = Rc<dyn Fn(&str) -> Option<Kernel>>;

thread_local! {
    static SUBSTITUTES: RefCell<Option<Substitutes>> = const { RefCell::new(None) };
}

/// Runs `calls` with other kernels on this thread, in the libraries that ask for a [`substitute`].
///
/// # Safety
/// Each substitute must be a build of the kernel that it replaces, with that library's ABI.
pub unsafe fn with_kernels<T>(substitutes: Substitutes, calls: impl FnOnce() -> T) -> T {
    struct Restore(Option<Substitutes>);
    impl Drop for Restore {
        fn drop(&mut self) {
            SUBSTITUTES.set(self.0.take());
        }
    }
    let _restore = Restore(SUBSTITUTES.replace(Some(substitutes)));
    calls()
}

/// What [`with_kernels`] has for `name` on this thread.
pub fn substitute(name: &str) -> Option<Kernel> {
    // A call may come from another thread-local's destructor, when this one is gone.
    SUBSTITUTES.try_with(|held| held.borrow().clone()).ok()??(name)
}
