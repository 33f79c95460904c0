#include "codec/common/scenes.hpp"

#include <algorithm>
#include <cstring>

#include "frame/access.hpp"

namespace testing_support {
namespace {

using namespace fl;

int hash(int a, int b, int c) {
  uint32_t h = a * 0x9e3779b1U ^ b * 0x85ebca6bU ^ c * 0xc2b2ae35U;
  h = (h ^ h >> 15) * 0x2c1b3c6dU;
  return static_cast<int>((h ^ h >> 13) * 0x297a2d39U >> 24);
}

/// Random heights on a grid of 2^bits quarter samples, and slopes between them.
int hills(int x, int y, int bits, int seed) {
  const int side = 1 << bits;
  const auto along = [&](int row) {
    return hash(x >> bits, row, seed) * (side - (x & (side - 1))) +
           hash((x >> bits) + 1, row, seed) * (x & (side - 1));
  };
  return (along(y >> bits) * (side - (y & (side - 1))) +
          along((y >> bits) + 1) * (y & (side - 1))) >>
         2 * bits;
}

}  // namespace

Scene flat(int luma, int chroma) {
  return [=](int plane, int, int, int) { return plane == 0 ? luma : chroma; };
}

Scene noise() {
  return [](int plane, int x, int y, int frame) { return hash(x, y, 3 * frame + plane); };
}

Scene speckles(int side) {
  return [=](int plane, int x, int y, int frame) {
    return hash(x / side, y / side, 3 * frame + plane) < 128 ? 0 : 255;
  };
}

Scene pan(int quarters_x, int quarters_y) {
  return [=](int plane, int x, int y, int frame) {
    const int scale = plane == 0 ? 4 : 8;
    const int u = scale * x + quarters_x * frame;
    const int v = scale * y + quarters_y * frame;
    return (3 * hills(u, v, 7, plane) + hills(u, v, 4, plane + 3)) / 4;
  };
}

Scene street() {
  return [ground = pan(5, -2), car = pan(-13, 0), walker = pan(2, 9)](int plane, int x, int y,
                                                                      int frame) {
    const int u = (plane == 0 ? x : 2 * x) % 96;
    const int v = (plane == 0 ? y : 2 * y) % 80;
    if (u >= 64 && v < 32) return hills(4 * x, 4 * y, 6 + frame % 3, frame + plane);
    const Scene& layer = (u + 3 * frame) % 96 < 28 && v > 40 ? car
                         : u > 40 && u < 56                  ? walker
                                                             : ground;
    return layer(plane, x, y, frame) + hash(x, y, frame) / 64;
  };
}

Scene cut_at(int frame, const Scene& before, const Scene& after) {
  return [=](int plane, int x, int y, int now) {
    return (now < frame ? before : after)(plane, x, y, now);
  };
}

Scene deepened(const Scene& scene, int depth) {
  if (depth == 8) return scene;
  return [=](int plane, int x, int y, int frame) {
    return scene(plane, x, y, frame) * 257 >> (16 - depth);
  };
}

Frame draw(Size size, const Scene& scene, int number, int depth) {
  Frame frame = Frame::allocate({&find_format(depth == 8 ? "nv12" : "p010"), size}, {});
  const Access access(frame, Mode::write);
  const auto put = [&](int plane, int x, int y, int value) {
    uint8_t* const row = access.image().planes[plane].row(y);
    const auto word = static_cast<uint16_t>(std::clamp(value, 0, (1 << depth) - 1) << (16 - depth));
    depth == 8 ? void(row[x] = word >> 8) : void(std::memcpy(row + 2 * x, &word, 2));
  };
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      put(0, x, y, scene(0, x, y, number));
      if (y % 2 == 0) put(1, x, y / 2, scene(1 + x % 2, x / 2, y / 2, number));
    }
  }
  return frame;
}

}  // namespace testing_support
