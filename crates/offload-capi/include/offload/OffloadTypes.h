/* The types of Ironstone's liboffload. Include OffloadAPI.h, not this. */

#ifndef IRONSTONE_OFFLOAD_TYPES_H
#define IRONSTONE_OFFLOAD_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OL_VERSION_MAJOR 0
#define OL_VERSION_MINOR 0
#define OL_VERSION_PATCH 1

#define OL_SUCCESS NULL
#define OL_APICALL
#define OL_APIEXPORT

typedef struct ol_platform_impl_t *ol_platform_handle_t;
typedef struct ol_device_impl_t *ol_device_handle_t;
typedef struct ol_context_impl_t *ol_context_handle_t;
typedef struct ol_queue_impl_t *ol_queue_handle_t;
typedef struct ol_event_impl_t *ol_event_handle_t;
typedef struct ol_program_impl_t *ol_program_handle_t;
typedef struct ol_symbol_impl_t *ol_symbol_handle_t;

/* What went wrong. */
typedef enum ol_errc_t {
  OL_ERRC_SUCCESS = 0,
  OL_ERRC_UNKNOWN = 1, /* a bug in the library */
  OL_ERRC_HOST_IO = 2,
  OL_ERRC_INVALID_BINARY = 3, /* damaged, or for another GPU */
  OL_ERRC_INVALID_NULL_POINTER = 4,
  OL_ERRC_INVALID_ARGUMENT = 5, /* also a dead program or symbol */
  OL_ERRC_NOT_FOUND = 6,
  OL_ERRC_OUT_OF_RESOURCES = 7,
  OL_ERRC_INVALID_SIZE = 8,
  OL_ERRC_INVALID_ENUMERATION = 9,
  OL_ERRC_HOST_TOOL_NOT_FOUND = 10,
  OL_ERRC_INVALID_VALUE = 11, /* the driver refused an argument */
  OL_ERRC_UNIMPLEMENTED = 12,
  OL_ERRC_UNSUPPORTED = 13,
  OL_ERRC_ASSEMBLE_FAILURE = 14,
  OL_ERRC_COMPILE_FAILURE = 15,
  OL_ERRC_LINK_FAILURE = 16,
  OL_ERRC_BACKEND_FAILURE = 17, /* the driver or a kernel failed */
  OL_ERRC_UNINITIALIZED = 18,
  OL_ERRC_INVALID_NULL_HANDLE = 19,
  OL_ERRC_INVALID_PLATFORM = 20,
  OL_ERRC_INVALID_DEVICE = 21,
  OL_ERRC_INVALID_QUEUE = 22,
  OL_ERRC_INVALID_EVENT = 23,
  OL_ERRC_SYMBOL_KIND = 24, /* a kernel for a variable, or the reverse */
  OL_ERRC_LAST = 25,
  OL_ERRC_FORCE_UINT32 = 0x7fffffff
} ol_errc_t;

typedef struct ol_error_struct_t {
  ol_errc_t Code;
  const char *Details;
} ol_error_struct_t;

/* Null on success. Otherwise it stays valid for good, and is not to be freed.
 */
typedef const struct ol_error_struct_t *ol_result_t;

/* What drives a platform. */
typedef enum ol_platform_backend_t {
  OL_PLATFORM_BACKEND_UNKNOWN = 0,
  OL_PLATFORM_BACKEND_CUDA = 1,
  OL_PLATFORM_BACKEND_AMDGPU = 2,
  OL_PLATFORM_BACKEND_LEVEL_ZERO = 3,
  OL_PLATFORM_BACKEND_HOST = 4,
  OL_PLATFORM_BACKEND_LAST = 5,
  OL_PLATFORM_BACKEND_FORCE_UINT32 = 0x7fffffff
} ol_platform_backend_t;

/* Properties of a platform. */
typedef enum ol_platform_info_t {
  OL_PLATFORM_INFO_NAME = 0,        /* char[] */
  OL_PLATFORM_INFO_VENDOR_NAME = 1, /* char[] */
  OL_PLATFORM_INFO_VERSION = 2,     /* char[] */
  OL_PLATFORM_INFO_BACKEND = 3,     /* ol_platform_backend_t */
  OL_PLATFORM_INFO_LAST = 4,
  OL_PLATFORM_INFO_FORCE_UINT32 = 0x7fffffff
} ol_platform_info_t;

/* Sorts of device. Every device here is a GPU or the host. */
typedef enum ol_device_type_t {
  OL_DEVICE_TYPE_DEFAULT = 0,
  OL_DEVICE_TYPE_ALL = 1,
  OL_DEVICE_TYPE_GPU = 2,
  OL_DEVICE_TYPE_CPU = 3,
  OL_DEVICE_TYPE_HOST = 4,
  OL_DEVICE_TYPE_LAST = 5,
  OL_DEVICE_TYPE_FORCE_UINT32 = 0x7fffffff
} ol_device_type_t;

/* The bits of ol_device_fp_capability_flags_t. */
typedef enum ol_device_fp_capability_flag_t {
  OL_DEVICE_FP_CAPABILITY_FLAG_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1,
  OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST = 2,
  OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_ZERO = 4,
  OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_INF = 8,
  OL_DEVICE_FP_CAPABILITY_FLAG_INF_NAN = 16,
  OL_DEVICE_FP_CAPABILITY_FLAG_DENORM = 32,
  OL_DEVICE_FP_CAPABILITY_FLAG_FMA = 64,
  OL_DEVICE_FP_CAPABILITY_FLAG_SOFT_FLOAT = 128,
  OL_DEVICE_FP_CAPABILITY_FLAG_LAST = 256,
  OL_DEVICE_FP_CAPABILITY_FLAG_FORCE_UINT32 = 0x7fffffff
} ol_device_fp_capability_flag_t;

typedef uint32_t ol_device_fp_capability_flags_t;

/* Properties of a device: uint32_t unless another type is given. */
typedef enum ol_device_info_t {
  OL_DEVICE_INFO_TYPE = 0,           /* ol_device_type_t */
  OL_DEVICE_INFO_PLATFORM = 1,       /* ol_platform_handle_t */
  OL_DEVICE_INFO_NAME = 2,           /* char[] */
  OL_DEVICE_INFO_PRODUCT_NAME = 3,   /* char[] */
  OL_DEVICE_INFO_UID = 4,            /* char[] */
  OL_DEVICE_INFO_VENDOR = 5,         /* char[] */
  OL_DEVICE_INFO_DRIVER_VERSION = 6, /* char[] */
  OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE = 7,
  OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE_PER_DIMENSION = 8, /* ol_dimensions_t */
  OL_DEVICE_INFO_MAX_WORK_SIZE = 9,
  OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION = 10, /* ol_dimensions_t */
  OL_DEVICE_INFO_VENDOR_ID = 11,
  OL_DEVICE_INFO_NUM_COMPUTE_UNITS = 12,
  OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY = 13, /* MHz */
  OL_DEVICE_INFO_MEMORY_CLOCK_RATE = 14,   /* MHz */
  OL_DEVICE_INFO_ADDRESS_BITS = 15,
  OL_DEVICE_INFO_MAX_MEM_ALLOC_SIZE = 16,        /* uint64_t */
  OL_DEVICE_INFO_GLOBAL_MEM_SIZE = 17,           /* uint64_t */
  OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE = 18, /* uint64_t */
  OL_DEVICE_INFO_SINGLE_FP_CONFIG = 19,          /* flags */
  OL_DEVICE_INFO_DOUBLE_FP_CONFIG = 20,          /* flags */
  OL_DEVICE_INFO_HALF_FP_CONFIG = 21,            /* flags */
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR = 22,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_SHORT = 23,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_INT = 24,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG = 25,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT = 26,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_DOUBLE = 27,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_HALF = 28,
  OL_DEVICE_INFO_LAST = 29,
  OL_DEVICE_INFO_FORCE_UINT32 = 0x7fffffff
} ol_device_info_t;

/* Where an allocation lives. */
typedef enum ol_alloc_type_t {
  OL_ALLOC_TYPE_HOST = 0,    /* on the host, pinned */
  OL_ALLOC_TYPE_DEVICE = 1,  /* on the device */
  OL_ALLOC_TYPE_MANAGED = 2, /* wherever it was last used */
  OL_ALLOC_TYPE_LAST = 3,
  OL_ALLOC_TYPE_FORCE_UINT32 = 0x7fffffff
} ol_alloc_type_t;

/* Properties of an allocation. */
typedef enum ol_mem_info_t {
  OL_MEM_INFO_DEVICE = 0, /* ol_device_handle_t */
  OL_MEM_INFO_BASE = 1,   /* void * */
  OL_MEM_INFO_SIZE = 2,   /* size_t */
  OL_MEM_INFO_TYPE = 3,   /* ol_alloc_type_t */
  OL_MEM_INFO_LAST = 4,
  OL_MEM_INFO_FORCE_UINT32 = 0x7fffffff
} ol_mem_info_t;

/* No flags are defined. */
typedef uint32_t ol_memory_register_flags_t;

/* Properties of a queue. */
typedef enum ol_queue_info_t {
  OL_QUEUE_INFO_DEVICE = 0, /* ol_device_handle_t */
  OL_QUEUE_INFO_EMPTY = 1,  /* bool */
  OL_QUEUE_INFO_LAST = 2,
  OL_QUEUE_INFO_FORCE_UINT32 = 0x7fffffff
} ol_queue_info_t;

/* Properties of an event. */
typedef enum ol_event_info_t {
  OL_EVENT_INFO_QUEUE = 0,       /* ol_queue_handle_t */
  OL_EVENT_INFO_IS_COMPLETE = 1, /* bool */
  OL_EVENT_INFO_LAST = 2,
  OL_EVENT_INFO_FORCE_UINT32 = 0x7fffffff
} ol_event_info_t;

/* Sorts of symbol. */
typedef enum ol_symbol_kind_t {
  OL_SYMBOL_KIND_KERNEL = 0,
  OL_SYMBOL_KIND_GLOBAL_VARIABLE = 1,
  OL_SYMBOL_KIND_LAST = 2,
  OL_SYMBOL_KIND_FORCE_UINT32 = 0x7fffffff
} ol_symbol_kind_t;

/* Properties of a symbol. */
typedef enum ol_symbol_info_t {
  OL_SYMBOL_INFO_KIND = 0,                    /* ol_symbol_kind_t */
  OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS = 1, /* void * */
  OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE = 2,    /* size_t */
  OL_SYMBOL_INFO_LAST = 3,
  OL_SYMBOL_INFO_FORCE_UINT32 = 0x7fffffff
} ol_symbol_info_t;

typedef struct ol_dimensions_t {
  uint32_t x, y, z;
} ol_dimensions_t;

/* The shape of a launch. Past the first Dimensions axes, a size of 0 means 1.
 */
typedef struct ol_kernel_launch_size_args_t {
  size_t Dimensions;
  struct ol_dimensions_t NumGroups;
  struct ol_dimensions_t GroupSize;
  size_t DynSharedMemory; /* bytes for each group */
} ol_kernel_launch_size_args_t;

typedef struct ol_code_location_t {
  const char *FunctionName;
  const char *SourceFile;
  uint32_t LineNumber;
  uint32_t ColumnNumber;
} ol_code_location_t;

/* Returns whether to go on to the next device. */
typedef bool (*ol_device_iterate_cb_t)(ol_device_handle_t device, void *data);
typedef void (*ol_host_function_cb_t)(void *data);

#endif
