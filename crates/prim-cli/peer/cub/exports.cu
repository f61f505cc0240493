#include "plan.cuh"
#include <cub/version.cuh>
#include <string>

namespace {

Plan current;

const char *message(cudaError_t status) {
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

} // namespace

const char *peer_v2_prepare(const Task *task, Form *forms, size_t *count) {
  static const std::string library =
      "CUB " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION);
  if (task->device < 0) {
    return "CUB needs an NVIDIA GPU";
  }
  cudaSetDevice(static_cast<int>(task->device));
  for (void *memory : current.allocations) {
    cudaFreeAsync(memory, current.queue());
  }
  current = Plan{*task, {}, {}};
  if (task->inputs[0].len <= INT32_MAX) {
    for (auto family : {offer_histograms, offer_merges, offer_reductions, offer_segmented_sorts,
                        offer_selections, offer_sorts, offer_top_k, offer_transforms}) {
      family(current);
    }
  }
  *count = 0;
  for (Offer &offer : current.offers) {
    if (const char *failure = message(offer.call(nullptr, offer.scratch_bytes))) {
      return failure;
    }
    offer.scratch = current.allocate<char>(offer.scratch_bytes);
    forms[(*count)++] = {library.c_str(), offer.function, offer.scratch_bytes};
  }
  return message(cudaGetLastError());
}

const char *peer_v2_run(size_t form) {
  Offer &offer = current.offers[form];
  return message(offer.call(offer.scratch, offer.scratch_bytes));
}

const char *peer_v2_deliver(size_t form) {
  if (const auto &deliver = current.offers[form].deliver) {
    deliver();
  }
  return message(cudaGetLastError());
}
