// Reductions and scans: whole, by segment and by key.

#include "plan.cuh"
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_scan.cuh>

namespace reductions {

template <typename T> void sums(Plan &plan) {
  if (asks(plan, "sum")) {
    OFFER(DeviceReduce::Sum, plan.in<T>(), plan.out<T>(), plan.len());
  } else if (asks(plan, "scan")) {
    OFFER(DeviceScan::InclusiveSum, plan.in<T>(), plan.out<T>(), plan.len());
  }
}

template <typename T> void extremes(Plan &plan) {
  if (asks(plan, "argmax")) {
    T *extreme = plan.allocate<T>(1);
    OFFER(DeviceReduce::ArgMax, plan.in<T>(), extreme, plan.out<i64>(), plan.len());
  }
}

template <typename T> void segmented_sums(Plan &plan) {
  if (!asks_segmented(plan, "sum") && !asks_segmented(plan, "scan")) {
    return;
  }
  const int count = plan.segment_count(1), *offsets = plan.offsets(1);
  if (asks_segmented(plan, "scan")) {
    OFFER(DeviceSegmentedScan::InclusiveSegmentedSum, plan.in<T>(), plan.out<T>(), offsets,
          offsets + 1, count);
  } else if (plan.row_len) {
    OFFER(DeviceSegmentedReduce::Sum, plan.in<T>(), plan.out<T>(), count, int(plan.row_len));
  }
  if (asks_segmented(plan, "sum") && (plan.row_len == 0 || plan.row_len >= 256)) {
    OFFER(DeviceSegmentedReduce::Sum, plan.in<T>(), plan.out<T>(), count, offsets, offsets + 1);
  }
}

template <typename T> struct Position {
  const cuda::std::pair<int, T> *pairs;
  __device__ int operator()(size_t at) const { return pairs[at].first; }
};

template <typename T> void row_extremes(Plan &plan) {
  if (asks(plan, "argmax", "rows")) {
    const int count = plan.segment_count(1);
    auto *pairs = plan.allocate<cuda::std::pair<int, T>>(count);
    OFFER(DeviceSegmentedReduce::ArgMax, plan.in<T>(), pairs, count, int(plan.row_len));
    plan.offers.back().deliver = [=, &plan] {
      plan.tabulate(plan.out<u64>(), count, Position<T>{pairs});
    };
  }
}

template <typename T> void by_key(Plan &plan) {
  if (asks(plan, "sum", "keys")) {
    OFFER(DeviceReduce::ReduceByKey, plan.in<T>(1), plan.out<T>(1), plan.in<T>(), plan.out<T>(),
          plan.out<u64>(2), cuda::std::plus<>{}, plan.len());
  }
}

struct RowNumber {
  int row_len;
  __host__ __device__ int operator()(int at) const { return at / row_len; }
};

} // namespace reductions

void offer_reductions(Plan &plan) {
  WITH_TYPE(reductions::sums, u32);
  WITH_TYPE(reductions::sums, i64);
  WITH_TYPE(reductions::sums, f32);
  WITH_TYPE(reductions::sums, f64);
  WITH_TYPE(reductions::extremes, f32);
  WITH_TYPE(reductions::extremes, i64);
  WITH_TYPE(reductions::segmented_sums, u32);
  WITH_TYPE(reductions::segmented_sums, f32);
  WITH_TYPE(reductions::row_extremes, f32);
  WITH_TYPE(reductions::by_key, u32);
  WITH_TYPE(reductions::by_key, i64);
  if (plan.is("max", "f32")) {
    OFFER(DeviceReduce::Max, plan.in<f32>(), plan.out<f32>(), plan.len());
  } else if (plan.is("scan", "u32", "keys")) {
    OFFER(DeviceScan::InclusiveSumByKey, plan.in<u32>(1), plan.in<u32>(), plan.out<u32>(),
          plan.len(), cuda::std::equal_to<>{});
  } else if (plan.is("scan", "f32", "rows")) {
    const cuda::transform_iterator rows(cuda::counting_iterator<int>(0),
                                        reductions::RowNumber{int(plan.row_len)});
    OFFER(DeviceScan::InclusiveSumByKey, rows, plan.in<f32>(), plan.out<f32>(), plan.len(),
          cuda::std::equal_to<>{});
  }
}
