#include "input/source.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"

namespace fl {

void Source::refuse_seeking() {
  fail(Fault::argument, "a camera, a pipe or a live source gives its frames only in order");
}

SourceInfo labelled(SourceInfo info, const SourceOptions& options) {
  info.spec = with_usual_matrix(info.spec);
  Colour& colour = info.spec.colour;
  if (colour.range == Range::full && options.range == Range::limited) {
    warn("the input says it is full range; it is relabelled as limited, not converted");
  }
  if (options.matrix) colour = colour.with_matrix(*options.matrix);
  colour.range = options.range.value_or(colour.range);
  if (options.frames > 0) info.frames = std::min(options.frames, info.frames.value_or(INT64_MAX));
  return info;
}

}  // namespace fl
