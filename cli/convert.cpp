#include "convert.hpp"

#include <future>

#include "base/text.hpp"
#include "console.hpp"
#include "failure.hpp"
#include "interrupt.hpp"
#include "paths.hpp"
#include "progress.hpp"
#include "stats_file.hpp"

namespace cli {
namespace {

using namespace std::chrono_literals;

constexpr int64_t default_simulated_frames = 300;

/// Returns whether the input ended by itself. An interrupt also ends the program that feeds a pipe,
/// and that end of file must not count as a complete input.
bool push_all(framelane::Source& source, framelane::Recorder& recorder) try {
  while (const std::optional<framelane::Frame> frame = source.read()) recorder.push(*frame);
  return !Interrupts::came();
} catch (const framelane::Error&) {
  if (Interrupts::came()) return false;
  throw;
}

void transfer(framelane::Source& source, framelane::Recorder& recorder) {
  const Interrupts interrupts([&] { source.stop(); });
  std::future<void> work = std::async(std::launch::async, [&] {
    if (!push_all(source, recorder)) throw framelane::Error(FL_ERROR_IO, "interrupted");
    recorder.finish();
  });
  // The work may be waiting for a pipe or a receiver that has stalled. Abandoning ends that wait.
  const auto has_ended = [&] { return work.wait_for(250ms) == std::future_status::ready; };
  while (!has_ended()) {
    if (Interrupts::came() && !has_ended()) recorder.abandon();
  }
  work.get();
}

/// Saves the frames that came before `failure`, and returns whether the output holds them.
bool salvage(framelane::Recorder& recorder, const framelane::Error& failure) {
  try {
    recorder.abandon();
    return recorder.stats().frames_out > 0;
  } catch (const framelane::Error& error) {
    if (std::string_view(error.what()) != failure.what()) console::error(error.what());
    return false;
  }
}

}  // namespace

int convert(Settings settings) {
  check_paths({&settings, 1});
  if (!settings.stats_path.empty()) check_stats_path(settings.stats_path);
  if (settings.input.starts_with("sim:") && settings.input != "sim:") {
    wrong_call("sim:FILE is a camera, which does not wait; use record, or convert the file itself");
  }
  if (settings.input == "sim:" && settings.source.frames == 0) {
    settings.source.frames = default_simulated_frames;
  }
  settings.source.device_frames = true;
  framelane::Source source = settings.open_source(false);
  framelane::Recorder recorder(settings.outputs.front(), source.spec(),
                               settings.recorder_for(source));

  int status = exit_done;
  bool usable = true;
  try {
    const Progress progress(recorder, source.info().frames);
    transfer(source, recorder);
  } catch (const framelane::Error& error) {
    console::error(error.what());
    status = exit_status(error, true);
    usable = salvage(recorder, error);
  }

  fl_recorder_stats stats = recorder.stats();
  stats.missed = source.stats().missed;  // Only a live recorder counts these two.
  stats.corrupt = source.stats().corrupt;
  const bool is_camera = settings.input.starts_with("v4l2:") ||
                         settings.input.starts_with("genicam:") || settings.input == "sim:";
  if (!is_camera && stats.corrupt > 0) {
    console::error("the input is damaged, and the output lacks " +
                   fl::count_of(stats.corrupt, "frame") + " of it");
    if (status == exit_done) status = exit_failed;
  } else if (const int64_t lost = stats.missed + stats.corrupt; lost > 0) {
    console::warning("a camera does not wait, and " + std::to_string(lost) +
                     " of its frames were lost; see record");
  }
  if (status == exit_done && stats.dropped > 0) {
    console::error(std::to_string(stats.dropped) + " frames did not reach the receiver");
    status = exit_failed;
  }
  if (usable) console::notice((status == exit_done ? "wrote " : "kept ") + summary(stats));
  if (usable && status == exit_done && settings.picture.measures()) {
    if (const auto last = recorder.measured())
      console::notice("last measured: " + flags_for(*last));
  }
  if (!settings.stats_path.empty())
    write_stats(settings.stats_path,
                {{settings.input, source.stats(), {{settings.outputs.front(), stats}}}});
  return status;
}

}  // namespace cli
