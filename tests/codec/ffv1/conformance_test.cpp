// Our FFV1 encoder, as FFmpeg decodes it.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "codec/ffv1/encoder.hpp"
#include "codec/ffv1/libav_planes.hpp"
#include "codec/ffv1/reversed_passes.hpp"
#include "codec/strict_decoder.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"
#include "support/needs.hpp"

namespace fl::ffv1 {
namespace {

enum class Scene { noise, grain, flat, extremes };
constexpr std::array scenes{Scene::noise, Scene::grain, Scene::flat, Scene::extremes};

Frame host_frame(const ImageSpec& spec) {
  return Frame::allocate(spec, {}, Layout::continuous(spec));
}

std::vector<uint8_t> bytes_in(const Frame& frame) {
  const Access access(frame, Mode::read);
  const uint8_t* const data = access.image().planes[0].data;
  return {data, data + Layout::continuous(frame.spec()).bytes()};
}

/// Its samples fill the stored picture's depth, and so a word's spare bits too.
Frame draw(const ImageSpec& spec, Scene scene) {
  const StoredPicture picture = stored_picture(spec);
  const uint32_t largest = (1 << std::min(picture.bits, picture.reading.bits)) - 1;
  std::mt19937 random(spec.size.width);
  const auto sample = [&](size_t x, int y) -> uint32_t {
    switch (scene) {
      case Scene::noise: return random();
      // It grows along the row, so that the slices choose different sets.
      case Scene::grain: return largest / 2 + x + y + random() % (1 + x * x * largest / 40000);
      case Scene::flat: return largest;
      default: return random() % 2 * (largest / 2 + 1);  // The longest symbols.
    }
  };
  Frame frame = host_frame(spec);
  const Access access(frame, Mode::write);
  for (int plane = 0; plane < spec.format->planes; ++plane) {
    const Size size = picture.size_of(plane, spec.size);
    std::vector<uint16_t> row(static_cast<size_t>(size.width) * picture.components.at(plane).step);
    for (int y = 0; y < size.height; ++y) {
      for (size_t x = 0; x < row.size(); ++x) row[x] = sample(x, y) & largest;
      pack_row(picture.reading, row, access.image().planes.at(plane).row(y));
    }
  }
  return frame;
}

std::vector<uint8_t> encode(Encoder& encoder, const Frame& frame) {
  encoder.submit(frame, {});
  const CodedFrame coded = encoder.collect();
  EXPECT_FALSE(coded.clipped);
  return {coded.packet.bytes.begin(), coded.packet.bytes.end()};
}

/// FFmpeg only logs a slice whose CRC is wrong or whose end is misplaced, and shows the picture
/// before in its place. So the scenes follow each other in one decoder.
void expect_exact(const ImageSpec& spec, std::span<const Scene> shown = scenes) {
  SCOPED_TRACE(describe(spec));
  Encoder encoder(spec, nullptr, 1);
  testing_support::StrictDecoder decoder(spec.size, encoder.headers());
  for (const Scene scene : shown) {
    const Frame frame = draw(spec, scene);
    const AVFrame& decoded = decoder.decode(encode(encoder, frame));
    ASSERT_EQ(decoded.format, libav_format(stored_picture(spec)));
    const Frame back = host_frame(spec);
    join(planes_of(decoded), Access(back, Mode::write).image());
    EXPECT_TRUE(bytes_in(back) == bytes_in(frame)) << "scene " << static_cast<int>(scene);
  }
}

/// One of each way to read a frame.
constexpr std::array kinds{"bggr8", "gray12",  "grbg10be", "rggb14_mipi", "gray10_pfnc", "bgra",
                           "rgb",   "rgb16be", "nv12",     "i010",        "p010",        "uyvy"};

TEST(Ffv1, EveryFormatComesBackExactly) {
  for (const PixelFormat& format : all_formats()) {
    if (format.family == Family::array || format.sample_kind == SampleKind::floating ||
        format.samples.bits > word_bits || format.cfa != CfaPattern{}) {
      continue;
    }
    expect_exact({&format, format.ycbcr() ? Size{14, 6} : Size{13, 7}});
  }
}

TEST(Ffv1, SlicesOfOddSizesComeBackExactly) {
  for (const char* const name : kinds) {
    const PixelFormat& format = find_format(name);
    const Size size{135, 131};
    expect_exact({&format, format.ycbcr() ? size.even() : size});
  }
}

TEST(Ffv1, ThinPicturesComeBackExactly) {
  for (const Size size : {Size{1, 1}, {1, 9000}, {9000, 1}, {2, 2}, {3, 5001}}) {
    expect_exact({&find_format("gbrg12"), size});
  }
}

TEST(Ffv1, TheReferenceFrameComesBackExactly) {
  expect_exact({&find_format("bggr8"), {2064, 1544}}, std::array{Scene::flat, Scene::grain});
}

TEST(Ffv1, AMosaicIsStoredAsItsQuadrants) {
  const ImageSpec spec{&find_format("rggb8"), {3, 3}};
  const Frame frame = host_frame(spec);
  std::ranges::copy(std::array{1, 2, 3, 4, 5, 6, 7, 8, 9},
                    Access(frame, Mode::write).image().planes[0].data);
  Encoder encoder(spec, nullptr, 1);
  testing_support::StrictDecoder decoder(spec.size, encoder.headers());
  const AVFrame& decoded = decoder.decode(encode(encoder, frame));
  std::vector<int> stored;
  for (ptrdiff_t y = 0; y < 3; ++y) {
    const uint8_t* const row = decoded.data[0] + y * decoded.linesize[0];
    stored.insert(stored.end(), row, row + 3);
  }
  EXPECT_EQ(stored, (std::vector{1, 3, 2, 7, 9, 8, 4, 6, 5}));
}

TEST(Ffv1, ASampleAboveItsDepthIsNoticed) {
  const ImageSpec spec{&find_format("gray10"), {100, 100}};
  const Frame frame = draw(spec, Scene::flat);
  Access(frame, Mode::read_write).image().planes[0].row(99)[199] = 4;
  Encoder encoder(spec, nullptr, 1);
  encoder.submit(frame, {});
  EXPECT_TRUE(encoder.collect().clipped);
}

TEST(Ffv1, NoPassDependsOnTheOrderOfItsTasks) {
  for (const char* const name : {"bggr8", "bgra", "p010"}) {
    const ImageSpec spec{&find_format(name), {134, 130}};
    Encoder forward(spec, nullptr, 1);
    Encoder backward(spec, nullptr, 1, reversed_cpu_runner);
    const Frame frame = draw(spec, Scene::grain);
    EXPECT_TRUE(encode(forward, frame) == encode(backward, frame)) << name;
  }
}

TEST(Ffv1, TheGpuGivesTheSameBytesWithAllItsPicturesInFlight) {
  NEED_GPU();
  Gpu& gpu = open_gpu(0);
  std::vector<ImageSpec> specs{{&find_format("bggr8"), {2064, 1544}},
                               {&find_format("gray16"), {1, 1}}};
  for (const char* const name : kinds) specs.push_back({&find_format(name), {402, 334}});
  for (const ImageSpec& spec : specs) {
    Encoder on_cpu(spec, nullptr, 1);
    Encoder on_gpu(spec, &gpu, scenes.size());
    for (const Scene scene : scenes) {
      const Frame frame = Frame::allocate(spec, {Memory::device, &gpu});
      copy(draw(spec, scene), frame);
      on_gpu.submit(frame, {});
    }
    for (const Scene scene : scenes) {
      EXPECT_TRUE(
          std::ranges::equal(on_gpu.collect().packet.bytes, encode(on_cpu, draw(spec, scene))))
          << describe(spec) << ", scene " << static_cast<int>(scene);
    }
  }
}

}  // namespace
}  // namespace fl::ffv1
