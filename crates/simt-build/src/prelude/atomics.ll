; Relaxed atomics, once for each width and each memory: global memory has device scope, and
; workgroup memory has block scope.

define i{{bits}} @simt_load_{{memory}}_{{bits}}(ptr %word) alwaysinline {
  %place = addrspacecast ptr %word to ptr addrspace({{space}})
  %value = load atomic i{{bits}}, ptr addrspace({{space}}) %place syncscope("{{scope}}") monotonic, align {{bytes}}
  ret i{{bits}} %value
}

define void @simt_store_{{memory}}_{{bits}}(ptr %word, i{{bits}} %value) alwaysinline {
  %place = addrspacecast ptr %word to ptr addrspace({{space}})
  store atomic i{{bits}} %value, ptr addrspace({{space}}) %place syncscope("{{scope}}") monotonic, align {{bytes}}
  ret void
}

define i{{bits}} @simt_add_{{memory}}_{{bits}}(ptr %word, i{{bits}} %value) alwaysinline {
  %place = addrspacecast ptr %word to ptr addrspace({{space}})
  %old = atomicrmw add ptr addrspace({{space}}) %place, i{{bits}} %value syncscope("{{scope}}") monotonic, align {{bytes}}
  ret i{{bits}} %old
}

define i{{bits}} @simt_or_{{memory}}_{{bits}}(ptr %word, i{{bits}} %value) alwaysinline {
  %place = addrspacecast ptr %word to ptr addrspace({{space}})
  %old = atomicrmw or ptr addrspace({{space}}) %place, i{{bits}} %value syncscope("{{scope}}") monotonic, align {{bytes}}
  ret i{{bits}} %old
}

define i{{bits}} @simt_max_{{memory}}_{{bits}}(ptr %word, i{{bits}} %value) alwaysinline {
  %place = addrspacecast ptr %word to ptr addrspace({{space}})
  %old = atomicrmw umax ptr addrspace({{space}}) %place, i{{bits}} %value syncscope("{{scope}}") monotonic, align {{bytes}}
  ret i{{bits}} %old
}

define i{{bits}} @simt_swap_{{memory}}_{{bits}}(ptr %word, i{{bits}} %value) alwaysinline {
  %place = addrspacecast ptr %word to ptr addrspace({{space}})
  %old = atomicrmw xchg ptr addrspace({{space}}) %place, i{{bits}} %value syncscope("{{scope}}") monotonic, align {{bytes}}
  ret i{{bits}} %old
}

define i{{bits}} @simt_claim_{{memory}}_{{bits}}(ptr %word, i{{bits}} %value) alwaysinline {
  %place = addrspacecast ptr %word to ptr addrspace({{space}})
  %outcome = cmpxchg ptr addrspace({{space}}) %place, i{{bits}} 0, i{{bits}} %value syncscope("{{scope}}") monotonic monotonic, align {{bytes}}
  %old = extractvalue { i{{bits}}, i1 } %outcome, 0
  ret i{{bits}} %old
}
