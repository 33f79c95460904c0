// Reference cameras that are triggered together, each into its own MP4 file, as `record` does it.
//
//   bench_live CLIP.raw [CAMERAS] [SECONDS] [balanced|fast]
//
// The clip is headerless 2064x1544 BGGR frames, which are preloaded and looped.

#include <unistd.h>

#include <ctime>
#include <deque>
#include <filesystem>
#include <fstream>
#include <future>
#include <string>
#include <thread>

#include "clip.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int fps = 100;
constexpr Clock::duration tick = Clock::duration(1s) / fps;

/// What the process holds, and what it has used so far.
struct Usage {
  Clock::time_point time = Clock::now();
  std::clock_t cpu_time = std::clock();
  size_t host_memory = resident_bytes();
  size_t gpu_memory = gpu_memory_used();
  std::ptrdiff_t descriptors = std::distance(fs::directory_iterator("/proc/self/fd"), {});

  static size_t resident_bytes() {
    size_t mapped = 0;
    size_t resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * sysconf(_SC_PAGESIZE);
  }
};

struct Take {
  std::vector<fl_recorder_stats> cameras;
  Usage early;  ///< After a tenth of the time.
  Usage late;

  double cores() const {
    return static_cast<double>(late.cpu_time - early.cpu_time) / CLOCKS_PER_SEC /
           std::chrono::duration<double>(late.time - early.time).count();
  }
};

fs::path file_of(int camera) {
  return fs::temp_directory_path() / fmt::format("bench_live_{}_{}.mp4", getpid(), camera);
}

Take film(const Clip& clip, int cameras, int seconds, framelane::Preset preset) {
  const framelane::RecorderOptions options{
      .fps = fps, .live = true, .encode = {.encoder = "cuda", .preset = preset}};
  std::deque<framelane::Recorder> recorders;
  for (int i = 0; i < cameras; ++i) recorders.emplace_back(file_of(i), clip[0].spec(), options);

  const int frames = fps * seconds;
  const Clock::time_point start = Clock::now() + 50ms;
  const auto feed = [&](framelane::Recorder& recorder) {
    for (int i = 0; i < frames; ++i) {
      std::this_thread::sleep_until(start + i * tick);
      recorder.push(clip[i % clip.size()]);
    }
  };
  std::vector<std::future<void>> feeds(cameras);
  for (int i = 0; i < cameras; ++i)
    feeds[i] = std::async(std::launch::async, feed, std::ref(recorders[i]));

  std::this_thread::sleep_until(start + frames / 10 * tick);
  const Usage early;
  std::this_thread::sleep_until(start + (frames - 1) * tick - tick / 10);
  Take take{.cameras = {}, .early = early, .late = {}};
  for (std::future<void>& each : feeds) each.get();
  std::this_thread::sleep_until(start + frames * tick);
  for (int i = 0; i < cameras; ++i) {
    recorders[i].finish();
    take.cameras.push_back(recorders[i].stats());
    fs::remove(file_of(i));
  }
  return take;
}

void report(const Take& take) {
  fmt::print("  written  dropped  Mbit/s  latency in ms: p50    p99   most\n");
  for (const fl_recorder_stats& camera : take.cameras) {
    fmt::print("  {:>7}{:>9}{:>8.1f}{:>20.2f}{:>7.2f}{:>7.2f}\n", camera.frames_out, camera.dropped,
               megabits_a_second(camera, fps), camera.latency_p50_ms, camera.latency_p99_ms,
               camera.latency_max_ms);
  }
  fmt::print("  {:.2f} CPU cores\n", take.cores());
  for (const auto& [when, usage] : {std::pair{"early", take.early}, {"late", take.late}}) {
    fmt::print("  {:<6}{:.1f} MB resident, {:.1f} MB on the GPU, {} descriptors\n", when,
               static_cast<double>(usage.host_memory) / 1e6,
               static_cast<double>(usage.gpu_memory) / 1e6, usage.descriptors);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  const int cameras = argc > 2 ? std::stoi(argv[2]) : 8;
  const int seconds = argc > 3 ? std::stoi(argv[3]) : 60;
  const std::string name = argc > 4 ? argv[4] : "balanced";
  if (argc < 2 || argc > 5 || cameras < 1 || seconds < 1 || (name != "balanced" && name != "fast"))
    throw std::runtime_error("usage: bench_live CLIP.raw [CAMERAS] [SECONDS] [balanced|fast]");
  const auto preset = name == "fast" ? framelane::Preset::fast : framelane::Preset::balanced;
  const Clip clip = preload(argv[1]);

  fmt::print("{}\n{} cameras for {} s, {}:\n", fl::open_gpu(0).description(), cameras, seconds,
             name);
  report(film(clip, cameras, seconds, preset));

  const auto first_median = [&](int count) {
    return film(clip, count, std::min(seconds, 5), preset).cameras[0].latency_p50_ms;
  };
  const double alone = first_median(1);
  const double paired = first_median(2);
  fmt::print("Median latency of a camera: {:.2f} ms alone, {:.2f} ms beside another ({:+.0f}%)\n",
             alone, paired, 100 * (paired / alone - 1));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
