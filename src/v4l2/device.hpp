#pragma once

#include <linux/videodev2.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/immovable.hpp"

/// The Video4Linux (V4L2) code that cameras and encoders share.
namespace fl::v4l2 {

/// How a driver is reached: by the kernel's system calls, or by libv4l2's equivalents.
struct Calls {
  int (*open)(const char* path, int flags, ...);
  int (*ioctl)(int descriptor, unsigned long request, ...);
  int (*close)(int descriptor);
};

extern const Calls kernel_calls;

/// The /dev/videoN of this machine, by number. None is opened.
std::vector<std::string> device_paths();

/// An open device. No call blocks, except wait().
class Device : Immovable {
 public:
  /// Throws Fault::unavailable if it cannot be opened, or is no Video4Linux device.
  explicit Device(std::string path, const Calls& calls = kernel_calls);
  ~Device();

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  const std::string& card() const { return card_; }
  const std::string& driver() const { return driver_; }

  /// Whether this node has any of these V4L2_CAP_ flags.
  bool offers(uint32_t capabilities) const { return (capabilities_ & capabilities) != 0; }

  /// Makes an ioctl. Returns 0, or errno.
  int attempt(unsigned long request, void* argument) const noexcept;

  /// Throws Fault::io if it fails. `action` completes "/dev/video0 could not ...".
  void require(unsigned long request, void* argument, std::string_view action) const;
  [[noreturn]] void refuse(std::string_view action, int error) const;

  /// Returns which of poll()'s events came, or 0 if none did in time. Only for the kernel's calls.
  short wait(short events, int timeout_ms) const;

  /// Gets or sets one control of any type. Returns 0, or errno.
  int exchange_control(unsigned long request, v4l2_ext_control& control) const;

  /// These are for 32-bit controls, and give nothing if the device has no such control.
  std::optional<v4l2_queryctrl> describe_control(uint32_t id) const;
  std::optional<int32_t> control(uint32_t id) const;

  /// Returns 0, or errno. A driver may round the value, or move it into its range.
  int set_control(uint32_t id, int32_t value) const;

 private:
  std::string path_;
  Calls calls_;
  int descriptor_;
  std::string card_;
  std::string driver_;
  uint32_t capabilities_ = 0;
};

/// The text in one of the kernel's fixed arrays.
template <class Character, size_t size>
std::string text_of(const Character (&field)[size]) {
  const std::string_view all(reinterpret_cast<const char*>(field), size);
  return std::string(all.substr(0, all.find('\0')));
}

}  // namespace fl::v4l2
