#pragma once

#include <functional>
#include <string>
#include <vector>

#include "input/input_file.hpp"

namespace fl {

/// An index of a file that is several PNM or PNG files in a row. After damage it looks for the next
/// one that starts like the first. It is not for pipes.
class PictureChain {
 public:
  struct Extent {
    int64_t bytes = 0;
    int64_t pictures = 1;
    double seconds = 0;
  };

  /// One of the files, or a damaged stretch, which counts as one picture.
  struct Link {
    int64_t offset = 0;
    int64_t first = 0;  ///< The index of its first picture.
    double start = 0;   ///< In seconds.
    Extent extent{.pictures = 0};
    std::string damage{};

    int64_t end() const { return first + extent.pictures; }
    Link followed_by(Extent next) const {
      return {offset + extent.bytes, end(), start + extent.seconds, next};
    }
  };

  /// Gives the extent of the one that starts so many bytes ahead, or throws.
  using Measure = std::function<Extent(int64_t offset)>;

  /// Looks no further than `wanted` pictures, unless that is 0. Throws if none is whole.
  PictureChain(InputFile& file, int64_t wanted, std::string_view signature, const Measure& measure);

  int64_t count() const { return links_.back().end(); }

  /// As PictureFile::lost_end().
  const std::string& lost_end() const { return lost_end_; }

  /// Moves the file to the link with that picture, which is below count(). Throws if it is damaged.
  const Link& enter(int64_t picture) const;

 private:
  InputFile& file_;
  int64_t origin_;
  std::vector<Link> links_;
  std::string lost_end_;
};

/// Whether the file ends `offset` bytes ahead, or has only a line ending there.
bool ends_at(InputFile& file, int64_t offset);

}  // namespace fl
