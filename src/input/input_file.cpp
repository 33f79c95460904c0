#include "input/input_file.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/path.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace fl {

InputFile::InputFile(const std::string& path, const std::atomic<bool>& stopped)
    : name_(path == "-" ? "standard input" : "'" + path + "'"),
      stopped_(&stopped),
      descriptor_(path == "-" ? open_standard(Direction::in) : open_to_read(path_of(path))) {
  const std::optional<FileStatus> status = descriptor_ ? status_of(descriptor_) : std::nullopt;
  if (!status) fail(Fault::input, "cannot open {}: {}", name_, last_system_error());
  if (status->kind == FileKind::folder) fail(Fault::input, "{} is a folder, not a file", name_);
  if (status->kind == FileKind::regular) unread_ = status->size - position();
  enlarge_pipe_buffer(descriptor_);
}

int64_t InputFile::position() const {
  const int64_t position = seek_by(descriptor_, 0);
  if (position < 0) fail(Fault::io, "cannot seek in {}: {}", name_, last_system_error());
  return position;
}

std::optional<int64_t> InputFile::remaining() const {
  if (!unread_) return std::nullopt;
  return *unread_ + std::ssize(peeked());
}

bool InputFile::await_descriptor() {
  constexpr int timeout_ms = 100;  // A stop is noticed this soon.
  while (!unread_ && !*stopped_) {
    if (wait_until_ready(descriptor_, Direction::in, deadline_.left_ms(timeout_ms))) break;
    timed_out_ = deadline_.passed();
    if (timed_out_) return false;
  }
  return true;
}

std::string_view InputFile::peek(size_t count) {
  fill_buffer(static_cast<int64_t>(count));
  return peeked().substr(0, count);
}

size_t InputFile::peek_at(int64_t offset, std::span<uint8_t> into) {
  const int64_t count = available(offset + std::ssize(into)) - offset;
  if (count <= 0) return 0;
  if (!unread_) return peeked().copy(reinterpret_cast<char*>(into.data()), count, offset);

  const int64_t start = position() - std::ssize(peeked()) + offset;
  int64_t done = 0;
  while (done < count) {
    const int64_t step = read_some_at(descriptor_, start + done, into.subspan(done, count - done));
    if (step == 0) break;
    if (step > 0) {
      done += step;
    } else if (!retry(descriptor_, Direction::in)) {
      fail(Fault::io, "cannot read {}: {}", name_, last_system_error());
    }
  }
  return done;
}

int64_t InputFile::available(int64_t count) {
  if (!unread_) fill_buffer(count);
  return std::min(count, remaining().value_or(std::ssize(peeked())));
}

size_t InputFile::read(std::span<uint8_t> into) {
  const size_t held = peeked().copy(reinterpret_cast<char*>(into.data()), into.size());
  consumed_ += held;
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
    if (unread_ && peeked().empty()) {
      const int64_t jump = std::clamp<int64_t>(*unread_, 0, count - skipped);
      if (seek_by(descriptor_, jump) < 0) continue;
      *unread_ -= jump;
      skipped += jump;
    }
  }
  return skipped;
}

void InputFile::seek(int64_t offset) {
  const int64_t jump = offset - position();
  if (seek_by(descriptor_, jump) < 0) {
    fail(Fault::io, "cannot seek in {}: {}", name_, last_system_error());
  }
  unread_ = unread_.value() - jump;
  buffer_.clear();
  consumed_ = 0;
}

/// The buffer grows with what arrives, and not with what a header claims.
void InputFile::fill_buffer(int64_t count) {
  constexpr int64_t largest_step = 1 << 20;
  while (std::ssize(peeked()) < count) {
    buffer_.erase(0, std::exchange(consumed_, 0));
    const int64_t held = std::ssize(buffer_);
    if (held >= pipe_limit) {
      fail(Fault::input, "reading {} would keep over {} MiB of it in memory; save it as a file",
           name_, pipe_limit >> 20);
    }
    const auto step =
        static_cast<size_t>(std::min({count - held, pipe_limit - held, largest_step}));
    buffer_.resize(held + step);
    const size_t came = read_descriptor({reinterpret_cast<uint8_t*>(&buffer_[held]), step});
    buffer_.resize(held + came);
    if (std::exchange(timed_out_, false)) fail(Fault::timeout, "{} is late", name_);
    if (came < step) break;
  }
}

/// One core copies a cached file more slowly than a GPU encodes it. If any part falls short,
/// nothing counts as read, and reading it in order tells why.
bool InputFile::read_in_parts(std::span<uint8_t> into) {
  constexpr int64_t smallest_part = 512 << 10;
  const int64_t size = std::ssize(into);
  if (size < 2 * smallest_part || unread_.value_or(0) < size || !can_read_in_parallel())
    return false;
  const int64_t parts = std::min<int64_t>(size / smallest_part, std::min(available_cores(), 4));
  const int64_t position = seek_by(descriptor_, 0);
  if (parts < 2 || position < 0 || *stopped_) return false;
  if (!threads_) threads_ = std::make_unique<ThreadPool>();
  std::atomic<int64_t> done = 0;
  threads_->run(static_cast<int>(parts), [&](int part) {
    const int64_t first = size * part / parts;
    done += read_some_at(descriptor_, position + first,
                         into.subspan(first, size * (part + 1) / parts - first));
  });
  return done == size && seek_by(descriptor_, size) >= 0;
}

size_t InputFile::read_descriptor(std::span<uint8_t> into) {
  size_t done = read_in_parts(into) ? into.size() : 0;
  while (done < into.size() && await_descriptor() && !*stopped_) {
    const int64_t count = read_some(descriptor_, into.subspan(done));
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

FaultAfterFrames::FaultAfterFrames(Fault fault, const std::string& cause, int64_t whole)
    : Error(fault, fmt::format("{} {} takes the whole frames before that.", cause,
                               option("frames", whole))),
      cause_length_(cause.size()),
      whole_(whole) {}

FaultAfterFrames FaultAfterFrames::after(int64_t frames) const {
  return {fault(), std::string(what(), cause_length_), frames + whole_};
}

void read_frame(InputFile& file, int64_t index, std::span<uint8_t> bytes) {
  if (const size_t count = file.read(bytes); count < bytes.size()) {
    fail(Fault::input, "{} ended in the middle of a frame: after {}, {} of {} bytes came",
         file.name(), count_of(index, "whole frame"), count, bytes.size());
  }
}

}  // namespace fl
