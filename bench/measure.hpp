#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <random>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "develop/component.hpp"
#include "develop/meter/job.hpp"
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

/// Every colour stage, with an odd crop that leaves nearly all the pixels.
inline fl::Look every_stage(fl::Size size) {
  return {.black = 256,
          .white = 4000,
          .gains = {1.9F, 1, 1.4F},
          .colour_matrix = {1.7F, -0.6F, -0.1F, -0.25F, 1.5F, -0.25F, 0, -0.5F, 1.5F},
          .gamma = fl::Gamma::srgb,
          .crop = {{1, 1}, {size.width - 2, size.height - 2}},
          .flip_x = true,
          .flip_y = true};
}

/// Only right results are timed: throws unless the target is as close to the reference as promised.
inline void verify(fl::DevelopJob job, int frames_before = 0) {
  const fl::ImageSpec spec = job.target.spec;
  const fl::Layout layout = fl::Layout::continuous(spec);
  std::vector<uint8_t> expected(layout.bytes());
  const auto got =
      components_of(std::exchange(job.target, {spec, layout.planes_at(expected.data())}));
  const auto wanted = components_of(job.target);
  fl::MeterState meter{};
  if (job.look.automatic.any()) {
    for (int i = 0; i <= frames_before; ++i)
      fl::measure_on_host({job.source, job.look, &meter, i == 0});
    job.reading = &meter.reading;
  }
  fl::reference::develop(job);

  const bool has_halves = got[0].type == fl::SampleType::f16;
  const float tolerance = spec.format->samples.bits <= 10 ? 1
                          : has_halves                    ? 0x1p-8F
                                                          : full_scale(*spec.format) / 4096;
  for (int c = 0; c < 3; ++c) {
    const int step = c > 0 && spec.format->family == fl::Family::yuv420 ? 2 : 1;
    for (int y = 0; y < spec.size.height / step; ++y) {
      for (int x = 0; x < spec.size.width / step; ++x) {
        if (std::abs(got[c].at(x, y) - wanted[c].at(x, y)) <= tolerance) continue;
        throw std::runtime_error("the result differs from the reference");
      }
    }
  }
}

}  // namespace bench
