#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace fl {

/// Owns a file descriptor, or none if it is negative.
class Descriptor {
 public:
  explicit Descriptor(int value = -1) : value_(value) {}
  Descriptor(Descriptor&& other) noexcept : value_(std::exchange(other.value_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Descriptor() { close(); }

  explicit operator bool() const { return value_ >= 0; }
  int get() const { return value_; }

  /// Returns false, with errno set, if delayed writes failed.
  bool close();

 private:
  int value_;
};

/// errno in words.
std::string last_system_error();

enum class Direction { in, out };

/// Whether a read or a write would now return at once. A negative time limit means none.
bool wait_until_ready(const Descriptor& descriptor, Direction direction, int timeout_ms);

/// After a failed read or write: whether to try again. Waits if the descriptor is non-blocking.
bool retry(const Descriptor& descriptor, Direction direction);

/// Writes one part after the other, in one system call if it can. Returns false with errno set.
bool write_all(const Descriptor& descriptor, std::span<const uint8_t> head,
               std::span<const uint8_t> body);

/// Makes write_some() fail with EAGAIN rather than wait for a pipe's reader. Whoever shares the
/// pipe sees no change.
void make_nonblocking(Descriptor& stream);

/// For a pipe, a socket or a device. Returns how many bytes it took, or -1 with errno set.
int64_t write_some(const Descriptor& stream, std::span<const uint8_t> bytes);

/// A pipe's usual 64 KiB would cost dozens of context switches a frame.
void enlarge_pipe_buffer(const Descriptor& descriptor);

/// Makes a closed pipe or a file size limit fail this thread's writes, instead of killing the
/// process. Only for the library's own threads.
void block_write_signals();

}  // namespace fl
