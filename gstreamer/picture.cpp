#include "picture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "cuda_memory.hpp"

namespace plugin {
namespace {

struct VideoFormat {
  std::string_view theirs;
  const char* ours;
  bool writable;
};

/// In order of preference.
constexpr std::array<VideoFormat, 16> video_formats{{
    {"NV12", "nv12", true},
    {"I420", "i420", true},
    {"P010_10LE", "p010", true},
    {"I420_10LE", "i010", true},
    {"RGBA", "rgba", true},
    {"BGRA", "bgra", true},
    {"RGBx", "rgba", true},
    {"BGRx", "bgra", true},
    {"RGB", "rgb", true},
    {"BGR", "bgr", true},
    {"RGBP", "rgb_planar", true},
    {"GRAY8", "gray8", true},
    {"GRAY16_LE", "gray16", true},
    {"GRAY16_BE", "gray16be", true},
    {"YUY2", "yuyv", false},
    {"UYVY", "uyvy", false},
}};

constexpr std::string_view any_picture =
    "width=[1,32768], height=[1,32768], framerate=[0/1,2147483647/1]";

/// "bggr" is our "bggr8", and "bggr12le" our "bggr12".
std::string mosaic_format(std::string_view name) {
  if (name.ends_with("le")) name.remove_suffix(2);
  return fmt::format("{}{}", name, name.size() == 4 ? "8" : "");
}

std::string video_caps(bool only_writable) {
  std::vector<std::string_view> names;
  for (const VideoFormat& format : video_formats) {
    if (format.writable || !only_writable) names.push_back(format.theirs);
  }
  const std::string fields = fmt::format("format={{{}}}, {}, interlace-mode=progressive",
                                         fmt::join(names, ","), any_picture);
  return cuda::is_built_in()
             ? fmt::format("video/x-raw, {0}; video/x-raw({1}), {0}", fields, cuda_feature)
             : "video/x-raw, " + fields;
}

/// Any other colours than those of BT.601 and BT.709 are untagged.
Colour colour_of(const GstVideoInfo& info) {
  if (!GST_VIDEO_INFO_IS_YUV(&info)) return {};
  const GstVideoColorMatrix matrix = info.colorimetry.matrix;
  const bool left = (info.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0 ||
                    info.chroma_site == GST_VIDEO_CHROMA_SITE_UNKNOWN;
  const bool top = left && (info.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0;
  return {matrix == GST_VIDEO_COLOR_MATRIX_BT709   ? Matrix::bt709
          : matrix == GST_VIDEO_COLOR_MATRIX_BT601 ? Matrix::bt601
                                                   : Matrix::untagged,
          info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255 ? Range::full : Range::limited,
          top    ? Siting::top_left
          : left ? Siting::left
                 : Siting::center};
}

}  // namespace

const char* format_named(const char* name) {
  const auto found = std::ranges::find(video_formats, name ? name : "", &VideoFormat::theirs);
  return found != video_formats.end() ? found->ours : nullptr;
}

std::optional<FrameSpec> fixed_spec(const GstStructure* structure) {
  FrameSpec spec;
  const char* const name = gst_structure_get_string(structure, "format");
  const bool is_mosaic = gst_structure_has_name(structure, "video/x-bayer");
  if (!(is_mosaic ? name : format_named(name)) ||
      !gst_structure_get_int(structure, "width", &spec.size.width) ||
      !gst_structure_get_int(structure, "height", &spec.size.height)) {
    return std::nullopt;
  }
  spec.format = is_mosaic ? mosaic_format(name) : format_named(name);
  return spec;
}

Picture::Picture(const GstCaps* caps) {
  const GstStructure* const structure = gst_caps_get_structure(caps, 0);
  const std::optional<FrameSpec> fixed = fixed_spec(structure);
  if (!fixed) refuse("the caps lack a size, or a format that framelane knows");
  spec = *fixed;
  in_cuda_memory = gst_caps_features_contains(gst_caps_get_features(caps, 0), cuda_feature);
  if (int frames = 0, seconds = 1;
      gst_structure_get_fraction(structure, "framerate", &frames, &seconds)) {
    spec.fps = static_cast<double>(frames) / seconds;
  }
  if (gst_structure_has_name(structure, "video/x-bayer")) {
    // As bayer2rgb has it, rows are a multiple of four samples.
    strides[0] = static_cast<size_t>(GST_ROUND_UP_4(spec.size.width)) *
                 format_info(spec.format).sample_bytes;
    bytes = strides[0] * spec.size.height;
    return;
  }
  if (!gst_video_info_from_caps(&info.emplace(), caps)) refuse("the caps do not describe a video");
  spec.colour = colour_of(*info);
  if (info->colorimetry.transfer == GST_VIDEO_TRANSFER_SRGB) gamma = Gamma::srgb;
  std::copy_n(info->offset, FL_MAX_PLANES, offsets.begin());
  std::copy_n(info->stride, FL_MAX_PLANES, strides.begin());
  bytes = info->size;
}

void Picture::require_known_colours() const {
  if (is_raw()) return;
  constexpr std::array usual_primaries{
      GST_VIDEO_COLOR_PRIMARIES_UNKNOWN, GST_VIDEO_COLOR_PRIMARIES_BT709,
      GST_VIDEO_COLOR_PRIMARIES_SMPTE170M, GST_VIDEO_COLOR_PRIMARIES_BT470BG};
  const GstVideoColorimetry& colours = info->colorimetry;
  if (spec.colour.matrix == Matrix::untagged ||
      std::ranges::count(usual_primaries, colours.primaries) == 0 ||
      colours.transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
      colours.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67) {
    refuse("the caps' colorimetry must be that of sRGB, BT.601 or BT.709; videoconvert changes it");
  }
}

std::array<Plane, FL_MAX_PLANES> Picture::planes_at(void* data) const {
  std::array<Plane, FL_MAX_PLANES> planes{};
  for (size_t i = 0; i < planes.size() && strides[i] > 0; ++i) {
    planes[i] = {static_cast<uint8_t*>(data) + offsets[i], strides[i]};
  }
  return planes;
}

std::string mosaic_caps() {
  std::vector<std::string> names;
  for (const char* depth : {"", "10le", "12le", "14le", "16le", "10be", "12be", "14be", "16be"}) {
    for (const char* pattern : {"bggr", "rggb", "grbg", "gbrg"})
      names.push_back(fmt::format("{}{}", pattern, depth));
  }
  return fmt::format("video/x-bayer, format={{{}}}, {}", fmt::join(names, ","), any_picture);
}

std::string readable_caps() {
  return video_caps(false);
}

std::string writable_caps() {
  return video_caps(true);
}

GstVideoColorimetry colorimetry_of(Colour colour, Gamma gamma) {
  return {
      colour.range == Range::full ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235,
      colour.matrix == Matrix::bt601 ? GST_VIDEO_COLOR_MATRIX_BT601 : GST_VIDEO_COLOR_MATRIX_BT709,
      gamma == Gamma::srgb ? GST_VIDEO_TRANSFER_SRGB : GST_VIDEO_TRANSFER_BT709,
      GST_VIDEO_COLOR_PRIMARIES_BT709};
}

}  // namespace plugin
