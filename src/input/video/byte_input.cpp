#include "input/video/byte_input.hpp"

#include <algorithm>
#include <cstdio>

#include "codec/ffmpeg.hpp"

namespace fl::video {

void ByteInput::Deleter::operator()(AVIOContext* io) const {
  av_freep(static_cast<void*>(&io->buffer));
  avio_context_free(&io);
}

ByteInput::ByteInput(InputFile file) : file_(std::move(file)) {
  if (const std::optional<int64_t> size = file_.remaining()) overlay_ = {.size = *size};
}

AVIOContext* ByteInput::open() {
  const auto read = [](void* opaque, uint8_t* data, int size) {
    auto& self = *static_cast<ByteInput*>(opaque);
    const std::span into(data, static_cast<size_t>(size));
    size_t count = 0;
    try {
      if (!self.failure_) count = self.seekable() ? self.read_file(into) : self.read_pipe(into);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
  };
  const auto seek = [](void* opaque, int64_t offset, int whence) {
    return static_cast<ByteInput*>(opaque)->seek(offset, whence);
  };
  constexpr int buffer_size = 16 << 10;
  auto* const buffer = static_cast<uint8_t*>(ffmpeg::allocated(av_malloc(buffer_size)));
  io_.reset(avio_alloc_context(buffer, buffer_size, 0, this, read, nullptr,
                               seekable() ? +seek : nullptr));
  if (!io_) av_free(buffer);
  position_ = skim_before_ = 0;
  return ffmpeg::allocated(io_.get());
}

void ByteInput::rethrow_failure() {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

size_t ByteInput::read_file(std::span<uint8_t> into) {
  if (file_.stopped()) fail(Fault::io, "reading {} was stopped", file_.name());
  const auto& [size, patch_offset, patch] = overlay_.value();
  into = into.first(std::clamp<int64_t>(size - position_, 0, std::ssize(into)));

  // libavformat parses headers in its own buffer, and reads large payloads past it.
  const std::less<const uint8_t*> before;
  const bool is_payload =
      before(into.data(), io_->buffer) || !before(into.data(), io_->buffer + io_->buffer_size);
  constexpr size_t skimmed_bytes = 4096;
  const bool skims = is_payload && position_ + std::ssize(into) <= skim_before_;
  const std::span wanted = skims ? into.first(std::min(into.size(), skimmed_bytes)) : into;
  const size_t came = file_.peek_at(position_, wanted);

  for (int64_t i = 0; i < std::ssize(patch); ++i) {
    const int64_t at = patch_offset + i - position_;
    if (at >= 0 && at < std::ssize(wanted)) wanted[at] = patch[i];
  }
  const size_t count = came == wanted.size() ? into.size() : came;
  position_ += static_cast<int64_t>(count);
  return count;
}

/// Gives what has come, and waits only if that is nothing.
size_t ByteInput::read_pipe(std::span<uint8_t> into) {
  constexpr int timeout_ms = 50;  // Abandoning is noticed this soon.
  while (!file_.await(Deadline::after_ms(timeout_ms), [&] { file_.available(1); })) {
    if (abandoned_) return 0;
  }
  file_.await(Deadline::after_ms(0), [&] { file_.available(std::ssize(into)); });
  return file_.read(into.first(std::clamp<size_t>(file_.held(), 1, into.size())));
}

int64_t ByteInput::seek(int64_t offset, int whence) {
  if (whence == AVSEEK_SIZE && !hides_size_) return size();
  if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  return position_ = offset;
}

}  // namespace fl::video
