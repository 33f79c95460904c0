// Raw frames in pinned memory to FFV1 packets in host memory: the cuda encoder beside FFmpeg's on
// all cores.
//
//   bench_lossless CLIP.raw    headerless 2064x1544 BGGR frames, which are preloaded and looped

#include <cmath>
#include <cstring>
#include <filesystem>
#include <framelane/framelane.hpp>
#include <future>
#include <latch>
#include <random>

#include "clip.hpp"

namespace bench {
namespace {

using framelane::Frame;

/// The same scene from a sensor of 12 bits, whose further bits are noise.
Clip deepened(const Clip& clip) {
  std::mt19937 random;  // NOLINT(*-msc*,*random-generator-seed): every run gets the same clip.
  const framelane::FrameSpec spec{clip_size, "bggr12", framelane::Memory::pinned};
  Clip deep;
  for (const Frame& frame : clip) {
    const auto from = frame.read();
    const auto to = deep.emplace_back(spec).write();
    for (int y = 0; y < clip_size.height; ++y) {
      auto* const row = reinterpret_cast<uint16_t*>(to.row(y));
      for (int x = 0; x < clip_size.width; ++x) row[x] = from.row(y)[x] << 4 | (random() & 15);
    }
  }
  return deep;
}

fl_recorder_stats encode(const Clip& clip, const char* encoder, int frames, const std::string& path,
                         std::latch* all_open) {
  framelane::RecorderOptions options{
      .fps = 100, .encode = {.codec = framelane::Codec::ffv1, .encoder = encoder}};
  options.overwrite = true;
  options.on_packet = [](const fl_packet& /*packet*/) {};
  framelane::Recorder recorder(path, clip[0].spec(), options);
  if (all_open) all_open->arrive_and_wait();
  for (int i = 0; i < frames; ++i) recorder.push(clip[i % clip.size()]);
  recorder.finish();
  return recorder.stats();
}

double side_by_side(const Clip& clip, int streams) {
  std::latch all_open(streams);
  std::vector<std::future<fl_recorder_stats>> runs(streams);
  for (auto& run : runs) {
    run = std::async(std::launch::async, encode, std::cref(clip), "cuda", 8000 / streams, "",
                     &all_open);
  }
  double slowest = HUGE_VAL;
  for (auto& run : runs) slowest = std::min(slowest, run.get().fps);
  return slowest * streams;
}

/// Writes the clip to a file, which libavcodec decodes.
void check_exact(const Clip& clip, size_t row_bytes) {
  const std::string path = std::filesystem::temp_directory_path() / "bench_lossless.mkv";
  encode(clip, "cuda", static_cast<int>(clip.size()), path, nullptr);
  framelane::Source video(path, {.device = FL_DEVICE_CPU});
  std::filesystem::remove(path);
  for (const Frame& frame : clip) {
    const Frame decoded = video.read().value();
    const auto wanted = frame.read();
    const auto found = decoded.read();
    for (int y = 0; y < clip_size.height; ++y) {
      if (std::memcmp(wanted.row(y), found.row(y), row_bytes) != 0)
        throw std::runtime_error("a frame did not come back exactly");
    }
  }
}

void measure(const Clip& clip, int bits) {
  check_exact(clip, size_t{clip_size.width} * (bits == 8 ? 1 : 2));
  fmt::print("{} bits, which came back exactly:\n", bits);
  for (const auto& [encoder, frames] : {std::pair{"software", 106}, {"cuda", 2120}}) {
    const fl_recorder_stats stats = encode(clip, encoder, frames, "", nullptr);
    const double raw_bytes = 1.0 * clip_size.width * clip_size.height * bits / 8 * frames;
    fmt::print("  {:<10}{:>6.0f} fps, ratio {:.2f}\n", encoder, stats.fps,
               raw_bytes / static_cast<double>(stats.bytes_out));
  }
  for (const int streams : {4, 8, 16})
    fmt::print("  {} cuda streams: {:.0f} fps in all\n", streams, side_by_side(clip, streams));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  if (argc != 2) throw std::runtime_error("usage: bench_lossless CLIP.raw");
  const Clip clip = preload(argv[1]);
  fmt::print("{}\n", fl::open_gpu(0).description());
  measure(clip, 8);
  measure(deepened(clip), 12);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
