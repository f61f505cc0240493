; Matrix instructions, for sm_80 and later.

define void @simt_load_matrices(ptr %line, ptr %words) convergent alwaysinline {
  %shared = addrspacecast ptr %line to ptr addrspace(3)
  %loaded = call {i32, i32, i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16.p3(ptr addrspace(3) %shared)
  store {i32, i32, i32, i32} %loaded, ptr %words
  ret void
}

define void @simt_load_matrices_transposed(ptr %line, ptr %words) convergent alwaysinline {
  %shared = addrspacecast ptr %line to ptr addrspace(3)
  %loaded = call {i32, i32, i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.trans.b16.p3(ptr addrspace(3) %shared)
  store {i32, i32, i32, i32} %loaded, ptr %words
  ret void
}
