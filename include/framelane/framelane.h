/* framelane: camera frames through a GPU. This header, calibration.h, rig.h and rig_file.h are the
 * whole binary interface.
 * SPDX-License-Identifier: Apache-2.0
 *
 * Rules that hold for every declaration:
 *  - A call that can fail returns a status; fl_last_error() then gives the message.
 *  - Whoever allocates frees: each handle goes back through its own _release call, which accepts
 *    NULL. Handles may be released in any order.
 *  - Calls may come from any thread, also at once on one handle, unless a comment says otherwise.
 *  - A struct that starts with `struct_size` may grow. Fill it with its _init call, passing your
 *    sizeof, and then set the fields you care about. The library keeps no pointer into it.
 *  - The library works in each GPU's primary context and leaves the caller's current context as it
 *    found it. It installs no signal handler and prints nothing.
 *  - In a forked child, calls on the parent's sources and recorders give FL_ERROR_ARGUMENT.
 *  - Strings are UTF-8, sizes and pitches are bytes, timestamps are nanoseconds.
 */
#ifndef FRAMELANE_FRAMELANE_H
#define FRAMELANE_FRAMELANE_H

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

/* ---- OpenGL objects and EGL images as frames ------------------------------------------------- */

typedef int32_t fl_gl_kind;
enum { FL_GL_TEXTURE = 0, FL_GL_RENDERBUFFER = 1, FL_GL_BUFFER = 2 };

/* Which row of the picture is the object's first. There is no default, as either is often wrong. */
typedef int32_t fl_row_order;
enum {
  FL_TOP_ROW_FIRST = 1,   /* as images are uploaded; sample it with t running downwards */
  FL_BOTTOM_ROW_FIRST = 2 /* as OpenGL draws, and as glReadPixels gives */
};

typedef struct fl_gl_options {
  size_t struct_size;
  const char* format; /* the frame's: "rgba" for RGBA8, "f16x4" for RGBA16F, "nv12" and so on */
  int32_t width;
  int32_t height;
  fl_row_order row_order;
  int32_t device;   /* FL_DEVICE_AUTO shares memory with CUDA if it can, and else copies and says
                     * why; a GPU insists on sharing; FL_DEVICE_CPU always copies */
  fl_matrix matrix; /* this and `range` describe YCbCr pixels */
  fl_range range;
  int64_t pitch;        /* of a buffer's first plane; default 0, no padding */
  int64_t chroma_pitch; /* of a pitched EGLImage, as CUDA omits it; default 0, as in a wrap */
} fl_gl_options;

FL_API fl_status fl_gl_options_init(fl_gl_options* options, size_t struct_size);

/* Registers OpenGL objects of the current context, once, as a frame: a GL_TEXTURE_2D for each plane
 * (R8 and RG8 for NV12), one renderbuffer (which can only be read) or one buffer. The frame's
 * memory is FL_MEMORY_DEVICE if it is shared with CUDA, and pinned or pageable if it is copied.
 *
 * Accesses, also those inside other calls, come after earlier OpenGL commands and before later
 * ones; OpenGL must leave the objects alone while one is open. They are exclusive, show the top
 * row first, and need this context or one that shares with it to be current. Without that, or
 * after the object was resized or deleted, they fail with FL_ERROR_GL. Bindings are left as they
 * were. Releasing the frame waits for its GPU work; without the context, the rest is deferred. */
FL_API fl_status fl_frame_from_gl(fl_gl_kind kind, const uint32_t* names, int32_t name_count,
                                  const fl_gl_options* options, fl_frame** frame);

/* The same for an EGLImage, which must outlive the frame. EGL orders nothing, so an access begins
 * by finishing the work of the current OpenGL context, if there is one, and ends by waiting for its
 * stream. Only copying needs a context. */
FL_API fl_status fl_frame_from_egl_image(void* image, const fl_gl_options* options,
                                         fl_frame** frame);

/* Does the deferred clean-up for the current context and for destroyed EGL contexts. Any other use
 * of an OpenGL frame does it too. */
FL_API fl_status fl_gl_collect(void);

/* ---- Developing: raw, RGB or YCbCr in, a picture out ----------------------------------------- */

typedef int32_t fl_demosaic;
enum { FL_DEMOSAIC_BILINEAR = 0, FL_DEMOSAIC_MALVAR = 1, FL_DEMOSAIC_BEST = 2 };

typedef int32_t fl_gamma;
enum { FL_GAMMA_NONE = 0, FL_GAMMA_SRGB = 1, FL_GAMMA_BT709 = 2 };

typedef int32_t fl_flip;
enum { FL_FLIP_NONE = 0, FL_FLIP_HORIZONTAL = 1, FL_FLIP_VERTICAL = 2, FL_FLIP_BOTH = 3 };

/* Flags for what is measured in the frames. The first frame sets each value and later ones move it
 * slowly, so give each camera its own developer. Setting other flags, or none, starts afresh. */
enum {
  FL_AUTO_BLACK = 1,
  FL_AUTO_WHITE = 2, /* the exposure; `white` is then the level at which the sensor clips */
  FL_AUTO_WB = 4,
  /* What --auto and auto=True do. It measures the levels and the white balance if they are at
   * their defaults, the white level also if it is only a tag's, and gives linear input (any but
   * YCbCr, floats and RGB of bytes) sRGB gamma if it has none. It leaves alone what has an
   * FL_FIXED_ flag. */
  FL_AUTO_REST = 8
};

/* Flags for the settings that the user chose, which neither tags nor FL_AUTO_REST replace.
 * In a sequence of files, each frame carries its own file's tags, through copies too. In developing
 * it, they replace each other setting that is still what fl_source_get_develop_options gave. */
enum {
  FL_FIXED_BLACK = 1,
  FL_FIXED_WHITE = 2,
  FL_FIXED_WB = 4,
  FL_FIXED_CCM = 8,
  FL_FIXED_GAMMA = 16,
  FL_FIXED_DEMOSAIC = 32,
  FL_FIXED_CROP = 64,
  FL_FIXED_FLIP = 128,
  FL_FIXED_ROTATE = 256,
  FL_FIXED_RESIZE = 512, /* with the fit and the pad */
  FL_FIXED_DEFECTS = 1024,
  FL_FIXED_DENOISE = 2048
};

typedef int32_t fl_fit;
enum { FL_FIT_STRETCH = 0, FL_FIT_LETTERBOX = 1, FL_FIT_CROP = 2 };

/* A dark frame, a flat field, a defect list or a lens, from calibration.h. It never changes, any
 * threads may share it, and it goes to each GPU once. Whatever is given one in its options keeps a
 * reference of its own; options that the library fills in only borrow from that. */
typedef struct fl_calibration fl_calibration;
FL_API void fl_calibration_retain(const fl_calibration* calibration);
FL_API void fl_calibration_release(const fl_calibration* calibration);

/* The stages. By default none changes anything. */
typedef struct fl_develop_options {
  size_t struct_size;
  float black;          /* in the source's sample values; default 0 */
  float white;          /* likewise; default 0, the largest */
  float wb[3];          /* the white balance: gains of red, green and blue; default 1 */
  int32_t automatic;    /* FL_AUTO_ flags; default 0 */
  fl_demosaic demosaic; /* default FL_DEMOSAIC_MALVAR */
  float ccm[9];         /* the colour matrix, row by row; default the identity */
  fl_gamma gamma;
  int32_t crop_x; /* a rectangle of the source, with any origin; default all 0, the whole */
  int32_t crop_y;
  int32_t crop_width;
  int32_t crop_height;
  fl_flip flip;
  float mean[3];   /* a floating-point target gets (value - mean) * scale, from values of 0 to 1; */
  float scale[3];  /* the defaults are 0 and 1 */
  int32_t threads; /* for work on the CPU; default 0, which picks by cores and frame size */
  int32_t reserved;
  int64_t fixed;      /* FL_FIXED_ flags; default 0 */
  float tagged_white; /* the white level of the input's tags, as the library gave it; default 0 */
  int32_t reserved_too;

  /* Sensor corrections, for a mosaic or mono. They come before all the stages above. */
  float black_offsets[4];        /* added to `black` for red, its rows' green, the other, blue */
  const fl_calibration* dark;    /* subtracted in the place of the black level; default NULL */
  const fl_calibration* flat;    /* evens out each channel */
  const fl_calibration* defects; /* pixels that are replaced from their neighbours */
  int32_t find_defects;          /* non-zero: so are those that stand out, or often have */
  float denoise;                 /* over time, from 0 to 4; 1 is usual; default 0 */

  /* Geometry, in one resampling. A lens comes before the crop, and the rest after the flip. */
  const fl_calibration* undistort;
  int32_t rotate;       /* clockwise: 0, 90, 180 or 270 */
  int32_t resize_width; /* of the result; default 0 by 0, which keeps the size */
  int32_t resize_height;
  fl_fit fit;
  float pad; /* the grey of a letterbox's bars, from 0 to 1; default 0 */
  int32_t reserved_last;
} fl_develop_options;

FL_API fl_status fl_develop_options_init(fl_develop_options* options, size_t struct_size);

/* Gives `options` the levels, white balance, matrix and gamma of `tags`, which come from
 * fl_source_get_develop_options, wherever its own are at their defaults and are not fixed. */
FL_API fl_status fl_develop_options_merge(fl_develop_options* options,
                                          const fl_develop_options* tags);

/* The size of a target in `format` for such a source. It fails if developing would. `options` may
 * be NULL. */
FL_API fl_status fl_get_developed_size(const fl_frame_spec* source, const char* format,
                                       const fl_develop_options* options, int32_t* width,
                                       int32_t* height);

typedef struct fl_developer fl_developer;

/* `options` may be NULL. With FL_DEVICE_AUTO the work runs where the frames are: on the GPU if
 * either is in device or managed memory. Frames that are elsewhere than the work pass through
 * staging buffers, which are allocated on first use and when the size or format changes. */
FL_API fl_status fl_developer_create(int32_t device, const fl_develop_options* options,
                                     fl_developer** developer);

/* Converts `source` to the format, matrix and range of `target`. The target has the size of the
 * source, its crop or the resize, but a 4:2:0 target is even: an odd picture loses its last row or
 * column. GPU work is queued on `stream`; rotate three streams to overlap upload, kernel and
 * download. The work has finished on return if it ran on the CPU or `stream` is FL_HOST. */
FL_API fl_status fl_develop(fl_developer* developer, fl_frame* source, fl_frame* target,
                            fl_stream stream);

/* Replaces the options of later calls. It does not wait for earlier ones, nor change them. */
FL_API fl_status fl_developer_set_options(fl_developer* developer,
                                          const fl_develop_options* options);

/* The options, with what was measured for the latest frame in the place of all that is automatic.
 * Set them to freeze the picture. It waits for that frame's GPU work. FL_END if something is
 * automatic, and no frame has been measured yet. */
FL_API fl_status fl_developer_get_measured(fl_developer* developer, fl_develop_options* options,
                                           size_t struct_size);

FL_API void fl_developer_release(fl_developer* developer);

/* ---- Sources --------------------------------------------------------------------------------- */

enum { FL_FROM_INPUT = -1 };

/* A camera's feature with its value, or a tag of a file. It goes in arrays, so it cannot grow. */
typedef struct fl_named_text {
  const char* name;
  const char* value;
} fl_named_text;

typedef struct fl_source_options {
  size_t struct_size;
  const char* format; /* a PGM, PNG or TIFF mosaic needs this; headerless input, the size too */
  int32_t width;
  int32_t height;
  int64_t stride;   /* headerless: from one row to the next; default 0, no padding */
  int64_t offset;   /* headerless: bytes to skip before the first frame */
  int64_t frames;   /* stop after this many, and accept a file that is cut short; default 0, all */
  double fps;       /* default 0: the input's own; 100 for "sim:"; else 30 */
  fl_matrix matrix; /* this and `range` label the frames; default FL_FROM_INPUT */
  fl_range range;
  int32_t device;     /* frames are pinned for this GPU; default FL_DEVICE_AUTO, GPU 0 if any */
  int32_t buffers;    /* frames that can be out at once; default 0: 8, or 32 if live */
  int32_t shift;      /* the spare bits below each sample in its 16-bit word; default 0 */
  int32_t live;       /* non-zero: files and "sim:" keep a camera's pace */
  double exposure_us; /* this and `gain` set a camera; default NaN, which leaves it as it is */
  double gain;        /* in the camera's own unit: for GenICam, usually decibels */
  /* An input of the camera such as "Line1", "software" or "off"; default NULL, as it is. With a
   * trigger on, `fps` states its rate. */
  const char* trigger;
  /* GenICam features or V4L2 controls. They are set in order, read back, and set again after a
   * reconnection. */
  const fl_named_text* features;
  size_t feature_count;
  /* Non-zero: NVDEC decodes a video if it can, and its frames are then in the memory of `device`.
   * The spec tells. Default 0: all frames can be reached from the host. */
  int32_t device_frames;
  int32_t reserved;
} fl_source_options;

FL_API fl_status fl_source_options_init(fl_source_options* options, size_t struct_size);

typedef struct fl_source_info {
  size_t struct_size;
  double fps;
  int64_t frames;     /* the most that will come, or -1 if that is not known */
  const char* serial; /* the camera's own text, or ""; valid as long as the source */
} fl_source_info;

typedef struct fl_source fl_source;

/* `name` is one of these:
 *   a path, or "-"   a video, a picture or headerless frames; "{frame}" stands for a number.
 *                    Headerless frames that do not fill their file are refused here.
 *   "sim:"           an endless simulated camera
 *   "sim:PATH"       a camera that loops a file's frames from memory, at their pace
 *   "v4l2:DEVICE"    a Video4Linux camera
 *   "genicam:[ID]"   a GenICam camera; unless ID is an address, this broadcasts to find it
 * A camera takes the size, format and rate that are given, or is refused. It starts at the first
 * read. If it is lost later, it is reported to the log and picked up again when it returns. */
FL_API fl_status fl_source_open(const char* name, const fl_source_options* options,
                                fl_source** source);

FL_API fl_status fl_source_get_spec(const fl_source* source, fl_frame_spec* spec,
                                    size_t struct_size);
FL_API fl_status fl_source_get_info(const fl_source* source, fl_source_info* info,
                                    size_t struct_size);

/* The defaults, with the levels, colours and gamma that the first frame's tags ask for. */
FL_API fl_status fl_source_get_develop_options(const fl_source* source, fl_develop_options* options,
                                               size_t struct_size);

/* Blocks for the next frame, which you release; FL_END after the last. The time limit is on the
 * wait for a free buffer, for a camera's frame, or for the whole of a pipe's frame, of which the
 * part that came is kept for the next read. A camera's timestamps start from the host's steady
 * clock and advance by its own. Its sequence numbers skip the frames that were lost, and its
 * own number and clock are in the frame's identity. A video's damaged frames are left out, named in
 * the log, and counted as corrupt. */
FL_API fl_status fl_source_read(fl_source* source, int32_t timeout_ms, fl_frame** frame);

/* The exact number of frames in a file or a sequence, damaged ones included; -1 for a camera, a
 * pipe or a live source. The first call may go through the whole input, which fl_source_stop ends.
 */
FL_API fl_status fl_source_get_length(fl_source* source, int64_t* frames);

/* For a source with a length: the frame at `position`, from 0, exactly as reading from the start
 * gives it. FL_ERROR_INPUT if it is damaged. It does not change what fl_source_read gives next.
 * Rising positions decode no GOP twice. The time limit is on the wait for a free buffer. */
FL_API fl_status fl_source_read_at(fl_source* source, int64_t position, int32_t timeout_ms,
                                   fl_frame** frame);

/* Copies the frame at `positions[i]` to `targets[i]`, as fl_copy does on FL_HOST. Positions may
 * come in any order, and repeat; each GOP is decoded once. It needs one free buffer, and waits for
 * it. */
FL_API fl_status fl_source_read_batch(fl_source* source, const int64_t* positions,
                                      fl_frame* const* targets, size_t count);

/* Makes fl_source_read go on from `position`, also after FL_END or a failure. */
FL_API fl_status fl_source_seek(fl_source* source, int64_t position);

typedef int32_t fl_source_state;
enum { FL_SOURCE_RUNNING = 0, FL_SOURCE_STALLED = 1, FL_SOURCE_LOST = 2 };

typedef struct fl_source_stats {
  size_t struct_size;
  int64_t frames;  /* that were read */
  int64_t missed;  /* that the camera skipped; while it was lost, they are reckoned from its rate */
  int64_t corrupt; /* that arrived damaged, and were left out */
  int64_t reconnections;
  fl_source_state state;
} fl_source_stats;

FL_API fl_status fl_source_get_stats(const fl_source* source, fl_source_stats* stats,
                                     size_t struct_size);

/* Makes a read that is waiting for a pipe or a camera, and all later ones, give FL_END. Signal
 * handlers may call this. */
FL_API void fl_source_stop(fl_source* source);

FL_API void fl_source_release(fl_source* source);

typedef int32_t fl_feature_type;
enum {
  FL_FEATURE_INTEGER = 0,
  FL_FEATURE_FLOAT = 1,
  FL_FEATURE_BOOLEAN = 2,
  FL_FEATURE_ENUMERATION = 3,
  FL_FEATURE_STRING = 4,
  FL_FEATURE_COMMAND = 5
};

/* A GenICam feature or a V4L2 control. Its texts are the camera's own, so they may hold anything.
 * They are never NULL, and are valid as long as their list. */
typedef struct fl_feature {
  size_t struct_size;
  const char* name;
  fl_feature_type type;
  int32_t writable;
  const char* value; /* as fl_source_options.features takes it; "" if it cannot be read */
  double minimum;    /* these three are NaN where there is none */
  double maximum;
  double step;
  const char* const* choices; /* of an enumeration */
  size_t choice_count;
  const char* unit;
  const char* description;
  const char* category;
} fl_feature;

/* A camera's features as they were at one moment. Files have none. */
typedef struct fl_feature_list fl_feature_list;

/* Asks the camera, also while another thread reads it. FL_ERROR_IO while it is lost. */
FL_API fl_status fl_source_get_features(const fl_source* source, fl_feature_list** list);

/* The same for a camera that is not open. Only the options that are given change the camera, which
 * may be in a pixel format that framelane does not read. */
FL_API fl_status fl_list_features(const char* name, const fl_source_options* options,
                                  fl_feature_list** list);

FL_API size_t fl_feature_list_count(const fl_feature_list* list);
FL_API fl_status fl_feature_list_get(const fl_feature_list* list, size_t index, fl_feature* feature,
                                     size_t struct_size);
FL_API void fl_feature_list_release(fl_feature_list* list);

/* ---- Recording: frames in; files, streams, packets or the newest frame out ------------------- */

typedef int32_t fl_codec;
enum { FL_CODEC_AUTO = 0, FL_CODEC_H264 = 1, FL_CODEC_HEVC = 2, FL_CODEC_FFV1 = 3 };

typedef int32_t fl_preset;
enum { FL_PRESET_BALANCED = 0, FL_PRESET_FAST = 1 };

typedef struct fl_encode_options {
  size_t struct_size;
  /* "nvenc", "v4l2[:DEVICE]", "cuda" or "software"; default "auto", the first that works. */
  const char* encoder;
  int64_t bitrate; /* bits a second; default 0: constant quality */
  fl_codec codec;  /* FL_CODEC_AUTO is H.264, unless the container or the depth needs HEVC */
  fl_preset preset;
  int32_t qp;    /* a constant quantiser, 0 to 51, instead of `bitrate`; default -1, none */
  int32_t gop;   /* most frames from one key frame to the next; default 0, two seconds' worth */
  int32_t depth; /* 8; 10 for HEVC and .p010; 16 for PNG, TIFF and .rgb; default 0: 16 for pictures
                    of a deep source, and else the least */
  int32_t reserved;
  /* Non-zero: no packet waits for a later frame. Only the software encoder's would. */
  int32_t low_latency;
  fl_gamma applied_gamma; /* the curve that the frames already have, for the video's tag */
} fl_encode_options;

FL_API fl_status fl_encode_options_init(fl_encode_options* options, size_t struct_size);

/* Whether a recording has the frame of an index, or why not. */
typedef int32_t fl_frame_status;
enum {
  FL_FRAME_OK = 0,
  FL_FRAME_CAMERA = 1,  /* the camera skipped it, or was away */
  FL_FRAME_CORRUPT = 2, /* it arrived damaged */
  FL_FRAME_QUEUE = 3    /* the output was behind */
};

/* What a live recorder does about a missing frame. */
typedef int32_t fl_gaps;
enum {
  FL_GAPS_REPEAT = 0, /* it repeats the picture before, so that frame N is at N / fps */
  FL_GAPS_KEEP = 1    /* it leaves a gap, and frames have their true, uneven times */
};

/* One encoded frame. H.264 and HEVC are Annex B, with parameter sets in each key frame. */
typedef struct fl_packet {
  size_t struct_size;
  const uint8_t* data; /* valid during the callback */
  size_t size;
  int64_t time; /* from the first frame */
  int32_t key_frame;
  /* The frame's fl_identity, which is the same in every output. An index that is unknown or does
   * not increase becomes the one before plus 1, from 0. An unknown `host_ns` becomes the moment of
   * the push, and an unknown `utc_ns` follows from `host_ns`. A live recorder counts from 0. */
  int64_t index;
  int64_t frame_id;
  int64_t camera_ns;
  int64_t host_ns;
  int64_t utc_ns;
  fl_frame_status status; /* unless FL_FRAME_OK, this is a repeat, and only its index is certain */
  int32_t reserved;
  /* FFV1's Configuration Record, without which no packet decodes; empty for other codecs. */
  const uint8_t* configuration;
  size_t configuration_size;
} fl_packet;

/* Runs on its output's thread, in the order of the frames. A slow one holds that output back,
 * and ending the recorder waits for it.
 * It may release the recorder. A push, acquire, finish or abandon gives FL_ERROR_DEADLOCK there. */
typedef void (*fl_packet_callback)(const fl_packet* packet, void* user);

/* A further output of a recorder. All outputs get the same frames at the same times, from one
 * upload. Those that ask the same of FL_AUTO_ flags, levels and white balance share the measurement
 * of the first of them. Each has its own queue, statistics and failure.
 * A field without a comment is as in fl_recorder_open or fl_recorder_options. */
typedef struct fl_output_options {
  size_t struct_size;
  const char* path;
  const char* container;
  const fl_develop_options* develop; /* default NULL, the recorder's */
  const fl_encode_options* encode;   /* likewise */
  double segment_seconds;
  const char* publish;
  fl_packet_callback on_packet;
  void* on_packet_user;
  /* Non-zero: no push waits for this output, which drops the frames that find its queue full. In a
   * live recorder every output does. */
  int32_t drop_when_full;
  /* Non-zero: it encodes nothing, and keeps the newest frame for fl_recorder_read_newest. Only
   * `develop` goes with this. */
  int32_t newest;
  /* Non-zero: likewise, but it queues every frame for fl_rig_read. */
  int32_t sets;
  int32_t reserved;
} fl_output_options;

FL_API fl_status fl_output_options_init(fl_output_options* options, size_t struct_size);

typedef struct fl_recorder_options {
  size_t struct_size;
  double fps;                        /* default 0: that of the frames' spec, or else 30 */
  const char* container;             /* an extension such as "mp4"; default NULL, the path's */
  const fl_develop_options* develop; /* NULL for the defaults */
  const fl_encode_options* encode;   /* NULL for the defaults */
  int32_t device;                    /* default FL_DEVICE_AUTO: a GPU if there is one */
  int32_t overwrite;  /* non-zero: the finish replaces an existing file; if `live`, the first frame
                         does */
  int32_t timeout_ms; /* how long a push waits for room in the queue; default FL_FOREVER */
  int32_t drop_when_full; /* non-zero: after that wait, count the frame as dropped and succeed */
  fl_packet_callback on_packet; /* default NULL */
  void* on_packet_user;
  /* Non-zero for frames from a camera. A push then never waits, whatever `timeout_ms` is, and
   * counts a frame that finds the queue full as dropped. The file has its name from its first
   * frame. The software encoder's defaults are chosen to keep up. */
  int32_t live;
  /* Default 0, one file. Else a new one starts this often, with a key frame. Its number replaces
   * "{segment}" in the path, or goes before the extension. */
  double segment_seconds;
  /* An rtsp:// or udp:// address that gets the video too, or NULL. Its troubles are only logged,
   * unless there are only addresses: a recorder that is not live then waits for it, and the finish
   * fails if nothing arrived. A user without a password takes $FRAMELANE_RTSP_PASSWORD. */
  const char* publish;
  /* Up to 64 further outputs. The recorder's own, if it has a path, `on_packet` or `publish`, is
   * output 0, and these are numbered after it. `container` and `segment_seconds` are only its. */
  const fl_output_options* const* outputs;
  size_t output_count;
  /* These three are for a live recorder. */
  fl_gaps gaps;
  int32_t fail_on_drop; /* non-zero: the recording goes on after a drop, but its finish fails */
  const fl_named_text* tags; /* kept with each file, beside what a rig knows of the camera */
  size_t tag_count;
} fl_recorder_options;

FL_API fl_status fl_recorder_options_init(fl_recorder_options* options, size_t struct_size);

typedef struct fl_recorder_stats {
  size_t struct_size;
  int64_t frames_in;  /* pushed: written, dropped or on their way */
  int64_t frames_out; /* after a failed write it falls back to those that still play */
  int64_t dropped;
  int64_t bytes_out;     /* of the encoded frames, without the container's own */
  double fps;            /* frames written a second, from the first push */
  double latency_p50_ms; /* from a frame's push to its packet, within 1% */
  double latency_p99_ms;
  double latency_max_ms;
  const char* device;  /* "cpu" or "cuda:N"; valid as long as the recorder */
  const char* encoder; /* as in fl_encode_options, or "png", "tiff" or "none"; likewise */
  const char* failure; /* why this output has ended, or NULL; likewise */
  /* A live recorder's indices that got no frame. They are counted when the next frame comes. */
  int64_t missed;
  int64_t corrupt;
  int64_t repeated; /* of those and of `dropped`, the ones whose place a repeat holds */
} fl_recorder_stats;

typedef struct fl_recorder fl_recorder;

/* Starts writing `path`, or standard output for "-", or with NULL only what `options` names.
 * `path` may be an rtsp:// or udp:// address. For pictures, "{frame}" in it stands for the number.
 * A .raw file gets the frames as they are, without padding.
 * `frames` gives the size and format of what will be pushed. Its matrix and range are the video's:
 * Bayer and RGB are converted to them, and YCbCr frames that have them are encoded untouched.
 * Developing and encoding run on the recorder's own threads; a failure there is returned by
 * fl_recorder_finish, and by the next push unless another output goes on.
 * The file plays while it is written, as
 * NAME.partial.EXTENSION unless it is live. A name that another recorder is writing is refused. */
FL_API fl_status fl_recorder_open(const char* path, const fl_frame_spec* frames,
                                  const fl_recorder_options* options, fl_recorder** recorder);

/* Lends one of the encoder's own frames, for you to fill and push: it is then encoded in place, and
 * not developed. Ask it for its format and memory, which are the encoder's choice. Five can be out
 * at once. A recorder with several outputs lends none. */
FL_API fl_status fl_recorder_acquire(fl_recorder* recorder, int32_t timeout_ms, fl_frame** frame);

/* These take effect with the next frame that is pushed. The bitrate can change if the recorder was
 * opened with one, unless its encoder is libx265. A crop can move, but keeps its size, and the
 * video keeps the gamma tag that it began with. A key frame is for every output; the other two
 * calls without an `output` are for output 0. */
FL_API fl_status fl_recorder_request_key_frame(fl_recorder* recorder);
FL_API fl_status fl_recorder_set_bitrate(fl_recorder* recorder, int64_t bitrate);
FL_API fl_status fl_recorder_set_develop_options(fl_recorder* recorder,
                                                 const fl_develop_options* options);
FL_API fl_status fl_recorder_set_output_bitrate(fl_recorder* recorder, int32_t output,
                                                int64_t bitrate);
FL_API fl_status fl_recorder_set_output_develop_options(fl_recorder* recorder, int32_t output,
                                                        const fl_develop_options* options);

/* As fl_developer_get_measured, for an output. A .raw file always gives FL_END. */
FL_API fl_status fl_recorder_get_measured(fl_recorder* recorder, int32_t output,
                                          fl_develop_options* options, size_t struct_size);

/* Queues a frame from any memory without copying it. You may release the frame at once; a write to
 * it waits until the recorder has read it. Timestamps are counted from the first. A frame without
 * one goes by its `camera_ns`, or else comes 1/fps after the frame before it. One whose time is
 * repeated or wild follows that frame too, with a warning. An OpenGL frame is copied here.
 * The time limit does not cover a write that another thread still has open on the frame. */
FL_API fl_status fl_recorder_push_frame(fl_recorder* recorder, fl_frame* frame);

/* The same from host memory, which is yours again on return. A pitch of 0 means no padding. Planes
 * follow one another, with half the pitch for I420's chroma. */
FL_API fl_status fl_recorder_push(fl_recorder* recorder, const void* pixels, size_t pitch,
                                  int64_t timestamp);
FL_API fl_status fl_recorder_push_identified(fl_recorder* recorder, const void* pixels,
                                             size_t pitch, int64_t timestamp,
                                             const fl_identity* identity);

/* Tells a live recorder of a frame that arrived damaged, so that its log can say so. `identity` may
 * be NULL. */
FL_API fl_status fl_recorder_report_corrupt(fl_recorder* recorder, const fl_identity* identity);

/* Develops the newest frame of a `newest` output into `target`, as fl_develop would, with its stamp
 * and identity. A target in the mosaic's own format gets a copy. The time limit is on the wait for
 * a frame that has not been read yet; those that nobody read count as dropped. No other output
 * waits for this call. FL_END once the recorder has ended, and its last frame has been read. */
FL_API fl_status fl_recorder_read_newest(fl_recorder* recorder, int32_t output, fl_frame* target,
                                         fl_stream stream, int32_t timeout_ms);

/* Blocks until every frame is written and released, and the file is on the disk under its name.
 * With no frames a file that is not live is still made, but replaces no existing one. If outputs
 * have failed, it finishes the others and returns the failure of the first. */
FL_API fl_status fl_recorder_finish(fl_recorder* recorder);

/* The same for a recording that went wrong: it replaces no existing file, though a live one has
 * done so already. The frames stay beside that file, as NAME.partial.EXTENSION. With no frames,
 * nothing stays. It gives up on a pipe or a receiver that has stalled, and so ends a push or a
 * finish that waits for one on another thread. */
FL_API fl_status fl_recorder_abandon(fl_recorder* recorder);

/* Of output 0, and of any. */
FL_API fl_status fl_recorder_get_stats(const fl_recorder* recorder, fl_recorder_stats* stats,
                                       size_t struct_size);
FL_API fl_status fl_recorder_get_output_stats(const fl_recorder* recorder, int32_t output,
                                              fl_recorder_stats* stats, size_t struct_size);

/* Abandons the recording unless it has ended. It waits for the recorder's threads, except in a
 * callback on one of them: the file is then closed a little later, and `on_packet` runs no more. */
FL_API void fl_recorder_release(fl_recorder* recorder);

#ifdef __cplusplus
}
#endif

#endif /* FRAMELANE_FRAMELANE_H */
