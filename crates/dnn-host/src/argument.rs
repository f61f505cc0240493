//! What an execution is given.

use bytemuck::Pod;
use dnn_plugin::Uid;
use offload::{Slice, SliceMut};

/// A buffer, scalar or workspace for [`Plan::execute`](crate::Plan::execute).
///
/// A buffer's items are bytes, or of the size of its tensor's elements.
#[derive(Debug)]
pub struct Argument<'a>(pub(crate) Role<'a>);

#[derive(Debug)]
pub(crate) enum Role<'a> {
    /// If it `is_writable`, it came from an exclusive borrow.
    Buffer {
        uid: Uid,
        bytes: Slice<'a, u8>,
        item_size: usize,
        is_writable: bool,
    },
    Scalar(Uid, f64),
    Workspace(SliceMut<'a, u8>),
}

impl<'a> Argument<'a> {
    /// A buffer that the graph reads.
    pub fn input<T: Pod>(uid: Uid, items: impl Into<Slice<'a, T>>) -> Self {
        Self::buffer(uid, items.into(), false)
    }

    /// A buffer that the graph writes.
    pub fn output<T: Pod>(uid: Uid, items: impl Into<SliceMut<'a, T>>) -> Self {
        Self::buffer::<T>(uid, items.into().into(), true)
    }

    /// The value of a scalar, which is rounded to [its tensor's type](dnn_plugin::Tensor::passed_type).
    pub fn scalar(uid: Uid, value: impl Into<f64>) -> Self {
        Self(Role::Scalar(uid, value.into()))
    }

    /// Workspace to use in place of the queue's scratch pool.
    pub fn workspace(bytes: impl Into<SliceMut<'a, u8>>) -> Self {
        Self(Role::Workspace(bytes.into()))
    }

    fn buffer<T: Pod>(uid: Uid, items: Slice<'a, T>, is_writable: bool) -> Self {
        let bytes = items.cast().expect("any items are whole bytes");
        Self(Role::Buffer { uid, bytes, item_size: size_of::<T>(), is_writable })
    }
}
