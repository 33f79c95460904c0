#include "input/video/device_delivery.hpp"

#include "frame/copy.hpp"
#include "input/video/nvdec.hpp"

namespace fl::video {
namespace {

Image image_in(std::vector<uint8_t>& memory, const ImageSpec& spec) {
  const Layout layout = Layout::continuous(spec);
  memory.resize(layout.bytes());
  return {spec, layout.planes_at(memory.data())};
}

}  // namespace

void DeviceDelivery::start(Video& video, Importer& importer, DecoderOptions options) const {
  const AVCodecID codec = video.demuxer().stream().codecpar->codec_id;
  if (!is_exact_codec(codec)) fail(Fault::unavailable, "it is {}", avcodec_get_name(codec));
  if (!video.demuxer().is_file()) fail(Fault::unavailable, "it comes through a pipe");
  if (!video.playback().is_regular()) fail(Fault::unavailable, "it is interlaced");
  if (!importer.passes_ycbcr_through()) {
    fail(Fault::unavailable, "it is not upright 4:2:0 of 8 or 10 bits in BT.601 or BT.709");
  }
  options.nvdec = stream();
  const Shown* const first = video.change_decoder(options);
  const ImageSpec& spec = importer.info().spec;
  const std::optional<Image> surface =
      first && first->picture ? device_image(*first->picture, spec) : std::nullopt;
  if (!surface) {
    fail(Fault::unavailable,
         "this GPU or its driver's libnvcuvid cannot decode it, or it has over 256 slices");
  }

  std::vector<uint8_t> expected;
  std::vector<uint8_t> decoded;
  importer.store(*video.first().picture, image_in(expected, spec));
  copy_image(*surface, image_in(decoded, spec), stream());
  wait_for(stream());
  if (decoded != expected) fail(Fault::unavailable, "NVDEC gives a wrong first frame");
}

void DeviceDelivery::store(const AVFrame& picture, Importer& importer, const Image& image) {
  std::optional<Image> source = device_image(picture, image.spec);
  if (!source) importer.store(picture, source.emplace(image_in(staging_, image.spec)));
  copy_image(*source, image, stream());
  wait_for(stream());  // NVDEC takes its surface back as soon as the picture is dropped.
}

}  // namespace fl::video
