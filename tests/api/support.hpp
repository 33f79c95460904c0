#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <framelane/framelane.hpp>
#include <string_view>

#include "support/needs.hpp"

namespace testing_support {

inline testing::AssertionResult refused(fl_status status, fl_status wanted,
                                        std::string_view words) {
  const std::string_view message = fl_last_error();
  if (status == wanted && message.find(words) != std::string_view::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << status << ": " << message;
}

template <class Action>
fl_status status_of(Action action) {
  try {
    action();
  } catch (const framelane::Error& error) {
    return error.status();
  }
  return FL_OK;
}

/// Sets every byte of a one-plane, one-byte frame in host memory.
inline void paint(const framelane::Frame& frame, int level) {
  const framelane::WriteAccess pixels = frame.write();
  const auto [width, height] = frame.spec().size;
  for (int y = 0; y < height; ++y) std::memset(pixels.row(y), level, width);
}

}  // namespace testing_support

#define EXPECT_STATUS(status, words, call) \
  EXPECT_TRUE(testing_support::refused(call, status, words))
#define EXPECT_ERROR(status, words, ...) \
  EXPECT_STATUS(status, words, testing_support::status_of([&] { __VA_ARGS__; }))
