// CUB with fused iterators, as a peer of the `beside_cub` example. Build it with
//
//     nvcc -O3 -std=c++17 -arch=native -shared -Xcompiler -fPIC fused.cu -o libfused_peer.so

#include <cstddef>
#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/std/tuple>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>

// Mirrors `Arguments` in examples/beside_cub.rs.
struct Arguments {
  const void *inputs[4];
  void *outputs[3];
  void *scratch;
  size_t scratch_bytes;
  cudaStream_t stream;
  int items;
  int rows;
};

namespace {

using Pair = cuda::std::tuple<float, float>;

template <typename T> const T *input(const Arguments &a, int index) {
  return static_cast<const T *>(a.inputs[index]);
}

template <typename T> T *output(const Arguments &a, int index) {
  return static_cast<T *>(a.outputs[index]);
}

template <typename Second> auto columns(const Arguments &a) {
  return thrust::make_zip_iterator(input<float>(a, 0), input<Second>(a, 1));
}

struct Product {
  __host__ __device__ float operator()(Pair row) const {
    return cuda::std::get<0>(row) * cuda::std::get<1>(row);
  }
};

struct Kept {
  __host__ __device__ float operator()(Pair row) const {
    return cuda::std::get<1>(row) < 0.5f ? cuda::std::get<0>(row) : 0.0f;
  }
};

struct Passes {
  __host__ __device__ bool operator()(Pair row) const {
    return cuda::std::get<0>(row) < 0.5f && cuda::std::get<1>(row) > 0.5f;
  }
};

struct TimesVector {
  const float *x;

  __host__ __device__ float operator()(cuda::std::tuple<float, uint32_t> entry) const {
    return cuda::std::get<0>(entry) * x[cuda::std::get<1>(entry)];
  }
};

template <typename Map> cudaError_t sum(Arguments a) {
  auto items = thrust::make_transform_iterator(columns<float>(a), Map{});
  return cub::DeviceReduce::Sum(a.scratch, a.scratch_bytes, items, output<float>(a, 0), a.items,
                                a.stream);
}

} // namespace

extern "C" cudaError_t dot(const Arguments *a) { return sum<Product>(*a); }

extern "C" cudaError_t filtered_sum(const Arguments *a) { return sum<Kept>(*a); }

extern "C" cudaError_t select_pairs(const Arguments *given) {
  Arguments a = *given;
  auto kept = thrust::make_zip_iterator(output<float>(a, 0), output<float>(a, 1));
  return cub::DeviceSelect::If(a.scratch, a.scratch_bytes, columns<float>(a), kept,
                               output<uint64_t>(a, 2), a.items, Passes{}, a.stream);
}

extern "C" cudaError_t spmv(const Arguments *given) {
  Arguments a = *given;
  TimesVector times_vector{input<float>(a, 2)};
  auto products = thrust::make_transform_iterator(columns<uint32_t>(a), times_vector);
  const int *offsets = input<int>(a, 3);
  return cub::DeviceSegmentedReduce::Sum(a.scratch, a.scratch_bytes, products, output<float>(a, 0),
                                         a.rows, offsets, offsets + 1, a.stream);
}
