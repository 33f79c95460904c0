// The host program's memory and kernels on one side, the library on the other.

#include <atomic>
#include <future>
#include <thread>

#include "api/coded.hpp"
#include "api/support.hpp"
#include "support/kernels.hpp"

namespace {

using namespace framelane;
using namespace testing_support;
using namespace std::chrono_literals;

constexpr Size size{500, 64};
constexpr size_t row_bytes = size_t{4} * size.width;
constexpr size_t pitch = row_bytes + 20;

/// Memory from the host program's own runtime.
std::shared_ptr<uint8_t> allocate(Memory memory, size_t bytes = pitch * size.height) {
  void* data = nullptr;
  cuda_check(memory == Memory::pinned    ? cudaMallocHost(&data, bytes)
             : memory == Memory::managed ? cudaMallocManaged(&data, bytes)
                                         : cudaMalloc(&data, bytes));
  return {static_cast<uint8_t*>(data), memory == Memory::pinned ? cudaFreeHost : cudaFree};
}

template <class Byte>
Pixels pixels_of(const Access<Byte>& access) {
  return {const_cast<uint8_t*>(access.data()), access.pitch(), row_bytes, size.height};
}

/// A frame is half written while the producer stalls, so reading too early shows as a tear.
void produce(const Frame& frame, const CudaStream& stream, uint32_t number, int stall_us) {
  const WriteAccess access = frame.write(stream);
  Pixels top = pixels_of(access);
  top.rows /= 2;
  fill(stream, top, number);
  stall(stream, stall_us);
  fill(stream, pixels_of(access), number);
}

class GpuHandover : public testing::Test {
 protected:
  void SetUp() override { NEED_GPU(); }

  static FrameSpec in(Memory memory) { return {size, "u32", memory, 0, 1}; }
};

TEST_F(GpuHandover, TheCallbackWaitsForTheGpuAndMayCallCuda) {
  for (const Memory memory : {Memory::pinned, Memory::managed, Memory::device}) {
    const CudaStream stream;
    std::atomic<int> released = 0;
    std::shared_ptr<uint8_t> block = allocate(memory);
    produce(Frame::wrap(in(memory), {{block.get(), pitch}},
                        [&] {
                          EXPECT_FALSE(stream.busy());
                          block.reset();
                          ++released;
                        }),
            stream, 1, 200'000);
    EXPECT_TRUE(launches_may_block() || released == 0);
    wait_for_releases();
    EXPECT_EQ(released, 1);
  }
}

TEST_F(GpuHandover, WithoutTheAccessTheSameStallTearsTheFrame) {
  if (launches_may_block()) GTEST_SKIP();
  const CudaStream stream;
  const auto block = allocate(Memory::device);
  const Frame frame = Frame::wrap(in(Memory::device), {{block.get(), pitch}});
  const Frame unrelated = Frame::wrap(in(Memory::device), {{block.get(), pitch}});
  const Frame result(in(Memory::pinned));
  produce(frame, stream, 1, 0);
  copy(frame, result);
  produce(frame, stream, 2, 500'000);
  copy(unrelated, result);
  EXPECT_FALSE(all_words_are(result, 2));
  copy(frame, result);
  EXPECT_TRUE(all_words_are(result, 2));
}

TEST_F(GpuHandover, MemoryOfTheWrongKindIsRefused) {
  Bytes pageable(pitch * size.height);
  const auto device = allocate(Memory::device);
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "in device memory, but CUDA finds pageable",
               Frame::wrap(in(Memory::device), {{pageable.data(), 0}}));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "pin it first",
               Frame::wrap(in(Memory::pinned), {{pageable.data(), 0}}));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "CUDA finds device",
               Frame::wrap(in(Memory::host), {{device.get(), 0}}));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "the end of plane 0",
               Frame::wrap(in(Memory::device), {{device.get(), size_t{1} << 30}}));
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "already device", Pin(device.get(), 16));
  Recorder recorder("/dev/null", {.size = size, .format = "rgba", .container = "rgb"});
  EXPECT_ERROR(FL_ERROR_ARGUMENT, "wrap them", recorder.push(device.get()));
}

TEST_F(GpuHandover, APinLastsUntilItsLastFrameIsReleased) {
  Bytes memory(2 * pitch * size.height + 3);
  uint8_t* const second = memory.data() + pitch * size.height;  // The two share a page.
  const int64_t before = counters().live_registrations;
  const CudaStream stream;
  int64_t at_release = -1;
  {
    const Pin first(memory.data(), pitch * size.height);
    const Pin pin(second, pitch * size.height);
    EXPECT_ERROR(FL_ERROR_ARGUMENT, "already pinned", Pin(second, 16));
    produce(Frame::wrap(in(Memory::pinned), {{second, pitch}},
                        [&] {
                          std::this_thread::sleep_for(50ms);
                          at_release = counters().live_registrations;
                        }),
            stream, 0x05050505, launches_may_block() ? 0 : 100'000);
  }
  wait_for_releases();
  EXPECT_TRUE(launches_may_block() || at_release == before);
  EXPECT_EQ(counters().live_registrations, before);
  EXPECT_EQ(second[pitch * (size.height - 1)], 5);
}

TEST_F(GpuHandover, KernelToKernelThroughTheSmallestPoolsLosesNothing) {
  const CudaStream producer;
  const CudaStream mover;
  const CudaStream consumer;
  const Frame made(in(Memory::device));
  const Pool moved(in(Memory::device), 1);
  const auto wrong = allocate(Memory::pinned, 4);
  auto* const count = new (wrong.get()) uint32_t(0);
  const fl_counters before = counters();
  for (int i = 0; i < endurance_frames(); ++i) {
    produce(made, producer, i, i % 7 == 0 ? 200 : 0);
    const Frame frame = moved.acquire();
    copy(made, frame, mover);
    const ReadAccess access = frame.read(consumer);
    stall(consumer, i % 11 == 0 ? 200 : 0);
    count_wrong(consumer, pixels_of(access), i, count);
  }
  consumer.wait();
  EXPECT_EQ(*count, 0U);
  EXPECT_EQ(counters().allocations, before.allocations);
}

TEST_F(GpuHandover, WrappedBuffersReachASlowReaderOnceUntornAndInOrder) {
  Bytes sdk_memory(pitch * size.height);
  const Pin pin(sdk_memory.data(), sdk_memory.size());
  const auto block = allocate(Memory::device);
  for (const Memory memory : {Memory::device, Memory::pinned}) {
    const CudaStream stream;
    Readback readback(in(memory), 2);
    const fl_counters before = counters();
    auto whole = std::async(std::launch::async, [&] {
      int good = 0;
      for (int i = 0; const auto frame = readback.receive(); ++i) {
        if (i % 50 == 0) std::this_thread::sleep_for(1ms);
        good += frame->stamp().sequence == i && all_words_are(*frame, i);
      }
      return good;
    });
    for (int i = 0; i < endurance_frames(); ++i) {
      std::promise<void> released;
      const std::future<void> free_again = released.get_future();
      {
        const Frame frame = Frame::wrap(
            in(memory), {{memory == Memory::device ? block.get() : sdk_memory.data(), pitch}},
            [released = std::move(released)]() mutable { released.set_value(); });
        frame.set_stamp({i, i});
        produce(frame, stream, i, i % 7 == 0 ? 200 : 0);
        readback.submit(frame);
      }
      free_again.wait();
    }
    readback.finish();
    EXPECT_EQ(whole.get(), endurance_frames());
    EXPECT_EQ(counters().allocations, before.allocations);
    EXPECT_EQ(counters().registrations, before.registrations);
  }
}

}  // namespace
