#include "compute/arena.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace fl::compute {
namespace {

TEST(Arena, LaysOutWhatItMeasured) {
  Arena measure;
  EXPECT_EQ(measure.take<uint8_t>(257), nullptr);
  EXPECT_EQ(measure.take<int32_t>(3), nullptr);
  ASSERT_EQ(measure.used(), 512U + 12);

  std::vector<uint8_t> block(measure.used());
  Arena arena(block.data());
  EXPECT_EQ(arena.take<uint8_t>(257), block.data());
  EXPECT_EQ(static_cast<void*>(arena.take<int32_t>(3)), &block[512]);
  EXPECT_EQ(arena.used(), block.size());
}

}  // namespace
}  // namespace fl::compute
