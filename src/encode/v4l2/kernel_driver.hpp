#pragma once

#include <memory>

#include "encode/v4l2/driver.hpp"

namespace fl::v4l2 {

/// Whether it is a memory-to-memory device that makes this format. Nothing is changed.
bool encodes(const Device& device, const Coding& coding);

/// An encoder that follows the kernel's stateful encoder interface.
std::unique_ptr<Driver> open_kernel_driver(std::string path, Coding coding,
                                           const Calls& calls = kernel_calls);

}  // namespace fl::v4l2
