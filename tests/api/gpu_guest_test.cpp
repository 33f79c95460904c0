// The library as a guest in a process that uses CUDA itself. Each case runs in a fresh process.

#include <cuda.h>
#include <dlfcn.h>

#include <thread>

#include "api/coded.hpp"
#include "api/support.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

namespace {

using namespace framelane;
using namespace testing_support;

const FrameSpec spec{{64, 16}, "u32", Memory::device, 0, 1};

class GpuGuest : public testing::Test {
 protected:
  void SetUp() override {
    testing::GTEST_FLAG(death_test_style) = "threadsafe";
    if (launches_may_block()) GTEST_SKIP();
  }

  static void expect_in_fresh_process(bool (*succeeds)()) {
    EXPECT_EXIT(std::exit(succeeds() ? 0 : 1), testing::ExitedWithCode(0), "");
  }

  static bool in_fresh_process() { return testing::internal::InDeathTestChild(); }
};

/// The fresh process must not look for the GPU, as that would start CUDA.
#define NEED_GPU_IN_PARENT() \
  if (!in_fresh_process()) NEED_GPU()

bool shares(const Frame& frame, const CudaStream& stream) {
  {
    const WriteAccess access = frame.write(stream);
    stall(stream, 20'000);
    fill(stream, {access.data(), access.pitch(), 256, 16}, 42);
  }
  return all_words_are(frame.continuous(Memory::host), 42);
}

/// The frames of "a.mp4" or "a.mkv" in a folder, if FFmpeg decodes them all without a complaint.
int decoded_frames(const Scratch& folder) {
  std::filesystem::current_path(folder.path(""));
  const char* const decode = "ffmpeg -nostdin -v error -xerror -r 1 -i a.m* -f rawvideo out 2>log";
  const int status = std::system(decode);  // NOLINT(bugprone-command-processor): the text is fixed.
  return status == 0 && folder.read("log").empty()
             ? static_cast<int>(folder.read("out").size()) / (64 * 96)
             : -1;
}

bool survives_a_fault(const char* name) {
  const Scratch folder;
  const std::vector<uint8_t> pixels(4096, 90);
  Recorder recorder(folder.path(name), {.size = {64, 64},
                                        .format = "bggr8",
                                        .fps = 100,
                                        .live = true,
                                        .encode = {.encoder = "cuda"}});
  for (int i = 1; i <= 30; ++i) {
    recorder.push(pixels.data());
    while (recorder.stats().frames_out < i) std::this_thread::yield();
  }
  const CudaStream stream;
  fill(stream, {reinterpret_cast<void*>(256), 256, 256, 1}, 0);  // This spoils the whole context.
  const bool spoiled = cudaStreamSynchronize(stream) != cudaSuccess;
  const fl_status status = status_of([&] {
    recorder.push(pixels.data());
    recorder.finish();
  });
  status_of([&] { recorder.abandon(); });
  return spoiled && status == FL_ERROR_GPU && decoded_frames(folder) == 30;
}

TEST_F(GpuGuest, ALiveRecordingSurvivesAFaultOfTheGpu) {
  NEED_FFMPEG();
  NEED_GPU_IN_PARENT();
  expect_in_fresh_process([] { return survives_a_fault("a.mp4"); });
  expect_in_fresh_process([] { return survives_a_fault("a.mkv"); });
}

TEST_F(GpuGuest, TheHostMayStartCudaFirst) {
  NEED_GPU_IN_PARENT();
  expect_in_fresh_process([] {
    cuda_check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    const CudaStream stream;
    return shares(Frame(spec), stream);
  });
}

TEST_F(GpuGuest, TheHostMayStartCudaSecond) {
  NEED_GPU_IN_PARENT();
  expect_in_fresh_process([] {
    const Frame frame(spec);
    cuda_check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    return shares(frame, CudaStream());
  });
}

TEST_F(GpuGuest, TheCurrentContextStaysAsItWas) {
  NEED_GPU_IN_PARENT();
  expect_in_fresh_process([] {
    const auto use_the_library = [] {
      Developer().develop(coded_frame({{16, 16}, "bggr8"}),
                          Frame({{16, 16}, "nv12", Memory::device}));
    };
    use_the_library();
    void* const driver = ::dlopen("libcuda.so.1", RTLD_NOW);
    const auto get = reinterpret_cast<CUresult (*)(CUcontext*)>(::dlsym(driver, "cuCtxGetCurrent"));
    const auto create = reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(
        ::dlsym(driver, "cuCtxCreate_v2"));
    CUcontext current = nullptr;
    CUcontext own = nullptr;
    if (get(&current) != CUDA_SUCCESS || current || create(&own, 0, 0) != CUDA_SUCCESS)
      return false;
    use_the_library();
    return get(&current) == CUDA_SUCCESS && current == own;
  });
}

TEST_F(GpuGuest, TheProcessMayExitWithFramesAliveAndBusy) {
  NEED_GPU_IN_PARENT();
  expect_in_fresh_process([] {
    static std::optional<Frame> outlives_cuda;
    const Frame released(spec);
    outlives_cuda.emplace(spec);
    const WriteAccess first = outlives_cuda->write(cudaStreamPerThread);
    const WriteAccess second = released.write(cudaStreamPerThread);
    stall(cudaStreamPerThread, 200'000);
    return true;
  });
}

}  // namespace
