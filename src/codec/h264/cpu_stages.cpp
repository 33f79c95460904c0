#include <memory>

#include "codec/h264/passes.hpp"

namespace fl::h264 {
namespace {

struct Loop {
  template <class Pass, class AnyJob>
  void run(const AnyJob& job) const {
    const auto pass = std::make_unique<Pass>();
    for (int item = 0; item < Pass::count(job); ++item) pass->run(job, item);
  }
};

}  // namespace

StageRunner cpu_runner(Stage stage) {
  return [stage](const Job& job, Stream) { run_stage(stage, job, Loop{}); };
}

}  // namespace fl::h264
