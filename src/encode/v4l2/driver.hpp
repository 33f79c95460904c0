#pragma once

#include <string>

#include "encode/v4l2/coding.hpp"
#include "v4l2/mapping.hpp"
#include "v4l2/queue.hpp"

namespace fl::v4l2 {

/// A format that an encoder reads.
struct RawFormat {
  uint32_t fourcc;
  int plane_count;
  const char* ours;
};

/// An open V4L2 encoder. It hides the differences between the kernel's interface and NVIDIA's
/// imitation of it on a Jetson. A session calls the methods in the order in which they are
/// declared.
class Driver : Immovable {
 public:
  virtual ~Driver() = default;

  const Device& device() const { return device_; }
  const Coding& coding() const { return coding_; }

  /// The limits that the device's rate control should hold the default quality to, if any.
  std::optional<Vbv> cap(const EncodeOptions& options) const;

  virtual RawFormat choose_format(const Queue& frames, bool deep) const = 0;

  /// Once the formats are set, and before there are buffers. `given` is the frames' format.
  virtual void configure(const EncoderConfig& config, const Format& given) const = 0;

  /// How many input frames the driver may hold on to until it is given another.
  virtual int frames_kept() const = 0;

  virtual Mapping map(const Queue& packets, int index) const = 0;

  /// Forces the next frame that the driver starts to be a key frame. Returns whether it agreed.
  virtual bool request_key_frame() const = 0;

  /// Starts the drain: asks for all remaining packets, and then a buffer that marks the end.
  /// Returns whether that buffer will come. `spare` is an input buffer that is not queued.
  virtual bool end_stream(const Queue& frames, Slot spare) const = 0;

 protected:
  /// At 100 frames a second this is close to the software encoder's default quality.
  static constexpr int default_qp = 22;
  static constexpr int highest_qp = 51;

  Driver(std::string path, const Calls& calls, Coding coding)
      : device_(std::move(path), calls), coding_(std::move(coding)) {}

  bool set(uint32_t control, int32_t value) const {
    return control != 0 && device_.set_control(control, value) == 0;
  }

  /// These two do not throw if the device refuses the setting.
  void set_frame_rate(FrameRate rate) const;
  void set_level() const;

 private:
  Device device_;
  Coding coding_;
};

}  // namespace fl::v4l2
