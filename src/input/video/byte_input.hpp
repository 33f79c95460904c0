#pragma once

extern "C" {
#include <libavformat/avio.h>
}

#include <atomic>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "base/immovable.hpp"
#include "input/input_file.hpp"

namespace fl::video {

/// Changes to a file as libavformat sees it. The file itself is never written.
struct Overlay {
  int64_t size = 0;  ///< What lies beyond is hidden.
  int64_t patch_offset = 0;
  std::string patch{};
};

/// An InputFile as libavformat's only input. A file that is growing keeps the size that it had when
/// it was opened.
class ByteInput : Immovable {
 public:
  explicit ByteInput(InputFile file);

  InputFile& file() { return file_; }
  const std::string& name() const { return file_.name(); }
  bool seekable() const { return overlay_.has_value(); }
  int64_t size() const { return overlay_.value().size; }
  void set_overlay(Overlay overlay) { overlay_ = std::move(overlay); }

  /// A new context at the start of the input. It replaces the one before.
  AVIOContext* open();

  /// If libavformat knows the size, it prints where a packet would reach beyond it.
  void hide_size(bool hides) { hides_size_ = hides; }

  /// Large packets that end before this offset get only their first bytes, and the rest is left
  /// undefined. Listing a lossless file's packets then reads little of it.
  void skim_before(int64_t offset) { skim_before_ = offset; }

  /// Ends a read that waits for a pipe. Any thread may call it.
  void abandon() { abandoned_ = true; }

  /// Exceptions cannot cross libavformat. This throws the one that ended its latest call, if any.
  void rethrow_failure();

 private:
  struct Deleter {
    void operator()(AVIOContext* io) const;
  };

  size_t read_file(std::span<uint8_t> into);
  size_t read_pipe(std::span<uint8_t> into);
  int64_t seek(int64_t offset, int whence);

  InputFile file_;
  std::optional<Overlay> overlay_;
  std::unique_ptr<AVIOContext, Deleter> io_;
  bool hides_size_ = false;
  int64_t position_ = 0;
  int64_t skim_before_ = 0;
  std::atomic<bool> abandoned_ = false;
  std::exception_ptr failure_;
};

}  // namespace fl::video
