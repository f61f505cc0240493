//! Types that memory can be reinterpreted as.

/// A type with no padding, for which any bytes are a valid value: whatever is `bytemuck::Pod`.
#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
pub trait AnyBits: bytemuck::Pod {}

#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
impl<T: bytemuck::Pod> AnyBits for T {}

/// A GPU build has no `bytemuck`, and leaves the check to the host build of the same source.
#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
pub trait AnyBits: Copy {}

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
impl<T: Copy> AnyBits for T {}
