#include "input/video/video.hpp"

namespace fl::video {

Video::Video(InputFile file, const AVInputFormat& format, bool live)
    : demuxer_(std::move(file), format),
      playback_(std::make_unique<Playback>(
          demuxer_, DecoderOptions{.low_latency = live && !demuxer_.is_file()})) {
  do {
    current_ = playback_->next();
    if (!current_) {
      fail(Fault::input,
           "{} has no frame that can be decoded; it is damaged or cut short, or claims too large a "
           "size",
           demuxer_.name());
    }
    if (++current_position_ == 0) first_packet_ = current_->packet;
  } while (!current_->picture);
  first_position_ = current_position_;
  first_ = {current_->packet, current_->ticks, current_->bytes,
            ffmpeg::Owned<AVFrame>(ffmpeg::allocated(av_frame_clone(current_->picture.get())))};
}

/// The new decoder must see the start, where a raw stream may have its only parameter sets.
const Shown* Video::change_decoder(const DecoderOptions& options) {
  auto playback = std::make_unique<Playback>(demuxer_, options);
  reachable_.reset();
  current_.reset();
  playback_ = std::move(playback);
  return at(first_position_);
}

const FrameIndex& Video::index() {
  if (index_) return *index_;
  reachable_.reset();
  return index_.emplace(demuxer_, *playback_, first_packet_);
}

void Video::start_at(std::span<const Bookmark> keys) {
  reachable_.reset();
  current_.reset();
  current_position_ = -1;
  demuxer_.seek(keys);
  playback_->restart();
}

const Shown* Video::play_to(int64_t position) {
  reachable_.reset();  // In case this throws.
  while (current_position_ < position) {
    std::optional<Shown> shown = playback_->next();
    if (!shown) break;
    const std::optional<int64_t> own =
        index_ ? index_->position_of(shown->packet) : current_position_ + 1;
    // The place of a frame that never left the decoder is a guess, which may be too early.
    if (!own || (*own > position && !shown->picture)) continue;
    if (index_) shown->ticks = index_->ticks(*own);
    current_ = std::move(shown);
    current_position_ = *own;
  }
  reachable_ = position;
  if (current_position_ == position) return &current_.value();
  return index_ || current_position_ > position ? &damaged_ : nullptr;
}

const Shown* Video::at(int64_t position) {
  if (current_ && current_->picture && position == current_position_) return &*current_;
  if (!index_) {
    if (!reachable_) start_at({&demuxer_.first(), 1});
    return play_to(position);
  }
  if (position >= index_->size()) return nullptr;

  std::span<const Bookmark> keys = index_->keys_for(position);
  const int64_t key = keys.back().number;
  if (!reachable_ || position < *reachable_ || key > demuxer_.next_number()) start_at(keys);
  // Not all that a container calls a key frame is one, as with a gradual intra refresh. So a
  // frame counts as damaged only if decoding from before its GOP does not give it either.
  for (size_t back = 1;; back *= 2) {
    const Shown* const shown = play_to(position);
    const int64_t anchor = playback_->anchor().value_or(INT64_MAX);
    if (shown->picture || anchor < key || anchor == 0) return shown;
    keys = keys.first(keys.size() > back ? keys.size() - back : 1);
    start_at(keys);
  }
}

}  // namespace fl::video
