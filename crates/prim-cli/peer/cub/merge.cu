// Merges and searches.

#include "plan.cuh"
#include <cub/device/device_find.cuh>
#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>

namespace merges {

template <typename T, typename I> void lower_bounds(Plan &plan) {
  if (plan.outputs[0].item_bytes != sizeof(I)) {
    return;
  }
  OFFER(DeviceFind::LowerBound, plan.in<T>(1), plan.len(1), plan.in<T>(), plan.len(), plan.out<I>(),
        cuda::std::less<>{});
  if (plan.is_sorted) {
    OFFER(DeviceFind::LowerBoundSortedValues, plan.in<T>(1), plan.len(1), plan.in<T>(), plan.len(),
          plan.out<I>(), cuda::std::less<>{});
  }
}

template <typename T> struct IsOne {
  __device__ bool operator()(T item) const { return item == T(1); }
};

template <typename T> void find(Plan &plan) {
  int *found = plan.allocate<int>(1);
  OFFER(DeviceFind::FindIf, plan.in<T>(), found, IsOne<T>{}, plan.len());
  plan.offers.back().deliver = [=, &plan] { plan.tabulate(plan.out<u64>(), 1, Read<int>{found}); };
}

} // namespace merges

void offer_merges(Plan &plan) {
  if (plan.is("merge_sort", "u32")) {
    OFFER(DeviceMergeSort::StableSortKeysCopy, plan.in<u32>(), plan.out<u32>(), plan.len(),
          cuda::std::less<u32>{});
  } else if (plan.is("merge", "u32")) {
    OFFER(DeviceMerge::MergeKeys, plan.in<u32>(), plan.len(), plan.in<u32>(1), plan.len(1),
          plan.out<u32>(), cuda::std::less<>{});
  } else if (plan.is("lower_bound", "i64")) {
    merges::lower_bounds<i64, u64>(plan);
  } else if (plan.is("lower_bound", "f32")) {
    merges::lower_bounds<f32, u32>(plan);
  } else if (asks(plan, "find")) {
    WITH_TYPE(merges::find, u8);
    WITH_TYPE(merges::find, i32);
  }
}
