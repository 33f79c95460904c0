/* framelane: several cameras with one start, one stop and one numbering. The rules at the top of
 * framelane.h hold here too.
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef FRAMELANE_RIG_H
#define FRAMELANE_RIG_H

#include <framelane/framelane.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One camera of a rig, and its recorder. */
typedef struct fl_rig_camera {
  size_t struct_size;
  /* A live source that has not been read. The rig reads it, and keeps it for as long as it needs.
   * Its serial number and settings become tags, and its limit on frames counts the rig's indices.
   */
  fl_source* source;
  /* In its place, for frames that you push to fl_rig_get_recorder's: what they will be. An index
   * in their identity is taken as the rig's own. Without one they are matched by the rest of it. */
  const fl_frame_spec* frames;
  const char* serial; /* of such a camera; default NULL */
  const char* name; /* for messages and "{name}"; default NULL: "camera N", and "camN" in a path */
  /* As in fl_recorder_open; `live` is implied. In the names of files and addresses, "{n}" stands
   * for the camera's number, "{serial}", "{name}" and "{trial}" for those, and "{date}" and
   * "{time}" for the local ones at the start. Missing folders are made. */
  const char* path;
  const fl_recorder_options* options;
  double duration;   /* in seconds, of the recording or of each trial; default 0, no limit */
  int32_t triggered; /* non-zero: pushed frames follow a trigger that the cameras share */
  int32_t reserved;
} fl_rig_camera;

FL_API fl_status fl_rig_camera_init(fl_rig_camera* camera, size_t struct_size);

typedef struct fl_rig_options {
  size_t struct_size;
  /* A trial also gets at least this many seconds from before its start. It implies `trials`. */
  double pre_roll;
  /* Non-zero: files are written only during trials. A name without "{trial}" gets "-{trial}" before
   * its extension. Addresses and callbacks get every frame. */
  int32_t trials;
  int32_t reserved;
} fl_rig_options;

FL_API fl_status fl_rig_options_init(fl_rig_options* options, size_t struct_size);

typedef struct fl_rig fl_rig;

/* Opens a recorder for each of up to 256 cameras. Those of one rate share their indices, and all
 * share the start and the stop. `options` may be NULL. */
FL_API fl_status fl_rig_open(const fl_rig_camera* const* cameras, size_t camera_count,
                             const fl_rig_options* options, fl_rig** rig);

/* Blocks until all cameras are armed. An external trigger may start then. */
FL_API fl_status fl_rig_start(fl_rig* rig);

/* A handle to a camera's recorder, which you release. It takes every call but a finish and an
 * abandon, and pushes only if the camera has no source. Releasing it ends nothing. */
FL_API fl_status fl_rig_get_recorder(fl_rig* rig, int32_t camera, fl_recorder** recorder);

/* Develops the next index's frames into `targets`, one for each camera, as fl_recorder_read_newest
 * does. Each camera needs an output with `sets`, and the same rate. Every index comes, in order.
 * A target is left as it was unless its status is FL_FRAME_OK; a reader that is behind gets
 * FL_FRAME_QUEUE, and costs no other output a frame. FL_END after the last. */
FL_API fl_status fl_rig_read(fl_rig* rig, fl_frame* const* targets, fl_stream stream,
                             int32_t timeout_ms, int64_t* index, fl_frame_status* statuses);

/* Opens new files, whose index 0 is the next frame, or the first of the pre-roll. With a NULL name
 * it takes the next of "001", "002" and so on whose files do not exist. If it fails, as for a name
 * that is taken, the rig goes on. */
FL_API fl_status fl_rig_start_trial(fl_rig* rig, const char* name);

/* Ends the trial, unless its duration has done so, and blocks until its files are on the disk. */
FL_API fl_status fl_rig_stop_trial(fl_rig* rig);

typedef int32_t fl_trial_state;
enum { FL_TRIAL_NONE = 0, FL_TRIAL_RUNNING = 1, FL_TRIAL_ENDED = 2 };

/* The indices here are those of camera 0. */
typedef struct fl_trial_info {
  size_t struct_size;
  const char* name;        /* valid as long as the rig */
  int64_t first_index;     /* the rig's index of its files' frame 0 */
  int64_t pre_roll_frames; /* how many of its frames are from before its start */
  int64_t frames;          /* so far */
  int64_t dropped;         /* in all its files together, so far */
  fl_trial_state state;
  int32_t reserved;
} fl_trial_info;

/* Of the latest trial. */
FL_API fl_status fl_rig_get_trial(const fl_rig* rig, fl_trial_info* info, size_t struct_size);

typedef struct fl_rig_camera_stats {
  size_t struct_size;
  int64_t indices; /* the index after its latest frame */
  /* How long after the earliest camera's its frames were taken, by the host's clock. */
  double lag_mean_ms;
  double lag_max_ms;
  const char* failure; /* why its source or its last output has ended, or NULL; valid as the rig */
  int32_t triggered;   /* zero: it runs free, so it cannot be matched exactly */
  int32_t reserved;
} fl_rig_camera_stats;

FL_API fl_status fl_rig_get_camera_stats(const fl_rig* rig, int32_t camera,
                                         fl_rig_camera_stats* stats, size_t struct_size);

/* Makes the rig end with the frames that were taken until now. Signal handlers may call this. */
FL_API void fl_rig_stop(fl_rig* rig);

/* Blocks until the rig has ended and closed its files: after a stop, or once every camera has
 * reached its duration or its end. */
FL_API fl_status fl_rig_wait(fl_rig* rig, int32_t timeout_ms);

/* Stops the rig, waits for it, and returns the failure of the first camera that had one. */
FL_API fl_status fl_rig_finish(fl_rig* rig);

/* Stops the rig too. Like an abandoned recorder, it gives up on a pipe that has stalled. */
FL_API void fl_rig_release(fl_rig* rig);

#ifdef __cplusplus
}
#endif

#endif /* FRAMELANE_RIG_H */
