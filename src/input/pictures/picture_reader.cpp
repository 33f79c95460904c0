#include "input/pictures/picture_reader.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "input/pictures/float_levels.hpp"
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
      : file_(std::move(file)), pictures_(std::move(pictures)), options_(options) {
    // Of a sequence's later files, the length may be all that is wanted.
    const bool describes_input = options.frames_before == 0;
    find_first(describes_input);
    info_.frames = pictures_->count();
    if (describes_input && info_.spec.format->sample_kind == SampleKind::floating) measure_levels();
    const int64_t count = info_.frames.value_or(0);
    if (const std::string cause = pictures_->lost_end();
        !cause.empty() && (options.frames == 0 || options.frames > count)) {
      warn("all after the first {} of {} is lost: {}", count_of(count, "frame"), file_->name(),
           cause);
    }
  }

  SourceInfo info() const override { return info_; }
  Layout layout() const override { return Layout::continuous(info_.spec); }
  Look look() const override { return look_; }
  std::optional<int64_t> timestamp() const override { return timestamp_; }

  void announce() const override {
    for (const std::string& warning : warnings_) warn("{}", warning);
    if (options_.format || first_.floating || info_.spec.format->family != Family::mono) return;
    inform("{} is read as grey; if it is a mosaic, give its pattern and depth, such as {}",
           file_->name(),
           option("format", tightest_format(find_format("rggb8"), first_.largest).name));
  }

  bool await_frame(Deadline deadline) override {
    return first_pixels_ || file_->await(deadline, [&] { pictures_->look_ahead(); });
  }

  bool read(int64_t index, const Image& image) override {
    if (first_pixels_ && index == first_index_) {
      std::copy_n(std::exchange(first_pixels_, {}).get(), layout().bytes(), image.planes[0].data);
      look_ = info_.look;
      timestamp_ = first_timestamp_;
      return true;
    }
    try {
      if (index == info_.frames || !pictures_->select(index)) return false;
      const SourceInfo own = interpret_like_first(index);
      decode(own.spec, image);
      look_ = first_.floating ? info_.look : own.look;
      timestamp_ = pictures_->timestamp();
      return true;
    } catch (const Error& error) {
      if (!can_go_on_after(error)) throw;
      throw DamagedFrame(error.what());
    }
  }

  std::optional<int64_t> length() override {
    return file_->remaining() ? info_.frames : std::nullopt;
  }

  /// read() finds any picture by its index.
  void seek(int64_t /*index*/) override {}

 private:
  using Pixels = std::unique_ptr<uint8_t[]>;

  Pixels allocate() const { return std::make_unique_for_overwrite<uint8_t[]>(layout().bytes()); }
  Image image_in(const Pixels& pixels) const {
    return {info_.spec, layout().planes_at(pixels.get())};
  }

  bool can_go_on_after(const Error& error) const {
    return is_damage(error) && pictures_->count() && !file_->stopped();
  }

  /// The first picture that can be saved describes the input. Only decoding shows that one is
  /// usable, which should be known before any output is made.
  void find_first(bool decodes) {
    std::optional<Error> first_damage;
    for (; first_index_ != pictures_->count(); ++first_index_) {
      try {
        pictures_->select(first_index_);
        first_ = pictures_->picture();
        const SourceInfo own = pictures_->interpret(file_->name(), options_);
        info_ = own;
        info_.spec = first_.orientation.upright(own.spec);
        refuse_other_shape();
        first_timestamp_ = pictures_->timestamp();
        warnings_ = pictures_->warnings(options_);
        if (decodes) {
          first_pixels_ = allocate();
          decode(own.spec, image_in(first_pixels_));
        }
        return;
      } catch (const Error& error) {
        if (!can_go_on_after(error)) throw;
        if (!first_damage) first_damage = error;
        stored_.reset();
      }
    }
    throw Error(first_damage.value());
  }

  void refuse_other_shape() const {
    const std::optional<Size> size = options_.size;
    if ((size && size != first_.size && size != info_.spec.size) || options_.stride ||
        options_.offset) {
      fail(Fault::argument,
           "{} has a header and holds a {}x{} picture; leave out the size, stride and offset",
           file_->name(), first_.size.width, first_.size.height);
    }
  }

  void measure_levels() {
    constexpr size_t most_bytes = 128 << 20;
    const auto most = static_cast<int64_t>(std::min<size_t>(most_bytes / layout().bytes(), 1024));
    const Pixels pixels = allocate();
    FloatLevels levels;
    for (const int64_t index : spread_over(info_.frames.value(), most)) {
      try {
        pictures_->select(index);
        decode(interpret_like_first(index).spec, image_in(pixels));
        levels.include(image_in(pixels));
      } catch (const Error& error) {
        if (error.fault() != Fault::input) throw;  // Reading reports the rest.
      }
    }
    levels.set_in(info_.look);
  }

  /// The selected picture, as it is stored.
  SourceInfo interpret_like_first(int64_t index) const {
    const Picture picture = pictures_->picture();
    if (picture.channels == first_.channels && picture.deep() == first_.deep() &&
        picture.floating == first_.floating) {
      const SourceInfo own = pictures_->interpret(file_->name(), options_);
      if (picture.orientation.upright(own.spec).same_shape(info_.spec)) return own;
    }
    throw FaultAfterFrames(
        Fault::input,
        fmt::format("picture {} of {} is {}{}, but the first is {}.", index + 1, file_->name(),
                    describe(picture),
                    picture.orientation == first_.orientation ? "" : " in another orientation",
                    describe(first_)),
        index);
  }

  void decode(const ImageSpec& as_stored, const Image& image) {
    const Orientation orientation = pictures_->picture().orientation;
    if (orientation == Orientation{}) return pictures_->decode({as_stored, image.planes});
    const Layout stored_layout = Layout::continuous(as_stored);
    if (!stored_) stored_ = allocate();
    const Image stored{as_stored, stored_layout.planes_at(stored_.get())};
    pictures_->decode(stored);
    orientation.turn(stored, image);
  }

  std::unique_ptr<InputFile> file_;
  std::unique_ptr<PictureFile> pictures_;  ///< Refers to the file.
  SourceOptions options_;

  // Of the first picture that can be saved.
  int64_t first_index_ = 0;
  Picture first_;
  SourceInfo info_;  ///< Upright.
  std::optional<int64_t> first_timestamp_;
  std::vector<std::string> warnings_;
  Pixels first_pixels_;  ///< Until they are read.

  // Of the picture that was read last.
  Look look_;
  std::optional<int64_t> timestamp_;
  Pixels stored_;  ///< Before it was turned.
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
