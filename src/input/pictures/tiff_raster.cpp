#include "input/pictures/tiff_raster.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "develop/half.hpp"
#include "input/pictures/picture_file.hpp"

namespace fl {
namespace {

int64_t pieces(int64_t length, int64_t piece) {
  return (length + piece - 1) / piece;
}

/// libtiff puts samples of whole bytes in the host's order. Others are one stream, high bits first.
template <class Sample, class Convert>
void unpack(const uint8_t* bytes, int bits, std::span<Sample> samples, Convert convert) {
  uint64_t window = 0;
  int held = 0;
  for (Sample& sample : samples) {
    if (bits % 8 == 0) {
      std::memcpy(&window, std::exchange(bytes, bytes + bits / 8), bits / 8);
      sample = convert(window);
    } else {
      for (; held < bits; held += 8) window = window << 8 | *bytes++;
      held -= bits;
      sample = convert(window >> held & ((uint64_t{1} << bits) - 1));
    }
  }
}

void unpack(const uint8_t* bytes, int bits, SampleKind /*kind*/, std::span<uint16_t> samples) {
  if (bits == 8) {
    std::copy_n(bytes, samples.size(), samples.begin());
  } else if (bits == word_bits) {
    std::memcpy(samples.data(), bytes, samples.size_bytes());
  } else {
    unpack(bytes, bits, samples, [](uint64_t field) { return static_cast<uint16_t>(field); });
  }
}

void unpack(const uint8_t* bytes, int bits, SampleKind kind, std::span<float> samples) {
  if (kind == SampleKind::floating && bits == 32) {
    std::memcpy(samples.data(), bytes, samples.size_bytes());
    return;
  }
  unpack(bytes, bits, samples, [=](uint64_t field) {
    if (kind == SampleKind::unsigned_integer) return static_cast<float>(field);
    if (kind == SampleKind::signed_integer) {
      return static_cast<float>(static_cast<int64_t>(field << (64 - bits)) >> (64 - bits));
    }
    if (bits == 64) return static_cast<float>(std::bit_cast<double>(field));
    // from_half() gives 65536 for infinity, and more for NaN.
    const float value = from_half(static_cast<uint16_t>(field));
    return std::abs(value) < 65536 ? value : std::abs(value) > 65536 ? NAN : value * INFINITY;
  });
}

SampleKind checked_kind(const TiffFile& file, int bits) {
  const auto format = file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (format == SAMPLEFORMAT_IEEEFP && (bits == 16 || bits == 32 || bits == 64)) {
    return SampleKind::floating;
  }
  if ((bits >= 1 && bits <= 32) || bits == 64) {
    if (format == SAMPLEFORMAT_INT) return SampleKind::signed_integer;
    if (format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID)
      return SampleKind::unsigned_integer;
  }
  fail(Fault::input, "{} holds {}-bit {} samples; save it with integers or floats of 16 or 32 bits",
       file.name(), bits,
       format > SAMPLEFORMAT_VOID      ? "complex"
       : format == SAMPLEFORMAT_IEEEFP ? "floating-point"
                                       : "integer");
}

Size checked_size(const TiffFile& file, uint32_t width, uint32_t height) {
  validate_size(file.name(), width, height);
  return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace

TiffRaster::TiffRaster(TiffFile& file)
    : file_(&file),
      size_(checked_size(file, file.field<uint32_t>(TIFFTAG_IMAGEWIDTH),
                         file.field<uint32_t>(TIFFTAG_IMAGELENGTH))),
      tiled_(TIFFIsTiled(file.handle())),
      channels_(file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
      planes_(file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? channels_ : 1),
      bits_(file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      kind_(checked_kind(file, bits_)),
      compression_(file.field<uint16_t>(TIFFTAG_COMPRESSION)) {
  constexpr int most_channels = 8;
  if (channels_ < 1 || channels_ > most_channels) {
    fail(Fault::input, "{} has {} samples a pixel; 1 to {} are read", file.name(), channels_,
         most_channels);
  }
  segment_ = tiled_ ? checked_size(file, file.field<uint32_t>(TIFFTAG_TILEWIDTH),
                                   file.field<uint32_t>(TIFFTAG_TILELENGTH))
                    : checked_size(file, size_.width,
                                   std::min<uint32_t>(file.field<uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                                      size_.height));
  check_segments();
}

uint64_t TiffRaster::stored_bytes(int64_t rows) const {
  // Unlike row_bytes(), these know of subsampled YCbCr.
  return (tiled_ ? TIFFVTileSize64 : TIFFVStripSize64)(file_->handle(),
                                                       static_cast<uint32_t>(rows));
}

void TiffRaster::check_segments() const {
  TIFF* const tiff = file_->handle();
  // libtiff gives a size of 0 for tags that make no sense.
  if (stored_bytes(segment_.height) == 0) file_->fail_as_damaged();

  // Decoders may clear all of a segment's memory before they fail. A large picture must therefore
  // be plausible: only a blank one compresses better than this.
  constexpr int64_t small_picture = 32 << 20;
  constexpr int64_t best_ratio = 2048;
  const int64_t columns = pieces(size_.width, segment_.width) * planes_;
  const int64_t bands = pieces(size_.height, segment_.height);
  const int64_t rows = tiled_ ? bands * segment_.height : size_.height;
  const int64_t most = compression_ == COMPRESSION_NONE
                           ? file_->bytes()
                           : std::max(small_picture, file_->bytes() * best_ratio);
  if (std::cmp_greater(stored_bytes(segment_.height) / segment_.height * rows * columns, most)) {
    fail(Fault::input, "{} is cut short or damaged: its {} bytes cannot hold {}x{} {}-bit pixels",
         file_->name(), file_->bytes(), size_.width, size_.height, bits_);
  }

  const auto end = static_cast<uint64_t>(file_->bytes());
  for (uint32_t i = 0; i < columns * bands; ++i) {
    const uint64_t offset = TIFFGetStrileOffset(tiff, i);
    const uint64_t bytes = TIFFGetStrileByteCount(tiff, i);
    if (offset == 0 || bytes == 0 || offset > end || bytes > end - offset) {
      fail(Fault::input,
           "{} is cut short or damaged: {} {} of {} is {} bytes at offset {}, in a file of {}",
           file_->name(), tiled_ ? "tile" : "strip", i + 1, columns * bands, bytes, offset, end);
    }
    // libtiff would fill a short segment with whatever follows it in the file.
    const int64_t own_rows =
        std::min<int64_t>(segment_.height, tiled_ ? rows : rows - i % bands * segment_.height);
    if (compression_ == COMPRESSION_NONE && bytes < stored_bytes(own_rows)) {
      fail(Fault::input, "{} is damaged: {} {} has {} of its {} bytes", file_->name(),
           tiled_ ? "tile" : "strip", i + 1, bytes, stored_bytes(own_rows));
    }
  }
}

void TiffRaster::require_codec() const {
  if (TIFFIsCODECConfigured(compression_)) return;
  fail(Fault::input, "{} uses compression {}, which libtiff cannot decode; save it with another",
       file_->name(), compression_);
}

int64_t TiffRaster::room_for_pictures() const {
  if (tiled_ || compression_ != COMPRESSION_NONE) return 1;
  TIFF* const tiff = file_->handle();
  const auto start = static_cast<int64_t>(TIFFGetStrileOffset(tiff, 0));
  const uint32_t last = TIFFNumberOfStrips(tiff) - 1;
  if (static_cast<int64_t>(TIFFGetStrileOffset(tiff, last)) >= start + picture_bytes()) return 1;
  const auto directory = static_cast<int64_t>(file_->directory());
  const int64_t end = directory > start ? directory : file_->bytes();
  return std::max<int64_t>((end - start) / picture_bytes(), 1);
}

std::vector<TiffRaster::Segment> TiffRaster::segments() const {
  std::vector<Segment> all;
  for (int plane = 0; plane < planes_; ++plane) {
    for (int top = 0; top < size_.height; top += segment_.height) {
      for (int left = 0; left < size_.width; left += segment_.width) {
        const Size visible{std::min(segment_.width, size_.width - left),
                           std::min(segment_.height, size_.height - top)};
        const auto number = static_cast<uint32_t>(all.size());
        all.push_back({{{left, top}, visible},
                       plane,
                       static_cast<int64_t>(TIFFGetStrileOffset(file_->handle(), number)),
                       static_cast<int64_t>(TIFFGetStrileByteCount(file_->handle(), number))});
      }
    }
  }
  return all;
}

template <class Sample>
void TiffRaster::read(const RunReceiver<Sample>& receive, int64_t picture) const {
  // Left uninitialised, so that a damaged file costs only the memory that its data fills.
  const auto bytes = std::make_unique_for_overwrite<uint8_t[]>(row_bytes() * segment_.height);
  std::vector<Sample> row(row_samples());
  const int channels = channels_ / planes_;

  uint32_t number = 0;
  for (const Segment& segment : segments()) {
    const auto [corner, visible] = segment.visible;
    const std::span stored(bytes.get(), (tiled_ ? segment_.height : visible.height) * row_bytes());
    picture > 0 ? read_following(picture, number++, stored) : decompress(number++, stored);
    const std::span samples(row.data(), static_cast<size_t>(visible.width) * channels);
    for (int y = 0; y < visible.height; ++y) {
      unpack(&stored[y * row_bytes()], bits_, kind_, samples);
      receive({{corner.x, corner.y + y}, segment.plane, channels, samples});
    }
  }
}

template void TiffRaster::read(const RunReceiver<uint16_t>&, int64_t) const;
template void TiffRaster::read(const RunReceiver<float>&, int64_t) const;

void TiffRaster::decompress(uint32_t segment, std::span<uint8_t> into) const {
  TIFF* const tiff = file_->handle();
  file_->clear_messages();
  const tmsize_t got = (tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
      tiff, segment, into.data(), std::ssize(into));
  // These decoders make up what is missing, and only warn.
  const bool padded = file_->warned() && (compression_ == COMPRESSION_JPEG || bits_ == 1);
  if (got != std::ssize(into) || padded) file_->fail_as_damaged();
}

void TiffRaster::read_following(int64_t picture, uint32_t segment, std::span<uint8_t> into) const {
  TIFF* const tiff = file_->handle();
  const auto offset = static_cast<int64_t>(TIFFGetStrileOffset(tiff, segment));
  if (file_->input().peek_at(offset + picture * picture_bytes(), into) < into.size()) {
    file_->fail_as_damaged();
  }
  if (bits_ % 8 != 0 || !TIFFIsByteSwapped(tiff)) return;
  for (size_t at = 0; at < into.size(); at += bits_ / 8)
    std::ranges::reverse(into.subspan(at, bits_ / 8));
}

}  // namespace fl
