/* framelane: what all the other headers share: statuses, the log, devices and time limits.
 * Include framelane.h, which states the rules.
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef FRAMELANE_BASE_H
#define FRAMELANE_BASE_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(FRAMELANE_BUILDING)
#define FL_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define FL_API __attribute__((visibility("default")))
#else
#define FL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status and diagnostics ------------------------------------------------------------------ */

typedef int32_t fl_status;
enum {
  FL_OK = 0,
  FL_END = 1,                /* there are no more frames; not a failure */
  FL_ERROR_ARGUMENT = -1,    /* the call is wrong */
  FL_ERROR_INPUT = -2,       /* the input is missing, malformed or cut short */
  FL_ERROR_UNAVAILABLE = -3, /* this build or this machine lacks what was asked for */
  FL_ERROR_IO = -4,          /* a read or a write failed */
  FL_ERROR_GPU = -5,         /* CUDA reported a failure */
  FL_ERROR_MEMORY = -6,      /* host memory, device memory or threads ran out */
  FL_ERROR_TIMEOUT = -7,     /* the time limit passed; the call did nothing */
  FL_ERROR_DEADLOCK = -8,    /* the call would wait for something its own thread holds */
  FL_ERROR_GL = -9,          /* the OpenGL context is missing or wrong, or the object has changed */
  FL_ERROR_INTERNAL = -10    /* a fault in framelane or in a library it uses */
};

/* The message of this thread's latest failed call, valid until its next failed call. */
FL_API const char* fl_last_error(void);

/* The library's version, as "major.minor.patch". */
FL_API const char* fl_version(void);

typedef int32_t fl_log_level;
enum { FL_LOG_INFO = 0, FL_LOG_WARNING = 1 };
typedef void (*fl_log_callback)(fl_log_level level, const char* message, void* user);

/* Sends notices (a fallback, a dropped row) to `callback`: from any thread, one at a time. NULL
 * discards them, which is the default. The previous callback is not running once this returns.
 * No frame waits for the callback, and it may make any call, also one that ends a recorder.
 * A message about a source or an output names it, if only as "[name]" at its start. */
FL_API void fl_set_log_callback(fl_log_callback callback, void* user);

/* Non-zero if one is set, so that a plug-in can leave its host's in place. */
FL_API int32_t fl_has_log_callback(void);

/* How messages write the options that they advise: `white = 4095`, the default; `white=4095`, as
 * in Python; or `--white 4095`. Like the callback, it holds for the whole process. */
typedef int32_t fl_spelling;
enum { FL_SPELLING_FIELDS = 0, FL_SPELLING_KEYWORDS = 1, FL_SPELLING_FLAGS = 2 };
FL_API fl_status fl_set_option_spelling(fl_spelling spelling);

/* Totals for the process. In a steady state none of them moves. */
typedef struct fl_counters {
  size_t struct_size;
  int64_t allocations;        /* pixel buffers ever allocated */
  int64_t live_allocations;   /* ...and not yet freed */
  int64_t registrations;      /* foreign buffers ever registered with CUDA */
  int64_t live_registrations; /* ...and not yet unregistered */
} fl_counters;

FL_API fl_status fl_get_counters(fl_counters* counters, size_t struct_size);

/* ---- Text ------------------------------------------------------------------------------------ */

/* A camera's feature with its value, or a tag of a file. It goes in arrays, so it cannot grow. */
typedef struct fl_named_text {
  const char* name;
  const char* value;
} fl_named_text;

/* ---- Devices, streams and time limits -------------------------------------------------------- */

/* A `device` is a CUDA device ordinal, or one of these. */
enum { FL_DEVICE_CPU = -1, FL_DEVICE_AUTO = -2 };

/* The number of usable GPUs: 0 without a driver, or in a build without CUDA. */
FL_API int32_t fl_gpu_count(void);

/* Where work is ordered: a cudaStream_t or CUstream of the frame's device (NULL is CUDA's legacy
 * default stream), or FL_HOST for the calling thread. A stream must not be capturing a graph. */
typedef void* fl_stream;
#define FL_HOST ((fl_stream)(intptr_t)-1)

/* A `timeout_ms` is in milliseconds: 0 does not wait, and FL_FOREVER sets no limit. */
enum { FL_FOREVER = -1 };

#ifdef __cplusplus
}
#endif

#endif /* FRAMELANE_BASE_H */
