#include "view/tiles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "view/window.hpp"

namespace cli {
namespace {

constexpr int banner_height = 32;
constexpr int tile_gap = 2;
constexpr int label_lines = 2;
constexpr int label_letters = 25;  // As in "100.0 fps  10000 dropped".

constexpr Rgba text_colour{255, 255, 255, 255};
constexpr Rgba calm_colour{48, 48, 48, 255};
constexpr Rgba recording_colour{200, 0, 0, 255};
constexpr Rgba trouble_colour{170, 100, 0, 255};

int rows_for(size_t count, int columns) {
  return (static_cast<int>(count) + columns - 1) / columns;
}

}  // namespace

Tiles::Tiles(std::vector<framelane::Size> pictures, framelane::Size room)
    : pictures_(std::move(pictures)) {
  choose_grid(room);
  if (cell_.width >= label_letters * Canvas::letter.width * text_scale_) return;
  text_scale_ = 1;
  choose_grid(room);
}

void Tiles::choose_grid(framelane::Size room) {
  constexpr int least_width = 480;  // Smaller pictures are enlarged, so that the banner fits.
  framelane::Size wanted;
  for (const framelane::Size& picture : pictures_) {
    wanted = {std::max(wanted.width, picture.width), std::max(wanted.height, picture.height)};
  }
  if (wanted.width < least_width) wanted = fitted(wanted, least_width, 1e9);
  cell_ = {};
  for (int columns = 1; columns <= std::ssize(pictures_); ++columns) {
    const int rows = rows_for(pictures_.size(), columns);
    const int width = (room.width + tile_gap) / columns - tile_gap;
    const int height = (room.height - banner_height) / rows - label_lines * line_height();
    const framelane::Size cell =
        fitted(wanted, std::min(width, wanted.width), std::min(height, wanted.height));
    // Of grids that are as good, the squarest is taken.
    if (cell.width > cell_.width || (cell.width == cell_.width && columns <= rows)) {
      cell_ = cell;
      columns_ = columns;
    }
  }
  // A picture that is tall and thin still gets room for its label.
  const int widest = (room.width + tile_gap) / columns_ - tile_gap;
  cell_.width = std::max(cell_.width, std::min(least_width / columns_, widest));
}

framelane::Size Tiles::size() const {
  return {columns_ * (cell_.width + tile_gap) - tile_gap,
          banner_height +
              rows_for(pictures_.size(), columns_) * (cell_.height + label_lines * line_height())};
}

framelane::Rectangle Tiles::cell_of(size_t camera) const {
  const int column = static_cast<int>(camera) % columns_;
  const int row = static_cast<int>(camera) / columns_;
  return {column * (cell_.width + tile_gap),
          banner_height + row * (cell_.height + label_lines * line_height()), cell_.width,
          cell_.height};
}

void Tiles::paint(Canvas canvas, size_t camera, const framelane::Frame& picture) const {
  const framelane::Rectangle cell = cell_of(camera);
  const auto [width, height] = fitted(pictures_[camera], cell.width, cell.height);
  canvas.paste(
      {cell.x + (cell.width - width) / 2, cell.y + (cell.height - height) / 2, width, height},
      picture);
}

void Tiles::label(Canvas canvas, const RigState& state) const {
  const framelane::Rectangle banner{0, 0, size().width, banner_height};
  canvas.fill(banner, state.recording ? recording_colour : calm_colour);
  canvas.write(banner, banner_text(state), 2, text_colour);
  for (size_t n = 0; n < state.cameras.size(); ++n) {
    const RigState::Camera& camera = state.cameras[n];
    const bool calm = camera.dropped == 0 && camera.trouble.empty();
    const framelane::Rectangle cell = cell_of(n);
    framelane::Rectangle line{cell.x, cell.y + cell.height, cell.width, line_height()};
    const std::string rate =
        camera.trouble.empty() ? fmt::format("{:.1f} fps", camera.fps) : camera.trouble;
    for (const std::string& text :
         {camera.name, fmt::format("{}  {} dropped", rate, camera.dropped)}) {
      canvas.fill(line, calm ? calm_colour : trouble_colour);
      canvas.write(line, text, text_scale_, text_colour);
      line.y += line.height;
    }
  }
}

std::string banner_text(const RigState& state) {
  return fmt::format("{}{}", state.recording ? "recording " : "not recording: ", state.headline);
}

}  // namespace cli
