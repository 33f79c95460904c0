#include "open_rig.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "paths.hpp"

namespace cli {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool is_video_option(const Option& option) {
  return is_among(option.key, {"codec", "depth", "encoder", "preset", "qp", "bitrate", "gop"});
}

bool is_file_option(const Option& option) {
  return is_among(option.key, {"segment", "container"});
}

bool is_picture_option(const Option& option) {
  return !is_video_option(option) && !is_file_option(option);
}

/// Whether `address` can send the packets of `other`, which saves encoding them twice.
bool can_share_encoder(const OutputJob& address, const OutputJob& other) {
  const std::string& container = other.settings.recorder.container;
  const std::string name = container.empty() ? other.own.path : container;
  const std::string extension = name.substr(name.rfind('.') + 1);
  const auto encoding_of = [](Options options) {
    std::erase_if(options, is_file_option);
    return options;
  };
  if (extension == "mkv" && other.settings.recorder.encode.codec == framelane::Codec::ffv1) {
    return false;
  }
  return std::ranges::is_permutation(encoding_of(address.own.options),
                                     encoding_of(other.own.options)) &&
         (is_address(other.own.path) ||
          is_among(extension, {"mp4", "mkv", "h264", "264", "h265", "265", "hevc"}));
}

/// What an output inherits is left to the recorder, which applies it only where it has a meaning.
framelane::Output output_for(const OutputJob& job, const framelane::Source& source) {
  const framelane::RecorderOptions options = job.settings.recorder_for(source);
  framelane::Output output{.path = job.own.path,
                           .container = options.container,
                           .segment_seconds = options.segment_seconds};
  if (std::ranges::any_of(job.own.options, is_picture_option)) output.develop = options.develop;
  if (std::ranges::any_of(job.own.options, is_video_option)) output.encode = options.encode;
  return output;
}

std::vector<framelane::Output> outputs_for(std::vector<OutputJob> jobs,
                                           const framelane::Source& source) {
  std::ranges::stable_partition(jobs, [](auto& job) { return !is_address(job.own.path); });
  const bool has_file = !is_address(jobs.front().own.path);
  std::vector<const OutputJob*> made_for;
  std::vector<framelane::Output> outputs;
  for (const OutputJob& job : jobs) {
    const bool publishes = is_address(job.own.path);
    size_t n = publishes ? 0 : outputs.size();
    while (n < outputs.size() &&
           !(outputs[n].publish.empty() && can_share_encoder(job, *made_for[n]))) {
      ++n;
    }
    if (n < outputs.size()) {
      outputs[n].publish = job.own.path;
      continue;
    }
    made_for.push_back(&job);
    framelane::Output& output = outputs.emplace_back(output_for(job, source));
    if (publishes && has_file) {  // These two were meant for the files.
      output.container.clear();
      output.segment_seconds = 0;
    }
  }
  return outputs;
}

/// It shows the first output's picture, developed as cheaply as that can be.
framelane::Output preview_output(const OutputJob& first, const framelane::Source& source) {
  framelane::DevelopOptions develop = first.settings.recorder_for(source).develop;
  develop.threads = 1;
  if (develop.demosaic == framelane::Demosaic::best) develop.demosaic = framelane::Demosaic::malvar;
  return {.develop = develop, .newest = true};
}

std::vector<OpenCamera> open_cameras(const Job& job) {
  std::vector<OpenCamera> cameras;
  for (const auto& [settings, outputs] : job.cameras) {
    const std::string name =
        settings.name.empty() ? fmt::format("camera {}", cameras.size()) : settings.name;
    try {
      OpenCamera camera{name, &settings, settings.open_source(true)};
      camera.outputs = outputs_for(outputs, camera.source);
      if (job.common.rig.preview) {
        camera.outputs.push_back(preview_output(outputs.front(), camera.source));
      }
      cameras.push_back(std::move(camera));
    } catch (const framelane::Error& error) {
      if (job.cameras.size() == 1) throw;
      throw framelane::Error(error.status(), fmt::format("{}: {}", name, error.what()).c_str());
    }
  }
  return cameras;
}

std::vector<framelane::RigCamera> rig_cameras(const std::vector<OpenCamera>& cameras) {
  std::vector<framelane::RigCamera> described;
  for (const OpenCamera& camera : cameras) {
    framelane::RigCamera& one = described.emplace_back();
    one.source = &camera.source;
    one.name = camera.settings->name;
    one.duration = camera.settings->duration.value_or(0);
    one.options = camera.settings->recorder_for(camera.source);
    one.options.container.clear();
    one.options.segment_seconds = 0;
    one.options.outputs = camera.outputs;
  }
  return described;
}

}  // namespace

OpenRig::OpenRig(const Job& job)
    : cameras(open_cameras(job)),
      rig(rig_cameras(cameras),
          {.trials = job.common.rig.has_trials(), .pre_roll = job.common.rig.pre_roll}) {
  for (int n = 0; n < std::ssize(cameras); ++n) cameras[n].recorder = rig.recorder(n);
}

std::vector<Account> OpenRig::accounts() const {
  std::vector<Account> accounts;
  for (const OpenCamera& camera : cameras) {
    Account account{.input = camera.settings->input,
                    .source = camera.source.stats(),
                    .camera = CameraAccount{camera.name, camera.source.info().serial,
                                            rig.stats(static_cast<int>(accounts.size()))}};
    for (int n = 0; n < camera.recorded_outputs(); ++n) {
      account.outputs.push_back({camera.outputs[n].path, camera.recorder->stats(n)});
    }
    accounts.push_back(std::move(account));
  }
  return accounts;
}

}  // namespace cli
