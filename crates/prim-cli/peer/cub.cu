// CUB as a peer of `prim bench --peer`. It needs CUB 3.5 or later. Build it with
//
//     nvcc -O3 -std=c++17 -arch=native -shared -Xcompiler -fPIC cub.cu -o libcub_peer.so
//
// Each file that it includes also compiles alone.
//
// Item counts and histogram counters have 32 bits, which is CUB's usual and fastest form. Scratch,
// the offsets of equal rows and an argsort's positions are made before the timing starts.

#include "cub/exports.cu"
#include "cub/histogram.cu"
#include "cub/merge.cu"
#include "cub/reduce.cu"
#include "cub/segmented_sort.cu"
#include "cub/select.cu"
#include "cub/sort.cu"
#include "cub/top_k.cu"
#include "cub/transform.cu"
