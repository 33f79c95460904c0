#pragma once

#include "input/pictures/tiff_file.hpp"

namespace fl {

/// What the opcode lists of a DNG's raw picture ask for.
struct DngOpcodes {
  int count = 0;
  bool map_each_channel = false;  ///< Three are the polynomials that make a lossy picture linear.
};

/// Reads the current directory.
DngOpcodes read_dng_opcodes(const TiffFile& file);

}  // namespace fl
