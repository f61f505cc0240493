; sm_75 copies through registers, so there is nothing to wait for.

define void @simt_await_copies() alwaysinline {
  ret void
}

define void @simt_close_copy_batch() alwaysinline {
  ret void
}

define void @simt_await_copy_batches(i32 %pending) alwaysinline {
  ret void
}
