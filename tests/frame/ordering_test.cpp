#include <gtest/gtest.h>

#include <future>

#include "frame/access.hpp"
#include "frame/pool.hpp"
#include "support/failures.hpp"
#include "support/simulated_gpu.hpp"

namespace fl {
namespace {

using namespace std::chrono_literals;

class Ordering : public testing::Test {
 protected:
  void TearDown() override {
    frame.reset();
    while (!(static_cast<int>(gpu.run(a)) & static_cast<int>(gpu.run(b)) &
             static_cast<int>(gpu.run(c)))) {
    }
    wait_for_retired();
    EXPECT_EQ(gpu.live_buffers(), 0);
    EXPECT_EQ(gpu.live_events(), 0);
  }

  void write(const Frame& target, Stream stream, uint8_t value) {
    const Access access(target, Mode::write, stream);
    gpu.queue(stream, [pixel = access.image().planes[0].data, value] { *pixel = value; });
  }

  void read(const Frame& source, Stream stream, int& value) {
    const Access access(source, Mode::read, stream);
    gpu.queue(stream, [pixel = access.image().planes[0].data, &value] { value = *pixel; });
  }

  template <class Result>
  static bool blocked(const std::future<Result>& future) {
    return future.wait_for(30ms) == std::future_status::timeout;
  }

  testing_support::SimulatedGpu gpu;
  Stream a{&gpu, gpu.take_stream()};
  Stream b{&gpu, gpu.take_stream()};
  Stream c{&gpu, gpu.take_stream()};
  ImageSpec spec{&find_format("gray8"), {4, 4}};
  Place managed{Memory::managed, &gpu};
  std::unique_ptr<Frame> frame = std::make_unique<Frame>(Frame::allocate(spec, managed));
  int seen = -1;
  int also_seen = -1;
};

TEST_F(Ordering, AReadWaitsForTheWrite) {
  write(*frame, a, 7);
  read(*frame, b, seen);
  EXPECT_FALSE(gpu.run(b));
  EXPECT_TRUE(gpu.run(a) && gpu.run(b));
  EXPECT_EQ(seen, 7);
}

TEST_F(Ordering, AWriteWaitsForEveryRead) {
  read(*frame, a, seen);
  read(*frame, b, also_seen);
  write(*frame, c, 9);
  EXPECT_TRUE(gpu.run(b));
  EXPECT_FALSE(gpu.run(c));
  EXPECT_TRUE(gpu.run(a) && gpu.run(c));
  EXPECT_EQ(seen, 0);
  EXPECT_EQ(also_seen, 0);
}

TEST_F(Ordering, AWriteWaitsForTheWrite) {
  write(*frame, a, 1);
  write(*frame, b, 2);
  EXPECT_FALSE(gpu.run(b));
  EXPECT_TRUE(gpu.run(a) && gpu.run(b));
  EXPECT_EQ(*Access(*frame, Mode::read).image().planes[0].data, 2);
}

TEST_F(Ordering, ReadsDoNotWaitForEachOther) {
  const Access held(*frame, Mode::read);
  read(*frame, a, seen);
  read(*frame, b, also_seen);
  EXPECT_TRUE(gpu.run(b));
  EXPECT_EQ(also_seen, 0);
}

TEST_F(Ordering, ManyReadsOnAStalledStreamShareOneEvent) {
  for (int i = 0; i < 100; ++i) read(*frame, a, seen);
  EXPECT_EQ(gpu.live_events(), 1);
}

TEST_F(Ordering, TheHostReallyWaits) {
  write(*frame, a, 5);
  auto reader = std::async([&] { return *Access(*frame, Mode::read).image().planes[0].data; });
  EXPECT_TRUE(blocked(reader));
  gpu.run(a);
  EXPECT_EQ(reader.get(), 5);
}

TEST_F(Ordering, AWriteWaitsForAnotherThreadsOpenRead) {
  Access held(*frame, Mode::read);
  auto writer = std::async([&] { write(*frame, a, 1); });
  EXPECT_TRUE(blocked(writer));
  held.close();
  writer.get();
}

TEST_F(Ordering, WaitingForOneselfIsAnError) {
  {
    const Access held(*frame, Mode::read);
    EXPECT_FAULT(deadlock, "a read access open", write(*frame, a, 1));
  }
  const Access held(*frame, Mode::write);
  EXPECT_FAULT(deadlock, "an exclusive access open", read(*frame, a, seen));
}

TEST_F(Ordering, AReservationHoldsBackEvenTheThreadThatMadeIt) {
  std::promise<Reservation> handed;
  auto owner = std::async([&] {
    handed.set_value(Reservation(*frame));
    write(*frame, a, 1);
  });
  {
    const Reservation reservation = handed.get_future().get();
    EXPECT_TRUE(blocked(owner));
  }
  owner.get();
}

TEST_F(Ordering, MemoryOutlivesItsHandlesUntilTheGpuHasFinished) {
  write(*frame, a, 1);
  frame.reset();
  auto waiter = std::async(wait_for_retired);
  EXPECT_TRUE(blocked(waiter));
  EXPECT_EQ(gpu.live_buffers(), 1);
  gpu.run(a);
  waiter.get();
  EXPECT_EQ(gpu.live_buffers(), 0);
}

TEST_F(Ordering, CatchingUpDoesNotWaitForWorkThatIsStillRunning) {
  write(Frame::allocate(spec, managed), a, 1);
  write(Frame::allocate(spec, managed), b, 1);
  gpu.run(b);
  finish_due_retirements();
  EXPECT_EQ(gpu.live_buffers(), 2);
}

TEST_F(Ordering, ARegionIsOrderedWithItsFrame) {
  write(frame->region({1, 2}, {2, 2}).region({1, 1}, {1, 1}), a, 8);
  read(frame->region({2, 3}, {1, 1}), b, seen);
  EXPECT_FALSE(gpu.run(b));
  EXPECT_TRUE(gpu.run(a) && gpu.run(b));
  EXPECT_EQ(seen, 8);
}

TEST_F(Ordering, APoolLendsOnlyWhatTheGpuHasFinishedWith) {
  const Pool pool(spec, managed, 2);
  read(pool.acquire(), a, seen);
  write(pool.acquire(), b, 2);
  EXPECT_FAULT(timeout, "all 2 frames", pool.acquire(Deadline::after_ms(5)));
  gpu.run(b);  // The later one comes free first.
  EXPECT_EQ(*Access(pool.acquire(), Mode::read).image().planes[0].data, 2);
}

TEST_F(Ordering, AFrameOutlivesItsPoolAndComesWithoutAStamp) {
  std::optional<Pool> pool(std::in_place, spec, managed, 1);
  pool->acquire().set_stamp({1, {2}});
  const Frame kept = pool->acquire();
  pool.reset();
  write(kept, a, 3);
  EXPECT_EQ(kept.stamp().timestamp, no_timestamp);
  EXPECT_EQ(gpu.live_buffers(), 2);
}

TEST_F(Ordering, AGpuFailureIsReportedAndLeavesNoClaimOpen) {
  write(*frame, a, 1);
  gpu.break_down();
  EXPECT_FAULT(gpu, "broke down", Access(*frame, Mode::write).close());
  EXPECT_FAULT(gpu, "broke down", Access(*frame, Mode::write).close());
}

TEST_F(Ordering, AnAccessThatGetsNoFenceEndsByWaiting) {
  gpu.refuse_next_event();
  auto writer = std::async([&] { write(*frame, a, 5); });
  EXPECT_TRUE(blocked(writer));
  while (blocked(writer)) gpu.run(a);
  writer.get();
  EXPECT_EQ(*Access(*frame, Mode::read).image().planes[0].data, 5);
}

TEST_F(Ordering, EachSideReachesOnlyItsOwnMemory) {
  const Frame device = Frame::allocate(spec, {Memory::device, &gpu});
  EXPECT_FAULT(argument, "host cannot reach", Access(device, Mode::read).close());
  EXPECT_FAULT(argument, "stream cannot reach", write(Frame::allocate(spec, {}), a, 1));
}

TEST_F(Ordering, CopiesInOppositeDirectionsDoNotBlockEachOther) {
  const Frame left = Frame::allocate(spec, {});
  const Frame right = Frame::allocate(spec, {});
  left.set_stamp({4, {4}});
  right.set_stamp({4, {4}});
  auto other = std::async([&] {
    for (int i = 0; i < 5000; ++i) copy(right, left);
  });
  for (int i = 0; i < 5000; ++i) copy(left, right);
  other.get();
  EXPECT_EQ(right.stamp().identity.index, 4);
}

}  // namespace
}  // namespace fl
