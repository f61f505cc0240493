; For NVIDIA.

define ptx_kernel void @{{kernel}}(ptr byval([{{params_bytes}} x i8]) align {{params_alignment}} %params)
    convergent nounwind "nvvm.maxntid"="{{threads}}" {{occupancy}} {
  call void @simt_body_{{kernel}}(ptr %params)
  ret void
}
