#include "input/pictures/dng_jpeg.hpp"

#include <libraw/libraw.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>
#include <numeric>

// It needs <cstdio> first.
#include <jpeglib.h>

#include "base/error.hpp"
#include "input/pictures/jpeg_header.hpp"

namespace fl {
namespace {

using Process = JpegHeader::Process;

/// A strip or a tile, and the JPEG stream in it.
struct JpegSegment {
  TiffRaster::Segment segment;
  JpegHeader header;
};

/// Whether the stream has all the samples of its segment, in a way that LibRaw can decode. LibRaw
/// leaves whatever is missing uninitialised.
bool fills(const TiffRaster& raster, const TiffRaster::Segment& segment, const JpegHeader& header) {
  const Size stored = raster.segment_size();
  const auto [width, height] = header.size;
  const int rows = segment.visible.size.height;
  if (raster.compression() == lossy_jpeg) {
    constexpr int largest_block = 32;
    return header.process != Process::lossless && header.bits == 8 && header.components == 3 &&
           width >= segment.visible.size.width && width < stored.width + largest_block &&
           height >= rows && height < stored.height + largest_block;
  }
  const int channels = raster.channels() / raster.planes();
  if (header.process == Process::extended) {
    // Blackmagic's 3:1 and 4:1, in which each pair of rows lies side by side.
    return header.bits == 12 && header.components == 1 && channels == 1 && stored.width % 8 == 0 &&
           width == 2 * stored.width && height / 8 * 16 >= rows;
  }
  const int64_t samples = header.row_samples() * height;
  return header.process == Process::lossless && header.is_plain &&
         samples >= int64_t{stored.width} * channels * rows &&
         samples <= 8 * segment.bytes;  // A sample takes at least a bit.
}

/// The file, as LibRaw reads it. LibRaw reports success when it gives up on a stream, or when
/// libjpeg makes up the end of one, so this watches what really happens.
class WatchedInput final : public LibRaw_buffer_datastream {
 public:
  explicit WatchedInput(std::span<uint8_t> file)
      : LibRaw_buffer_datastream(file.data(), file.size()) {}

  void expect(std::span<const JpegSegment> streams) {
    LibRaw_buffer_datastream::seek(0, SEEK_SET);
    awaited_ = streams;
  }

  bool decoded_all() {
    note_position();
    return awaited_.empty() && !warned_;
  }

  int seek(INT64 offset, int whence) override {
    note_position();
    return LibRaw_buffer_datastream::seek(offset, whence);
  }

  /// Called for each lossy stream, which libjpeg then reads by itself.
  int jpeg_src(void* decompressor) override {
    auto& jpeg = *static_cast<jpeg_decompress_struct*>(decompressor);
    if (awaited_.empty() || tell() != awaited_.front().segment.offset) return -1;
    awaited_ = awaited_.subspan(1);
    jpeg.client_data = this;
    jpeg.err->emit_message = [](j_common_ptr common, int level) {
      if (level < 0) static_cast<WatchedInput*>(common->client_data)->warned_ = true;
    };
    // LibRaw's own handler throws this too, but leaks the decompressor if a header is at fault.
    jpeg.err->error_exit = [](j_common_ptr common) {
      common->mem->self_destruct(common);
      throw LIBRAW_EXCEPTION_DECODE_JPEG;
    };
    return LibRaw_buffer_datastream::jpeg_src(decompressor);
  }

 private:
  void note_position() {
    if (awaited_.empty()) return;
    constexpr int read_ahead = 4;
    const auto& [segment, header] = awaited_.front();
    const INT64 within = tell() - segment.offset;
    if (std::cmp_greater(within, header.scan_offset) && within <= segment.bytes + read_ahead) {
      awaited_ = awaited_.subspan(1);
    }
  }

  std::span<const JpegSegment> awaited_;
  bool warned_ = false;
};

/// One picture's way through LibRaw.
class Unpacker {
 public:
  Unpacker(std::span<uint8_t> file, const std::string& name, const TiffRaster& raster, bool mapped)
      : name_(name), raster_(raster), mapped_(mapped), input_(file) {
    library_->set_dataerror_handler(nullptr, nullptr);  // The default one prints.
    // DNG does not require a camera's make, but LibRaw refuses a file without one.
    library_->set_exifparser_handler(
        [](void* make, int, int, int, unsigned, void*, INT64) {
          if (char& letter = *static_cast<char*>(make); letter == '\0') letter = '-';
        },
        library_->imgdata.idata.make);
    const int result = library_->open_datastream(&input_);
    if (result != LIBRAW_SUCCESS ||
        std::cmp_not_equal(layout().tiff_compress, raster.compression())) {
      fail(Fault::input, "{} is compressed with JPEG, and LibRaw cannot open it: {}", name,
           std::min(raster.size().width, raster.size().height) < 22 ? "a side is below 22 pixels"
           : result == LIBRAW_SUCCESS ? "its raw pictures differ in their compression"
                                      : libraw_strerror(result));
    }
    opened_ = library_->imgdata.progress_flags;
    std::ranges::fill(&sizes().mask[0][0], &sizes().mask[0][0] + sizeof sizes().mask / sizeof(int),
                      0);
    std::iota(std::begin(curve()), std::end(curve()), 0);  // DngLevels applies the file's table.
    if (!mapped) layout().meta_offset = 0;
  }

  /// LibRaw takes several strips for one, and misplaces the samples of some streams whose rows are
  /// not the tile's.
  bool knows_arrangement(std::span<const JpegSegment> streams) const {
    const auto [width, height] = raster_.size();
    const Size segment = raster_.segment_size();
    const bool same_tiles = std::cmp_equal(layout().tile_width, segment.width) &&
                            std::cmp_equal(layout().tile_length, segment.height);
    if (sizes().raw_width != width || sizes().raw_height != height || segment.width > width ||
        raster_.planes() > 1 || (streams.size() > 1 && !(raster_.is_tiled() && same_tiles))) {
      return false;
    }
    const bool mosaic = library_->imgdata.idata.filters != 0;
    return std::ranges::all_of(streams, [&](const JpegSegment& stream) {
      const int components = stream.header.components;
      return components == raster_.channels()
                 ? !mosaic || components == 1
                 : mosaic && raster_.channels() == 1 &&
                       components * stream.header.row_samples() != width;
    });
  }

  void read_picture(std::span<const JpegSegment> streams, const RunReceiver<uint16_t>& receive) {
    layout().tile_width = raster_.segment_size().width;  // LibRaw leaves it unset for a strip.
    unpack(streams, raster_.size());
    deliver({{}, raster_.size()}, 0, raster_.size().width, receive);
  }

  /// Points LibRaw at one strip or tile, as if it were all of the picture.
  void read_segment(const JpegSegment& stream, const RunReceiver<uint16_t>& receive) {
    const auto& [segment, header] = stream;
    layout().data_offset = segment.offset;
    layout().tile_length = INT_MAX;
    Size size{raster_.segment_size().width, segment.visible.size.height};
    if (raster_.compression() != lossy_jpeg) {
      // As a mosaic with the stream's own rows, its samples come out in their order.
      library_->imgdata.idata.filters = UINT_MAX;
      layout().tiff_samples = 1;
      if (header.process == Process::lossless) {
        if (header.row_samples() > UINT16_MAX) fail_as_damaged();
        size = {static_cast<int>(header.row_samples()), header.size.height};
      }
    }
    layout().tile_width = size.width;
    unpack({&stream, 1}, size);
    deliver(segment.visible, segment.plane, raster_.segment_size().width, receive);
  }

 private:
  unpacker_data_t& layout() const { return library_->get_internal_data_pointer()->unpacker_data; }
  libraw_image_sizes_t& sizes() const { return library_->imgdata.sizes; }
  std::span<uint16_t> curve() const { return library_->imgdata.color.curve; }

  [[noreturn]] void fail_as_damaged() const {
    fail(Fault::input, "{} is damaged: its JPEG data does not decode", name_);
  }

  /// Unpacks all of that size, whatever the active area is.
  void unpack(std::span<const JpegSegment> streams, Size size) {
    sizes().raw_width = sizes().width = size.width;
    sizes().raw_height = sizes().height = size.height;
    sizes().left_margin = sizes().top_margin = 0;
    sizes().raw_pitch = 0;
    library_->imgdata.progress_flags = opened_;
    input_.expect(streams);
    if (library_->unpack() != LIBRAW_SUCCESS || library_->error_count() > 0 ||
        !input_.decoded_all()) {
      fail_as_damaged();
    }
  }

  /// `pitch` is in pixels.
  void deliver(Rectangle area, int plane, size_t pitch, const RunReceiver<uint16_t>& receive) {
    const libraw_rawdata_t& raw = library_->imgdata.rawdata;
    const int channels = raster_.channels() / raster_.planes();
    const uint16_t* const samples = raw.raw_image      ? raw.raw_image
                                    : raw.color4_image ? raw.color4_image[0]
                                                       : nullptr;
    if (!samples) fail_as_damaged();
    const size_t step = raw.raw_image ? channels : 4;
    if (raster_.compression() == lossy_jpeg && !mapped_ && stored_.empty()) invert_curve();
    std::vector<uint16_t> row(static_cast<size_t>(area.size.width) * channels);
    for (int y = 0; y < area.size.height; ++y) {
      for (size_t x = 0; std::cmp_less(x, area.size.width); ++x) {
        std::copy_n(samples + (y * pitch + x) * step, channels, &row[x * channels]);
      }
      if (!stored_.empty()) {
        for (uint16_t& sample : row) sample = stored_[sample];
      }
      receive({{area.origin.x, area.origin.y + y}, plane, channels, row});
    }
  }

  /// Without polynomials LibRaw takes lossy samples for sRGB, whatever the file's own table says.
  void invert_curve() {
    stored_.resize(UINT16_MAX + 1);
    for (int value = 0; value <= UINT8_MAX; ++value) stored_[curve()[value]] = value;
  }

  const std::string& name_;
  const TiffRaster& raster_;
  bool mapped_;
  WatchedInput input_;
  std::unique_ptr<LibRaw> library_ = std::make_unique<LibRaw>();
  unsigned opened_ = 0;          ///< LibRaw's progress before it has unpacked anything.
  std::vector<uint8_t> stored_;  ///< From LibRaw's values back to the file's, if they differ.
};

}  // namespace

DngJpegDecoder::DngJpegDecoder(const TiffFile& file, bool has_one_picture)
    : name_(file.name()), has_one_picture_(has_one_picture), bytes_(file.bytes()) {
  file.input().peek_at(0, bytes_);
}

void DngJpegDecoder::read(const TiffRaster& raster, bool mapped,
                          const RunReceiver<uint16_t>& receive) {
  if (raster.compression() == lossy_jpeg && (raster.channels() != 3 || raster.planes() > 1)) {
    fail(Fault::input, "{} is a lossy DNG that is not RGB, which LibRaw cannot decode", name_);
  }
  std::vector<JpegSegment> streams;
  for (const TiffRaster::Segment& segment : raster.segments()) {
    const auto header = read_jpeg_header(std::span(bytes_).subspan(segment.offset, segment.bytes));
    if (!header || !fills(raster, segment, *header)) {
      fail(Fault::input, "{} is damaged: the JPEG data of {} {} is broken, or does not fit it",
           name_, raster.is_tiled() ? "tile" : "strip", streams.size() + 1);
    }
    streams.push_back({segment, *header});
  }
  Unpacker unpacker(bytes_, name_, raster, mapped);
  // LibRaw finds only the first few pictures of a burst.
  if (has_one_picture_ && unpacker.knows_arrangement(streams)) {
    unpacker.read_picture(streams, receive);
  } else {
    for (const JpegSegment& stream : streams) unpacker.read_segment(stream, receive);
  }
}

}  // namespace fl
