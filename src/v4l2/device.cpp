#include "v4l2/device.hpp"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace fl::v4l2 {
namespace {

/// strerror() misleads for V4L2's errors. For example, "No space left on device" is about
/// bandwidth.
std::string explain(int error) {
  switch (error) {
    case EACCES: return "permission is denied; join the group that owns it, usually 'video'";
    case EBUSY: return "it is busy; close the program that is using it";
    case EINVAL: return "the driver refuses the request";
    case EIO: return "the driver reports a hardware error; the kernel's log may say more";
    case ENODEV:
    case ENXIO: return "it is disconnected";
    case ENOENT: return "there is no such device";
    case ENOMEM: return "the driver is out of memory";
    case ENOSPC: return "its bus has too little bandwidth left; lower the size or the rate";
    case ENOTTY: return "the driver does not support that";
    default: return std::generic_category().message(error);
  }
}

}  // namespace

const Calls kernel_calls{::open, ::ioctl, ::close};

std::vector<std::string> device_paths() {
  glob_t found{};
  ::glob("/dev/video[0-9]*", 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  std::ranges::stable_sort(paths, {}, &std::string::size);
  return paths;
}

Device::Device(std::string path, const Calls& calls)
    : path_(std::move(path)),
      calls_(calls),
      descriptor_(calls.open(path_.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)) {
  if (descriptor_ < 0) fail(Fault::unavailable, "cannot open {}: {}", path_, explain(errno));
  v4l2_capability about{};
  if (const int error = attempt(VIDIOC_QUERYCAP, &about)) {
    calls_.close(descriptor_);
    if (error == ENOTTY) fail(Fault::unavailable, "{} is not a Video4Linux device", path_);
    fail(Fault::unavailable, "cannot open {}: {}", path_, explain(error));
  }
  card_ = text_of(about.card);
  driver_ = text_of(about.driver);
  capabilities_ =
      about.capabilities & V4L2_CAP_DEVICE_CAPS ? about.device_caps : about.capabilities;
}

Device::~Device() {
  calls_.close(descriptor_);
}

int Device::attempt(unsigned long request, void* argument) const noexcept {
  for (;;) {
    errno = 0;
    if (calls_.ioctl(descriptor_, request, argument) >= 0) return 0;
    if (errno != EINTR) return errno != 0 ? errno : EIO;  // libv4l2's plug-ins may not set it.
  }
}

void Device::require(unsigned long request, void* argument, std::string_view action) const {
  if (const int error = attempt(request, argument)) refuse(action, error);
}

void Device::refuse(std::string_view action, int error) const {
  fail(Fault::io, "{} could not {}: {}", path_, action, explain(error));
}

short Device::wait(short events, int timeout_ms) const {
  pollfd wanted{descriptor_, events, 0};
  ::poll(&wanted, 1, timeout_ms);
  return wanted.revents;
}

int Device::exchange_control(unsigned long request, v4l2_ext_control& control) const {
  v4l2_ext_controls list{};
  list.ctrl_class = V4L2_CTRL_ID2CLASS(control.id);
  list.count = 1;
  list.controls = &control;
  return attempt(request, &list);
}

std::optional<v4l2_queryctrl> Device::describe_control(uint32_t id) const {
  v4l2_queryctrl about{};
  about.id = id;
  if (attempt(VIDIOC_QUERYCTRL, &about) != 0 || about.flags & V4L2_CTRL_FLAG_DISABLED) {
    return std::nullopt;
  }
  return about;
}

std::optional<int32_t> Device::control(uint32_t id) const {
  v4l2_ext_control control{};
  control.id = id;
  if (exchange_control(VIDIOC_G_EXT_CTRLS, control) != 0) return std::nullopt;
  return int32_t{control.value};
}

int Device::set_control(uint32_t id, int32_t value) const {
  v4l2_ext_control control{};
  control.id = id;
  control.value = value;
  return exchange_control(VIDIOC_S_EXT_CTRLS, control);
}

}  // namespace fl::v4l2
