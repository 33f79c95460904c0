#include "mux/file_tags.hpp"

#include <fmt/format.h>

#include <chrono>

#include "base/text.hpp"
#include "frame/stamp.hpp"

namespace fl {
namespace {

std::string iso_8601(int64_t utc_ns) {
  namespace chrono = std::chrono;
  const auto since_1970 = chrono::floor<chrono::microseconds>(chrono::nanoseconds(utc_ns));
  const auto days = chrono::floor<chrono::days>(since_1970);
  const chrono::year_month_day date{chrono::sys_days(days)};
  const chrono::hh_mm_ss time(since_1970 - days);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", int{date.year()},
                     unsigned{date.month()}, unsigned{date.day()}, time.hours().count(),
                     time.minutes().count(), time.seconds().count(), time.subseconds().count());
}

}  // namespace

NamedTexts file_tags(const NamedTexts& tags, int64_t utc_ns) {
  NamedTexts held;
  if (utc_ns != unknown) held.push_back({"start_utc", iso_8601(utc_ns)});
  for (const auto& [name, value] : tags) {
    if (!name.empty()) held.push_back({printable(name), printable(value)});
  }
  return held;
}

}  // namespace fl
