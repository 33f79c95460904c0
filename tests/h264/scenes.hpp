#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "h264/encoder.hpp"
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

struct Encoded {
  std::vector<std::vector<uint8_t>> pictures;
  std::vector<int> keys;
  double luma_psnr = 0;

  size_t bytes(size_t first, size_t end) const;
  size_t bytes() const { return bytes(0, pictures.size()); }
};

/// `before_frame` may steer the encoder, and returns whether a key frame is wanted.
using Steering = std::function<bool(fl::h264::Encoder&, int frame)>;

/// Encodes a scene, and fails the test unless FFmpeg, with errors fatal, decodes exactly the
/// encoder's own reconstruction.
Encoded encode_and_verify(const fl::h264::Settings& settings, fl::Gpu* gpu, const Scene& scene,
                          int frames, const Steering& before_frame = {});

/// The parameter says whether the passes run on the GPU.
class OnEitherSide : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) NEED_GPU();
  }

  static fl::Gpu* gpu() { return GetParam() ? &fl::open_gpu(0) : nullptr; }
};

}  // namespace testing_support

#define INSTANTIATE_ON_EITHER_SIDE(suite)                \
  INSTANTIATE_TEST_SUITE_P(H264, suite, testing::Bool(), \
                           [](const auto& test) { return test.param ? "Gpu" : "Cpu"; })
