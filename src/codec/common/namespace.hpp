#pragma once

#include "compute/team.hpp"

/// What the video encoders share. Its code is written in the vocabulary of `compute`, whose names
/// occur on nearly every line and so are not qualified.
namespace fl::codec {
using namespace compute;
}
