#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/posix.hpp"

namespace fl {

/// How an output ended, which decides what becomes of its file.
enum class Outcome {
  complete,   ///< It takes its name, replacing an old file if that was allowed.
  cut_short,  ///< It is valid but not whole: it takes its name only if that is free.
  damaged,    ///< A write failed: what is there stays under the partial name.
};

/// The name of an output file. The file is written as NAME.partial.EXTENSION and renamed later, so
/// that a failure never harms an existing file. Its writer holds a lock on it, by which other
/// recorders, in any process, know to leave it alone.
class OutputName {
 public:
  /// Throws if a file has the name and may not be replaced.
  OutputName(const std::string& path, bool overwrite);

  /// Throws if some recorder is writing a file of that name, or a partial file that will be renamed
  /// to it.
  static void refuse_if_in_progress(const std::filesystem::path& path);

  /// Makes the file, and locks it.
  Descriptor create_partial();
  void remove_partial();

  /// Where the file is now.
  const std::filesystem::path& path() const { return partial_.empty() ? final_ : partial_; }

  /// Whether completing it would replace an old file.
  bool replaces() const;

  /// Renames the file to its final name. Returns false, with errno set, if that fails.
  bool try_to_take(bool may_replace);

  /// Renames the file, or leaves it, as `outcome` says. Throws if a complete file cannot be
  /// renamed.
  void settle(Outcome outcome);

  const std::filesystem::path& final_path() const { return final_; }

 private:
  std::string quoted_;
  bool overwrite_;
  std::filesystem::path final_;
  std::filesystem::path partial_;
};

/// Settles the files of a series that waited for its outcome, empties the list, and gets their new
/// names onto the disk.
void settle_all(std::vector<OutputName>& names, Outcome outcome);

}  // namespace fl
