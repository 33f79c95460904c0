#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/deadline.hpp"
#include "base/error.hpp"
#include "base/posix.hpp"
#include "base/thread_pool.hpp"

namespace fl {

/// A file or a pipe, read straight into the caller's memory.
class InputFile {
 public:
  static constexpr int64_t pipe_limit = int64_t{1} << 29;

  /// "-" is standard input. A pipe seems to end once `stopped` is set.
  InputFile(const std::string& path, const std::atomic<bool>& stopped);

  /// For messages: the quoted path, or "standard input".
  const std::string& name() const { return name_; }

  bool stopped() const { return *stopped_; }

  /// The bytes not yet read. A pipe does not know.
  std::optional<int64_t> remaining() const;

  /// For a command in a message: the quoted path of a file, or "FILE" for a pipe.
  std::string name_in_commands() const { return unread_ && name_[0] == '\'' ? name_ : "FILE"; }

  /// Waits until a pipe has given all that `look_ahead` peeks at, or has ended. Returns false if
  /// the deadline comes first, and keeps what has arrived. Errors in the input are left for the
  /// later read to report.
  template <class LookAhead>
  bool await(Deadline deadline, LookAhead look_ahead) {
    // Without a limit the reading itself waits, and needs no copy of the bytes.
    if (unread_ || deadline.left_ms(INT32_MAX) == INT32_MAX) return true;
    deadline_ = deadline;
    bool in_time = true;
    try {
      look_ahead();
    } catch (const Error& error) {
      in_time = error.fault() != Fault::timeout;
    } catch (...) {
      deadline_ = {};
      throw;
    }
    deadline_ = {};
    return in_time;
  }

  /// How many bytes have been peeked at, and so can be had without a wait.
  size_t held() const { return peeked().size(); }

  /// The next `count` bytes, or all that are left, without consuming them.
  std::string_view peek(size_t count);

  /// Copies what lies `offset` bytes ahead, without consuming it. Returns how many bytes there
  /// were.
  size_t peek_at(int64_t offset, std::span<uint8_t> into);

  /// How many of the next `count` bytes exist. To know, a pipe must keep them in memory, so this
  /// and the peeks throw beyond `pipe_limit`.
  int64_t available(int64_t count = INT64_MAX);

  /// Fills `into`, unless the input ends first. Returns how many bytes came.
  size_t read(std::span<uint8_t> into);

  /// Returns how many bytes there were to skip.
  int64_t skip(int64_t count);

  /// For a file, not a pipe: the offset of the next byte that read() gives, and a move to another.
  int64_t tell() const { return position() - std::ssize(peeked()); }
  void seek(int64_t offset);

 private:
  int64_t position() const;
  std::string_view peeked() const { return std::string_view(buffer_).substr(consumed_); }
  bool await_descriptor();
  void fill_buffer(int64_t count);
  size_t read_descriptor(std::span<uint8_t> into);
  bool read_in_parts(std::span<uint8_t> into);

  std::string name_;
  const std::atomic<bool>* stopped_;
  Descriptor descriptor_;
  std::optional<int64_t> unread_;  ///< In the file, beyond what was peeked.
  std::string buffer_;
  size_t consumed_ = 0;  ///< Of the buffer.
  Deadline deadline_;    ///< During await().
  bool timed_out_ = false;
  std::unique_ptr<ThreadPool> threads_;
};

/// A fault that lies after some whole frames. The message ends with the option that reads only
/// those.
struct FaultAfterFrames : Error {
  FaultAfterFrames(Fault fault, const std::string& cause, int64_t whole);

  /// The same, as seen from a sequence in which `frames` came before this file.
  FaultAfterFrames after(int64_t frames) const;

 private:
  size_t cause_length_;
  int64_t whole_;
};

/// Reads all the bytes of frame number `index`, or throws.
void read_frame(InputFile& file, int64_t index, std::span<uint8_t> bytes);

}  // namespace fl
