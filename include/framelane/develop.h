/* framelane: developing. Raw, RGB or YCbCr goes in, and a picture comes out.
 * Include framelane.h, which states the rules.
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef FRAMELANE_DEVELOP_H
#define FRAMELANE_DEVELOP_H

#include <framelane/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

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

#ifdef __cplusplus
}
#endif

#endif /* FRAMELANE_DEVELOP_H */
