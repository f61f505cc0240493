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

define i32 @simt_add_workgroup_32(ptr %word, i32 %value) alwaysinline {
  %shared = addrspacecast ptr %word to ptr addrspace(3)
  %old = atomicrmw add ptr addrspace(3) %shared, i32 %value syncscope("{{workgroup}}") monotonic, align 4
  ret i32 %old
}

define i32 @simt_or_workgroup_32(ptr %word, i32 %value) alwaysinline {
  %shared = addrspacecast ptr %word to ptr addrspace(3)
  %old = atomicrmw or ptr addrspace(3) %shared, i32 %value syncscope("{{workgroup}}") monotonic, align 4
  ret i32 %old
}
