#include "input/pictures/dng.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/log.hpp"
#include "base/spelling.hpp"
#include "encode/dng_tags.hpp"
#include "input/pictures/dng_colour.hpp"
#include "input/pictures/dng_jpeg.hpp"
#include "input/pictures/dng_levels.hpp"
#include "input/pictures/dng_opcodes.hpp"
#include "input/pictures/tiff_raster.hpp"

namespace fl {
namespace {

// Not every version of libtiff names these.
constexpr uint32_t frame_rate_tag = 51044;
constexpr uint16_t linear_raw = 34892;
constexpr uint16_t jpeg_xl = 52546;

bool is_raw(const TiffFile& file) {
  const auto photometric = file.field<uint16_t>(TIFFTAG_PHOTOMETRIC);
  return !file.is_secondary() && (photometric == PHOTOMETRIC_CFA || photometric == linear_raw);
}

struct RawIfds {
  uint64_t metadata;  ///< The directory (IFD) with its colour tags, orientation and frame rate.
  uint64_t raw;
};

/// Most files start with a preview, which has the raw picture among its SubIFDs. A burst has
/// several raw pictures, there or in later directories.
std::vector<RawIfds> find_raw_pictures(TiffFile& file, std::string& lost_end) {
  std::vector<RawIfds> ifds;
  const uint64_t first = file.directory();
  std::set<uint64_t> seen;
  try {
    do {
      const uint64_t parent = file.directory();
      if (!seen.insert(parent).second) break;
      const bool has_own_tags =
          !file.numbers(TIFFTAG_DNGVERSION).empty() || !file.numbers(TIFFTAG_ASSHOTNEUTRAL).empty();
      const uint64_t metadata = has_own_tags ? parent : first;
      if (is_raw(file)) ifds.push_back({metadata, parent});
      uint16_t count = 0;
      const uint64_t* offsets = nullptr;
      TIFFGetField(file.handle(), TIFFTAG_SUBIFD, &count, &offsets);
      for (const uint64_t child : std::vector(offsets, offsets + count)) {
        if (!seen.insert(child).second) continue;
        file.enter(child);
        if (is_raw(file)) ifds.push_back({metadata, child});
      }
      if (file.directory() != parent) file.enter(parent);
    } while (file.advance());
  } catch (const Error& error) {
    if (ifds.empty()) throw;
    lost_end = error.what();
  }
  if (ifds.empty()) fail(Fault::input, "{} is DNG, but has no raw picture", file.name());
  return ifds;
}

bool is_jpeg(const TiffRaster& raster) {
  return raster.compression() == COMPRESSION_JPEG || raster.compression() == lossy_jpeg;
}

TiffRaster raw_raster(TiffFile& file, uint64_t directory) {
  if (file.directory() != directory) file.enter(directory);
  TiffRaster raster(file);
  if (raster.compression() == jpeg_xl) {
    fail(Fault::input, "{} is compressed with JPEG XL; save it as DNG 1.6 or earlier", file.name());
  }
  if (!raster.fits_words()) {
    fail(Fault::input,
         "{} has floating-point, signed or 32-bit raw samples; up to 16 bits are read",
         file.name());
  }
  if (!is_jpeg(raster)) raster.require_codec();
  return raster;
}

Rectangle active_area(const TiffFile& file, Size size) {
  const std::vector<double> edges = file.numbers(TIFFTAG_ACTIVEAREA);
  if (edges.size() != 4) return {{}, size};
  const auto [top, left, bottom, right] = std::tuple{edges[0], edges[1], edges[2], edges[3]};
  if (top >= bottom || left >= right || bottom > size.height || right > size.width) {
    fail(Fault::input, "the ActiveArea of {} ({}) is no part of its {}x{} pixels", file.name(),
         fmt::join(edges, ", "), size.width, size.height);
  }
  return {{static_cast<int>(left), static_cast<int>(top)},
          {static_cast<int>(right - left), static_cast<int>(bottom - top)}};
}

/// In the upright picture. It is empty if it is all of the active area, or no part of it.
Rectangle default_crop(const TiffFile& file, Size active, Orientation orientation) {
  const auto pair_of = [&](uint32_t tag, Point otherwise) {
    const std::vector<double> v = file.numbers(tag);
    const auto is_place = [](double value) { return value >= 0 && value <= max_picture_side; };
    if (v.size() != 2 || !std::ranges::all_of(v, is_place)) return otherwise;
    return Point{static_cast<int>(std::lround(v[0])), static_cast<int>(std::lround(v[1]))};
  };
  const Point sides = pair_of(TIFFTAG_DEFAULTCROPSIZE, {active.width, active.height});
  const Rectangle crop{pair_of(TIFFTAG_DEFAULTCROPORIGIN, {}), {sides.x, sides.y}};
  return crop.size != active && lies_within(crop, active) ? orientation.upright(crop, active)
                                                          : Rectangle{};
}

/// A 16-bit format with the file's CFA pattern or channels. The pattern starts at the active area's
/// corner.
const PixelFormat& colour_layout(const TiffFile& file, int channels) {
  const bool mosaic = file.field<uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_CFA;
  if (channels != 1 && (mosaic || channels != 3)) {
    fail(Fault::input, "{} has {} raw samples a pixel; a mosaic, grey or RGB is read", file.name(),
         channels);
  }
  if (!mosaic) return find_format(channels == 1 ? "gray16" : "rgb16");

  const std::vector<double> cell = file.numbers(TIFFTAG_CFAREPEATPATTERNDIM);
  if (cell.size() == 2 && cell != std::vector{2.0, 2.0}) {
    fail(Fault::input, "{} has a {}x{} colour filter{}; only Bayer's 2x2 is read", file.name(),
         cell[1], cell[0], cell[0] == 6 ? " (X-Trans)" : "");
  }
  if (const std::vector<double> layout = file.numbers(TIFFTAG_CFALAYOUT);
      !layout.empty() && layout[0] != 1) {
    fail(Fault::input, "{} has staggered pixels; only a rectangular grid is read", file.name());
  }
  const std::vector<double> planes = file.numbers(TIFFTAG_CFAPLANECOLOR);
  const bool rgb_planes = planes.empty() || planes == std::vector{0.0, 1.0, 2.0};
  std::string letters;
  for (const double plane : file.numbers(TIFFTAG_CFAPATTERN)) {
    letters += rgb_planes && plane < 3 ? "rgb"[static_cast<int>(plane)] : '?';
  }
  if (letters != "rggb" && letters != "grbg" && letters != "gbrg" && letters != "bggr") {
    fail(Fault::input,
         "the colour filter of {} is '{:.16}'; only rggb, grbg, gbrg and bggr are read",
         file.name(), letters);
  }
  return find_format(letters + "16");
}

/// libtiff rounds the rate to a float. This recovers the exact fraction if its denominator is a
/// usual or a small one.
FrameRate recover_rate(double fps) {
  const auto in = [&](double seconds) { return std::round(fps * seconds) / seconds; };
  const auto fits = [&](double seconds) {
    return static_cast<float>(in(seconds)) == static_cast<float>(fps);
  };
  for (const int seconds : {1, 1001, 1000}) {
    if (fits(seconds)) return FrameRate::from_fps(in(seconds));
  }
  for (int seconds = 2; seconds < 1000; ++seconds) {
    if (fits(seconds)) return FrameRate::from_fps(in(seconds));
  }
  return FrameRate::from_fps(fps);
}

/// What we wrote into the current directory, unless another program has turned the picture since.
std::optional<ffv1::Tagged> read_own_tags(const TiffFile& file) try {
  std::string data;
  for (const double byte : file.numbers(TIFFTAG_DNGPRIVATEDATA)) {
    data += static_cast<char>(static_cast<int>(std::clamp(byte, 0.0, 255.0)));
  }
  std::optional<ffv1::Tagged> own = read_dng_private_data(data);
  if (own && orientation_tag_for(own->look) != file.field<uint16_t>(TIFFTAG_ORIENTATION))
    own.reset();
  return own;
} catch (const Error& error) {
  warn("{} is developed by DNG's own tags alone, as {}", file.name(), error.what());
  return std::nullopt;
}

/// The file must be in the picture's metadata directory, and is left in the raw picture's.
class RawPicture {
 public:
  RawPicture(TiffFile& file, uint64_t directory, bool is_only)
      : own_(read_own_tags(file)),
        colour_(own_ ? DngColour{} : read_dng_colour(file)),
        orientation_(Orientation::from_tag(own_ ? 1 : file.field<uint16_t>(TIFFTAG_ORIENTATION))),
        rate_(file.numbers(frame_rate_tag)),
        raster_(raw_raster(file, directory)),
        area_(active_area(file, raster_.size())),
        crop_(default_crop(file, area_.size, orientation_)),
        colour_layout_(colour_layout(file, raster_.channels())),
        opcodes_(read_dng_opcodes(file, area_.origin)),
        mapped_(is_only && raster_.compression() == lossy_jpeg && opcodes_.map_each_channel),
        levels_(mapped_ ? DngLevels(area_.size, raster_.channels())
                        : DngLevels(file, area_.size, raster_.channels(), raster_.bits())) {}

  const TiffRaster& raster() const { return raster_; }

  Picture picture() const {
    return {.size = area_.size,
            .channels = raster_.channels(),
            .largest = holds_bytes() ? UINT8_MAX : UINT16_MAX,
            .orientation = orientation_};
  }

  SourceInfo interpret(const std::string& name, const SourceOptions& options) const {
    SourceInfo info{.spec = {&format(name, options), area_.size}};
    Look& look = info.look;
    look.black = levels_.black();
    look.white = levels_.white();
    if (info.spec.format->family != Family::mono) {
      std::ranges::transform(colour_.gains, look.gains.begin(),
                             [&](float gain) { return gain * colour_.exposure; });
      look.colour_matrix = colour_.ccm;
    } else if (colour_.exposure > 1) {
      look.white = look.black + (look.white - look.black) / colour_.exposure;
    }
    look.crop = crop_;
    look.gamma = Gamma::srgb;
    if (own_) {
      std::tie(look, info.demosaic, info.sensor, info.geometry) =
          std::tie(own_->look, own_->demosaic, own_->sensor, own_->geometry);
    }
    info.rate_is_known = has_rate();
    if (has_rate()) info.rate = recover_rate(rate_[0]);
    return info;
  }

  std::vector<std::string> warnings(const std::string& name, const SourceOptions& options) const {
    std::vector<std::string> all;
    if (opcodes_.others > (mapped_ ? raster_.channels() : 0)) {
      all.push_back(fmt::format(
          "{} asks for corrections (opcodes), such as of lens distortion, which are not applied",
          name));
    }
    if (!rate_.empty() && !has_rate() && !options.rate) {
      all.push_back(fmt::format("{} gives a frame rate of {}, which is ignored; set one with {}",
                                name, rate_[0], option("fps")));
    }
    return all;
  }

  /// `jpeg` is for a picture that needs it.
  void decode(const Image& image, DngJpegDecoder* jpeg) const {
    const int largest = image.spec.format->samples.largest();
    const DngCorrections& corrections = opcodes_.corrections;
    std::optional<BadPixels> bad;
    if (raster_.channels() == 1 &&
        !(corrections.bad_areas.empty() && corrections.bad_values.empty())) {
      bad.emplace(area_.size, corrections);
    }
    const auto store = [&](const Run<uint16_t>& run) {
      const int y = run.start.y - area_.origin.y;
      const int start = run.start.x - area_.origin.x;
      const int first = std::max(start, 0);
      const int end =
          std::min<int>(start + std::ssize(run.samples) / run.channels, area_.size.width);
      if (y < 0 || y >= area_.size.height || first >= end) return;
      const std::span active =
          run.samples.subspan((first - start) * run.channels, (end - first) * run.channels);
      for (int x = first; bad && x < end; ++x) bad->examine({x, y}, active[x - first]);
      for (int i = 0; i < run.channels; ++i) {
        const int channel = run.first_channel + i;
        levels_.apply({first, y}, channel, active.subspan(i), run.channels, largest);
        store_channel(image, {first, y}, channel, active.subspan(i), run.channels);
      }
    };
    jpeg ? jpeg->read(raster_, mapped_, store) : raster_.read<uint16_t>(store);
    if (bad) bad->mend(image);
    const float white = std::min(levels_.white(), static_cast<float>(largest));
    for (const GainMap& map : corrections.gain_maps) apply(map, image, levels_.black(), white);
  }

 private:
  bool has_rate() const { return !rate_.empty() && rate_[0] >= 0.001 && rate_[0] <= 100'000; }

  bool holds_bytes() const {
    return raster_.bits() <= 8 && !mapped_ && levels_.changes_nothing() &&
           levels_.white() <= UINT8_MAX;
  }

  /// The largest sample that the frames' format must be able to hold.
  int largest_sample() const {
    if (holds_bytes()) return UINT8_MAX;
    constexpr int shallowest_words = 1023;
    // Words do not say how deep their samples are.
    const int bits =
        own_ ? std::min(own_->format->samples.bits, word_bits) : raster_.bits() % word_bits;
    return std::max({static_cast<int>(levels_.white()), (1 << bits) - 1, shallowest_words});
  }

  const PixelFormat& format(const std::string& name, const SourceOptions& options) const {
    if (options.shift != 0) {
      fail(Fault::argument, "{} is DNG and gives its own levels; leave out the shift", name);
    }
    const PixelFormat& wanted = options.format ? *options.format : colour_layout_;
    const PixelFormat& rgb = find_format(holds_bytes() ? "rgb" : "rgb16");
    if (colour_layout_.raw() ? !wanted.raw() : &wanted != &colour_layout_ && &wanted != &rgb) {
      fail(Fault::argument, "{} is DNG and holds {}, which cannot be {}; leave out {}", name,
           colour_layout_.raw() ? "one sample a pixel" : "RGB", wanted.name, option("format"));
    }
    return wanted.raw() ? tightest_format(wanted, largest_sample()) : rgb;
  }

  // These come from the metadata directory,
  std::optional<ffv1::Tagged> own_;
  DngColour colour_;
  Orientation orientation_;
  std::vector<double> rate_;
  // and these from the raw picture's.
  TiffRaster raster_;
  Rectangle area_;
  Rectangle crop_;
  const PixelFormat& colour_layout_;
  DngOpcodes opcodes_;
  bool mapped_;  ///< See DngJpegDecoder::read().
  DngLevels levels_;
};

class DngFile final : public PictureFile {
 public:
  explicit DngFile(std::unique_ptr<TiffFile> file)
      : file_(std::move(file)), ifds_(find_raw_pictures(*file_, lost_end_)) {}

  std::optional<int64_t> count() const override { return std::ssize(ifds_); }
  std::string lost_end() const override { return lost_end_; }

  bool select(int64_t index) override {
    file_->enter(ifds_.at(index).metadata);
    raw_ = std::make_unique<RawPicture>(*file_, ifds_[index].raw, ifds_.size() == 1);
    return true;
  }

  Picture picture() const override { return raw_->picture(); }

  void decode(const Image& image) override {
    if (!is_jpeg(raw_->raster())) return raw_->decode(image, nullptr);
    if (!jpeg_) jpeg_.emplace(*file_, ifds_.size() == 1);
    raw_->decode(image, &*jpeg_);
  }

  SourceInfo interpret(const std::string& name, const SourceOptions& options) const override {
    return raw_->interpret(name, options);
  }

  std::vector<std::string> warnings(const SourceOptions& options) const override {
    return raw_->warnings(file_->name(), options);
  }

 private:
  std::unique_ptr<TiffFile> file_;
  std::string lost_end_;
  std::vector<RawIfds> ifds_;
  std::unique_ptr<RawPicture> raw_;
  std::optional<DngJpegDecoder> jpeg_;
};

}  // namespace

std::unique_ptr<PictureFile> open_dng(std::unique_ptr<TiffFile> file) {
  return std::make_unique<DngFile>(std::move(file));
}

}  // namespace fl
