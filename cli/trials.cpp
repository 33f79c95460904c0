#include "trials.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/bytes.hpp"
#include "base/passwords.hpp"
#include "base/posix.hpp"
#include "base/text.hpp"
#include "console.hpp"

namespace cli {
namespace {

bool is_control_byte(unsigned char byte) {
  return byte < ' ' || byte == 0x7f;
}

std::string_view stripped(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view spaces = " \t\r";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

/// Reports a command that could not be followed, and returns its answer.
std::string refusal(const std::string& why) {
  console::warning(why);
  return "error " + why;
}

}  // namespace

Trials::Trials(framelane::Rig& rig, Setup setup)
    : rig_(rig), setup_(setup), thread_([this](const std::stop_token& stop) { run(stop); }) {}

bool Trials::finish() {
  thread_.request_stop();
  thread_.join();
  if (started_ == 0) console::warning("no trial was started, so no file was written");
  return !failed_;
}

void Trials::run(const std::stop_token& stop) try {
  constexpr std::chrono::milliseconds tick{10};
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTTIN);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  fl::block_write_signals();

  while (!stop.stop_requested() && !quitting_) {
    if (running_ && rig_.trial().state != FL_TRIAL_RUNNING) conclude();
    for (; toggles_ > 0; --toggles_) start_or_stop();
    if (waiting_ && !running_) {
      waiting_ = false;
      answer(std::exchange(outcome_, ""));
    } else if (waiting_) {
      std::this_thread::sleep_for(tick);
    } else if (const std::optional<std::string> line = lines_.next(tick)) {
      obey(*line);
    } else if (lines_.ended() && !setup_.has_window && !(running_ && setup_.timed)) {
      quitting_ = true;
    }
  }
  if (running_) conclude();
  if (waiting_) answer(outcome_);
  rig_.stop();
} catch (const std::exception& error) {
  console::error(error.what());
  failed_ = true;
  rig_.stop();
}

void Trials::obey(std::string_view line) {
  const std::string_view text = stripped(line);
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  const std::string command = fl::lower_case(word);
  const std::string rest(stripped(text.substr(word.size())));
  if (line.size() > InputLines::max_length) {
    answer(refusal(fmt::format("a command has at most {} bytes", InputLines::max_length)));
  } else if (std::ranges::any_of(command + rest, is_control_byte)) {
    answer(refusal("a command is UTF-8 text without control characters"));
  } else if (command.empty()) {
    answer(start_or_stop());
  } else if (command == "start") {
    answer(start(rest));
  } else if (!rest.empty() || (command != "stop" && command != "wait" && command != "quit")) {
    answer(
        refusal(fmt::format("'{}' is not start [NAME], stop, wait or quit", fl::printable(text))));
  } else if (command == "quit") {
    quitting_ = true;
    answer(running_ ? stop() : "ok");
  } else if (command == "stop" || !running_) {
    answer(stop());
  } else if (setup_.timed) {
    waiting_ = true;
  } else {
    answer(refusal("without --duration a trial does not end by itself; stop it"));
  }
}

std::string Trials::start(const std::string& name) try {
  if (running_) return refusal(fmt::format("trial {} is running; stop it", rig_.trial().name));
  rig_.start_trial(name);
  ++started_;
  running_ = true;
  console::notice(fmt::format("trial {} started", rig_.trial().name));
  return fmt::format("ok started {}", rig_.trial().name);
} catch (const framelane::Error& error) {
  return refusal(error.what());
}

std::string Trials::stop() {
  if (running_) conclude();
  return outcome_.empty() ? refusal("no trial is running") : std::exchange(outcome_, "");
}

void Trials::conclude() {
  running_ = false;
  try {
    rig_.stop_trial();
  } catch (const framelane::Error& error) {
    failed_ = true;
    const std::string why = fmt::format("trial {}: {}", rig_.trial().name, error.what());
    console::error(why);
    outcome_ = "error " + why;
    return;
  }
  const framelane::TrialInfo trial = rig_.trial();
  const std::string line =
      fmt::format("trial {} ended: {}, {} dropped", trial.name, fl::count_of(trial.frames, "frame"),
                  trial.dropped > 0 ? std::to_string(trial.dropped) : "none");
  trial.dropped > 0 ? console::warning(line) : console::notice(line);
  outcome_ =
      fmt::format("ok stopped {} frames={} dropped={}", trial.name, trial.frames, trial.dropped);
}

void Trials::answer(std::string line) {
  constexpr int stall_timeout_ms = 2000;
  if (!setup_.answers) return;
  line = fl::printable(fl::without_passwords(std::move(line)));
  const fl::Descriptor output(::dup(STDOUT_FILENO));
  setup_.answers = fl::wait_until_ready(output, fl::Direction::out, stall_timeout_ms) &&
                   fl::write_all(output, fl::bytes_of(line + '\n'), {});
  if (!setup_.answers)
    console::warning("nothing reads standard output, so it gets no more answers");
}

}  // namespace cli
