#include "codec/h264/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "codec/h264/headers/parameter_sets.hpp"
#include "frame/access.hpp"

namespace fl::h264 {
namespace {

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
  check("intra_grid_penalty", parameters.intra_grid_penalty, Parameters::min_intra_grid_penalty,
        Parameters::max_intra_grid_penalty);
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
         "the cuda encoder takes sides of {} to {} pixels, and no more area than 8192x4320; {}x{} "
         "is outside that",
         shortest, longest, width, height);
  }
  check_ranges(settings.parameters);
  return {grid, std::min(max_slices, grid.mb_height), settings.parameters};
}

Place work_place(Gpu* gpu) {
  return {gpu ? Memory::device : Memory::host, gpu};
}

template <class Buffers>
Frame allocate_block(const Sequence& sequence, Place place) {
  Arena arena;
  Buffers::take(arena, sequence);
  return Frame::allocate({&find_format("u8"), {static_cast<int>(arena.used()), 1}}, place);
}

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

/// The standard bounds the CABAC bins that a byte may stand for, and a picture with more is padded
/// with cabac_zero_words (7.4.2.10).
void append_cabac_zero_words(std::vector<uint8_t>& picture, SliceResult totals,
                             const Sequence& sequence) {
  const int64_t start_codes = 4 * sequence.max_slices;
  const int64_t needed =
      (3 * (int64_t{totals.bins} - int64_t{96} * sequence.grid.mb_count()) + 31) / 32;
  for (int64_t bytes = std::max<int64_t>(totals.bytes - start_codes, 0); bytes < needed;
       bytes += 3) {
    picture.insert(picture.end(), {0, 0, 3});
  }
}

}  // namespace

Encoder::Encoder(const Settings& settings, Gpu* gpu, StageRunner (*on_cpu)(Stage))
    : settings_(settings),
      gpu_(gpu),
      annex_a_level_(annex_a_level_of(settings)),
      sequence_(sequence_of(settings, annex_a_level_.max_slices)),
      headers_(parameter_sets(settings.size, settings.colour, settings.rate,
                              annex_a_level_.level.idc(), settings.parameters.cabac())),
      front_(new_stream()),
      coding_(new_stream()),
      writing_{new_stream(), new_stream(), new_stream()},
      prepared_{allocate_block<PreparedBuffers>(sequence_, work_place(gpu)),
                allocate_block<PreparedBuffers>(sequence_, work_place(gpu))},
      coding_memory_(allocate_block<CodingBuffers>(sequence_, work_place(gpu))),
      filtered_(Frame::allocate({&find_format("i420"),
                                 {16 * sequence_.grid.mb_width, 16 * sequence_.grid.mb_height},
                                 settings.colour},
                                work_place(gpu))) {
  const auto new_runner = [&](Stage stage) {
    if constexpr (FRAMELANE_HAS_CUDA) {
      if (gpu) return gpu_runner(stage, blank_work(), front_);
    }
    return on_cpu(stage);
  };
  // Large pictures get fewer slots to save memory, but enough to write some while one is coded.
  const int slots = std::clamp(160'000 / sequence_.grid.mb_count(), 3, 6);
  static_assert(max_in_flight > 6);
  all_stages_ = new_runner(Stage::all_three);
  slots_.reserve(slots);
  for (int i = 0; i < slots; ++i) {
    slots_.push_back({allocate_block<PictureBuffers>(sequence_, work_place(gpu)),
                      allocate_block<OutputBuffers>(sequence_, Place::host_for(gpu)),
                      new_runner(Stage::prepare), new_runner(Stage::code_picture),
                      new_runner(Stage::write_slices)});
  }
}

Stream Encoder::new_stream() {
  return gpu_ ? streams_.emplace_back(*gpu_).get() : Stream{};
}

/// What all pictures have in common, with no memory.
PictureWork Encoder::blank_work() const {
  PictureWork work{};
  work.sequence = sequence_;
  work.header.cabac = settings_.parameters.cabac();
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
  rate.budget =
      std::max<int64_t>(std::llround(static_cast<double>(rate.bitrate) / settings_.rate.fps()), 1);
  // Rate control gets the size of the picture that had this slot before. Later sizes may be known
  // too, but using them would make the output depend on timing.
  rate.settled_number = submitted_ - std::ssize(slots_);
  rate.settled_bits = slots_[submitted_ % slots_.size()].bits;
  return work;
}

void Encoder::submit(const Frame& frame, const FrameProps& props, bool key) {
  Slot& slot = slots_[submitted_ % slots_.size()];
  const PictureWork work = next_work(key);
  // A process has few hardware queues, and a stream that waits for another holds one up. So the
  // stages spread out only if there is another picture to overlap with.
  empty() ? queue_alone(frame, work, slot) : queue_spread(frame, work, slot);
  slot.props = props;
  slot.idr = work.header.idr;
  ++submitted_;
}

void Encoder::queue_alone(const Frame& frame, PictureWork work, const Slot& slot) {
  const auto preparing = open_to_prepare(frame, work, front_);
  const auto coding = open_to_code(slot, work, front_);
  Access output(slot.output, Mode::write, front_);
  work.output = buffers_in<OutputBuffers>(output, sequence_);
  all_stages_(work, front_);
  output.close();
}

void Encoder::queue_spread(const Frame& frame, PictureWork work, const Slot& slot) {
  {
    const auto preparing = open_to_prepare(frame, work, front_);
    slot.prepare(work, front_);
  }
  {
    const Access source(prepared_[submitted_ % 2], Mode::read, coding_);
    const auto coding = open_to_code(slot, work, coding_);
    slot.code_picture(work, coding_);
  }
  const Stream writing = writing_[submitted_ % writing_.size()];
  const Access memory(slot.memory, Mode::read_write, writing);
  Access output(slot.output, Mode::write, writing);
  work.output = buffers_in<OutputBuffers>(output, sequence_);
  slot.write_slices(work, writing);
  output.close();
}

std::array<Access, 3> Encoder::open_to_prepare(const Frame& frame, PictureWork& work,
                                               Stream stream) const {
  Access previous(prepared_[(submitted_ + 1) % 2], Mode::read, stream);
  Access prepared(prepared_[submitted_ % 2], Mode::write, stream);
  Access input(frame, Mode::read, stream);
  work.previous_lowres = buffers_in<PreparedBuffers>(previous, sequence_).lowres;
  work.prepared = buffers_in<PreparedBuffers>(prepared, sequence_);
  work.input = {settings_.size.width, settings_.size.height, plane_of(input, 0),
                plane_of(input, 1)};
  return {std::move(previous), std::move(prepared), std::move(input)};
}

std::array<Access, 3> Encoder::open_to_code(const Slot& slot, PictureWork& work,
                                            Stream stream) const {
  Access filtered(filtered_, Mode::read_write, stream);
  Access coding(coding_memory_, Mode::read_write, stream);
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
  const SliceResult totals = *output.totals;
  if (totals.overflowed)
    fail(Fault::internal, "a slice of picture {} outgrew its buffer", collected_);

  std::vector<uint8_t> bytes;
  bytes.reserve(headers_.size() + totals.bytes);
  if (slot.idr) bytes.assign(headers_.begin(), headers_.end());
  bytes.insert(bytes.end(), output.bytes, output.bytes + totals.bytes);
  append_cabac_zero_words(bytes, totals, sequence_);
  slot.bits = 8 * std::ssize(bytes);
  ++collected_;
  return {SharedBytes(std::move(bytes)), slot.idr, slot.props};
}

}  // namespace fl::h264
