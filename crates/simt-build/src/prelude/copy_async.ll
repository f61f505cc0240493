; Copies that bypass registers, for sm_80 and later. Sizes and counts are constants once inlined.

define void @simt_start_copy(ptr %from, ptr %to, i32 %bytes, i32 %read) alwaysinline {
  %global = addrspacecast ptr %from to ptr addrspace(1)
  %shared = addrspacecast ptr %to to ptr addrspace(3)
  %is_word = icmp eq i32 %bytes, 4
  br i1 %is_word, label %word, label %vector
word:
  call void @llvm.nvvm.cp.async.ca.shared.global.4.s(ptr addrspace(3) %shared, ptr addrspace(1) %global, i32 %read)
  ret void
vector:
  call void @llvm.nvvm.cp.async.cg.shared.global.16.s(ptr addrspace(3) %shared, ptr addrspace(1) %global, i32 %read)
  ret void
}

define void @simt_await_copies() alwaysinline {
  call void @llvm.nvvm.cp.async.wait.all()
  ret void
}

define void @simt_close_copy_batch() alwaysinline {
  call void @llvm.nvvm.cp.async.commit.group()
  ret void
}

; The instruction takes only a literal. To wait for more than was asked is harmless.
define void @simt_await_copy_batches(i32 %pending) alwaysinline {
  switch i32 %pending, label %three [i32 0, label %none  i32 1, label %one  i32 2, label %two]
none:
  call void @llvm.nvvm.cp.async.wait.group(i32 0)
  ret void
one:
  call void @llvm.nvvm.cp.async.wait.group(i32 1)
  ret void
two:
  call void @llvm.nvvm.cp.async.wait.group(i32 2)
  ret void
three:
  call void @llvm.nvvm.cp.async.wait.group(i32 3)
  ret void
}
