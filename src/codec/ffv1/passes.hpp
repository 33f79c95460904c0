#pragma once

#include "codec/ffv1/code_pass.hpp"
#include "codec/ffv1/pack_pass.hpp"
#include "codec/ffv1/predict_pass.hpp"
#include "codec/ffv1/work.hpp"

namespace fl::ffv1 {

template <bool Rgb, int PlaneGroups, class PassRunner>
void run_passes(const PictureWork& work, const PassRunner& runner) {
  runner.template run<Predict<Rgb>>({work.slicing, work.frame, work.model, work.runs, work.facts});
  runner.template run<CodeSlices<PlaneGroups>>(
      {work.slicing, work.model, work.runs, work.digits, work.facts});
  runner.template run<PackSlice>(
      {work.slicing, work.digits, work.facts, work.chunks, work.finished});
}

template <class PassRunner>
void code_picture(const PictureWork& work, const PassRunner& runner) {
  const int groups = work.slicing.plane_groups();
  if (work.slicing.is_rgb()) {
    groups == 2 ? run_passes<true, 2>(work, runner) : run_passes<true, 3>(work, runner);
  } else {
    groups == 1 ? run_passes<false, 1>(work, runner) : run_passes<false, 2>(work, runner);
  }
}

}  // namespace fl::ffv1
