//! Closures written where they are used.

use crate::{Call, Error, Result};
use bytemuck::Pod;
use offload::{Backend, Queue, Slice};
use prim_kernels::closure::{Captured, Closure};

/// A closure that runs on any device: a map, a condition, an operator, an order or an equality.
///
/// ```
/// use prim::{Segments, Sum, op};
/// # let queue = offload::Device::open("cpu")?.queue()?;
/// // A sparse matrix times a vector, in one pass.
/// let (rows, columns) = (queue.upload(&[0u32, 2, 3])?, queue.upload(&[0u32, 1, 1])?);
/// let (values, x) = (queue.upload(&[1.0f32, 2.0, 3.0])?, queue.upload(&[10.0f32, 100.0])?);
/// let (scale, mut y) = (0.5, queue.alloc(2)?);
/// let products = prim::zip2(&values, &columns).map(op!(
///     [x: &[f32], scale: f32] |(value, column): (f32, u32)| -> f32 {
///         value * x[column as usize] * scale
///     }
/// ));
/// prim::segmented_reduce(&queue, products, Segments::offsets(&rows), &mut y, Sum)?;
/// assert_eq!(queue.download(&y)?, [105.0, 150.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Captures, parameters and the result all have their types written out. A capture is `name: TYPE`
/// or `name: TYPE = expression`: a number or another plain value, or `&[T]` for a buffer or a slice
/// of one, which the body sees as a [`View`](crate::View).
///
/// | Signature | Serves as |
/// |---|---|
/// | any, with up to four parameters | a [map](crate::map) of items, or of as many zipped inputs |
/// | `\|item: T\| -> bool` | a [`Condition`](crate::Condition) |
/// | `\|earlier: T, later: T\| -> T` | an [`Operator`](crate::Operator). It must be associative |
/// | `\|a: T, b: T\| -> bool` | a [`SortOrder`](crate::SortOrder) ("is less"), or an [`Equivalence`](crate::Equivalence) |
/// | `\|left: L, right: R\| -> O` | a [`Binary`](crate::Binary) function |
///
/// A `bool` is stored as a `u8`, and a tuple as a [`Tuple2`](crate::Tuple2) and so on.
///
/// On `cpu` and the simulators it needs nothing more. For GPUs the crate's `build.rs` must call
/// `prim_build::embed_closures()`. The manual's page `closures.md` says what a body may use.
#[macro_export]
macro_rules! op {
    ($($closure:tt)*) => {
        $crate::__private::op!($crate $($closure)*)
    };
}

/// A closure made by [`op!`](crate::op), which borrows the `N` slices that it captures.
#[derive(Clone, Copy)]
pub struct Op<'a, F, const N: usize> {
    closure: F,
    slices: [Slice<'a, u8>; N],
}

impl<F: Closure, const N: usize> std::fmt::Debug for Op<'_, F, N> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Op({})", F::BUILD.place)
    }
}

impl<'a, F: Closure, const N: usize> Op<'a, F, N> {
    /// # Safety
    /// `slices` must be the bytes of slices of the types that `closure` captures, in order.
    #[doc(hidden)]
    pub unsafe fn new(closure: F, slices: [Slice<'a, u8>; N]) -> Self {
        Self { closure, slices }
    }

    /// The closure with the addresses of its slices, for use until this call returns.
    pub(crate) fn bound(self, Access(queue): Access<'_>) -> Result<F> {
        let is_gpu = !matches!(queue.device().backend(), Backend::Cpu | Backend::Sim);
        if is_gpu && F::BUILD.name.is_empty() {
            return Err(Error::ClosureNotBuilt { place: F::BUILD.place });
        }
        let mut closure = self.closure;
        for (captured, slice) in closure.slices().iter_mut().zip(self.slices) {
            // SAFETY: the slice is this queue's, and stays borrowed for the call.
            *captured = unsafe { Captured::new(queue.global(slice)?) };
        }
        // SAFETY: the word lasts as long as the queue.
        *closure.fault_mut() = unsafe { Captured::new(queue.fault_word().cast()) };
        Ok(closure)
    }
}

/// A call's queue. Only this crate can make one, so only it gets closures that hold addresses.
#[derive(Clone, Copy, Debug)]
#[expect(unnameable_types, reason = "that is its purpose")]
pub struct Access<'a>(&'a Queue);

impl<'a> Call<'a> {
    pub(crate) fn access(&self) -> Access<'a> {
        Access(self.queue)
    }
}

/// Lets a method call take a buffer by reference and a slice by value.
#[doc(hidden)]
pub trait Capture<'a, T> {
    fn __captured_slice(self) -> Slice<'a, T>;
}

impl<'a, T: Pod, S: Into<Slice<'a, T>>> Capture<'a, T> for S {
    fn __captured_slice(self) -> Slice<'a, T> {
        self.into()
    }
}

#[doc(hidden)]
pub fn bytes_of<T: Pod>(slice: Slice<'_, T>) -> Slice<'_, u8> {
    slice.cast().expect("any items are bytes")
}
