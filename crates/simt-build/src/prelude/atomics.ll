; Relaxed, device-scoped atomics on global memory, once for each width.

define i{{bits}} @simt_load_device_{{bits}}(ptr %word) alwaysinline {
  %global = addrspacecast ptr %word to ptr addrspace(1)
  %value = load atomic i{{bits}}, ptr addrspace(1) %global syncscope("{{device}}") monotonic, align {{bytes}}
  ret i{{bits}} %value
}

define void @simt_store_device_{{bits}}(ptr %word, i{{bits}} %value) alwaysinline {
  %global = addrspacecast ptr %word to ptr addrspace(1)
  store atomic i{{bits}} %value, ptr addrspace(1) %global syncscope("{{device}}") monotonic, align {{bytes}}
  ret void
}

define i{{bits}} @simt_add_device_{{bits}}(ptr %word, i{{bits}} %value) alwaysinline {
  %global = addrspacecast ptr %word to ptr addrspace(1)
  %old = atomicrmw add ptr addrspace(1) %global, i{{bits}} %value syncscope("{{device}}") monotonic, align {{bytes}}
  ret i{{bits}} %old
}

define i{{bits}} @simt_or_device_{{bits}}(ptr %word, i{{bits}} %value) alwaysinline {
  %global = addrspacecast ptr %word to ptr addrspace(1)
  %old = atomicrmw or ptr addrspace(1) %global, i{{bits}} %value syncscope("{{device}}") monotonic, align {{bytes}}
  ret i{{bits}} %old
}
