#include "input/pictures/tiff_page.hpp"

#include <algorithm>

#include "base/spelling.hpp"

namespace fl {
namespace {

/// Whether a grey picture's only extra channel is alpha.
bool has_alpha_alone(const TiffFile& file) {
  uint16_t count = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(file.handle(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count == 1 && kinds[0] != EXTRASAMPLE_UNSPECIFIED;
}

/// What the samples are as libtiff's codec gives them, which for JPEG is asked to give RGB.
uint16_t prepare_photometric(const TiffFile& file) {
  uint16_t photometric = PHOTOMETRIC_MINISBLACK;
  TIFFGetField(file.handle(), TIFFTAG_PHOTOMETRIC, &photometric);
  if (photometric != PHOTOMETRIC_YCBCR ||
      file.field<uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_JPEG ||
      file.field<uint16_t>(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_CONTIG) {
    return photometric;
  }
  TIFFSetField(file.handle(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  return PHOTOMETRIC_RGB;
}

using Reason = std::array<char, 1024>;  // The size that libtiff asks for.

}  // namespace

TiffPage::TiffPage(TiffFile& file)
    : file_(&file),
      raster_(file),
      picture_{.size = raster_.size(),
               .orientation = Orientation::from_tag(file.field<uint16_t>(TIFFTAG_ORIENTATION))} {
  raster_.require_codec();
  if (const auto depth = file.field<uint32_t>(TIFFTAG_IMAGEDEPTH); depth > 1) {
    fail(Fault::input, "{} is a volume of {} slices in one page; save it with a page for each",
         file.name(), depth);
  }
  const uint16_t photometric = prepare_photometric(file);
  const bool colour = photometric == PHOTOMETRIC_RGB && raster_.channels() >= 3;
  const bool indexed = photometric == PHOTOMETRIC_PALETTE && raster_.fits_words();
  converted_ =
      !colour && !indexed && photometric > PHOTOMETRIC_MINISBLACK && photometric != PHOTOMETRIC_CFA;
  if (converted_) {
    check_conversion();
    picture_.channels = 3;
    return;
  }
  if (!colour && raster_.channels() > 1 && !has_alpha_alone(file)) {
    fail(Fault::input,
         "{} has {} channels, and does not say that they are RGB; save each as a file of its own",
         file.name(), raster_.channels());
  }
  if (indexed) {
    read_palette();
    return;
  }
  picture_.floating = !raster_.fits_words();
  const int bits = picture_.floating ? word_bits : raster_.bits();
  picture_.channels = delivered_channels(colour, raster_.channels(), bits);
  picture_.largest = (1 << bits) - 1;
  inverted_ = photometric == PHOTOMETRIC_MINISWHITE;
}

void TiffPage::read_palette() {
  const uint16_t* red = nullptr;
  const uint16_t* green = nullptr;
  const uint16_t* blue = nullptr;
  if (!TIFFGetField(file_->handle(), TIFFTAG_COLORMAP, &red, &green, &blue))
    file_->fail_as_damaged();
  palette_.resize(size_t{1} << raster_.bits());
  // Some programs store bytes where TIFF asks for words.
  const auto largest = [&](const uint16_t* map) {
    return *std::max_element(map, map + palette_.size());
  };
  const int shift = std::max({largest(red), largest(green), largest(blue)}) > UINT8_MAX ? 8 : 0;
  for (size_t i = 0; i < palette_.size(); ++i) {
    const auto entry = [&](const uint16_t* map) { return static_cast<uint8_t>(map[i] >> shift); };
    palette_[i] = {entry(red), entry(green), entry(blue)};
    if (red[i] != green[i] || red[i] != blue[i]) picture_.channels = 3;
  }
}

void TiffPage::check_conversion() const {
  Reason reason{};
  TIFFRGBAImage conversion{};
  if (TIFFRGBAImageBegin(&conversion, file_->handle(), 1, reason.data())) {
    return TIFFRGBAImageEnd(&conversion);
  }
  fail(Fault::input,
       "{} is neither grey nor RGB, and libtiff cannot convert it ({}); save it as RGB",
       file_->name(), reason.data());
}

void TiffPage::decode(const Image& image, int64_t picture) const {
  if (converted_) return decode_converted(image);
  picture_.floating ? decode_floats(image, picture) : decode_words(image, picture);
}

void TiffPage::decode_words(const Image& image, int64_t picture) const {
  std::vector<uint16_t> looked_up;
  const auto store = [&](const Run<uint16_t>& run) {
    if (inverted_) {
      for (uint16_t& sample : run.samples) sample = picture_.largest - sample;
    }
    if (palette_.empty()) {
      for (int i = 0; i < run.channels && run.first_channel + i < picture_.channels; ++i) {
        store_channel(image, run.start, run.first_channel + i, run.samples.subspan(i),
                      run.channels);
      }
      return;
    }
    looked_up.resize(run.samples.size());
    for (int channel = 0; run.first_channel == 0 && channel < picture_.channels; ++channel) {
      std::ranges::transform(run.samples, looked_up.begin(),
                             [&](uint16_t index) { return palette_[index][channel]; });
      store_channel(image, run.start, channel, looked_up, run.channels);
    }
  };
  raster_.read<uint16_t>(store, picture);
}

void TiffPage::decode_floats(const Image& image, int64_t picture) const {
  const auto store = [&](const Run<float>& run) {
    for (int i = 0; i < run.channels && run.first_channel + i < picture_.channels; ++i) {
      if (!store_channel(image, run.start, run.first_channel + i, run.samples.subspan(i),
                         run.channels)) {
        fail(Fault::argument,
             "{} has negative, fractional or large samples, which {} cannot hold; leave out {}",
             file_->name(), image.spec.format->name, option("format"));
      }
    }
  };
  raster_.read<float>(store, picture);
}

void TiffPage::decode_converted(const Image& image) const {
  const auto [width, height] = picture_.size;
  const auto pixels = std::make_unique_for_overwrite<uint32_t[]>(size_t{1} * width * height);
  file_->clear_messages();
  // Asked for the orientation that the file has, libtiff leaves the rows and columns as they are.
  const int as_stored = file_->field<uint16_t>(TIFFTAG_ORIENTATION);
  const bool read =
      TIFFReadRGBAImageOriented(file_->handle(), width, height, pixels.get(), as_stored, 1);
  const bool padded = file_->warned() && raster_.compression() == COMPRESSION_JPEG;
  if (!read || padded || file_->failed()) file_->fail_as_damaged();
  for (int y = 0; y < height; ++y) {
    uint8_t* to = image.planes[0].row(y);
    for (const uint32_t pixel : std::span(&pixels[size_t{1} * y * width], width)) {
      *to++ = TIFFGetR(pixel);
      *to++ = TIFFGetG(pixel);
      *to++ = TIFFGetB(pixel);
    }
  }
}

}  // namespace fl
