#include "api/boundary.hpp"
#include "base/counters.hpp"
#include "base/log.hpp"
#include "base/spelling.hpp"
#include "frame/gpu.hpp"

using namespace fl;
using namespace fl::api;

static_assert(FL_DEVICE_CPU == device_cpu && FL_DEVICE_AUTO == device_auto);

const char* fl_version() {
  return FRAMELANE_VERSION;
}

void fl_set_log_callback(fl_log_callback callback, void* user) {
  guard([&] {
    if (!callback) return set_log_handler({});
    set_log_handler([=](LogLevel level, const std::string& message) {
      callback(level == LogLevel::warning ? FL_LOG_WARNING : FL_LOG_INFO, message.c_str(), user);
    });
  });
}

int32_t fl_has_log_callback() {
  return has_log_handler();
}

fl_status fl_set_option_spelling(fl_spelling spelling) {
  return guard([&] { set_spelling(to_enum(spelling, Spelling::flags, "fl_spelling")); });
}

fl_status fl_get_counters(fl_counters* counters, size_t struct_size) {
  return guard([&] {
    write_struct({0, allocations.total, allocations.live, registrations.total, registrations.live},
                 counters, struct_size, "fl_counters");
  });
}

fl_status fl_get_format_info(const char* format, fl_format_info* info, size_t struct_size) {
  return guard([&] {
    const PixelFormat& found = find_format(non_null(format, "format"));
    write_struct(
        {0, found.name.c_str(), static_cast<fl_sample_kind>(found.sample_kind),
         found.sample_bytes(), found.samples.bits, found.channels, found.planes,
         found.family == Family::yuv420, found.samples.group(), found.samples.group_bytes()},
        info, struct_size, "fl_format_info");
  });
}

int32_t fl_gpu_count() {
  int count = 0;
  guard([&] { count = gpu_census().count; });
  return count;
}
