// cv::Mat in and out, and a continuous cv::cuda::GpuMat.

#include <cstdio>
#include <framelane/opencv.hpp>
#include <opencv2/imgproc.hpp>

int main() try {
  namespace opencv = framelane::opencv;
  const cv::Mat mosaic(480, 650, CV_8UC1, cv::Scalar(120));
  const framelane::Frame bgr({.size = {650, 480}, .format = "bgr"});
  framelane::Developer().develop(opencv::wrap(mosaic, "BayerBG8"), bgr);

  cv::circle(opencv::modify(bgr).mat(), {100, 100}, 20, {0, 0, 255}, cv::FILLED);
  if (opencv::read(bgr).mat().at<cv::Vec3b>(100, 100) != cv::Vec3b(0, 0, 255)) return 1;
  if (framelane::gpu_count() == 0) return 0;

  const framelane::Stream stream = nullptr;  // With OpenCV's CUDA modules: cv_stream.cudaPtr().
  const auto view = opencv::read_gpu(bgr.continuous(framelane::Memory::device, stream), stream);
  return view.mat().isContinuous() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
