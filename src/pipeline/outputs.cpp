#include "pipeline/outputs.hpp"

#include "io/publisher.hpp"
#include "io/write_behind.hpp"

namespace fl {

Outputs::Outputs(const std::string& path, const OutputOptions& options, const Container& container,
                 const Track& track, const std::string& address, PacketCallback callback)
    : callback_(std::move(callback)) {
  if (is_url(path)) {
    publishers_.push_back(open_publisher(path, track));
  } else if (!path.empty()) {
    file_ = open_sink(path, options, container, track);
    // Uncompressed frames are too large to copy once more.
    if (options.live && is_video(track.codec)) file_ = write_behind(std::move(file_), track.rate);
  }
  if (!address.empty()) publishers_.push_back(open_publisher(address, track));
}

template <class Step>
void Outputs::on_file(Step step) {
  if (!file_ || file_failed_) return;
  file_failed_ = true;
  step(*file_);
  file_failed_ = false;
}

void Outputs::store(const Packet& packet, int64_t time) {
  on_file([&](Sink& file) { file.write(packet, time); });
  stored_any_ = true;
  for (const auto& publisher : publishers_) publisher->write(packet, time);
}

void Outputs::notify(const Packet& packet, int64_t time) {
  if (!callback_ || callback_failed_) return;
  callback_failed_ = true;
  callback_(packet, time);
  callback_failed_ = false;
}

void Outputs::idle() {
  on_file([](Sink& file) { file.idle(); });
}

void Outputs::close(Outcome outcome) {
  // An unclosed file removes itself, which suits one that failed before its first frame.
  if (outcome == Outcome::complete || stored_any_) {
    try {
      on_file([&](Sink& file) { file.close(outcome); });
    } catch (...) {
      file_->close(Outcome::damaged);
      throw;
    }
    if (file_failed_) file_->close(Outcome::damaged);
  }
  for (const auto& publisher : publishers_) publisher->close(outcome);
}

}  // namespace fl
