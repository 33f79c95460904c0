#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "format/layout.hpp"
#include "frame/buffer.hpp"

namespace fl {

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

  Stamp stamp() const {
    const std::lock_guard lock(buffer_->stamp_mutex);
    return buffer_->stamp;
  }
  void set_stamp(const Stamp& stamp) const {
    change_stamp([&](Stamp& own) { own = stamp; });
  }
  template <class Change>
  void change_stamp(Change change) const {
    const std::lock_guard lock(buffer_->stamp_mutex);
    change(buffer_->stamp);
  }

  /// The same pixels under another colour description.
  Frame relabelled(Colour colour) const {
    Frame frame = *this;
    frame.spec_.colour = colour;
    return frame;
  }

  /// A rectangle of this frame, sharing its buffer. Throws if it does not lie within.
  Frame region(Point origin, Size size) const;

  /// Where this frame starts in its buffer, unless it is the whole of it.
  const std::optional<Point>& origin() const { return origin_; }

  /// This frame's part of its buffer's planes.
  Image image_in(const Planes& whole) const {
    return {spec_, origin_ ? planes_from(*spec_.format, whole, *origin_) : whole};
  }

 private:
  ImageSpec spec_;
  std::shared_ptr<Buffer> buffer_;
  std::optional<Point> origin_;
};

}  // namespace fl
