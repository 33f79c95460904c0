#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "codec/h264/encoder.hpp"
#include "support/needs.hpp"

namespace testing_support {

/// The sample at a column and row of a plane, in a frame.
using Scene = std::function<int(int plane, int x, int y, int frame)>;

Scene flat(int luma, int chroma);
Scene noise();
/// Noise of only black and white, in squares of this side.
Scene speckles(int side);
/// Smooth hills with fine grain, passing by at so many quarter samples a frame.
Scene pan(int quarters_x, int quarters_y);
/// A pan with two objects that move their own ways, a flickering patch and sensor noise.
Scene street();
/// One scene, and from `frame` on another.
Scene cut_at(int frame, const Scene& before, const Scene& after);

/// One frame of a scene, in NV12 on the host.
fl::Frame draw(fl::Size size, const Scene& scene, int number);

int slices_in(const std::vector<uint8_t>& picture);

struct Encoded {
  std::vector<std::vector<uint8_t>> pictures;
  std::vector<int> keys;
  double luma_psnr = 0;
  double chroma_psnr = 0;

  size_t bytes(size_t first, size_t end) const;
  size_t bytes() const { return bytes(0, pictures.size()); }
};

/// `before_frame` may steer the encoder, and returns whether a key frame is wanted.
using Steering = std::function<bool(fl::h264::Encoder&, int frame)>;

/// Encodes a scene, and fails the test unless FFmpeg, with errors fatal, decodes exactly the
/// encoder's own reconstruction, from at most 32 slices a picture.
Encoded encode_and_verify(const fl::h264::Settings& settings, fl::Gpu* gpu, const Scene& scene,
                          int frames, const Steering& before_frame = {},
                          fl::h264::StageRunner (*on_cpu)(fl::h264::Stage) = fl::h264::cpu_runner);

struct Variant {
  bool on_gpu;
  fl::Preset preset;
};

/// Runs a test for each preset, on the CPU and on the GPU.
class InEveryVariant : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    if (GetParam().on_gpu) NEED_GPU();
  }

  static fl::Gpu* gpu() { return GetParam().on_gpu ? &fl::open_gpu(0) : nullptr; }

  static Encoded encode(fl::h264::Settings settings, const Scene& scene, int frames,
                        const Steering& before_frame = {}) {
    settings.parameters = fl::h264::parameters_of(GetParam().preset);
    return encode_and_verify(settings, gpu(), scene, frames, before_frame);
  }
};

inline std::vector<Variant> every_variant() {
  return {{false, fl::Preset::balanced},
          {false, fl::Preset::fast},
          {true, fl::Preset::balanced},
          {true, fl::Preset::fast}};
}

inline std::string name_of_variant(const testing::TestParamInfo<Variant>& test) {
  return std::string(test.param.preset == fl::Preset::fast ? "Fast" : "Balanced") +
         (test.param.on_gpu ? "Gpu" : "Cpu");
}

}  // namespace testing_support

#define INSTANTIATE_IN_EVERY_VARIANT(suite) \
  INSTANTIATE_TEST_SUITE_P(H264, suite, testing::ValuesIn(every_variant()), name_of_variant)
