#pragma once

#include <vector>

#include "codec/ffv1/slices.hpp"

namespace fl::ffv1 {

/// The Configuration Record of 4.3, which is Matroska's CodecPrivate.
std::vector<uint8_t> configuration_record(const Slicing& slicing, const Model& model);

/// Ends a record or a slice, whose CRC so far is given.
void append_parity(std::vector<uint8_t>& bytes, uint32_t crc);

}  // namespace fl::ffv1
