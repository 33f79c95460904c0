#include "develop/cuda/develop.hpp"

#include "develop/cuda/plain/bayer_reader.cuh"
#include "develop/cuda/plain/rgb_yuv_readers.cuh"
#include "develop/cuda/plain/writers.cuh"
#include "frame/cuda/launch.cuh"

namespace fl::cuda {
namespace {

constexpr int block_size = 128;

/// Tiles are numbered along the rows, so that warps are full whatever the width. Where the writer
/// needs the tile to the left, lane 0 repeats the last tile of the warp before. That adds 3% to the
/// work, and saves shared memory and a barrier.
template <class Writer>
constexpr int tiles_per_warp = Writer::needs_left_tile ? warp_size - 1 : warp_size;

template <class Reader, class Writer>
__global__ void __launch_bounds__(block_size, Reader::resident_blocks)
    develop_tiles(const __grid_constant__ Reader reader, const __grid_constant__ Writer writer,
                  unsigned tile_columns, int tiles) {
  const unsigned thread = blockIdx.x * block_size + threadIdx.x;
  const int place = static_cast<int>(threadIdx.x % warp_size) - Writer::needs_left_tile;
  const int wanted = static_cast<int>(thread / warp_size) * tiles_per_warp<Writer> + place;
  const unsigned index = min(max(wanted, 0), tiles - 1);
  const Tile tile{static_cast<int>(index % tile_columns) * tile_width,
                  static_cast<int>(index / tile_columns) * tile_height,
                  place >= 0 && wanted < tiles};

  __builtin_assume(tile.x >= 0 && tile.y >= 0 && tile.y < max_picture_side);

  const auto window = reader.load(tile);
#pragma unroll
  for (int row = 0; row < tile_height; row += 2) {
    writer.write(tile, row, reader.read(window, row), reader.read(window, row + 1));
  }
}

template <class Writer, class Reader>
void run(const Reader& reader, bool blue_first, const Image& target, Stream stream) {
  const int tile_columns = divide_up(target.spec.size.width, tile_width);
  const int tiles = tile_columns * divide_up(target.spec.size.height, tile_height);
  const int blocks = divide_up(tiles, tiles_per_warp<Writer> * (block_size / warp_size));
  launch(develop_tiles<Reader, Writer>, blocks, block_size, stream, reader,
         Writer(target, blue_first), static_cast<unsigned>(tile_columns), tiles);
}

template <class Reader, bool Regular>
void choose_writer(const DevelopJob& job, bool blue_first, Stream stream) {
  const PixelFormat& to = *job.target.spec.format;
  const auto chosen = to.planes == 2     ? run<YuvWriter<2, Regular>, Reader>
                      : to.planes == 3   ? run<YuvWriter<3, Regular>, Reader>
                      : to.channels == 3 ? run<RgbWriter<3, Regular>, Reader>
                                         : run<RgbWriter<4, Regular>, Reader>;
  chosen(Reader(job.source), blue_first, job.target, stream);
}

template <Demosaic Method, bool Regular>
void choose_pattern(const DevelopJob& job, Stream stream) {
  const auto [red_x, red_y] = job.source.spec.format->cfa;
  const auto chosen = red_x == red_y ? choose_writer<BayerReader<Method, 0, Regular>, Regular>
                                     : choose_writer<BayerReader<Method, 1, Regular>, Regular>;
  chosen(job, red_y == 1, stream);
}

template <bool Regular>
void choose_reader(const DevelopJob& job, Stream stream) {
  const PixelFormat& from = *job.source.spec.format;
  if (from.family == Family::bayer) {
    return job.demosaic == Demosaic::malvar
               ? choose_pattern<Demosaic::malvar, Regular>(job, stream)
               : choose_pattern<Demosaic::bilinear, Regular>(job, stream);
  }
  const auto chosen = from.family == Family::yuv420 ? choose_writer<YuvReader<Regular>, Regular>
                      : from.channels == 1          ? choose_writer<RgbReader<1, Regular>, Regular>
                      : from.channels == 3          ? choose_writer<RgbReader<3, Regular>, Regular>
                                                    : choose_writer<RgbReader<4, Regular>, Regular>;
  chosen(job, from.blue_first, stream);
}

/// A 4:2:0 image as the repacking kernel sees it.
struct YuvPlanes {
  Rows<false> luma;
  Rows<false> chroma[2];
  bool interleaved;

  explicit YuvPlanes(const Image& image)
      : luma(image, 0),
        chroma{{image, 1}, {image, image.spec.format->planes - 1}},
        interleaved(image.spec.format->planes == 2) {}
};

/// Each thread moves 8x2 pixels.
__global__ void repack(const __grid_constant__ YuvPlanes from, const __grid_constant__ YuvPlanes to,
                       int width) {
  const int x = (blockIdx.x * block_size + threadIdx.x) * 8;
  const int row = blockIdx.y;
  if (x >= width) return;

  uint32_t words[2];
  for (int y = 2 * row; y < 2 * row + 2; ++y) {
    from.luma.load(y, x, words);
    to.luma.store(y, x, words);
  }
  if (from.interleaved) {
    from.chroma[0].load(row, x, words);
  } else {
    uint32_t cb[1];
    uint32_t cr[1];
    from.chroma[0].load(row, x / 2, cb);
    from.chroma[1].load(row, x / 2, cr);
    words[0] = __byte_perm(cb[0], cr[0], 0x5140);
    words[1] = __byte_perm(cb[0], cr[0], 0x7362);
  }
  if (to.interleaved) {
    to.chroma[0].store(row, x, words);
  } else {
    to.chroma[0].store<1>(row, x / 2, {__byte_perm(words[0], words[1], 0x6420)});
    to.chroma[1].store<1>(row, x / 2, {__byte_perm(words[0], words[1], 0x7531)});
  }
}

}  // namespace

void develop_plain(const DevelopJob& job, Stream stream) {
  if (is_repack(job.source.spec, job.target.spec)) {
    const auto [width, height] = job.target.spec.size;
    launch(repack, dim3(divide_up(width, 8 * block_size), height / 2), block_size, stream,
           YuvPlanes(job.source), YuvPlanes(job.target), width);
  } else if (is_regular(job.source) && is_regular(job.target)) {
    choose_reader<true>(job, stream);
  } else {
    choose_reader<false>(job, stream);
  }
}

}  // namespace fl::cuda
