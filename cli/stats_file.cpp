#include "stats_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/bytes.hpp"
#include "base/passwords.hpp"
#include "base/posix.hpp"
#include "failure.hpp"

namespace cli {
namespace {

namespace fs = std::filesystem;

std::string error_message(const std::string& path, int error) {
  return fmt::format("cannot write --stats '{}': {}", path, std::generic_category().message(error));
}

bool holds_something_else(const std::string& path) {
  constexpr uintmax_t largest_report = 8 << 20;
  std::error_code not_a_file;
  const uintmax_t size = fs::file_size(path, not_a_file);
  if (not_a_file || size == 0) return false;
  if (size > largest_report) return true;
  const auto document = nlohmann::json::parse(std::ifstream(path), nullptr, false);
  const auto is_account = [](const nlohmann::json& stream) {
    return stream.contains("frames_out") && stream.contains("dropped_by");
  };
  return document.size() != 1 || !document.contains("streams") || document["streams"].empty() ||
         !std::all_of(document["streams"].begin(), document["streams"].end(), is_account);
}

void refuse_other_content(const std::string& path) {
  if (path == "-" || !holds_something_else(path)) return;
  wrong_call(
      fmt::format("--stats '{}' exists and holds something else; choose another name", path));
}

void add_counts(nlohmann::ordered_json& json, const OutputAccount& output) {
  const fl_recorder_stats& stats = output.stats;
  json["output"] = fl::without_passwords(output.path);
  json["frames_in"] = output.frames_in();
  json["frames_out"] = stats.frames_out;
  json["dropped"] = output.dropped();
  json["dropped_by"] = {
      {"camera", stats.missed}, {"corrupt", stats.corrupt}, {"queue", stats.dropped}};
  json["repeated"] = stats.repeated;
  json["bytes_out"] = stats.bytes_out;
  json["fps"] = stats.fps;
  json["device"] = stats.device;
  json["encoder"] = stats.encoder;
  json["latency_ms"] = {
      {"p50", stats.latency_p50_ms}, {"p99", stats.latency_p99_ms}, {"max", stats.latency_max_ms}};
}

nlohmann::ordered_json json_of(const Account& account) {
  nlohmann::ordered_json json;
  json["source"] = account.input;
  add_counts(json, account.outputs.front());
  json["reconnections"] = account.source.reconnections;
  if (!account.camera) return json;
  const auto& [name, serial, stats] = *account.camera;
  json["name"] = name;
  json["serial"] = serial;
  json["triggered"] = stats.triggered != 0;
  json["lag_ms"] = {{"mean", stats.lag_mean_ms}, {"max", stats.lag_max_ms}};
  json["further_outputs"] = nlohmann::ordered_json::array();
  for (size_t n = 1; n < account.outputs.size(); ++n) {
    add_counts(json["further_outputs"].emplace_back(), account.outputs[n]);
  }
  return json;
}

/// Returns 0 or errno.
int store(const std::string& path, const std::string& text) {
  fl::block_write_signals();
  const fl::Descriptor file(path == "-" ? ::dup(STDOUT_FILENO)
                                        : ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666));
  return file && fl::write_all(file, fl::bytes_of(text), {}) ? 0 : errno;
}

}  // namespace

void check_stats_path(const std::string& path) {
  if (path == "-") return;
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) wrong_call(error_message(path, EISDIR));
  refuse_other_content(path);
  const fs::path written =
      fs::exists(path, ignored) ? fs::path(path) : fs::absolute(path).parent_path();
  if (::access(written.c_str(), W_OK) != 0) wrong_call(error_message(path, errno));
}

void write_stats(const std::string& path, const std::vector<Account>& streams) {
  nlohmann::ordered_json document;
  for (const Account& account : streams) document["streams"].push_back(json_of(account));
  refuse_other_content(path);  // It may have appeared during the run.
  // A path need not be UTF-8.
  const auto replace = nlohmann::ordered_json::error_handler_t::replace;
  // A pipe or a terminal may never accept the report, and must not keep the process from ending.
  constexpr std::chrono::seconds stall_timeout{5};
  std::packaged_task storing(store);
  std::future<int> stored = storing.get_future();
  std::thread(std::move(storing), path, document.dump(2, ' ', false, replace) + '\n').detach();
  std::error_code ignored;
  while (stored.wait_for(stall_timeout) != std::future_status::ready) {
    if (path == "-" || !fs::is_regular_file(path, ignored)) {
      throw framelane::Error(FL_ERROR_IO, error_message(path, ETIMEDOUT).c_str());
    }
  }
  if (const int error = stored.get(); error != 0) {
    throw framelane::Error(FL_ERROR_IO, error_message(path, error).c_str());
  }
}

}  // namespace cli
