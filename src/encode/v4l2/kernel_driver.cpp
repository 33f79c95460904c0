#include "encode/v4l2/kernel_driver.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace fl::v4l2 {
namespace {

/// In order of preference.
constexpr std::array<RawFormat, 5> raw_formats{{
    {V4L2_PIX_FMT_NV12, 1, "nv12"},
    {V4L2_PIX_FMT_NV12M, 2, "nv12"},
    {V4L2_PIX_FMT_YUV420, 1, "i420"},
    {V4L2_PIX_FMT_YUV420M, 3, "i420"},
    {v4l2_fourcc('P', '0', '1', '0'), 1, "p010"},  // Headers before Linux 6.0 lack its name.
}};

/// The controls that give one buffer for each frame, without delay or reordering.
constexpr std::array<Setting, 6> live_stream{{
    {V4L2_CID_MPEG_VIDEO_B_FRAMES, 0},
    {V4L2_CID_MPEG_VIDEO_MULTI_SLICE_MODE, V4L2_MPEG_VIDEO_MULTI_SLICE_MODE_SINGLE},
    {V4L2_CID_MPEG_VIDEO_FRAME_SKIP_MODE, V4L2_MPEG_VIDEO_FRAME_SKIP_MODE_DISABLED},
    {V4L2_CID_MPEG_VIDEO_HEADER_MODE, V4L2_MPEG_VIDEO_HEADER_MODE_JOINED_WITH_1ST_FRAME},
    {V4L2_CID_MPEG_VIDEO_REPEAT_SEQ_HEADER, 1},
    {V4L2_CID_MPEG_VIDEO_PREPEND_SPSPPS_TO_IDR, 1},
}};

std::string list_fourccs(const std::vector<uint32_t>& fourccs) {
  std::vector<std::string> names(fourccs.size());
  std::ranges::transform(fourccs, names.begin(), name_of_fourcc);
  return list_alternatives(names);
}

bool is_m2m(const Device& device) {
  return device.offers(V4L2_CAP_VIDEO_M2M | V4L2_CAP_VIDEO_M2M_MPLANE);
}

class KernelDriver final : public Driver {
 public:
  KernelDriver(std::string path, Coding wanted, const Calls& calls)
      : Driver(std::move(path), calls, std::move(wanted)) {
    if (!is_m2m(device())) {
      fail(Fault::unavailable, "{} ({}) is not an encoder", device().path(), device().card());
    }
    if (!encodes(device(), coding())) {
      fail(Fault::unavailable, "{} ({}) makes {}, not {}", device().path(), device().card(),
           list_fourccs(Queue(device(), Queue::Side::capture).fourccs()), coding().name);
    }
  }

  RawFormat choose_format(const Queue& frames, bool deep) const override {
    const std::vector<uint32_t> offered = frames.fourccs();
    for (const RawFormat& format : raw_formats) {
      const bool deep_enough = (find_format(format.ours).samples.bits > 8) == deep;
      if (deep_enough && std::ranges::count(offered, format.fourcc) > 0) return format;
    }
    fail(Fault::unavailable, "{} takes no 4:2:0 frames of {} bits for {}, only {}", device().path(),
         deep ? 10 : 8, coding().name, list_fourccs(offered));
  }

  void configure(const EncoderConfig& config, const Format& given) const override {
    set_frame_rate(config.rate);
    if (given.size != config.image.size) crop(config.image.size, given.size);
    for (const auto [control, value] : live_stream) set(control, value);
    for (const auto [control, value] : coding().preferences) set(control, value);
    set_level();
    if (config.options.gop > 0) {
      set_required(V4L2_CID_MPEG_VIDEO_GOP_SIZE, config.options.gop, "key frame interval");
    } else {
      set(V4L2_CID_MPEG_VIDEO_GOP_SIZE, config.gop());
    }
    set_quality(config);
    if (config.options.preset == Preset::fast) {
      warn("the fast preset has no effect on {}, which has one speed", device().path());
    }
  }

  int frames_kept() const override {
    return device().control(V4L2_CID_MIN_BUFFERS_FOR_OUTPUT).value_or(1);
  }

  Mapping map(const Queue& packets, int index) const override {
    const Slot::Plane plane = packets.query(index).planes[0];
    return {device().descriptor(), plane.length, plane.map_offset};
  }

  bool request_key_frame() const override { return set(V4L2_CID_MPEG_VIDEO_FORCE_KEY_FRAME, 1); }

  bool end_stream(const Queue& /*frames*/, Slot /*spare*/) const override {
    v4l2_encoder_cmd command{};
    command.cmd = V4L2_ENC_CMD_STOP;
    return device().attempt(VIDIOC_ENCODER_CMD, &command) == 0;
  }

 private:
  bool has(uint32_t control) const { return device().describe_control(control).has_value(); }

  /// Sets a value that the user asked for, or throws. The kernel would silently clamp one that is
  /// out of range.
  void set_required(uint32_t control, int64_t value, const char* what) const {
    const std::optional<v4l2_queryctrl> range = device().describe_control(control);
    if (!range) fail(Fault::unavailable, "{} has no setting for the {}", device().path(), what);
    if (value < range->minimum || value > range->maximum) {
      fail(Fault::unavailable, "{} takes a {} of {} to {}, not {}", device().path(), what,
           range->minimum, range->maximum, value);
    }
    if (const int error = device().set_control(control, static_cast<int32_t>(value))) {
      device().refuse(fmt::format("take a {} of {}", what, value), error);
    }
  }

  void crop(Size size, Size rounded) const {
    v4l2_selection selection{};
    selection.type = V4L2_BUF_TYPE_VIDEO_OUTPUT;  // Also for a multi-planar device.
    selection.target = V4L2_SEL_TGT_CROP;
    selection.r.width = size.width;
    selection.r.height = size.height;
    if (device().attempt(VIDIOC_S_SELECTION, &selection) == 0) {
      rounded = {static_cast<int>(selection.r.width), static_cast<int>(selection.r.height)};
    }
    if (rounded != size) {
      fail(Fault::unavailable, "{} cannot encode {}x{}; the nearest size that it takes is {}x{}",
           device().path(), size.width, size.height, rounded.width, rounded.height);
    }
  }

  /// Rate control aims at the limit and may not go below the default QP, so it stays at that QP
  /// unless the stream reaches the limit. Returns false if the device has no such settings.
  bool set_capped_quality(const Vbv& vbv) const {
    const std::optional<v4l2_queryctrl> bitrates =
        device().describe_control(V4L2_CID_MPEG_VIDEO_BITRATE);
    if (!bitrates || !set(coding().min_qp, default_qp)) return false;
    const auto bitrate = static_cast<int32_t>(std::min<int64_t>(vbv.bitrate, bitrates->maximum));
    set(coding().max_qp, highest_qp);
    set(coding().intra_qp, default_qp);
    set(coding().inter_qp, default_qp);
    set(V4L2_CID_MPEG_VIDEO_FRAME_RC_ENABLE, 1);
    set(V4L2_CID_MPEG_VIDEO_BITRATE_MODE, V4L2_MPEG_VIDEO_BITRATE_MODE_VBR);
    set(V4L2_CID_MPEG_VIDEO_BITRATE_PEAK, bitrate);
    return set(V4L2_CID_MPEG_VIDEO_BITRATE, bitrate);
  }

  void set_quality(const EncoderConfig& config) const {
    const EncodeOptions& options = config.options;
    const std::optional<Vbv> vbv = cap(options);
    if (vbv && set_capped_quality(*vbv)) return;
    const int qp = options.qp.value_or(default_qp);
    if (options.bitrate > 0) {
      set(V4L2_CID_MPEG_VIDEO_FRAME_RC_ENABLE, 1);
      // A Raspberry Pi takes CBR as a setting, but its firmware then refuses to start with CABAC.
      const bool has_cbr = device().driver() != "bcm2835-codec";
      set(V4L2_CID_MPEG_VIDEO_BITRATE_MODE,
          has_cbr ? V4L2_MPEG_VIDEO_BITRATE_MODE_CBR : V4L2_MPEG_VIDEO_BITRATE_MODE_VBR);
      set_required(V4L2_CID_MPEG_VIDEO_BITRATE, options.bitrate, "bitrate");
    } else if (has(coding().intra_qp) &&
               (set(V4L2_CID_MPEG_VIDEO_FRAME_RC_ENABLE, 0) || !has(V4L2_CID_MPEG_VIDEO_BITRATE))) {
      set_required(coding().intra_qp, qp, "quantiser");
      // wave5 has one QP for all frames.
      if (has(coding().inter_qp)) set_required(coding().inter_qp, qp, "quantiser");
    } else if (options.qp || has(coding().min_qp)) {
      // Its rate control cannot be turned off, so its min and max QP are made equal.
      set_required(coding().min_qp, qp, "quantiser");
      set_required(coding().max_qp, qp, "quantiser");
    } else {
      constexpr double bits_a_pixel = 0.2;
      const auto [width, height] = config.image.size;
      const double bitrate = bits_a_pixel * width * height * config.rate.fps();
      const double most = vbv ? static_cast<double>(vbv->bitrate) : INT32_MAX;
      set(V4L2_CID_MPEG_VIDEO_BITRATE, static_cast<int32_t>(std::min(bitrate, most)));
    }
  }
};

}  // namespace

bool encodes(const Device& device, const Coding& coding) {
  return is_m2m(device) &&
         std::ranges::count(Queue(device, Queue::Side::capture).fourccs(), coding.fourcc) > 0;
}

std::unique_ptr<Driver> open_kernel_driver(std::string path, Coding coding, const Calls& calls) {
  return std::make_unique<KernelDriver>(std::move(path), std::move(coding), calls);
}

}  // namespace fl::v4l2
