#include <framelane/opencv.hpp>

#include "api/coded.hpp"
#include "api/support.hpp"
#if FRAMELANE_HAS_CUDA
#include "support/kernels.hpp"
#endif

namespace {

using namespace framelane;
using namespace testing_support;

Bytes bytes_in(const cv::Mat& mat) {
  const cv::Mat packed = mat.clone();
  return {packed.datastart, packed.dataend};
}

TEST(OpenCv, TightPaddedAndRegionMatricesGoBothWaysWithoutACopy) {
  for (const int alignment : {1, 64}) {
    for (const Rectangle area : {Rectangle{0, 0, 37, 11}, {5, 3, 20, 7}}) {
      const Frame frame = coded_frame({{37, 11}, "bgr", Memory::host, 0, alignment});
      EXPECT_EQ(bytes_in(opencv::read(frame.region(area)).mat()), coded_bytes("bgr", area));

      const auto view = opencv::read(frame);
      const cv::Mat part = view.mat()({area.x, area.y, area.width, area.height});
      const Frame wrapped = opencv::wrap(part, "bgr");
      EXPECT_EQ(wrapped.read().data(), part.data);
      EXPECT_EQ(bytes_of(wrapped), coded_bytes("bgr", area));
    }
  }
}

TEST(OpenCv, AFrameKeepsItsMatrixAlive) {
  cv::Mat mat(4, 4, CV_32FC2, cv::Scalar(1, 2));
  const Frame frame = opencv::wrap(mat, "f32x2");
  EXPECT_EQ(mat.u->refcount, 2);
  mat.release();
  EXPECT_EQ(opencv::read(frame).mat().at<cv::Vec2f>(3, 3), cv::Vec2f(1, 2));
}

TEST(OpenCv, AnNv12MatrixHasTwoPlanes) {
  Bytes bytes = coded_bytes("nv12", {0, 0, 8, 4});
  const Frame frame = opencv::wrap(cv::Mat(6, 8, CV_8U, bytes.data()), "nv12");
  const auto chroma = opencv::read(frame, 1);
  EXPECT_EQ(chroma.mat().size(), cv::Size(4, 2));
  EXPECT_EQ(bytes_in(chroma.mat()), Bytes(bytes.begin() + 32, bytes.end()));
}

TEST(OpenCv, MistakesAreNamed) {
  const auto message = [](auto action) -> std::string {
    try {
      action();
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  };
  EXPECT_EQ(message([] { opencv::wrap(cv::Mat(4, 4, CV_16U), "bgr"); }),
            "a CV_16UC1 matrix cannot be bgr, which is CV_8UC3");
  EXPECT_TRUE(message([] { opencv::wrap(cv::Mat(), "bgr"); }).starts_with("the matrix is empty"));
  EXPECT_TRUE(message([] {
                auto view = opencv::modify(Frame({{4, 4}, "bgr"}));
                cv::Mat(5, 5, CV_8UC3, cv::Scalar()).copyTo(view.mat());
                view.end();
              }).starts_with("OpenCV replaced"));
}

#if FRAMELANE_HAS_CUDA

TEST(OpenCvGpu, TightPaddedAndRegionMatricesGoBothWays) {
  NEED_GPU();
  const CudaStream stream;
  for (const int alignment : {1, 512}) {
    const Frame frame = coded_frame({{37, 11}, "bgr", Memory::device, 0, alignment});
    const auto view = opencv::read_gpu(frame, stream);
    EXPECT_EQ(view.mat().isContinuous(), alignment == 1);
    const Frame part = opencv::wrap(view.mat()(cv::Rect(5, 3, 20, 7)), "bgr", stream);
    EXPECT_EQ(bytes_of(part), coded_bytes("bgr", {5, 3, 20, 7}));
    EXPECT_TRUE(
        opencv::read_gpu(part.continuous(Memory::device, stream), stream).mat().isContinuous());
  }
}

TEST(OpenCvGpu, WorkOnOpenCvsStreamIsOrderedWithOurs) {
  NEED_GPU();
  const CudaStream stream;
  const Frame storage({{100, 32}, "i32", Memory::device, 0, 512});
  const Frame result({{100, 32}, "i32", Memory::pinned, 0, 1});
  const auto owner =
      opencv::modify_gpu(storage, stream);  // It stands for a GpuMat of OpenCV's own.
  const auto opencv_work = [&](const cv::cuda::GpuMat& mat, int value) {
    stall(stream, value % 7 == 0 ? 300 : 0);
    fill(stream, {mat.data, mat.step, 400, mat.rows}, value);
  };
  const int64_t allocations = counters().allocations;
  int whole = 0;
  for (int i = 0; i < endurance_frames(); i += 2) {
    opencv_work(owner.mat(), i);
    const Frame frame = opencv::wrap(owner.mat(), "i32", stream);
    copy(frame, result);
    whole += all_words_are(result, i);
    opencv_work(opencv::modify_gpu(frame, stream).mat(), i + 1);
    copy(frame, result);
    whole += all_words_are(result, i + 1);
  }
  EXPECT_EQ(whole, endurance_frames());
  EXPECT_EQ(counters().allocations, allocations);
}

#endif

}  // namespace
