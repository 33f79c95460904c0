/* framelane: files and cameras as frames, and a camera's features.
 * Include framelane.h, which states the rules.
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef FRAMELANE_SOURCE_H
#define FRAMELANE_SOURCE_H

#include <framelane/develop.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { FL_FROM_INPUT = -1 };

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

#ifdef __cplusplus
}
#endif

#endif /* FRAMELANE_SOURCE_H */
