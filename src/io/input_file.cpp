#include "io/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace fl {

InputFile::InputFile(const std::string& path, const std::atomic<bool>& stopped)
    : name_(path == "-" ? "standard input" : "'" + path + "'"),
      stopped_(&stopped),
      descriptor_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status {};
  if (!descriptor_ || ::fstat(descriptor_.get(), &status) != 0) {
    fail(Fault::input, "cannot open {}: {}", name_, last_system_error());
  }
  if (S_ISDIR(status.st_mode)) fail(Fault::input, "{} is a folder, not a file", name_);
  if (S_ISREG(status.st_mode)) unread_ = status.st_size - ::lseek(descriptor_.get(), 0, SEEK_CUR);
  widen_if_pipe(descriptor_);
}

std::optional<int64_t> InputFile::remaining() const {
  if (!unread_) return std::nullopt;
  return *unread_ + std::ssize(peeked_);
}

std::string_view InputFile::peek(size_t count) {
  if (const size_t held = peeked_.size(); held < count) {
    peeked_.resize(count);
    auto* const end = reinterpret_cast<uint8_t*>(peeked_.data()) + held;
    peeked_.resize(held + read_descriptor({end, count - held}));
  }
  return std::string_view(peeked_).substr(0, count);
}

size_t InputFile::read(std::span<uint8_t> into) {
  const size_t held = std::min(peeked_.size(), into.size());
  std::copy_n(peeked_.begin(), held, into.begin());
  peeked_.erase(0, held);
  return held + read_descriptor(into.subspan(held));
}

int64_t InputFile::skip(int64_t count) {
  std::array<uint8_t, 1 << 16> scratch{};
  int64_t skipped = 0;
  while (skipped < count) {
    const size_t step =
        read(std::span(scratch).first(std::min(count - skipped, std::ssize(scratch))));
    if (step == 0) break;
    skipped += static_cast<int64_t>(step);
    if (unread_ && peeked_.empty()) {
      const int64_t jump = std::clamp<int64_t>(*unread_, 0, count - skipped);
      if (::lseek(descriptor_.get(), jump, SEEK_CUR) < 0) continue;
      *unread_ -= jump;
      skipped += jump;
    }
  }
  return skipped;
}

size_t InputFile::read_descriptor(std::span<uint8_t> into) {
  size_t done = 0;
  while (done < into.size() && !*stopped_) {
    constexpr int patience_ms = 100;
    if (!unread_ && !wait_until_ready(descriptor_, Direction::in, patience_ms)) continue;
    const ssize_t count = ::read(descriptor_.get(), into.data() + done, into.size() - done);
    if (count == 0) break;
    if (count > 0) {
      done += count;
    } else if (!retry(descriptor_, Direction::in)) {
      fail(Fault::io, "cannot read {}: {}", name_, last_system_error());
    }
  }
  if (unread_) *unread_ -= static_cast<int64_t>(done);
  return done;
}

void read_frame(InputFile& file, int64_t index, std::span<uint8_t> bytes) {
  if (const size_t count = file.read(bytes); count < bytes.size()) {
    fail(Fault::input, "{} ended in the middle of a frame: after {}, {} of {} bytes came",
         file.name(), count_of(index, "whole frame"), count, bytes.size());
  }
}

}  // namespace fl
