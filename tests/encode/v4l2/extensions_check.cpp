// Holds the numbers in extensions.hpp against NVIDIA's own header.

#include "encode/v4l2/jetson/extensions.hpp"

namespace nvidia {  // Its structs have the names of the kernel's.
#include <v4l2_nv_extensions.h>
}

namespace fl::v4l2::jetson {

static_assert(hevc_fourcc == V4L2_PIX_FMT_H265);
static_assert(p010_fourcc == V4L2_PIX_FMT_P010M);

static_assert(hevc_profile == V4L2_CID_MPEG_VIDEO_H265_PROFILE);
static_assert(idr_interval == V4L2_CID_MPEG_VIDEO_IDR_INTERVAL);
static_assert(b_frames == V4L2_CID_MPEG_VIDEOENC_NUM_BFRAMES);
static_assert(parameter_sets_at_idr == V4L2_CID_MPEG_VIDEOENC_INSERT_SPS_PPS_AT_IDR);
static_assert(qp_range == V4L2_CID_MPEG_VIDEOENC_QP_RANGE);
static_assert(sizeof(nvidia::v4l2_ctrl_video_qp_range) <= sizeof(QpStruct));
static_assert(hardware_preset == V4L2_CID_MPEG_VIDEOENC_HW_PRESET_TYPE_PARAM);
static_assert(insert_vui == V4L2_CID_MPEG_VIDEOENC_INSERT_VUI);
static_assert(full_range == V4L2_CID_MPEG_VIDEOENC_EXTEDED_COLORFORMAT);
static_assert(highest_clock == V4L2_CID_MPEG_VIDEO_MAX_PERFORMANCE);
static_assert(initial_qp == V4L2_CID_MPEG_VIDEOENC_INIT_FRAME_QP);
static_assert(sizeof(nvidia::v4l2_ctrl_video_init_qp) <= sizeof(QpStruct));

static_assert(profile_main == nvidia::V4L2_MPEG_VIDEO_H265_PROFILE_MAIN);
static_assert(profile_main_10 == nvidia::V4L2_MPEG_VIDEO_H265_PROFILE_MAIN10);
static_assert(preset_ultrafast == nvidia::V4L2_ENC_HW_PRESET_ULTRAFAST);
static_assert(preset_fast == nvidia::V4L2_ENC_HW_PRESET_FAST);

}  // namespace fl::v4l2::jetson
