#include "capture/live_source.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <thread>

#include "base/clocks.hpp"
#include "base/log.hpp"
#include "capture/open_source.hpp"
#include "frame/access.hpp"
#include "support/failures.hpp"
#include "support/scratch.hpp"

namespace fl {
namespace {

using namespace std::chrono_literals;
using State = SourceStats::State;

constexpr int64_t ms = 1'000'000;

/// A 100 fps camera that does as the test says, and is silent otherwise.
class LiveSources : public testing::Test {
 protected:
  struct Event {
    int64_t camera_ns = unknown;
    int64_t missed = 0;
    bool corrupt = false;
    bool unplugged = false;
    int64_t frame_id = unknown;
    int64_t host_ns = unknown;
  };

  class Scripted final : public Camera {
   public:
    explicit Scripted(LiveSources& test)
        : events_(test.events),
          info_{.spec = {&find_format("bggr8"), test.size}, .rate = {100, 1}} {}

    const SourceInfo& info() const override { return info_; }

    std::optional<Capture> next(std::chrono::milliseconds timeout) override {
      if (events_.empty()) {
        std::this_thread::sleep_for(timeout);
        return std::nullopt;
      }
      const Event event = events_.front();
      events_.pop_front();
      if (event.unplugged) fail(Fault::io, "the cable is out");
      if (event.corrupt) return Capture{.missed = event.missed};
      const Frame frame = Frame::allocate(info_.spec, {});
      {
        const Access access(frame, Mode::write);
        std::memset(access.image().planes[0].data, 128, Layout::aligned(info_.spec).bytes());
      }
      frame.set_stamp({.identity = {unknown, event.frame_id, event.camera_ns, event.host_ns}});
      return Capture{frame, event.missed};
    }

   private:
    std::deque<Event>& events_;
    SourceInfo info_;
  };

  void SetUp() override {
    set_log_handler([this](LogLevel, const std::string& message) { log += message + "\n"; });
  }
  void TearDown() override { set_log_handler({}); }

  std::unique_ptr<Source> open(const SourceOptions& options = {}) {
    const Connect connect = [this] {
      if (!plugged) fail(Fault::input, "no such camera");
      std::this_thread::sleep_for(connecting);
      return std::make_unique<Scripted>(*this);
    };
    return open_live("cam", connect, options);
  }

  std::deque<Event> events;
  bool plugged = true;
  std::chrono::milliseconds connecting{0};
  Size size{8, 8};
  std::string log;
};

TEST_F(LiveSources, TheCamerasOwnNumberAndClockStayBesideTheHosts) {
  const auto source = open();
  std::this_thread::sleep_for(2ms);
  const int64_t taken = host_ns_of(Clock::now()) - ms;
  events = {{.camera_ns = 900 * ms, .frame_id = 65535, .host_ns = taken},
            {.camera_ns = 3 * ms, .frame_id = 1, .host_ns = 17}};
  const Stamp first = source->read({})->stamp();
  EXPECT_EQ(first.identity, (Identity{0, 65535, 900 * ms, taken, first.identity.utc_ns}));
  EXPECT_EQ(first.timestamp, taken);
  EXPECT_NEAR(first.identity.utc_ns, std::chrono::system_clock::now().time_since_epoch() / 1ns,
              2000 * ms);

  // This driver's time is not of the host's clock, so the moment of the read stands in.
  const int64_t before = host_ns_of(Clock::now());
  const Identity second = source->read({})->stamp().identity;
  EXPECT_EQ(second, (Identity{1, 1, 3 * ms, second.host_ns, second.utc_ns}));
  EXPECT_GE(second.host_ns, before);
  EXPECT_LE(second.host_ns, host_ns_of(Clock::now()));
}

TEST_F(LiveSources, GapsAndDamagedFramesAreCountedAndLeaveGaps) {
  events = {
      {5 * ms}, {.camera_ns = 35 * ms, .missed = 2}, {.missed = 1, .corrupt = true}, {65 * ms}};
  const auto source = open();
  const Stamp first = source->read({})->stamp();
  const Stamp second = source->read({})->stamp();
  const Stamp third = source->read({})->stamp();
  EXPECT_NEAR(first.timestamp, Clock::now().time_since_epoch() / 1ns, 2000 * ms);
  EXPECT_EQ(second.timestamp - first.timestamp, 30 * ms);
  EXPECT_EQ(third.timestamp - first.timestamp, 60 * ms);
  EXPECT_EQ((std::array{first.identity.index, second.identity.index, third.identity.index}),
            (std::array<int64_t, 3>{0, 3, 6}));
  const SourceStats stats = source->stats();
  EXPECT_EQ((std::array{stats.frames, stats.missed, stats.corrupt}),
            (std::array<int64_t, 3>{3, 3, 1}));
}

TEST_F(LiveSources, TimestampsIncreaseWhateverTheCamerasClockDoes) {
  events = {{900 * ms}, {900 * ms}, {3 * ms}, {INT64_MAX}, {INT64_MIN + 1}, {}, {}, {7 * ms}};
  const auto source = open();
  int64_t last = source->read({})->stamp().timestamp;
  while (!events.empty()) {
    const int64_t next = source->read({})->stamp().timestamp;
    EXPECT_GT(next, last);
    EXPECT_LT(next - std::exchange(last, next), 1000 * ms);
  }
}

TEST_F(LiveSources, ALimitCountsLostFramesToo) {
  events = {{1}, {.camera_ns = 2, .missed = 9}};
  const auto source = open({.frames = 5});
  EXPECT_TRUE(source->read({}));
  EXPECT_FALSE(source->read({}));
  EXPECT_EQ(source->stats().missed, 4);
}

TEST_F(LiveSources, ALostCameraIsReportedOnceAndPickedUpAgain) {
  events = {{500 * ms}, {.unplugged = true}, {0}};
  const auto source = open();
  const Stamp before = source->read({})->stamp();
  plugged = false;
  EXPECT_FAULT(timeout, "no frame in time", source->read(Deadline::after_ms(300)));
  plugged = true;
  size = {16, 8};
  EXPECT_FAULT(timeout, "no frame in time", source->read(Deadline::after_ms(600)));
  EXPECT_EQ(source->stats().state, State::lost);
  size = {8, 8};
  connecting = 300ms;
  const Stamp after = source->read({})->stamp();

  const SourceStats stats = source->stats();
  EXPECT_EQ(stats.state, State::running);
  EXPECT_EQ(stats.reconnections, 1);
  EXPECT_GE(stats.missed, 118);
  EXPECT_LE(stats.missed, (after.timestamp - before.timestamp) / (10 * ms));
  EXPECT_EQ(after.identity.index, stats.missed + 1);
  EXPECT_TRUE(
      log.starts_with("cam is lost, and will be picked up when it returns: the cable is out\n"
                      "cam cannot be picked up: it now gives 16x8 bggr8, not 8x8 bggr8\n"
                      "cam is back after"))
      << log;
}

TEST_F(LiveSources, ACameraThatReturnsAndWaitsForATriggerStopsMissingFrames) {
  events = {{.unplugged = true}};
  const auto source = open();
  while (source->stats().state != State::stalled) {
    EXPECT_FAULT(timeout, "no frame in time", source->read(Deadline::after_ms(50)));
  }
  const int64_t missed = source->stats().missed;
  EXPECT_FAULT(timeout, "no frame in time", source->read(Deadline::after_ms(100)));
  events = {{1}};
  EXPECT_EQ(source->read({})->stamp().identity.index, missed);
  EXPECT_EQ(source->stats().reconnections, 1);
}

TEST_F(LiveSources, ASilentCameraIsReportedButMissesNothing) {
  const auto source = open();
  EXPECT_FAULT(timeout, "no frame in time", source->read(Deadline::after_ms(1100)));
  EXPECT_EQ(source->stats().state, State::stalled);
  EXPECT_TRUE(log.starts_with("cam has given no frame for")) << log;
  events = {{1}};
  EXPECT_EQ(source->read({})->stamp().identity.index, 0);
  EXPECT_EQ(source->stats().state, State::running);
  source->stop();
  EXPECT_FALSE(source->read({}));
}

TEST(PacedSources, ALateReaderMissesFramesAndGetsTheRightOnesAfter) {
  const testing_support::Scratch folder;
  std::string clip;
  for (int i = 0; i < 250; ++i) clip.append(16, static_cast<char>(i));
  const std::string path = folder.write("clip.raw", clip);
  const std::string short_path = folder.write("short.raw", clip.substr(0, 48));
  for (const auto& [name, length] : {std::pair{"sim:" + path, 250}, {"sim:" + short_path, 3}}) {
    const auto source = open_source(name, {.format = &find_format("gray8"),
                                           .size = Size{4, 4},
                                           .rate = FrameRate{100, 1},
                                           .device = device_cpu,
                                           .buffers = 4,
                                           .live = true});
    const Stamp first = source->read({})->stamp();
    std::this_thread::sleep_for(120ms);
    for (int i = 0; i < 8; ++i) {
      const Frame frame = source->read({}).value();
      const Stamp stamp = frame.stamp();
      EXPECT_EQ(*Access(frame, Mode::read).image().planes[0].data, stamp.identity.index % length)
          << name;
      EXPECT_EQ(stamp.timestamp - first.timestamp,
                (stamp.identity.index - first.identity.index) * 10 * ms);
      EXPECT_GE(Clock::now().time_since_epoch() / 1ns, stamp.timestamp);
      EXPECT_EQ(source->stats().missed + source->stats().frames, stamp.identity.index + 1);
    }
    EXPECT_GE(source->stats().missed, 5);
  }
}

TEST(PacedSources, FramesThatAreHeldAreNeverReused) {
  const auto source =
      open_source("sim:", {.size = Size{8, 8}, .device = device_cpu, .buffers = 2, .live = true});
  std::vector<Frame> held{source->read({}).value(), source->read({}).value()};
  EXPECT_FAULT(timeout, "no frame in time", source->read(Deadline::after_ms(60)));
  held.pop_back();
  EXPECT_GE(source->read({})->stamp().identity.index, 4);
}

}  // namespace
}  // namespace fl
