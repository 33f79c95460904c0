#include "mux/spool.hpp"

namespace fl {
namespace {

constexpr size_t piece_size = 32 << 10;

}  // namespace

Spool::Spool(OutputFile& file, PaddingHeader padding_header)
    : file_(file), padding_header_(padding_header) {
  tail_.reserve(piece_size + piece_size / 8);
}

void Spool::spill_if_full() {
  if (tail_.size() < piece_size) return;
  ByteWriter header;
  padding_header_(header, tail_.size());
  pieces_.push_back({file_.size() + std::ssize(header.bytes()), tail_.size()});
  file_.write(header.bytes(), tail_.bytes());
  spilled_ += std::ssize(tail_.bytes());
  tail_.clear();
}

void Spool::copy_out() {
  std::vector<uint8_t> bytes;
  for (const Piece& piece : pieces_) {
    bytes.resize(piece.size);
    file_.read_at(piece.position, bytes);
    file_.write_part(bytes);
  }
  file_.write_part(tail_.bytes());
}

}  // namespace fl
