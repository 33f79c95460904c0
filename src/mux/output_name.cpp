#include "mux/output_name.hpp"

#include <cerrno>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/path.hpp"
#include "base/spelling.hpp"

namespace fl {
namespace {

namespace fs = std::filesystem;

/// Truncates between UTF-8 characters, as Windows refuses a name with half of one.
std::string shortened(const fs::path& name, size_t bytes) {
  const std::string text = text_of(name);
  const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
  while (bytes > 0 && bytes < text.size() && continues(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

/// The first attempt is number 1.
fs::path partial_path(const fs::path& path, int attempt) {
  constexpr size_t longest_stem = 200;  // Leaves room within a file system's 255.
  const std::string mark = attempt == 1 ? "partial" : fmt::format("partial{}", attempt);
  return path.parent_path() / path_of(fmt::format("{}.{}{}", shortened(path.stem(), longest_stem),
                                                  mark, shortened(path.extension(), 16)));
}

}  // namespace

OutputName::OutputName(const std::string& path, bool overwrite)
    : quoted_("'" + path + "'"), overwrite_(overwrite) {
  const bool exists = kind_of(path_of(path)).has_value();
  if (!exists && errno != ENOENT) {
    fail(Fault::argument, "cannot create {}: {}", quoted_, last_system_error());
  }
  // The path is made absolute, as the host may change its working directory. Symbolic links are
  // resolved, so that the rename does not replace them.
  final_ = fs::absolute(path_of(path));
  while (fs::is_symlink(final_)) final_ = final_.parent_path() / fs::read_symlink(final_);
  refuse_if_in_progress(final_);
  if (exists && !overwrite_) {
    fail(Fault::argument, "{} exists; choose another name, or replace it with {}", quoted_,
         switched_on("overwrite"));
  }
}

void OutputName::refuse_if_in_progress(const fs::path& path) {
  bool locked = is_locked(path);
  for (int attempt = 1; !locked && kind_of(partial_path(path, attempt)); ++attempt) {
    locked = is_locked(partial_path(path, attempt));
  }
  if (!locked) return;
  fail(Fault::argument, "'{}' is being recorded; choose another name, or end that recording first",
       text_of(path));
}

Descriptor OutputName::create_partial() {
  for (int attempt = 1;; ++attempt) {
    fs::path path = partial_path(final_, attempt);
    if (Descriptor file = create_new(path, final_)) {
      lock_file(file);
      partial_ = std::move(path);
      return file;
    }
    if (errno != EEXIST) {
      const Fault fault = out_of_space() ? Fault::io : Fault::argument;
      fail(fault, "cannot create {}: {}", quoted_, last_system_error());
    }
  }
}

void OutputName::remove_partial() {
  if (!partial_.empty()) remove_file(std::exchange(partial_, {}));
}

bool OutputName::replaces() const {
  return overwrite_ && !partial_.empty() && kind_of(final_).has_value();
}

bool OutputName::try_to_take(bool may_replace) {
  if (partial_.empty()) return true;
  const bool replacing = may_replace && replaces() && !is_locked(final_);
  const bool taken = replacing ? rename_over(partial_, final_) : rename_if_free(partial_, final_);
  if (taken) partial_.clear();
  return taken;
}

void OutputName::settle(Outcome outcome) {
  if (outcome != Outcome::damaged) try_to_take(outcome == Outcome::complete);
  if (partial_.empty()) return;
  const int error = errno;
  const fs::path partial = std::exchange(partial_, {});
  if (!kind_of(partial)) {
    return warn("'{}' was moved while it was written, and keeps the name that it has now",
                text_of(partial));
  }
  if (outcome != Outcome::complete) {
    return warn("{}what was written is in '{}'",
                kind_of(final_) ? quoted_ + " is left as it was; " : "", text_of(partial));
  }
  const bool in_progress = error == EEXIST && is_locked(final_);
  errno = error;
  fail(Fault::io, "cannot create {}: {}; the output is in '{}'", quoted_,
       in_progress ? "another recording has taken the name" : last_system_error(),
       text_of(partial));
}

void settle_all(std::vector<OutputName>& names, Outcome outcome) {
  std::set<fs::path> folders;
  for (OutputName& name : std::exchange(names, {})) {
    name.settle(outcome);
    if (outcome == Outcome::complete) folders.insert(name.final_path().parent_path());
  }
  for (const fs::path& folder : folders) {
    if (flush_folder(folder)) continue;
    fail(Fault::io, "cannot write to '{}': {}", text_of(folder), last_system_error());
  }
}

}  // namespace fl
