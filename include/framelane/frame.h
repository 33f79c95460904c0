/* framelane: frames, the accesses that order work on them, pools and read-backs.
 * Include framelane.h, which states the rules.
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef FRAMELANE_FRAME_H
#define FRAMELANE_FRAME_H

#include <framelane/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Frames ---------------------------------------------------------------------------------- */

typedef int32_t fl_memory;
enum {
  FL_MEMORY_HOST = 0,    /* pageable; reached from the host */
  FL_MEMORY_PINNED = 1,  /* page-locked; reached from the host and from streams */
  FL_MEMORY_MANAGED = 2, /* unified; likewise, but see fl_frame_wrap */
  FL_MEMORY_DEVICE = 3,  /* reached from streams */
  FL_MEMORY_AUTO = -1    /* for fl_frame_wrap: whichever CUDA finds, and on the GPU that it finds */
};

typedef int32_t fl_matrix;
enum {
  FL_MATRIX_BT709 = 0,
  FL_MATRIX_BT601 = 1,
  FL_MATRIX_UNTAGGED = 2, /* converts as BT.601, and is recorded without a tag, as in FFmpeg */
  FL_MATRIX_AUTO = -1     /* BT.709; but BT.601 for YUYV and UYVY, and for Bayer and RGB in Y4M */
};

typedef int32_t fl_range;
enum { FL_RANGE_LIMITED = 0, FL_RANGE_FULL = 1 };

/* Where a 4:2:0 chroma sample lies in its 2x2 cell. framelane computes left-sited chroma. */
typedef int32_t fl_siting;
enum { FL_SITING_LEFT = 0, FL_SITING_CENTER = 1, FL_SITING_TOP_LEFT = 2 };

typedef int32_t fl_sample_kind;
enum { FL_SAMPLE_UNSIGNED = 0, FL_SAMPLE_SIGNED = 1, FL_SAMPLE_FLOAT = 2 };

typedef struct fl_format_info {
  size_t struct_size;
  const char* name; /* canonical, and valid for good */
  fl_sample_kind sample_kind;
  int32_t sample_bytes; /* 0 if samples share bytes */
  int32_t sample_bits;  /* those that hold its value */
  int32_t channels;     /* of the first plane */
  int32_t planes;
  int32_t subsampled;    /* non-zero: later planes have half the width and height, rounded up */
  int32_t group_samples; /* the fewest samples that fill whole bytes */
  int32_t group_bytes;   /* ...and how many bytes that is */
} fl_format_info;

FL_API fl_status fl_get_format_info(const char* format, fl_format_info* info, size_t struct_size);

/* What a frame holds and where. */
typedef struct fl_frame_spec {
  size_t struct_size;
  const char* format; /* such as "bggr8", "nv12", "rgba" or, for an array, "f32" */
  int32_t width;      /* pixels or elements; pictures reach 32768x32768 */
  int32_t height;
  fl_memory memory;      /* default FL_MEMORY_HOST */
  int32_t device;        /* the GPU of all but host memory; default 0 */
  int32_t row_alignment; /* when allocating: a power of two, 1 for no padding; default 16 */
  fl_matrix matrix;      /* this and the next two describe YCbCr pixels; default FL_MATRIX_AUTO */
  fl_range range;
  fl_siting siting;
  double fps; /* of the source that the frames come from, for a recorder; default 0, none */
} fl_frame_spec;

FL_API fl_status fl_frame_spec_init(fl_frame_spec* spec, size_t struct_size);

typedef struct fl_frame fl_frame;

/* Allocates a frame with undefined pixels. For a stream of frames use a pool. */
FL_API fl_status fl_frame_create(const fl_frame_spec* spec, fl_frame** frame);

typedef struct fl_plane {
  void* data;   /* the top row */
  size_t pitch; /* from one row to the next */
} fl_plane;

enum { FL_MAX_PLANES = 3 };

/* Runs on an ordinary thread with no lock held, so it may call CUDA and framelane. Ending a
 * recorder or a read-back waits for the callbacks that are due, so hold no lock then that one of
 * them takes. */
typedef void (*fl_release_callback)(void* user);

/* Makes a frame of your memory, which is checked against `spec->memory`. Give every plane, or only
 * the first if the others follow it (I420's with half the pitch). A pitch of 0 means no padding.
 * `release`, unless NULL, runs once when the frame's handles, accesses and GPU work have all ended,
 * and never if this call fails. Ordering is kept for each frame, so wrap a buffer only once at a
 * time, and put your own work on it in an access; for work already queued, open and end one.
 * Managed memory gives a device frame on GPUs where the host may not touch it beside a kernel. */
FL_API fl_status fl_frame_wrap(const fl_frame_spec* spec, const fl_plane* planes,
                               int32_t plane_count, fl_release_callback release, void* user,
                               fl_frame** frame);

/* A rectangle of `frame` as a frame: it shares the memory, the ordering and the stamp. A mosaic's
 * format follows the origin. A region must not split a 4:2:0 cell or a group of packed samples. */
FL_API fl_status fl_frame_region(fl_frame* frame, int32_t x, int32_t y, int32_t width,
                                 int32_t height, fl_frame** region);

/* The same pixels in `memory`, with no gap between rows or planes. That is `frame` itself, under a
 * new handle, if it already is so; pinned memory counts as host memory. Otherwise it is a new
 * frame, copied as by fl_copy. For many frames, copy into a pool with a row_alignment of 1. */
FL_API fl_status fl_frame_continuous(fl_frame* frame, fl_memory memory, fl_stream stream,
                                     fl_frame** continuous);

/* Blocks until no access and no GPU work uses the frame, as opening a write on the host would. */
FL_API fl_status fl_frame_wait(fl_frame* frame);

/* Drops this handle. The memory is freed, or goes back to its pool, once all its handles and
 * accesses have ended and the GPU has finished with it. The call does not wait for that. */
FL_API void fl_frame_release(fl_frame* frame);

/* Blocks until every frame released so far is freed, and its release callback has returned. Call it
 * before unloading the code of a callback: at exit, callbacks that are still waiting never run. */
FL_API fl_status fl_wait_for_releases(void);

/* `spec->format` becomes the format's canonical name, which stays valid for good. */
FL_API fl_status fl_frame_get_spec(const fl_frame* frame, fl_frame_spec* spec, size_t struct_size);

/* When a frame was captured, and its number. fl_copy and fl_develop carry both to their target. A
 * new or newly acquired frame has FL_NO_TIMESTAMP and 0. Either output may be NULL. */
#define FL_NO_TIMESTAMP INT64_MIN
FL_API fl_status fl_frame_get_stamp(const fl_frame* frame, int64_t* timestamp, int64_t* sequence);
FL_API fl_status fl_frame_set_stamp(fl_frame* frame, int64_t timestamp, int64_t sequence);

/* Which frame this is, and when it was taken. It goes wherever the stamp does, and into the frame's
 * packets. What is not known is FL_UNKNOWN: all of it in a new frame, and in a file's all but the
 * index and what its recording has kept. */
#define FL_UNKNOWN INT64_MIN
typedef struct fl_identity {
  size_t struct_size;
  int64_t index;     /* the stamp's sequence: it counts a source's frames, the lost ones too */
  int64_t frame_id;  /* the camera's own number, untouched: it may wrap or restart */
  int64_t camera_ns; /* the camera's own clock, likewise */
  int64_t host_ns;   /* the host's steady clock: CLOCK_MONOTONIC, or std::chrono::steady_clock */
  int64_t utc_ns;    /* since 1970 */
} fl_identity;

FL_API fl_status fl_identity_init(fl_identity* identity, size_t struct_size);
FL_API fl_status fl_frame_get_identity(const fl_frame* frame, fl_identity* identity,
                                       size_t struct_size);
FL_API fl_status fl_frame_set_identity(fl_frame* frame, const fl_identity* identity);

/* ---- Accesses: the only way to a frame's pixels ---------------------------------------------- */

typedef int32_t fl_access_mode;
enum {
  FL_READ = 1,  /* shared with other reads */
  FL_WRITE = 2, /* exclusive; you replace every pixel, so the old ones need not be there */
  FL_READ_WRITE = 3
};

typedef struct fl_access fl_access;

/* Opens an access, ordered after every earlier one that conflicts with it: `stream` is made to
 * wait for their GPU work, or with FL_HOST the call does. It also blocks while another thread has
 * a conflicting access open; if this thread opened that one, it fails with FL_ERROR_DEADLOCK.
 * `planes` receives the addresses, valid until the access ends; unused entries are zeroed. */
FL_API fl_status fl_access_begin(fl_frame* frame, fl_access_mode mode, fl_stream stream,
                                 fl_plane planes[FL_MAX_PLANES], fl_access** access);

/* Ends an access after the work queued on its stream so far, without waiting for that work. The
 * stream must still exist. The handle is gone whatever the status. */
FL_API fl_status fl_access_end(fl_access* access);

/* Copies between frames of one size and format, in any memory and with any pitches. The copy is
 * queued on `stream`. It has finished on return if that is FL_HOST, if either frame is in pageable
 * memory, or if both are pinned. */
FL_API fl_status fl_copy(fl_frame* source, fl_frame* target, fl_stream stream);

/* ---- Pools ----------------------------------------------------------------------------------- */

typedef struct fl_pool fl_pool;

/* Allocates `count` frames now, and never again. */
FL_API fl_status fl_pool_create(const fl_frame_spec* spec, int32_t count, fl_pool** pool);

/* Takes a frame that no handle, access or GPU work uses any more. */
FL_API fl_status fl_pool_acquire(fl_pool* pool, int32_t timeout_ms, fl_frame** frame);

/* Frames that are still out stay valid. */
FL_API void fl_pool_release(fl_pool* pool);

/* ---- Page-locking memory that is not ours ---------------------------------------------------- */

typedef struct fl_pin fl_pin;

/* Page-locks a camera SDK's buffer, so that it can be wrapped as FL_MEMORY_PINNED. It is slow: do
 * it once for each buffer. */
FL_API fl_status fl_pin_create(void* data, size_t bytes, int32_t device, fl_pin** pin);

/* The memory is unlocked now, or just before the release callback of the last frame in it. */
FL_API void fl_pin_release(fl_pin* pin);

/* ---- Reading back: device frames to the host, in order, while the GPU works on --------------- */

typedef struct fl_readback fl_readback;

/* A ring of `depth` continuous host frames of that size and format, pinned unless `frames` is in
 * pageable memory. A depth of 2 is double buffering. */
FL_API fl_status fl_readback_create(const fl_frame_spec* frames, int32_t depth,
                                    fl_readback** readback);

/* Queues a copy of `frame` behind its last write. The time limit is on the wait for a free place in
 * the ring: a place is taken from here until fl_readback_receive's frame is released. */
FL_API fl_status fl_readback_submit(fl_readback* readback, fl_frame* frame, int32_t timeout_ms);

/* Blocks until the oldest submitted frame is in host memory. FL_END after the last one. */
FL_API fl_status fl_readback_receive(fl_readback* readback, int32_t timeout_ms, fl_frame** frame);

/* Says that no more frames will be submitted. */
FL_API fl_status fl_readback_finish(fl_readback* readback);

/* Waits for the copies in flight. Received frames stay valid. */
FL_API void fl_readback_release(fl_readback* readback);

#ifdef __cplusplus
}
#endif

#endif /* FRAMELANE_FRAME_H */
