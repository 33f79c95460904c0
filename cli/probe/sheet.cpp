#include "sheet.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "develop/developer.hpp"
#include "frame/access.hpp"
#include "pipeline/recorder.hpp"

namespace cli {
namespace {

using namespace fl;

constexpr int largest_tile = 640;
constexpr int dot = 3;  // The side of a letter's pixels.
constexpr Size letter{5, 7};
constexpr int label_width = (4 * (letter.width + 1) + 1) * dot;
constexpr int label_height = (letter.height + 2) * dot;
constexpr int gap = 4;

/// A mosaic `step` times smaller. Each sample is the mean of some of its own colour.
Frame shrink(const Raster& frame, int step, const PixelFormat& format) {
  const Size size = Size{frame.width / step, static_cast<int>(frame.rows() / step)}.even();
  Frame small = Frame::allocate({&format, size}, {});
  const Access access(small, Mode::write);
  std::vector<uint16_t> row(size.width * step);
  std::vector<uint16_t> means(size.width);
  for (int y = 0; y < size.height; ++y) {
    frame.read(y / 2 * 2 * step + y % 2, 0, row);
    for (int x = 0; x < size.width; ++x) {
      int sum = 0;
      for (int i = 0; i < step; ++i) sum += row[x / 2 * 2 * step + x % 2 + 2 * i];
      means[x] = std::min(sum / step, format.samples.largest());
    }
    pack_row(format.samples, means, access.image().planes[0].row(y));
  }
  return small;
}

void draw_label(const Plane& sheet, Point corner, std::string_view pattern) {
  using Glyph = std::array<uint8_t, letter.height>;
  constexpr Glyph r{0b11110, 0b10001, 0b10001, 0b11110, 0b10100, 0b10010, 0b10001};
  constexpr Glyph g{0b01110, 0b10001, 0b10000, 0b10111, 0b10001, 0b10001, 0b01110};
  constexpr Glyph b{0b11110, 0b10001, 0b10001, 0b11110, 0b10001, 0b10001, 0b11110};
  for (const char colour : pattern) {
    const Glyph& glyph = colour == 'r' ? r : colour == 'g' ? g : b;
    for (int y = 0; y < letter.height * dot; ++y) {
      for (int x = 0; x < letter.width * dot; ++x) {
        if ((glyph[y / dot] >> (letter.width - 1 - x / dot) & 1) == 0) continue;
        std::fill_n(sheet.row(corner.y + dot + y) + 3 * (corner.x + dot + x), 3, 255);
      }
    }
    corner.x += (letter.width + 1) * dot;
  }
}

}  // namespace

void write_sheet(const Raster& frame, const std::string& path, bool overwrite) {
  const int rows = static_cast<int>(frame.rows());
  const int fitting = (std::max(frame.width, rows) + largest_tile - 1) / largest_tile;
  const int step = std::min(fitting, std::min(frame.width, rows) / 4);
  if (step == 0)
    fail(Fault::input, "a picture of {}x{} is too small for a sheet", frame.width, rows);
  const Size tile = Size{frame.width / step, rows / step}.even();
  const Size cell{std::max(tile.width, label_width) + gap, tile.height + label_height};
  const Frame sheet =
      Frame::allocate({&find_format("rgb"), {2 * cell.width - gap, 2 * cell.height}}, {});
  {
    const Access access(sheet, Mode::write);
    const Plane& plane = access.image().planes[0];
    std::fill_n(plane.data, plane.pitch * sheet.spec().size.height, 0);
  }

  // Patterns that differ only in red and blue share a row.
  constexpr std::array patterns{"rggb", "bggr", "grbg", "gbrg"};
  for (int i = 0; i < std::ssize(patterns); ++i) {
    const Point corner{i % 2 * cell.width, i / 2 * cell.height};
    const PixelFormat& format = find_format(fmt::format("{}{}", patterns[i], frame.layout.bits));
    const Look look{.automatic = {true, true, true}, .gamma = Gamma::srgb};
    Developer({.threads = 1, .look = look}, nullptr)
        .develop(shrink(frame, step, format),
                 sheet.region({corner.x, corner.y + label_height}, tile));
    draw_label(Access(sheet, Mode::write).image().planes[0], corner, patterns[i]);
  }

  Recorder recorder({sheet.spec(), {}},
                    {.device = device_cpu, .overwrite = overwrite, .outputs = {{.path = path}}});
  recorder.push(sheet);
  recorder.finish(Outcome::complete);
}

}  // namespace cli
