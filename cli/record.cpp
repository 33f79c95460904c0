#include "record.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "console.hpp"
#include "failure.hpp"
#include "interrupt.hpp"
#include "open_rig.hpp"
#include "paths.hpp"
#include "rig_report.hpp"
#include "saved_config.hpp"
#include "stats_file.hpp"
#include "trials.hpp"
#include "view/preview.hpp"

namespace cli {
namespace {

std::vector<Settings> streams_of(const Job& job) {
  std::vector<Settings> streams;
  for (const CameraJob& camera : job.cameras) {
    if (camera.outputs.empty()) {
      wrong_call("there is nowhere to record to; add an output such as -o cam{n}.mp4");
    }
    if (job.common.rig.has_trials() && reads_standard_input(camera.settings)) {
      wrong_call(
          "standard input cannot be both a camera and the commands for trials; give the "
          "camera a named pipe");
    }
    streams.push_back(camera.settings);
    streams.back().rig = job.common.rig;
  }
  return streams;
}

Trials::Setup trials_setup(const std::vector<Settings>& streams) {
  return {.timed = std::ranges::all_of(streams, [](auto& one) { return one.duration.has_value(); }),
          .answers =
              ::isatty(STDOUT_FILENO) == 0 && std::ranges::none_of(streams, writes_standard_output),
          .has_window = streams.front().rig.preview};
}

void say_armed(const Job& job) {
  console::notice(job.cameras.size() == 1 ? "the camera is armed" : "the cameras are armed");
  if (!job.common.rig.has_trials() || ::isatty(STDIN_FILENO) == 0) return;
  console::notice("Enter starts and stops a trial; or type start NAME, stop or quit");
  console::leave_line_for_typing();
}

void obey_key(Preview::Key key, framelane::Rig& rig, std::optional<Trials>& trials) {
  if (key == Preview::Key::quit) {
    rig.stop();
  } else if (trials) {
    trials->toggle();
  } else {
    console::notice("Space starts and stops trials, which need --trials; Q ends the recording");
  }
}

/// Returns when the rig has ended.
void watch(OpenRig& open, RigReport& report, Preview* preview, std::optional<Trials>& trials) {
  constexpr framelane::Timeout between_keys{20};
  constexpr int keys_to_a_report = 5;
  for (int64_t round = 0; !open.rig.wait(between_keys); ++round) {
    if (preview) {
      for (const Preview::Key key : preview->take_keys()) obey_key(key, open.rig, trials);
    }
    if (round % keys_to_a_report != 0) continue;
    const std::vector<Account> accounts = open.accounts();
    RigState state = report.update(accounts);
    if (!preview) continue;
    preview->show(std::move(state));
    // To the rig, the preview is an output that still works.
    if (!trials && std::ranges::all_of(accounts, &Account::has_failed)) open.rig.stop();
  }
}

/// A rig fails if its only outputs are addresses that got nothing, but it counts the preview as one
/// more output.
void refuse_empty_recordings(const std::vector<Account>& accounts) {
  const auto is_empty = [](const OutputAccount& output) { return output.stats.frames_out == 0; };
  for (const Account& account : accounts) {
    if (!std::ranges::all_of(account.outputs, is_empty)) continue;
    throw framelane::Error(FL_ERROR_IO,
                           (account.camera->name + ": no frame reached an output").c_str());
  }
}

}  // namespace

/// CUDA gives a process eight hardware queues, and work that shares one can hold other work up.
/// More take some memory, so only a large rig gets them.
void ask_for_gpu_queues(const Job& job) {
  constexpr size_t usual_queues = 8;
  static char setting[] = "CUDA_DEVICE_MAX_CONNECTIONS=32";
  if (job.cameras.size() > usual_queues && !std::getenv("CUDA_DEVICE_MAX_CONNECTIONS"))
    putenv(setting);
}

int record(const Job& job) {
  const Settings& common = job.common;
  const std::vector<Settings> streams = streams_of(job);
  check_paths(streams);
  const std::unique_ptr<Preview> preview = common.rig.preview ? open_preview() : nullptr;
  OpenRig open(job);
  const Preview::Showing showing = preview ? preview->start(open.cameras) : Preview::Showing();
  if (!common.stats_path.empty()) {
    make_folder_for(common.stats_path);
    check_stats_path(common.stats_path);
  }
  if (!common.rig.save_config.empty()) {
    make_folder_for(common.rig.save_config);
    save_config(job.description, common.rig.save_config, job.may_replace_config);
  }

  const Interrupts interrupts([&] { open.rig.stop(); });
  RigReport report(open, common.rig);
  std::optional<Trials> trials;
  bool failed = false;
  try {
    open.rig.start();
    say_armed(job);
    if (common.rig.has_trials()) trials.emplace(open.rig, trials_setup(streams));
    watch(open, report, preview.get(), trials);
    failed = trials && !trials->finish();
    open.rig.finish();
    if (preview && !trials) refuse_empty_recordings(open.accounts());
  } catch (const framelane::Error& error) {
    console::error(error.what());
    failed = true;
  }
  const std::vector<Account> accounts = open.accounts();
  report.summarise(accounts);
  if (!common.stats_path.empty()) write_stats(common.stats_path, accounts);
  return failed ? exit_failed : exit_done;
}

}  // namespace cli
