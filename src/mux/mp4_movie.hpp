#pragma once

#include "mux/fragment.hpp"

namespace fl::mp4 {

/// The `moov` box of a file whose samples are all in fragments.
void fragmented_moov(ByteWriter& out, const Track& track, const Summary& summary);

/// The `moov` box of an ordinary file, up to its sample tables, which are to follow.
void indexed_moov(ByteWriter& out, const Track& track, const Summary& summary,
                  uint64_t size_of_tables);

}  // namespace fl::mp4
