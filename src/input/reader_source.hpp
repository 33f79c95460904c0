#pragma once

#include "frame/pool.hpp"
#include "input/reader.hpp"

namespace fl {

/// A reader's frames, as fast as they are asked for, in a pool of their own. Reading in order
/// leaves out the damaged ones, counts them as corrupt, and names them in a warning.
class ReaderSource final : public Source {
 public:
  /// `name` is the one that was opened.
  ReaderSource(std::unique_ptr<Reader> reader, const std::string& name,
               const SourceOptions& options, StopFlag stopped);

  const SourceInfo& info() const override { return info_; }
  SourceStats stats() const override { return {.frames = given_, .corrupt = damaged_}; }
  std::optional<Frame> read(Deadline deadline) override;
  bool can_seek() const override { return !is_stream_; }
  std::optional<int64_t> length() override;
  Frame read_at(int64_t index, Deadline deadline) override;
  void seek(int64_t index) override;
  void stop() noexcept override { *stopped_ = true; }

  /// Waits until the next frame's bytes have arrived or the input has ended. Returns false if the
  /// deadline comes first.
  bool await_frame(Deadline deadline) { return has_ended() || reader_->await_frame(deadline); }

  /// Makes the next read give this frame. It is for the simulator, which can give any.
  void skip_to(int64_t index) { reader_next_ = next_ = index; }

 private:
  bool has_ended() const { return ended_ || next_ >= limit_; }
  void prepare_jump(int64_t index, int64_t beyond_last);
  bool fill(int64_t index, const Frame& frame);
  void attach_tags(const Frame& frame);
  void report_damage();

  StopFlag stopped_;
  std::unique_ptr<Reader> reader_;
  std::string name_;  ///< For messages.
  bool is_stream_;
  SourceInfo info_;
  int64_t limit_;
  bool rate_is_given_;
  std::shared_ptr<const ChangedTags> tags_;  ///< The latest.
  int64_t next_ = 0;
  std::optional<int64_t> reader_next_ = 0;  ///< Not known after a failure.
  bool ended_ = false;
  int64_t unreported_damage_ = 0;  ///< The frames just before the next.
  std::atomic<int64_t> given_ = 0;
  std::atomic<int64_t> damaged_ = 0;

  int buffers_;
  bool pool_is_small_;  ///< It is enough for a short input that is read once.
  Pool pool_;
};

}  // namespace fl
