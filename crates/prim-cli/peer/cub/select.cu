// Selections, partitions and runs.

#include "plan.cuh"
#include <cub/device/device_partition.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_select.cuh>

namespace selections {

template <typename T> void select(Plan &plan) {
  if (asks(plan, "select")) {
    OFFER(DeviceSelect::If, plan.in<T>(), plan.out<T>(), plan.out<u64>(1), plan.len(),
          Below<T>{T(plan.low)});
  }
}

template <typename T> void runs(Plan &plan) {
  if (asks(plan, "run_lengths") && plan.outputs[1].item_bytes == sizeof(u32)) {
    OFFER(DeviceRunLengthEncode::Encode, plan.in<T>(), plan.out<T>(), plan.out<u32>(1),
          plan.out<u64>(2), plan.len());
  }
}

// CUB puts the rejected items after the others, in reverse.
struct Backward {
  const u32 *last;
  __device__ u32 operator()(size_t at) const { return *(last - at); }
};

void of_words(Plan &plan) {
  const Below<u32> first{u32(plan.low)}, second{u32(plan.high)};
  const u32 *items = plan.in<u32>();
  if (asks(plan, "partition")) {
    OFFER(DevicePartition::If, items, plan.out<u32>(), plan.out<u64>(2), plan.len(), first);
    plan.offers.back().deliver = [&plan] {
      plan.tabulate(plan.out<u32>(1), plan.len(), Backward{plan.out<u32>() + plan.len() - 1});
    };
  } else if (asks(plan, "partition_three_way")) {
    OFFER(DevicePartition::If, items, plan.out<u32>(), plan.out<u32>(1), plan.out<u32>(2),
          plan.out<u64>(3), plan.len(), first, second);
  } else if (asks(plan, "positions") && plan.outputs[0].item_bytes == sizeof(u32)) {
    OFFER(DeviceSelect::FlaggedIf, cuda::counting_iterator<u32>(0), items, plan.out<u32>(),
          plan.out<u64>(1), plan.len(), first);
  } else if (asks(plan, "unique")) {
    OFFER(DeviceSelect::Unique, items, plan.out<u32>(), plan.out<u64>(1), plan.len());
  } else if (asks(plan, "non_trivial_runs") && plan.outputs[0].item_bytes == sizeof(u32)) {
    OFFER(DeviceRunLengthEncode::NonTrivialRuns, items, plan.out<u32>(), plan.out<u32>(1),
          plan.out<u64>(2), plan.len());
  }
}

} // namespace selections

void offer_selections(Plan &plan) {
  WITH_TYPE(selections::select, u8);
  WITH_TYPE(selections::select, u32);
  WITH_TYPE(selections::select, f64);
  WITH_TYPE(selections::runs, u32);
  WITH_TYPE(selections::runs, i64);
  if (std::string_view(plan.type) == "u32") {
    selections::of_words(plan);
  }
}
