#include "encode/dng_encoder.hpp"

#include "base/error.hpp"

namespace fl {

std::unique_ptr<Encoder> open_dng_encoder(const EncoderConfig& /*config*/) {
  fail(Fault::unavailable, "this build of framelane cannot write DNG");
}

}  // namespace fl
