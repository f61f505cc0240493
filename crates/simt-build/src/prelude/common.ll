; For both vendors. Address space 1 is global memory, and 3 is workgroup memory.

@simt_shared = external addrspace(3) global [0 x i8], align 16

declare void @simt_body_{{kernel}}(ptr)

define ptr @simt_workgroup_memory() alwaysinline {
  ret ptr addrspacecast (ptr addrspace(3) @simt_shared to ptr)
}

define i32 @simt_block_threads() alwaysinline {
  ret i32 {{threads}}
}

define void @simt_fence_release_device() alwaysinline {
  fence syncscope("{{device}}") release
  ret void
}

define void @simt_fence_acquire_device() alwaysinline {
  fence syncscope("{{device}}") acquire
  ret void
}
