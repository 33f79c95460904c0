#include "encoding.hpp"

#include <gst/pbutils/codec-utils.h>

#include <algorithm>
#include <span>
#include <vector>

namespace plugin {
namespace {

/// The start of the sequence parameter set's payload, without its emulation prevention.
std::vector<uint8_t> sps_of(const Packet& packet, Codec codec) {
  constexpr std::array<uint8_t, 3> start_code{0, 0, 1};
  constexpr size_t enough = 32;
  const bool hevc = codec == Codec::hevc;
  std::span rest(packet.data, packet.size);
  while (const auto found = std::ranges::search(rest, start_code)) {
    rest = {found.end(), rest.end()};
    if (rest.size() < 2 || (hevc ? rest[0] >> 1 != 33 : (rest[0] & 31) != 7)) continue;
    std::vector<uint8_t> payload;
    for (size_t i = hevc ? 2 : 1; i < std::min(rest.size(), enough); ++i) {
      if (i < 2 || rest[i] != 3 || rest[i - 1] != 0 || rest[i - 2] != 0) payload.push_back(rest[i]);
    }
    return payload;
  }
  throw Error(FL_ERROR_INTERNAL, "the first packet has no sequence parameter set");
}

}  // namespace

Encoding::Encoding(GstVideoEncoder* element, GstVideoCodecState* state, Device& device,
                   EncodeOptions options)
    : element_(element),
      state_(gst_video_codec_state_ref(state)),
      input_(state->caps, device),
      options_(std::move(options)),
      opening_bitrate_(options_.bitrate),
      recorder_([&] {
        input_.picture().require_known_colours();
        options_.low_latency = true;
        options_.applied_gamma = input_.picture().gamma;
        return Recorder("", input_.picture().spec,
                        {.encode = options_,
                         .device = device.ordinal(),
                         .on_packet = [this](const Packet& packet) { deliver(packet); }});
      }()) {
  const RecorderStats stats = recorder_.stats();
  GST_INFO_OBJECT(element_, "using the %s encoder on %s", stats.encoder, stats.device);
}

Encoding::~Encoding() {
  dropping_ = true;
}

GstFlowReturn Encoding::encode(GstVideoCodecFrame* frame) {
  PendingFrame owned(frame);
  const Frame pixels = input_.frame_of(frame->input_buffer);
  if (GST_VIDEO_CODEC_FRAME_IS_FORCE_KEYFRAME(frame)) recorder_.request_key_frame();
  {
    const std::lock_guard lock(mutex_);
    pending_.push_back(std::move(owned));
  }
  const WithoutStreamLock unlocked(element_);
  recorder_.push(pixels);
  return flow_;
}

bool Encoding::adapt_to(const EncodeOptions& options) {
  const auto rest = [](const EncodeOptions& of) {
    return std::tie(of.encoder, of.preset, of.qp, of.gop);
  };
  if (rest(options) != rest(options_)) return false;
  if (options.bitrate == options_.bitrate) return true;
  // The stream's level was chosen for the first bitrate.
  if (options.bitrate == 0 || options.bitrate > opening_bitrate_) return false;
  try {
    recorder_.set_bitrate(options.bitrate);
  } catch (const Error& reason) {
    if (reason.status() != FL_ERROR_UNAVAILABLE) throw;
    return false;
  }
  options_.bitrate = options.bitrate;
  return true;
}

GstFlowReturn Encoding::drain() {
  const WithoutStreamLock unlocked(element_);
  recorder_.finish();
  return flow_;
}

void Encoding::deliver(const Packet& packet) noexcept {
  if (dropping_) return;
  flow_ = guarded(element_, GST_FLOW_ERROR, [&] {
    PendingFrame frame;
    {
      const std::lock_guard lock(mutex_);
      frame = std::move(pending_.at(0));
      pending_.pop_front();
    }
    if (!std::exchange(described_, true)) describe_output(packet);
    frame->output_buffer = gst_buffer_new_memdup(packet.data, packet.size);
    frame->dts = frame->pts;
    if (packet.key_frame) GST_VIDEO_CODEC_FRAME_SET_SYNC_POINT(frame);
    return gst_video_encoder_finish_frame(element_, frame.release());
  });
}

void Encoding::describe_output(const Packet& first) {
  const bool hevc = options_.codec == Codec::hevc;
  const std::vector<uint8_t> sps = sps_of(first, options_.codec);
  GstCaps* const caps =
      gst_caps_new_simple(hevc ? "video/x-h265" : "video/x-h264", "stream-format", G_TYPE_STRING,
                          "byte-stream", "alignment", G_TYPE_STRING, "au", nullptr);
  // HEVC's profile_tier_level() starts at the second byte.
  hevc ? gst_codec_utils_h265_caps_set_level_tier_and_profile(caps, &sps.at(1), sps.size() - 1)
       : gst_codec_utils_h264_caps_set_level_and_profile(caps, sps.data(), sps.size());
  // Such a stream is a High one too, and few elements know the narrower name.
  if (g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "profile"),
                "constrained-high") == 0) {
    gst_caps_set_simple(caps, "profile", G_TYPE_STRING, "high", nullptr);
  }

  const Picture& picture = input_.picture();
  GST_VIDEO_ENCODER_STREAM_LOCK(element_);
  const std::unique_ptr<GstVideoCodecState, Unref> output(
      gst_video_encoder_set_output_state(element_, caps, state_.get()));
  output->info.width &= ~1;
  output->info.height &= ~1;
  output->info.colorimetry = colorimetry_of(picture.spec.colour, picture.gamma);
  if (!picture.is_ycbcr()) output->info.chroma_site = GST_VIDEO_CHROMA_SITE_MPEG2;
  GST_VIDEO_ENCODER_STREAM_UNLOCK(element_);
}

}  // namespace plugin
