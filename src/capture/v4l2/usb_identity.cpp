#include "capture/v4l2/usb_identity.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <fstream>

namespace fl::v4l2 {

UsbIdentity usb_identity(const Device& device) {
  struct stat node {};
  if (::fstat(device.descriptor(), &node) != 0) return {};
  // The node's device is a USB interface, whose parent has the descriptors.
  const auto attribute = [&](const char* name) {
    std::ifstream file(fmt::format("/sys/dev/char/{}:{}/device/../{}", major(node.st_rdev),
                                   minor(node.st_rdev), name));
    std::string line;
    std::getline(file, line);
    return line;
  };
  if (attribute("idVendor").empty()) return {};
  return {attribute("serial"), attribute("manufacturer"), attribute("bcdDevice")};
}

}  // namespace fl::v4l2
