// What `prim bench --peer` asks of a library. prim-harness/src/bench/peer.rs mirrors these types,
// and task.rs beside it lists the operations with their columns.
//
// A peer holds one task at a time. Each function returns null, or why it failed; its strings last
// until the next task.

#ifndef IRONSTONE_PEER_H
#define IRONSTONE_PEER_H

#include <stddef.h>

enum { MOST_COLUMNS = 4, MOST_FORMS = 8 };

struct Column {
  void *data;
  size_t len;
  size_t item_bytes;
};

struct Task {
  const char *operation;
  // The type of the first input, such as "f32".
  const char *type;
  // "whole", "rows" or "axis"; or "offsets", "flags" or "keys", which are then the last input.
  const char *segments;
  // Those that are not used have items of no bytes.
  struct Column inputs[MOST_COLUMNS];
  struct Column outputs[MOST_COLUMNS];
  // The items of a row, or along an axis; and the distance between those along an axis.
  size_t row_len;
  size_t stride;
  // The k of a top-k, the rank of an nth element, or the channels of a histogram.
  size_t count;
  // The low bits that a sort compares.
  size_t key_bits;
  // Whether the first input is in order.
  size_t is_sorted;
  // A histogram's range, a selection's limits, or the mass of a top-p.
  double low, high;
  // A CUDA stream and its device's number, or null and -1 where the columns are the host's.
  void *stream;
  long long device;
};

// One way to do a task.
struct Form {
  const char *library;
  const char *function;
  size_t scratch_bytes;
};

#ifdef __cplusplus
extern "C" {
#endif

// Lists the peer's forms of `task`, which may be none, and does what is not timed.
const char *peer_v2_prepare(const struct Task *task, struct Form *forms, size_t *count);
// Enqueues the work. This is timed.
const char *peer_v2_run(size_t form);
// Puts the last run's results into the task's outputs, if they are not there yet.
const char *peer_v2_deliver(size_t form);

#ifdef __cplusplus
}
#endif

#endif
