#pragma once

#include "develop/reference/grid.hpp"

namespace fl::reference {

/// The definition of `Demosaic::best`. The samples, and the results, are from 0 to 1.
Grid<Triple> demosaic_best(const Grid<double>& samples, CfaPattern cfa);

}  // namespace fl::reference
