#include "codec/h264/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "codec/h264/buffers.hpp"
#include "codec/h264/headers/parameter_sets.hpp"
#include "frame/access.hpp"

namespace fl::h264 {
namespace {

using Carve = void (*)(Job&, Arena&);

LevelChoice level_of(const Settings& settings) {
  LevelRequest request{VideoStandard::h264, settings.size, settings.rate};
  request.bitrate = settings.bitrate;
  if (settings.bitrate == 0 && !settings.default_quality) request.qp = settings.qp;
  return choose_level(request);
}

void check_ranges(const Parameters& parameters) {
  const auto check = [](const char* name, int value, int low, int high) {
    if (value < low || value > high)
      fail(Fault::argument, "{} must be from {} to {}, not {}", name, low, high, value);
  };
  check("qpel_refinements", parameters.qpel_refinements, 0, Parameters::max_qpel_refinements);
  check("intra_grid_penalty", parameters.intra_grid_penalty, Parameters::min_intra_grid_penalty,
        Parameters::max_intra_grid_penalty);
}

Job constants_for(const Settings& settings, const LevelChoice& level) {
  constexpr int shortest = 16;
  constexpr int longest = 16 * max_mb_height;
  constexpr int most_macroblocks = 139'264;  // Level 6.2.
  const auto [width, height] = settings.size;
  Job job{};
  job.width = width;
  job.height = height;
  job.mb_width = (width + 15) / 16;
  job.mb_height = (height + 15) / 16;
  if (std::min(width, height) < shortest || std::max(width, height) > longest ||
      job.mb_count() > most_macroblocks) {
    fail(Fault::argument,
         "the cuda encoder takes sides of {} to {} pixels, and no more area than 8192x4320; {}x{} "
         "is outside that",
         shortest, longest, width, height);
  }
  job.max_slices = std::min(level.max_slices, job.mb_height);
  job.capped = level.needs_cap;
  job.vbv = level.vbv;
  check_ranges(settings.parameters);
  job.parameters = settings.parameters;
  job.qp = settings.qp;
  job.bitrate = settings.bitrate;
  return job;
}

Place work_place(Gpu* gpu) {
  return {gpu ? Memory::device : Memory::host, gpu};
}

Frame allocate_block(Job job, Carve carve, Place place) {
  Arena arena;
  carve(job, arena);
  return Frame::allocate({&find_format("u8"), {static_cast<int>(arena.used()), 1}}, place);
}

/// Opens a block and points the job into it.
Access open_block(const Frame& block, Mode mode, Stream stream, Job& job, Carve carve) {
  Access access(block, mode, stream);
  Arena arena(access.image().planes[0].data);
  carve(job, arena);
  return access;
}

PlaneView samples_of(const Access& access, int plane) {
  const Plane found = access.image().planes[plane];
  return {found.data, static_cast<int>(found.pitch)};
}

/// The standard bounds the bins that a byte may stand for, and pads pictures beyond it (7.4.2.10).
void append_cabac_zero_words(std::vector<uint8_t>& picture, SliceResult totals, const Job& job) {
  const int64_t start_codes = 4 * job.max_slices;
  const int64_t needed = (3 * (int64_t{totals.bins} - int64_t{96} * job.mb_count()) + 31) / 32;
  for (int64_t bytes = std::max<int64_t>(totals.bytes - start_codes, 0); bytes < needed;
       bytes += 3) {
    picture.insert(picture.end(), {0, 0, 3});
  }
}

}  // namespace

Encoder::Encoder(const Settings& settings, Gpu* gpu)
    : settings_(settings),
      gpu_(gpu),
      level_(level_of(settings)),
      constants_(constants_for(settings, level_)),
      headers_(parameter_sets(settings.size, settings.colour, settings.rate, level_.level.idc(),
                              constants_.cabac())),
      front_(new_stream()),
      coding_(new_stream()),
      writing_{new_stream(), new_stream(), new_stream()},
      prepared_{allocate_block(constants_, carve_prepared, work_place(gpu)),
                allocate_block(constants_, carve_prepared, work_place(gpu))},
      shared_(allocate_block(constants_, carve_shared, work_place(gpu))),
      filtered_(Frame::allocate({&find_format("i420"),
                                 {16 * constants_.mb_width, 16 * constants_.mb_height},
                                 settings.colour},
                                work_place(gpu))) {
  // Large pictures get fewer slots to save memory, but enough to write some while one is coded.
  const int slots = std::clamp(160'000 / constants_.mb_count(), 3, 6);
  static_assert(max_in_flight > 6);
  all_stages_ = new_runner(Stage::all_three);
  slots_.reserve(slots);
  for (int i = 0; i < slots; ++i) {
    slots_.push_back({allocate_block(constants_, carve_picture, work_place(gpu)),
                      allocate_block(constants_, carve_output, Place::host_for(gpu)),
                      new_runner(Stage::prepare), new_runner(Stage::code_picture),
                      new_runner(Stage::write_slices)});
  }
}

Stream Encoder::new_stream() {
  return gpu_ ? streams_.emplace_back(*gpu_).get() : Stream{};
}

StageRunner Encoder::new_runner(Stage stage) const {
  if constexpr (FRAMELANE_HAS_CUDA) {
    if (gpu_) return gpu_runner(stage, constants_, front_);
  }
  return cpu_runner(stage);
}

Job Encoder::next_job(bool key) {
  Job job = constants_;
  job.number = submitted_;
  job.key = submitted_ == 0 || key || submitted_ - last_idr_ >= settings_.gop;
  if (job.key) last_idr_ = submitted_;
  job.idr_pic_id = idr_pic_id_ = (idr_pic_id_ + job.key) % 2;
  job.frame_num = static_cast<int>((submitted_ - last_idr_) % (1 << log2_max_frame_num));

  job.bitrate = settings_.bitrate;
  job.budget =
      std::max<int64_t>(std::llround(static_cast<double>(job.bitrate) / settings_.rate.fps()), 1);
  // The picture that had this slot before, even if later ones are known by now.
  job.settled_number = submitted_ - std::ssize(slots_);
  job.settled_bits = slots_[submitted_ % slots_.size()].bits;
  return job;
}

void Encoder::submit(const Frame& frame, bool key) {
  Slot& slot = slots_[submitted_ % slots_.size()];
  const Job job = next_job(key);
  // A process has few hardware queues, and a stream that waits for another holds one up. So the
  // stages spread out only if there is another picture to overlap with.
  empty() ? queue_alone(frame, job, slot) : queue_spread(frame, job, slot);
  slot.headers.assign(headers_.begin(), job.key ? headers_.end() : headers_.begin());
  ++submitted_;
}

void Encoder::queue_alone(const Frame& frame, Job job, const Slot& slot) {
  const auto preparing = open_to_prepare(frame, job, front_);
  const auto coding = open_to_code(slot, job, front_);
  Access output = open_block(slot.output, Mode::write, front_, job, carve_output);
  all_stages_(job, front_);
  output.close();
}

void Encoder::queue_spread(const Frame& frame, Job job, const Slot& slot) {
  {
    const auto preparing = open_to_prepare(frame, job, front_);
    slot.prepare(job, front_);
  }
  {
    const Access source(prepared_[job.number % 2], Mode::read, coding_);
    const auto coding = open_to_code(slot, job, coding_);
    slot.code_picture(job, coding_);
  }
  const Stream writing = writing_[job.number % writing_.size()];
  const Access memory(slot.memory, Mode::read_write, writing);
  Access output = open_block(slot.output, Mode::write, writing, job, carve_output);
  slot.write_slices(job, writing);
  output.close();
}

std::array<Access, 3> Encoder::open_to_prepare(const Frame& frame, Job& job, Stream stream) const {
  Access before =
      open_block(prepared_[(job.number + 1) % 2], Mode::read, stream, job, carve_prepared);
  job.previous_lowres = job.small;
  Access own = open_block(prepared_[job.number % 2], Mode::write, stream, job, carve_prepared);
  Access input(frame, Mode::read, stream);
  job.input_luma = samples_of(input, 0);
  job.input_chroma = samples_of(input, 1);
  return {std::move(before), std::move(own), std::move(input)};
}

std::array<Access, 3> Encoder::open_to_code(const Slot& slot, Job& job, Stream stream) const {
  Access filtered(filtered_, Mode::read_write, stream);
  for (int i = 0; i < 3; ++i) job.filtered[i] = samples_of(filtered, i);
  return {std::move(filtered), open_block(shared_, Mode::read_write, stream, job, carve_shared),
          open_block(slot.memory, Mode::write, stream, job, carve_picture)};
}

bool Encoder::ready() const {
  return !empty() && slots_[collected_ % slots_.size()].output.buffer()->timeline.idle();
}

Encoder::Picture Encoder::collect() {
  Slot& slot = slots_[collected_ % slots_.size()];
  Job job = constants_;
  const Access output = open_block(slot.output, Mode::read, {}, job, carve_output);
  const SliceResult totals = *job.totals;
  if (totals.overflowed)
    fail(Fault::internal, "a slice of picture {} outgrew its buffer", collected_);

  picture_ = slot.headers;
  picture_.insert(picture_.end(), job.output, job.output + totals.bytes);
  append_cabac_zero_words(picture_, totals, job);
  slot.bits = 8 * std::ssize(picture_);
  ++collected_;
  return {picture_, !slot.headers.empty()};
}

}  // namespace fl::h264
