#include "api/boundary.hpp"

#include <array>
#include <new>
#include <span>
#include <string_view>
#include <system_error>

#include "base/passwords.hpp"

namespace fl::api {
namespace {

/// An array, so that reporting cannot fail and works while a thread or the process ends.
thread_local std::array<char, 8192> last_message{};

fl_status status_of(Fault fault) {
  switch (fault) {
    case Fault::argument: return FL_ERROR_ARGUMENT;
    case Fault::input: return FL_ERROR_INPUT;
    case Fault::unavailable: return FL_ERROR_UNAVAILABLE;
    case Fault::io: return FL_ERROR_IO;
    case Fault::gpu: return FL_ERROR_GPU;
    case Fault::memory: return FL_ERROR_MEMORY;
    case Fault::timeout: return FL_ERROR_TIMEOUT;
    case Fault::deadlock: return FL_ERROR_DEADLOCK;
    case Fault::gl: return FL_ERROR_GL;
    case Fault::internal: break;
  }
  return FL_ERROR_INTERNAL;
}

fl_status report(fl_status status, std::string_view message) {
  const size_t size = message.copy(last_message.data(), last_message.size() - 1);
  last_message[hide_passwords({last_message.data(), size}).size()] = '\0';
  return status;
}

}  // namespace

fl_status report_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(status_of(error.fault()), error.what());
  } catch (const std::bad_alloc&) {
    return report(FL_ERROR_MEMORY, "host memory ran out");
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::resource_unavailable_try_again) {  // As std::thread says it.
      return report(
          FL_ERROR_MEMORY,
          "a thread could not be started: the process is at its limit of threads or of memory");
    }
    return report(FL_ERROR_IO, error.what());
  } catch (const std::exception& error) {
    return report(FL_ERROR_INTERNAL, error.what());
  } catch (...) {
    return report(FL_ERROR_INTERNAL, "an unknown exception was thrown");
  }
}

void validate_struct_size(size_t size, const char* name) {
  constexpr size_t implausible = 4096;
  if (size <= sizeof(size_t) || size >= implausible || size % sizeof(int32_t) != 0) {
    fail(Fault::argument,
         "{} is not a size that {} has ever had; pass its sizeof, and fill an "
         "input struct with its _init call first",
         size, name);
  }
}

void validate_unknown_tail(const void* given, size_t known_size, size_t size, const char* name) {
  const auto tail =
      std::span(static_cast<const uint8_t*>(given), size).subspan(std::min(size, known_size));
  if (std::ranges::any_of(tail, [](uint8_t byte) { return byte != 0; })) {
    fail(Fault::unavailable, "this {} sets a field that is newer than framelane {}", name,
         fl_version());
  }
}

}  // namespace fl::api

const char* fl_last_error() {
  return fl::api::last_message.data();
}
