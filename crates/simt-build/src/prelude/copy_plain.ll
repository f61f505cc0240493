; Copies through registers, for sm_75.

define void @simt_start_copy(ptr %from, ptr %to) alwaysinline {
  %vector = load <4 x i32>, ptr %from, align 16
  store <4 x i32> %vector, ptr %to, align 16
  ret void
}

define void @simt_await_copies() alwaysinline {
  ret void
}
