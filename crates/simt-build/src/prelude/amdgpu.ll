; For AMD. Address space 4 is constant memory, which holds a kernel's arguments.

; ROCm 6 and 7 both load code object version 5.
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{i32 {{threads}}, i32 1, i32 1}

define amdgpu_kernel void @{{kernel}}(ptr addrspace(4) byref([{{params_bytes}} x i8]) align {{params_alignment}} %params)
    convergent nounwind "amdgpu-flat-work-group-size"="{{threads}},{{threads}}"
    "uniform-work-group-size"="true" {{occupancy}} !reqd_work_group_size !1 {
  %generic = addrspacecast ptr addrspace(4) %params to ptr
  call void @simt_body_{{kernel}}(ptr %generic)
  ret void
}

define i32 @simt_wave_lanes() alwaysinline {
  ret i32 {{lanes}}
}

; The first hidden argument is hidden_block_count_x.
define i32 @simt_grid_blocks() alwaysinline {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %blocks = load i32, ptr addrspace(4) %hidden, align 4
  ret i32 %blocks
}

define void @simt_fence_release_workgroup() alwaysinline {
  fence syncscope("workgroup") release
  ret void
}

define void @simt_fence_acquire_workgroup() alwaysinline {
  fence syncscope("workgroup") acquire
  ret void
}

define void @simt_fence_release_wave() alwaysinline {
  fence syncscope("wavefront") release
  ret void
}

define void @simt_fence_acquire_wave() alwaysinline {
  fence syncscope("wavefront") acquire
  ret void
}

define i32 @simt_opaque(i32 %word) alwaysinline {
  %hidden = call i32 asm sideeffect "", "=v,0"(i32 %word) nounwind willreturn memory(inaccessiblemem: readwrite)
  ret i32 %hidden
}

define i32 @simt_rolled(i32 %counter) alwaysinline {
  %hidden = call i32 @simt_opaque(i32 %counter)
  ret i32 %hidden
}
