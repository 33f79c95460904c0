#include "codec/h264/coder.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "codec/h264/headers/access_unit.hpp"
#include "codec/h264/headers/parameter_sets.hpp"

namespace fl::h264 {
namespace {

class H264Coder final : public Coder {
 public:
  H264Coder(const Settings& settings, const Parameters& parameters, CpuPasses on_cpu)
      : Coder(settings, VideoStandard::h264), on_cpu_(on_cpu) {
    check_range("qpel_refinements", parameters.qpel_refinements, 0,
                Parameters::max_qpel_refinements);
    check_range("intra_margin", parameters.intra_margin, 0, Parameters::max_intra_margin);
    check_range("early_skip", parameters.early_skip, 0, Parameters::max_early_skip);
    check_range("keep_mv", parameters.keep_mv, 0, Parameters::max_early_skip);
    check_range("good_match", parameters.good_match, 0, Parameters::max_good_match);
    check_range("slice_bits", parameters.slice_bits, 1, INT32_MAX);
    check_range("free_intra_depth", parameters.free_intra_depth, 0,
                Parameters::max_free_intra_depth);
    check_range("smoothing_sweeps", parameters.smoothing_sweeps, 0, Parameters::max_sweeps);
    check_range("settling_sweeps", parameters.settling_sweeps, 0, Parameters::max_sweeps);
    check_range("settling_candidates", parameters.settling_candidates, 1,
                Parameters::max_settling_candidates);
    const MbGrid grid = MbGrid::covering(settings.size.width, settings.size.height);
    sequence_ = {grid, std::min(annex_a_level().max_slices, grid.mb_height), parameters};
  }

  Needs needs() const override {
    const MbGrid grid = sequence_.grid;
    return {.filtered = {&find_format("i420"),
                         {16 * grid.mb_width, 16 * grid.mb_height},
                         settings().colour},
            .lowres_grid = grid,
            .coding = bytes_of<CodingBuffers>(sequence_),
            .picture = bytes_of<PictureBuffers>(sequence_),
            .output = bytes_of<OutputBuffers>(sequence_)};
  }

  std::vector<uint8_t> parameter_sets() const override {
    return h264::parameter_sets(settings().size, settings().colour, settings().rate,
                                annex_a_level().level.idc());
  }

  void run_on_cpu(Stage stage, const Job& job) const override { on_cpu_(stage, work_of(job)); }

  void add_kernels(Stage stage, const Job& job, cuda::KernelChain& chain) const override {
    if constexpr (FRAMELANE_HAS_CUDA) h264::add_kernels(stage, work_of(job), chain);
  }

  Written write(std::span<const uint8_t> parameter_sets, const PictureHeader& header,
                uint8_t* output) const override {
    const auto buffers = buffers_in<OutputBuffers>(output, sequence_);
    const std::span<const SliceData> slices(buffers.slices, sequence_.max_slices);
    if (std::ranges::any_of(slices, &SliceData::overflowed))
      fail(Fault::internal, "a slice outgrew its buffer");
    return {access_unit(parameter_sets, header, sequence_.grid, slices, buffers.bytes),
            slices.front().rc_qp};
  }

 private:
  PictureWork work_of(const Job& job) const {
    return {job, sequence_, buffers_in<CodingBuffers>(job.coding, sequence_),
            buffers_in<PictureBuffers>(job.picture, sequence_),
            buffers_in<OutputBuffers>(job.output, sequence_)};
  }

  Sequence sequence_{};
  CpuPasses on_cpu_;
};

}  // namespace

std::unique_ptr<Coder> new_coder(const Settings& settings, const Parameters& parameters,
                                 CpuPasses on_cpu) {
  return std::make_unique<H264Coder>(settings, parameters, on_cpu);
}

}  // namespace fl::h264
