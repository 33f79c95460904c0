#include "self_test.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include "base/counters.hpp"
#include "base/error.hpp"
#include "capture/open_source.hpp"
#include "develop/reference/develop.hpp"
#include "failure.hpp"
#include "frame/copy.hpp"
#include "pipeline/recorder.hpp"

#if FRAMELANE_HAS_FFMPEG
#include "codec/ffmpeg.hpp"
#endif

namespace cli {

#if FRAMELANE_HAS_FFMPEG
namespace {

using namespace fl;

constexpr Size camera_size{2064, 1544};
constexpr FrameRate camera_rate{100, 1};

using Bytes = std::vector<uint8_t>;

/// A few frames to loop over, and what they should become.
class Scene {
 public:
  Scene() {
    const auto source = open_source("sim:", {.size = camera_size});
    for (int i = 0; i < length; ++i) {
      const Frame lent = source->read({}).value();
      const Frame& raw = raw_.emplace_back(Frame::allocate(lent.spec(), lent.place()));
      copy(lent, raw);
      raw.set_stamp({});
      expected_.push_back(develop_slowly(raw));
    }
  }

  const Frame& raw(int64_t frame) const { return raw_[frame % length]; }
  Image expected(int64_t frame) const {
    return image_in(const_cast<Bytes&>(expected_[frame % length]));
  }

 private:
  /// No pool's size is a multiple of it, so a buffer's stale pixels are those of another picture.
  static constexpr int length = 7;

  static ImageSpec spec() { return {&find_format("i420"), camera_size}; }
  static Image image_in(Bytes& bytes) {
    return {spec(), Layout::continuous(spec()).planes_at(bytes.data())};
  }

  static Bytes develop_slowly(const Frame& raw) {
    Bytes bytes(Layout::continuous(spec()).bytes());
    reference::develop({Access(raw, Mode::read).image(), image_in(bytes)});
    return bytes;
  }

  std::vector<Frame> raw_;
  std::vector<Bytes> expected_;
};

struct Recording {
  std::vector<Bytes> packets;
  int64_t frames = 0;
  double fps = 0;
  std::string device;
};

/// As fast as the encoder goes: three seconds of the camera, or what a slow one does in that time.
Recording record(const Scene& scene, Codec codec, const char* encoder) {
  constexpr int warm_up = 12;  // More than the recorder queues, so each stage has run by then.
  constexpr int fewest = 2 * warm_up;
  constexpr int most = 300;
  Recording recording;
  const auto keep = [&](const Packet& packet) {
    recording.packets.emplace_back(packet.bytes.begin(), packet.bytes.end());
  };
  RecorderOptions options;
  options.rate = camera_rate;
  options.encode.encoder = encoder;
  options.encode.codec = codec;
  options.outputs.emplace_back().on_packet = keep;
  Recorder recorder({scene.raw(0).spec(), scene.raw(0).place()}, options);

  const auto resources = [] { return allocations.total + registrations.total; };
  int64_t warm_resources = 0;
  const Clock::time_point start = Clock::now();
  const Deadline enough = Deadline::after_ms(3000);
  int64_t& frames = recording.frames;
  try {
    for (; frames < fewest || (frames < most && !enough.passed()); ++frames) {
      if (frames == warm_up) warm_resources = resources();
      recorder.push(scene.raw(frames));
    }
    recorder.finish(Outcome::complete);
  } catch (const Error& error) {
    throw Error(Fault::internal, error.what());  // It opened, so it is not merely absent.
  }
  recording.fps = frames / std::chrono::duration<double>(Clock::now() - start).count();
  recording.device = recorder.branch(0).device_name();
  if (const int64_t added = resources() - warm_resources) {
    fail(Fault::internal, "{} buffers were allocated or registered after the start", added);
  }
  return recording;
}

void check_description(const AVFrame& picture) {
  if (Size{picture.width, picture.height} != camera_size) {
    fail(Fault::internal, "the video is {}x{}", picture.width, picture.height);
  }
  const ffmpeg::ColourTags wanted(Colour{});
  if (picture.format != AV_PIX_FMT_YUV420P || picture.colorspace != wanted.matrix ||
      picture.color_range != wanted.range) {
    fail(Fault::internal,
         "the video is not tagged as 4:2:0 BT.709 of limited range, so players may shift colours");
  }
}

struct Difference {
  double psnr;
  double shift;  ///< The largest mean error of a block.
};

Difference difference(Plane decoded, Plane expected, PlaneExtent extent) {
  constexpr size_t side = 64;
  const auto [width, rows] = extent;
  const size_t across = width / side + 1;
  std::vector<int> block_sums(across * (rows / side + 1));
  int64_t squares = 0;
  for (int y = 0; y < rows; ++y) {
    for (size_t left = 0; left < width; left += side) {
      int sum = 0;
      for (size_t x = left; x < std::min(left + side, width); ++x) {
        const int error = decoded.row(y)[x] - expected.row(y)[x];
        sum += error;
        squares += error * error;
      }
      block_sums[y / side * across + left / side] += sum;
    }
  }
  const auto [lowest, highest] = std::ranges::minmax(block_sums);
  return {10 * std::log10(255.0 * 255 * width * rows / squares),
          static_cast<double>(std::max(-lowest, highest)) / (side * side)};
}

/// Returns the PSNR of the worst plane. A wrong matrix can have a fair one, but shifts whole areas,
/// as no quantiser does.
double compare(const AVFrame& picture, const Image& expected, int64_t number) {
  constexpr double least_psnr = 36;
  constexpr double most_shift = 3;
  double worst = INFINITY;
  for (int i = 0; i < 3; ++i) {
    const Plane decoded{picture.data[i], static_cast<size_t>(picture.linesize[i])};
    const auto [psnr, shift] = difference(decoded, expected.planes[i], expected.spec.extent(i));
    if (psnr < least_psnr || shift > most_shift) {
      fail(Fault::internal, "frame {} has wrong {}: {:.1f} dB, and an area is {:.1f} levels off",
           number, i == 0 ? "luma" : "colours", psnr, shift);
    }
    worst = std::min(worst, psnr);
  }
  return worst;
}

/// Returns the worst PSNR.
double check(const Recording& recording, const Scene& scene, Codec codec) {
  using ffmpeg::allocated;
  const AVCodec* const decoder =
      avcodec_find_decoder(codec == Codec::hevc ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264);
  if (!decoder) fail(Fault::unavailable, "this FFmpeg cannot decode {}", name_of(codec));
  const ffmpeg::Owned<AVCodecContext> context(allocated(avcodec_alloc_context3(decoder)));
  context->err_recognition = AV_EF_EXPLODE;
  context->thread_count = 0;
  ffmpeg::check(avcodec_open2(context.get(), decoder, nullptr), "open its decoder");

  const ffmpeg::Owned<AVFrame> picture(allocated(av_frame_alloc()));
  int64_t decoded = 0;
  double worst = INFINITY;
  const auto decode = [&](const AVPacket* packet) {
    int result = avcodec_send_packet(context.get(), packet);
    while (result >= 0 && (result = avcodec_receive_frame(context.get(), picture.get())) >= 0) {
      check_description(*picture);
      worst = std::min(worst, compare(*picture, scene.expected(decoded), decoded));
      ++decoded;
    }
    if (result != AVERROR(EAGAIN) && result != AVERROR_EOF) {
      fail(Fault::internal, "the video does not decode: {}", ffmpeg::explain(result));
    }
  };
  for (const Bytes& bytes : recording.packets) {
    const ffmpeg::Owned<AVPacket> packet(allocated(av_packet_alloc()));
    ffmpeg::check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "make a packet");
    std::ranges::copy(bytes, packet->data);
    decode(packet.get());
  }
  decode(nullptr);
  if (decoded != recording.frames) {
    fail(Fault::internal, "{} frames went in, and {} came out", recording.frames, decoded);
  }
  return worst;
}

std::string examine(const Scene& scene, Codec codec, const char* encoder) {
  const Recording recording = record(scene, codec, encoder);
  const double psnr = check(recording, scene, codec);
  return fmt::format("{} frames on {} at {:.0f} a second{}, {:.1f} dB at worst", recording.frames,
                     recording.device, recording.fps,
                     recording.fps < camera_rate.fps() ? " (slower than the camera)" : "", psnr);
}

}  // namespace

int self_test() {
  fmt::print("Recording a simulated camera, {}x{} at {} frames a second\n", camera_size.width,
             camera_size.height, camera_rate.fps());
  const Scene scene;
  int sound = 0;
  int broken = 0;
  for (const char* encoder : {"nvenc", "v4l2", "cuda", "software"}) {
    for (const Codec codec : {Codec::h264, Codec::hevc}) {
      const auto print = [&](std::string_view verdict, std::string_view detail) {
        fmt::print("{} {:<11}{:<8}{}\n", codec == Codec::hevc ? "hevc" : "h264", encoder, verdict,
                   detail);
        std::fflush(stdout);
      };
      try {
        print("ok", examine(scene, codec, encoder));
        ++sound;
      } catch (const Error& error) {
        const bool absent = error.fault() == Fault::unavailable;
        print(absent ? "absent" : "BROKEN", error.what());
        broken += !absent;
      }
    }
  }
  const bool passed = sound > 0 && broken == 0;
  fmt::print("{}: {} working, {} broken\n", passed ? "Passed" : "FAILED", sound, broken);
  return passed ? exit_done : exit_failed;
}
#else
int self_test() {
  throw framelane::Error(FL_ERROR_UNAVAILABLE,
                         "the self-test decodes with FFmpeg, which this build of framelane lacks");
}
#endif

}  // namespace cli
