#include "paths.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "failure.hpp"

namespace cli {
namespace {

bool same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  if (a.empty() || b.empty() || a == "-" || b == "-") return false;
  std::error_code error;
  if (fs::exists(a, error)) return fs::is_regular_file(a, error) && fs::equivalent(a, b, error);
  return fs::weakly_canonical(fs::absolute(a), error) ==
             fs::weakly_canonical(fs::absolute(b), error) &&
         !error;
}

bool same_output(const std::string& a, const std::string& b) {
  const auto named = [](const std::string& path) { return path == "-" ? "/dev/stdout" : path; };
  return (named(a) == named(b) && a != "/dev/null") || same_file(named(a), named(b));
}

std::string file_read_by(const std::string& input) {
  constexpr std::string_view looped = "sim:";
  const std::string path = input.starts_with(looped) ? input.substr(looped.size()) : input;
  return path == "-" ? "/dev/stdin" : path;
}

}  // namespace

bool is_address(const std::string& output) {
  const size_t end = output.find("://");
  return end != std::string::npos && end > 0 &&
         std::all_of(output.begin(), output.begin() + end,
                     [](unsigned char c) { return std::isalnum(c) || c == '+' || c == '-'; });
}

bool reads(const Settings& stream, const std::string& path) {
  const PictureSettings& picture = stream.picture;
  const std::array files{file_read_by(stream.input), picture.dark, picture.flat, picture.defects,
                         picture.undistort};
  return std::ranges::any_of(files, [&](const std::string& file) { return same_file(file, path); });
}

bool reads_standard_input(const Settings& stream) {
  const std::string path = file_read_by(stream.input);
  return path == "/dev/stdin" || path == "/dev/fd/0";
}

bool writes_standard_output(const Settings& stream) {
  const auto is_standard = [](const std::string& path) {
    return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
  };
  return is_standard(stream.stats_path) || std::ranges::any_of(stream.outputs, is_standard);
}

void check_paths(std::span<const Settings> streams) {
  const auto is_read = [&](const std::string& path) {
    return std::ranges::any_of(streams,
                               [&](const Settings& stream) { return reads(stream, path); });
  };
  if (std::ranges::count_if(streams, reads_standard_input) > 1)
    wrong_call("only one camera can read standard input");
  std::vector<std::string> written;
  for (const Settings& stream : streams) {
    for (const std::string& output : stream.outputs) {
      if (is_read(output)) wrong_call(fmt::format("'{}' is both input and output", output));
      if (output == "-" && ::isatty(STDOUT_FILENO) == 1) {
        wrong_call("standard output is a terminal; pipe it into a program, or name a file");
      }
      written.push_back(output);
    }
  }
  const auto check_beside = [&](std::string_view flag, const std::string& path) {
    if (path.empty()) return;
    const auto is_same = [&](const std::string& other) { return same_output(path, other); };
    if (is_read(path) || std::ranges::any_of(written, is_same)) {
      wrong_call(fmt::format("{} '{}' would write over the input or the output", flag, path));
    }
    written.push_back(path);
  };
  check_beside("--stats", streams.front().stats_path);
  check_beside("--save-config", streams.front().rig.save_config);
}

void make_folder_for(const std::string& path) {
  std::error_code ignored;  // Writing the file will say why.
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
}

}  // namespace cli
