#pragma once

#include <vector>

#include "mux/byte_writer.hpp"
#include "mux/output_file.hpp"

namespace fl {

/// One table of a container's index, such as MP4's stsz or Matroska's Cues. It grows with the
/// recording, so to keep memory constant it is spilled into the file itself, in pieces that players
/// skip as padding (free boxes or Void elements).
class Spool {
 public:
  /// Writes the start of padding that has this many bytes of content.
  using PaddingHeader = void (*)(ByteWriter& out, size_t content);

  Spool(OutputFile& file, PaddingHeader padding_header);

  /// Entries are appended to this.
  ByteWriter& tail() { return tail_; }

  /// To be called between fragments.
  void spill_if_full();

  int64_t size() const { return spilled_ + std::ssize(tail_.bytes()); }

  /// Appends the whole table to the file, with OutputFile::write_part().
  void copy_out();

 private:
  struct Piece {
    int64_t position;
    size_t size;
  };

  OutputFile& file_;
  PaddingHeader padding_header_;
  ByteWriter tail_;
  std::vector<Piece> pieces_;
  int64_t spilled_ = 0;
};

}  // namespace fl
