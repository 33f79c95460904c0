#include "progress.hpp"

#include <fmt/format.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string_view>

#include "console.hpp"

namespace cli {
namespace {

std::string status_line(const fl_recorder_stats& stats, int64_t total) {
  std::string line = fmt::format("frame {}", stats.frames_out);
  if (total > 0) line += fmt::format(" of {} ({}%)", total, 100 * stats.frames_out / total);
  line += fmt::format("  {:.0f} fps  {}", stats.fps, size_text(stats.bytes_out));
  if (total > 0 && stats.fps > 0) {
    const auto left =
        static_cast<int64_t>(static_cast<double>(total - stats.frames_out) / stats.fps);
    line += fmt::format("  {}:{:02} left", left / 60, left % 60);
  }
  return line;
}

}  // namespace

Progress::Progress(const framelane::Recorder& recorder, int64_t total) {
  if (!console::shows_status()) return;
  thread_ = std::jthread([&recorder, total](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    do {
      console::status(status_line(recorder.stats(), total));
    } while (!stopped.wait_for(lock, stop, std::chrono::milliseconds(200),
                               [&] { return stop.stop_requested(); }));
    console::status("");
  });
}

std::string size_text(int64_t bytes) {
  const double kilobytes = static_cast<double>(bytes) / 1e3;
  return kilobytes < 1e3 ? fmt::format("{:.1f} kB", kilobytes)
                         : fmt::format("{:.1f} MB", kilobytes / 1e3);
}

std::string summary(const fl_recorder_stats& stats) {
  const bool encoded = std::string_view(stats.encoder) != "none";
  return fmt::format("{} frame{}, {}, at {:.0f} fps ({}{})", stats.frames_out,
                     stats.frames_out == 1 ? "" : "s", size_text(stats.bytes_out), stats.fps,
                     stats.device, encoded ? fmt::format(", {} encoder", stats.encoder) : "");
}

}  // namespace cli
