#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <random>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "develop/reference/develop.hpp"
#include "format/layout.hpp"

namespace bench {

inline constexpr fl::Size reference_size{2064, 1544};

/// Takes turns between the contenders, so that a drifting clock or a noisy neighbour hits all
/// alike, and gives each one's median. A contender returns its own measurement. Round one is a
/// warm-up.
inline std::vector<double> medians(int rounds,
                                   const std::vector<std::function<double()>>& contenders) {
  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = 0; round <= rounds; ++round) {
    for (size_t i = 0; i < contenders.size(); ++i) {
      const double sample = contenders[i]();
      if (round > 0) samples[i].push_back(sample);
    }
  }
  std::vector<double> result;
  for (std::vector<double>& each : samples) {
    std::sort(each.begin(), each.end());
    result.push_back(each[each.size() / 2]);
  }
  return result;
}

/// A contender that runs `work`, which handles `count` items, and gives microseconds for each.
inline std::function<double()> wall_time(int count, std::function<void()> work) {
  return [count, work = std::move(work)] {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    return time.count() / count;
  };
}

inline void report(std::string_view what, double microseconds, std::string_view remark = "") {
  fmt::print("  {:<48}{:>10.2f} us  {}\n", what, microseconds, remark);
}

inline std::string speed_up(double peer, double ours) {
  return fmt::format("{:.2f}x as fast", peer / ours);
}

inline std::vector<uint8_t> random_bytes(size_t count) {
  std::vector<uint8_t> bytes(count);
  std::mt19937 random(1);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
  return bytes;
}

inline fl::Image packed(const char* format, fl::Size size, void* bytes) {
  const fl::ImageSpec spec{&fl::find_format(format), size};
  return {spec, fl::Layout::continuous(spec).planes_at(static_cast<uint8_t*>(bytes))};
}

/// Only right results are timed: throws unless the packed target is within a level of the
/// reference.
inline void verify(fl::DevelopJob job) {
  std::vector<uint8_t> expected(fl::Layout::continuous(job.target.spec).bytes());
  const uint8_t* const result = job.target.planes[0].data;
  job.target = packed(job.target.spec.format->name.c_str(), job.target.spec.size, expected.data());
  fl::reference::develop(job);
  if (!std::equal(expected.begin(), expected.end(), result,
                  [](int a, int b) { return std::abs(a - b) <= 1; })) {
    throw std::runtime_error("the result differs from the reference");
  }
}

}  // namespace bench
