#include "device.hpp"

#include "cuda_memory.hpp"
#include "values.hpp"

namespace plugin {
namespace {

void try_gpu(int ordinal) {
  const Frame trial({{1, 1}, "u8", Memory::device, ordinal});
}

int first_that_works() try {
  try_gpu(0);
  return 0;
} catch (const Error& reason) {
  GST_INFO("working on the CPU, as %s", reason.what());
  return cpu;
}

}  // namespace

GParamSpec* Device::property() {
  return g_param_spec_string("device", "Device", "auto, cpu, cuda or cuda:N", "auto",
                             changes_when_ready);
}

void Device::set(const GValue* value) {
  const std::lock_guard lock(mutex_);
  name_ = text_in(value);
  ordinal_.reset();
}

void Device::get(GValue* value) {
  const std::lock_guard lock(mutex_);
  g_value_set_string(value, name_.c_str());
}

int Device::ordinal() {
  const std::lock_guard lock(mutex_);
  if (ordinal_) return *ordinal_;
  const std::optional<int> chosen = cli::parse_device(name_);
  if (!chosen) refuse("device is '" + name_ + "', and must be auto, cpu, cuda or cuda:N");
  if (*chosen >= 0) try_gpu(*chosen);
  const int ordinal = *chosen == auto_device ? first_that_works() : *chosen;
  context_ = ordinal == cpu ? nullptr : cuda::primary_context(ordinal);
  return ordinal_.emplace(ordinal);
}

GstObject* Device::context() {
  const std::lock_guard lock(mutex_);
  ordinal();
  return context_.get();
}

void Device::open(GstElement* element) {
  if (GstObject* const shared = context()) cuda::announce(element, shared);
}

bool Device::answer(GstElement* element, GstQuery* query) noexcept try {
  return GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT && cuda::is_built_in() && context() &&
         cuda::answer(element, query, context());
} catch (const std::exception&) {
  return false;  // Opening reports it.
}

}  // namespace plugin
