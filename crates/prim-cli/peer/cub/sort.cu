#include "plan.cuh"
#include <cub/device/device_radix_sort.cuh>

namespace sorts {

// A whole sort is also CUB's way to an nth element.
template <typename K> void keys(Plan &plan) {
  if (asks(plan, "sort") || asks(plan, "nth_element")) {
    OFFER(DeviceRadixSort::SortKeys, plan.in<K>(), plan.out<K>(), plan.len(), 0,
          int(plan.key_bits));
  }
}

template <typename K, typename V> void pairs(Plan &plan) {
  const bool is_pairs = asks(plan, "sort_pairs") && plan.inputs[1].item_bytes == sizeof(V);
  if (is_pairs || (asks(plan, "argsort") && plan.outputs[0].item_bytes == sizeof(V))) {
    const V *values = is_pairs ? plan.in<V>(1) : plan.positions<V>();
    K *sorted = is_pairs ? plan.out<K>() : plan.allocate<K>(plan.len());
    OFFER(DeviceRadixSort::SortPairs, plan.in<K>(), sorted, values, plan.out<V>(is_pairs),
          plan.len(), 0, int(plan.key_bits));
  }
}

template <typename K> void narrow_pairs(Plan &plan) { pairs<K, u32>(plan); }
template <typename K> void wide_pairs(Plan &plan) { pairs<K, u64>(plan); }

struct TwoColumns {
  i64 first, second;
};

struct Decomposer {
  __host__ __device__ cuda::std::tuple<i64 &, i64 &> operator()(TwoColumns &key) const {
    return {key.first, key.second};
  }
};

struct Join {
  const i64 *first, *second;
  __device__ TwoColumns operator()(size_t at) const { return {first[at], second[at]}; }
};

struct Part {
  const TwoColumns *keys;
  int column;
  __device__ i64 operator()(size_t at) const { return column ? keys[at].second : keys[at].first; }
};

// CUB's keys are structs, which are made and taken apart outside the timing.
void two_columns(Plan &plan) {
  const int len = plan.len();
  const TwoColumns *joined =
      plan.tabulate(plan.allocate<TwoColumns>(len), len, Join{plan.in<i64>(), plan.in<i64>(1)});
  TwoColumns *sorted = plan.allocate<TwoColumns>(len);
  OFFER(DeviceRadixSort::SortKeys, joined, sorted, len, Decomposer{});
  plan.offers.back().deliver = [=, &plan] {
    for (int column : {0, 1}) {
      plan.tabulate(plan.out<i64>(column), len, Part{sorted, column});
    }
  };
}

} // namespace sorts

void offer_sorts(Plan &plan) {
  WITH_TYPE(sorts::keys, u32);
  WITH_TYPE(sorts::keys, u64);
  WITH_TYPE(sorts::keys, i64);
  WITH_TYPE(sorts::keys, f32);
  WITH_TYPE(sorts::keys, f64);
  WITH_TYPE(sorts::keys, bf16);
  WITH_TYPE(sorts::narrow_pairs, u32);
  WITH_TYPE(sorts::narrow_pairs, u64);
  WITH_TYPE(sorts::wide_pairs, f32);
  if (plan.is("sort_columns", "i64")) {
    sorts::two_columns(plan);
  }
}
