#include "io/pictures/png.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
}

#include <algorithm>
#include <array>

#include "encode/ffmpeg.hpp"

namespace fl {
namespace {

using namespace ffmpeg;

std::string bytes_at(InputFile& file, int64_t offset, size_t count) {
  std::string bytes(count, 0);
  bytes.resize(file.peek_at(offset, {reinterpret_cast<uint8_t*>(bytes.data()), count}));
  return bytes;
}

int64_t big_endian(std::string_view bytes) {
  int64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

/// The length of the picture at `offset`. It is whole, and has the data that its size needs: the
/// decoder allocates on the header's word.
int64_t checked_bytes(InputFile& file, int64_t offset) {
  constexpr size_t header_bytes = 26;  // The signature, and IHDR up to the colour type.
  const std::string header = bytes_at(file, offset, header_bytes);
  if (!header.starts_with(png_signature)) {
    fail(Fault::input, "{} has bytes left over that are no PNG picture", file.name());
  }
  if (header.size() < header_bytes || header.substr(12, 4) != "IHDR") {
    throw BadHeader(fmt::format("{} has PNG's signature but no header after it", file.name()));
  }
  const int64_t width = big_endian(header.substr(16, 4));
  const int64_t height = big_endian(header.substr(20, 4));
  validate_size(file.name(), width, height);

  int64_t length = std::ssize(png_signature);
  int64_t compressed = 0;
  for (std::string type; type != "IEND";) {
    constexpr int64_t framing = 12;  // The length, the type and a checksum.
    const std::string chunk = bytes_at(file, offset + length, 8);
    const int64_t content = big_endian(chunk.substr(0, 4));
    length += framing + content;
    if (length > INT32_MAX / 2 || file.available(offset + length) < offset + length) {
      fail(Fault::input, "{} is cut short or damaged: its PNG chunks have no end", file.name());
    }
    type = chunk.substr(4);
    if (type == "IDAT") compressed += content;
  }

  constexpr int64_t best_deflate_ratio = 1032;
  constexpr std::array channels_of_type{1, 1, 3, 1, 2, 1, 4, 1};
  const int64_t pixel_bits = big_endian(header.substr(24, 1)) * channels_of_type[header[25] & 7];
  if (width * height * pixel_bits / 8 > compressed * best_deflate_ratio) {
    fail(Fault::input, "{} claims {}x{} pixels, which its {} bytes of data cannot hold",
         file.name(), width, height, compressed);
  }
  return length;
}

class PngFile final : public PictureFile {
 public:
  PngFile(InputFile& file, int64_t wanted)
      : file_(file),
        count_(count_pictures(file, wanted, [&](int64_t at) { return checked_bytes(file, at); })) {
    decompress();
  }

  Picture picture() const override {
    const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(pixel_format());
    const int bits = layout.comp[0].depth;
    const bool colour = indexed() ? !grey_palette() : layout.nb_components >= 3;
    return {.size = {frame_->width, frame_->height},
            .channels = delivered_channels(colour, layout.nb_components, bits),
            .largest = (1 << bits) - 1};
  }

  std::optional<int64_t> count() const override { return count_; }

  void decode(const Image& image) override {
    std::array<const uint8_t*, 4> planes{};
    std::copy_n(frame_->data, planes.size(), planes.begin());
    std::vector<uint16_t> row(frame_->width);
    for (int y = 0; y < frame_->height; ++y) {
      for (int channel = 0; channel < image.spec.format->channels; ++channel) {
        av_read_image_line(row.data(), planes.data(), frame_->linesize,
                           av_pix_fmt_desc_get(pixel_format()), 0, y, indexed() ? 0 : channel,
                           frame_->width, 0);
        if (indexed()) {
          for (uint16_t& sample : row) sample = palette()[sample] >> (16 - 8 * channel) & 0xff;
        }
        store_channel(image, {0, y}, channel, row);
      }
    }
  }

  bool advance() override {
    if (ends_at(file_, 0)) return false;
    decompress();
    return true;
  }

 private:
  AVPixelFormat pixel_format() const { return static_cast<AVPixelFormat>(frame_->format); }
  bool indexed() const { return pixel_format() == AV_PIX_FMT_PAL8; }

  std::span<const uint32_t> palette() const {
    return {reinterpret_cast<const uint32_t*>(frame_->data[1]), AVPALETTE_COUNT};
  }

  /// Programs that shrink PNG files give grey ones a palette.
  bool grey_palette() const {
    return std::ranges::all_of(
        palette(), [](uint32_t argb) { return (argb & 0xffffff) == (argb & 0xff) * 0x010101; });
  }

  void decompress() {
    const int64_t bytes = checked_bytes(file_, 0);
    const Owned<AVPacket> packet(allocated(av_packet_alloc()));
    check(av_new_packet(packet.get(), static_cast<int>(bytes)), "hold a PNG file");
    file_.read({packet->data, static_cast<size_t>(bytes)});

    const AVCodec* const codec = avcodec_find_decoder(AV_CODEC_ID_PNG);
    if (!codec) fail(Fault::unavailable, "{} is PNG, which this FFmpeg cannot read", file_.name());
    const Owned<AVCodecContext> context(allocated(avcodec_alloc_context3(codec)));
    context->log_level_offset = AV_LOG_TRACE;  // Silences this decoder alone.
    context->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    context->discard_damaged_percentage = 0;  // Otherwise missing rows pass for black ones.
    check(avcodec_open2(context.get(), codec, nullptr), "open its PNG decoder");

    int result = avcodec_send_packet(context.get(), packet.get());
    if (result >= 0) result = avcodec_receive_frame(context.get(), frame_.get());
    if (result < 0)
      fail(Fault::input, "{} is a damaged PNG file: {}", file_.name(), explain(result));
  }

  InputFile& file_;
  std::optional<int64_t> count_;
  Owned<AVFrame> frame_{allocated(av_frame_alloc())};
};

}  // namespace

std::unique_ptr<PictureFile> open_png(InputFile& file, int64_t wanted) {
  return std::make_unique<PngFile>(file, wanted);
}

}  // namespace fl
