#pragma once

#include <algorithm>
#include <array>

#include "codec/common/cabac_coder.hpp"
#include "codec/hevc/entropy/syntax.hpp"
#include "codec/hevc/substreams.hpp"

/// From a coded picture to its substreams.
namespace fl::hevc {

/// Counts the tokens of a tree's slots, so that many can be written at once, each in its place.
class CountBins {
 public:
  struct Args {
    CodedPicture picture;
    TreeMap<TreePieces> pieces;
    Wavefront* wavefronts;  ///< It clears these two for WriteSubstreams.
    int* next_row;
  };

  static constexpr int threads = slots_in_tree;
  static int count(const Args& args) { return args.picture.grid.count(log2_tree); }

  FL_CODE void run(const Args& args, int item) {
    const Node tree = args.picture.grid.node(item, log2_tree);
    TreeTeam::each(slots_in_tree, [&](int slot) {
      tokens_[slot] =
          static_cast<uint16_t>(SlotSyntax<false>(args.picture, nullptr).write(tree, slot));
      ends_[slot] = tokens_[slot] > 0 ? 1 : 0;
    });
    TreeTeam::prefix_sum(ends_);
    TreePieces& found = args.pieces[tree];
    TreeTeam::each(slots_in_tree, [&](int slot) {
      if (tokens_[slot] == 0) return;
      const bool pcm = args.picture.cells[tree.cell(slot / slots_in_cell)].mode == PredMode::pcm;
      found.pieces[ends_[slot] - 1] = {tokens_[slot], static_cast<uint8_t>(slot), pcm};
    });
    TreeTeam::once([&] {
      found.count = ends_.back();
      if (item < args.picture.grid.down(log2_ctb)) args.wavefronts[item].ready = 0;
      if (item == 0) *args.next_row = 0;
    });
  }

 private:
  uint16_t tokens_[slots_in_tree];
  std::array<int, slots_in_tree> ends_;
};

/// Writes a row's substream. It takes the pieces in batches, whose tokens stay in shared memory.
/// Rows are dealt out in order, so that one waits only for a block that is running.
class WriteSubstreams {
 public:
  struct Args {
    CodedPicture picture;
    const RateDecision* decision;
    TreeMap<const TreePieces> pieces;
    int* next_row;
    Wavefront* wavefronts;
    Substream* results;
    uint8_t* bytes;
  };

  static constexpr int threads = cabac_threads;
  static int count(const Args& args) { return args.picture.grid.down(log2_ctb); }

  FL_CODE void run(const Args& args, int /*item*/) {
    const Grid& grid = args.picture.grid;
    const int rc_qp = args.decision->rc_qp;
    Block::once([&] { row_ = atomic_add(*args.next_row, 1); });
    Block::each(most_trees, [&](int i) {
      tree_ends_[i] = grid.starts_inside(tree_at(i)) ? args.pieces[tree_at(i)].count : 0;
    });
    Block::prefix_sum(tree_ends_);
    contexts_.start(qp_of(rc_qp), ctx::count, [&](int i) { return seed_of(args.picture.idr, i); });
    coder_.start(args.bytes + size_t{1} * row_ * substream_capacity(grid),
                 substream_capacity(grid));

    const int two_ctus = grid.across(log2_ctb) > 1 ? tree_ends_[7] : 0;
    int bins = 1;
    for (int next = 0; next < tree_ends_.back();) {
      const int pieces = take_batch(args, next, next < two_ctus ? two_ctus : tree_ends_.back());
      const int count = token_ends_[pieces - 1];
      make_tokens(args, next, pieces);
      if (next == 0 && !grid.starts_slice(row_ << log2_ctb) && two_ctus > 0)
        take_over(args.wavefronts[row_ - 1]);
      contexts_.model_bins(tokens_, count);
      next += pieces;
      if (next == two_ctus) hand_on(args.wavefronts[row_]);
      coder_.code(tokens_, count);
      bins += count;
      const TreePieces::Piece last = piece_at(args, trees_[pieces - 1], next - 1);
      if (last.pcm) write_pcm(args.picture, tree_at(trees_[pieces - 1]), last.slot);
      bins += last.pcm ? 1 : 0;
    }
    const int below = (row_ + 1) << log2_ctb;
    if (below < grid.height && !grid.starts_slice(below)) {  // end_of_slice_segment_flag is 0.
      Block::once([&] { tokens_[0] = modelled_bin(terminating_state, false); });
      coder_.code(tokens_, 1);
      ++bins;
    }
    coder_.finish();
    Block::once([&] { args.results[row_] = {rc_qp, coder_.size(), bins}; });
  }

 private:
  using Block = Team<threads>;
  static constexpr int most_trees = 4 * (longest_side >> log2_ctb);
  static constexpr int most_pieces = 2 * threads;

  /// The row's trees are numbered in the order in which they are written.
  FL_CODE Node tree_at(int i) const {
    return Node{i / 4 << log2_ctb, row_ << log2_ctb, log2_ctb}.quarter(i % 4);
  }

  FL_CODE int tree_of(int piece) const {
    int tree = 0;
    for (int step = most_trees / 2; step > 0; step /= 2)
      tree += tree_ends_[tree + step - 1] <= piece ? step : 0;
    return tree;
  }

  FL_CODE TreePieces::Piece piece_at(const Args& args, int tree, int piece) const {
    return args.pieces[tree_at(tree)].pieces[piece - (tree > 0 ? tree_ends_[tree - 1] : 0)];
  }

  /// Returns how many pieces fit, and lays their tokens out. PCM interrupts the arithmetic code, so
  /// it ends its batch.
  FL_CODE int take_batch(const Args& args, int first, int end) {
    const int offered = std::min(end - first, int{most_pieces});
    Block::once([&] { taken_ = offered; });
    Block::each(most_pieces, [&](int i) {
      token_ends_[i] = 0;
      if (i >= offered) return;
      trees_[i] = static_cast<uint16_t>(tree_of(first + i));
      const TreePieces::Piece piece = piece_at(args, trees_[i], first + i);
      token_ends_[i] = piece.tokens;
      if (piece.pcm) atomic_min(taken_, i + 1);
    });
    Block::prefix_sum(token_ends_);
    Block::each(offered, [&](int i) {
      if (token_ends_[i] > cabac_batch_bins) atomic_min(taken_, i);
    });
    return taken_;
  }

  FL_CODE void make_tokens(const Args& args, int first, int pieces) {
    Block::each(pieces, [&](int i) {
      SlotSyntax<true>(args.picture, tokens_ + (i > 0 ? token_ends_[i - 1] : 0))
          .write(tree_at(trees_[i]), piece_at(args, trees_[i], first + i).slot);
    });
  }

  FL_CODE void take_over(const Wavefront& above) {
    Block::each_warp([&](int warp) {
      if (warp == 0) await(1, [&](int) { return &above.ready; });
    });
    contexts_.restore(above.models);
  }

  FL_CODE void hand_on(Wavefront& own) const {
    contexts_.save(own.models);
    Block::once([&] { raise_flag(own.ready); });
  }

  /// pcm_flag and pcm_sample() (7.3.8.7).
  FL_CODE void write_pcm(const CodedPicture& picture, Node tree, int slot) {
    const int depth = picture.grid.depth;
    const Node at = tree.cell(slot / slots_in_cell);
    const int samples = 96 * at.resized(picture.cells[at].log2_cu).cells();
    const auto sample = [&](int i) {
      return i < samples ? picture.levels[tree].levels[slot + i / 16][i % 16] : 0;
    };
    coder_.finish();
    coder_.append(samples * depth / 8, [&](int i) {
      const int first = 8 * i / depth;
      return (sample(first) << depth | sample(first + 1)) >> (2 * depth - 8 - 8 * i % depth);
    });
  }

  uint16_t tokens_[cabac_batch_bins];  ///< Each is a Token, and then a ModelledBin.
  SliceContexts contexts_;
  CabacCoder coder_;
  std::array<int, most_trees> tree_ends_;    ///< In pieces.
  std::array<int, most_pieces> token_ends_;  ///< These two are for the pieces of a batch.
  uint16_t trees_[most_pieces];
  int row_;
  int taken_;
};

}  // namespace fl::hevc
