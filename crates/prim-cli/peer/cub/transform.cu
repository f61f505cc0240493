// Transforms, gathers and copies.

#include "plan.cuh"
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_transform.cuh>

namespace transforms {

template <typename T> void add(Plan &plan) {
  OFFER(DeviceTransform::Transform, cuda::std::tuple(plan.in<T>(), plan.in<T>(1)), plan.out<T>(),
        plan.len(), cuda::std::plus<>{});
}

template <typename T> struct Address {
  T *items;
  __host__ __device__ T *operator()(u32 at) const { return items + at; }
};

struct Bytes {
  __host__ __device__ u32 operator()(u32 words) const { return words * sizeof(u32); }
};

// The second input has where the ranges are from, then where they go, then their lengths.
void batched_copy(Plan &plan) {
  const int ranges = plan.len(1) / 3;
  const u32 *from = plan.in<u32>(1), *to = from + ranges, *lengths = to + ranges;
  OFFER(DeviceMemcpy::Batched, cuda::transform_iterator(from, Address<const u32>{plan.in<u32>()}),
        cuda::transform_iterator(to, Address<u32>{plan.out<u32>()}),
        cuda::transform_iterator(lengths, Bytes{}), ranges);
}

} // namespace transforms

void offer_transforms(Plan &plan) {
  if (asks(plan, "add")) {
    WITH_TYPE(transforms::add, u32);
    WITH_TYPE(transforms::add, f32);
  } else if (plan.is("difference", "u32")) {
    OFFER(DeviceAdjacentDifference::SubtractLeftCopy, plan.in<u32>(), plan.out<u32>(), plan.len(),
          cuda::std::minus<>{});
  } else if (plan.is("gather", "f32") && plan.inputs[1].item_bytes == sizeof(u32)) {
    OFFER(DeviceTransform::Transform, cuda::std::tuple(plan.in<u32>(1)), plan.out<f32>(),
          plan.len(), Read<f32>{plan.in<f32>()});
  } else if (plan.is("batched_copy", "u32")) {
    transforms::batched_copy(plan);
  }
}
