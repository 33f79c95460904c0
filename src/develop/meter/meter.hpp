#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "develop/levels.hpp"
#include "frame/access.hpp"

namespace fl {

/// Auto exposure (AE) and auto white balance (AWB) for one stream of frames. AE chooses the black
/// level and the white level, and AWB the WB gains. Each measurement builds on the one before.
///
/// Any thread may call any method. Measurements are ordered by accesses, so only latest() waits on
/// the host for a GPU.
class Meter : Immovable {
 public:
  /// The spec of a frame that holds one MeterReading, for a Pool of them.
  static ImageSpec reading_spec();

  /// Allocates now what frames like this will need on `gpu`, or on the CPU if that is null.
  void prepare(const ImageSpec& source, Gpu* gpu);

  /// Measures `source` on `stream`, which must be able to reach both frames, and stores the result
  /// in `reading`. The reading also holds the look's values that are not automatic, so for a frame
  /// with ChangedTags pass the result of look_for().
  ///
  /// It starts afresh when `look.automatic`, the source's shape or the GPU changes.
  void measure(const Frame& source, const Look& look, const Frame& reading, Stream stream);

  /// A reading that is still in the meter's own memory. Later measurements are held back until it
  /// is closed, and on a GPU they queue behind the work that was issued meanwhile.
  class InPlace {
   public:
    const MeterReading* reading() const;
    void close();

   private:
    friend class Meter;
    InPlace(std::unique_lock<std::mutex> lock, Access state)
        : lock_(std::move(lock)), state_(std::move(state)) {}

    std::unique_lock<std::mutex> lock_;
    Access state_;
  };

  /// Like measure(), for a caller that uses the result at once on `stream` and so needs no frame
  /// for it. The caller holds an access to `source`, and has validated the look.
  InPlace measure_in_place(const Image& source, const Look& look, Stream stream) {
    return run(source, look, nullptr, stream);
  }

  /// The next frame is measured as if it were the first.
  void start_afresh() { afresh_ = true; }

  /// Waits for the latest measurement, and gives it as values that a look may state (see
  /// as_options()). Gives nothing before the first frame.
  std::optional<Levels> latest();

 private:
  /// What was measured last.
  struct Previous {
    ImageSpec source;
    Automatic automatic;
  };

  InPlace run(const Image& source, const Look& look, MeterReading* reading, Stream stream);
  void allocate_state(Gpu* gpu);

  std::mutex mutex_;
  std::optional<Frame> state_;  ///< A MeterState.
  std::optional<Previous> previous_;
  std::atomic<bool> afresh_ = false;

  std::mutex latest_mutex_;  ///< Taken before `mutex_`.
  /// latest() waits for this copy of a GPU's reading, which leaves the state free for measuring.
  std::optional<Frame> snapshot_;
};

/// The content of an open frame of Meter::reading_spec().
inline MeterReading* reading_in(const Access& access) {
  return reinterpret_cast<MeterReading*>(access.image().planes[0].data);
}

}  // namespace fl
