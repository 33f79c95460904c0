#include "develop/developer.hpp"

#include "base/error.hpp"
#include "develop/check/sample_check.hpp"
#include "develop/cpu/develop.hpp"
#include "develop/cuda/develop.hpp"
#include "develop/meter/metering.hpp"
#include "develop/tags.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"

namespace fl {
namespace {

/// Where a frame at `place` must be staged for work on `gpu` (null: the CPU), if anywhere.
std::optional<Place> staging_place(Place place, Gpu* gpu) {
  if (gpu && !(place.on_gpu() && place.gpu == gpu)) return Place{Memory::device, gpu};
  if (!gpu && !place.host_can_reach()) return Place::host_for(place.gpu);
  return std::nullopt;
}

}  // namespace

Developer::Developer(DevelopOptions options) : sample_check_(std::make_shared<SampleCheck>()) {
  set_options(options);
}

Developer::Developer(DevelopOptions options, Gpu* gpu) : Developer(options) {
  fixed_gpu_ = gpu;
}

void Developer::set_options(const DevelopOptions& options) {
  validate(options);
  const std::lock_guard lock(options_mutex_);
  if (options.look.automatic != options_.look.automatic) {
    start_afresh_ = true;
    sample_check_->start_afresh();
  }
  options_ = options;
}

DevelopOptions Developer::options() const {
  const std::lock_guard lock(options_mutex_);
  return options_;
}

void Developer::conclude() noexcept try {
  sample_check_->conclude();
} catch (const std::bad_alloc&) {
  // Like any message that finds no memory, it is lost.
}

void Developer::prepare(const ImageSpec& source, Place source_place, const ImageSpec& target,
                        Place target_place) {
  const DevelopOptions now = options();
  validate_develop(source, target, now.look);
  Gpu* const gpu = fixed_gpu_.value_or(gpu_holding(source_place, target_place));
  if (const auto place = staging_place(source_place, gpu)) sources_.prepare(source, *place);
  if (const auto place = staging_place(target_place, gpu)) targets_.prepare(target, *place);
  sample_check_->prepare(*source.format, gpu);
  report_unused_colour(source, target);
  const std::lock_guard lock(history_mutex_);
  prepare_meter(source, gpu);
}

void Developer::prepare_meter(const ImageSpec& source, Gpu* gpu) {
  if (!history_ || history_->meter.place().gpu != gpu) {
    const Place place = gpu ? Place{Memory::device, gpu} : Place{};
    history_ = {Frame::allocate({&find_format("u8"), {sizeof(MeterState), 1}}, place), source};
  } else if (!history_->source.same_shape(source)) {
    history_ = {history_->meter, source};
  }
}

void Developer::develop(const Frame& source, const Frame& target, StreamChoice stream) {
  const DevelopOptions now = options();
  validate_develop(source.spec(), target.spec(), now.look);
  Gpu* const gpu = fixed_gpu_.value_or(gpu_holding(source.place(), target.place()));
  unused_options_.examine(*source.spec().format, *target.spec().format, now, gpu != nullptr);
  if (gpu) {
    const WorkStream work(*gpu, stream);
    develop_on(work.get(), source, target, now, stream);
    work.finish();
  } else {
    develop_on(Stream{}, source, target, now, stream);
  }
  sample_check_->report(gpu && stream == on_host);
}

void Developer::develop_on(Stream work, const Frame& source, const Frame& target,
                           const DevelopOptions& options, StreamChoice chosen) {
  const std::optional<Place> source_stage = staging_place(source.place(), work.gpu);
  const std::optional<Place> target_stage = staging_place(target.place(), work.gpu);
  const Frame from = source_stage ? sources_.take(source.spec(), *source_stage) : source;
  const Frame to = target_stage ? targets_.take(target.spec(), *target_stage) : target;
  const auto move = [&](const Frame& out_of, const Frame& into) {
    work.is_host() ? copy(out_of, into, chosen) : copy_on(work, out_of, into);
  };
  if (source_stage) move(source, from);
  run(from, to, options, work);
  if (target_stage) move(to, target);
  if (source_stage) sources_.put_back(from);
  if (target_stage) targets_.put_back(to);
}

void Developer::run(const Frame& source, const Frame& target, const DevelopOptions& options,
                    Stream stream) {
  Transfer transfer(source, target, stream);
  DevelopJob job{transfer.source(), transfer.target(), options.demosaic, options.look};
  // The tags describe the source's samples, and are used up here.
  if (const auto tags = std::exchange(target.buffer()->tags, nullptr)) {
    job.look = look_for(*tags, options);
    validate_develop(source.spec(), target.spec(), job.look);
  }
  sample_check_->examine(job.source, job.look, stream);

  // Each frame's measurement builds on the last, so the meter's access puts them in order.
  std::unique_lock history_lock(history_mutex_, std::defer_lock);
  std::optional<Access> meter;
  if (options.look.automatic.any()) {
    history_lock.lock();
    prepare_meter(source.spec(), stream.gpu);
    meter.emplace(history_->meter, Mode::read_write, stream);
    job.meter = reinterpret_cast<MeterState*>(meter->image().planes[0].data);
    if (start_afresh_.exchange(false)) history_->measured = false;
    job.meter_is_new = !history_->measured;
  }

  if (stream.is_host()) {
    const std::lock_guard lock(threads_in_use_);
    cpu::develop(job, threads_, options.threads);
  } else if constexpr (FRAMELANE_HAS_CUDA) {
    cuda::develop(job, stream);
  }
  if (meter) {
    history_->measured = true;
    meter->close();
  }
  transfer.close();
}

void Developer::Staging::prepare(const ImageSpec& spec, Place place) {
  const std::lock_guard lock(mutex_);
  if (spec_.same_shape(spec) && place_ == place) return;
  spec_ = spec;
  place_ = place;
  frames_.clear();
  while (frames_.size() < overlapped_frames) frames_.push_back(Frame::allocate(spec, place));
}

Frame Developer::Staging::take(const ImageSpec& spec, Place place) {
  prepare(spec, place);
  const std::lock_guard lock(mutex_);
  if (frames_.empty() || !spec_.same_shape(spec) || place_ != place)
    return Frame::allocate(spec, place);
  Frame frame = frames_.front().relabelled(spec.colour);
  frames_.pop_front();
  return frame;
}

void Developer::Staging::put_back(Frame frame) {
  const std::lock_guard lock(mutex_);
  if (spec_.same_shape(frame.spec()) && place_ == frame.place())
    frames_.push_back(std::move(frame));
}

}  // namespace fl
