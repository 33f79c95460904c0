#include "input/pictures/lossless_jpeg.hpp"

#include <libraw/libraw.h>
#include <tiff.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.hpp"

namespace fl {
namespace {

constexpr uint32_t stream_offset = 256;  ///< Where the JPEG stream starts in the DNG wrapper.

struct Scan {
  size_t samples;
  size_t offset;  ///< Of its data in the stream.
};

/// Gives nothing unless the stream is one lossless frame, in one scan and without subsampling.
std::optional<Scan> find_scan(std::span<const uint8_t> stream) {
  constexpr int lossless_frame = 0xffc3;
  constexpr int huffman_table = 0xffc4;
  constexpr int start_of_image = 0xffd8;
  constexpr int start_of_scan = 0xffda;
  const auto byte = [&](size_t at) -> size_t { return at < stream.size() ? stream[at] : 0; };
  const auto word = [&](size_t at) { return byte(at) << 8 | byte(at + 1); };
  const auto after = [&](size_t at) { return at + 2 + word(at + 2); };
  const auto skip_tables = [&](size_t at) {
    while (word(at) == huffman_table || word(at) > start_of_scan) at = after(at);
    return at;
  };

  const size_t frame = skip_tables(2);
  const size_t scan = skip_tables(after(frame));
  const size_t components = byte(frame + 9);
  if (word(0) != start_of_image || word(frame) != lossless_frame || word(scan) != start_of_scan ||
      word(frame + 2) != 8 + 3 * components || byte(scan + 4) != components) {
    return std::nullopt;
  }
  for (size_t i = 0; i < components; ++i) {
    if (byte(frame + 11 + 3 * i) != 0x11) return std::nullopt;
  }
  return Scan{word(frame + 5) * word(frame + 7) * components, after(scan)};
}

/// Makes `file` a DNG with the stream as its one strip, and a CFA image of at least `count`
/// samples.
void wrap(std::span<const uint8_t> stream, size_t count, std::vector<uint8_t>& file) {
  constexpr uint32_t least_side = 32;  // LibRaw refuses smaller pictures.
  // Primes, because LibRaw misreads a stream whose rows divide the picture's in certain ways.
  const uint32_t width = count > (1 << 24) ? 32749 : 1021;
  const uint32_t height = std::max<uint32_t>(least_side, (count + width - 1) / width);
  struct Entry {
    uint16_t tag;
    uint16_t type;
    uint32_t count;
    uint32_t value;
  };
  const auto entries = std::to_array<Entry>({
      {TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, width},
      {TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, height},
      {TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 1, 16},
      {TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_JPEG},
      {TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, PHOTOMETRIC_CFA},
      {TIFFTAG_MAKE, TIFF_ASCII, 2, '-'},
      {TIFFTAG_STRIPOFFSETS, TIFF_LONG, 1, stream_offset},
      {TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, 1},
      {TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, 1, static_cast<uint32_t>(stream.size())},
      {TIFFTAG_CFAREPEATPATTERNDIM, TIFF_SHORT, 2, 0x0002'0002},
      {TIFFTAG_CFAPATTERN, TIFF_BYTE, 4, 0x02'01'01'00},
      {TIFFTAG_DNGVERSION, TIFF_BYTE, 4, 0x00'00'01'01},
  });
  file = {'I', 'I', 42, 0, 8, 0, 0, 0, static_cast<uint8_t>(entries.size()), 0};
  const auto* const directory = reinterpret_cast<const uint8_t*>(entries.data());
  file.insert(file.end(), directory, directory + sizeof(entries));
  file.resize(stream_offset);
  file.insert(file.end(), stream.begin(), stream.end());
  // Where a stream lacks its end marker, LibRaw must not read on.
  file.insert(file.end(), {0xff, 0xd9});
}

/// Given tables that it cannot use, LibRaw stops before the data and reports success. This input
/// notes how far it read, which tells that from a true success.
class WatchedInput final : public LibRaw_buffer_datastream {
 public:
  using LibRaw_buffer_datastream::LibRaw_buffer_datastream;

  int seek(INT64 offset, int whence) override {
    furthest_ = std::max(furthest_, tell());
    return LibRaw_buffer_datastream::seek(offset, whence);
  }

  void forget() {
    LibRaw_buffer_datastream::seek(0, SEEK_SET);
    furthest_ = 0;
  }

  size_t furthest() { return std::max(furthest_, tell()); }

 private:
  INT64 furthest_ = 0;
};

}  // namespace

LosslessJpeg::LosslessJpeg(std::string name)
    : name_(std::move(name)), library_(std::make_unique<LibRaw>()) {
  // The default handler prints.
  library_->set_dataerror_handler(nullptr, nullptr);
}

LosslessJpeg::~LosslessJpeg() = default;

void LosslessJpeg::decode(std::span<const uint8_t> stream, std::span<uint16_t> samples) {
  const std::optional<Scan> scan = find_scan(stream);
  if (!scan) {
    fail(Fault::input, "{} holds JPEG data that is damaged, or is not the lossless kind", name_);
  }
  // A sample takes at least a bit.
  if (scan->samples < samples.size() || scan->samples > 8 * stream.size()) {
    fail(Fault::input, "{} is damaged: {} bytes of JPEG data claim {} samples, where {} are needed",
         name_, stream.size(), scan->samples, samples.size());
  }
  wrap(stream, scan->samples, wrapped_);
  WatchedInput input(wrapped_.data(), wrapped_.size());
  const bool opened = library_->open_datastream(&input) == LIBRAW_SUCCESS;
  input.forget();
  const bool decoded = opened && library_->unpack() == LIBRAW_SUCCESS &&
                       library_->error_count() == 0 && library_->imgdata.rawdata.raw_image &&
                       input.furthest() > stream_offset + scan->offset;
  if (decoded) std::copy_n(library_->imgdata.rawdata.raw_image, samples.size(), samples.begin());
  library_->recycle();
  if (!decoded) fail(Fault::input, "{} is damaged: its lossless JPEG data does not decode", name_);
}

}  // namespace fl
