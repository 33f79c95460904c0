/* framelane: recording. Frames go in; files, streams, packets or the newest frame come out.
 * Include framelane.h, which states the rules.
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef FRAMELANE_RECORDER_H
#define FRAMELANE_RECORDER_H

#include <framelane/develop.h>

#ifdef __cplusplus
extern "C" {
#endif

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

#endif /* FRAMELANE_RECORDER_H */
