#include "codec/ffv1/libav_planes.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
}

#include <fmt/format.h>

namespace fl::ffv1 {

AVPixelFormat libav_format(const StoredPicture& picture) {
  const bool deep = picture.bits > 8;
  if (picture.kind == StoredPicture::Kind::rgb) {
    if (deep) return AV_PIX_FMT_GBRP16;
    return picture.component_count == max_components ? AV_PIX_FMT_RGB32 : AV_PIX_FMT_0RGB32;
  }
  const char* const layout = picture.component_count == 1  ? "gray"
                             : picture.chroma_shift.y == 0 ? "yuv422p"
                                                           : "yuv420p";
  return av_get_pix_fmt(deep ? fmt::format("{}{}", layout, picture.bits).c_str() : layout);
}

StoredPlanes planes_of(const AVFrame& frame) {
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  StoredPlanes planes{};
  for (int i = 0; i < format.nb_components; ++i) {
    const AVComponentDescriptor& component = format.comp[i];
    planes.at(i) = {frame.data[component.plane] + component.offset, frame.linesize[component.plane],
                    component.step};
  }
  return planes;
}

}  // namespace fl::ffv1
