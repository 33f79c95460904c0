// Calls that could wait for ever: from the log's callback, across a fork, and behind a reader.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "api/support.hpp"
#include "support/scratch.hpp"

namespace {

using namespace framelane;
using namespace std::chrono_literals;
using testing_support::status_of;

constexpr Size size{64, 32};
constexpr size_t pixels = size_t{64} * 32;

class Hangs : public testing::Test {
 protected:
  ~Hangs() override { fl_set_log_callback(nullptr, nullptr); }

  /// `action` runs at the first warning, and then `warned` is ready.
  void on_warning(std::function<void()> action) {
    action_ = std::move(action);
    warned = (warning_ = {}).get_future();
    fl_set_log_callback(
        [](fl_log_level level, const char*, void* user) {
          auto& test = *static_cast<Hangs*>(user);
          if (level != FL_LOG_WARNING || !test.action_) return;
          std::exchange(test.action_, nullptr)();
          test.warning_.set_value();
        },
        this);
  }

  /// A repeated timestamp gets a warning from the frame path.
  void push_twice(Recorder& recorder) {
    for (int i = 0; i < 2; ++i) recorder.push(black.data(), 0, 5);
  }

  testing_support::Scratch scratch;
  RecorderOptions options{.size = size, .format = "bggr8", .device = cpu, .overwrite = true};
  const std::vector<uint8_t> black = std::vector<uint8_t>(pixels);
  std::future<void> warned;

 private:
  std::function<void()> action_;
  std::promise<void> warning_;
};

TEST_F(Hangs, ALogCallbackMayEndTheRecorder) {
  using Held = std::optional<Recorder>;
  const std::vector<std::function<void(Held&)>> endings{[](Held& held) { held->finish(); },
                                                        [](Held& held) { held->abandon(); },
                                                        [](Held& held) { held.reset(); }};
  for (const auto& end : endings) {
    std::filesystem::remove(scratch.path("a.rgb"));
    Held recorder(std::in_place, scratch.path("a.rgb"), options);
    std::promise<void> pushed;
    on_warning([&] {
      pushed.get_future().wait();
      end(recorder);
    });
    push_twice(recorder.value());
    pushed.set_value();
    ASSERT_EQ(warned.wait_for(60s), std::future_status::ready);
    EXPECT_EQ(scratch.read("a.rgb").size(), 2 * 3 * pixels);
  }
}

TEST_F(Hangs, AStuckLogCallbackCostsNoFrame) {
  std::promise<void> resume;
  on_warning([&] { resume.get_future().wait(); });
  Recorder recorder(scratch.path("a.rgb"), options);
  for (int i = 0; i < 200; ++i) push_twice(recorder);
  recorder.finish();
  EXPECT_EQ(scratch.read("a.rgb").size(), 400 * 3 * pixels);
  resume.set_value();
  warned.wait();
}

TEST_F(Hangs, WhatAForkedChildInheritsFailsAtOnceAndHarmsNothing) {
  std::optional<Source> source(std::in_place, scratch.write("a.raw", std::string(3 * pixels, 9)),
                               SourceOptions{.size = size, .format = "bggr8", .device = cpu});
  std::optional<Recorder> recorder(std::in_place, scratch.path("a.rgb"), options);
  recorder->push(source->read().value());
  const auto names_the_fork = [](const std::function<void()>& call) {
    return testing_support::refused(status_of(call), FL_ERROR_ARGUMENT, "fork");
  };
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    const bool refused = names_the_fork([&] { source->read(); }) &&
                         names_the_fork([&] { recorder->push(black.data()); }) &&
                         names_the_fork([&] { recorder->finish(); });
    source.reset();
    recorder.reset();
    ::_exit(refused ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  while (const std::optional<Frame> frame = source->read()) recorder->push(*frame);
  recorder->finish();
  EXPECT_EQ(scratch.read("a.rgb"), std::string(3 * 3 * pixels, 9));
}

TEST_F(Hangs, AReadKeepsItsTimeLimitBehindAnotherAndWithinAFrame) {
  const std::string path = scratch.path("pipe");
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  const int pipe = ::open(path.c_str(), O_RDWR);
  const auto feed = [&](size_t count) { ASSERT_GT(::write(pipe, black.data(), count), 0); };
  feed(pixels / 2);
  Source source(path, {.size = size, .format = "bggr8", .device = cpu});
  EXPECT_EQ(status_of([&] { source.read(Timeout(20)); }), FL_ERROR_TIMEOUT);

  std::future<bool> patient =
      std::async(std::launch::async, [&] { return source.read().has_value(); });
  std::this_thread::sleep_for(50ms);
  EXPECT_EQ(status_of([&] { source.read(Timeout(20)); }), FL_ERROR_TIMEOUT);
  feed(pixels / 2);
  EXPECT_TRUE(patient.get());
  ::close(pipe);
}

}  // namespace
