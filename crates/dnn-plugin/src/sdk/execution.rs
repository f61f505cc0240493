//! The memory of one execution, as an engine sees it.

use bytemuck::Pod;

use super::EngineError;
use crate::abi::{DeviceBuffer, DeviceKind, Opaque};
use crate::{Graph, Storage, Tensor, Uid};

type Result<T> = std::result::Result<T, EngineError>;

/// The buffers, scalars and workspace of one execution.
///
/// A CPU engine takes them as slices; a GPU engine takes their addresses.
#[derive(Debug)]
pub struct Execution<'a> {
    pub(super) device: DeviceKind,
    pub(super) stream: Opaque,
    pub(super) graph: &'a Graph,
    pub(super) buffers: &'a [DeviceBuffer],
    pub(super) workspace: Opaque,
    pub(super) workspace_bytes: usize,
}

// SAFETY: it stands for borrowed buffers, and lends outputs and workspace only through `&mut self`.
unsafe impl Send for Execution<'_> {}

impl<'a> Execution<'a> {
    /// The graph that was planned, at this execution's shapes.
    pub fn graph(&self) -> &'a Graph {
        self.graph
    }

    /// The stream to enqueue work on.
    pub fn stream(&self) -> Opaque {
        self.stream
    }

    /// The value of a constant, or of a scalar passed by value.
    pub fn value(&self, uid: Uid) -> Result<f64> {
        let tensor = self.tensor(uid)?;
        match tensor.storage {
            Storage::Constant(value) => Ok(value),
            Storage::Scalar => {
                let (address, size) = (self.address(uid)?.cast(), tensor.data_type.size());
                // SAFETY: the ABI passes such a scalar as a host pointer to one element.
                Ok(tensor.data_type.read(unsafe { std::slice::from_raw_parts(address, size) }))
            }
            _ => Err(EngineError::Failed(format!("{tensor} is not a value"))),
        }
    }

    /// Where a buffer starts.
    pub fn address(&self, uid: Uid) -> Result<Opaque> {
        // Our host lists buffers in order of uid, and others may not.
        let sorted = self.buffers.binary_search_by_key(&uid.0, |buffer| buffer.uid).ok();
        let candidates = sorted.map(|position| &self.buffers[position]).into_iter();
        let found = (candidates.chain(self.buffers))
            .find(|buffer| buffer.uid == uid.0 && !buffer.ptr.is_null());
        let missing = || EngineError::Invalid(format!("no buffer was passed for uid {}", uid.0));
        found.map(|buffer| buffer.ptr).ok_or_else(missing)
    }

    /// Where the workspace starts.
    pub fn workspace_address(&self) -> Opaque {
        self.workspace
    }

    /// An input in host memory, from its first element to its last.
    pub fn input<T: Pod>(&self, uid: Uid) -> Result<&'a [T]> {
        // SAFETY: the host lends the tensor's extent for the call, and nothing writes an input.
        Ok(unsafe { &*self.host_buffer(uid, false)? })
    }

    /// An output in host memory, from its first element to its last.
    pub fn output<T: Pod>(&mut self, uid: Uid) -> Result<&mut [T]> {
        // SAFETY: the host lends the tensor's extent, apart from every input and the workspace,
        // and `&mut self` keeps this the only reference to any output.
        Ok(unsafe { &mut *self.host_buffer(uid, true)? })
    }

    /// Takes the workspace in host memory; a second call finds it empty.
    pub fn take_workspace<T: Pod>(&mut self) -> Result<&'a mut [T]> {
        if self.workspace_bytes == 0 {
            return Ok(&mut []);
        }
        let bytes = std::mem::take(&mut self.workspace_bytes);
        // SAFETY: the host lends this many bytes for the call, and they are handed out once.
        Ok(unsafe { &mut *self.host_slice(self.workspace, bytes)? })
    }

    fn tensor(&self, uid: Uid) -> Result<&'a Tensor> {
        let unknown = || EngineError::Failed(format!("no tensor has uid {}", uid.0));
        self.graph.tensor(uid).ok_or_else(unknown)
    }

    fn host_buffer<T>(&self, uid: Uid, written: bool) -> Result<*mut [T]> {
        let tensor = self.tensor(uid)?;
        if tensor.storage != Storage::Buffer || self.graph.writer(uid).is_some() != written {
            let role = if written { "output" } else { "input" };
            return Err(EngineError::Failed(format!("{tensor} is not an {role} buffer")));
        }
        self.host_slice(self.address(uid)?, tensor.bytes())
    }

    fn host_slice<T>(&self, address: Opaque, bytes: usize) -> Result<*mut [T]> {
        let address = address.cast::<T>();
        if self.device != DeviceKind::Cpu || address.is_null() || !address.is_aligned() {
            let element = std::any::type_name::<T>();
            return Err(EngineError::Invalid(format!(
                "{address:?} is not host memory for {element}"
            )));
        }
        Ok(std::ptr::slice_from_raw_parts_mut(address, bytes / size_of::<T>().max(1)))
    }
}
