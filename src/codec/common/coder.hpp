#pragma once

#include <span>
#include <vector>

#include "base/immovable.hpp"
#include "codec/common/job.hpp"
#include "codec/common/settings.hpp"
#include "codec/level_choice.hpp"

namespace fl::cuda {
class KernelChain;
}

namespace fl::codec {

/// What is particular to H.264 or to HEVC in an Encoder: the passes, their memory and the headers.
class Coder : Immovable {
 public:
  /// Of memory.
  struct Needs {
    ImageSpec filtered;
    MbGrid lowres_grid;
    size_t coding;  ///< These three are the sizes of a Job's blocks.
    size_t picture;
    size_t output;
  };

  struct Written {
    std::vector<uint8_t> access_unit;
    int rc_qp;
  };

  virtual ~Coder() = default;

  const Settings& settings() const { return settings_; }
  const LevelChoice& annex_a_level() const { return annex_a_level_; }

  virtual Needs needs() const = 0;
  virtual std::vector<uint8_t> parameter_sets() const = 0;

  /// The same passes are compiled twice. The CPU's exist so that the coding tools can be tested
  /// anywhere.
  virtual void run_on_cpu(Stage stage, const Job& job) const = 0;
  virtual void add_kernels(Stage stage, const Job& job, cuda::KernelChain& chain) const = 0;

  /// A picture in Annex B form, after `parameter_sets`. `output` is its Job's.
  virtual Written write(std::span<const uint8_t> parameter_sets, const PictureHeader& header,
                        uint8_t* output) const = 0;

 protected:
  /// Refuses a size beyond the limits that both standards' encoders have.
  Coder(const Settings& settings, VideoStandard standard);

  static void check_range(const char* name, int value, int low, int high);

 private:
  Settings settings_;
  LevelChoice annex_a_level_;
};

}  // namespace fl::codec
