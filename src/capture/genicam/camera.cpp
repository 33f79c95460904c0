#include "capture/genicam/camera.hpp"

#include <algorithm>
#include <atomic>

#include "base/clocks.hpp"
#include "base/error.hpp"
#include "capture/camera_settings.hpp"
#include "capture/driver_frames.hpp"
#include "capture/frame_numbering.hpp"
#include "capture/genicam/discovery.hpp"
#include "capture/genicam/settings.hpp"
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

class GenicamCamera final : public Camera {
 public:
  GenicamCamera(Device device, const SourceOptions& options, PersistentPool& pool)
      : device_(std::move(device)),
        route_(route_of(device_)),
        setup_(configure(device_, options)),
        frames_(pool_for(device_, setup_, options.buffers, pool), options.buffers),
        buffers_(options.buffers),
        stream_(device_.call("open a stream from", arv_camera_create_stream, nullptr, nullptr)) {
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
    if (started_ && !lost_) arv_camera_stop_acquisition(device_.camera.get(), nullptr);
  }

  const SourceInfo& info() const override { return setup_.info; }

  std::optional<Capture> next(std::chrono::milliseconds timeout) override {
    refill(Deadline::after_ms(static_cast<int>(timeout.count())));
    if (!std::exchange(started_, true)) {
      device_.call("start", arv_camera_start_acquisition);
      last_heard_ = Clock::now();
    }
    const Owned<ArvBuffer> buffer(
        arv_stream_timeout_pop_buffer(stream_.get(), std::chrono::microseconds(timeout).count()));
    if (!buffer) {
      require_connection();
      return std::nullopt;
    }
    last_heard_ = Clock::now();
    Frame frame = frames_.take_back(GPOINTER_TO_SIZE(arv_buffer_get_user_data(buffer.get())));
    if (!matches_setup(buffer.get()) || !arrange(buffer.get(), frame)) {
      numbering_.pass_unnumbered();  // The packet with the frame id may have been lost.
      return Capture{};
    }
    frame.set_stamp({.identity = identity_of(buffer.get())});
    return Capture{std::move(frame),
                   numbering_.missed_before(arv_buffer_get_frame_id(buffer.get()))};
  }

 private:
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
    gint padding = 0;
    arv_buffer_get_image_padding(buffer, &padding, nullptr);
    const size_t pitch = spec.extent(0).row_bytes + padding;
    const bool run_on = padding == 0 && spec.format->samples.rows_run_on(spec.size.width);
    const Layout sent = Layout::pitched(spec, pitch);

    size_t size = 0;
    const auto* const data = static_cast<const uint8_t*>(arv_buffer_get_image_data(buffer, &size));
    if (size < (run_on ? run_on_bytes(spec) : sent.bytes() - padding)) return false;
    if (!run_on && pitch == setup_.pitch) return true;

    scratch_.assign(data, data + size);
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
  std::optional<GigeRoute> route_;
  Setup setup_;
  DriverFrames frames_;
  std::vector<Owned<ArvBuffer>> buffers_;  ///< By slot.
  Owned<ArvStream> stream_;

  bool started_ = false;
  Clock::time_point last_heard_;
  /// GigE Vision 1 has block ids of 16 bits; other protocols have 64.
  FrameNumbering numbering_{1, UINT16_MAX};
  std::vector<uint8_t> scratch_;
};

}  // namespace
}  // namespace genicam

Connect connect_genicam(const std::string& id, const SourceOptions& options) {
  return restoring_mode(
      options, [id = id, pool = PersistentPool()](const SourceOptions& settings) mutable {
        const genicam::Quiet quiet;
        return std::make_unique<genicam::GenicamCamera>(genicam::open_device(id), settings, pool);
      });
}

}  // namespace fl
