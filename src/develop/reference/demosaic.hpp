#pragma once

#include "develop/options.hpp"
#include "develop/reference/grid.hpp"

namespace fl::reference {

/// The result is not clipped.
Grid<Triple> demosaic(const Grid<double>& mosaic, CfaPattern cfa, Demosaic method);

}  // namespace fl::reference
