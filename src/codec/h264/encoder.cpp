#include "codec/h264/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "codec/h264/headers/parameter_sets.hpp"
#include "frame/access.hpp"
#include "frame/slab.hpp"

namespace fl::h264 {
namespace {

/// Enough pictures to keep coding while one or two are written.
constexpr int slot_count = 3;
static_assert(slot_count < max_in_flight);

LevelChoice annex_a_level_of(const Settings& settings) {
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
  check("intra_margin", parameters.intra_margin, 0, Parameters::max_intra_margin);
  check("early_skip", parameters.early_skip, 0, Parameters::max_early_skip);
  check("keep_mv", parameters.keep_mv, 0, Parameters::max_early_skip);
  check("good_match", parameters.good_match, 0, Parameters::max_good_match);
  check("slice_bits", parameters.slice_bits, 1, INT32_MAX);
  check("free_intra_depth", parameters.free_intra_depth, 0, Parameters::max_free_intra_depth);
  check("smoothing_sweeps", parameters.smoothing_sweeps, 0, Parameters::max_sweeps);
  check("settling_sweeps", parameters.settling_sweeps, 0, Parameters::max_sweeps);
  check("settling_candidates", parameters.settling_candidates, 1,
        Parameters::max_settling_candidates);
}

Sequence sequence_of(const Settings& settings, int max_slices) {
  constexpr int shortest = 16;
  constexpr int longest = 16 * max_mb_height;
  constexpr int max_mb_count = 139'264;  // MaxFS of level 6.2.
  const auto [width, height] = settings.size;
  const MbGrid grid = MbGrid::covering(width, height);
  if (std::min(width, height) < shortest || std::max(width, height) > longest ||
      grid.mb_count() > max_mb_count) {
    fail(Fault::argument,
         "the cuda encoder takes sides of {} to {} pixels, and no more area than 8192x4352; {}x{} "
         "is outside that",
         shortest, longest, width, height);
  }
  check_ranges(settings.parameters);
  return {grid, std::min(max_slices, grid.mb_height), settings.parameters};
}

template <class Buffers>
ImageSpec block_of(const Sequence& sequence) {
  Arena arena;
  Buffers::take(arena, sequence);
  return {&find_format("u8"), {static_cast<int>(arena.used()), 1}};
}

/// The encoders of the process that have pictures in hand.
ResourceCounter busy_encoders;

/// Points into a block that is open.
template <class Buffers>
Buffers buffers_in(const Access& block, const Sequence& sequence) {
  Arena arena(block.image().planes[0].data);
  return Buffers::take(arena, sequence);
}

PlaneView plane_of(const Access& access, int plane) {
  const Plane found = access.image().planes[plane];
  return {found.data, static_cast<int>(found.pitch)};
}

}  // namespace

Encoder::Encoder(const Settings& settings, Gpu* gpu, StageRunner (*on_cpu)(Stage))
    : settings_(settings),
      gpu_(gpu),
      annex_a_level_(annex_a_level_of(settings)),
      sequence_(sequence_of(settings, annex_a_level_.max_slices)),
      headers_(parameter_sets(settings.size, settings.colour, settings.rate,
                              annex_a_level_.level.idc())),
      front_(new_stream()),
      coding_(new_stream()),
      blocks_(allocate(sequence_, settings.colour, gpu)) {
  const auto new_runner = [&](Stage stage) {
    if constexpr (FRAMELANE_HAS_CUDA) {
      if (gpu) return gpu_runner(stage, blank_work(), front_);
    }
    return on_cpu(stage);
  };
  const std::vector<Frame> outputs = frames_in_one_slab(
      std::vector(slot_count, block_of<OutputBuffers>(sequence_)), Place::host_for(gpu));
  slots_.reserve(slot_count);
  for (int i = 0; i < slot_count; ++i) {
    slots_.push_back({blocks_.prepared[i], blocks_.pictures[i], outputs[i], new_stream(),
                      new_runner(Stage::prepare), new_runner(Stage::code_picture),
                      new_runner(Stage::write_slices), new_runner(Stage::all_three)});
  }
}

Encoder::Blocks Encoder::allocate(const Sequence& sequence, Colour colour, Gpu* gpu) {
  const Size size{16 * sequence.grid.mb_width, 16 * sequence.grid.mb_height};
  std::vector<ImageSpec> specs{{&find_format("i420"), size, colour},
                               block_of<CodingBuffers>(sequence)};
  specs.insert(specs.end(), slot_count, block_of<PreparedBuffers>(sequence));
  specs.insert(specs.end(), slot_count, block_of<PictureBuffers>(sequence));
  const std::vector<Frame> all =
      frames_in_one_slab(specs, {gpu ? Memory::device : Memory::host, gpu});
  const auto pictures = all.end() - slot_count;
  return {all[0], all[1], {pictures - slot_count, pictures}, {pictures, all.end()}};
}

Stream Encoder::new_stream() {
  return gpu_ ? streams_.emplace_back(*gpu_).get() : Stream{};
}

/// What all pictures have in common, with no memory.
PictureWork Encoder::blank_work() const {
  PictureWork work{};
  work.sequence = sequence_;
  work.picture.slices.max_slices = sequence_.max_slices;
  work.rate.capped = annex_a_level_.needs_cap;
  work.rate.vbv = annex_a_level_.vbv;
  work.rate.qp = settings_.qp;
  work.rate.bitrate = settings_.bitrate;
  return work;
}

PictureWork Encoder::next_work(bool key) {
  const bool idr = submitted_ == 0 || key || submitted_ - last_idr_ >= settings_.gop;
  if (idr) {
    last_idr_ = submitted_;
    idr_pic_id_ ^= 1;  // Consecutive IDR pictures must differ in it.
  }
  PictureWork work = blank_work();
  work.header.idr = idr;
  work.header.idr_pic_id = idr_pic_id_;
  work.header.frame_num = static_cast<int>((submitted_ - last_idr_) % (1 << log2_max_frame_num));

  RateInput& rate = work.rate;
  rate.number = submitted_;
  rate.key = idr;
  rate.since_key = static_cast<int>(submitted_ - last_idr_);
  rate.budget =
      std::max<int64_t>(std::llround(static_cast<double>(rate.bitrate) / settings_.rate.fps()), 1);
  // Rate control gets the size of the picture that had this slot before. Later sizes may be known
  // too, but using them would make the output depend on timing.
  rate.settled_number = submitted_ - std::ssize(slots_);
  const Slot& settled = slots_[submitted_ % slots_.size()];
  rate.settled_bits = settled.bits;
  if (rate.bitrate > 0) starvation_.add(settled.rc_qp);
  work.relief = starvation_.relief();
  return work;
}

/// A process has few hardware queues, and work that waits for earlier work holds one up for all the
/// streams that share it. So pictures overlap only while few encoders are busy. When more are, they
/// fill the GPU between them, and each sends its next picture only when the last has ended.
bool Encoder::full() const {
  constexpr int most_that_overlap = 4;
  return submitted_ - collected_ >= (busy_encoders.live > most_that_overlap ? 1 : slot_count);
}

void Encoder::submit(const Frame& frame, const FrameProps& props, bool key) {
  Slot& slot = slots_[submitted_ % slots_.size()];
  const PictureWork work = next_work(key);
  empty() ? queue_alone(frame, work, slot) : queue_spread(frame, work, slot);
  if (!busy_) busy_.emplace(busy_encoders);
  slot.props = props;
  slot.header = work.header;
  ++submitted_;
}

void Encoder::queue_alone(const Frame& frame, PictureWork work, const Slot& slot) {
  const auto sources = open_sources(frame, slot, Mode::write, work, coding_);
  const auto coding = open_to_code(slot, work, coding_);
  Access output(slot.output, Mode::write, coding_);
  work.output = buffers_in<OutputBuffers>(output, sequence_);
  slot.all_stages(work, coding_);
  output.close();
}

void Encoder::queue_spread(const Frame& frame, PictureWork work, const Slot& slot) {
  {
    const auto sources = open_sources(frame, slot, Mode::write, work, front_);
    slot.prepare(work, front_);
  }
  {
    const auto sources = open_sources(frame, slot, Mode::read, work, coding_);
    const auto coding = open_to_code(slot, work, coding_);
    slot.code_picture(work, coding_);
  }
  const Stream writing = slot.writing;
  const Access memory(slot.memory, Mode::read_write, writing);
  Access output(slot.output, Mode::write, writing);
  work.output = buffers_in<OutputBuffers>(output, sequence_);
  slot.write_slices(work, writing);
  output.close();
}

std::array<Access, 3> Encoder::open_sources(const Frame& frame, const Slot& slot, Mode of_prepared,
                                            PictureWork& work, Stream stream) const {
  Access previous(slots_[(submitted_ + slot_count - 1) % slot_count].prepared, Mode::read, stream);
  Access prepared(slot.prepared, of_prepared, stream);
  Access input(frame, Mode::read, stream);
  work.previous_lowres = buffers_in<PreparedBuffers>(previous, sequence_).lowres;
  work.previous_lowres_mvs = buffers_in<PreparedBuffers>(previous, sequence_).lowres_mvs;
  work.prepared = buffers_in<PreparedBuffers>(prepared, sequence_);
  work.input = {settings_.size.width, settings_.size.height, plane_of(input, 0),
                plane_of(input, 1)};
  return {std::move(previous), std::move(prepared), std::move(input)};
}

std::array<Access, 3> Encoder::open_to_code(const Slot& slot, PictureWork& work,
                                            Stream stream) const {
  Access filtered(blocks_.filtered, Mode::read_write, stream);
  Access coding(blocks_.coding, Mode::read_write, stream);
  Access picture(slot.memory, Mode::write, stream);
  work.filtered = {{plane_of(filtered, 0), plane_of(filtered, 1), plane_of(filtered, 2)}};
  work.coding = buffers_in<CodingBuffers>(coding, sequence_);
  work.picture = buffers_in<PictureBuffers>(picture, sequence_);
  return {std::move(filtered), std::move(coding), std::move(picture)};
}

bool Encoder::ready() const {
  return !empty() && slots_[collected_ % slots_.size()].output.buffer()->timeline.idle();
}

Packet Encoder::collect() {
  Slot& slot = slots_[collected_ % slots_.size()];
  const Access access(slot.output, Mode::read);
  const auto output = buffers_in<OutputBuffers>(access, sequence_);
  const std::span<const SliceData> slices(output.slices, sequence_.max_slices);
  if (std::ranges::any_of(slices, &SliceData::overflowed))
    fail(Fault::internal, "a slice of picture {} outgrew its buffer", collected_);

  std::vector<uint8_t> bytes = access_unit(headers().first(slot.header.idr ? headers_.size() : 0),
                                           slot.header, sequence_.grid, slices, output.bytes);
  slot.bits = 8 * std::ssize(bytes);
  slot.rc_qp = slices.front().rc_qp;
  Packet packet{SharedBytes(std::move(bytes)), slot.header.idr, slot.props};
  ++collected_;  // Only now, so that the picture can be collected again after a failure.
  if (empty()) busy_.reset();
  return packet;
}

}  // namespace fl::h264
