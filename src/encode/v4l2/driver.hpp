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

/// An open encoder, and all in which the kernel's interface and NVIDIA's imitation of it differ.
/// A session calls these in their order here.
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

  /// How many frames it may keep until it gets another.
  virtual int frames_kept() const = 0;

  virtual Mapping map(const Queue& packets, int index) const = 0;

  /// For the next frame that it starts on. Returns whether it will.
  virtual bool request_key_frame() const = 0;

  /// Asks for all packets, and then a last buffer. Returns whether that will come. `spare` is a
  /// frame that the driver does not have.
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

  /// These two are no reason to refuse a device.
  void set_frame_rate(FrameRate rate) const;
  void set_level() const;

 private:
  Device device_;
  Coding coding_;
};

}  // namespace fl::v4l2
