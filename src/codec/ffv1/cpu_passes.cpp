#include "codec/ffv1/passes.hpp"
#include "compute/cpu_runner.hpp"

namespace fl::ffv1 {

Runner cpu_runner() {
  return [](const PictureWork& work, Stream) { code_picture(work, CpuRunner{}); };
}

}  // namespace fl::ffv1
