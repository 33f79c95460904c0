#include "view/preview.hpp"

#include <fmt/format.h>

#include <mutex>

#include "console.hpp"
#include "view/tiles.hpp"
#include "view/window_process.hpp"

namespace cli {
namespace {

using namespace std::chrono_literals;

/// The newest pictures of the cameras. Those of one size are developed into the same frame.
class Pictures {
 public:
  explicit Pictures(std::vector<OpenCamera>& cameras) : cameras_(cameras) {
    for (const OpenCamera& camera : cameras) {
      const framelane::FrameSpec input = camera.source.spec();
      const framelane::Size size =
          framelane::developed_size(input, "rgba", camera.outputs.back().develop.value());
      const framelane::FrameSpec spec{size, "rgba", input.memory, input.device};
      const auto alike = std::ranges::find_if(targets_, [&](const framelane::Frame& target) {
        const framelane::FrameSpec other = target.spec();
        return other.size.width == size.width && other.size.height == size.height &&
               other.memory == spec.memory && other.device == spec.device;
      });
      targets_.push_back(alike != targets_.end() ? *alike : framelane::Frame(spec));
    }
  }

  std::vector<framelane::Size> sizes() const {
    std::vector<framelane::Size> sizes;
    sizes.reserve(targets_.size());
    for (const framelane::Frame& target : targets_) sizes.push_back(target.spec().size);
    return sizes;
  }

  /// Null unless the camera has a new frame. The picture lasts until the next call.
  const framelane::Frame* newest(size_t n) try {
    OpenCamera& camera = cameras_[n];
    const bool read = camera.recorder->read_newest(camera.recorded_outputs(), targets_[n],
                                                   framelane::host, framelane::Timeout(0));
    return read ? &targets_[n] : nullptr;
  } catch (const framelane::Error&) {
    return nullptr;  // No frame is new, or the camera has failed, which its label says.
  }

 private:
  std::vector<OpenCamera>& cameras_;
  std::vector<framelane::Frame> targets_;
};

class TiledPreview : public Preview {
 public:
  Showing start(std::vector<OpenCamera>& cameras) override {
    Pictures pictures(cameras);
    Tiles tiles(pictures.sizes(), window_.room());
    const Canvas canvas = window_.open(tiles.size());
    return Showing([this, canvas, pictures = std::move(pictures),
                    tiles = std::move(tiles)](const std::stop_token& stop) mutable {
      try {
        paint(stop, pictures, tiles, canvas);
      } catch (const std::exception& error) {
        console::warning(
            fmt::format("the preview has ended, and the recording goes on: {}", error.what()));
      }
    });
  }

  void show(RigState state) override {
    const std::lock_guard lock(mutex_);
    state_ = std::move(state);
  }

  std::vector<Key> take_keys() override {
    const std::lock_guard lock(mutex_);
    return std::exchange(keys_, {});
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// Each round paints the labels, and as many cameras as fit into its share of the time, so more
  /// cameras make the tiles slower and not the preview costlier.
  void paint(const std::stop_token& stop, Pictures& pictures, const Tiles& tiles, Canvas canvas) {
    constexpr Clock::duration period = 40ms;
    constexpr int rest_for_work = 4;
    lower_priority();
    size_t camera = 0;
    for (Clock::time_point due = Clock::now(); !stop.stop_requested();) {
      listen();
      const Clock::time_point start = Clock::now();
      if (start < due || window_.is_drawing()) continue;
      const RigState state = latest_state();
      if (state.cameras.empty()) continue;
      for (size_t done = 0;
           done < state.cameras.size() && Clock::now() < start + period / (1 + rest_for_work);
           ++done) {
        if (const auto* picture = pictures.newest(camera)) tiles.paint(canvas, camera, *picture);
        camera = (camera + 1) % state.cameras.size();
      }
      tiles.label(canvas, state);
      window_.draw(fmt::format("framelane - {}", banner_text(state)));
      due = start + std::max(period, (Clock::now() - start) * (1 + rest_for_work));
    }
  }

  RigState latest_state() {
    const std::lock_guard lock(mutex_);
    return state_;
  }

  void listen() {
    const std::optional<Window::Key> key = window_.wait(10ms);
    if (!key || key == Window::Key::snapshot) return;
    const std::lock_guard lock(mutex_);
    keys_.push_back(key == Window::Key::quit ? Key::quit : Key::trial);
  }

  WindowProcess window_;
  std::mutex mutex_;
  RigState state_;
  std::vector<Key> keys_;
};

}  // namespace

std::unique_ptr<Preview> open_preview() {
  return std::make_unique<TiledPreview>();
}

}  // namespace cli
