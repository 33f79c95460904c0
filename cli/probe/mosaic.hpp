#pragma once

#include "raster.hpp"

namespace cli {

enum class Cfa {
  none,     ///< Grey, or a mosaic of a colourless scene after white balance.
  stripes,  ///< Columns alternate and rows do not, as in YUYV.
  bayer,
};

struct CfaEvidence {
  Cfa cfa = Cfa::none;
  bool green_first = false;  ///< GRBG or GBRG, rather than RGGB or BGGR.
  bool green_is_sure = false;
  double strength = 0;          ///< From 0 to 1. Rows of the wrong length weaken it.
  bool rows_alternate = false;  ///< And columns do not, as when each row is read as two.
};

CfaEvidence detect_cfa(const Raster& frame);

}  // namespace cli
