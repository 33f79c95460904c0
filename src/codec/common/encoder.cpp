#include "codec/common/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "frame/access.hpp"
#include "frame/slab.hpp"

namespace fl::codec {
namespace {

/// Enough pictures to keep coding while one or two are written.
constexpr int slot_count = 3;
static_assert(slot_count < max_in_flight);

ImageSpec block_of(size_t bytes) {
  return {&find_format("u8"), {static_cast<int>(bytes), 1}};
}

/// The encoders of the process that have pictures in hand.
ResourceCounter busy_encoders;

PlaneView plane_of(const Access& access, int plane) {
  const Plane found = access.image().planes[plane];
  return {found.data, static_cast<int>(found.pitch)};
}

}  // namespace

Encoder::Encoder(std::unique_ptr<const Coder> coder, Gpu* gpu)
    : coder_(std::move(coder)),
      settings_(coder_->settings()),
      needs_(coder_->needs()),
      gpu_(gpu),
      headers_(coder_->parameter_sets()),
      front_(new_stream()),
      coding_(new_stream()),
      blocks_(allocate(needs_, gpu)) {
  const auto new_runner = [&](Stage stage) -> StageRunner {
    if constexpr (FRAMELANE_HAS_CUDA) {
      if (gpu) return gpu_runner(*coder_, stage, blank_job(), front_);
    }
    return [this, stage](const Job& job, Stream) { coder_->run_on_cpu(stage, job); };
  };
  const std::vector<Frame> outputs =
      frames_in_one_slab(std::vector(slot_count, block_of(needs_.output)), Place::host_for(gpu));
  slots_.reserve(slot_count);
  for (int i = 0; i < slot_count; ++i) {
    slots_.push_back({blocks_.prepared[i], blocks_.pictures[i], outputs[i], new_stream(),
                      new_runner(Stage::prepare), new_runner(Stage::code_picture),
                      new_runner(Stage::write_slices), new_runner(Stage::all_three)});
  }
}

Encoder::Blocks Encoder::allocate(const Coder::Needs& needs, Gpu* gpu) {
  std::vector<ImageSpec> specs{needs.filtered, block_of(needs.coding)};
  specs.insert(specs.end(), slot_count, block_of(bytes_of<PreparedBuffers>(needs.lowres_grid)));
  specs.insert(specs.end(), slot_count, block_of(needs.picture));
  const std::vector<Frame> all = frames_in_one_slab(specs, Place::of_work(gpu));
  const auto pictures = all.end() - slot_count;
  return {all[0], all[1], {pictures - slot_count, pictures}, {pictures, all.end()}};
}

Stream Encoder::new_stream() {
  return gpu_ ? streams_.emplace_back(*gpu_).get() : Stream{};
}

/// What all pictures have in common, with no memory.
Job Encoder::blank_job() const {
  Job job{};
  job.rate.capped = annex_a_level().needs_cap;
  job.rate.vbv = annex_a_level().vbv;
  job.rate.qp = settings_.qp;
  job.rate.bitrate = settings_.bitrate;
  return job;
}

Job Encoder::next_job(bool key, int repeats) {
  const bool idr = submitted_ == 0 || key || submitted_ - last_idr_ >= settings_.gop;
  if (idr) {
    last_idr_ = submitted_;
    idr_pic_id_ ^= 1;  // Consecutive IDR pictures must differ in it.
  }
  Job job = blank_job();
  job.header = {idr, static_cast<int>(submitted_ - last_idr_), idr_pic_id_, repeats,
                idr ? 0 : repeats_since_idr_ + repeats};

  RateInput& rate = job.rate;
  rate.number = submitted_;
  rate.key = idr;
  rate.since_key = job.header.since_idr;
  rate.budget =
      std::max<int64_t>(std::llround(static_cast<double>(rate.bitrate) / settings_.rate.fps()), 1);
  // Rate control gets the size of the picture that had this slot before. Later sizes may be known
  // too, but using them would make the output depend on timing.
  rate.settled_number = submitted_ - std::ssize(slots_);
  const Slot& settled = slots_[submitted_ % slots_.size()];
  rate.settled_bits = settled.bits;
  if (rate.bitrate > 0) starvation_.add(settled.rc_qp);
  job.relief = starvation_.relief();
  return job;
}

/// A process has few hardware queues, and work that waits for earlier work holds one up for all the
/// streams that share it. So pictures overlap only while few encoders are busy. When more are, they
/// fill the GPU between them, and each sends its next picture only when the last has ended.
bool Encoder::full() const {
  constexpr int most_that_overlap = 4;
  return submitted_ - collected_ >= (busy_encoders.live > most_that_overlap ? 1 : slot_count);
}

void Encoder::submit(const Frame& frame, const FrameProps& props, bool key, int repeats) {
  Slot& slot = slots_[submitted_ % slots_.size()];
  const Job job = next_job(key, repeats);
  empty() ? queue_alone(frame, job, slot) : queue_spread(frame, job, slot);
  if (!busy_) busy_.emplace(busy_encoders);
  slot.props = props;
  slot.header = job.header;
  repeats_since_idr_ = job.header.repeats_since_idr;
  ++submitted_;
}

void Encoder::queue_alone(const Frame& frame, Job job, const Slot& slot) {
  const auto sources = open_sources(frame, slot, Mode::write, job, coding_);
  const auto coding = open_to_code(slot, job, coding_);
  Access output(slot.output, Mode::write, coding_);
  job.output = plane_of(output, 0).origin;
  slot.all_stages(job, coding_);
  output.close();
}

void Encoder::queue_spread(const Frame& frame, Job job, const Slot& slot) {
  {
    const auto sources = open_sources(frame, slot, Mode::write, job, front_);
    slot.prepare(job, front_);
  }
  {
    const auto sources = open_sources(frame, slot, Mode::read, job, coding_);
    const auto coding = open_to_code(slot, job, coding_);
    slot.code_picture(job, coding_);
  }
  const Stream writing = slot.writing;
  const Access memory(slot.memory, Mode::read_write, writing);
  Access output(slot.output, Mode::write, writing);
  job.output = plane_of(output, 0).origin;
  slot.write_slices(job, writing);
  output.close();
}

std::array<Access, 3> Encoder::open_sources(const Frame& frame, const Slot& slot, Mode of_prepared,
                                            Job& job, Stream stream) const {
  Access previous(slots_[(submitted_ + slot_count - 1) % slot_count].prepared, Mode::read, stream);
  Access prepared(slot.prepared, of_prepared, stream);
  Access input(frame, Mode::read, stream);
  job.previous = buffers_in<PreparedBuffers>(plane_of(previous, 0).origin, needs_.lowres_grid);
  job.prepared = buffers_in<PreparedBuffers>(plane_of(prepared, 0).origin, needs_.lowres_grid);
  job.input = {settings_.size.width, settings_.size.height, plane_of(input, 0), plane_of(input, 1)};
  return {std::move(previous), std::move(prepared), std::move(input)};
}

std::array<Access, 3> Encoder::open_to_code(const Slot& slot, Job& job, Stream stream) const {
  Access filtered(blocks_.filtered, Mode::read_write, stream);
  Access coding(blocks_.coding, Mode::read_write, stream);
  Access picture(slot.memory, Mode::write, stream);
  job.filtered = {{plane_of(filtered, 0), plane_of(filtered, 1), plane_of(filtered, 2)}};
  job.coding = plane_of(coding, 0).origin;
  job.picture = plane_of(picture, 0).origin;
  return {std::move(filtered), std::move(coding), std::move(picture)};
}

bool Encoder::ready() const {
  return !empty() && slots_[collected_ % slots_.size()].output.buffer()->timeline.idle();
}

Packet Encoder::collect() {
  Slot& slot = slots_[collected_ % slots_.size()];
  const Access access(slot.output, Mode::read);
  auto [bytes, rc_qp] = coder_->write(headers().first(slot.header.idr ? headers_.size() : 0),
                                      slot.header, plane_of(access, 0).origin);
  slot.bits = 8 * std::ssize(bytes);
  slot.rc_qp = rc_qp;
  Packet packet{SharedBytes(std::move(bytes)), slot.header.idr, slot.props};
  ++collected_;  // Only now, so that the picture can be collected again after a failure.
  if (empty()) busy_.reset();
  return packet;
}

}  // namespace fl::codec
