#pragma once

#include "h264/macroblock_syntax.hpp"

/// From a coded picture to its bytes. The next picture needs none of this, and goes on meanwhile.
namespace fl::h264 {

/// With every vector final, finds what each differs by from its prediction, and who can be skipped.
struct ResolveVectors {
  static constexpr int threads = 1;
  static int count(const Job& job) { return job.macroblocks(); }

  static FL_CODE void run(const Job& job, int item) {
    Macroblock& block = job.blocks[item];
    if (block.is_intra()) return;
    MotionField field;
    FL_UNROLL
    for (int cell = 0; cell < MotionField::cells; ++cell)
      field.fetch(job, Position(job, item), cell);
    block.skipped =
        block.type == Type::p16x16 && block.coded == 0 && block.vectors[0] == field.skip_vector();
    for (int index = 0; index < partitions_of(block.type) && !block.skipped; ++index) {
      const Partition part = partition_of(block.type, index);
      const Vector predicted = field.predict(part);
      for (int q = 0; q < 4; ++q) {
        if (part.covers(q))
          block.differences[q] =
              make_vector(block.vectors[q].x - predicted.x, block.vectors[q].y - predicted.y);
      }
    }
  }
};

struct CountTokens {
  static constexpr int threads = 1;
  static int count(const Job& job) { return job.macroblocks(); }

  static FL_CODE void run(const Job& job, int item) {
    job.blocks[item].tokens =
        static_cast<uint16_t>(MacroblockSyntax<false>(job, item, nullptr).write());
  }
};

/// The macroblocks of the slice that starts at a place; none if no slice does.
struct SliceExtent {
  int first;
  int end;

  FL_CODE SliceExtent(const Job& job, int place) {
    int row = place / most_pieces;
    const RowSlicing slicing = job.slicing[row];
    first = row * job.across + place % most_pieces * slicing.width;
    end = slicing.top == row ? std::min(first + slicing.width, (row + 1) * job.across) : first;
    while (first < end && ++row < job.down && job.slicing[row].top == slicing.top)
      end += job.across;
  }
};

/// Writes the slice that starts at a place, if one does. One thread codes a batch of tokens while
/// the other warps prepare the next, so tokens never leave shared memory.
class WriteSlice {
 public:
  static constexpr int threads = 128;
  static int count(const Job& job) { return job.slice_places(); }

  FL_CODE void run(const Job& job, int place) {
    const SliceExtent slice(job, place);
    if (slice.first >= slice.end) return Block::once([&] { job.slices[place] = {}; });
    const auto capacity = static_cast<uint32_t>(Job::slice_offset(1, slice.end - slice.first));
    const int qp = std::min(job.decision->level, int{coarsest_qp});
    Block::each(Contexts::tasks, [&](int i) {
      contexts_.start(i, job.key, qp);
      if (i > 0) return;
      coder_.out.start(job.slice_bytes + Job::slice_offset(place, slice.first), capacity,
                       job.key ? NalType::idr_slice : NalType::slice, place == 0);
      write_header(job, slice.first, qp);
    });

    const int end = slice.end;
    int bins = 0;
    int next = slice.first;
    int ready = 0;
    for (int turn = 0; turn == 0 || ready > 0; ++turn) {
      const int taken = take_batch(job, next, end);
      Block::each(threads, [&](int i) {
        if (i == 0) code(batches_[(turn + 1) % 2], ready);
        // Neighbouring macroblocks go to different warps, as a batch of large ones has few.
        const int member = i % 32 * (preparers / 32) + i / 32 - 1;
        if (i >= 32 && member < taken)
          MacroblockSyntax<true>(job, next + member, &batches_[turn % 2][starts_[member]]).write();
      });
      next += taken;
      bins += ready = starts_[taken];
    }
    Block::once([&] {
      const bool overflowed = next < end || coder_.out.size() > capacity;
      job.slices[place] = {overflowed ? 0 : static_cast<int>(coder_.out.size()), bins, overflowed};
    });
  }

 private:
  using Block = Team<threads>;
  static constexpr int preparers = threads - 32;
  /// The limit on a macroblock's bits keeps its tokens below this.
  static constexpr int batch_tokens = 5376;

  /// 7.3.3.
  FL_CODE void write_header(const Job& job, int first, int qp) {
    NalWriter& out = coder_.out;
    out.golomb(first);
    out.golomb(job.key ? 7 : 5);  // All I, or all P.
    out.golomb(0);                // pic_parameter_set_id
    out.bits(frame_num_bits, job.frame_num);
    if (job.key) {
      out.golomb(job.idr_id);
      out.bits(2, 0);  // Earlier pictures are output, and this is a short-term reference.
    } else {
      out.bits(3, 0);  // The default reference list, and sliding-window marking.
      out.golomb(0);   // cabac_init_idc
    }
    out.signed_golomb(qp - base_qp);
    out.align(true);
    coder_.restart();
  }

  /// Returns how many macroblocks fit in a batch, and lays them out in starts_.
  FL_CODE int take_batch(const Job& job, int first, int end) {
    const int offered = std::min(end - first, int{preparers});
    Block::each(offered, [&](int i) { starts_[i + 1] = job.blocks[first + i].tokens; });
    Block::once([&] {
      int total = starts_[0] = 0;
      int taken = 0;
      for (int i = 1; i <= offered; ++i) {
        starts_[i] = total += starts_[i];
        taken += total <= batch_tokens;
      }
      taken_ = taken;
    });
    return taken_;
  }

  FL_CODE void code(const Token* tokens, int count) {
    if (count == 0) return;
    ArithmeticCoder coder = coder_;  // In registers.
    coder.code(tokens, count, contexts_);
    coder_ = coder;
  }

  ArithmeticCoder coder_;
  Contexts contexts_;
  alignas(8) Token batches_[2][batch_tokens];
  int starts_[preparers + 1];
  int taken_;
};

/// Joins the slices in host memory. These are the only bytes that cross the bus.
class JoinSlices {
 public:
  static constexpr int threads = 128;
  static int count(const Job& job) { return job.slice_places(); }

  FL_CODE void run(const Job& job, int place) {
    using Block = Team<threads>;
    const int size = job.slices[place].bytes;
    const bool last = place + 1 == job.slice_places();
    if (size == 0 && !last) return;
    Block::once([&] { before_ = {}; });
    Block::each(place, [&](int i) {
      atomic_add(before_.bytes, job.slices[i].bytes);
      atomic_add(before_.bins, job.slices[i].bins);
      atomic_add(before_.overflowed, job.slices[i].overflowed);
    });
    const uint8_t* const bytes =
        job.slice_bytes + Job::slice_offset(place, size > 0 ? SliceExtent(job, place).first : 0);
    Block::each(size, [&](int i) { job.output[before_.bytes + i] = bytes[i]; });
    Block::each(last, [&](int) {
      const SliceResult own = job.slices[place];
      *job.totals = {before_.bytes + own.bytes, before_.bins + own.bins,
                     before_.overflowed + own.overflowed};
    });
  }

 private:
  SliceResult before_;
};

}  // namespace fl::h264
