#include "rig_report.hpp"

#include <fmt/format.h>

#include "console.hpp"
#include "progress.hpp"

namespace cli {
namespace {

using namespace std::chrono_literals;

std::string drops(const OutputAccount& output) {
  const fl_recorder_stats& stats = output.stats;
  if (output.dropped() == 0) return "none dropped";
  return fmt::format("{} dropped ({} camera gap, {} corrupt, {} queue), {} repeated",
                     output.dropped(), stats.missed, stats.corrupt, stats.dropped, stats.repeated);
}

std::string minutes_and_seconds(int64_t seconds) {
  return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

std::string trouble_of(const Account& account, int64_t corrupt_in_a_row) {
  if (account.has_failed()) return "failed";
  if (account.source.state == FL_SOURCE_LOST) return "lost";
  if (corrupt_in_a_row > 1) return "corrupt";
  if (account.source.state == FL_SOURCE_STALLED) return "stalled";
  const auto has_failed = [](const OutputAccount& output) { return output.stats.failure; };
  return std::ranges::any_of(account.outputs, has_failed) ? "output failed" : "";
}

/// Between the earliest camera and the latest.
double spread_ms(const std::vector<Account>& accounts, double fl_rig_camera_stats::*lag) {
  double spread = 0;
  for (const Account& account : accounts) spread = std::max(spread, account.camera->stats.*lag);
  return spread;
}

/// A narrow terminal cuts the end off, so the cameras' troubles come early.
std::string rig_status_line(const RigState& state, const std::vector<Account>& accounts) {
  std::string line = state.headline;
  for (const RigState::Camera& camera : state.cameras) {
    if (!camera.trouble.empty()) line += fmt::format("  {} {}", camera.name, camera.trouble);
  }
  OutputAccount total{};
  for (const Account& account : accounts) {
    const fl_recorder_stats& worst = account.worst().stats;
    total.stats.frames_out += worst.frames_out;
    total.stats.missed += worst.missed;
    total.stats.corrupt += worst.corrupt;
    total.stats.dropped += worst.dropped;
    total.stats.repeated += worst.repeated;
    for (const auto& output : account.outputs) total.stats.bytes_out += output.stats.bytes_out;
  }
  line += fmt::format("  {} frames  {}", total.stats.frames_out, size_text(total.stats.bytes_out));
  if (accounts.size() > 1) {
    line +=
        fmt::format("  {:.1f} ms apart", spread_ms(accounts, &fl_rig_camera_stats::lag_mean_ms));
  }
  return line + "  " + drops(total);
}

void report_spread(const std::vector<Account>& accounts) {
  const auto gave_frames = [](const Account& account) { return account.source.frames > 0; };
  if (std::ranges::count_if(accounts, gave_frames) < 2) return;
  const auto runs_free = [](const Account& account) { return !account.camera->stats.triggered; };
  console::notice(
      fmt::format("the cameras were {:.2f} ms apart on average, and {:.2f} ms at most{}",
                  spread_ms(accounts, &fl_rig_camera_stats::lag_mean_ms),
                  spread_ms(accounts, &fl_rig_camera_stats::lag_max_ms),
                  std::ranges::any_of(accounts, runs_free)
                      ? "; without a shared trigger they cannot be matched exactly"
                      : ""));
}

}  // namespace

RigReport::RigReport(const OpenRig& rig, const RigSettings& settings)
    : rig_(rig),
      has_trials_(settings.has_trials()),
      has_pre_roll_(settings.pre_roll > 0),
      history_(rig.cameras.size()) {}

void RigReport::measure_rates(const std::vector<Account>& accounts) {
  const std::chrono::duration<double> elapsed = Clock::now() - rates_since_;
  if (elapsed < 1s) return;
  rates_since_ = Clock::now();
  for (size_t n = 0; n < accounts.size(); ++n) {
    const int64_t frames = accounts[n].source.frames;
    const int64_t before = std::exchange(history_[n].frames_at_rate, frames);
    history_[n].fps = static_cast<double>(frames - before) / elapsed.count();
  }
}

void RigReport::set_headline(RigState& state, bool any_frame) {
  if (any_frame && !first_frame_) first_frame_ = Clock::now();
  if (!first_frame_) {
    state.headline = "armed";
  } else if (!has_trials_) {
    state.recording = true;
    state.headline = minutes_and_seconds((Clock::now() - *first_frame_) / 1s);
  } else if (const framelane::TrialInfo trial = rig_.rig.trial(); trial.state == FL_TRIAL_RUNNING) {
    const double seconds = static_cast<double>(trial.frames) / rig_.cameras[0].source.info().fps;
    state.recording = true;
    state.headline =
        fmt::format("trial {}  {}", trial.name, minutes_and_seconds(static_cast<int64_t>(seconds)));
  } else {
    state.headline = "no trial";
  }
}

/// A recorder counts what is missing only when the next frame comes or its file ends. Until then,
/// the source's counts stand in.
void RigReport::add_uncounted(Account& account, History& history, bool counts) {
  const fl_recorder_stats& first = account.outputs.front().stats;
  const int64_t counted = first.missed + first.corrupt;
  const bool has_counted = std::exchange(history.counted, counted) != counted;
  const bool has_frame = account.source.frames != history.at_last_frame.frames;
  if (has_frame) history.at_last_frame = account.source;
  if (has_frame || has_counted || !counts) history.at_last_count = account.source;
  for (OutputAccount& output : account.outputs) {
    output.stats.missed += account.source.missed - history.at_last_count.missed;
    output.stats.corrupt += account.source.corrupt - history.at_last_count.corrupt;
  }
}

RigState RigReport::update(std::vector<Account> accounts) {
  constexpr Clock::duration between_warnings = 5s;
  RigState state;
  set_headline(state, std::ranges::any_of(accounts, [](auto& one) { return one.source.frames; }));
  measure_rates(accounts);
  for (size_t n = 0; n < accounts.size(); ++n) {
    Account& account = accounts[n];
    History& history = history_[n];
    add_uncounted(account, history, !has_trials_ || state.recording);
    const int64_t corrupt = account.source.corrupt - history.at_last_frame.corrupt;
    const std::string& name = account.camera->name;
    const int64_t dropped = account.worst().dropped();
    if (dropped > history.warned_of && Clock::now() >= history.next_warning) {
      history.warned_of = dropped;
      history.next_warning = Clock::now() + between_warnings;
      console::warning(fmt::format("{}: so far {}", name, drops(account.worst())));
    }
    state.cameras.push_back({name, history.fps, dropped, trouble_of(account, corrupt)});
  }
  console::status(rig_status_line(state, accounts));
  return state;
}

void RigReport::summarise(const std::vector<Account>& accounts) const {
  console::status("");
  for (size_t n = 0; n < accounts.size(); ++n) {
    const OpenCamera& camera = rig_.cameras[n];
    // With a pre-roll, the frames between trials are counted too.
    const char* const verb = has_pre_roll_ ? "encoded" : "wrote";
    for (int i = 0; const OutputAccount& output : accounts[n].outputs) {
      const std::string name = accounts[n].outputs.size() > 1
                                   ? fmt::format("{} ({})", camera.name, output.path)
                                   : camera.name;
      const std::string line =
          fmt::format("{}: {} {}; {}", name, verb, summary(output.stats), drops(output));
      output.dropped() > 0 ? console::warning(line) : console::notice(line);
      const int number = i++;
      const auto& develop = camera.outputs[number].develop;
      const bool measures = develop ? develop->automatic != 0 : camera.settings->picture.measures();
      if (!measures || output.stats.failure || accounts[n].has_failed()) continue;
      if (const auto last = camera.recorder->measured(number)) {
        console::notice(fmt::format("{}: last measured: {}", name, flags_for(*last)));
      }
    }
  }
  report_spread(accounts);
}

}  // namespace cli
