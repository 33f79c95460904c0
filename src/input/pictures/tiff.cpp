#include "input/pictures/tiff.hpp"

#include <set>

#include "base/text.hpp"
#include "input/pictures/dng.hpp"
#include "input/pictures/tiff_page.hpp"
#include "input/pictures/tiff_stack.hpp"

namespace fl {
namespace {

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

/// The directories that are pages.
struct Pages {
  std::vector<uint64_t> directories;  ///< Up to the last whole one. Those before it may be damaged.
  int64_t thumbnails = 0;             ///< Only those that the file does not mark as thumbnails.
  std::string lost_end;               ///< Why there are no more, if there should be.
  uint64_t second = 0;                ///< Where the second directory is, or should be.
};

class PageFinder {
 public:
  /// Starts in the first directory. Throws unless some page is whole.
  static Pages find(TiffFile& file, int64_t wanted) {
    PageFinder finder;
    finder.examine(file);
    // Only a second page shows whether the first is a thumbnail, or part of a stack.
    while (wanted == 0 || std::ssize(finder.pages_.directories) < std::max<int64_t>(wanted, 2)) {
      if (!finder.advance(file)) break;
    }
    finder.pages_.directories.resize(finder.whole_);
    if (finder.whole_ > 0) return finder.pages_;
    if (!finder.pages_.lost_end.empty()) throw Error(Fault::input, finder.pages_.lost_end);
    fail(Fault::input,
         "{} shows only a preview; if it is a camera's own raw file, convert it to DNG",
         file.name());
  }

 private:
  bool advance(TiffFile& file) {
    const uint64_t previous = file.directory();
    bool more = true;
    try {
      if (!file.advance()) return false;
      examine(file);
    } catch (const Error& error) {
      add(file.directory(), &error);
      // libtiff can go on past a directory that it has read but cannot make sense of.
      more = file.directory() != previous && broken_.insert(file.directory()).second;
    }
    if (pages_.second == 0) pages_.second = file.directory();
    return more;
  }

  void examine(TiffFile& file) {
    if (file.is_secondary()) return;
    const Size size = size_of(file);
    const Size before = std::exchange(previous_size_, size);
    if (!pages_.directories.empty() && is_thumbnail(size, before)) {
      ++pages_.thumbnails;
      return;
    }
    std::optional<Error> damage;
    try {
      std::ignore = TiffPage(file);
    } catch (const Error& error) {
      damage = error;
      previous_size_ = before;
    }
    if (!damage && pages_.directories.size() == 1 && pages_.thumbnails == 0 &&
        is_thumbnail(before, size)) {
      pages_.directories.clear();
      ++pages_.thumbnails;
    }
    add(file.directory(), damage ? &*damage : nullptr);
  }

  void add(uint64_t directory, const Error* damage) {
    pages_.directories.push_back(directory);
    if (!damage) {
      whole_ = pages_.directories.size();
      pages_.lost_end.clear();
    } else if (pages_.lost_end.empty()) {
      pages_.lost_end = damage->what();
    }
  }

  Pages pages_;
  size_t whole_ = 0;  ///< How many pages there are up to the last whole one.
  Size previous_size_;
  std::set<uint64_t> broken_;
};

class TiffPages final : public PictureFile {
 public:
  TiffPages(std::unique_ptr<TiffFile> file, int64_t wanted)
      : file_(std::move(file)),
        stack_(read_tiff_stack(*file_)),
        pages_(PageFinder::find(*file_, wanted)),
        count_(std::ssize(pages_.directories)) {
    if (count_ < stack_.pictures && (wanted == 0 || count_ < wanted)) find_missing_pictures();
    if (count_ > 1 && !stack_.mixed_axes.empty()) {
      fail(Fault::input,
           "{} is a stack of {}, which a video would mix; save the pictures along one axis, of one "
           "channel or as RGB, as a file of their own",
           file_->name(), stack_.mixed_axes);
    }
  }

  std::optional<int64_t> count() const override { return count_; }
  std::string lost_end() const override { return pages_.lost_end; }

  bool select(int64_t index) override {
    following_ = shares_directory_ ? index : 0;
    const int64_t wanted = index - following_;
    if (entered_ == wanted) return true;
    const uint64_t directory = pages_.directories.at(wanted);
    // Stepping is cheap, whereas libtiff may walk the whole chain to enter a directory by offset.
    const bool is_next = std::exchange(entered_, std::nullopt) == wanted - 1;
    if (!is_next || !step_to(directory)) file_->enter(directory);
    page_.emplace(*file_);
    entered_ = wanted;
    return true;
  }

  Picture picture() const override { return page_->picture(); }
  void decode(const Image& image) override { page_->decode(image, following_); }

  SourceInfo interpret(const std::string& name, const SourceOptions& options) const override {
    SourceInfo info = PictureFile::interpret(name, options);
    info.rate = stack_.rate.value_or(info.rate);
    info.rate_is_known = stack_.rate.has_value();
    return info;
  }

  std::vector<std::string> warnings(const SourceOptions& /*options*/) const override {
    std::vector<std::string> all;
    if (pages_.thumbnails > 0) {
      all.push_back(fmt::format("{} has {} of half the size or less, left out as thumbnails",
                                file_->name(), count_of(pages_.thumbnails, "page")));
    }
    if (page_->stays_negative()) {
      all.push_back(fmt::format(
          "{} is meant to be shown inverted, but its samples keep their values", file_->name()));
    }
    return all;
  }

 private:
  /// Returns false if a directory on the way is damaged.
  bool step_to(uint64_t directory) try {
    while (file_->directory() != directory) {
      if (!file_->advance()) return false;
    }
    return true;
  } catch (const Error&) {
    return false;
  }

  /// A stack's pictures may follow the first one's samples. They then have no directories, or have
  /// them after all the samples, where a file that is cut short loses them.
  void find_missing_pictures() {
    try {
      select(0);
      const TiffRaster& raster = page_->raster();
      const int64_t start = raster.segments().front().offset;
      const int64_t room_before_second =
          (static_cast<int64_t>(pages_.second & INT64_MAX) - start) / raster.picture_bytes();
      if (pages_.second == 0 ||
          (!pages_.lost_end.empty() && room_before_second >= stack_.pictures)) {
        const int64_t room = std::min(stack_.pictures, page_->room_for_pictures());
        shares_directory_ = room > count_;
        count_ = std::max(room, count_);
      }
    } catch (const Error& error) {
      if (!is_damage(error)) throw;
    }
    pages_.lost_end =
        count_ == stack_.pictures
            ? ""
            : fmt::format("it describes {} pictures, and holds {}", stack_.pictures, count_);
  }

  std::unique_ptr<TiffFile> file_;
  TiffStack stack_;
  Pages pages_;
  int64_t count_;
  bool shares_directory_ = false;   ///< All pictures are read by the first directory.
  std::optional<int64_t> entered_;  ///< The page that the file is in.
  std::optional<TiffPage> page_;
  int64_t following_ = 0;  ///< The selected picture, among those that share its directory.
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
