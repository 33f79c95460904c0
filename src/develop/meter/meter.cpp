#include "develop/meter/meter.hpp"

#include <cstddef>
#include <type_traits>

#include "base/error.hpp"
#include "develop/cuda/measure.hpp"
#include "develop/job.hpp"
#include "develop/meter/job.hpp"
#include "frame/copy.hpp"
#include "frame/slab.hpp"

namespace fl {
namespace {

static_assert(std::is_trivially_copyable_v<MeterReading>);
static_assert(offsetof(MeterState, reading) == 0, "The start of the state is used as a reading");

template <class Content>
ImageSpec spec_of_bytes() {
  static const PixelFormat& bytes = find_format("u8");
  return {&bytes, {sizeof(Content), 1}};
}

/// Whatever can be developed into RGB can be measured.
void validate_source(const ImageSpec& source, const Look& look) {
  static const PixelFormat& rgb = find_format("rgb8");
  validate_develop(source, {&rgb, area_of(source, look).size}, look);
}

}  // namespace

ImageSpec Meter::reading_spec() {
  return spec_of_bytes<MeterReading>();
}

void Meter::prepare(const ImageSpec& /*source*/, Gpu* gpu) {
  const std::lock_guard lock(mutex_);
  allocate_state(gpu);
}

/// The state has one size for every source.
void Meter::allocate_state(Gpu* gpu) {
  if (state_ && state_->place().gpu == gpu) return;
  const ImageSpec spec = spec_of_bytes<MeterState>();
  state_ = frames_in_one_slab({&spec, 1}, Place::of_work(gpu)).front();
  previous_.reset();
}

void Meter::measure(const Frame& source, const Look& look, const Frame& reading, Stream stream) {
  validate_source(source.spec(), look);
  if (!reading.spec().same_shape(reading_spec())) {
    fail(Fault::internal, "{} cannot hold a meter's reading", describe(reading.spec()));
  }
  Access pixels(source, Mode::read, stream);
  Access result(reading, Mode::write, stream);
  run(pixels.image(), look, reading_in(result), stream).close();
  result.close();
  pixels.close();
}

Meter::InPlace Meter::run(const Image& source, const Look& look, MeterReading* reading,
                          Stream stream) {
  std::unique_lock lock(mutex_);
  allocate_state(stream.gpu);
  Access state(*state_, Mode::read_write, stream);
  if (afresh_.exchange(false)) previous_.reset();
  const bool continues = previous_ && previous_->source.same_shape(source.spec) &&
                         previous_->automatic == look.automatic;
  const MeterJob job{source, look, reinterpret_cast<MeterState*>(state.image().planes[0].data),
                     !continues, reading};
  if (stream.is_host()) {
    measure_on_host(job);
  } else if constexpr (FRAMELANE_HAS_CUDA) {
    cuda::measure(job, stream);
  }
  previous_ = {source.spec, look.automatic};
  return {std::move(lock), std::move(state)};
}

const MeterReading* Meter::InPlace::reading() const {
  return reading_in(state_);
}

void Meter::InPlace::close() {
  state_.close();
  lock_ = {};
}

std::optional<Levels> Meter::latest() {
  const std::lock_guard one_at_a_time(latest_mutex_);
  std::unique_lock lock(mutex_);
  if (!previous_) return std::nullopt;
  const PixelFormat& format = *previous_->source.format;
  const ImageSpec spec = reading_spec();
  const Frame reading = state_->region({}, spec.size);
  const Frame on_the_host = Frame::allocate(spec, Place{});
  if (const Place place = reading.place(); place.on_gpu()) {
    if (!snapshot_ || snapshot_->place() != place) snapshot_ = Frame::allocate(spec, place);
    const WorkStream work(*place.gpu);
    copy_on(work.get(), reading, *snapshot_);
    lock.unlock();
    copy_on(work.get(), *snapshot_, on_the_host);
  } else {
    copy(reading, on_the_host);
  }
  return as_options(reading_in(Access(on_the_host, Mode::read))->levels, format);
}

}  // namespace fl
