#include "input/pictures/tiff_raster.hpp"

#include <algorithm>
#include <cstring>

#include "input/pictures/picture_file.hpp"

namespace fl {
namespace {

int64_t pieces(int64_t length, int64_t piece) {
  return (length + piece - 1) / piece;
}

/// libtiff puts 16-bit words in the host's order. Other depths are one stream, high bits first.
void unpack(const uint8_t* bytes, int bits, std::span<uint16_t> samples) {
  if (bits == 16) {
    std::memcpy(samples.data(), bytes, samples.size_bytes());
    return;
  }
  uint32_t window = 0;
  int held = 0;
  for (uint16_t& sample : samples) {
    for (; held < bits; held += 8) window = window << 8 | *bytes++;
    held -= bits;
    sample = window >> held & ((1U << bits) - 1);
  }
}

Size checked_size(const TiffFile& file, uint32_t width, uint32_t height) {
  validate_size(file.name(), width, height);
  return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace

TiffRaster::TiffRaster(TiffFile& file, Codec codec)
    : file_(&file),
      codec_(std::move(codec)),
      size_(checked_size(file, file.field<uint32_t>(TIFFTAG_IMAGEWIDTH),
                         file.field<uint32_t>(TIFFTAG_IMAGELENGTH))),
      tiled_(TIFFIsTiled(file.handle())),
      channels_(file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
      planes_(file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? channels_ : 1),
      bits_(file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)) {
  const auto kind = file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if ((kind != SAMPLEFORMAT_UINT && kind != SAMPLEFORMAT_VOID) || bits_ < 1 || bits_ > 16) {
    fail(Fault::input,
         "{} holds {}-bit {} samples; only unsigned integers of up to 16 bits are read",
         file.name(), bits_,
         kind == SAMPLEFORMAT_IEEEFP ? "floating-point"
         : kind == SAMPLEFORMAT_INT  ? "signed"
                                     : "integer");
  }
  if (channels_ < 1 || channels_ > 4) {
    fail(Fault::input, "{} has {} samples a pixel; 1 to 4 are read", file.name(), channels_);
  }
  segment_ = tiled_ ? checked_size(file, file.field<uint32_t>(TIFFTAG_TILEWIDTH),
                                   file.field<uint32_t>(TIFFTAG_TILELENGTH))
                    : checked_size(file, size_.width,
                                   std::min<uint32_t>(file.field<uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                                      size_.height));
  check_segments();
}

void TiffRaster::check_segments() const {
  TIFF* const tiff = file_->handle();
  const auto compression = file_->field<uint16_t>(TIFFTAG_COMPRESSION);
  if (!codec_ && !TIFFIsCODECConfigured(compression)) {
    fail(Fault::input, "{} uses compression {}, which libtiff cannot decode; save it with another",
         file_->name(), compression);
  }

  // Decoders may clear all of a segment's memory before they fail. A large picture must therefore
  // be plausible: only a blank one compresses better than this.
  constexpr int64_t small_picture = 32 << 20;
  constexpr int64_t best_ratio = 2048;
  const int64_t columns = pieces(size_.width, segment_.width) * planes_;
  const int64_t bands = pieces(size_.height, segment_.height);
  const int64_t rows = tiled_ ? bands * segment_.height : size_.height;
  const int64_t most = compression == COMPRESSION_NONE
                           ? file_->bytes()
                           : std::max(small_picture, file_->bytes() * best_ratio);
  if (columns * rows * static_cast<int64_t>(row_bytes()) > most) {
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
  }
}

int64_t TiffRaster::room_for_pictures() const {
  if (tiled_ || file_->field<uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE) return 1;
  TIFF* const tiff = file_->handle();
  const auto start = static_cast<int64_t>(TIFFGetStrileOffset(tiff, 0));
  const uint32_t last = TIFFNumberOfStrips(tiff) - 1;
  if (static_cast<int64_t>(TIFFGetStrileOffset(tiff, last)) >= start + picture_bytes()) return 1;
  const auto directory = static_cast<int64_t>(file_->directory());
  const int64_t end = directory > start ? directory : file_->bytes();
  return std::max<int64_t>((end - start) / picture_bytes(), 1);
}

void TiffRaster::read(const std::function<void(const Run&)>& receive, int64_t picture) const {
  // Left uninitialised, so that a damaged file costs only the memory that its data fills.
  const size_t capacity = (codec_ ? row_samples() : pieces(row_bytes(), 2)) * segment_.height;
  const auto words = std::make_unique_for_overwrite<uint16_t[]>(capacity);
  auto* const bytes = reinterpret_cast<uint8_t*>(words.get());
  std::vector<uint16_t> row(row_samples());
  const int channels = channels_ / planes_;

  uint32_t segment = 0;
  for (int plane = 0; plane < planes_; ++plane) {
    for (int top = 0; top < size_.height; top += segment_.height) {
      const int rows = std::min(segment_.height, size_.height - top);
      for (int left = 0; left < size_.width; left += segment_.width, ++segment) {
        if (codec_) {
          codec_(stored_bytes(segment), {words.get(), rows * row_samples()});
        } else if (picture > 0) {
          read_following(picture, segment, {bytes, rows * row_bytes()});
        } else {
          decompress(segment, {bytes, (tiled_ ? segment_.height : rows) * row_bytes()});
        }
        const size_t visible =
            static_cast<size_t>(std::min(segment_.width, size_.width - left)) * channels;
        for (int y = 0; y < rows; ++y) {
          const std::span samples(codec_ ? &words[y * row_samples()] : row.data(), visible);
          if (!codec_) unpack(bytes + y * row_bytes(), bits_, samples);
          receive({{left, top + y}, plane, channels, samples});
        }
      }
    }
  }
}

void TiffRaster::decompress(uint32_t segment, std::span<uint8_t> into) const {
  TIFF* const tiff = file_->handle();
  const auto compression = file_->field<uint16_t>(TIFFTAG_COMPRESSION);
  // libtiff would fill a short segment with whatever follows it in the file.
  if (const uint64_t stored = TIFFGetStrileByteCount(tiff, segment);
      compression == COMPRESSION_NONE && stored < into.size()) {
    fail(Fault::input, "{} is damaged: {} {} has {} of its {} bytes", file_->name(),
         tiled_ ? "tile" : "strip", segment + 1, stored, into.size());
  }
  file_->clear_messages();
  const tmsize_t got = (tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
      tiff, segment, into.data(), std::ssize(into));
  // These decoders make up what is missing, and only warn.
  const bool padded = file_->warned() && (compression == COMPRESSION_JPEG || bits_ == 1);
  if (got != std::ssize(into) || padded) file_->fail_as_damaged();
}

void TiffRaster::read_following(int64_t picture, uint32_t segment, std::span<uint8_t> into) const {
  TIFF* const tiff = file_->handle();
  const auto offset = static_cast<int64_t>(TIFFGetStrileOffset(tiff, segment));
  if (file_->input().peek_at(offset + picture * picture_bytes(), into) < into.size()) {
    file_->fail_as_damaged();
  }
  if (bits_ == 16 && TIFFIsByteSwapped(tiff)) {
    TIFFSwabArrayOfShort(reinterpret_cast<uint16_t*>(into.data()), std::ssize(into) / 2);
  }
}

std::vector<uint8_t> TiffRaster::stored_bytes(uint32_t segment) const {
  std::vector<uint8_t> bytes(TIFFGetStrileByteCount(file_->handle(), segment));
  const auto offset = static_cast<int64_t>(TIFFGetStrileOffset(file_->handle(), segment));
  bytes.resize(file_->input().peek_at(offset, bytes));
  return bytes;
}

}  // namespace fl
