#include "encode/v4l2/jetson/plugin_driver.hpp"

#include <mutex>
#include <optional>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "base/log.hpp"
#include "base/stdio_diversion.hpp"
#include "encode/v4l2/jetson/extensions.hpp"
#include "encode/v4l2/jetson/library.hpp"

namespace fl::v4l2::jetson {
namespace {

constexpr const char* library_name = "libnvv4l2.so";

Calls plugin_calls() {
  const Library library(library_name);
  Calls calls{};
  library.find("v4l2_open", calls.open);
  library.find("v4l2_ioctl", calls.ioctl);
  library.find("v4l2_close", calls.close);
  return calls;
}

Coding plugin_coding(const EncoderConfig& config) {
  Coding coding = coding_for(config);
  if (config.codec == Codec::hevc) coding.fourcc = hevc_fourcc;
  return coding;
}

/// Some releases of the plug-in print as they open, start and close, so this outlasts the device.
struct Muffled {
  std::optional<StdioDiversion> diversion;

  explicit Muffled(const EncoderConfig& config) {
    if (config.beside_standard_output) diversion.emplace();
  }
};

class PluginDriver final : Muffled, public Driver {
 public:
  PluginDriver(std::string_view node, const Calls& calls, const EncoderConfig& config)
      : Muffled(config), Driver(std::string(node), calls, plugin_coding(config)) {
    if (!device().offers(V4L2_CAP_VIDEO_M2M_MPLANE)) {
      fail(Fault::unavailable, "{} is not an encoder", node);
    }
  }

  RawFormat choose_format(const Queue& /*frames*/, bool deep) const override {
    return deep ? RawFormat{p010_fourcc, 2, "p010"} : RawFormat{V4L2_PIX_FMT_NV12M, 2, "nv12"};
  }

  void configure(const EncoderConfig& config, const Format& /*given*/) const override {
    if (config.codec == Codec::hevc) {
      set_required(hevc_profile, config.deep() ? profile_main_10 : profile_main, "profile");
    } else {
      set_required(V4L2_CID_MPEG_VIDEO_H264_PROFILE, V4L2_MPEG_VIDEO_H264_PROFILE_HIGH, "profile");
      set_level();
    }
    set_quality(config.options);
    set_frame_rate(config.rate);
    set_required(idr_interval, config.gop(), "key frame interval");
    set_required(V4L2_CID_MPEG_VIDEO_GOP_SIZE, config.gop(), "key frame interval");
    // The VUI always names a matrix, so an untagged video does without, unless its range needs it.
    const Colour colour = config.image.colour;
    if (colour.origin != MatrixOrigin::untagged || colour.range == Range::full) {
      set_required(insert_vui, 1, "colour tags");
    }
    if (colour.range == Range::full) set_required(full_range, 1, "full range");
    set(b_frames, 0);
    set(parameter_sets_at_idr, 1);
    const bool fast = config.options.preset == Preset::fast;
    if (!set(hardware_preset, fast ? preset_ultrafast : preset_fast) && fast) {
      warn("the fast preset has no effect on {}, which refuses it", device().path());
    }
    if (config.live) set(highest_clock, 1);
  }

  int frames_kept() const override { return 1; }

  Mapping map(const Queue& packets, int index) const override {
    const Slot::Plane plane = packets.query(index).planes[0];
    v4l2_exportbuffer exported{};  // Unlike the kernel's, the descriptor stays the plug-in's.
    exported.type = packets.type();
    exported.index = index;
    device().require(VIDIOC_EXPBUF, &exported, "export a buffer");
    return {exported.fd, plane.length, plane.map_offset};
  }

  /// NVIDIA has two controls for this, and documents only this one for a running stream.
  bool request_key_frame() const override {
    return set(V4L2_CID_MPEG_MFC51_VIDEO_FORCE_FRAME_TYPE, 0);
  }

  bool end_stream(const Queue& frames, Slot spare) const override {
    for (Slot::Plane& plane : spare.planes) plane.used = 0;
    frames.enqueue(spare);
    return true;
  }

 private:
  void set_required(uint32_t control, int32_t value, const char* what) const {
    if (const int error = device().set_control(control, value)) {
      device().refuse(fmt::format("set its {} to {}", what, value), error);
    }
  }

  void set_required_qps(uint32_t id, QpStruct qps) const {
    v4l2_ext_control control{};
    control.id = id;
    control.ptr = qps.data();
    if (const int error = device().exchange_control(VIDIOC_S_EXT_CTRLS, control)) {
      device().refuse(fmt::format("set its quantiser to {}", qps[0]), error);
    }
  }

  void set_quality(const EncodeOptions& options) const {
    if (options.bitrate > 0) {
      set_required(V4L2_CID_MPEG_VIDEO_BITRATE, static_cast<int32_t>(options.bitrate), "bitrate");
      set_required(V4L2_CID_MPEG_VIDEO_BITRATE_MODE, V4L2_MPEG_VIDEO_BITRATE_MODE_CBR,
                   "bitrate mode");
      return;
    }
    const uint32_t qp = options.qp.value_or(default_qp);
    set_required_qps(initial_qp, {qp, qp, qp});
    const std::optional<Vbv> vbv = cap(options);
    if (!vbv) return set_required(V4L2_CID_MPEG_VIDEO_FRAME_RC_ENABLE, 0, "rate control");
    // Rate control aims at the limit and may not go below the QP, so it stays at that QP unless the
    // stream reaches the limit.
    set_required_qps(qp_range, {qp, highest_qp, qp, highest_qp, qp, highest_qp});
    const auto bitrate = static_cast<int32_t>(vbv->bitrate);
    set_required(V4L2_CID_MPEG_VIDEO_BITRATE, bitrate, "bitrate");
    set_required(V4L2_CID_MPEG_VIDEO_BITRATE_MODE, V4L2_MPEG_VIDEO_BITRATE_MODE_VBR,
                 "bitrate mode");
    set(V4L2_CID_MPEG_VIDEO_BITRATE_PEAK, bitrate);
  }
};

/// NVIDIA's libv4l2 cannot open from two threads at once.
struct Opening {
  std::mutex mutex;
};

}  // namespace

bool has_plugin() {
  return static_cast<bool>(Library(library_name));
}

std::unique_ptr<Driver> open_plugin_driver(std::span<const std::string_view> nodes,
                                           const EncoderConfig& config) {
  const Calls calls = plugin_calls();
  const std::lock_guard lock(immortal<Opening>().mutex);
  std::optional<Error> first_refusal;
  for (const std::string_view node : nodes) {
    try {
      return std::make_unique<PluginDriver>(node, calls, config);
    } catch (const Error& refusal) {
      if (!first_refusal) first_refusal = refusal;
    }
  }
  fail(Fault::unavailable, "this Jetson offers no encoder, as an Orin Nano does not ({})",
       first_refusal.value().what());
}

}  // namespace fl::v4l2::jetson
