#pragma once

#include <tiffio.h>

#include <memory>
#include <string>
#include <vector>

#include "base/immovable.hpp"
#include "input/input_file.hpp"

namespace fl {

/// Opens an input with libtiff, and only peeks at it. libtiff's messages are kept in this object,
/// and its global handlers are left to the host.
class TiffFile : Immovable {
 public:
  /// Enters the first directory, or throws BadHeader.
  explicit TiffFile(InputFile& file);

  TIFF* handle() const { return tiff_.get(); }
  InputFile& input() const { return file_; }
  const std::string& name() const { return file_.name(); }
  int64_t bytes() const { return bytes_; }

  /// The offset of the current directory.
  uint64_t directory() const { return TIFFCurrentDirOffset(handle()); }
  void enter(uint64_t directory);

  /// Enters the next directory of the chain, if there is one.
  bool advance();

  /// Whether the current directory is a preview or a mask of another.
  bool is_secondary() const { return field<uint32_t>(TIFFTAG_SUBFILETYPE) & ~FILETYPE_PAGE; }

  /// One of TIFF's own single numbers, or its default. The type must be the one libtiff documents.
  template <class Number>
  Number field(uint32_t tag) const {
    Number value{};
    TIFFGetFieldDefaulted(handle(), tag, &value);
    return value;
  }

  /// The values of an extension's tag, such as DNG's; none if it is absent. A fraction whose
  /// denominator is zero reads as 0.
  std::vector<double> numbers(uint32_t tag) const;

  /// Forgets libtiff's messages so far.
  void clear_messages() { error_ = warning_ = {}; }
  bool warned() const { return !warning_.empty(); }
  bool failed() const { return !error_.empty(); }

  /// Throws with libtiff's own reason.
  [[noreturn]] void fail_as_damaged() const;

 private:
  InputFile& file_;
  int64_t bytes_;
  uint64_t position_ = 0;
  std::string error_;
  std::string warning_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace fl
