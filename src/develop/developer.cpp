#include "develop/developer.hpp"

#include "base/error.hpp"
#include "base/trace.hpp"
#include "develop/check/sample_check.hpp"
#include "develop/cpu/develop.hpp"
#include "develop/cuda/develop.hpp"
#include "develop/geometry/stage.hpp"
#include "develop/sensor/run.hpp"
#include "develop/settings.hpp"
#include "develop/tags.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"
#include "frame/slab.hpp"

namespace fl {
namespace {

/// Where a frame at `place` must be staged for work on `gpu` (null: the CPU), if anywhere.
std::optional<Place> staging_place(Place place, Gpu* gpu) {
  if (gpu && !(place.on_gpu() && place.gpu == gpu)) return Place{Memory::device, gpu};
  if (!gpu && !place.host_can_reach()) return Place::host_for(place.gpu);
  return std::nullopt;
}

}  // namespace

Developer::Developer(const DevelopOptions& options)
    : sample_check_(std::make_shared<SampleCheck>()) {
  pictures_.hold(1);  // One stays in a GPU's cache from its writing to its reading.
  set_options(options);
}

Developer::Developer(const DevelopOptions& options, Gpu* gpu) : Developer(options) {
  fixed_gpu_ = gpu;
}

void Developer::set_options(const DevelopOptions& options) {
  validate(options);
  const std::lock_guard lock(options_mutex_);
  if (options.look.automatic != options_.look.automatic ||
      options.auto_rest != options_.auto_rest) {
    corrector_.start_afresh();
    meter_.start_afresh();
    sample_check_->start_afresh();
  }
  options_ = options;
}

DevelopOptions Developer::options() const {
  const std::lock_guard lock(options_mutex_);
  return options_;
}

std::optional<Levels> Developer::measured() {
  std::optional<Levels> levels = meter_.latest();
  if (levels) {
    levels->black /= measured_scale_;
    levels->white /= measured_scale_;
  }
  return levels;
}

std::optional<DevelopOptions> Developer::frozen_options() {
  DevelopOptions asked = options();
  if (!asked.auto_rest && !asked.look.automatic.any()) return asked;
  const PixelFormat* const format = last_format_;
  if (!format) return std::nullopt;
  return frozen(resolve_auto(asked, *format), measured());
}

void Developer::conclude() noexcept try {
  sample_check_->conclude();
} catch (const std::bad_alloc&) {
  // There is no memory for the messages, so they are dropped.
}

void Developer::prepare(const ImageSpec& source, Place source_place, const ImageSpec& target,
                        Place target_place, int streams) {
  const DevelopOptions now = resolve_auto(options(), *source.format);
  validate_passes(source, target, now);
  Gpu* const gpu = fixed_gpu_.value_or(gpu_holding(source_place, target_place));
  sources_.hold(streams);
  if (const auto place = staging_place(source_place, gpu)) sources_.prepare(source, *place);
  if (const auto place = staging_place(target_place, gpu)) targets_.prepare(target, *place);
  sample_check_->prepare(*source.format, gpu);
  report_unused_colour(source, target);
  meter_.prepare(source, gpu);
  if (now.sensor.any()) corrector_.prepare(source, now.sensor, now.look, gpu);
  if (now.geometry.any())
    pictures_.prepare(picture_between(source, target, now), Place::of_work(gpu));
  if (now.geometry.lens) now.geometry.lens->table(source, gpu);
}

void Developer::develop(const Frame& source, const Frame& target, StreamChoice stream,
                        const Frame* reading) {
  const TraceRange range("develop", source.stamp().identity.index);
  const DevelopOptions now = resolve_auto(options(), *source.spec().format);
  validate_passes(source.spec(), target.spec(), now);
  Gpu* const gpu = fixed_gpu_.value_or(gpu_holding(source.place(), target.place()));
  unused_options_.examine(*source.spec().format, *target.spec().format, now, gpu != nullptr);
  const Frames frames{source, target,
                      now.look.automatic.any() && !now.sensor.any() ? reading : nullptr};
  if (gpu) {
    const WorkStream work(*gpu, stream);
    stage_and_run(frames, now, work.get(), stream);
    work.finish();
  } else {
    stage_and_run(frames, now, Stream{}, stream);
  }
  last_format_ = source.spec().format;
  sample_check_->report(gpu && stream == on_host);
}

void Developer::stage_and_run(Frames frames, const DevelopOptions& options, Stream work,
                              StreamChoice chosen) {
  const auto stage = [&](Staging& staging, const Frame* frame) -> std::optional<Frame> {
    const auto place = frame ? staging_place(frame->place(), work.gpu) : std::nullopt;
    if (!place) return std::nullopt;
    return staging.take(frame->spec(), *place);
  };
  const auto move = [&](const Frame& from, const Frame& to) {
    work.is_host() ? copy(from, to, chosen) : copy_on(work, from, to);
  };
  const std::optional<Frame> source = stage(sources_, &frames.source);
  const std::optional<Frame> target = stage(targets_, &frames.target);
  const std::optional<Frame> reading = stage(readings_, frames.reading);
  if (source) move(frames.source, *source);
  if (reading) move(*frames.reading, *reading);
  run({source ? *source : frames.source, target ? *target : frames.target,
       reading ? &*reading : frames.reading},
      options, work);
  if (target) move(*target, frames.target);
  if (source) sources_.put_back(*source);
  if (target) targets_.put_back(*target);
  if (reading) readings_.put_back(*reading);
}

void Developer::run(Frames frames, const DevelopOptions& options, Stream stream) {
  const auto& [source, target, reading] = frames;
  Transfer transfer(source, target, stream);
  DevelopJob job{transfer.source(), transfer.target(), options.demosaic, options.look};
  // Transfer has copied the source's tags to the target. They apply here, and not to its pixels.
  if (const auto tags = std::exchange(target.buffer()->tags, nullptr)) {
    job.look = look_for(*tags, options);
    validate_levels(job.look, *source.spec().format);
  }
  sample_check_->examine(job.source, job.look, stream);

  const PixelFormat& format = *source.spec().format;
  std::optional<sensor::Corrector::Turn> turn;
  if (options.sensor.any()) {
    turn.emplace(corrector_.begin(job.source, options.sensor, job.look, stream));
    run_pass(turn->job(), options.threads, stream);
    job.source = turn->corrected();
    job.look = sensor::look_for_corrected(job.look, format);
  }

  std::optional<Access> given;
  std::optional<Meter::InPlace> own;
  if (reading) {
    job.reading = reading_in(given.emplace(*reading, Mode::read, stream));
  } else if (job.look.automatic.any()) {
    job.reading = own.emplace(meter_.measure_in_place(job.source, job.look, stream)).reading();
    measured_scale_ = turn ? sensor::word_scale(format) : 1;
  }

  options.geometry.any()
      ? run_with_geometry(job, picture_between(source.spec(), target.spec(), options), options,
                          stream)
      : run_pass(job, options.threads, stream);
  if (given) given->close();
  if (own) own->close();
  if (turn) turn->close();
  transfer.close();
}

void Developer::run_with_geometry(const DevelopJob& job, const ImageSpec& between,
                                  const DevelopOptions& options, Stream stream) {
  std::optional<Access> map;
  if (const auto& lens = options.geometry.lens) {
    map.emplace(lens->table(job.source.spec, stream.gpu), Mode::read, stream);
  }
  const Frame picture = pictures_.take(between, Place::of_work(stream.gpu));
  Access pixels(picture, Mode::write, stream);
  const GeometryStage stage(job, options.geometry, pixels.image(),
                            map ? Elements<const Position>(*map) : Elements<const Position>());
  run_pass(stage.colour_job, options.threads, stream);
  run_pass(stage.geometry_job, options.threads, stream);
  pixels.close();
  if (map) map->close();
  pictures_.put_back(picture);
}

void Developer::run_pass(const DevelopJob& job, int threads, Stream stream) {
  if (stream.is_host()) {
    const std::lock_guard lock(threads_mutex_);
    cpu::develop(job, threads_, threads);
  } else if constexpr (FRAMELANE_HAS_CUDA) {
    cuda::develop(job, stream);
  }
}

void Developer::run_pass(const sensor::Job& job, int threads, Stream stream) {
  if (stream.is_host()) {
    const std::lock_guard lock(threads_mutex_);
    sensor::run_on_host(job, threads_, cpu::threads_for(job.clean.size, threads));
  } else if constexpr (FRAMELANE_HAS_CUDA) {
    sensor::queue_on_gpu(job, stream);
  }
}

void Developer::Staging::prepare(const ImageSpec& spec, Place place) {
  const std::lock_guard lock(mutex_);
  if (spec_.same_shape(spec) && place_ == place) return;
  spec_ = spec;
  place_ = place;
  frames_.clear();
  for (Frame& frame : frames_in_one_slab(std::vector(count_, spec), place))
    frames_.push_back(std::move(frame));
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
