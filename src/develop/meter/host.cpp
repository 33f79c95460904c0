#include "develop/meter/metering.hpp"

#include <memory>
#include <numeric>

namespace fl {
namespace {

struct OneThread {
  static constexpr bool scans_on_demand = true;

  template <class Work>
  void each(int count, Work work) const {
    for (int i = 0; i < count; ++i) work(i);
  }

  template <class Term>
  Rgb sum(int count, Term term) const {
    std::array<double, 3> total{};
    each(count, [&](int i) {
      const Rgb value = term(i);
      for (int c = 0; c < 3; ++c) total[c] += value[c];
    });
    return {static_cast<float>(total[0]), static_cast<float>(total[1]),
            static_cast<float>(total[2])};
  }

  template <class Work>
  void once(Work work) const {
    work();
  }

  void accumulate(Histogram::Bins& bins) const {
    std::partial_sum(bins.begin(), bins.end(), bins.begin());
  }

  void increment(int& counter) const { ++counter; }
  void raise(float& peak, float value) const { peak = std::max(peak, value); }
};

}  // namespace

void measure_on_host(const MeterJob& job) {
  Metering(job).run(OneThread(), *std::make_unique<Metering::Workspace>());
}

}  // namespace fl
