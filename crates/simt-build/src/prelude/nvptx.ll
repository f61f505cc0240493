; For NVIDIA.

define ptx_kernel void @{{kernel}}(ptr byval([{{params_bytes}} x i8]) align {{params_alignment}} %params)
    convergent nounwind "nvvm.maxntid"="{{threads}}" {{occupancy}} {
  {{await_earlier}}
  call void @simt_body_{{kernel}}(ptr %params)
  ret void
}

; ptxas sees through a move. It does not know that some lane is always active.
define i32 @simt_opaque(i32 %word) alwaysinline {
  %hidden = call i32 asm sideeffect "{ .reg .b32 one; activemask.b32 one; min.u32 one, one, 1; add.u32 one, one, $1; sub.u32 $0, one, 1; }", "=r,r"(i32 %word) nounwind willreturn memory(inaccessiblemem: readwrite)
  ret i32 %hidden
}

define i32 @simt_rolled(i32 %counter) alwaysinline {
  %hidden = call i32 asm sideeffect ".pragma \22nounroll\22;", "=r,0"(i32 %counter) nounwind willreturn memory(inaccessiblemem: readwrite)
  ret i32 %hidden
}
