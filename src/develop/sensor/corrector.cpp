#include "develop/sensor/corrector.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "frame/slab.hpp"

namespace fl::sensor {
namespace {

CellLevels black_levels(const PixelFormat& format, const Corrections& corrections, float black) {
  CellLevels levels{};
  for (int i = 0; i < 4; ++i) {
    const int channel = (i % 2 ^ format.cfa.red_x) + 2 * (i / 2 ^ format.cfa.red_y);
    levels.at(i) = black + corrections.black_offsets.at(channel);
  }
  return levels;
}

template <class Table>
std::optional<Frame> table_of(const std::shared_ptr<const Table>& calibration,
                              const ImageSpec& frames, Gpu* gpu) {
  return calibration ? std::optional(calibration->table(frames, gpu)) : std::nullopt;
}

}  // namespace

void validate(const ImageSpec& frames, const Corrections& corrections) {
  if (!frames.format->raw()) {
    fail(Fault::argument,
         "a black level for each channel, a dark frame, a flat field, defects and denoising are "
         "for a mosaic or mono, and these frames are {}",
         frames.format->name);
  }
  if (frames.format->family == Family::mono &&
      corrections.black_offsets != Corrections().black_offsets) {
    fail(Fault::argument, "{} is mono, and has one black level", frames.format->name);
  }
  table_of(corrections.dark, frames, nullptr);
  table_of(corrections.flat, frames, nullptr);
  table_of(corrections.defects, frames, nullptr);
}

ImageSpec corrected_spec(const ImageSpec& frames) {
  return {with_samples(*frames.format, {word_bits}), frames.size, frames.colour};
}

float word_scale(const PixelFormat& frames) {
  return UINT16_MAX / full_scale(frames);
}

Look look_for_corrected(Look look, const PixelFormat& frames) {
  look.black *= word_scale(frames);
  look.white = std::min<float>(look.white * word_scale(frames), UINT16_MAX);
  return look;
}

template <class Element>
Elements<Element> Corrector::Turn::open(const std::optional<Frame>& frame, Mode mode) {
  if (!frame) return {};
  const auto free = std::ranges::find(accesses_, false, &std::optional<Access>::has_value);
  return Elements<Element>(free->emplace(*frame, mode, stream_));
}

void Corrector::Turn::close() {
  for (std::optional<Access>& access : accesses_) {
    if (access) access->close();
  }
  *frames_seen_ = number_ + 1;
  lock_ = {};
}

Corrector::Memory& Corrector::memory_for(const ImageSpec& frames, const Corrections& corrections,
                                         Gpu* gpu) {
  const bool is_alike = memory_ && memory_->frames.same_shape(frames) && memory_->gpu == gpu;
  if (!is_alike) gains_.reset();
  Memory wanted{frames, gpu, corrections.denoise > 0, corrections.finds_defects};
  if (is_alike && memory_->denoises == wanted.denoises &&
      memory_->finds_defects == wanted.finds_defects) {
    return *memory_;
  }
  if (corrections.dark && !is_alike) warn_if_lit(frames, *corrections.dark);
  std::vector specs{corrected_spec(frames)};
  std::vector owners{&wanted.corrected};
  const auto need = [&](std::optional<Frame>& owner, const char* format, Size size) {
    specs.push_back({&find_format(format), size});
    owners.push_back(&owner);
  };
  if (wanted.finds_defects) need(wanted.suspicion, "u8", frames.size);
  if (wanted.denoises) {
    need(wanted.signal, "f32", frames.size);
    need(wanted.noise, "u8", {sizeof(NoiseModel), 1});
    need(wanted.probes, "u16", {DenoiseArgs::probes_of(frames.size), 1});
    for (auto& estimate : wanted.estimates) need(estimate, "u16", frames.size);
    for (auto& doubt : wanted.doubts) need(doubt, "f32", DenoiseArgs::cells_of(frames.size));
  }
  memory_.reset();
  const std::vector<Frame> made = frames_in_one_slab(specs, Place::of_work(gpu));
  for (size_t i = 0; i < made.size(); ++i) *owners[i] = made[i];
  return memory_.emplace(std::move(wanted));
}

std::optional<Frame> Corrector::gains_for(const ImageSpec& frames, const Corrections& corrections,
                                          const Look& look, Gpu* gpu) {
  const auto& [flat, dark] = std::tie(corrections.flat, corrections.dark);
  if (!flat) return std::nullopt;
  const CellLevels black =
      dark ? CellLevels() : black_levels(*frames.format, corrections, look.black);
  if (!gains_ || gains_->flat != flat || gains_->dark != dark || gains_->black != black) {
    // The white level may be an exposure, and then says nothing of where the sensor clips.
    const Frame table =
        flat_field_gains(frames, *flat, dark.get(), black, full_scale(*frames.format),
                         corrections.defects || corrections.finds_defects);
    gains_ = {flat, dark, black, uploaded(table, gpu)};
  }
  return gains_->table;
}

void Corrector::prepare(const ImageSpec& frames, const Corrections& corrections, const Look& look,
                        Gpu* gpu) {
  const std::lock_guard lock(mutex_);
  memory_for(frames, corrections, gpu);
  gains_for(frames, corrections, look, gpu);
  table_of(corrections.dark, frames, gpu);
  table_of(corrections.defects, frames, gpu);
}

Corrector::Turn Corrector::begin(const Image& source, const Corrections& corrections,
                                 const Look& look, Stream stream) {
  using enum Mode;
  const ImageSpec& frames = source.spec;
  const PixelFormat& format = *frames.format;
  Turn turn(mutex_, stream);
  Memory& memory = memory_for(frames, corrections, stream.gpu);
  const std::optional<Frame> gains = gains_for(frames, corrections, look, stream.gpu);
  if (afresh_.exchange(false)) memory.frames_seen = 0;
  turn.frames_seen_ = &memory.frames_seen;
  const int64_t number = turn.number_ = std::exchange(memory.frames_seen, 0);

  const float white = stated_levels(format, look).white;
  const float range = white - look.black;
  const Output output{turn.open<uint16_t>(memory.corrected, write),
                      turn.open<const float>(gains, read), range * word_scale(format),
                      look.black * word_scale(format)};
  CleanArgs& clean = turn.job_.clean = {
      .source = Elements<const uint8_t>(source.planes[0]),
      .size = frames.size,
      .samples = format.samples,
      .is_mosaic = format.family == Family::bayer,
      .green_parity = (format.cfa.red_x + format.cfa.red_y + 1) % 2,
      .black = black_levels(format, corrections, look.black),
      .scale = {},
      // With no black level, the white level counts from the dark frame.
      .clipped = corrections.dark && look.black == 0 ? full_scale(format) : white,
      .dark = turn.open<const float>(table_of(corrections.dark, frames, stream.gpu), read),
      .listed_defects =
          turn.open<const uint8_t>(table_of(corrections.defects, frames, stream.gpu), read),
      .suspicion = turn.open<uint8_t>(memory.suspicion, read_write),
      .is_first = number == 0,
      .signal = turn.open<float>(memory.signal, write),
      .output = output};
  clean.scale = 1 / (clean.dark ? range : white - std::ranges::max(clean.black));
  if (memory.denoises) {
    const auto history = [&](int64_t frame, Mode mode) {
      return History{turn.open<uint16_t>(memory.estimates.at(frame % 2), mode),
                     turn.open<float>(memory.doubts.at(frame % 2), mode)};
    };
    turn.job_.denoise = {.size = frames.size,
                         .signal = clean.signal,
                         .before = history(number, read),
                         .after = history(number + 1, write),
                         .noise = turn.open<NoiseModel>(memory.noise, read_write)[0],
                         .probes = turn.open<uint16_t>(memory.probes, read_write)[0],
                         .least_signal = clean.dark ? -1 : -look.black / range,
                         .strength = corrections.denoise,
                         .is_first = clean.is_first,
                         .output = output};
  }
  return turn;
}

}  // namespace fl::sensor
