#include "io/pictures/picture_reader.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "io/pictures/picture_file.hpp"
#include "io/pictures/png.hpp"
#include "io/pictures/pnm.hpp"
#include "io/pictures/tiff.hpp"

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
        first_(pictures_->picture()) {
    if ((options.size && options.size != first_.size) || options.stride || options.offset) {
      fail(Fault::argument,
           "{} has a header and holds a {}x{} picture; leave out the size, stride and offset",
           file_->name(), first_.size.width, first_.size.height);
    }
    info_ = pictures_->interpret(file_->name(), options);
    info_.frames = pictures_->count();

    // Only decoding shows that a file is usable, which should be known before any output is made.
    first_pixels_ = std::make_unique_for_overwrite<uint8_t[]>(layout().bytes());
    pictures_->decode({info_.spec, layout().planes_at(first_pixels_.get())});
  }

  SourceInfo info() const override { return info_; }
  void announce() const override { pictures_->announce(file_->name(), options_); }
  Layout layout() const override { return Layout::continuous(info_.spec); }

  bool await_frame(Deadline deadline) const override {
    return first_pixels_ || file_->await(deadline);
  }

  bool read(int64_t index, const Image& image) override {
    if (first_pixels_) {
      std::copy_n(std::exchange(first_pixels_, {}).get(), layout().bytes(), image.planes[0].data);
      return true;
    }
    if (!pictures_->advance()) return false;
    if (pictures_->picture() != first_) {
      fail(Fault::input, "picture {} of {} is {}, but the first is {}; --frames {} stops before it",
           index + 1, file_->name(), describe(pictures_->picture()), describe(first_), index);
    }
    pictures_->decode(image);
    return true;
  }

 private:
  std::unique_ptr<InputFile> file_;
  std::unique_ptr<PictureFile> pictures_;  ///< Refers to the file.
  SourceOptions options_;
  Picture first_;
  SourceInfo info_;
  std::unique_ptr<uint8_t[]> first_pixels_;  ///< Until they are read.
};

}  // namespace

std::unique_ptr<Reader> try_open_pictures(InputFile& file, const SourceOptions& options) {
  auto held = std::make_unique<InputFile>(std::move(file));
  try {
    if (std::unique_ptr<PictureFile> pictures = open_by_signature(*held, options.frames)) {
      return std::make_unique<PictureReader>(std::move(held), std::move(pictures), options);
    }
  } catch (const BadHeader& error) {
    // Samples can spell a signature by chance.
    if (!options.size || !options.format) throw;
    warn("{}; it is read as headerless frames", error.what());
  }
  file = std::move(*held);
  return nullptr;
}

}  // namespace fl
