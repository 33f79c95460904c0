#include "input/reader_source.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "develop/tags.hpp"
#include "frame/access.hpp"

namespace fl {
namespace {

SourceInfo apply(const SourceOptions& options, SourceInfo info) {
  info.rate = options.rate.value_or(info.rate);
  info.rate_is_known |= options.rate.has_value();
  info.place = Place::host_for(choose_gpu(options.device));
  return labelled(info, options);
}

}  // namespace

ReaderSource::ReaderSource(std::unique_ptr<Reader> reader, const SourceOptions& options,
                           StopFlag stopped)
    : stopped_(std::move(stopped)),
      reader_(std::move(reader)),
      info_(apply(options, reader_->info())),
      limit_(info_.frames.value_or(INT64_MAX)),
      rate_is_given_(options.rate.has_value()),
      pool_(info_.spec, info_.place, reader_->layout(),
            static_cast<int>(std::min<int64_t>(options.buffers, limit_))) {
  reader_->announce();
}

std::optional<Frame> ReaderSource::read(Deadline deadline) {
  if (!await_frame(deadline)) fail(Fault::timeout, "the pipe gave no frame in time");
  if (next_ >= limit_ || *stopped_) return std::nullopt;
  Frame frame = pool_.acquire(deadline);
  const int64_t limit = std::exchange(limit_, 0);  // An end or a failure is final.
  try {
    const Access access(frame, Mode::write);
    if (!reader_->read(next_, access.image())) return std::nullopt;
    attach_tags(frame);
  } catch (const Error&) {
    if (*stopped_) return std::nullopt;  // The frame was cut short on purpose.
    throw;
  }
  limit_ = limit;
  const int64_t index = next_++;
  const std::optional<int64_t> own_time = rate_is_given_ ? std::nullopt : reader_->timestamp();
  frame.set_stamp(
      {own_time.value_or(info_.rate.duration_of(index)), {.index = index}, info_.source_rate()});
  return frame;
}

void ReaderSource::attach_tags(const Frame& frame) {
  const Look own = reader_->look();
  if (own == info_.look) return;
  if (!tags_ || tags_->own != own)
    tags_ = std::make_shared<ChangedTags>(ChangedTags{info_.look, own});
  frame.buffer()->tags = tags_;
}

}  // namespace fl
