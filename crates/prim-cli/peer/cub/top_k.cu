// CUB's top-k is unsorted, and may take any of the keys that tie.

#include "plan.cuh"
#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_topk.cuh>

namespace top_k {

using namespace cuda::execution;

auto environment(const Plan &plan) {
  return cuda::std::execution::env{
      cuda::stream_ref{plan.queue()},
      require(determinism::not_guaranteed, tie_break::unspecified, output_ordering::unsorted)};
}

template <typename K> void whole(Plan &plan) {
  plan.offer("DeviceTopK::MaxPairs", [&plan](void *scratch, size_t &bytes) {
    return cub::DeviceTopK::MaxPairs(scratch, bytes, plan.in<K>(), plan.out<K>(),
                                     cuda::counting_iterator<u32>(0), plan.out<u32>(1), plan.len(),
                                     int(plan.count), environment(plan));
  });
}

template <typename T> struct Row {
  T *items;
  size_t len;
  __host__ __device__ T *operator()(size_t row) const { return items + row * len; }
};

template <typename T> auto rows_of(T *items, size_t len) {
  return cuda::transform_iterator(cuda::counting_iterator<int>(0), Row<T>{items, len});
}

// A row must fit one block, and its longest length be known when compiling.
template <typename K, int Longest> void rows(Plan &plan) {
  plan.offer("DeviceBatchedTopK::MaxPairs", [&plan](void *scratch, size_t &bytes) {
    const auto bounded = [](size_t number) {
      return cuda::args::immediate{int(number), cuda::args::bounds<1, Longest>()};
    };
    return cub::DeviceBatchedTopK::MaxPairs(
        scratch, bytes, rows_of(plan.in<K>(), plan.row_len), rows_of(plan.out<K>(), plan.count),
        cuda::constant_iterator(cuda::counting_iterator<u32>(0)),
        rows_of(plan.out<u32>(1), plan.count), bounded(plan.row_len), bounded(plan.count),
        cuda::args::immediate{i64{plan.segment_count(1)}}, environment(plan));
  });
}

} // namespace top_k

void offer_top_k(Plan &plan) {
  if (plan.outputs[1].item_bytes != sizeof(u32)) {
    return;
  }
  if (asks(plan, "top_k")) {
    WITH_TYPE(top_k::whole, f32);
    WITH_TYPE(top_k::whole, bf16);
    WITH_TYPE(top_k::whole, i64);
  } else if (plan.is("top_k", "f32", "rows") && plan.row_len <= 256) {
    top_k::rows<f32, 256>(plan);
  } else if (plan.is("top_k", "f32", "rows") && plan.row_len <= 4096) {
    top_k::rows<f32, 4096>(plan);
  }
}
