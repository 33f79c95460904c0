#include "saved_config.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <framelane/rig_file.hpp>
#include <fstream>

#include "base/bytes.hpp"
#include "base/files.hpp"
#include "base/passwords.hpp"
#include "console.hpp"
#include "failure.hpp"
#include "paths.hpp"

namespace cli {
namespace {

std::string yaml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char byte : text) {
    if (byte == '"' || byte == '\\') quoted += '\\';
    quoted += byte < ' ' ? fmt::format("\\x{:02x}", byte) : std::string(1, static_cast<char>(byte));
  }
  return quoted + '"';
}

std::string yaml_value(const Option& option) {
  constexpr std::array files{"stats", "dark", "flat", "defects", "undistort"};
  if (std::ranges::count(files, option.key) > 0) return yaml_path(option.value);
  const auto is_plain = [](unsigned char byte) { return std::isalnum(byte) || byte == '.'; };
  // Other readers of YAML would take a name such as 0123 for a number, and off for false.
  const bool is_free_text = option.key == "name" || option.key == "trigger";
  const bool plain =
      !is_free_text && !option.value.empty() && std::ranges::all_of(option.value, is_plain);
  return plain ? option.value : yaml_string(option.value);
}

std::string without_login_password(std::string output) {
  if (!is_address(output)) return output;
  const size_t start = output.find("://") + 3;
  const size_t at = output.rfind('@', output.find('/', start));
  const bool has_user = at != std::string::npos;
  const std::string place = output.substr(0, start) + output.substr(has_user ? at + 1 : start);
  if (fl::without_passwords(place) != place) {
    wrong_call(fmt::format(
        "--save-config writes no password, and '{}' may hold one; add it to the file by hand",
        output));
  }
  if (const size_t colon = output.find(':', start); has_user && colon < at) {
    output.erase(colon, at - colon);
    console::warning(
        "the password is not saved; the rig file needs it in $FRAMELANE_RTSP_PASSWORD");
  }
  return output;
}

std::string yaml_of(const Options& options, const std::string& indent) {
  std::string text;
  std::string features;
  for (const Option& option : options) {
    if (option.key == "set") {
      features += fmt::format("{}  - {}\n", indent, yaml_string(option.value));
    } else if (option.key != "overwrite") {
      text += fmt::format("{}{}: {}\n", indent, option.key, yaml_value(option));
    }
  }
  return features.empty() ? text : fmt::format("{}{}set:\n{}", text, indent, features);
}

std::string yaml_of(const CameraDescription& camera, const std::string& indent) {
  std::string text = yaml_of(camera.options, indent);
  if (!camera.outputs.empty()) text += indent + "outputs:\n";
  for (const OutputDescription& output : camera.outputs) {
    text +=
        fmt::format("{}  - path: {}\n{}", indent, yaml_path(without_login_password(output.path)),
                    yaml_of(output.options, indent + "    "));
  }
  return text;
}

std::string yaml_of(const RigDescription& rig) {
  std::string text = fmt::format("version: 1\n{}cameras:\n", yaml_of(rig.all, ""));
  for (const CameraDescription& camera : rig.cameras) {
    text += fmt::format("  - source: {}\n{}", yaml_path(camera.source), yaml_of(camera, "    "));
  }
  return text;
}

bool file_holds(const std::filesystem::path& path, const std::string& text) {
  std::ifstream file(path, std::ios::binary);
  return std::equal(std::istreambuf_iterator(file), {}, text.begin(), text.end());
}

}  // namespace

/// The reader takes a leading ~/ for the home folder. Here no shell has, so it is a folder's name.
std::string yaml_path(const std::string& path) {
  return yaml_string(path.starts_with("~/") ? "./" + path : path);
}

void save_config(const RigDescription& rig, const std::string& path, bool overwrite) {
  save_rig_file(yaml_of(rig), path, "--save-config", overwrite);
}

void save_rig_file(const std::string& text, const std::string& path, const char* flag,
                   bool overwrite) {
  const auto refuse = [&](const std::string& why) {
    wrong_call(fmt::format("cannot write {} '{}': {}", flag, path, why));
  };
  const std::optional<fl::FileKind> existing = fl::kind_of(path);
  if (path == "-" || (existing && existing != fl::FileKind::regular)) refuse("it is not a file");
  if (existing && file_holds(path, text)) return;
  if (existing && !overwrite) refuse("it exists; choose another name, or add --overwrite");

  const std::string target = existing ? std::filesystem::canonical(path).string() : path;
  const std::string partial = fmt::format("{}.{}.partial", target, ::getpid());
  const fl::Descriptor file = fl::create_new(partial, target);
  if (!file) refuse(fl::last_system_error());
  try {
    if (!fl::write_all(file, fl::bytes_of(text), {}) || !fl::flush_to_disk(file)) {
      refuse(fl::last_system_error());
    }
    framelane::read_rig_file(partial);  // A flag may hold what a file cannot, such as a line break.
    if (!(overwrite ? fl::rename_over : fl::rename_if_free)(partial, target)) {
      refuse(fl::last_system_error());
    }
  } catch (...) {
    fl::remove_file(partial);
    throw;
  }
  console::notice("saved " + path);
}

}  // namespace cli
