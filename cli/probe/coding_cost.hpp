#pragma once

#include "raster.hpp"

namespace cli {

/// The bits that a simple lossless coder would spend on a sample, predicting it from those of its
/// colour to the left and above. The true reading of a file is the one that compresses it best: a
/// wrong stride misplaces the row above, and a wrong packing puts noise in the high bits.
///
/// It looks at the same places in `file` for every raster, so that small differences are real.
double coding_cost(const Raster& raster, int channels, Bytes file);

}  // namespace cli
