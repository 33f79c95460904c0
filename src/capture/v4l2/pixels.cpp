#include "capture/v4l2/pixels.hpp"

#include "capture/camera_settings.hpp"

namespace fl::v4l2 {

const PixelFormat* format_of(uint32_t fourcc) {
  if (is_jpeg(fourcc)) return FRAMELANE_HAS_FFMPEG ? &find_format("nv12") : nullptr;
  switch (fourcc) {
    case V4L2_PIX_FMT_NV12M: return &find_format("nv12");
    case V4L2_PIX_FMT_YUV420M: return &find_format("i420");
    case V4L2_PIX_FMT_Y16_BE: return &find_format("Y16_BE");
    default: return format_named(name_of_fourcc(fourcc));
  }
}

bool is_jpeg(uint32_t fourcc) {
  return fourcc == V4L2_PIX_FMT_MJPEG || fourcc == V4L2_PIX_FMT_JPEG;
}

ImageSpec spec_of(const Format& format, const PixelFormat& ours) {
  ImageSpec spec{&ours, format.size};
  if (!ours.ycbcr()) return spec;
  if (is_jpeg(format.fourcc)) {
    // These are JFIF's. A USB camera's driver reports the same colours for all its formats.
    spec.colour = Colour{.range = Range::full, .siting = Siting::center}.with_matrix(Matrix::bt601);
    return spec;
  }
  uint32_t encoding = format.ycbcr_encoding;
  if (encoding == V4L2_YCBCR_ENC_DEFAULT) encoding = V4L2_MAP_YCBCR_ENC_DEFAULT(format.colorspace);
  uint32_t range = format.quantization;
  if (range == V4L2_QUANTIZATION_DEFAULT) {
    range = V4L2_MAP_QUANTIZATION_DEFAULT(false, format.colorspace, encoding);
  }
  const bool bt601 = encoding == V4L2_YCBCR_ENC_601 || encoding == V4L2_YCBCR_ENC_XV601 ||
                     encoding == V4L2_YCBCR_ENC_SYCC;
  spec.colour = {bt601 ? Matrix::bt601 : Matrix::bt709,
                 range == V4L2_QUANTIZATION_FULL_RANGE ? Range::full : Range::limited};
  spec.colour.origin = MatrixOrigin::stated;
  return spec;
}

std::optional<Planes> find_pixels(const Payload& payload, const Format& format,
                                  const ImageSpec& spec) {
  Planes planes = Layout::pitched(spec, format.planes[0].pitch).planes_at(payload[0].data());
  for (int i = 0; i < spec.format->planes; ++i) {
    const bool apart = i > 0 && i < format.plane_count;
    const std::span<uint8_t> block = payload[apart ? i : 0];
    if (apart) planes[i] = {block.data(), format.planes[i].pitch};
    // The last row need not be padded.
    const auto [row_bytes, rows] = spec.extent(i);
    const size_t start = planes[i].data - block.data();
    if (start + planes[i].pitch * (rows - 1) + row_bytes > block.size()) return std::nullopt;
  }
  return planes;
}

}  // namespace fl::v4l2
