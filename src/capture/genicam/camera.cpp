#include "capture/genicam/camera.hpp"

#include <algorithm>
#include <atomic>

#include "base/clocks.hpp"
#include "base/error.hpp"
#include "capture/camera_settings.hpp"
#include "capture/driver_frames.hpp"
#include "capture/frame_numbering.hpp"
#include "capture/genicam/discovery.hpp"
#include "capture/genicam/ptp.hpp"
#include "capture/genicam/settings.hpp"
#include "capture/genicam/usbfs.hpp"
#include "frame/copy.hpp"

namespace fl {
namespace genicam {
namespace {

using namespace std::chrono_literals;

Pool pool_for(const Device& device, const Setup& setup, int count, PersistentPool& persistent) {
  if (auto pool = persistent.fitting(setup.info, setup.pitch, setup.payload, count)) return *pool;
  fail(Fault::input, "{} sends {} bytes for {}; turn its chunks off, or choose another format",
       device.name, setup.payload, describe(setup.info.spec));
}

struct SentImage {
  std::span<const uint8_t> bytes;
  size_t row_padding;
};

SentImage image_in(ArvBuffer* buffer, [[maybe_unused]] const ImageSpec& spec,
                   [[maybe_unused]] size_t line_pitch) {
  size_t size = 0;
#if ARAVIS_CHECK_VERSION(0, 8, 25)
  const void* const data = arv_buffer_get_image_data(buffer, &size);
  gint padding = 0;
  arv_buffer_get_image_padding(buffer, &padding, nullptr);
#else
  // These do not pass on the padding that the leader states. Without a LinePitch, a camera pads
  // its rows to whole words at most, and the payload's size shows that.
  const void* const data = arv_buffer_get_data(buffer, &size);
  const size_t row_bytes = spec.extent(0).row_bytes;
  size_t padding = line_pitch - row_bytes;
  for (const size_t word : {2, 4, 8}) {
    const size_t pitch = (line_pitch + word - 1) / word * word;
    if (size == pitch * spec.size.height) padding = pitch - row_bytes;
  }
#endif
  return {{static_cast<const uint8_t*>(data), size}, static_cast<size_t>(padding)};
}

class GenicamCamera final : public Camera {
 public:
  GenicamCamera(Device device, const SourceOptions& options, PersistentPool& pool)
      : device_(std::move(device)),
        route_(route_of(device_)),
        setup_(configure(nodes_, options)),
        frames_(pool_for(device_, setup_, options.buffers, pool), options.buffers),
        buffers_(options.buffers) {
    if (arv_camera_is_uv_device(device_.camera.get())) choose_usb_mode();
    stream_.reset(device_.call("open a stream from", arv_camera_create_stream, nullptr, nullptr));
    if (route_) {
      // The kernel's usual buffer overflows within one frame's burst of packets.
      const auto bytes =
          static_cast<gint>(std::clamp<size_t>(4 * setup_.payload, 4 << 20, 1 << 28));
      g_object_set(stream_.get(), "socket-buffer", ARV_GV_STREAM_SOCKET_BUFFER_FIXED,
                   "socket-buffer-size", bytes, nullptr);
    }
    const auto on_loss = +[](ArvDevice*, std::atomic<bool>* lost) { *lost = true; };
    g_signal_connect(arv_camera_get_device(device_.camera.get()), "control-lost",
                     G_CALLBACK(on_loss), &lost_);
  }

  ~GenicamCamera() override {
    software_trigger_.reset();
    if (started_ && !lost_) arv_camera_stop_acquisition(device_.camera.get(), nullptr);
  }

  const SourceInfo& info() const override { return setup_.info; }

  const Trigger& trigger() const { return setup_.trigger; }

  void await_clock(const NamedTexts& features) {
    if (auto state = await_ptp(nodes_, features))
      note_setting(setup_.info, state->name, state->value);
  }

  std::vector<Feature> features() override {
    const Quiet quiet;
    return nodes_.list(control_);
  }

  void arm() override {
    refill(Deadline::after_ms(0));
    const std::lock_guard lock(control_);
    // TriggerSoftware fires the trigger that is selected.
    if (setup_.info.pacing == Pacing::software_trigger) {
      nodes_.offer("TriggerSelector", setup_.trigger.selector);
    }
    started_ = true;
    device_.call("start", arv_camera_start_acquisition);
    last_heard_ = Clock::now();
  }

  void start_triggers(Clock::time_point from) override {
    if (setup_.info.pacing != Pacing::software_trigger) return;
    const Quiet quiet;  // The thread then takes none of the host's signals.
    software_trigger_.emplace(device_.name, setup_.info.rate, from, control_, [this] {
      if (!lost_) device_.call("trigger", arv_camera_software_trigger);
    });
  }

  std::optional<Capture> next(std::chrono::milliseconds timeout) override {
    refill(Deadline::after_ms(static_cast<int>(timeout.count())));
    const Owned<ArvBuffer> buffer(
        arv_stream_timeout_pop_buffer(stream_.get(), std::chrono::microseconds(timeout).count()));
    if (!buffer) {
      require_connection();
      return std::nullopt;
    }
    last_heard_ = Clock::now();
    Frame frame = frames_.take_back(GPOINTER_TO_SIZE(arv_buffer_get_user_data(buffer.get())));
    const Identity identity = identity_of(buffer.get());
    if (matches_setup(buffer.get()) && arrange(buffer.get(), frame)) {
      frame.set_stamp({.identity = identity});
      return Capture{std::move(frame), numbering_.missed_before(identity.frame_id)};
    }
    if (identity.host_ns == unknown) {
      numbering_.pass_unnumbered();  // The leader, which has the frame id, was lost.
      return Capture{};
    }
    return Capture{.missed = numbering_.missed_before(identity.frame_id),
                   .corrupt_at = identity.host_ns};
  }

 private:
  void choose_usb_mode() {
    usbfs_.emplace(device_.name, usbfs_limit_mb());
    // Before 0.8.28 the default is synchronous, and the asynchronous thread spins whenever all the
    // buffers fit among its 8 MiB of transfers. So such small frames are left to the default.
    constexpr size_t twice_the_transfers = size_t{16} << 20;
    if (!usbfs_->asynchronous()) {
      arv_camera_uv_set_usb_mode(device_.camera.get(), ARV_UV_USB_MODE_SYNC);
    } else if (setup_.payload * buffers_.size() >= twice_the_transfers) {
      arv_camera_uv_set_usb_mode(device_.camera.get(), ARV_UV_USB_MODE_ASYNC);
    }
  }

  /// Aravis notes the system's time when a frame's first packet arrives.
  static Identity identity_of(ArvBuffer* buffer) {
    const auto camera_ns = static_cast<int64_t>(arv_buffer_get_timestamp(buffer));
    const auto utc_ns = static_cast<int64_t>(arv_buffer_get_system_timestamp(buffer));
    return {.frame_id = static_cast<int64_t>(arv_buffer_get_frame_id(buffer)),
            .camera_ns = camera_ns != 0 ? camera_ns : unknown,
            .host_ns = utc_ns != 0 ? utc_ns - utc_offset_ns() : unknown};
  }

  void refill(Deadline deadline) {
    while (const std::optional<DriverFrames::VacantSlot> vacant = frames_.next_vacant(deadline)) {
      Owned<ArvBuffer>& buffer = buffers_[vacant->slot];
      if (!buffer) {
        buffer.reset(arv_buffer_new_full(setup_.payload, vacant->planes[0].data,
                                         GSIZE_TO_POINTER(vacant->slot), nullptr));
      }
      arv_buffer_set_system_timestamp(buffer.get(), 0);  // It stays so unless a leader comes.
      arv_stream_push_buffer(stream_.get(), g_object_ref(buffer.get()));
    }
  }

  /// A silent camera may only be waiting for its trigger, so it is pinged over GVCP. Aravis's own
  /// heartbeat soon notices a camera that has restarted, but takes many seconds to notice one that
  /// is gone.
  void require_connection() {
    if (route_ && !lost_ && Clock::now() - last_heard_ > 1s) {
      if (!answers(*route_)) lost_ = true;
      last_heard_ = Clock::now();
    }
    if (lost_) fail(Fault::io, "it has stopped answering, or has restarted");
  }

  bool matches_setup(ArvBuffer* buffer) const {
    if (arv_buffer_get_status(buffer) != ARV_BUFFER_STATUS_SUCCESS) return false;
    const ArvBufferPayloadType type = arv_buffer_get_payload_type(buffer);
    const bool image = type == ARV_BUFFER_PAYLOAD_TYPE_IMAGE ||
                       type == ARV_BUFFER_PAYLOAD_TYPE_EXTENDED_CHUNK_DATA;
    return image && arv_buffer_get_image_pixel_format(buffer) == setup_.code &&
           Size{arv_buffer_get_image_width(buffer), arv_buffer_get_image_height(buffer)} ==
               setup_.info.spec.size;
  }

  /// Moves the rows to where the frame has them, in the rare case that they arrived elsewhere.
  /// Returns false if some are missing.
  bool arrange(ArvBuffer* buffer, const Frame& frame) {
    const ImageSpec& spec = frame.spec();
    const auto [bytes, padding] = image_in(buffer, spec, setup_.pitch);
    const size_t pitch = spec.extent(0).row_bytes + padding;
    const bool run_on = padding == 0 && spec.format->samples.rows_run_on(spec.size.width);
    const Layout sent = Layout::pitched(spec, pitch);

    if (bytes.size() < (run_on ? run_on_bytes(spec) : sent.bytes() - padding)) return false;
    if (!run_on && pitch == setup_.pitch) return true;

    scratch_.assign(bytes.begin(), bytes.end());
    const Image target{spec, *frame.buffer()->storage->fixed_planes()};
    if (run_on) {
      separate_rows(scratch_.data(), target);
    } else {
      copy_image({spec, sent.planes_at(scratch_.data())}, target);
    }
    return true;
  }

  // The order matters: the threads of `device_` and `stream_` use members that are declared before
  // them, and so outlive them.
  std::atomic<bool> lost_ = false;
  Device device_;
  NodeMap nodes_{device_};
  FairMutex control_;  ///< Aravis's features are for one thread at a time.
  std::optional<GigeRoute> route_;
  Setup setup_;
  DriverFrames frames_;
  std::vector<Owned<ArvBuffer>> buffers_;  ///< By slot.
  std::optional<UsbfsShare> usbfs_;
  Owned<ArvStream> stream_;
  std::optional<SoftwareTrigger> software_trigger_;

  bool started_ = false;
  Clock::time_point last_heard_;
  /// GigE Vision 1 has block ids of 16 bits; other protocols have 64.
  FrameNumbering numbering_{1, UINT16_MAX};
  std::vector<uint8_t> scratch_;
};

/// What lasts from one connection to the next.
class GenicamConnector {
 public:
  explicit GenicamConnector(std::string id) : id_(std::move(id)) {}

  std::unique_ptr<Camera> operator()(SourceOptions options) {
    // A camera that loses power forgets a trigger that another program had turned on.
    if (options.trigger.empty() && trigger_ && trigger_->pacing != Pacing::free_running) {
      options.trigger = trigger_->source;
    }
    std::unique_ptr<GenicamCamera> camera = open(options);
    if (!trigger_) {
      camera->await_clock(options.features);  // A camera that returns must not lose more frames.
      trigger_ = camera->trigger();
    }
    return camera;
  }

 private:
  std::unique_ptr<GenicamCamera> open(const SourceOptions& options) {
    const Quiet quiet;
    return std::make_unique<GenicamCamera>(open_device(id_), options, pool_);
  }

  std::string id_;
  PersistentPool pool_;
  std::optional<Trigger> trigger_;  ///< Of the first connection.
};

}  // namespace
}  // namespace genicam

Connect connect_genicam(const std::string& id, const SourceOptions& options) {
  return restoring_mode(options, genicam::GenicamConnector(id));
}

std::vector<Feature> list_genicam_features(const std::string& id, const SourceOptions& options) {
  const genicam::Quiet quiet;
  std::string found = id;
  const genicam::Device device = genicam::open_device(found);
  const genicam::NodeMap nodes(device);
  genicam::adjust(nodes, options);
  FairMutex unshared;
  return nodes.list(unshared);
}

}  // namespace fl
