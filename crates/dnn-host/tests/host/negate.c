/* A plugin in plain C, with no SDK and no FlatBuffers library. It negates a
 * packed float vector. It reads and writes the wire format by slot number, as a
 * check on the host's own code. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ENGINE = 77, POINTWISE = 2, NEG = 31, FLOAT = 1, DEVICE_CPU = 1 };
enum { OK = 0, BAD_PARAM = 1, ALLOC_FAILED = 4 };

typedef const uint8_t *Bytes;
typedef struct {
  Bytes ptr;
  size_t size;
} Data;
typedef struct {
  int64_t uid;
  void *ptr;
} Buffer;
typedef struct {
  int64_t in, out, count;
} Context;

/* Reads a little-endian integer; a field that is absent is 0. */
static int64_t number(Bytes at, size_t size) {
  int64_t value = 0;
  if (at)
    memcpy(&value, at, size);
  return value;
}

static Bytes follow(Bytes at) { return at + number(at, 4); }

static Bytes field(Bytes table, int slot) {
  Bytes vtable = table - (int32_t)number(table, 4);
  int entry = 4 + 2 * slot;
  int64_t offset = entry < number(vtable, 2) ? number(vtable + entry, 2) : 0;
  return offset ? table + offset : NULL;
}

static int parse(const Data *data, Context *context) {
  Bytes graph = follow(data->ptr);
  Bytes tensors = follow(field(graph, 4)), nodes = follow(field(graph, 5));
  Bytes node = follow(nodes + 4), attributes = follow(field(node, 3));
  if (number(nodes, 4) != 1 || number(field(node, 2), 1) != POINTWISE)
    return 0;
  if (number(field(attributes, 0), 1) != NEG)
    return 0;
  context->in = number(field(attributes, 5), 8);
  context->out = number(field(attributes, 8), 8);
  for (int64_t index = 0; index < number(tensors, 4); index++) {
    Bytes tensor = follow(tensors + 4 + 4 * index);
    Bytes strides = follow(field(tensor, 3)), dims = follow(field(tensor, 4));
    if (number(field(tensor, 2), 1) != FLOAT)
      return 0;
    if (number(dims, 4) != 1 || number(strides + 4, 8) != 1)
      return 0;
    context->count = number(dims + 4, 8);
  }
  return 1;
}

int hipdnnPluginGetName(const char **name) { return *name = "negate", OK; }
int hipdnnPluginGetVersion(const char **version) { return *version = "1.0.0", OK; }
int hipdnnPluginGetType(int *type) { return *type = 1, OK; }
void hipdnnPluginGetLastErrorString(const char **message) { *message = "bad argument"; }
int ironstoneEnginePluginGetDevice(int *device) { return *device = DEVICE_CPU, OK; }
int hipdnnEnginePluginCreate(const void **handle) { return *handle = "no state", OK; }
int hipdnnEnginePluginDestroy(void *handle) { return OK; }
int hipdnnEnginePluginSetStream(void *handle, void *stream) { return OK; }

int hipdnnEnginePluginGetAllEngineIds(int64_t *ids, uint32_t capacity, uint32_t *count) {
  if (capacity)
    *ids = ENGINE;
  return *count = 1, OK;
}

int hipdnnEnginePluginGetApplicableEngineIds(void *handle, const Data *graph, int64_t *ids,
                                             uint32_t capacity, uint32_t *count) {
  Context context;
  *count = 0;
  return parse(graph, &context) ? hipdnnEnginePluginGetAllEngineIds(ids, capacity, count) : OK;
}

int hipdnnEnginePluginGetEngineDetails(void *handle, int64_t id, const Data *graph, Data *details) {
  /* The root's offset, a vtable of one slot, and a table that holds the
   * engine's ID. */
  static const uint8_t wire[24] = {12, 0, 0, 0, 6, 0, 12, 0, 4, 0, 0, 0, 8, 0, 0, 0, ENGINE};
  return *details = (Data){wire, sizeof wire}, OK;
}

int hipdnnEnginePluginDestroyEngineDetails(void *handle, Data *details) { return OK; }

int hipdnnEnginePluginGetWorkspaceSize(void *handle, const Data *config, const Data *graph,
                                       size_t *size) {
  return *size = 0, OK;
}

int hipdnnEnginePluginCreateExecutionContext(void *handle, const Data *config, const Data *graph,
                                             Context **context) {
  Context parsed;
  int64_t engine = number(field(follow(config->ptr), 0), 8);
  if (engine != ENGINE || !parse(graph, &parsed))
    return BAD_PARAM;
  *context = malloc(sizeof parsed);
  return *context ? (**context = parsed, OK) : ALLOC_FAILED;
}

int hipdnnEnginePluginDestroyExecutionContext(void *handle, Context *context) {
  return free(context), OK;
}

int hipdnnEnginePluginGetWorkspaceSizeFromExecutionContext(void *handle, Context *context,
                                                           size_t *size) {
  return *size = 0, OK;
}

int hipdnnEnginePluginExecuteOpGraph(void *handle, const Context *context, void *workspace,
                                     const Buffer *buffers, uint32_t count) {
  float *in = NULL, *out = NULL;
  for (uint32_t index = 0; index < count; index++) {
    if (buffers[index].uid == context->in)
      in = buffers[index].ptr;
    if (buffers[index].uid == context->out)
      out = buffers[index].ptr;
  }
  if (!in || !out)
    return BAD_PARAM;
  for (int64_t index = 0; index < context->count; index++)
    out[index] = -in[index];
  return OK;
}
