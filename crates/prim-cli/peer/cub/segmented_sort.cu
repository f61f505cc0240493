#include "plan.cuh"
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

namespace segmented_sorts {

// The radix form gives each segment a block, and would take seconds over millions of short ones.
bool suits_radix(const Plan &plan) { return plan.len() / plan.segment_count(1) >= 256; }

template <typename K> void keys(Plan &plan) {
  if (!asks_segmented(plan, "sort")) {
    return;
  }
  const int count = plan.segment_count(1), *offsets = plan.offsets(1);
  OFFER(DeviceSegmentedSort::SortKeys, plan.in<K>(), plan.out<K>(), plan.len(), count, offsets,
        offsets + 1);
  if (plan.row_len && suits_radix(plan)) {
    OFFER(DeviceSegmentedRadixSort::SortKeys, plan.in<K>(), plan.out<K>(), plan.len(), count,
          offsets, offsets + 1, 0, int(plan.key_bits));
  }
}

template <typename K> void with_indices(Plan &plan) {
  if (!asks(plan, "sort_with_indices", "rows") || plan.outputs[1].item_bytes != sizeof(u64)) {
    return;
  }
  const int count = plan.segment_count(1), *offsets = plan.offsets(1);
  const u64 *positions = plan.positions<u64>();
  OFFER(DeviceSegmentedSort::StableSortPairs, plan.in<K>(), plan.out<K>(), positions,
        plan.out<u64>(1), plan.len(), count, offsets, offsets + 1);
  if (suits_radix(plan)) {
    OFFER(DeviceSegmentedRadixSort::SortPairs, plan.in<K>(), plan.out<K>(), positions,
          plan.out<u64>(1), plan.len(), count, offsets, offsets + 1, 0, int(plan.key_bits));
  }
}

} // namespace segmented_sorts

void offer_segmented_sorts(Plan &plan) {
  WITH_TYPE(segmented_sorts::keys, u32);
  WITH_TYPE(segmented_sorts::with_indices, f32);
}
