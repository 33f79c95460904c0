#include "rig_description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <framelane/rig_file.hpp>

#include "failure.hpp"

namespace cli {
namespace {

bool replaces(const Option& later, const Option& earlier) {
  const auto sets_rate = [](const Option& one) { return one.key == "qp" || one.key == "bitrate"; };
  return (later.key == earlier.key && later.key != "set") ||
         (sets_rate(later) && sets_rate(earlier)) ||
         (later.key == "trials" && later.value == "false" && earlier.key == "pre-roll");
}

size_t erase_replaced(Options& options, const Options& later) {
  return std::erase_if(options, [&](const Option& earlier) {
    return std::ranges::any_of(later, [&](const Option& one) { return replaces(one, earlier); });
  });
}

size_t erase_replaced(std::vector<OutputDescription>& outputs, const Options& later) {
  size_t erased = 0;
  for (OutputDescription& output : outputs) erased += erase_replaced(output.options, later);
  return erased;
}

/// Moves the options with that key out of `options`.
Options extract(Options& options, std::string_view key) {
  Options found;
  const auto matches = [&](const Option& option) { return option.key == key; };
  std::ranges::copy_if(options, std::back_inserter(found), matches);
  std::erase_if(options, matches);
  return found;
}

void apply_flags(CameraDescription& camera, Options flags) {
  const Options paths = extract(flags, "output");
  if (!paths.empty()) camera.outputs.clear();
  for (const Option& path : paths) camera.outputs.push_back({path.value});
  erase_replaced(camera.outputs, flags);
  camera.options = overlaid(camera.options, flags);
}

}  // namespace

Options overlaid(Options base, const Options& later) {
  erase_replaced(base, later);
  base.insert(base.end(), later.begin(), later.end());
  return base;
}

RigDescription RigDescription::from_file(const std::string& path) {
  RigDescription rig;
  for (const framelane::RigFileEntry& entry : framelane::read_rig_file(path)) {
    if (entry.key == "source") {
      rig.cameras.push_back({entry.value});
      continue;
    }
    CameraDescription& camera = entry.camera == FL_ALL_CAMERAS ? rig.all : rig.cameras.back();
    if (entry.key == "output") {
      camera.outputs.push_back({entry.value});
    } else {
      (entry.output == FL_NO_OUTPUT ? camera.options : camera.outputs.back().options)
          .push_back({entry.key, entry.value});
    }
  }
  return rig;
}

void RigDescription::use_sources(const std::vector<std::string>& sources) {
  for (const std::string& source : sources) {
    if (source.ends_with(".yaml") || source.ends_with(".yml"))
      wrong_call(fmt::format("'{}' is no camera; a rig file goes after --config", source));
  }
  if (cameras.empty()) cameras.resize(sources.size());
  if (cameras.empty()) {
    wrong_call("a SOURCE is required, or a --config file with cameras; see --help");
  }
  if (!sources.empty() && sources.size() != cameras.size()) {
    wrong_call(fmt::format("sources replace those of the --config file, so give {} or none, not {}",
                           cameras.size(), sources.size()));
  }
  for (size_t n = 0; n < sources.size(); ++n) cameras[n].source = sources[n];
}

void RigDescription::apply_to_all(Options flags) {
  Options of_each = extract(flags, "name");
  if (!of_each.empty() && cameras.size() > 1) {
    wrong_call("--name is for one camera; give it after --camera N");
  }
  // The flags' features are set last, so they must follow any that a camera has of its own.
  const auto has_features = [](const CameraDescription& camera) {
    return std::ranges::count(camera.options, "set", &Option::key) > 0;
  };
  if (std::ranges::any_of(cameras, has_features)) {
    of_each = overlaid(of_each, extract(flags, "set"));
  }
  for (CameraDescription& camera : cameras) {
    if (std::ranges::count(flags, "output", &Option::key) > 0) camera.outputs.clear();
    erase_replaced(camera.options, flags);
    erase_replaced(camera.outputs, flags);
    apply_flags(camera, of_each);
  }
  apply_flags(all, std::move(flags));
}

void RigDescription::apply_to_camera(size_t camera, Options flags) {
  CameraDescription& own = cameras.at(camera);
  // Where an inherited output disagrees with the flags, the camera needs its own copy.
  if (auto inherited = all.outputs; own.outputs.empty() && erase_replaced(inherited, flags) > 0) {
    own.outputs = std::move(inherited);
  }
  apply_flags(own, std::move(flags));
}

CameraDescription RigDescription::complete(size_t camera) const {
  const CameraDescription& own = cameras.at(camera);
  return {own.source, overlaid(all.options, own.options),
          own.outputs.empty() ? all.outputs : own.outputs};
}

}  // namespace cli
