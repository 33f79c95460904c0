#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "codec/coders.hpp"
#include "codec/common/encoder.hpp"
#include "codec/common/scenes.hpp"
#include "support/needs.hpp"

namespace testing_support {

int slices_in(const std::vector<uint8_t>& picture, fl::Codec codec);

/// Of Y, Cb and Cr, in rows.
using Samples = std::vector<uint16_t>;

struct Encoded {
  std::vector<std::vector<uint8_t>> pictures;
  std::vector<Samples> shown;
  std::vector<int> keys;
  double luma_psnr = 0;
  double chroma_psnr = 0;

  size_t bytes(size_t first, size_t end) const;
  size_t bytes() const { return bytes(0, pictures.size()); }
};

/// What is asked for a frame.
struct Request {
  bool key = false;
  int repeats_before = 0;
};

/// `before_frame` may also steer the encoder.
using Steering = std::function<Request(fl::codec::Encoder&, int frame)>;

/// Encodes a scene that has the coder's depth, and fails the test unless FFmpeg, with errors fatal,
/// decodes exactly the encoder's own reconstruction, from at most 32 slices a picture, and each
/// repeat as the picture before it.
Encoded encode_and_verify(std::unique_ptr<const fl::codec::Coder> coder, fl::Gpu* gpu,
                          const Scene& scene, int frames, const Steering& before_frame = {});

struct Variant {
  bool on_gpu;
  fl::Codec codec;
  fl::Preset preset;
  int depth;
};

class InEveryVariant : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    if (GetParam().on_gpu) NEED_GPU();
  }

  static fl::Gpu* gpu() { return GetParam().on_gpu ? &fl::open_gpu(0) : nullptr; }

  static fl::codec::Settings of_variant(fl::codec::Settings settings) {
    settings.codec = GetParam().codec;
    settings.preset = GetParam().preset;
    settings.depth = GetParam().depth;
    return settings;
  }

  /// The scene has 8 bits.
  static Encoded encode(const fl::codec::Settings& settings, const Scene& scene, int frames,
                        const Steering& before_frame = {}) {
    return encode_and_verify(fl::codec::coder_for(of_variant(settings)), gpu(),
                             deepened(scene, GetParam().depth), frames, before_frame);
  }
};

/// Each preset at each depth. The CPU is slow, and has each preset and each depth only once.
std::vector<Variant> gpu_variants(fl::Codec codec);
std::vector<Variant> cpu_variants(fl::Codec codec);
std::vector<Variant> every_variant(fl::Codec codec);

std::string name_of_variant(const testing::TestParamInfo<Variant>& test);

}  // namespace testing_support

#define INSTANTIATE_FOR(prefix, codec, suite) \
  INSTANTIATE_TEST_SUITE_P(prefix, suite, testing::ValuesIn(every_variant(codec)), name_of_variant)

#define INSTANTIATE_FOR_BOTH_CODECS(suite)       \
  INSTANTIATE_FOR(H264, fl::Codec::h264, suite); \
  INSTANTIATE_FOR(Hevc, fl::Codec::hevc, suite)
