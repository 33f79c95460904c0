// `Demosaic::best` as one kernel. A block takes its patch through every step in shared memory, each
// over a narrower margin than the one before. Neighbouring blocks repeat the work in the margins,
// and in return no intermediate result reaches device memory.

#include "develop/cuda/general/best_field.cuh"
#include "develop/cuda/general/best_steps.cuh"
#include "develop/cuda/general/mosaic.cuh"
#include "develop/cuda/general/steps.hpp"
#include "develop/cuda/general/writers.cuh"

namespace fl::cuda::general {
namespace best {
namespace {

/// Where there are two fields, the first is for the rows and the second for the columns.
struct Patch {
  Field<radius> mosaic;
  HalfField<radius - weights_radius> weights[2];
  HalfField<radius - green_radius> green;
  union {
    Field<radius - differences_radius> differences[2];
    struct {
      HalfField<radius - opposite_radius> opposite;
      HalfField<radius - opposite_radius> slope;
      Field<0> rgb[3];
    } late;  ///< Reuses the memory of `differences` once green is known.
  };

  /// Loads the patch's CFA samples. Each thread reads a quarter of a column.
  __device__ void take_samples(const Mosaic& source, Point corner) {
    constexpr int width = decltype(mosaic)::width;
    constexpr int count = decltype(mosaic)::height / 4;
    static_assert(4 * count == decltype(mosaic)::height && 4 * width <= patch_threads);
    const int* const rows = source.find_rows<4 * count>(corner.y - radius);
    const int part = threadIdx.x / width;
    if (part >= 4) return;
    const int x = static_cast<int>(threadIdx.x % width) - radius;
    const int y = part * count - radius;
    source.read_column<count>(corner.x + x, corner.y + y, rows + part * count,
                              [&](int i, float sample) { mosaic(x, y + i) = sample; });
  }

  __device__ void find_differences() {
    differences[0].for_pairs([&](int x, int y) {
      // Storing last lets the two pixels share their loads.
      float found[2][2];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        found[0][i] = difference(mosaic.around(x, y + i));
        found[1][i] = difference(transposed(mosaic.around(x, y + i)));
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) differences[i / 2](x, y + i % 2) = found[i / 2][i % 2];
    });
  }

  __device__ void find_weights(int parity) {
    weights[0].for_alternate(parity, [&](int x, int y) {
      const float floor = roughness_floor(mosaic.around(x, y));
      weights[0](x, y) = weight(differences[0].around(x, y), floor);
      weights[1](x, y) = weight(transposed(differences[1].around(x, y)), floor);
    });
  }

  __device__ Sides weights_around(int x, int y, int distance) {
    return Sides::of(weights[0].around(x, y), weights[1].around(x, y), distance);
  }

  __device__ void find_green(int parity) {
    green.for_alternate(parity, [&](int x, int y) {
      green(x, y) = green_at(mosaic(x, y), differences[0].around(x, y), differences[1].around(x, y),
                             weights_around(x, y, 2));
    });
  }

  __device__ void find_opposites(int parity) {
    late.opposite.for_alternate(parity, [&](int x, int y) {
      const Opposite found = opposite_at(mosaic.around(x, y), green.around(x, y));
      late.opposite(x, y) = found.value;
      late.slope(x, y) = found.slope;
    });
  }

  /// Finds red and blue at each green pixel, and stores RGB for it and for its vertical neighbour.
  __device__ void interpolate_at_green(int green_parity, int red_y) {
    late.rgb[0].for_alternate(green_parity, [&](int x, int y) {
      const auto samples = mosaic.around(x, y);
      const auto opposite = late.opposite.around(x, y);
      const Sides side_weights = weights_around(x, y, 1);
      const Sides slopes = Sides::of(late.slope.around(x, y), late.slope.around(x, y));
      const Sides greens = Sides::of(green.around(x, y), green.around(x, y));
      const Sides of_row = Sides::of(samples, opposite);
      const Sides of_column = Sides::of(opposite, samples);
      const float sample = samples(0, 0);
      const float detail = sample - greens.mean(side_weights);

      const bool red_row = y % 2 == red_y;
      Field<0>& row_colour = late.rgb[red_row ? 0 : 2];
      Field<0>& column_colour = late.rgb[red_row ? 2 : 0];
      row_colour(x, y) =
          beside_green(of_row, side_weights, 0.5F * (slopes.up + slopes.down), detail);
      column_colour(x, y) =
          beside_green(of_column, side_weights, 0.5F * (slopes.left + slopes.right), detail);
      late.rgb[1](x, y) = sample;

      const bool upper = y % 2 == 0;
      row_colour(x, y ^ 1) = upper ? of_row.down : of_row.up;
      column_colour(x, y ^ 1) = upper ? of_column.down : of_column.up;
      late.rgb[1](x, y ^ 1) = upper ? greens.down : greens.up;
    });
  }
};

class Reader {
 public:
  static constexpr int warps = patch_threads / warp_size;
  static constexpr int lanes = patch_tiles;
  static constexpr int resident_blocks = 4;

  explicit Reader(const DevelopJob& job) : source_(job) {}

  __device__ Field<0>* prepare(Point corner) const {
    __shared__ Patch patch;
    const auto [red_x, red_y] = source_.roi.cfa;
    const int parity = red_x ^ red_y;
    patch.take_samples(source_, corner);
    __syncthreads();
    patch.find_differences();
    __syncthreads();
    patch.find_weights(parity);
    __syncthreads();
    patch.find_green(parity);
    __syncthreads();
    patch.find_opposites(parity);
    __syncthreads();
    patch.interpolate_at_green(parity ^ 1, red_y);
    __syncthreads();
    return patch.late.rgb;
  }

  __device__ Tile read(Field<0>* rgb, Point tile) const {
    Tile pixels;
#pragma unroll
    for (int i = 0; i < 6; ++i) {
      const int y = i / 3, c = i % 3;
      const auto four = reinterpret_cast<const float4&>(rgb[c](tile.x, tile.y + y));
      pixels[y][0][c] = four.x;
      pixels[y][1][c] = four.y;
      pixels[y][2][c] = four.z;
      pixels[y][3][c] = four.w;
    }
    return pixels;
  }

 private:
  Mosaic source_;
};

}  // namespace
}  // namespace best

void develop_best(const DevelopJob& job, Stream stream) {
  write_from(best::Reader(job), job, stream);
}

}  // namespace fl::cuda::general
