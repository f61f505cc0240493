//! The graph API's one kind of object, with its attributes typed.

use std::ffi::c_void;
use std::sync::Arc;

use cudarc::cudnn::sys::{
    self, cudnnBackendAttributeName_t as Name, cudnnBackendAttributeType_t as Type,
    cudnnBackendDescriptorType_t as Kind,
};

use super::check;
use crate::device::Pointer;
use crate::{Result, api};

/// A Rust type that is laid out as one of cuDNN's attribute types.
pub(super) trait Attribute {
    const TYPE: Type;
}

macro_rules! attributes {
    ($($rust:ty => $type:ident,)*) => {
        $(impl Attribute for $rust {
            const TYPE: Type = Type::$type;
        })*
    };
}

attributes! {
    bool => CUDNN_TYPE_BOOLEAN,
    i64 => CUDNN_TYPE_INT64,
    f32 => CUDNN_TYPE_FLOAT,
    f64 => CUDNN_TYPE_DOUBLE,
    *mut c_void => CUDNN_TYPE_VOID_PTR,
    sys::cudnnHandle_t => CUDNN_TYPE_HANDLE,
    sys::cudnnDataType_t => CUDNN_TYPE_DATA_TYPE,
    sys::cudnnConvolutionMode_t => CUDNN_TYPE_CONVOLUTION_MODE,
    sys::cudnnPointwiseMode_t => CUDNN_TYPE_POINTWISE_MODE,
    sys::cudnnBackendHeurMode_t => CUDNN_TYPE_HEUR_MODE,
    sys::cudnnBackendNormMode_t => CUDNN_TYPE_NORM_MODE,
    sys::cudnnBackendNormFwdPhase_t => CUDNN_TYPE_NORM_FWD_PHASE,
}

struct Owned {
    raw: Pointer<c_void>,
    /// Descriptors that this one refers to.
    children: Vec<Descriptor>,
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this is the descriptor's last use.
        unsafe { api::cudnnBackendDestroyDescriptor(self.raw.0) };
    }
}

/// A descriptor whose attributes are being set.
pub(super) struct Draft(Owned, Kind);

/// A finalised descriptor.
#[derive(Clone)]
pub(crate) struct Descriptor(Arc<Owned>);

impl Draft {
    pub(super) fn new(kind: Kind) -> Result<Self> {
        let mut raw = std::ptr::null_mut();
        // SAFETY: `raw` has room for the descriptor.
        check(format_args!("create {kind:?}"), unsafe {
            api::cudnnBackendCreateDescriptor(kind, &mut raw)
        })?;
        Ok(Self(Owned { raw: Pointer(raw), children: Vec::new() }, kind))
    }

    pub(super) fn set<T: Attribute>(self, name: Name, value: T) -> Result<Self> {
        self.list(name, &[value])
    }

    pub(super) fn list<T: Attribute>(self, name: Name, values: &[T]) -> Result<Self> {
        self.store(name, T::TYPE, values)
    }

    pub(super) fn sizes(self, name: Name, sizes: &[usize]) -> Result<Self> {
        self.list(name, &Vec::from_iter(sizes.iter().map(|&size| size as i64)))
    }

    pub(super) fn link(self, name: Name, child: &Descriptor) -> Result<Self> {
        self.links(name, std::slice::from_ref(child))
    }

    pub(super) fn links(mut self, name: Name, children: &[Descriptor]) -> Result<Self> {
        self.0.children.extend_from_slice(children);
        self.store(
            name,
            Type::CUDNN_TYPE_BACKEND_DESCRIPTOR,
            &Vec::from_iter(children.iter().map(Descriptor::raw)),
        )
    }

    pub(super) fn finish(self) -> Result<Descriptor> {
        // SAFETY: the descriptor is live.
        check(format_args!("finalise {:?}", self.1), unsafe {
            api::cudnnBackendFinalize(self.0.raw.0)
        })?;
        Ok(Descriptor(Arc::new(self.0)))
    }

    fn store<T>(self, name: Name, kind: Type, values: &[T]) -> Result<Self> {
        // SAFETY: the callers pair `T` with `kind`, and cuDNN copies the values.
        let status = unsafe {
            api::cudnnBackendSetAttribute(
                self.0.raw.0,
                name,
                kind,
                values.len() as i64,
                values.as_ptr().cast(),
            )
        };
        check(format_args!("set {name:?}"), status).map(|()| self)
    }
}

impl Descriptor {
    pub(super) fn raw(&self) -> *mut c_void {
        self.0.raw.0
    }

    pub(super) fn integer(&self, name: Name) -> Result<i64> {
        let mut value = [0i64];
        self.load(name, Type::CUDNN_TYPE_INT64, &mut value).map(|_| value[0])
    }

    /// An enumerator as a number, since a newer cuDNN may have more of them than cudarc knows.
    /// cuDNN refuses to give a single attribute to a caller that has room for more.
    pub(super) fn code(&self, name: Name, kind: Type) -> Result<u32> {
        let mut code = [0u32];
        self.load(name, kind, &mut code).map(|_| code[0])
    }

    /// A list of enumerators, as numbers.
    pub(super) fn codes(&self, name: Name, kind: Type) -> Result<Vec<u32>> {
        let mut codes = [0u32; 32];
        self.load(name, kind, &mut codes).map(|count| codes[..count].into())
    }

    /// Up to `most` descriptors of `kind` that this one gives.
    pub(super) fn children(&self, name: Name, kind: Kind, most: usize) -> Result<Vec<Self>> {
        let blank = |_| {
            Draft::new(kind).map(|Draft(mut owned, _)| {
                owned.children.push(self.clone());
                Self(Arc::new(owned))
            })
        };
        let mut children = (0..most).map(blank).collect::<Result<Vec<_>>>()?;
        let mut raws = Vec::from_iter(children.iter().map(Self::raw));
        children.truncate(self.load(name, Type::CUDNN_TYPE_BACKEND_DESCRIPTOR, &mut raws)?);
        Ok(children)
    }

    fn load<T>(&self, name: Name, kind: Type, values: &mut [T]) -> Result<usize> {
        let mut count = 0;
        // SAFETY: the callers pair `T` with `kind`, and `values` has the capacity given.
        let status = unsafe {
            api::cudnnBackendGetAttribute(
                self.raw(),
                name,
                kind,
                values.len() as i64,
                &mut count,
                values.as_mut_ptr().cast(),
            )
        };
        check(format_args!("get {name:?}"), status).map(|()| values.len().min(count as usize))
    }
}
