#pragma once

#include <optional>
#include <string>

#include "codec/ffv1/tags.hpp"

/// What our own DNG files keep in DNGPrivateData: the tags of a lossless recording, a line each.
/// DNG's own tags have no place for a gamma, a depth or a matrix that tints grey.
namespace fl {

std::string dng_private_data(const ffv1::Tagged& tagged);

/// Nothing if it is another program's. Throws if it is malformed.
std::optional<ffv1::Tagged> read_dng_private_data(std::string_view data);

/// The value of TIFF's Orientation tag that mirrors as the look does.
int orientation_tag_for(const Look& look);

}  // namespace fl
