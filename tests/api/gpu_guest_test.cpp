// The library as a guest in a process that uses CUDA itself. Each case runs in a fresh process.

#include <cuda.h>
#include <dlfcn.h>

#include "api/coded.hpp"
#include "api/support.hpp"
#include "support/kernels.hpp"

namespace {

using namespace framelane;
using namespace testing_support;

const FrameSpec spec{{64, 16}, "u32", Memory::device, 0, 1};

class GpuGuest : public testing::Test {
 protected:
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    if (launches_may_block()) GTEST_SKIP();
  }

  static void expect_in_fresh_process(bool (*succeeds)()) {
    EXPECT_EXIT(std::exit(succeeds() ? 0 : 1), testing::ExitedWithCode(0), "");
  }

  static bool in_fresh_process() { return !GTEST_FLAG_GET(internal_run_death_test).empty(); }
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
