#include "feed.hpp"

#include <fmt/core.h>

#include <cmath>

#include "console.hpp"
#include "failure.hpp"
#include "paths.hpp"

namespace cli {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

framelane::Recorder open_recorder(const Settings& settings, const framelane::Source& source) {
  std::vector<std::string> outputs = settings.outputs;
  framelane::RecorderOptions options = settings.recorder_for(source);
  options.live = true;
  if (outputs.size() == 2) {
    if (!is_address(outputs[1])) std::swap(outputs[0], outputs[1]);
    options.publish = outputs[1];
  }
  return {outputs.front(), source.spec(), options};
}

}  // namespace

Feed::Feed(std::string name, const Settings& settings)
    : name_(std::move(name)),
      input_(settings.input),
      measures_(settings.picture.measures()),
      source_(settings.open_source(true)),
      recorder_(open_recorder(settings, source_)) {
  if (settings.duration) {
    duration_ = std::chrono::round<nanoseconds>(std::chrono::duration<double>(*settings.duration));
  }
}

void Feed::start() {
  started_ = Clock::now();
  thread_ = std::jthread([this] { run(); });
}

void Feed::stop_if_overdue() {
  const bool any = source_.stats().frames > 0;
  if (duration_ &&
      Clock::now() - started_.load() >
          *duration_ + (any ? std::chrono::duration<double>(0.5)
                            : 3s + std::chrono::duration<double>(1 / source_.info().fps)))
    source_.stop();
}

Account Feed::account() const {
  Account account{input_, source_.stats(), recorder_.stats()};
  account.source.missed -= missed_after_end_;
  return account;
}

void Feed::run() {
  std::string reported;
  const auto attempt = [&](auto step) {
    try {
      step();
    } catch (const std::exception& error) {
      failed_ = true;
      if (std::exchange(reported, error.what()) != error.what()) {
        console::error(fmt::format("{}: {}", name_, error.what()));
      }
    }
  };
  attempt([&] { transfer(); });
  attempt([&] { failed_ ? recorder_.abandon() : recorder_.finish(); });
  attempt([&] {
    if (const auto last = measures_ && !failed_ ? recorder_.measured() : std::nullopt) {
      console::notice(fmt::format("{}: last measured: {}", name_, flags_for(*last)));
    }
  });
  finished_ = true;
}

void Feed::transfer() {
  const nanoseconds period(std::llround(1e9 / source_.info().fps));
  std::optional<nanoseconds> first;
  for (int64_t missed = 0; const std::optional<framelane::Frame> frame = source_.read();) {
    const int64_t missed_before = std::exchange(missed, source_.stats().missed);
    const nanoseconds time(frame->stamp().timestamp);
    if (!first) {
      first = time;
      started_ = Clock::now();
    } else if (duration_ && time - *first + period / 2 >= *duration_) {
      missed_after_end_ = std::min<int64_t>(missed - missed_before,
                                            (time - *first + period / 2 - *duration_) / period);
      return;
    }
    recorder_.push(*frame);
  }
  if (!first) throw framelane::Error(FL_ERROR_IO, "no frame came, so nothing was written");
}

}  // namespace cli
