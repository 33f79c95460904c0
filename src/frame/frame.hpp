#pragma once

#include <cstdint>
#include <memory>

#include "format/layout.hpp"
#include "frame/buffer.hpp"

namespace fl {

struct Stamp {
  int64_t timestamp = no_timestamp;  ///< Nanoseconds.
  int64_t sequence = 0;
};

/// A shared handle to an image in some memory. Its pixels are reached through an Access.
class Frame {
 public:
  Frame(const ImageSpec& spec, std::shared_ptr<Buffer> buffer)
      : spec_(spec), buffer_(std::move(buffer)) {}
  Frame(const ImageSpec& spec, std::unique_ptr<Storage> storage);

  static Frame allocate(const ImageSpec& spec, Place place, const Layout& layout) {
    return {spec, allocate_storage(layout, place)};
  }
  static Frame allocate(const ImageSpec& spec, Place place) {
    return allocate(spec, place, Layout::aligned(spec));
  }

  const ImageSpec& spec() const { return spec_; }
  Place place() const { return buffer_->storage->place(); }
  const std::shared_ptr<Buffer>& buffer() const { return buffer_; }

  Stamp stamp() const { return {buffer_->timestamp, buffer_->sequence}; }
  void set_stamp(Stamp stamp) const {
    buffer_->timestamp = stamp.timestamp;
    buffer_->sequence = stamp.sequence;
  }

  /// The same pixels under another colour description.
  Frame relabelled(Colour colour) const {
    Frame frame = *this;
    frame.spec_.colour = colour;
    return frame;
  }

 private:
  ImageSpec spec_;
  std::shared_ptr<Buffer> buffer_;
};

}  // namespace fl
