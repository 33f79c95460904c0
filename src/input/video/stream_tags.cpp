#include "input/video/stream_tags.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
}

#include <array>
#include <cmath>
#include <cstring>

#include "base/log.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "input/video/decoder.hpp"
#include "input/video/recognition.hpp"

namespace fl::video {
namespace {

/// The rows (a, b, u), (c, d, v) and (x, y, w) of ISO/IEC 14496-12, 6.2.2. It takes the point (p,
/// q) to (a p + c q, b p + d q), and then moves it.
using DisplayMatrix = std::array<int32_t, 9>;

std::optional<DisplayMatrix> display_matrix_of(const AVFrame& picture, const AVStream& stream) {
  std::span<const uint8_t> bytes;
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 0)
  if (const AVPacketSideData* const data =
          av_packet_side_data_get(stream.codecpar->coded_side_data,
                                  stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX)) {
    bytes = {data->data, data->size};
  }
#else
  ffmpeg::SideDataSize size = 0;
  const uint8_t* const data = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
  bytes = std::span(data, size);
#endif
  if (const auto* const own = av_frame_get_side_data(&picture, AV_FRAME_DATA_DISPLAYMATRIX)) {
    bytes = ffmpeg::bytes_of(*own);
  }
  DisplayMatrix matrix{};
  if (bytes.size() < sizeof matrix) return std::nullopt;
  std::memcpy(matrix.data(), bytes.data(), sizeof matrix);
  return matrix;
}

}  // namespace

std::optional<FrameRate> plausible_rate(double fps) try {
  return FrameRate::from_fps(fps);
} catch (const Error&) {
  return std::nullopt;
}

std::optional<std::string> tag_of(const Demuxer& demuxer, const char* name) {
  const AVDictionaryEntry* const tag = av_dict_get(demuxer.container().metadata, name, nullptr, 0);
  return tag ? std::optional<std::string>(tag->value) : std::nullopt;
}

ffmpeg::Owned<AVFrame> cropped(const AVFrame& picture) {
  ffmpeg::Owned<AVFrame> part(ffmpeg::allocated(av_frame_clone(&picture)));
  ffmpeg::check(av_frame_apply_cropping(part.get(), AV_FRAME_CROP_UNALIGNED), "crop a frame");
  return part;
}

void complete_colour_tags(AVFrame& picture, const AVStream& stream, const SourceOptions& options) {
  const AVCodecParameters& outer = *stream.codecpar;
  if (picture.colorspace == AVCOL_SPC_UNSPECIFIED) {
    picture.colorspace = outer.color_space;
    // A bitstream without a description says "limited" only by default.
    if (outer.color_range == AVCOL_RANGE_JPEG) picture.color_range = AVCOL_RANGE_JPEG;
  }
  if (picture.color_range == AVCOL_RANGE_UNSPECIFIED) picture.color_range = outer.color_range;
  if (picture.chroma_location == AVCHROMA_LOC_UNSPECIFIED) {
    picture.chroma_location = outer.chroma_location;
  }
  if (options.matrix) {
    picture.colorspace = options.matrix == Matrix::bt709 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
  }
  if (options.range) {
    picture.color_range = options.range == Range::full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  }
}

std::optional<Colour> colour_of(const AVFrame& picture) {
  const Colour colour{
      .range = picture.color_range == AVCOL_RANGE_JPEG ? Range::full : Range::limited,
      .siting = picture.chroma_location == AVCHROMA_LOC_CENTER    ? Siting::center
                : picture.chroma_location == AVCHROMA_LOC_TOPLEFT ? Siting::top_left
                                                                  : Siting::left};
  switch (picture.colorspace) {
    case AVCOL_SPC_BT709: return colour.with_matrix(Matrix::bt709);
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M: return colour.with_matrix(Matrix::bt601);
    case AVCOL_SPC_FCC:
    case AVCOL_SPC_SMPTE240M:
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL: return std::nullopt;
    default: return colour.untagged();
  }
}

void refuse_unknown_matrix(const AVFrame& picture, const std::string& name) {
  const AVPixFmtDescriptor& layout =
      *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(picture.format));
  const bool is_ycbcr = layout.nb_components >= 3 && (layout.flags & AV_PIX_FMT_FLAG_RGB) == 0;
  const char* const matrix = av_color_space_name(picture.colorspace);
  if (is_ycbcr && matrix &&
      (picture.colorspace == AVCOL_SPC_YCGCO || picture.colorspace > AVCOL_SPC_BT2020_CL)) {
    fail(Fault::input,
         "{} has the matrix {}, which libswscale cannot convert; if that tag is wrong, give {}",
         name, matrix, option("matrix"));
  }
}

Orientation orientation_of(const AVFrame& picture, const AVStream& stream) {
  if (const AVDictionaryEntry* const exif =
          av_dict_get(picture.metadata, "Orientation", nullptr, 0)) {
    std::string value = exif->value;
    std::erase(value, ' ');
    if (const auto tag = parse_number<int>(value)) return Orientation::from_tag(*tag);
  }
  const std::optional<DisplayMatrix> matrix = display_matrix_of(picture, stream);
  if (!matrix) return {};
  const auto [a, b, c, d] =
      std::array<int64_t, 4>{(*matrix)[0], (*matrix)[1], (*matrix)[3], (*matrix)[4]};
  if (std::abs(b) > std::abs(a)) return {.transposed = true, .flip_x = c < 0, .flip_y = b < 0};
  return {.flip_x = a < 0, .flip_y = d < 0};
}

std::optional<FrameRate> rate_of(const Demuxer& demuxer, const AVCodecContext& decoder) {
  const AVInputFormat& format = *demuxer.container().iformat;
  const std::optional<FrameRate> inner = plausible_rate(av_q2d(decoder.framerate));
  // These get a default of FFmpeg's own.
  if (!demuxer.is_timed() || is_named(format, {"ser"})) return inner;
  // MP4 has only a mean, which gaps lower. The stream in one of ours states the true rate.
  if (inner && is_named(format, {"mov"}) && tag_of(demuxer, "start_utc")) return inner;
  const std::optional<FrameRate> outer = plausible_rate(av_q2d(demuxer.stream().avg_frame_rate));
  return outer ? outer : inner;
}

void warn_of_ignored_tags(const AVFrame& picture, const Demuxer& demuxer) {
  const std::string& name = demuxer.name();
  const AVRational outer = demuxer.stream().sample_aspect_ratio;
  if (const auto [across, down] = outer.num > 0 ? outer : picture.sample_aspect_ratio;
      across > 0 && across != down) {
    warn("{} has {}:{} pixels; the output says they are square", name, across, down);
  }
  if (is_interlaced(picture)) warn("{} is interlaced; its frames are treated as progressive", name);
  if (picture.color_trc == AVCOL_TRC_SMPTE2084 || picture.color_trc == AVCOL_TRC_ARIB_STD_B67 ||
      picture.color_primaries == AVCOL_PRI_BT2020) {
    warn("{} is HDR or has a wide gamut ({}, {}); its tones and primaries are not converted", name,
         av_color_transfer_name(picture.color_trc),
         av_color_primaries_name(picture.color_primaries));
  }
  if (const auto matrix = display_matrix_of(picture, demuxer.stream());
      matrix && (*matrix)[0] != 0 && (*matrix)[1] != 0) {
    warn("{} asks to be turned by an odd angle; it is turned by the nearest right angle", name);
  }
}

}  // namespace fl::video
