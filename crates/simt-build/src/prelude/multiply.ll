; The product of 16 by 16 and 16 by 8 elements of one format, for sm_80 and later.

define void @simt_multiply_{{format}}(ptr %sums, ptr %a, i32 %low, i32 %high) convergent alwaysinline {
  %left = load [4 x {{pair}}], ptr %a, align 4
  %a0 = extractvalue [4 x {{pair}}] %left, 0
  %a1 = extractvalue [4 x {{pair}}] %left, 1
  %a2 = extractvalue [4 x {{pair}}] %left, 2
  %a3 = extractvalue [4 x {{pair}}] %left, 3
  %b0 = bitcast i32 %low to {{pair}}
  %b1 = bitcast i32 %high to {{pair}}
  %before = load [4 x float], ptr %sums
  %c0 = extractvalue [4 x float] %before, 0
  %c1 = extractvalue [4 x float] %before, 1
  %c2 = extractvalue [4 x float] %before, 2
  %c3 = extractvalue [4 x float] %before, 3
  %after = call {float, float, float, float} @llvm.nvvm.mma.m16n8k16.row.col.{{suffix}}(
    {{pair}} %a0, {{pair}} %a1, {{pair}} %a2, {{pair}} %a3, {{pair}} %b0, {{pair}} %b1,
    float %c0, float %c1, float %c2, float %c3)
  store {float, float, float, float} %after, ptr %sums
  ret void
}
