#include "capture/v4l2/camera.hpp"

#include <poll.h>

#include <cerrno>
#include <cmath>
#include <filesystem>

#include "base/clocks.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "capture/camera_settings.hpp"
#include "capture/frame_numbering.hpp"
#include "capture/v4l2/features.hpp"
#include "capture/v4l2/pixels.hpp"
#include "capture/v4l2/receiver.hpp"
#include "capture/v4l2/tegra.hpp"

namespace fl {
namespace v4l2 {
namespace {

constexpr std::string_view media_controller_advice =
    "this is one node of a media graph, as on a Raspberry Pi 5, so first enable its links and set "
    "the same format on each pad with media-ctl";

/// Memory-to-memory (M2M) devices, such as codecs and scalers, also have a capture queue, but are
/// not cameras.
bool is_camera(const Device& device) {
  return device.offers(V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE) &&
         device.offers(V4L2_CAP_STREAMING) &&
         !device.offers(V4L2_CAP_VIDEO_M2M | V4L2_CAP_VIDEO_M2M_MPLANE);
}

[[noreturn]] void refuse(std::string_view reason) {
  std::vector<std::string> sources;
  for (const CameraListing& camera : list_v4l2_cameras()) sources.push_back(camera.source);
  fail(Fault::input, "{}; {}", reason,
       sources.empty() ? "this machine has no Video4Linux camera"
                       : "try " + list_alternatives(sources));
}

std::unique_ptr<Device> open_camera(const std::string& path, const Calls& calls = kernel_calls) {
  if (path.empty()) refuse("v4l2: needs a device");
  if (std::error_code error; !std::filesystem::exists(path, error) && !error) {
    refuse(fmt::format("there is no device {}", path));
  }
  std::unique_ptr<Device> device;
  try {
    device = std::make_unique<Device>(path, calls);
  } catch (const Error& error) {
    throw Error(Fault::input, error.what());
  }
  if (!is_camera(*device)) refuse(fmt::format("{} ({}) is not a camera", path, device->card()));
  return device;
}

/// /dev/videoN goes to whichever camera is plugged in next, so a camera is identified by its port
/// too. A link such as those in /dev/v4l/by-id follows its camera to any port.
std::string identity_of(const Device& device) {
  v4l2_capability about{};
  device.require(VIDIOC_QUERYCAP, &about, "describe itself");
  std::error_code ignored;
  return std::filesystem::is_symlink(device.path(), ignored)
             ? device.card()
             : fmt::format("{} at {}", device.card(), text_of(about.bus_info));
}

class V4l2Camera final : public Camera {
 public:
  V4l2Camera(std::unique_ptr<Device> device, const SourceOptions& options, PersistentPool& pool)
      : device_(std::move(device)),
        queue_(*device_, Queue::Side::capture),
        setup_(configure(*device_, queue_, options)) {
    receiver_ = make_receiver(*device_, queue_, setup_, options.buffers, pool);
  }

  const SourceInfo& info() const override { return setup_.info; }

  uint32_t fourcc() const { return setup_.format.fourcc; }

  std::vector<Feature> features() override { return ControlMap(*device_).list(); }

  void arm() override try { queue_.start(); } catch (const Error& error) {
    if (v4l2_capability about{}; device_->attempt(VIDIOC_QUERYCAP, &about) == ENODEV) throw;
    fail(Fault::input, "{}{}", error.what(),
         device_->offers(V4L2_CAP_IO_MC) ? fmt::format("; {}", media_controller_advice) : "");
  }

  std::optional<Capture> next(std::chrono::milliseconds timeout) override {
    const auto timeout_ms = static_cast<int>(timeout.count());
    if (!receiver_->make_room(Deadline::after_ms(timeout_ms))) return std::nullopt;
    device_->wait(POLLIN, timeout_ms);
    const std::optional<Slot> slot = queue_.dequeue();
    if (!slot) return std::nullopt;

    std::optional<Frame> frame = receiver_->receive(*slot);
    // A driver's clock is usually the host's steady one.
    const int64_t time = slot->timestamp != 0 ? slot->timestamp : unknown;
    if (!frame) {
      numbering_.pass_unnumbered();  // Some drivers give a failed buffer no sequence number.
      // Its time may likewise be left from the buffer's earlier use.
      const bool fresh = time > last_time_ && time <= host_ns_of(Clock::now());
      return Capture{.corrupt_at = fresh ? std::optional(time) : std::nullopt};
    }
    last_time_ = time;
    frame->set_stamp(
        {.identity = {.frame_id = slot->sequence, .camera_ns = time, .host_ns = time}});
    return Capture{std::move(frame), numbering_.missed_before(number_of(*slot))};
  }

 private:
  /// A Jetson numbers only the buffers that it returns, so there the time shows what was lost.
  uint32_t number_of(const Slot& slot) {
    const SourceInfo& info = setup_.info;
    if (!is_tegra_ || info.pacing != Pacing::free_running || !info.rate_is_known)
      return slot.sequence;
    const auto [sequence, time] = std::exchange(latest_, std::pair(slot.sequence, slot.timestamp));
    const double periods =
        static_cast<double>(slot.timestamp - time) * info.rate.fps() / nanoseconds_per_second;
    if (time != 0)
      uncounted_ += std::max<int64_t>(std::llround(periods) - (slot.sequence - sequence), 0);
    return slot.sequence + uncounted_;
  }

  // Declared first, so that its buffers are freed last: a device that is being unplugged refuses
  // VIDIOC_STREAMOFF, and writes to them until it is closed.
  std::unique_ptr<Receiver> receiver_;
  std::unique_ptr<Device> device_;
  Queue queue_;
  Setup setup_;
  int64_t last_time_ = host_ns_of(Clock::now());
  FrameNumbering numbering_{0, UINT32_MAX};
  bool is_tegra_ = Tegra::of(*device_).has_value();
  std::pair<uint32_t, int64_t> latest_{};  ///< The sequence and the timestamp of a whole frame.
  uint32_t uncounted_ = 0;
};

/// What lasts from one connection to the next.
class Connector {
 public:
  Connector(std::string path, const Calls& calls) : path_(std::move(path)), calls_(calls) {}

  std::unique_ptr<Camera> operator()(SourceOptions options) try {
    std::unique_ptr<Device> device = open_camera(path_, calls_);
    const std::string found = identity_of(*device);
    if (identity_.empty()) identity_ = found;
    if (found != identity_) fail(Fault::input, "{} is now {}, not {}", path_, found, identity_);
    if (!fourcc_.empty()) options.fourcc = fourcc_;
    auto camera = std::make_unique<V4l2Camera>(std::move(device), options, pool_);
    // Which kind of YCbCr a webcam gives is our choice, and must stay the same.
    if (format_of(camera->fourcc())->ycbcr()) fourcc_ = name_of_fourcc(camera->fourcc());
    return camera;
  } catch (const Error& error) {
    // A device that is busy, or refuses to be set up, is an input that cannot be used.
    if (error.fault() == Fault::io) throw Error(Fault::input, error.what());
    throw;
  }

 private:
  std::string path_;
  Calls calls_;
  std::string identity_;
  std::string fourcc_;
  PersistentPool pool_;
};

}  // namespace
}  // namespace v4l2

Connect connect_v4l2(const std::string& device, const SourceOptions& options,
                     const v4l2::Calls& calls) {
  return restoring_mode(options, v4l2::Connector(device, calls));
}

Connect connect_v4l2(const std::string& device, const SourceOptions& options) {
  return connect_v4l2(device, options, v4l2::kernel_calls);
}

std::vector<Feature> list_v4l2_features(const std::string& device, const SourceOptions& options) {
  const std::unique_ptr<v4l2::Device> camera = v4l2::open_camera(device);
  v4l2::Queue queue(*camera, v4l2::Queue::Side::capture);
  v4l2::adjust(*camera, queue, options);
  return v4l2::ControlMap(*camera).list();
}

std::vector<CameraListing> list_v4l2_cameras() {
  std::vector<CameraListing> listings;
  for (const std::string& path : v4l2::device_paths()) {
    try {
      const v4l2::Device device(path);
      if (!v4l2::is_camera(device)) continue;
      listings.push_back(
          {"v4l2:" + path,
           fmt::format("{} ({}){}", device.card(), device.driver(),
                       device.offers(V4L2_CAP_IO_MC) ? ", once media-ctl has linked it" : "")});
    } catch (const Error& error) {
      listings.push_back({"v4l2:" + path, error.what()});
    }
  }
  return listings;
}

}  // namespace fl
