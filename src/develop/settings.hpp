#pragma once

#include "develop/levels.hpp"
#include "develop/options.hpp"

/// Where each setting comes from, for every front end: the user's options come first, then the
/// input's tags, and `auto` measures what is left.
namespace fl {

/// `options`, with the tags' value for each setting that the user has left alone.
DevelopOptions with_tags(DevelopOptions options, const DevelopOptions& tags);

/// `options`, with `auto_rest` replaced by what it means for frames of this format.
DevelopOptions resolve_auto(DevelopOptions options, const PixelFormat& format);

/// Resolved options, with what a meter found in the place of all that was automatic. Nothing if
/// something is automatic, and has not been measured yet.
std::optional<DevelopOptions> frozen(DevelopOptions options, const std::optional<Levels>& measured);

}  // namespace fl
