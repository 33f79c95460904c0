#pragma once

#include "compute/team.hpp"

/// FFV1 version 3, with the names and section numbers of RFC 9043.
namespace fl::ffv1 {
using namespace compute;
}
