#include "input/pictures/picture_reader.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "input/pictures/picture_file.hpp"
#include "input/pictures/png.hpp"
#include "input/pictures/pnm.hpp"
#include "input/pictures/tiff.hpp"

namespace fl {
namespace {

std::unique_ptr<PictureFile> open_by_signature(InputFile& file, int64_t wanted) {
  if (is_pnm(file)) return open_pnm(file, wanted);
  if (is_png(file)) {
#if FRAMELANE_HAS_FFMPEG
    return open_png(file, wanted);
#else
    fail(Fault::unavailable, "{} is PNG, and this build has no FFmpeg to read it", file.name());
#endif
  }
  if (is_tiff(file)) {
#if FRAMELANE_HAS_TIFF
    return open_tiff(file, wanted);
#else
    fail(Fault::unavailable,
         "{} is TIFF or DNG, and this build has no libtiff to read it; build with "
         "-DFRAMELANE_TIFF=ON",
         file.name());
#endif
  }
  return nullptr;
}

class PictureReader final : public Reader {
 public:
  PictureReader(std::unique_ptr<InputFile> file, std::unique_ptr<PictureFile> pictures,
                const SourceOptions& options)
      : file_(std::move(file)),
        pictures_(std::move(pictures)),
        options_(options),
        first_(pictures_->picture()),
        current_(pictures_->interpret(file_->name(), options)),
        info_(current_) {
    info_.spec = first_.orientation.upright(current_.spec);
    info_.frames = pictures_->count();
    const bool other_size =
        options.size && options.size != first_.size && options.size != info_.spec.size;
    if (other_size || options.stride || options.offset) {
      fail(Fault::argument,
           "{} has a header and holds a {}x{} picture; leave out the size, stride and offset",
           file_->name(), first_.size.width, first_.size.height);
    }

    // Only decoding shows that a file is usable, which should be known before any output is made.
    first_pixels_ = std::make_unique_for_overwrite<uint8_t[]>(layout().bytes());
    decode({info_.spec, layout().planes_at(first_pixels_.get())});
  }

  SourceInfo info() const override { return info_; }
  void announce() const override { pictures_->announce(file_->name(), options_); }
  Layout layout() const override { return Layout::continuous(info_.spec); }
  Look look() const override { return current_.look; }
  std::optional<int64_t> timestamp() const override { return pictures_->timestamp(); }

  bool await_frame(Deadline deadline) override {
    return first_pixels_ || file_->await(deadline, [&] { pictures_->look_ahead(); });
  }

  bool read(int64_t index, const Image& image) override {
    if (first_pixels_) {
      std::copy_n(std::exchange(first_pixels_, {}).get(), layout().bytes(), image.planes[0].data);
      return true;
    }
    if (!pictures_->advance()) return false;
    const Picture picture = pictures_->picture();
    const bool same_kind = picture.channels == first_.channels && picture.deep() == first_.deep();
    if (same_kind) current_ = pictures_->interpret(file_->name(), options_);
    if (!same_kind || !picture.orientation.upright(current_.spec).same_shape(info_.spec)) {
      throw FaultAfterFrames(
          Fault::input,
          fmt::format("picture {} of {} is {}{}, but the first is {}.", index + 1, file_->name(),
                      describe(picture),
                      picture.orientation == first_.orientation ? "" : " in another orientation",
                      describe(first_)),
          index);
    }
    decode(image);
    return true;
  }

 private:
  void decode(const Image& image) {
    const Orientation orientation = pictures_->picture().orientation;
    if (orientation == Orientation{}) return pictures_->decode({current_.spec, image.planes});
    const Layout stored_layout = Layout::continuous(current_.spec);
    if (!stored_) stored_ = std::make_unique_for_overwrite<uint8_t[]>(stored_layout.bytes());
    const Image stored{current_.spec, stored_layout.planes_at(stored_.get())};
    pictures_->decode(stored);
    orientation.turn(stored, image);
  }

  std::unique_ptr<InputFile> file_;
  std::unique_ptr<PictureFile> pictures_;  ///< Refers to the file.
  SourceOptions options_;
  Picture first_;
  SourceInfo current_;                       ///< Of the current picture, as it is stored.
  SourceInfo info_;                          ///< Of the first, upright.
  std::unique_ptr<uint8_t[]> first_pixels_;  ///< Until they are read.
  std::unique_ptr<uint8_t[]> stored_;        ///< A picture before it is turned.
};

}  // namespace

std::unique_ptr<Reader> try_open_pictures(InputFile& file, const SourceOptions& options) {
  auto held = std::make_unique<InputFile>(std::move(file));
  try {
    if (std::unique_ptr<PictureFile> pictures = open_by_signature(*held, options.frames)) {
      return std::make_unique<PictureReader>(std::move(held), std::move(pictures), options);
    }
  } catch (const BadHeader& error) {
    // A headerless file's first samples can match a signature by chance.
    if (!options.size || !options.format) throw;
    warn("{}; it is read as headerless frames", error.what());
  }
  file = std::move(*held);
  return nullptr;
}

}  // namespace fl
