#include <gtest/gtest.h>

#include "pipeline/statistics.hpp"

namespace fl {
namespace {

TEST(LatencyHistogram, PercentilesAreWithinOnePercent) {
  LatencyHistogram histogram;
  EXPECT_EQ(histogram.percentile_ms(0.5), 0);
  for (int i = 1; i <= 1000; ++i) histogram.add(std::chrono::microseconds(10 * i));
  EXPECT_NEAR(histogram.percentile_ms(0.5), 5.0, 0.05);
  EXPECT_NEAR(histogram.percentile_ms(0.99), 9.9, 0.099);
  histogram.add(std::chrono::hours(100));
  EXPECT_EQ(histogram.max_ms(), 3.6e8);
}

}  // namespace
}  // namespace fl
