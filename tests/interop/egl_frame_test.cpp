// Only a Jetson gives pitched EGL frames, so these are written out as CUDA describes them.

#include "interop/cuda/egl_frame.hpp"

#include <gtest/gtest.h>

#include "support/failures.hpp"

namespace fl {
namespace {

TEST(EglFrame, APitchedFramesPlanesLieApartAndHaveTheirOwnPitches) {
  std::array<uint8_t, 3> places{};
  CUeglFrame frame{};
  frame.width = 2064;
  frame.height = 1544;
  frame.pitch = 2304;
  frame.planeCount = 2;
  frame.numChannels = 1;
  frame.frameType = CU_EGL_FRAME_TYPE_PITCH;
  frame.cuFormat = CU_AD_FORMAT_UNSIGNED_INT8;
  for (int i = 0; i < 3; ++i) frame.frame.pPitch[i] = &places[i];

  gl::Content content{{&find_format("nv12"), {2064, 1544}}};
  EXPECT_EQ(cuda::planes_of(frame, content)[1].data, &places[1]);
  EXPECT_EQ(cuda::planes_of(frame, content)[1].pitch, 2304U);

  content.spec.format = &find_format("i420");
  EXPECT_FAULT(argument, "2 plane(s)", cuda::planes_of(frame, content));
  frame.planeCount = 3;
  content.chroma_pitch = 1280;
  EXPECT_EQ(cuda::planes_of(frame, content)[0].pitch, 2304U);
  EXPECT_EQ(cuda::planes_of(frame, content)[2].pitch, 1280U);
  content.chroma_pitch = 1000;
  EXPECT_FAULT(argument, "below the 1032", cuda::planes_of(frame, content));
}

}  // namespace
}  // namespace fl
