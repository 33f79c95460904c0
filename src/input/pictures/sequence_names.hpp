#pragma once

#include <string>
#include <vector>

/// Which files a folder or a pattern stands for, and in what order.
///
/// In a pattern, `*`, `?` and `[...]` are a shell's wildcards. In its last part, {frame}, %d or
/// %04d stands for any digits.
namespace fl {

/// Whether `path` is a folder, or is a pattern and not itself a file.
bool names_sequence(const std::string& path);

struct SequenceFiles {
  std::vector<std::string> paths;  ///< Never empty.
  std::vector<std::string>
      warnings;  ///< Of gaps in the numbers, and of pictures that were passed over.
};

SequenceFiles list_sequence(const std::string& path);

}  // namespace fl
