// How each family of algorithms offers its forms of a task.

#pragma once

#include "../peer.h"
#include <cstdint>
#include <cuda/iterator>
#include <cuda_bf16.h>
#include <functional>
#include <string_view>
#include <vector>

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i32 = int32_t;
using i64 = int64_t;
using f32 = float;
using f64 = double;
using bf16 = __nv_bfloat16;

// With no scratch, a call of CUB's only says how many bytes it needs.
using Call = std::function<cudaError_t(void *scratch, size_t &bytes)>;

struct Offer {
  const char *function;
  Call call;
  std::function<void()> deliver;
  void *scratch = nullptr;
  size_t scratch_bytes = 0;
};

template <typename T, typename F> __global__ void tabulate_kernel(T *items, size_t len, F item) {
  for (size_t at = blockIdx.x * blockDim.x + threadIdx.x; at < len; at += gridDim.x * blockDim.x) {
    items[at] = item(at);
  }
}

template <typename T> struct Read {
  const T *items;
  __device__ T operator()(size_t at) const { return items[at]; }
};

struct Multiples {
  size_t step;
  __device__ size_t operator()(size_t at) const { return at * step; }
};

struct Remainders {
  size_t divisor;
  __device__ size_t operator()(size_t at) const { return at % divisor; }
};

template <typename T> struct Below {
  T limit;
  __device__ bool operator()(T item) const { return item < limit; }
};

// A task, the forms that have been offered, and their memory.
struct Plan : Task {
  std::vector<Offer> offers;
  std::vector<void *> allocations;

  bool is(std::string_view wanted, std::string_view item, std::string_view cuts = "whole") const {
    return wanted == operation && item == type && cuts == segments;
  }
  bool is_segmented(std::string_view wanted, std::string_view item) const {
    return is(wanted, item, "rows") || is(wanted, item, "offsets");
  }

  template <typename T> const T *in(int column = 0) const {
    return static_cast<const T *>(inputs[column].data);
  }
  template <typename T> T *out(int column = 0) const {
    return static_cast<T *>(outputs[column].data);
  }
  int len(int column = 0) const { return static_cast<int>(inputs[column].len); }
  cudaStream_t queue() const { return static_cast<cudaStream_t>(stream); }

  void offer(const char *function, Call call, std::function<void()> deliver = {}) {
    offers.push_back({function, std::move(call), std::move(deliver)});
  }

  template <typename T> T *allocate(size_t items) {
    void *memory = nullptr;
    cudaMallocAsync(&memory, items * sizeof(T) + 1, queue());
    allocations.push_back(memory);
    return static_cast<T *>(memory);
  }
  template <typename T, typename F> T *tabulate(T *items, size_t len, F item) const {
    tabulate_kernel<<<1024, 256, 0, queue()>>>(items, len, item);
    return items;
  }

  // Each item's position in its row.
  template <typename I> const I *positions() {
    return tabulate(allocate<I>(len()), len(), Remainders{row_len ? row_len : inputs[0].len});
  }

  // `column` has the offsets, unless the segments are rows.
  int segment_count(int column) const { return row_len ? len() / row_len : len(column) - 1; }
  const int *offsets(int column) {
    const int count = segment_count(column) + 1;
    return row_len ? tabulate(allocate<int>(count), count, Multiples{row_len}) : in<int>(column);
  }
};

// Calls `function<type>(plan)` if the task's items have that type.
#define WITH_TYPE(function, T)                                                                     \
  if (std::string_view(#T) == plan.type)                                                           \
  function<T>(plan)

// Offers `cub::function(scratch, bytes, ...)`.
#define OFFER(function, ...)                                                                       \
  plan.offer(#function, [=, &plan](void *scratch, size_t &bytes) {                                 \
    return cub::function(scratch, bytes, __VA_ARGS__, plan.queue());                               \
  })

inline bool asks(const Plan &plan, std::string_view operation, std::string_view cuts = "whole") {
  return plan.is(operation, plan.type, cuts);
}

inline bool asks_segmented(const Plan &plan, std::string_view operation) {
  return plan.is_segmented(operation, plan.type);
}

void offer_histograms(Plan &plan);
void offer_merges(Plan &plan);
void offer_reductions(Plan &plan);
void offer_segmented_sorts(Plan &plan);
void offer_selections(Plan &plan);
void offer_sorts(Plan &plan);
void offer_top_k(Plan &plan);
void offer_transforms(Plan &plan);
