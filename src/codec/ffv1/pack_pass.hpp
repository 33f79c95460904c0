#pragma once

#include "codec/ffv1/crc.hpp"
#include "codec/ffv1/slices.hpp"

namespace fl::ffv1 {

/// Turns a slice's digits into bytes, straight in the host's memory, and finds their CRC.
class PackSlice {
 public:
  struct Args {
    Slicing slicing;
    const Digit* digits;
    const SliceFacts* facts;
    Chunk* chunks;         ///< `most_chunks` for each slice.
    SliceFacts* finished;  ///< The same facts, with the CRC.
  };

  static constexpr int threads = 32;
  static int count(const Args& args) { return args.slicing.count(); }

  FL_CODE void run(const Args& args, int slice) {
    const size_t first_chunk = static_cast<size_t>(slice) * args.slicing.most_chunks;
    const Digit* const digits = args.digits + first_chunk * Chunk::length;
    const int size = args.facts[slice].size;
    Warp::once([&] { crc_ = 0; });
    Warp::each((size + Chunk::length - 1) / Chunk::length, [&](int i) {
      const int first = i * Chunk::length;
      const int end = std::min(first + Chunk::length, size);
      Chunk chunk{};
      resolve_carries(digits, first, end, size, chunk.bytes.data());
      args.chunks[first_chunk + i] = chunk;
      uint32_t own = 0;
      for (int at = 0; at < end - first; ++at) own = crc::after_byte(own, chunk.bytes[at]);
      atomic_xor(crc_, crc::after_zeros(own, size - end));
    });
    Warp::once([&] {
      SliceFacts facts = args.facts[slice];
      facts.crc = crc_;
      args.finished[slice] = facts;
    });
  }

 private:
  uint32_t crc_;
};

}  // namespace fl::ffv1
