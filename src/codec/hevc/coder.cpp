#include "codec/hevc/coder.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "codec/hevc/buffers.hpp"
#include "codec/hevc/headers/access_unit.hpp"
#include "codec/hevc/headers/parameter_sets.hpp"

namespace fl::hevc {
namespace {

class HevcCoder final : public Coder {
 public:
  HevcCoder(const Settings& settings, const Parameters& parameters, CpuPasses on_cpu)
      : Coder(settings, VideoStandard::hevc),
        sequence_{Grid::covering(settings.size.width, settings.size.height, settings.depth),
                  parameters},
        on_cpu_(on_cpu) {
    check_range("sweeps", parameters.sweeps, 1, Parameters::max_sweeps);
    check_range("free_intra_depth", parameters.free_intra_depth, 0,
                Parameters::max_free_intra_depth);
    check_range("intra_margin", parameters.intra_margin, 0, Parameters::max_intra_margin);
  }

  Needs needs() const override {
    const Grid& grid = sequence_.grid;
    return {.filtered = {&find_format("i010"), {grid.width, grid.height}, settings().colour},
            .lowres_grid = grid.mbs(),
            .coding = bytes_of<CodingBuffers>(grid),
            .picture = bytes_of<PictureBuffers>(grid),
            .output = bytes_of<OutputBuffers>(grid)};
  }

  std::vector<uint8_t> parameter_sets() const override {
    return hevc::parameter_sets(settings(), sequence_, annex_a_level().level);
  }

  void run_on_cpu(Stage stage, const Job& job) const override { on_cpu_(stage, sequence_, job); }

  void add_kernels(Stage stage, const Job& job, cuda::KernelChain& chain) const override {
    if constexpr (FRAMELANE_HAS_CUDA) hevc::add_kernels(stage, sequence_, job, chain);
  }

  Written write(std::span<const uint8_t> parameter_sets, const PictureHeader& header,
                uint8_t* output) const override {
    const Grid& grid = sequence_.grid;
    const auto buffers = buffers_in<OutputBuffers>(output, grid);
    const std::span<const Substream> substreams(buffers.substreams, grid.down(log2_ctb));
    if (std::ranges::max(substreams, {}, &Substream::bytes).bytes > substream_capacity(grid))
      fail(Fault::internal, "a row of CTUs outgrew its buffer");
    return {access_unit(parameter_sets, header, sequence_, substreams, buffers.bytes),
            substreams.front().rc_qp};
  }

 private:
  Sequence sequence_;
  CpuPasses on_cpu_;
};

}  // namespace

std::unique_ptr<Coder> new_coder(const Settings& settings, const Parameters& parameters,
                                 CpuPasses on_cpu) {
  return std::make_unique<HevcCoder>(settings, parameters, on_cpu);
}

}  // namespace fl::hevc
