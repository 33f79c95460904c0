#include "input/pictures/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "input/pictures/picture_file.hpp"

namespace fl {
namespace {

/// Keeps the first message, which is the nearest to the cause.
[[gnu::format(printf, 4, 0)]] int keep_message(TIFF* /*tiff*/, void* message,
                                               const char* /*module*/, const char* format,
                                               va_list arguments) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (auto& kept = *static_cast<std::string*>(message); kept.empty()) kept = text.data();
  return 1;  // Handled: no global handler is called.
}

template <class Number>
std::vector<double> widen(const void* values, size_t count) {
  const auto* const first = static_cast<const Number*>(values);
  return {first, first + count};
}

std::vector<double> widen(const TIFFField* field, const void* values, size_t count) {
  switch (TIFFFieldDataType(field)) {
    case TIFF_UNDEFINED:
    case TIFF_BYTE: return widen<uint8_t>(values, count);
    case TIFF_SHORT: return widen<uint16_t>(values, count);
    case TIFF_LONG: return widen<uint32_t>(values, count);
    case TIFF_RATIONAL:
    case TIFF_SRATIONAL:
    case TIFF_FLOAT:
    case TIFF_DOUBLE:
      return TIFFFieldSetGetSize(field) == sizeof(float) ? widen<float>(values, count)
                                                         : widen<double>(values, count);
    default: return {};
  }
}

}  // namespace

TiffFile::TiffFile(InputFile& file) : file_(file), bytes_(file.available()) {
  const auto read = [](thandle_t self, void* into, tmsize_t count) -> tmsize_t {
    auto& tiff = *static_cast<TiffFile*>(self);
    if (tiff.position_ >= static_cast<uint64_t>(tiff.bytes_)) return 0;
    try {
      const size_t got =
          tiff.file_.peek_at(static_cast<int64_t>(tiff.position_),
                             {static_cast<uint8_t*>(into), static_cast<size_t>(count)});
      tiff.position_ += got;
      return static_cast<tmsize_t>(got);
    } catch (const std::exception& error) {  // It must not unwind through C.
      tiff.error_ = error.what();
      return -1;
    }
  };
  const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
  const auto seek = [](thandle_t self, toff_t offset, int whence) -> toff_t {
    auto& tiff = *static_cast<TiffFile*>(self);
    const uint64_t base = whence == SEEK_CUR   ? tiff.position_
                          : whence == SEEK_END ? tiff.bytes_
                                               : 0;
    return tiff.position_ = base + offset;
  };
  const auto close = [](thandle_t) { return 0; };
  const auto size = [](thandle_t self) -> toff_t { return static_cast<TiffFile*>(self)->bytes_; };

  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, &warning_);
  constexpr int64_t allowance = 64 << 20;
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), allowance + bytes_);
  // No memory map, and no chopping of a long strip, which would hide its true length.
  tiff_.reset(TIFFClientOpenExt("TIFF", "rmc", this, read, write, seek, close, size, nullptr,
                                nullptr, options.get()));
  if (!tiff_) {
    throw BadHeader(fmt::format("{} has TIFF's signature, but is cut short or damaged: {}", name(),
                                error_.empty() ? "it has no directory" : error_));
  }
}

void TiffFile::enter(uint64_t directory) {
  clear_messages();
  if (directory == 0 || !TIFFSetSubDirectory(handle(), directory)) fail_as_damaged();
}

bool TiffFile::advance() {
  if (TIFFLastDirectory(handle())) return false;
  clear_messages();
  if (!TIFFReadDirectory(handle())) fail_as_damaged();
  return true;
}

std::vector<double> TiffFile::numbers(uint32_t tag) const {
  // How a tag is passed depends on whether, and how, this version of libtiff knows it.
  const TIFFField* const field = TIFFFindField(handle(), tag, TIFF_ANY);
  if (!field) return {};
  const void* values = nullptr;
  uint32_t count = std::max(TIFFFieldReadCount(field), 0);
  alignas(double) std::array<uint8_t, sizeof(double)> single{};
  int found = 0;
  if (TIFFFieldPassCount(field) && TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    found = TIFFGetField(handle(), tag, &count, &values);
  } else if (TIFFFieldPassCount(field)) {
    uint16_t short_count = 0;
    found = TIFFGetField(handle(), tag, &short_count, &values);
    count = short_count;
  } else if (count == 1) {
    found = TIFFGetField(handle(), tag, single.data());
    values = single.data();
  } else {
    found = TIFFGetField(handle(), tag, &values);
  }
  return found && values ? widen(field, values, count) : std::vector<double>{};
}

void TiffFile::fail_as_damaged() const {
  const std::string& reason = error_.empty() ? warning_ : error_;
  fail(Fault::input, "{} is cut short or damaged{}{}", name(), reason.empty() ? "" : ": ", reason);
}

}  // namespace fl
