#include "codec/ffv1/encoder.hpp"

#include <cstring>

#include "codec/ffv1/configuration_record.hpp"
#include "codec/ffv1/crc.hpp"
#include "compute/arena.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"
#include "frame/slab.hpp"

namespace fl::ffv1 {
namespace {

size_t for_all_slices(const Slicing& slicing, int each) {
  return static_cast<size_t>(slicing.count()) * each;
}

void lay_out_scratch(Arena& arena, PictureWork& work) {
  const Slicing& slicing = work.slicing;
  work.runs = arena.take<TokenRun>(for_all_slices(slicing, slicing.most_runs));
  work.digits = arena.take<Digit>(for_all_slices(slicing, slicing.most_chunks * Chunk::length));
  work.facts = arena.take<SliceFacts>(slicing.count());
}

void lay_out_output(Arena& arena, PictureWork& work) {
  work.chunks = arena.take<Chunk>(for_all_slices(work.slicing, work.slicing.most_chunks));
  work.finished = arena.take<SliceFacts>(work.slicing.count());
}

using LayOut = void (*)(Arena&, PictureWork&);

/// Its rows have no padding between them, so it is one run of bytes.
ImageSpec block_of(size_t bytes) {
  constexpr int row = 4096;
  return {&find_format("u8"), {row, static_cast<int>((bytes + row - 1) / row)}};
}

ImageSpec block_for(LayOut lay_out, const Slicing& slicing) {
  Arena arena;
  PictureWork work{slicing};
  lay_out(arena, work);
  return block_of(arena.used());
}

void point_into(const Access& block, LayOut lay_out, PictureWork& work) {
  Arena arena(block.image().planes[0].data);
  lay_out(arena, work);
}

void store(const Model& model, const Frame& target, Stream stream) {
  const Access access(target, Mode::write, stream);
  Model source = model;
  copy_plane({reinterpret_cast<uint8_t*>(&source), sizeof model},
             {access.image().planes[0].data, sizeof model}, {sizeof model, 1}, stream);
  if (!stream.is_host()) wait_for(stream);
}

constexpr size_t footer_size = 8;

/// With its Slice Footer (4.9).
void append_slice(std::vector<uint8_t>& bytes, const Chunk* chunks, const SliceFacts& facts) {
  const auto* const content = reinterpret_cast<const uint8_t*>(chunks);
  bytes.insert(bytes.end(), content, content + facts.size);
  constexpr int no_error = 0;
  uint32_t sum = facts.crc;
  for (const int byte : {facts.size >> 16, facts.size >> 8, facts.size, no_error}) {
    sum = crc::after_byte(sum, bytes.emplace_back(static_cast<uint8_t>(byte)));
  }
  append_parity(bytes, sum);
}

}  // namespace

Encoder::Encoder(const ImageSpec& frames, Gpu* gpu, int in_flight, Runner (*on_cpu)())
    : slicing_(slicing_of(frames)) {
  const SampleLayout samples = frames.format->samples;
  const Model model = model_for(samples.bits + samples.shift);
  headers_ = configuration_record(slicing_, model);

  std::vector<ImageSpec> blocks(in_flight, block_for(lay_out_scratch, slicing_));
  blocks.push_back(block_of(sizeof(Model)));
  const std::vector<Frame> working = frames_in_one_slab(blocks, Place::of_work(gpu));
  const std::vector<Frame> outputs = frames_in_one_slab(
      std::vector(in_flight, block_for(lay_out_output, slicing_)), Place::host_for(gpu));
  const auto new_runner = [&]([[maybe_unused]] Stream stream) {
    if constexpr (FRAMELANE_HAS_CUDA) {
      if (gpu) return gpu_runner(slicing_, stream);
    }
    return on_cpu();
  };
  for (int i = 0; i < in_flight; ++i) {
    const Stream stream = gpu ? streams_.emplace_back(*gpu).get() : Stream{};
    slots_.push_back({working[i], outputs[i], stream, new_runner(stream)});
  }
  store(model, model_.emplace(working.back()), slots_.front().stream);
}

void Encoder::submit(const Frame& frame, const FrameProps& props) {
  Slot& slot = slots_[submitted_ % slots_.size()];
  const Access model(model_.value(), Mode::read, slot.stream);
  const Access input(frame, Mode::read, slot.stream);
  const Access scratch(slot.scratch, Mode::write, slot.stream);
  Access output(slot.output, Mode::write, slot.stream);
  PictureWork work{slicing_, reinterpret_cast<const Model*>(model.image().planes[0].data),
                   input.image().planes};
  point_into(scratch, lay_out_scratch, work);
  point_into(output, lay_out_output, work);
  slot.run(work, slot.stream);
  output.close();
  slot.props = props;
  ++submitted_;
}

bool Encoder::ready() const {
  return !empty() && slots_[collected_ % slots_.size()].output.buffer()->timeline.idle();
}

CodedFrame Encoder::collect() {
  const Slot& slot = slots_[collected_ % slots_.size()];
  const Access output(slot.output, Mode::read);
  PictureWork work{slicing_};
  point_into(output, lay_out_output, work);
  size_t size = 0;
  bool clipped = false;
  for (const SliceFacts& facts : std::span(work.finished, slicing_.count())) {
    size += facts.size + footer_size;
    clipped |= facts.clipped;
  }
  std::vector<uint8_t> bytes;
  bytes.reserve(size);
  for (int slice = 0; slice < slicing_.count(); ++slice) {
    append_slice(bytes, work.chunks + static_cast<size_t>(slice) * slicing_.most_chunks,
                 work.finished[slice]);
  }
  CodedFrame coded{{SharedBytes(std::move(bytes)), true, slot.props}, clipped};
  ++collected_;
  return coded;
}

}  // namespace fl::ffv1
