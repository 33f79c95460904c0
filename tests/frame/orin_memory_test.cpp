// On an Orin and in WSL2, the host crashes if it touches CUDA's managed memory beside any kernel.

#include <cuda_runtime_api.h>

#include "api/support.hpp"
#include "support/claimed_gpu.hpp"

namespace {

using namespace framelane;

class OrinMemory : public testing::Test {
 protected:
  OrinMemory() { testing_support::claims_shared_managed_memory = false; }
  ~OrinMemory() override {
    wait_for_releases();
    testing_support::claims_shared_managed_memory = true;
  }

  const FrameSpec spec_{{64, 16}, "u8", Memory::managed, 0, 1};
};

TEST_F(OrinMemory, OurManagedFramesArePageLockedInstead) {
  NEED_GPU();
  const Frame frame(spec_);
  cudaPointerAttributes about{};
  ASSERT_EQ(cudaPointerGetAttributes(&about, frame.read().data()), cudaSuccess);
  EXPECT_EQ(about.type, cudaMemoryTypeHost);
  EXPECT_EQ(about.devicePointer, about.hostPointer);
  EXPECT_EQ(frame.spec().memory, Memory::managed);
}

TEST_F(OrinMemory, TheCallersManagedMemoryIsReachedOnlyThroughStreams) {
  NEED_GPU();
  void* data = nullptr;
  ASSERT_EQ(cudaMallocManaged(&data, 64 * 16), cudaSuccess);
  ASSERT_EQ(cudaMemset(data, 7, 64 * 16), cudaSuccess);
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  for (const Memory memory : {Memory::managed, Memory::automatic, Memory::host}) {
    const Frame frame = Frame::wrap({spec_.size, "u8", memory}, {{data, 0}});
    EXPECT_EQ(frame.spec().memory, Memory::device);
    EXPECT_THROW((void)frame.read(), Error);
    EXPECT_EQ(frame.continuous(Memory::host).read().data()[0], 7);
  }
  wait_for_releases();
  cudaFree(data);
}

}  // namespace
