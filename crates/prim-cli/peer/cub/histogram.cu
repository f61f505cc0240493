#include "plan.cuh"
#include <cub/device/device_histogram.cuh>

namespace histograms {

// 32-bit counters, which the last offer widens when it delivers.
void widen(Plan &plan, const u32 *counts) {
  plan.offers.back().deliver = [=, &plan] {
    plan.tabulate(plan.out<u64>(), plan.outputs[0].len, Read<u32>{counts});
  };
}

template <typename T> void even(Plan &plan) {
  using Level = std::conditional_t<std::is_integral_v<T>, int, T>;
  const int bins = plan.outputs[0].len;
  u32 *counts = plan.allocate<u32>(bins);
  OFFER(DeviceHistogram::HistogramEven, plan.in<T>(), counts, bins + 1, Level(plan.low),
        Level(plan.high), plan.len());
  widen(plan, counts);
}

void between_edges(Plan &plan) {
  const int bins = plan.outputs[0].len;
  u32 *counts = plan.allocate<u32>(bins);
  const f32 *edges =
      plan.tabulate(plan.allocate<f32>(bins + 1), bins + 1, Read<f64>{plan.in<f64>(1)});
  OFFER(DeviceHistogram::HistogramRange, plan.in<f32>(), counts, bins + 1, edges, plan.len());
  widen(plan, counts);
}

// The red, green and blue of pixels that have four bytes.
void colours(Plan &plan) {
  u32 *counts = plan.allocate<u32>(3 * 256);
  plan.offer("DeviceHistogram::MultiHistogramEven", [=, &plan](void *scratch, size_t &bytes) {
    using Three = cuda::std::array<int, 3>;
    return cub::DeviceHistogram::MultiHistogramEven<4, 3>(
        scratch, bytes, plan.in<u8>(),
        cuda::std::array<u32 *, 3>{counts, counts + 256, counts + 512}, Three{257, 257, 257},
        Three{0, 0, 0}, Three{256, 256, 256}, plan.len() / 4, plan.queue());
  });
  widen(plan, counts);
}

} // namespace histograms

void offer_histograms(Plan &plan) {
  if (asks(plan, "histogram")) {
    WITH_TYPE(histograms::even, u8);
    WITH_TYPE(histograms::even, i32);
    WITH_TYPE(histograms::even, f32);
  } else if (plan.is("histogram_edges", "f32")) {
    histograms::between_edges(plan);
  } else if (plan.is("histogram_channels", "u8") && plan.count == 4 && plan.outputs[0].len == 768) {
    histograms::colours(plan);
  }
}
