; Copies that bypass registers, for sm_80 and later.

define void @simt_start_copy(ptr %from, ptr %to) alwaysinline {
  %global = addrspacecast ptr %from to ptr addrspace(1)
  %shared = addrspacecast ptr %to to ptr addrspace(3)
  call void @llvm.nvvm.cp.async.cg.shared.global.16(ptr addrspace(3) %shared, ptr addrspace(1) %global)
  ret void
}

define void @simt_await_copies() alwaysinline {
  call void @llvm.nvvm.cp.async.wait.all()
  ret void
}
