#include "view/view.hpp"

#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <mutex>
#include <thread>

#include "console.hpp"
#include "failure.hpp"
#include "interrupt.hpp"
#include "view/window.hpp"

namespace cli {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Reads a source on a thread of its own and keeps its newest frame, so that a slow screen never
/// holds the camera back.
class Newest {
 public:
  explicit Newest(framelane::Source& source) : source_(source), thread_([this] { run(); }) {}
  Newest(const Newest&) = delete;
  Newest& operator=(const Newest&) = delete;
  ~Newest() { source_.stop(); }

  /// Nothing unless a frame came since the last call. Throws what the source threw.
  std::optional<framelane::Frame> take() {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    return std::exchange(frame_, std::nullopt);
  }

 private:
  void run() try {
    while (std::optional<framelane::Frame> frame = source_.read()) {
      const std::lock_guard lock(mutex_);
      frame_.swap(frame);
      Window::wake();
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }

  framelane::Source& source_;
  std::mutex mutex_;
  std::optional<framelane::Frame> frame_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

/// The source's rate over the last second or so.
class RateMeter {
 public:
  /// Returns whether the figure is new.
  bool update(int64_t frames) {
    const Seconds elapsed = Clock::now() - since_;
    if (elapsed.count() < 1) return false;
    fps_ = static_cast<double>(frames - std::exchange(frames_, frames)) / elapsed.count();
    since_ = Clock::now();
    return true;
  }

  double fps() const { return fps_; }

 private:
  Clock::time_point since_ = Clock::now();
  int64_t frames_ = 0;
  double fps_ = 0;
};

void save_snapshot(const framelane::Frame& picture) try {
  std::string path;
  std::error_code ignored;
  for (int number = 1; path.empty() || std::filesystem::exists(path, ignored); ++number) {
    path = fmt::format("snapshot-{}.png", number);
  }
  framelane::Recorder file(path, picture.spec(), {});
  file.push(picture);
  file.finish();
  console::notice("saved " + path);
} catch (const framelane::Error& error) {
  console::error(error.what());
}

std::string title(const std::string& name, const framelane::Source& source, double fps,
                  bool paused) {
  const framelane::FrameSpec spec = source.spec();
  const fl_source_state state = source.stats().state;
  return fmt::format("{} - {}x{} {} - {:.1f} fps{}{}", name, spec.size.width, spec.size.height,
                     spec.format, fps,
                     state == FL_SOURCE_LOST      ? " - lost"
                     : state == FL_SOURCE_STALLED ? " - stalled"
                                                  : "",
                     paused ? " - paused" : "");
}

}  // namespace

int view(const Settings& settings) {
  Settings on_device = settings;
  on_device.source.device_frames = true;
  framelane::Source source = on_device.open_source(true);
  const framelane::DevelopOptions options = settings.recorder_for(source).develop;
  const int device = settings.recorder.device;
  framelane::Developer developer(
      options, device == framelane::auto_device && framelane::gpu_count() > 0 ? 0 : device);
  const Window::Display display;
  Window window(display, framelane::developed_size(source.spec(), "rgba", options), device);
  const Interrupts interrupts([&] { source.stop(); });
  Newest newest(source);

  const Clock::time_point start = Clock::now();
  RateMeter rate;
  bool paused = false;
  bool has_picture = false;
  const auto retitle = [&] { window.set_title(title(settings.input, source, rate.fps(), paused)); };
  retitle();
  while (!Interrupts::came() &&
         !(settings.duration && Clock::now() - start > Seconds(*settings.duration))) {
    for (const Window::Key key : window.wait(0.1)) {
      if (key == Window::Key::quit) return exit_done;
      if (key == Window::Key::snapshot && has_picture) save_snapshot(window.picture());
      if (key == Window::Key::space) paused = !paused;
      retitle();
    }
    if (rate.update(source.stats().frames)) retitle();
    const std::optional<framelane::Frame> frame = paused ? std::nullopt : newest.take();
    if (frame) developer.develop(*frame, window.picture());
    has_picture = has_picture || frame;
    if (frame || window.damaged()) window.draw(has_picture);
  }
  return exit_done;
}

}  // namespace cli
