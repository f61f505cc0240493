// CUB as a peer of `prim bench --peer`. Build it with
//
//     nvcc -O3 -std=c++17 -arch=native -shared -Xcompiler -fPIC cub.cu -o libcub_peer.so
//
// Item counts and histogram counters have 32 bits, which is CUB's usual and fastest form.

#include <cstddef>
#include <cstdint>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
#include <cub/version.cuh>
#include <cuda/std/functional>
#include <string>

// Mirrors `Arguments` in src/bench/peer.rs. With no scratch, a call only sets `scratch_bytes`.
struct Arguments {
  const void *inputs[2];
  void *outputs[3];
  void *scratch;
  size_t scratch_bytes;
  cudaStream_t stream;
  int items;
  int bins;
  size_t second_input_bytes;
};

namespace {

template <typename T> const T *input(const Arguments &a, int index = 0) {
  return static_cast<const T *>(a.inputs[index]);
}

template <typename T> T *output(const Arguments &a, int index = 0) {
  return static_cast<T *>(a.outputs[index]);
}

template <typename T> cudaError_t reduce(Arguments &a) {
  return cub::DeviceReduce::Sum(a.scratch, a.scratch_bytes, input<T>(a), output<T>(a), a.items,
                                a.stream);
}

template <typename T> cudaError_t scan(Arguments &a) {
  return cub::DeviceScan::InclusiveSum(a.scratch, a.scratch_bytes, input<T>(a), output<T>(a),
                                       a.items, a.stream);
}

struct InLowerHalf {
  __device__ bool operator()(uint32_t item) const { return item < 1u << 31; }
};

cudaError_t select_lower_half(Arguments &a) {
  return cub::DeviceSelect::If(a.scratch, a.scratch_bytes, input<uint32_t>(a), output<uint32_t>(a),
                               output<uint64_t>(a, 1), a.items, InLowerHalf{}, a.stream);
}

template <typename T> cudaError_t run_length(Arguments &a) {
  return cub::DeviceRunLengthEncode::Encode(a.scratch, a.scratch_bytes, input<T>(a), output<T>(a),
                                            output<uint32_t>(a, 1), output<uint64_t>(a, 2), a.items,
                                            a.stream);
}

// Bins of width one, from zero.
template <typename T> cudaError_t histogram(Arguments &a) {
  return cub::DeviceHistogram::HistogramEven(a.scratch, a.scratch_bytes, input<T>(a),
                                             output<uint32_t>(a), a.bins + 1, 0, a.bins, a.items,
                                             a.stream);
}

template <typename K> cudaError_t sort(Arguments &a) {
  return cub::DeviceRadixSort::SortKeys(a.scratch, a.scratch_bytes, input<K>(a), output<K>(a),
                                        a.items, 0, sizeof(K) * 8, a.stream);
}

template <typename K, typename V> cudaError_t sort_pairs(Arguments &a) {
  return cub::DeviceRadixSort::SortPairs(a.scratch, a.scratch_bytes, input<K>(a), output<K>(a),
                                         input<V>(a, 1), output<V>(a, 1), a.items, 0, sizeof(K) * 8,
                                         a.stream);
}

template <typename K> cudaError_t merge_sort(Arguments &a) {
  return cub::DeviceMergeSort::StableSortKeysCopy(a.scratch, a.scratch_bytes, input<K>(a),
                                                  output<K>(a), a.items, cuda::std::less<K>{},
                                                  a.stream);
}

// The second input is the keys; the outputs are the totals, the keys and their count.
template <typename T> cudaError_t reduce_by_key(Arguments &a) {
  return cub::DeviceReduce::ReduceByKey(a.scratch, a.scratch_bytes, input<T>(a, 1), output<T>(a, 1),
                                        input<T>(a), output<T>(a), output<uint64_t>(a, 2),
                                        cuda::std::plus<>{}, a.items, a.stream);
}

// The second input is the offsets.
int segments(const Arguments &a) {
  return static_cast<int>(a.second_input_bytes / sizeof(int)) - 1;
}

template <typename T> cudaError_t segmented_reduce(Arguments &a) {
  return cub::DeviceSegmentedReduce::Sum(a.scratch, a.scratch_bytes, input<T>(a), output<T>(a),
                                         segments(a), input<int>(a, 1), input<int>(a, 1) + 1,
                                         a.stream);
}

template <typename K> cudaError_t segmented_sort(Arguments &a) {
  return cub::DeviceSegmentedSort::SortKeys(a.scratch, a.scratch_bytes, input<K>(a), output<K>(a),
                                            a.items, segments(a), input<int>(a, 1),
                                            input<int>(a, 1) + 1, a.stream);
}

const char *message(cudaError_t status) {
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

} // namespace

// Each algorithm returns null, or why it failed.
extern "C" {
const char *peer_v1_name() {
  static const std::string name =
      "CUB " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION);
  return name.c_str();
}
const char *reduce_u32(Arguments *a) { return message(reduce<uint32_t>(*a)); }
const char *scan_u32(Arguments *a) { return message(scan<uint32_t>(*a)); }
const char *scan_f32(Arguments *a) { return message(scan<float>(*a)); }
const char *select_u32(Arguments *a) { return message(select_lower_half(*a)); }
const char *run_length_u32(Arguments *a) { return message(run_length<uint32_t>(*a)); }
const char *histogram_u8(Arguments *a) { return message(histogram<uint8_t>(*a)); }
const char *histogram_i32(Arguments *a) { return message(histogram<int32_t>(*a)); }
const char *sort_u32(Arguments *a) { return message(sort<uint32_t>(*a)); }
const char *sort_u64(Arguments *a) { return message(sort<uint64_t>(*a)); }
const char *sort_f32(Arguments *a) { return message(sort<float>(*a)); }
const char *sort_pairs_u32_u32(Arguments *a) { return message(sort_pairs<uint32_t, uint32_t>(*a)); }
const char *merge_sort_u32(Arguments *a) { return message(merge_sort<uint32_t>(*a)); }
const char *reduce_by_key_u32(Arguments *a) { return message(reduce_by_key<uint32_t>(*a)); }
const char *segmented_reduce_u32(Arguments *a) { return message(segmented_reduce<uint32_t>(*a)); }
const char *segmented_sort_u32(Arguments *a) { return message(segmented_sort<uint32_t>(*a)); }
}
