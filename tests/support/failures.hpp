#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "base/error.hpp"

namespace testing_support {

template <class Action>
testing::AssertionResult fails(fl::Fault fault, std::string_view words, Action action) {
  try {
    action();
  } catch (const fl::Error& error) {
    if (error.fault() == fault && std::string_view(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "fault " << static_cast<int>(error.fault()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it succeeded";
}

}  // namespace testing_support

#define EXPECT_FAULT(fault, words, ...) \
  EXPECT_TRUE(testing_support::fails(fl::Fault::fault, words, [&] { __VA_ARGS__; }))
