#include "input/pictures/tiff.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "input/pictures/dng.hpp"
#include "input/pictures/tiff_raster.hpp"
#include "input/pictures/tiff_stack.hpp"

namespace fl {
namespace {

/// Whether a grey picture's only extra channel is alpha.
bool has_alpha_alone(const TiffFile& file) {
  uint16_t count = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(file.handle(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count == 1 && kinds[0] != EXTRASAMPLE_UNSPECIFIED;
}

/// One directory, as a picture.
class Page {
 public:
  explicit Page(TiffFile& file) : raster_(file) {
    auto photometric = file.field<uint16_t>(TIFFTAG_PHOTOMETRIC);
    if (photometric == PHOTOMETRIC_YCBCR &&
        file.field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
      TIFFSetField(file.handle(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      photometric = PHOTOMETRIC_RGB;
    }
    // A missing tag also reads as PHOTOMETRIC_MINISWHITE, which is 0, but then black is 0 as usual.
    inverted_ = photometric == PHOTOMETRIC_MINISWHITE &&
                TIFFGetField(file.handle(), TIFFTAG_PHOTOMETRIC, &photometric);
    const bool colour = photometric == PHOTOMETRIC_RGB && raster_.channels() >= 3;
    if (!colour && photometric > PHOTOMETRIC_MINISBLACK && photometric != PHOTOMETRIC_CFA) {
      fail(Fault::input,
           "{} is neither grey nor RGB (its photometric interpretation is {}); save it as one of "
           "those",
           file.name(), photometric);
    }
    if (!colour && raster_.channels() > 1 && !has_alpha_alone(file)) {
      fail(Fault::input,
           "{} has {} channels, and does not say that they are RGB; save each as a file of its own",
           file.name(), raster_.channels());
    }
    if (const auto depth = file.field<uint32_t>(TIFFTAG_IMAGEDEPTH); depth > 1) {
      fail(Fault::input, "{} is a volume of {} slices in one page; save it with a page for each",
           file.name(), depth);
    }
    picture_ = {.size = raster_.size(),
                .channels = delivered_channels(colour, raster_.channels(), raster_.bits()),
                .largest = (1 << raster_.bits()) - 1,
                .orientation = Orientation::from_tag(file.field<uint16_t>(TIFFTAG_ORIENTATION))};
  }

  const Picture& picture() const { return picture_; }
  int64_t room_for_pictures() const { return raster_.room_for_pictures(); }

  void decode(const Image& image, int64_t picture) const {
    const auto store = [&](const Run& run) {
      if (inverted_) {
        for (uint16_t& sample : run.samples) sample = picture_.largest - sample;
      }
      for (int i = 0; i < run.channels && run.first_channel + i < picture_.channels; ++i) {
        store_channel(image, run.start, run.first_channel + i, run.samples.subspan(i),
                      run.channels);
      }
    };
    raster_.read(store, picture);
  }

 private:
  TiffRaster raster_;
  Picture picture_;
  bool inverted_;
};

Size size_of(const TiffFile& file) {
  const auto side = [&](uint32_t tag) {
    return static_cast<int>(std::min<uint32_t>(file.field<uint32_t>(tag), INT32_MAX));
  };
  return {side(TIFFTAG_IMAGEWIDTH), side(TIFFTAG_IMAGELENGTH)};
}

bool is_thumbnail(Size size, Size of) {
  return size.width < of.width && size.height < of.height &&
         size.width <= of.width - of.width / 2 && size.height <= of.height - of.height / 2;
}

struct Pages {
  std::vector<uint64_t> directories;
  int64_t thumbnails = 0;  ///< Only those that the file does not mark as thumbnails.
  bool lacks_later_directories = false;
};

/// The directories that are pages, each checked. Leaves the file in the first of them.
Pages find_pages(TiffFile& file, int64_t wanted, bool is_contiguous) {
  Pages pages;
  std::vector<uint64_t>& found = pages.directories;
  Size previous;
  try {
    do {
      if (file.is_secondary()) continue;
      const Size size = size_of(file);
      const Size before = std::exchange(previous, size);
      if (!found.empty() && is_thumbnail(size, before)) {
        ++pages.thumbnails;
        continue;
      }
      if (found.size() == 1 && pages.thumbnails == 0 && is_thumbnail(before, size)) {
        found.clear();
        ++pages.thumbnails;
      }
      std::ignore = Page(file);
      found.push_back(file.directory());
      // Only a second page shows whether the first is a thumbnail, or part of a stack.
    } while ((wanted == 0 || std::ssize(found) < std::max<int64_t>(wanted, 2)) && file.advance());
  } catch (const Error& error) {
    if (found.empty()) throw;
    pages.lacks_later_directories = is_contiguous && found.size() == 1;
    if (std::ssize(found) != wanted && !pages.lacks_later_directories)
      fail_after(std::ssize(found), error);
  }
  if (found.empty()) {
    fail(Fault::input,
         "{} shows only a preview; if it is a camera's own raw file, convert it to DNG",
         file.name());
  }
  file.enter(found.front());
  return pages;
}

class TiffPages final : public PictureFile {
 public:
  TiffPages(std::unique_ptr<TiffFile> file, int64_t wanted)
      : file_(std::move(file)),
        stack_(read_tiff_stack(*file_)),
        pages_(find_pages(*file_, wanted, stack_.is_contiguous && stack_.pictures > 1)),
        page_(*file_),
        count_(std::ssize(pages_.directories)) {
    // A lone picture may have kept the description of the stack that it was taken from.
    if (count_ == 1 && (pages_.lacks_later_directories || TIFFLastDirectory(file_->handle()))) {
      count_ = std::min(stack_.pictures, page_.room_for_pictures());
    }
    if (count_ > 1 && !stack_.mixed_axes.empty()) {
      fail(Fault::input,
           "{} is a stack of {}, which a video would mix; save the pictures along one axis, of one "
           "channel or as RGB, as a file of their own",
           file_->name(), stack_.mixed_axes);
    }
    lacks_pictures_ = count_ < stack_.pictures && (wanted == 0 || count_ < wanted);
    if (lacks_pictures_ && wanted == 0 &&
        (count_ > std::ssize(pages_.directories) || pages_.lacks_later_directories)) {
      fail_after(count_, Error(Fault::input, fmt::format("{} is cut short: it should have {}",
                                                         file_->name(), stack_.pictures)));
    }
  }

  Picture picture() const override { return page_.picture(); }
  std::optional<int64_t> count() const override { return count_; }
  void decode(const Image& image) override { page_.decode(image, has_one_page() ? index_ : 0); }

  SourceInfo interpret(const std::string& name, const SourceOptions& options) const override {
    SourceInfo info = PictureFile::interpret(name, options);
    info.rate = stack_.rate.value_or(info.rate);
    info.rate_is_known = stack_.rate.has_value();
    return info;
  }

  void announce(const std::string& name, const SourceOptions& options) const override {
    PictureFile::announce(name, options);
    if (pages_.thumbnails > 0) {
      warn("{} has {} of half the size or less, left out as thumbnails", name,
           count_of(pages_.thumbnails, "page"));
    }
    if (lacks_pictures_) {
      warn("{} describes {} pictures, and holds {}", name, stack_.pictures, count_);
    }
  }

  bool advance() override {
    if (++index_ == count_) return false;
    if (has_one_page()) return true;
    // Stepping is cheap, whereas libtiff may walk the whole chain to enter a directory by offset.
    while (file_->directory() != pages_.directories[index_]) {
      if (!file_->advance()) file_->fail_as_damaged();
    }
    page_ = Page(*file_);
    return true;
  }

 private:
  bool has_one_page() const { return pages_.directories.size() == 1; }

  std::unique_ptr<TiffFile> file_;
  TiffStack stack_;
  Pages pages_;
  Page page_;
  int64_t count_;
  bool lacks_pictures_ = false;
  int64_t index_ = 0;
};

}  // namespace

std::unique_ptr<PictureFile> open_tiff(InputFile& file, int64_t wanted) {
  auto tiff = std::make_unique<TiffFile>(file);
  if (tiff->numbers(TIFFTAG_DNGVERSION).empty()) {
    return std::make_unique<TiffPages>(std::move(tiff), wanted);
  }
#if FRAMELANE_HAS_DNG
  return open_dng(std::move(tiff));
#else
  fail(Fault::unavailable,
       "{} is DNG, and this build has no LibRaw to read it; build with -DFRAMELANE_DNG=ON",
       file.name());
#endif
}

}  // namespace fl
