// Raw frames in pinned memory to packets in host memory: the cuda encoder beside x264 or x265 on
// all cores.
//
//   bench_encode CLIP.raw [h264|hevc|hevc10]
//
// The clip has headerless 2064x1544 BGGR frames, which are preloaded and looped.

#include <algorithm>
#include <array>
#include <cmath>
#include <framelane/framelane.hpp>
#include <future>
#include <latch>
#include <thread>

#include "clip.hpp"
#include "codec/ffmpeg.hpp"

namespace bench {
namespace {

using framelane::Frame;
using Packets = std::vector<std::vector<uint8_t>>;

struct Video {
  std::string_view name;
  framelane::Codec codec;
  int depth;
  const char* peers[2];  ///< What the software encoder's two presets are.
};

constexpr std::array<Video, 3> videos{{
    {"h264", framelane::Codec::h264, 8, {"x264 veryfast", "x264 ultrafast"}},
    {"hevc", framelane::Codec::hevc, 8, {"x265 superfast", "x265 ultrafast"}},
    {"hevc10", framelane::Codec::hevc, 10, {"x265 superfast", "x265 ultrafast"}},
}};

struct Run {
  fl_recorder_stats stats;
  Packets first_loop;
  size_t gpu_memory;  ///< Meaningful only if nothing else starts or ends on the GPU meanwhile.
};

Run encode(const Clip& clip, const Video& video, const char* encoder, framelane::Preset preset,
           int frames, bool paced = false, std::latch* all_open = nullptr) {
  Run run{};
  framelane::RecorderOptions options{.fps = 100,
                                     .encode = {.codec = video.codec,
                                                .encoder = encoder,
                                                .preset = preset,
                                                .qp = 27,
                                                .gop = 100,
                                                .depth = video.depth}};
  options.on_packet = [&](const fl_packet& packet) {
    if (run.first_loop.size() < clip.size())
      run.first_loop.emplace_back(packet.data, packet.data + packet.size);
  };
  const size_t before = gpu_memory_used();
  framelane::Recorder recorder("", clip[0].spec(), options);
  if (all_open) all_open->arrive_and_wait();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < frames; ++i) {
    if (paced) std::this_thread::sleep_until(start + std::chrono::milliseconds(10 * i));
    recorder.push(clip[i % clip.size()]);
  }
  recorder.finish();
  run.stats = recorder.stats();
  run.gpu_memory = gpu_memory_used() - before;
  return run;
}

/// Of the luma, as FFmpeg decodes it with errors fatal, against the developed frames.
double psnr(const Clip& clip, const Video& video, Packets packets) {
  namespace av = fl::ffmpeg;
  const av::Owned<AVCodecContext> decoder(avcodec_alloc_context3(avcodec_find_decoder(
      video.codec == framelane::Codec::hevc ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264)));
  decoder->err_recognition = AV_EF_EXPLODE;
  av::check(avcodec_open2(decoder.get(), nullptr, nullptr), "open its decoder");
  const av::Owned<AVPacket> packet(av_packet_alloc());
  const av::Owned<AVFrame> decoded(av_frame_alloc());
  const bool deep = video.depth > 8;
  const Frame truth({clip_size, deep ? "p010" : "nv12"});
  const auto sample = [deep](const uint8_t* row, int x) {
    return deep ? row[2 * x] | row[2 * x + 1] << 8 : row[x];
  };
  framelane::Developer developer({}, 0);
  int64_t error = 0;
  for (size_t i = 0; i < packets.size(); ++i) {
    packet->size = static_cast<int>(packets[i].size());
    packets[i].resize(packets[i].size() + AV_INPUT_BUFFER_PADDING_SIZE);
    packet->data = packets[i].data();
    av::check(avcodec_send_packet(decoder.get(), packet.get()), "decode a packet");
    av::check(avcodec_receive_frame(decoder.get(), decoded.get()), "decode a frame");
    developer.develop(clip[i], truth);
    const auto pixels = truth.read();
    for (int y = 0; y < clip_size.height; ++y) {
      const uint8_t* const wanted = pixels.row(y);
      for (int x = 0; x < clip_size.width; ++x) {
        const int difference = (sample(wanted, x) >> (deep ? 6 : 0)) -
                               sample(decoded->data[0] + y * decoded->linesize[0], x);
        error += difference * difference;
      }
    }
  }
  return 10 * std::log10(std::pow((1 << video.depth) - 1, 2) * clip_size.width * clip_size.height *
                         static_cast<double>(packets.size()) / static_cast<double>(error));
}

double side_by_side(const Clip& clip, const Video& video, framelane::Preset preset, int streams) {
  const int frames = 106 * std::max(40 / streams, 2);
  std::latch all_open(streams);
  std::vector<std::future<Run>> runs(streams);
  for (auto& run : runs)
    run = std::async(std::launch::async, encode, std::cref(clip), video, "cuda", preset, frames,
                     false, &all_open);
  double slowest = HUGE_VAL;
  for (auto& run : runs) slowest = std::min(slowest, run.get().stats.fps);
  return slowest * streams;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  using framelane::Preset;
  const auto named = std::ranges::find(videos, argc == 3 ? argv[2] : "h264", &Video::name);
  if (argc < 2 || argc > 3 || named == videos.end())
    throw std::runtime_error("usage: bench_encode CLIP.raw [h264|hevc|hevc10]");
  const Video& video = *named;
  const Clip clip = preload(argv[1]);

  fmt::print("{}\nOne stream at QP 27, a key frame every 100:\n", fl::open_gpu(0).description());
  std::vector<std::pair<const char*, Packets>> kept;
  const auto report_rate = [&](const char* name, Run run) {
    fmt::print("  {:<24}{:>6.0f} fps  {:5.1f} Mbit/s at 100 fps\n", name, run.stats.fps,
               megabits_a_second(run.stats, 100));
    kept.emplace_back(name, std::move(run.first_loop));
  };
  // The first recorder also loads the kernels, which counts towards its memory.
  const size_t memory = encode(clip, video, "cuda", Preset::balanced, 106).gpu_memory;
  report_rate(video.peers[0], encode(clip, video, "software", Preset::balanced, 212));
  report_rate(video.peers[1], encode(clip, video, "software", Preset::fast, 212));
  for (const Preset preset : {Preset::balanced, Preset::fast}) {
    report_rate(preset == Preset::fast ? "cuda fast" : "cuda balanced",
                encode(clip, video, "cuda", preset, 2120));
    const fl_recorder_stats paced = encode(clip, video, "cuda", preset, 530, true).stats;
    fmt::print("    paced at 100 fps: latency p50 {:.2f} ms, p99 {:.2f} ms, most {:.2f} ms\n",
               paced.latency_p50_ms, paced.latency_p99_ms, paced.latency_max_ms);
    for (const int streams : {8, 32})
      fmt::print("    {} streams: {:.0f} fps in all\n", streams,
                 side_by_side(clip, video, preset, streams));
  }
  fmt::print("GPU memory of one cuda stream: {:.0f} MB\n", static_cast<double>(memory) / 1e6);
  for (auto& [name, packets] : kept)
    fmt::print("Luma PSNR of {}: {:.2f} dB\n", name, psnr(clip, video, std::move(packets)));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
