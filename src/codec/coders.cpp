#include "codec/coders.hpp"

#include "codec/h264/coder.hpp"
#include "codec/hevc/coder.hpp"

namespace fl::codec {

std::unique_ptr<Coder> coder_for(const Settings& settings) {
  if (settings.codec == Codec::hevc)
    return hevc::new_coder(settings, hevc::parameters_of(settings.preset));
  return h264::new_coder(settings, h264::parameters_of(settings.preset));
}

}  // namespace fl::codec
