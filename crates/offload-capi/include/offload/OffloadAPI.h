/* Ironstone's liboffload: the API and ABI of LLVM 22's libLLVMOffload.
 *
 * Any thread may call any function. Arguments are checked in this order:
 *
 *   1. olInit has been called             OL_ERRC_UNINITIALIZED
 *   2. sizes make sense                   OL_ERRC_INVALID_SIZE, _ARGUMENT
 *   3. no handle is null                  OL_ERRC_INVALID_NULL_HANDLE
 *   4. no pointer is null                 OL_ERRC_INVALID_NULL_POINTER
 *   5. handles are live and of their type OL_ERRC_INVALID_DEVICE and so on
 *   6. enumerators are known              OL_ERRC_INVALID_ENUMERATION
 *   7. the result fits its buffer         OL_ERRC_INVALID_SIZE
 */

#ifndef IRONSTONE_OFFLOAD_API_H
#define IRONSTONE_OFFLOAD_API_H

#include "OffloadTypes.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Declares a function, and a twin with a last argument that is ignored. */
#define OL_DECLARE(name, ...)                                                                      \
  ol_result_t name(__VA_ARGS__);                                                                   \
  ol_result_t name##WithCodeLoc(__VA_ARGS__, ol_code_location_t *location)

/* Declares name, which writes a property into a buffer of size bytes, and
 * nameSize, which says how many it needs. A string's size counts its NUL. */
#define OL_DECLARE_INFO(name, subject_t, property_t)                                               \
  OL_DECLARE(name, subject_t subject, property_t property, size_t size, void *value);              \
  OL_DECLARE(name##Size, subject_t subject, property_t property, size_t *size)

/* The library. Calls nest: the last olShutDown waits for all work, and releases
 * every object and allocation. A broken driver hides only its own devices. */
ol_result_t olInit(void);
ol_result_t olInitWithCodeLoc(ol_code_location_t *location);
ol_result_t olShutDown(void);
ol_result_t olShutDownWithCodeLoc(ol_code_location_t *location);

/* Visits AMD GPUs, NVIDIA GPUs, then the host. */
OL_DECLARE(olIterateDevices, ol_device_iterate_cb_t callback, void *data);
OL_DECLARE_INFO(olGetPlatformInfo, ol_platform_handle_t, ol_platform_info_t);
OL_DECLARE_INFO(olGetDeviceInfo, ol_device_handle_t, ol_device_info_t);

/* Allocates at least one byte, aligned to 256. */
OL_DECLARE(olMemAlloc, ol_device_handle_t device, ol_alloc_type_t kind, size_t size,
           void **address);
/* Takes what olMemAlloc gave. It may wait for the device. */
OL_DECLARE(olMemFree, void *address);
/* Takes any address within an allocation. */
OL_DECLARE_INFO(olGetMemInfo, const void *, ol_mem_info_t);

/* Pins host memory, and gives the device's address for it. A range within a
 * registered one adds a user to that; a partial overlap is refused. */
OL_DECLARE(olMemRegister, ol_device_handle_t device, void *address, size_t size,
           ol_memory_register_flags_t flags, void **pinned);
/* Removes a user, and unpins the memory with the last. */
OL_DECLARE(olMemUnregister, ol_device_handle_t device, void *address);

/* Copies in the queue's order or, if it is null, at once. Ordinary memory is
 * the host device's. A GPU's queue cannot copy from the host to the host. */
OL_DECLARE(olMemcpy, ol_queue_handle_t queue, void *to, ol_device_handle_t to_device,
           const void *from, ol_device_handle_t from_device, size_t size);
/* Repeats a pattern over size bytes, which hold a whole number of them. With a
 * null queue it runs at once, and the memory must be from olMemAlloc. */
OL_DECLARE(olMemFill, ol_queue_handle_t queue, void *address, size_t pattern_size,
           const void *pattern, size_t size);

/* A queue runs its work in order, and apart from every other queue. */
OL_DECLARE(olCreateQueue, ol_device_handle_t device, ol_queue_handle_t *queue);
/* Its work still runs, and its events stay valid. */
OL_DECLARE(olDestroyQueue, ol_queue_handle_t queue);
OL_DECLARE(olSyncQueue, ol_queue_handle_t queue);
OL_DECLARE_INFO(olGetQueueInfo, ol_queue_handle_t, ol_queue_info_t);
/* Makes later work wait. For another platform's event the caller waits. */
OL_DECLARE(olWaitEvents, ol_queue_handle_t queue, ol_event_handle_t *events, size_t count);
/* Runs callback on another thread, in the queue's order. It must not call this
 * library or a driver. */
OL_DECLARE(olLaunchHostFunction, ol_queue_handle_t queue, ol_host_function_cb_t callback,
           void *data);

/* An event completes when the queue's work so far has run. */
OL_DECLARE(olCreateEvent, ol_queue_handle_t queue, ol_event_handle_t *event);
OL_DECLARE(olDestroyEvent, ol_event_handle_t event);
OL_DECLARE(olSyncEvent, ol_event_handle_t event);
OL_DECLARE_INFO(olGetEventInfo, ol_event_handle_t, ol_event_info_t);

/* Says whether the image's headers show whole code for the device. */
OL_DECLARE(olIsValidBinary, ol_device_handle_t device, const void *image, size_t size,
           bool *is_valid);
/* Loads a copy of PTX, a cubin, a CUDA fat binary or an AMD code object. The
 * host runs no programs. */
OL_DECLARE(olCreateProgram, ol_device_handle_t device, const void *image, size_t size,
           ol_program_handle_t *program);
/* Waits for the device. The program's symbols go with it. */
OL_DECLARE(olDestroyProgram, ol_program_handle_t program);
OL_DECLARE(olGetSymbol, ol_program_handle_t program, const char *name, ol_symbol_kind_t kind,
           ol_symbol_handle_t *symbol);
OL_DECLARE_INFO(olGetSymbolInfo, ol_symbol_handle_t, ol_symbol_info_t);

/* Gives the group size that keeps the most threads resident, when each group
 * has shared_bytes of dynamic workgroup memory. */
OL_DECLARE(olCalculateOptimalOccupancy, ol_device_handle_t device, ol_symbol_handle_t kernel,
           size_t shared_bytes, size_t *size);
/* Runs a kernel in the queue's order or, if it is null, at once. The arguments
 * are laid out as in a struct, and are copied. */
OL_DECLARE(olLaunchKernel, ol_queue_handle_t queue, ol_device_handle_t device,
           ol_symbol_handle_t kernel, const void *arguments, size_t arguments_size,
           const ol_kernel_launch_size_args_t *size);

#undef OL_DECLARE_INFO
#undef OL_DECLARE

#ifdef __cplusplus
}
#endif

#endif
