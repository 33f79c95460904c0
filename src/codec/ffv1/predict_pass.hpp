#pragma once

#include "codec/ffv1/slices.hpp"

namespace fl::ffv1 {

/// Turns a slice's samples into tokens, in their coding order. Lossless prediction needs only the
/// source, so all are independent.
template <bool Rgb>
class Predict {
 public:
  struct Args {
    Slicing slicing;
    Planes frame;
    const Model* model;
    TokenRun* runs;     ///< `most_runs` for each slice.
    SliceFacts* facts;  ///< Gets `sets` and `clipped`.
  };

  static constexpr int threads = 128;
  static int count(const Args& args) { return args.slicing.count(); }

  FL_CODE void run(const Args& args, int slice) {
    const Slicing& slicing = args.slicing;
    const Rectangle area = slicing.area_of(slice);
    SliceFacts& facts = args.facts[slice];
    TokenRun* runs = args.runs + static_cast<size_t>(slice) * slicing.most_runs;
    Block::once([&] { facts = {}; });
    FL_NO_UNROLL
    for (int component = 0; component < slicing.picture.component_count; ++component) {
      const Tile tile{args, component, area, facts.clipped};
      const int group = group_of(component);
      const bool starts_group = component == 0 || group != group_of(component - 1);
      if (starts_group) choose_set(tile, facts.sets[group]);
      const int threshold = args.model->sets[facts.sets[group]].threshold;
      // RGB's components take turns by the line, and YCbCr's follow each other whole (4.7).
      const int in_line = slicing.runs_in_line(component, area.size);
      const int pitch = Rgb ? in_line * slicing.picture.component_count : in_line;
      const int in_plane = slicing.runs_in_plane(component, area.size);
      Block::each(in_plane, [&](int i) {
        const int y = small_quotient(i, in_line);
        const int column = i - y * in_line;
        runs[y * pitch + column] =
            tokens_from(tile, column * TokenRun::length, y, group, threshold);
      });
      runs += Rgb ? in_line : in_plane;
    }
  }

 private:
  using Block = Team<threads>;

  /// One component of a slice.
  class Tile {
   public:
    FL_CODE Tile(const Args& args, int component, Rectangle area, bool& clipped)
        : args_(args), component_(component), clipped_(clipped) {
      const StoredPicture& picture = args.slicing.picture;
      const Point shift = component == 0 ? Point{} : picture.chroma_shift;
      area_ = {{area.origin.x >> shift.x, area.origin.y >> shift.y},
               picture.size_of(component, area.size)};
    }

    FL_CODE const Args& args() const { return args_; }
    FL_CODE Size size() const { return area_.size; }

    /// With the border of 3.1.
    FL_CODE int at(int x, int y) const {
      if (x < 0) --y;
      if (y < 0) return 0;
      const Point point{area_.origin.x + clamp(x, 0, area_.size.width - 1), area_.origin.y + y};
      // 16 bits count as signed, except in RGB (3.3.1).
      return Rgb ? transformed(point) : static_cast<int16_t>(stored(component_, point));
    }

   private:
    FL_CODE int stored(int component, Point point) const {
      const StoredPicture& picture = args_.slicing.picture;
      const Size size = args_.slicing.size;
      const auto [plane, first, step] = picture.components[component];
      const uint8_t* const row = args_.frame[plane].row(picture.in_frame(point.y, size.height));
      const int index = first + step * picture.in_frame(point.x, size.width);
      if (picture.bits == 8) return row[index];
      const int sample = read_sample(picture.reading, row, index);
      if (sample >> picture.bits == 0) return sample;
      clipped_ = true;
      return (1 << picture.bits) - 1;
    }

    /// The JPEG 2000 RCT (3.7.2).
    FL_CODE int transformed(Point point) const {
      constexpr int alpha = 3;
      if (component_ == alpha) return stored(alpha, point);
      const int green = stored(1, point);
      const int cb = stored(2, point) - green;
      const int cr = stored(0, point) - green;
      if (component_ == 0) return green + ((cb + cr) >> 2);
      return (component_ == 1 ? cb : cr) + (1 << args_.slicing.picture.bits);
    }

    const Args& args_;
    int component_;
    Rectangle area_;
    bool& clipped_;
  };

  /// By the activity at points all over the tile.
  FL_CODE void choose_set(const Tile& tile, uint8_t& chosen) {
    constexpr int across = 16;
    constexpr int down = threads / across;
    Block::once([&] { activity_ = 0; });
    Block::each(threads, [&](int i) {
      const int x = (2 * (i % across) + 1) * tile.size().width / (2 * across);
      const int y = (2 * (i / across) + 1) * tile.size().height / (2 * down);
      const Neighbours near{tile.at(x - 1, y), tile.at(x - 1, y - 1), tile.at(x, y - 1), 0};
      const int bits = tile.args().slicing.coded_bits();
      atomic_add(activity_, activity_of(difference_of(tile.at(x, y), near, bits)));
    });
    Block::once([&] {
      const auto& sets = tile.args().model->sets;
      const int activity = activity_ * activity_unit / threads;
      int set = 0;
      while (set + 1 < table_set_count &&
             2 * activity > sets[set].activity + sets[set + 1].activity)
        ++set;
      chosen = set;
    });
  }

  static FL_CODE TokenRun tokens_from(const Tile& tile, int first, int y, int group,
                                      int threshold) {
    TokenRun run{};
    Neighbours near{tile.at(first - 1, y), tile.at(first - 1, y - 1), tile.at(first, y - 1), 0};
    FL_UNROLL
    for (int i = 0; i < TokenRun::length; ++i) {
      const int sample = tile.at(first + i, y);
      near.tr = tile.at(first + i + 1, y - 1);
      const int difference = difference_of(sample, near, tile.args().slicing.coded_bits());
      const int context = context_of(near, threshold);
      const Token token = (context < 0 ? -difference : difference) * 256 + group * context_count +
                          absolute(context);
      run.tokens[i] = first + i < tile.size().width ? token : no_token;
      near = {sample, near.t, near.tr, 0};
    }
    return run;
  }

  int activity_;
};

}  // namespace fl::ffv1
