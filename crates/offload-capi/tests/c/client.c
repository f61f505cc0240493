/* A program for LLVM's API, which builds against LLVM's header or ours.
 *
 * It moves memory on every device and runs a kernel on every NVIDIA GPU, and
 * prints each device's UID. */

#include <stdbool.h>

#include <offload/OffloadAPI.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                                      \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

#define CHECK(call) REQUIRE(code(call) == OL_ERRC_SUCCESS)

enum { MAX_DEVICES = 64, WIDTH = 64, HEIGHT = 6, ITEMS = WIDTH * HEIGHT };

/* items[i] = items[i] * factor + i + bias, over a two-dimensional grid. */
static const char PTX[] = ".version 8.0\n.target sm_75\n.address_size 64\n"
                          ".visible .global .align 4 .u32 bias;\n"
                          ".visible .entry scale(.param .u64 items, .param .u32 factor) {\n"
                          "  .reg .u32 %r<7>; .reg .u64 %a;\n"
                          "  ld.param.u64 %a, [items]; ld.param.u32 %r0, [factor];\n"
                          "  mov.u32 %r1, %ctaid.y; mov.u32 %r2, %ntid.x; mov.u32 %r3, %tid.x;\n"
                          "  mad.lo.u32 %r4, %r1, %r2, %r3; mad.wide.u32 %a, %r4, 4, %a;\n"
                          "  ld.u32 %r5, [%a]; ld.global.u32 %r6, [bias];\n"
                          "  mad.lo.u32 %r5, %r5, %r0, %r4; add.u32 %r5, %r5, %r6;\n"
                          "  st.u32 [%a], %r5; ret;\n"
                          "}\n";

static ol_device_handle_t devices[MAX_DEVICES], host;
static int device_count;

static ol_errc_t code(ol_result_t result) {
  if (result)
    fprintf(stderr, "error %d: %s\n", result->Code, result->Details);
  return result ? result->Code : OL_ERRC_SUCCESS;
}

static bool add_device(ol_device_handle_t device, void *unused) {
  (void)unused;
  host = devices[device_count++] = device;
  return device_count < MAX_DEVICES;
}

static void count_call(void *calls) { ++*(int *)calls; }

static void move_memory(ol_device_handle_t device, ol_alloc_type_t kind) {
  const uint32_t pattern[3] = {1, 2, 3};
  static uint32_t items[ITEMS];
  int calls = 0;
  void *memory, *pinned;
  ol_queue_handle_t first, second;
  ol_event_handle_t filled;

  memset(items, 0, sizeof items);
  CHECK(olMemRegister(device, items, sizeof items, 0, &pinned));
  CHECK(olMemAlloc(device, kind, sizeof items, &memory));
  CHECK(olCreateQueue(device, &first));
  CHECK(olCreateQueue(device, &second));
  CHECK(olLaunchHostFunction(first, count_call, &calls));
  CHECK(olMemFill(first, memory, sizeof pattern, pattern, sizeof items));
  CHECK(olCreateEvent(first, &filled));
  CHECK(olDestroyQueue(first));
  CHECK(olWaitEvents(second, &filled, 1));
  CHECK(olMemcpy(second, items, host, memory, device, sizeof items));
  CHECK(olSyncQueue(second));
  REQUIRE(calls == 1 && items[0] == 1 && items[ITEMS - 1] == 3);
  CHECK(olDestroyEvent(filled));
  CHECK(olDestroyQueue(second));
  CHECK(olMemFree(memory));
  CHECK(olMemUnregister(device, items));
}

static void run_kernel(ol_device_handle_t device, const void *image, size_t size) {
  const uint32_t five = 5, bias = 1000;
  uint32_t items[ITEMS];
  struct {
    void *items;
    uint32_t factor;
  } arguments = {NULL, 3};
  ol_kernel_launch_size_args_t shape = {2, {1, HEIGHT, 1}, {WIDTH, 1, 1}, 60000};
  ol_program_handle_t program;
  ol_symbol_handle_t kernel, variable;
  void *bias_address;
  size_t group_size;
  bool is_valid;

  CHECK(olIsValidBinary(device, image, size, &is_valid));
  REQUIRE(is_valid);
  CHECK(olCreateProgram(device, image, size, &program));
  CHECK(olGetSymbol(program, "scale", OL_SYMBOL_KIND_KERNEL, &kernel));
  CHECK(olGetSymbol(program, "bias", OL_SYMBOL_KIND_GLOBAL_VARIABLE, &variable));
  CHECK(olGetSymbolInfo(variable, OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS, sizeof bias_address,
                        &bias_address));
  CHECK(olMemcpy(NULL, bias_address, device, &bias, host, sizeof bias));
  CHECK(olCalculateOptimalOccupancy(device, kernel, 0, &group_size));
  REQUIRE(group_size >= WIDTH);

  CHECK(olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, sizeof items, &arguments.items));
  CHECK(olMemFill(NULL, arguments.items, sizeof five, &five, sizeof items));
  CHECK(olLaunchKernel(NULL, device, kernel, &arguments, sizeof arguments, &shape));
  CHECK(olMemcpy(NULL, items, host, arguments.items, device, sizeof items));
  for (uint32_t index = 0; index < ITEMS; index++)
    REQUIRE(items[index] == 15 + index + bias);
  CHECK(olMemFree(arguments.items));
  CHECK(olDestroyProgram(program));
  puts("  kernel ok");
}

static void run_kernel_in_file(ol_device_handle_t device, const char *path) {
  static char image[1 << 20];
  FILE *file = fopen(path, "rb");
  REQUIRE(file);
  run_kernel(device, image, fread(image, 1, sizeof image, file));
  fclose(file);
}

/* Arguments name cubins or fat binaries of the same kernel, to run as well. */
int main(int count, char **paths) {
  CHECK(olInit());
  CHECK(olIterateDevices(add_device, NULL));
  for (int index = 0; index < device_count; index++) {
    ol_device_handle_t device = devices[index];
    ol_code_location_t here = {__func__, __FILE__, __LINE__, 0};
    char uid[64];
    CHECK(olGetDeviceInfoWithCodeLoc(device, OL_DEVICE_INFO_UID, sizeof uid, uid, &here));
    puts(uid);
    for (int kind = 0; kind < OL_ALLOC_TYPE_LAST; kind++)
      move_memory(device, (ol_alloc_type_t)kind);
    if (strncmp(uid, "CUDA-", 5) == 0) {
      run_kernel(device, PTX, strlen(PTX));
      for (int path = 1; path < count; path++)
        run_kernel_in_file(device, paths[path]);
    }
  }
  CHECK(olShutDown());
  return 0;
}
