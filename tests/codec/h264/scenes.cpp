#include "codec/h264/scenes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>

#include "codec/strict_decoder.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"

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

bool same(const AVFrame& decoded, const Frame& reconstruction) {
  const Access access(reconstruction, Mode::read);
  const Image& image = access.image();
  if (decoded.decode_error_flags != 0 || Size{decoded.width, decoded.height} != image.spec.size)
    return false;
  for (int i = 0; i < 3; ++i) {
    const auto [row_bytes, rows] = image.spec.extent(i);
    for (int y = 0; y < rows; ++y) {
      if (std::memcmp(decoded.data[i] + y * decoded.linesize[i], image.planes[i].row(y),
                      row_bytes) != 0)
        return false;
    }
  }
  return true;
}

struct SquaredError {
  int64_t luma = 0;
  int64_t chroma = 0;

  void add(const AVFrame& decoded, const Frame& source) {
    const Access access(source, Mode::read);
    const Planes& planes = access.image().planes;
    const auto squared = [&](int plane, int x, int y, int original) {
      const int difference = decoded.data[plane][y * decoded.linesize[plane] + x] - original;
      return difference * difference;
    };
    for (int y = 0; y < decoded.height; ++y) {
      for (int x = 0; x < decoded.width; ++x) {
        luma += squared(0, x, y, planes[0].row(y)[x]);
        if (y % 2 == 0) chroma += squared(1 + x % 2, x / 2, y / 2, planes[1].row(y / 2)[x]);
      }
    }
  }
};

double psnr(int64_t squared_error, double samples) {
  return 10 * std::log10(65025 * samples / (static_cast<double>(squared_error) + 1));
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

Frame draw(Size size, const Scene& scene, int number) {
  Frame frame = Frame::allocate({&find_format("nv12"), size}, {});
  const Access access(frame, Mode::write);
  const Planes& planes = access.image().planes;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      planes[0].row(y)[x] = std::clamp(scene(0, x, y, number), 0, 255);
      if (y % 2 == 0)
        planes[1].row(y / 2)[x] = std::clamp(scene(1 + x % 2, x / 2, y / 2, number), 0, 255);
    }
  }
  return frame;
}

int slices_in(const std::vector<uint8_t>& picture) {
  int count = 0;
  for (size_t i = 3; i < picture.size(); ++i) {
    const bool starts_unit = picture[i - 3] == 0 && picture[i - 2] == 0 && picture[i - 1] == 1;
    count += starts_unit && ((picture[i] & 31) == 1 || (picture[i] & 31) == 5);
  }
  return count;
}

size_t Encoded::bytes(size_t first, size_t end) const {
  size_t total = 0;
  for (size_t i = first; i < end; ++i) total += pictures[i].size();
  return total;
}

Encoded encode_and_verify(const h264::Settings& settings, Gpu* gpu, const Scene& scene, int frames,
                          const Steering& before_frame, h264::StageRunner (*on_cpu)(h264::Stage)) {
  h264::Encoder encoder(settings, gpu, on_cpu);
  StrictDecoder decoder(Codec::h264);
  Encoded result;
  std::deque<std::pair<Frame, Frame>> in_flight;  // Sources and reconstructions.
  SquaredError error;
  const auto collect = [&] {
    const auto [bytes, key, props, configuration] = encoder.collect();
    const int number = static_cast<int>(result.pictures.size());
    result.pictures.emplace_back(bytes.begin(), bytes.end());
    if (slices_in(result.pictures.back()) > 32) {
      throw std::runtime_error("too many slices in frame " + std::to_string(number));
    }
    if (key) result.keys.push_back(number);
    const AVFrame& decoded = decoder.decode(bytes);
    if (!same(decoded, in_flight.front().second)) {
      throw std::runtime_error("FFmpeg decodes other pixels in frame " + std::to_string(number));
    }
    error.add(decoded, in_flight.front().first);
    in_flight.pop_front();
  };

  const Frame input = Frame::allocate({&find_format("nv12"), settings.size},
                                      {gpu ? Memory::device : Memory::host, gpu});
  for (int i = 0; i < frames; ++i) {
    if (encoder.full()) collect();
    const Frame source = draw(settings.size, scene, i);
    copy(source, input);
    encoder.submit(input, {}, before_frame && before_frame(encoder, i));
    const Frame reconstruction = Frame::allocate(encoder.reconstruction().spec(), {});
    copy(encoder.reconstruction(), reconstruction);
    in_flight.emplace_back(source, reconstruction);
  }
  while (!encoder.empty()) collect();
  const double pixels = 1.0 * settings.size.width * settings.size.height * frames;
  result.luma_psnr = psnr(error.luma, pixels);
  result.chroma_psnr = psnr(error.chroma, pixels / 2);
  return result;
}

}  // namespace testing_support
