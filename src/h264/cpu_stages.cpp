#include <memory>

#include "h264/passes.hpp"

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

void run_on_cpu(Stage stage, const Job& job) {
  run_stage(stage, job, Loop{});
}

}  // namespace fl::h264
